//! The keys of one object of a calibration, in a form that does not depend on how a tool spells them.

use serde_json::{Map, Value};

use crate::source::contents::Stream;
use crate::source::folders::lines::number;

/// These words of a key say nothing that tells it from another.
const FILLERS: [&str; 7] = ["camera", "cam", "camera1", "image", "img", "rgbd", "png"];

pub struct Field<'a> {
    /// `depth_fx` is for depth, `colorK` is for colour, and `Camera.fx` for neither.
    pub stream: Option<Stream>,
    /// This is what is left of the key, in lower case and with no separators: `fx` and `k` in those examples.
    pub key: String,
    pub value: &'a Value,
}

pub struct Fields<'a>(pub Vec<Field<'a>>);

impl<'a> Fields<'a> {
    pub fn of(object: &'a Map<String, Value>) -> Self {
        let mut fields = Vec::new();
        for (key, value) in object {
            let mut field = Field { stream: None, key: String::new(), value };
            for word in words(key) {
                match word.as_str() {
                    "depth" => field.stream = Some(Stream::Depth),
                    "color" | "colour" | "rgb" => field.stream = field.stream.or(Some(Stream::Colour)),
                    filler if FILLERS.contains(&filler) => {}
                    other => field.key.push_str(other),
                }
            }
            fields.push(field);
        }
        Self(fields)
    }

    /// Returns the values of exactly this stream, in the order of `keys`.
    pub fn all(&self, stream: Option<Stream>, keys: &[&str]) -> impl Iterator<Item = &'a Value> {
        let with_key =
            move |key| self.0.iter().filter(move |field| field.stream == stream && field.key == key);
        keys.iter().copied().flat_map(with_key).map(|field| field.value)
    }

    pub fn number(&self, stream: Option<Stream>, keys: &[&str]) -> Option<f64> {
        self.all(stream, keys).find_map(as_number)
    }

    pub fn numbers(&self, stream: Option<Stream>, keys: &[&str]) -> Option<Vec<f64>> {
        self.all(stream, keys).find_map(as_numbers)
    }
}

/// Splits `depth_scale`, `Camera.fx` and `DepthMapFactor` into their words.
fn words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for character in key.chars() {
        if character.is_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        follows_lower_case = character.is_lowercase();
        spaced.push(character);
    }
    spaced.split(|character: char| !character.is_alphanumeric()).map(str::to_lowercase).collect()
}

fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| number(value.as_str()?))
}

/// Flattens a list, a list of rows, or a matrix as ROS and OpenCV write it, with its numbers under `data`.
fn as_numbers(value: &Value) -> Option<Vec<f64>> {
    let mut numbers = Vec::new();
    for item in value.get("data").unwrap_or(value).as_array()? {
        match item {
            Value::Array(_) => numbers.extend(as_numbers(item)?),
            _ => numbers.push(as_number(item)?),
        }
    }
    Some(numbers)
}

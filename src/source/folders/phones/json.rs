//! The apps' JSON files. They are read as trees, so that one bad value costs only its own frame.

use std::path::Path;

use serde_json::Value;

use crate::{Error, Result, files};

pub fn is_json(name: &str) -> bool {
    name.ends_with(".json")
}

pub fn read(path: &Path) -> Result<Value> {
    // Python writes these two words for numbers that JSON lacks.
    let text = files::read_text(path)?;
    let strict = || text.replace("-Infinity", "null").replace("Infinity", "null").replace("NaN", "null");
    serde_json::from_str(&text).or_else(|_| serde_json::from_str(&strict())).map_err(|error| {
        Error::input(path, format!("this is not valid JSON ({error}). Export the recording again"))
    })
}

/// Reads a frame's own file. One that is missing or damaged gives a tree with nothing in it.
pub fn read_or_empty(path: Option<&impl AsRef<Path>>) -> Value {
    path.and_then(|path| read(path.as_ref()).ok()).unwrap_or_default()
}

/// Flattens a list of numbers, or a list of rows. There are none if anything else is among them.
pub fn numbers(value: &Value) -> Vec<f64> {
    let items = value.as_array().into_iter().flatten();
    let cells = items.flat_map(|item| item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice));
    cells.map(Value::as_f64).collect::<Option<_>>().unwrap_or_default()
}

/// Reads the size under these two keys, or gives 0x0.
pub fn size(value: &Value, keys: [&str; 2]) -> [usize; 2] {
    match keys.map(|key| value[key].as_f64()) {
        [Some(width), Some(height)] => [width as usize, height as usize],
        _ => [0, 0],
    }
}

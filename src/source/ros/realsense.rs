//! Calibration as librealsense's recorder writes it, under `/device_0/sensor_N/STREAM/`.
//!
//! A `.bag` has typed messages. A `.db3` has the same facts as `key=value;` text.

use super::bag::{Bag, DEVICE_TOPIC, Topic};
use super::images::ImageMessage;
use super::messages::{KeyValue, Text};
use super::rig::{ImuTopic, PLAUSIBLE_UNIT_M, Rectification, Rig, lens_of, pose_of};
use crate::geometry::{Distortion, Intrinsics, Pose, pose_from_columns};
use crate::source::bytes::{Parsed, Reader, as_decimal};
use crate::source::contents::{Known, Lens};
use crate::source::sensors;

/// A device has fewer facts about itself than this.
const MAX_DEVICE_FACTS: usize = 64;

pub fn is_realsense(bag: &Bag) -> bool {
    bag.topics().any(|topic| topic.name.starts_with("/device_0/sensor_"))
}

pub fn rig(bag: &Bag, depth: &Topic, colour: Option<&Topic>) -> Rig {
    let imu_topic = |stream: &str| {
        let topic = bag.of_kind(&["Imu"]).find(|topic| topic.name.contains(stream))?;
        // The SDK turns the readings into the depth camera's axes.
        let imu_from_depth = stream_from_depth(bag, topic, depth).unwrap_or_else(Pose::identity);
        Some(ImuTopic { topic: topic.name.clone(), imu_from_depth })
    };
    Rig {
        depth: lens(bag, depth),
        depth_unit_m: match depth_unit_m(bag, depth) {
            Some(unit_m) => Known::stated(unit_m),
            None => Known::assumed(0.001, "millimetres, as on most RealSense cameras"),
        },
        requantise_m: None,
        is_depth_cropped: false,
        is_colour_cropped: false,
        colour: colour.map(|topic| lens(bag, topic)),
        colour_from_depth: colour.and_then(|topic| stream_from_depth(bag, topic, depth)),
        depth_frame: String::new(),
        sensor: Some(sensors::of_realsense(&model(bag).unwrap_or_default())),
        gravity: imu_topic("/Accel_"),
        accelerometer: imu_topic("/Accel_"),
        gyro: imu_topic("/Gyro_"),
    }
}

/// Reads the camera's name, such as `Intel RealSense D435`.
fn model(bag: &Bag) -> Option<String> {
    let topic = bag.topic(DEVICE_TOPIC)?;
    (0..topic.entries.len().min(MAX_DEVICE_FACTS)).find_map(|index| {
        if topic.kind == "KeyValue" {
            let KeyValue { key, value } = bag.decode(topic, index).ok()?;
            (key == "Name").then_some(value)
        } else {
            Pairs::read(bag, topic, index).ok()?.value("Name").ok().map(String::from)
        }
    })
}

/// Reads when the camera took an image or a reading in a `.db3`, whose headers have only the time of recording.
pub fn stamp_in_metadata(bag: &Bag, data: &Topic, index: usize) -> Option<f64> {
    let kind = if data.kind == "Imu" { "imu" } else { "image" };
    let topic = bag.topic(&format!("{}/{kind}/metadata", stream_of(data)))?;
    if topic.kind != "String" {
        return None;
    }
    let nearest = topic.nearest(data.entries[index].time_ns)?;
    let milliseconds = Pairs::read(bag, topic, nearest).ok()?.number("timestamp").ok()?;
    Some(milliseconds / 1e3)
}

/// Cuts a name such as `/device_0/sensor_0/Depth_0/image/data` down to `/device_0/sensor_0/Depth_0`.
fn stream_of(topic: &Topic) -> String {
    topic.name.split('/').take(4).collect::<Vec<_>>().join("/")
}

/// The `key=value;` text of a message in a `.db3`.
struct Pairs(String);

impl Pairs {
    fn read(bag: &Bag, topic: &Topic, index: usize) -> Parsed<Self> {
        Ok(Self(bag.decode::<Text>(topic, index)?.data))
    }

    fn value(&self, key: &str) -> Parsed<&str> {
        let found = self.0.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        found.ok_or_else(|| format!("the calibration has no `{key}`"))
    }

    fn numbers<const N: usize>(&self, key: &str) -> Parsed<[f64; N]> {
        let finite = |word: &str| word.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let parsed: Option<Vec<f64>> = self.value(key)?.split(',').map(finite).collect();
        parsed
            .and_then(|all| all.try_into().ok())
            .ok_or_else(|| format!("the calibration's `{key}` is not {N} number(s)"))
    }

    fn number(&self, key: &str) -> Parsed<f64> {
        let [number] = self.numbers(key)?;
        Ok(number)
    }
}

fn lens(bag: &Bag, image: &Topic) -> Parsed<Lens> {
    let stream = stream_of(image);
    if let Some(topic) = bag.topic(&format!("{stream}/info/camera_info")) {
        return lens_of(&bag.decode_first(topic)?, Rectification::Raw, None);
    }
    let topic =
        bag.topic(&format!("{stream}/camera_info")).ok_or_else(|| format!("{stream} has no camera_info"))?;
    let pairs = Pairs::read(bag, topic, 0)?;
    let size = [pairs.number("width")? as usize, pairs.number("height")? as usize];
    let numbers = [pairs.number("fx")?, pairs.number("fy")?, pairs.number("ppx")?, pairs.number("ppy")?];
    let distortion = Distortion::named(pairs.value("model")?, &pairs.numbers::<5>("coeffs")?)?;
    Ok(Lens { intrinsics: Intrinsics::new(size, numbers), distortion })
}

/// Where a stream's sensor sits on the device.
struct Extrinsics<'a> {
    /// This is the name of the frame that the pose is given against.
    reference: &'a str,
    stream_from_reference: Pose,
}

fn extrinsics<'a>(bag: &'a Bag, data: &Topic) -> Option<Extrinsics<'a>> {
    let prefix = format!("{}/tf/", stream_of(data));
    let topic = bag.topics().find(|topic| topic.name.starts_with(&prefix))?;
    let stream_from_reference = if topic.kind == "Transform" {
        pose_of(&bag.decode(topic, 0).ok()?)?
    } else {
        let pairs = Pairs::read(bag, topic, 0).ok()?;
        pose_from_columns(pairs.numbers("rotation").ok()?, pairs.numbers("translation").ok()?)?
    };
    Some(Extrinsics { reference: &topic.name[prefix.len()..], stream_from_reference })
}

fn stream_from_depth(bag: &Bag, stream: &Topic, depth: &Topic) -> Option<Pose> {
    let depth = extrinsics(bag, depth)?;
    let stream = extrinsics(bag, stream)?;
    if depth.reference != stream.reference {
        return None;
    }
    Some(stream.stream_from_reference * depth.stream_from_reference.inverse())
}

fn depth_unit_m(bag: &Bag, depth: &Topic) -> Option<f64> {
    let is_plausible = |unit_m: &f64| PLAUSIBLE_UNIT_M.contains(unit_m);
    unit_after_image(bag, depth).filter(is_plausible).or_else(|| unit_in_option(bag).filter(is_plausible))
}

/// From file version 4, each image is followed by the unit, in a float that its type does not declare.
fn unit_after_image(bag: &Bag, depth: &Topic) -> Option<f64> {
    let unit_m = bag.first(depth, |message| {
        let (_, rest) = ImageMessage::decode_with_rest(depth, message)?;
        Reader::new(rest).f32()
    });
    unit_m.ok().map(as_decimal)
}

/// Reads the sensor's "Depth Units" option, which has a topic of its own.
fn unit_in_option(bag: &Bag) -> Option<f64> {
    let topic =
        bag.topics().find(|topic| topic.name.replace('_', " ").ends_with("/option/Depth Units/value"))?;
    if topic.kind == "Float32" {
        bag.decode(topic, 0).ok().map(as_decimal)
    } else {
        bag.decode::<Text>(topic, 0).ok()?.data.parse().ok()
    }
}

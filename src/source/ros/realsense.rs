//! Calibration as librealsense's recorder writes it, under `/device_0/sensor_N/STREAM/`.
//!
//! A `.bag` has typed messages. A `.db3` has the same facts as `key=value;` text.

use super::bag::{Bag, Topic};
use super::images::Picture;
use super::messages::Message;
use super::{Lens, Rig};
use crate::geometry::{Distortion, Intrinsics, Pose, pose_from_columns};
use crate::source::bytes::{Parsed, Reader, as_decimal};
use crate::source::recording::Known;

pub fn is_realsense(bag: &Bag) -> bool {
    bag.topics.keys().any(|name| name.starts_with("/device_0/sensor_"))
}

/// `/device_0/sensor_0/Depth_0` of `/device_0/sensor_0/Depth_0/image/data`.
fn stream_of(topic: &Topic) -> String {
    topic.name.split('/').take(4).collect::<Vec<_>>().join("/")
}

fn value<'a>(pairs: &'a str, key: &str) -> Parsed<&'a str> {
    let found = pairs.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
    found.ok_or_else(|| format!("the calibration has no `{key}`"))
}

fn numbers<const N: usize>(pairs: &str, key: &str) -> Parsed<[f64; N]> {
    let parsed: Option<Vec<f64>> = value(pairs, key)?
        .split(',')
        .map(|word| word.trim().parse().ok().filter(|n: &f64| n.is_finite()))
        .collect();
    parsed
        .and_then(|all| all.try_into().ok())
        .ok_or_else(|| format!("the calibration's `{key}` is not {N} number(s)"))
}

fn lens(bag: &Bag, stream: &str) -> Parsed<Lens> {
    if let Some(topic) = bag.topics.get(&format!("{stream}/info/camera_info")) {
        return bag.first(topic, Message::camera_info)?.lens(false);
    }
    let topic = bag
        .topics
        .get(&format!("{stream}/camera_info"))
        .ok_or_else(|| format!("{stream} has no camera_info"))?;
    let pairs = bag.read(topic, 0)?.fields().text()?;
    let number = |key| numbers(&pairs, key).map(|[number]| number);
    let size = [number("width")? as usize, number("height")? as usize];
    let intrinsics = Intrinsics::new(size, [number("fx")?, number("fy")?, number("ppx")?, number("ppy")?]);
    Ok((intrinsics, Distortion::named(value(&pairs, "model")?, &numbers::<5>(&pairs, "coeffs")?)?))
}

/// The name of a stream's reference frame, and the stream from it.
fn mounting<'a>(bag: &'a Bag, stream: &str) -> Option<(&'a str, Pose)> {
    let prefix = format!("{stream}/tf/");
    let (reference, topic) =
        bag.topics.iter().find_map(|(name, topic)| Some((name.strip_prefix(&prefix)?, topic)))?;
    let message = bag.read(topic, 0).ok()?;
    if topic.kind == "Transform" {
        return Some((reference, message.fields().transform().ok()?));
    }
    let pairs = message.fields().text().ok()?;
    Some((
        reference,
        pose_from_columns(numbers(&pairs, "rotation").ok()?, numbers(&pairs, "translation").ok()?)?,
    ))
}

fn depth_unit_m(bag: &Bag, depth: &Topic) -> Option<f64> {
    let plausible = |unit_m: &f64| (1e-6..=1.0).contains(unit_m);
    // From file version 4, an undeclared float follows each image.
    let in_image =
        bag.first(depth, |message| Reader(Picture::of(depth, message)?.trailer).f32()).ok().map(as_decimal);
    let option = || {
        let is_option = |topic: &&Topic| topic.name.replace('_', " ").ends_with("/option/Depth Units/value");
        let topic = bag.topics.values().find(is_option)?;
        let message = bag.read(topic, 0).ok()?;
        if topic.kind == "Float32" {
            message.fields().rest.f32().ok().map(as_decimal)
        } else {
            message.fields().text().ok()?.parse().ok()
        }
    };
    in_image.filter(plausible).or_else(option).filter(plausible)
}

pub fn rig(bag: &Bag, depth: &Topic, colour: Option<&Topic>) -> Rig {
    let from_depth = |topic: &Topic| {
        let (depth, other) = (mounting(bag, &stream_of(depth))?, mounting(bag, &stream_of(topic))?);
        (depth.0 == other.0).then(|| other.1 * depth.1.inverse())
    };
    // The SDK turns the accelerometer's readings into the depth camera's axes.
    let imu = bag.of_kind(&["Imu"]).find(|topic| topic.name.contains("/Accel_"));
    Rig {
        depth: lens(bag, &stream_of(depth)),
        depth_unit_m: depth_unit_m(bag, depth)
            .map_or(Known::assumed(0.001, "millimetres, as on most RealSense cameras"), Known::stated),
        requantise_m: None,
        colour: colour.map(|topic| lens(bag, &stream_of(topic))),
        colour_from_depth: colour.and_then(from_depth),
        imu: imu.map(|topic| (topic.name.clone(), from_depth(topic).unwrap_or_else(Pose::identity))),
    }
}

/// When the camera took an image in a `.db3`, whose message headers have only the time of recording.
pub fn stamp_in_metadata(bag: &Bag, image: &Topic, index: usize) -> Option<f64> {
    let topic = bag
        .topics
        .get(&format!("{}/image/metadata", stream_of(image)))
        .filter(|topic| topic.kind == "String")?;
    let pairs = bag.read(topic, topic.nearest(image.entries[index].time_ns)?).ok()?.fields().text().ok()?;
    numbers(&pairs, "timestamp").ok().map(|[milliseconds]| milliseconds / 1e3)
}

//! Calibration as ROS drivers publish it: a `camera_info` beside each image topic, and the `tf` tree.

use std::collections::HashMap;

use super::bag::{Bag, Topic};
use super::choice::shared_parts;
use super::images::Picture;
use super::messages::{CameraInfo, Message};
use super::{Lens, Rig};
use crate::geometry::{Distortion, Intrinsics, Pose};
use crate::source::bytes::Parsed;
use crate::source::recording::Known;

/// In a depth channel's MCAP metadata: the sensor's unit, of which the stored metres are whole multiples.
pub const UNIT_KEY: &str = "depth_unit_m";
/// In a colour channel's MCAP metadata: its calibration was estimated from the images.
pub const ESTIMATED_KEY: &str = "calibration_estimated";
/// Older drivers publish fixed transforms on `/tf` over and over; this many messages hold them all.
const TF_MESSAGES: usize = 100;

/// The `camera_info` in the deepest namespace that holds the image topic.
pub fn info_topic<'a>(bag: &'a Bag, image: &Topic) -> Option<&'a Topic> {
    let beside = |info: &&Topic| shared_parts(&info.name, &image.name) + 1 >= info.name.split('/').count();
    let own_words = |info: &Topic| info.name.contains("depth") == image.name.contains("depth");
    bag.of_kind(&["CameraInfo"])
        .filter(beside)
        .max_by_key(|info| (shared_parts(&info.name, &image.name), own_words(info)))
}

impl CameraInfo {
    pub fn lens(&self, rectified: bool) -> Parsed<Lens> {
        let numbers = if rectified && self.rectified[0] > 0.0 { self.rectified } else { self.raw };
        if numbers[0] == 0.0 {
            return Err("the camera was not calibrated".into());
        }
        let distortion =
            if rectified { Distortion::None } else { Distortion::named(&self.model, &self.distortion)? };
        Ok((Intrinsics::new(self.size, numbers), distortion))
    }
}

/// A topic's lens, and the name of its frame.
fn camera(bag: &Bag, image: &Topic) -> (Parsed<Lens>, String) {
    let info =
        info_topic(bag, image).ok_or_else(|| format!("{} has no camera_info topic beside it", image.name));
    let info = info.and_then(|topic| bag.first(topic, Message::camera_info));
    let frame = bag
        .first(image, |message| Ok(Picture::of(image, message)?.frame))
        .ok()
        .filter(|frame| !frame.is_empty());
    let frame = frame.or(info.as_ref().ok().map(|info| info.frame.clone())).unwrap_or_default();
    // realsense-ros calls a D405's colour `image_rect_raw`, though it has the distortion that its info states.
    let rectified = image.name.split(['/', '_']).any(|word| word == "rect" || word == "rectified")
        && !image.name.contains("/color/image_rect_raw");
    (info.and_then(|info| info.lens(rectified)), frame)
}

/// Every frame that `tf` joins to `root`, with the pose of the root in it.
fn frames_from(bag: &Bag, root: &str) -> HashMap<String, Pose> {
    let mut topics: Vec<&Topic> = bag.of_kind(&["TFMessage", "tfMessage"]).collect();
    topics.sort_by_key(|topic| !topic.name.ends_with("static"));
    let messages = topics
        .iter()
        .flat_map(|topic| (0..topic.entries.len().min(TF_MESSAGES)).map(|index| bag.read(topic, index)));
    let links: Vec<_> = messages.flat_map(|message| message?.links()).flatten().collect();
    let (mut known, mut open) = (HashMap::from([(root.to_owned(), Pose::identity())]), vec![root]);
    while let Some(frame) = open.pop() {
        for link in &links {
            let (other, other_from_frame) = match (link.parent == frame, link.child == frame) {
                (true, _) => (&link.child, link.parent_from_child.inverse()),
                (_, true) => (&link.parent, link.parent_from_child),
                _ => continue,
            };
            if !known.contains_key(other) {
                known.insert(other.clone(), other_from_frame * known[frame]);
                open.push(other);
            }
        }
    }
    known
}

pub fn rig(bag: &Bag, depth: &Topic, colour: Option<&Topic>) -> Rig {
    let (depth_lens, depth_frame) = camera(bag, depth);
    let frames = frames_from(bag, &depth_frame);
    let colour = colour.map(|topic| camera(bag, topic));
    let imu = bag.of_kind(&["Imu"]).find_map(|topic| {
        let (frame, acceleration) = bag.first(topic, Message::acceleration).ok()?;
        Some((topic.name.clone(), *frames.get(&frame).filter(|_| acceleration.norm() > 0.0)?))
    });
    let is_float = bag.first(depth, |message| Ok(Picture::of(depth, message)?.is_float())) == Ok(true);
    let sensor_unit_m = depth
        .metadata
        .get(UNIT_KEY)
        .and_then(|text| text.parse().ok())
        .filter(|unit_m| (1e-6..=1.0).contains(unit_m));
    Rig {
        depth: depth_lens,
        depth_unit_m: match sensor_unit_m {
            Some(unit_m) => Known::stated(unit_m),
            None if is_float => Known::assumed(1.0, "metres, as ROS has it for 32FC1"),
            None => Known::assumed(0.001, "millimetres, as ROS has it for 16UC1"),
        },
        requantise_m: sensor_unit_m,
        colour_from_depth: colour.as_ref().and_then(|(_, frame)| frames.get(frame).copied()),
        colour: colour.map(|(lens, _)| lens),
        imu,
    }
}

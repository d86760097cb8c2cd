//! Calibration as ROS drivers publish it: a `camera_info` beside each image topic, and the `tf` tree.

use std::collections::HashMap;

use nalgebra::Vector3;

use super::bag::{Bag, Topic};
use super::images::ImageMessage;
use super::messages::{CameraInfo, Imu, TfMessage};
use super::rig::{Accelerometer, PLAUSIBLE_UNIT_M, Rectification, Rig, lens_of, pose_of};
use super::topics::camera_info_beside;
use crate::geometry::Pose;
use crate::source::bytes::Parsed;
use crate::source::contents::{Known, Lens};

/// A depth channel's MCAP metadata has the sensor's unit under this key. The stored metres are whole multiples of it.
pub const UNIT_KEY: &str = "depth_unit_m";
/// A colour channel's MCAP metadata has this key if its calibration was estimated from the images.
pub const ESTIMATED_KEY: &str = "calibration_estimated";
/// Older drivers publish fixed transforms on `/tf` over and over; this many messages hold them all.
const TF_MESSAGES: usize = 100;

pub fn rig(bag: &Bag, depth: &Topic, colour: Option<&Topic>) -> Rig {
    let depth_camera = camera(bag, depth);
    let colour_camera = colour.map(|topic| camera(bag, topic));
    let frames_from_depth = frames_from(&links(bag), &depth_camera.frame);
    let sensor_unit_m = depth
        .metadata
        .get(UNIT_KEY)
        .and_then(|text| text.parse().ok())
        .filter(|unit_m| PLAUSIBLE_UNIT_M.contains(unit_m));
    let is_float =
        bag.first(depth, |message| Ok(ImageMessage::decode(depth, message)?.is_float())) == Ok(true);
    Rig {
        depth: depth_camera.lens,
        depth_unit_m: match sensor_unit_m {
            Some(unit_m) => Known::stated(unit_m),
            None if is_float => Known::assumed(1.0, "metres, as ROS has it for 32FC1"),
            None => Known::assumed(0.001, "millimetres, as ROS has it for 16UC1"),
        },
        requantise_m: sensor_unit_m,
        colour_from_depth: colour_camera
            .as_ref()
            .and_then(|camera| frames_from_depth.get(&camera.frame).copied()),
        colour: colour_camera.map(|camera| camera.lens),
        accelerometer: bag.of_kind(&["Imu"]).find_map(|topic| accelerometer(bag, topic, &frames_from_depth)),
    }
}

struct Camera {
    lens: Parsed<Lens>,
    /// This is the name of the camera's frame in the `tf` tree.
    frame: String,
}

fn camera(bag: &Bag, image: &Topic) -> Camera {
    let info: Parsed<CameraInfo> = match camera_info_beside(bag, image) {
        Some(topic) => bag.decode_first(topic),
        None => Err(format!("{} has no camera_info topic beside it", image.name)),
    };
    let mut frame = bag
        .first(image, |message| Ok(ImageMessage::decode(image, message)?.frame_id().to_owned()))
        .unwrap_or_default();
    if frame.is_empty()
        && let Ok(info) = &info
    {
        frame = info.header.frame_id.clone();
    }
    Camera { lens: info.and_then(|info| lens_of(&info, rectification(&image.name))), frame }
}

fn rectification(topic_name: &str) -> Rectification {
    let says_so = topic_name.split(['/', '_']).any(|word| word == "rect" || word == "rectified");
    // realsense-ros calls a D405's colour `image_rect_raw`, though it has the distortion that its info states.
    if says_so && !topic_name.contains("/color/image_rect_raw") {
        Rectification::Rectified
    } else {
        Rectification::Raw
    }
}

/// An `Imu` topic serves if it measures acceleration, and `tf` joins its frame to the depth camera's.
fn accelerometer(
    bag: &Bag,
    topic: &Topic,
    frames_from_depth: &HashMap<String, Pose>,
) -> Option<Accelerometer> {
    let imu: Imu = bag.decode_first(topic).ok()?;
    let imu_from_depth = *frames_from_depth.get(&imu.header.frame_id)?;
    if Vector3::from(imu.linear_acceleration).norm() > 0.0 {
        Some(Accelerometer { topic: topic.name.clone(), imu_from_depth })
    } else {
        None
    }
}

/// An edge of the `tf` tree.
struct Link {
    parent: String,
    child: String,
    parent_from_child: Pose,
}

/// Lists the edges of the `tf` tree, the static ones first.
fn links(bag: &Bag) -> Vec<Link> {
    let mut topics: Vec<&Topic> = bag.of_kind(&["TFMessage", "tfMessage"]).collect();
    topics.sort_by_key(|topic| !topic.name.ends_with("static"));
    let mut links = Vec::new();
    for topic in topics {
        for index in 0..topic.entries.len().min(TF_MESSAGES) {
            if let Some(found) = links_in_message(bag, topic, index) {
                links.extend(found);
            }
        }
    }
    links
}

/// Returns `None` if any part of the message is damaged.
fn links_in_message(bag: &Bag, topic: &Topic, index: usize) -> Option<Vec<Link>> {
    let message: TfMessage = bag.decode(topic, index).ok()?;
    let mut links = Vec::new();
    for stamped in message.transforms {
        links.push(Link {
            parent_from_child: pose_of(&stamped.transform)?,
            parent: stamped.header.frame_id,
            child: stamped.child_frame_id,
        });
    }
    Some(links)
}

/// Finds every frame that `links` join to `root`, with the pose of the root in that frame.
fn frames_from(links: &[Link], root: &str) -> HashMap<String, Pose> {
    let mut found = HashMap::from([(root.to_owned(), Pose::identity())]);
    let mut to_visit = vec![root];
    while let Some(frame) = to_visit.pop() {
        for link in links {
            let (other, other_from_frame) = if link.parent == frame {
                (&link.child, link.parent_from_child.inverse())
            } else if link.child == frame {
                (&link.parent, link.parent_from_child)
            } else {
                continue;
            };
            if !found.contains_key(other) {
                found.insert(other.clone(), other_from_frame * found[frame]);
                to_visit.push(other);
            }
        }
    }
    found
}

//! Calibration as ROS drivers publish it: a `camera_info` beside each image topic, and the `tf` tree.

use std::collections::HashMap;

use nalgebra::Vector3;

use super::bag::{Bag, Topic};
use super::images::ImageMessage;
use super::messages::{CameraInfo, Header, Imu, TfMessage};
use super::rig::{Accelerometer, PLAUSIBLE_UNIT_M, Rectification, Rig, is_cropped, lens_of, pose_of};
use super::topics::{self, camera_info_beside, is_named_aligned};
use crate::geometry::Pose;
use crate::source::bytes::Parsed;
use crate::source::contents::{Known, Lens};

/// A depth channel's MCAP metadata has the sensor's unit under this key. The stored metres are whole multiples of it.
pub const UNIT_KEY: &str = "depth_unit_m";
/// A colour channel's MCAP metadata has this key if its calibration was estimated from the images.
pub const ESTIMATED_KEY: &str = "calibration_estimated";
/// Older drivers publish fixed transforms on `/tf` over and over; this many messages hold them all.
const TF_MESSAGES: usize = 100;

/// What has to be assumed goes into `notes`.
pub fn rig(bag: &Bag, depth: &Topic, colour: Option<&Topic>, notes: &mut Vec<String>) -> Rig {
    let mut depth_camera = camera(bag, depth, depth);
    let colour_camera = colour.map(|topic| camera(bag, topic, topic));
    if depth_camera.lens.is_err()
        && let Some(borrowed) = colours_camera(bag, depth, &depth_camera.frame, colour)
    {
        notes.push(format!(
            "{} has no calibration, and is aligned to colour, so it takes colour's",
            depth.name
        ));
        depth_camera = borrowed;
    }
    let frames_from_depth = frames_from(&links(bag), &depth_camera.frame);
    let mut colour_from_depth =
        colour_camera.as_ref().and_then(|camera| frames_from_depth.get(&camera.frame).copied());
    if colour_from_depth.is_none() && is_named_aligned(depth) {
        colour_from_depth = Some(Pose::identity());
    }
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
        colour_from_depth,
        is_depth_cropped: depth_camera.is_cropped,
        is_colour_cropped: colour_camera.as_ref().is_some_and(|camera| camera.is_cropped),
        colour: colour_camera.map(|camera| camera.lens),
        accelerometer: bag.of_kind(&["Imu"]).find_map(|topic| accelerometer(bag, topic, &frames_from_depth)),
    }
}

struct Camera {
    lens: Parsed<Lens>,
    /// This is the name of the camera's frame in the `tf` tree.
    frame: String,
    is_cropped: bool,
}

/// Reads the camera of the topic `image` from the `camera_info` beside the topic `owner`, in whose frame it is.
fn camera(bag: &Bag, image: &Topic, owner: &Topic) -> Camera {
    let size =
        bag.first(image, |message| Ok(ImageMessage::decode(image, message)?.size())).unwrap_or_default();
    let mut frame = bag.decode_first::<Header>(owner).map(|header| header.frame_id).unwrap_or_default();
    let Some(topic) = camera_info_beside(bag, owner) else {
        let lens = Err(format!("{} has no camera_info topic beside it", owner.name));
        return Camera { lens, frame, is_cropped: false };
    };
    let info: Option<CameraInfo> = bag.decode_first(topic).ok();
    if frame.is_empty()
        && let Some(info) = &info
    {
        frame = info.header.frame_id.clone();
    }
    // Some drivers publish an empty calibration until the device has sent its own.
    let lens = bag.first(topic, |message| lens_of(&message.decode()?, rectification(&image.name), size));
    Camera {
        lens: lens.map_err(|problem| format!("{} is of no use ({problem})", topic.name)),
        frame,
        is_cropped: info.is_some_and(|info| is_cropped(&info, size)),
    }
}

/// Returns colour's camera for `depth`, if that is aligned to it, as its name or its `frame` shows.
fn colours_camera(bag: &Bag, depth: &Topic, frame: &str, colour: Option<&Topic>) -> Option<Camera> {
    // The calibration is wanted even where the colour is not.
    let colour = colour.or_else(|| topics::colour(bag, "", depth).ok()?);
    let owner = colour.or_else(|| topics::colour_info(bag, depth))?;
    let camera = camera(bag, depth, owner);
    let is_aligned = is_named_aligned(depth) || (!frame.is_empty() && frame == camera.frame);
    (is_aligned && camera.lens.is_ok()).then_some(camera)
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

//! Calibration as ROS drivers publish it: a `camera_info` beside each image topic, and the `tf` tree.

use std::collections::{HashMap, HashSet};

use nalgebra::Vector3;

use super::bag::{Bag, Topic};
use super::extras::SENSOR_KEY;
use super::images::ImageMessage;
use super::messages::{CameraInfo, Header, Imu, TfMessage};
use super::rig::{ImuTopic, PLAUSIBLE_UNIT_M, Rectification, Rig, is_cropped, lens_of, pose_of};
use super::serialisation::Message;
use super::tf::TF_KINDS;
use super::topics::{self, camera_info_beside, is_named_aligned};
use crate::geometry::{Pose, SensorKind, down_from};
use crate::source::bytes::Parsed;
use crate::source::contents::{Known, Lens};
use crate::source::sensors;

/// A depth channel's MCAP metadata has the sensor's unit under this key. The stored metres are whole multiples of it.
pub const UNIT_KEY: &str = "depth_unit_m";
/// A colour channel's MCAP metadata has this key if its calibration was estimated from the images.
pub const ESTIMATED_KEY: &str = "calibration_estimated";
/// Older drivers publish fixed transforms on `/tf` over and over; this many messages hold them all.
const TF_MESSAGES: usize = 100;
/// A link that turns by more than this many radians in those messages is a joint.
const MAX_FIXED_TURN: f64 = 0.01;
/// The recorder writes the direction of gravity to this topic. Its messages are not an accelerometer's readings.
pub const GRAVITY_TOPIC: &str = "/camera/accel/filtered";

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
    let links = links(bag);
    let frames_from_depth = frames_from(&links, &depth_camera.frame);
    let imu_topics = imu_topics(bag, &frames_from(&fixed(links), &depth_camera.frame), notes);
    let imu_topic = |measures: fn(&Imu) -> bool, other_than: &str| {
        let has_such = |(topic, _): &&(&Topic, Pose)| {
            let check =
                |message: &Message| if measures(&message.decode()?) { Ok(()) } else { Err(String::new()) };
            topic.name != other_than && bag.first(topic, check).is_ok()
        };
        let &(topic, imu_from_depth) = imu_topics.iter().find(has_such)?;
        Some(ImuTopic { topic: topic.name.clone(), imu_from_depth })
    };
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
        depth_frame: depth_camera.frame,
        sensor: sensor(bag, depth),
        gravity: imu_topic(measures_gravity, ""),
        accelerometer: imu_topic(measures_gravity, GRAVITY_TOPIC),
        gyro: imu_topic(measures_turn, GRAVITY_TOPIC),
    }
}

/// The recorder states the kind of sensor. A driver's shows in the names of the topics in the camera's namespace.
fn sensor(bag: &Bag, depth: &Topic) -> Option<SensorKind> {
    if let Some(name) = depth.metadata.get(SENSOR_KEY) {
        return serde_json::from_value(name.as_str().into()).ok();
    }
    let namespace = |topic: &Topic| topic.name.trim_start_matches('/').split('/').next().map(String::from);
    let is_cameras =
        |topic: &&Topic| namespace(topic) == namespace(depth) || topic.name.starts_with("/depth_to_rgb");
    let names: Vec<&str> = bag.topics().filter(is_cameras).map(|topic| topic.name.as_str()).collect();
    sensors::named(&names.join(" "))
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

/// Lists the `Imu` topics whose frames are fixed to the depth camera's, each with `imu_from_depth`.
fn imu_topics<'a>(
    bag: &'a Bag,
    frames_from_depth: &HashMap<String, Pose>,
    notes: &mut Vec<String>,
) -> Vec<(&'a Topic, Pose)> {
    let mounted = |topic: &'a Topic| {
        let header: Header = bag.decode_first(topic).ok()?;
        Some((topic, *frames_from_depth.get(&header.frame_id)?))
    };
    let topics: Vec<_> = bag.of_kind(&["Imu"]).filter_map(mounted).collect();
    if topics.is_empty()
        && let Some(topic) = bag.of_kind(&["Imu"]).next()
    {
        notes.push(format!(
            "{} is not used, since no fixed transform joins it to the depth camera",
            topic.name
        ));
    }
    topics
}

/// Some drivers leave the acceleration at zero, take gravity out of it, or give it in units of g.
fn measures_gravity(imu: &Imu) -> bool {
    down_from(&Vector3::from(imu.linear_acceleration)).is_some()
}

/// A covariance that starts with -1 marks a value as not measured. Some drivers only leave the value at zero.
fn measures_turn(imu: &Imu) -> bool {
    imu.angular_velocity_covariance[0] >= 0.0 && imu.angular_velocity != [0.0; 3]
}

/// Leaves out the links that are seen to move.
fn fixed(mut links: Vec<Link>) -> Vec<Link> {
    let mut first_poses = HashMap::new();
    let mut moving = HashSet::new();
    for link in &links {
        let first = *first_poses.entry((&link.parent, &link.child)).or_insert(link.parent_from_child);
        if first.rotation.angle_to(&link.parent_from_child.rotation) > MAX_FIXED_TURN {
            moving.insert(link.child.clone());
        }
    }
    links.retain(|link| !moving.contains(&link.child));
    links
}

/// An edge of the `tf` tree.
struct Link {
    parent: String,
    child: String,
    parent_from_child: Pose,
}

/// Lists the edges of the `tf` tree, the static ones first.
fn links(bag: &Bag) -> Vec<Link> {
    let mut topics: Vec<&Topic> = bag.of_kind(TF_KINDS).collect();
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

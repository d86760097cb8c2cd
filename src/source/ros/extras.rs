//! What Depthloom's own recordings hold for each frame besides its images: its pose, confidence and focus.
//!
//! Keys in the channels' metadata mark these topics, since other programs mean other things by the same names.

use super::bag::{Bag, Topic};
use super::messages::{self, PoseStamped};
use super::rig::{Rectification, lens_of, pose_of};
use super::topics::camera_info_beside;
use crate::geometry::{Image, Intrinsics, Pose};
use crate::source::bytes::Parsed;

/// A pose channel has under this key the frame whose poses they are.
pub const POSE_OF_KEY: &str = "pose_of";
/// A confidence channel has under this key the depth topic that it is about.
pub const CONFIDENCE_OF_KEY: &str = "confidence_of";
/// A depth channel has its kind of sensor under this key, as `source.sensor` spells it.
pub const SENSOR_KEY: &str = "sensor";

/// The names of the topics, where the bag has them.
pub struct Extras {
    poses: Option<String>,
    confidence: Option<String>,
    /// This is the depth's `camera_info`, with the camera that it has first.
    info: Option<(String, Intrinsics)>,
}

fn camera_in(bag: &Bag, topic: &Topic, index: usize) -> Option<Intrinsics> {
    Some(lens_of(&bag.decode(topic, index).ok()?, Rectification::Raw, None).ok()?.intrinsics)
}

/// Finds the message that was written with the frame of `time_ns`.
fn written_at<'a>(bag: &'a Bag, name: &str, time_ns: u64) -> Option<(&'a Topic, usize)> {
    let topic = bag.topic(name)?;
    let index = topic.entries.binary_search_by_key(&time_ns, |entry| entry.time_ns).ok()?;
    Some((topic, index))
}

impl Extras {
    pub fn find(bag: &Bag, depth: &Topic, depth_frame: &str) -> Self {
        let marked = |key: &str, value: &str| {
            let topic = bag.topics().find(|topic| topic.metadata.get(key).is_some_and(|own| own == value))?;
            Some(topic.name.clone())
        };
        let info = camera_info_beside(bag, depth).filter(|_| depth.metadata.contains_key(SENSOR_KEY));
        Self {
            poses: marked(POSE_OF_KEY, depth_frame),
            confidence: marked(CONFIDENCE_OF_KEY, &depth.name),
            info: info.and_then(|topic| Some((topic.name.clone(), camera_in(bag, topic, 0)?))),
        }
    }

    pub fn pose(&self, bag: &Bag, time_ns: u64) -> Option<Pose> {
        let (topic, index) = written_at(bag, self.poses.as_ref()?, time_ns)?;
        pose_of(&bag.decode::<PoseStamped>(topic, index).ok()?.pose)
    }

    /// The camera of a frame, if it is not that of the first.
    pub fn focused_camera(&self, bag: &Bag, time_ns: u64) -> Option<Intrinsics> {
        let (name, first) = self.info.as_ref()?;
        let (topic, index) = written_at(bag, name, time_ns)?;
        camera_in(bag, topic, index).filter(|camera| camera != first)
    }

    pub fn confidence(&self, bag: &Bag, time_ns: u64) -> Parsed<Option<Image<u8>>> {
        let found = self.confidence.as_ref().and_then(|name| written_at(bag, name, time_ns));
        let Some((topic, index)) = found else { return Ok(None) };
        let message = bag.read(topic, index)?;
        let image: messages::Image = message.decode()?;
        if u64::from(image.width) * u64::from(image.height) != image.data.len() as u64 {
            return Err("it does not have a byte for each pixel".into());
        }
        Ok(Some(Image { size: [image.width as usize, image.height as usize], pixels: image.data.to_vec() }))
    }
}

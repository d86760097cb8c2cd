//! Which of a live source's topics to listen to, before it is known which to scan.

use super::bag::Topic;
use super::heard::Heard;
use super::tf::TF_KINDS;
use super::{pose_topics, topics};
use crate::config::{SourceSettings, UsePoses};

pub fn wants_poses(settings: &SourceSettings) -> bool {
    !settings.poses.is_empty() && settings.use_poses != UsePoses::None
}

/// Whether a topic could matter to the choice of topics, or to their calibration.
pub fn is_worth_sampling(topic: &Topic, settings: &SourceSettings) -> bool {
    if topic.serialisation.is_none() {
        return false;
    }
    if topic.holds_images() {
        let named = [&settings.depth_topic, &settings.colour_topic];
        let is_choosing =
            settings.depth_topic.is_empty() || (settings.colour && settings.colour_topic.is_empty());
        return named.iter().any(|name| topic.is_called(name))
            || (is_choosing && !topics::is_other_stream(topic));
    }
    ["CameraInfo", "Imu", TF_KINDS[0], TF_KINDS[1]].contains(&topic.kind.as_str())
        || (wants_poses(settings) && pose_topics::is_wanted(topic, &settings.poses))
}

/// The names of the depth and colour topics that would be chosen from what has been heard so far.
pub fn likeliest_images(heard: &Heard, settings: &SourceSettings) -> Vec<String> {
    let bag = heard.bag(|_| true);
    let Ok(depth) = topics::depth(&bag, &settings.depth_topic) else { return Vec::new() };
    let colour = topics::colour(&bag, &settings.colour_topic, depth.topic).ok().flatten();
    [depth.topic]
        .into_iter()
        .chain(colour.filter(|_| settings.colour))
        .map(|topic| topic.name.clone())
        .collect()
}

/// Says what is wrong with `--poses`, if it names none of the `advertised` topics.
pub fn unknown_poses<'a>(
    advertised: impl Iterator<Item = &'a Topic>,
    settings: &SourceSettings,
) -> Option<String> {
    let possible: Vec<&Topic> = advertised.filter(|topic| pose_topics::holds_poses(topic)).collect();
    if !wants_poses(settings) || possible.iter().any(|topic| pose_topics::is_wanted(topic, &settings.poses)) {
        return None;
    }
    let names: Vec<&str> = possible.iter().map(|topic| topic.name.as_str()).collect();
    let others = if names.is_empty() {
        "It has no odometry, pose or tf topic".into()
    } else {
        format!("Those are: {}", names.join(", "))
    };
    Some(format!("--poses {} is none of its topics of poses. {others}", settings.poses))
}

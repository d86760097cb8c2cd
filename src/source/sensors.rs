//! Telling how a camera measures depth from the names that it goes by.

use crate::geometry::SensorKind;

/// These are parts of names in lower case. The first that a name has decides.
const MARKS: [(&str, SensorKind); 21] = [
    ("l515", SensorKind::TimeOfFlight),
    ("l500", SensorKind::TimeOfFlight),
    ("sr30", SensorKind::StructuredLight),
    ("kinect2", SensorKind::TimeOfFlight),
    ("k4a", SensorKind::TimeOfFlight),
    ("azure", SensorKind::TimeOfFlight),
    ("femto", SensorKind::TimeOfFlight),
    // The Azure Kinect's ROS driver has these two topics.
    ("depth_to_rgb", SensorKind::TimeOfFlight),
    ("rgb_to_depth", SensorKind::TimeOfFlight),
    ("realsense", SensorKind::Stereo),
    ("d405", SensorKind::Stereo),
    ("d415", SensorKind::Stereo),
    ("d435", SensorKind::Stereo),
    ("d455", SensorKind::Stereo),
    // These three are among the topics of realsense-ros.
    ("aligned_depth_to_color", SensorKind::Stereo),
    ("extrinsics/depth_to_color", SensorKind::Stereo),
    ("/infra1/", SensorKind::Stereo),
    ("/zed", SensorKind::Stereo),
    ("/oak", SensorKind::Stereo),
    ("/stereo/", SensorKind::Stereo),
    ("gemini", SensorKind::Stereo),
];

/// `names` has a camera's model, or the names of its topics.
pub fn named(names: &str) -> Option<SensorKind> {
    let names = names.to_lowercase();
    MARKS.iter().find(|(mark, _)| names.contains(mark)).map(|(_, kind)| *kind)
}

/// All but a few of the RealSense cameras are stereo cameras.
pub fn of_realsense(model: &str) -> SensorKind {
    named(model).unwrap_or(SensorKind::Stereo)
}

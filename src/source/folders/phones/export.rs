//! What an app's reader finds: the frames' files, and what is known of each.

use std::path::PathBuf;

use super::pixels::{ConfidenceScale, Encoding};
use crate::Error;
use crate::geometry::{Distortion, Imu, Intrinsics, Pose, SensorKind};
use crate::source::contents::Known;

/// One frame. A phone takes its depth and its colour at the same moment, and in the same view.
#[derive(Default)]
pub struct Shot {
    /// This is the frame's number in the export, and so in its video.
    pub number: u64,
    pub stamp_s: Option<f64>,
    pub depth: PathBuf,
    pub confidence: Option<PathBuf>,
    pub colour: Option<PathBuf>,
    /// This is for the full colour image. Its size is 0x0 if the app does not give that.
    pub camera: Option<Intrinsics>,
    /// This is in the engine's axes.
    pub pose: Option<Pose>,
}

#[derive(Default)]
pub struct Export {
    /// The format's name, as `info` prints it.
    pub format: &'static str,
    /// These are in the order in which they were taken.
    pub shots: Vec<Shot>,
    /// The app's own list has this many frames, whether or not their depth is there.
    pub listed_frames: usize,
    /// Frames that have no times come at this rate, if it is not the nominal one.
    pub rate_hz: Option<f64>,
    /// This says why no frame has a camera, if the reader knows.
    pub camera_error: Option<Error>,
    pub distortion: Distortion,
    /// This names where the poses are, if every frame should have one.
    pub poses_in: Option<String>,
    /// This is true if the poses' world is level.
    pub has_gravity: bool,
    pub imu: Option<Imu>,
    pub video: Option<PathBuf>,
    pub encoding: Encoding,
    pub confidence_scale: ConfidenceScale,
    /// Without this, integers are millimetres and floats are metres.
    pub depth_unit_m: Option<Known<f64>>,
    /// Without this, the size of the depth images tells whether they are a phone's.
    pub sensor: Option<SensorKind>,
    /// These are the lists and calibrations that were read.
    pub other_files: Vec<PathBuf>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Export {
    pub fn into_files(self) -> Vec<PathBuf> {
        let images = self.shots.into_iter().flat_map(|shot| [Some(shot.depth), shot.confidence, shot.colour]);
        images.flatten().chain(self.video).chain(self.other_files).collect()
    }
}

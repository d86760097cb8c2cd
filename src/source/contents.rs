//! What a format's reader returns. Everything after that, from pairing to playing, is the same for all formats.

use std::path::Path;

use nalgebra::Vector3;

use super::poses::PoseList;
use crate::Result;
use crate::geometry::{
    ColourCamera, Depth, Distortion, Image, Imu, Intrinsics, Photograph, Pose, SensorKind,
};

/// The rate given to frames that have no times of their own.
pub const NOMINAL_RATE_HZ: f64 = 30.0;

/// What a format's reader found. A camera of size 0x0 takes the size of its images.
pub struct Contents {
    /// The format's name, as `info` prints it.
    pub format: &'static str,
    pub streams: Box<dyn Streams>,
    pub depth: Listing,
    pub colour: Listing,
    /// An error here is reported only if the user gave no intrinsics.
    pub depth_camera: Result<Known<Intrinsics>>,
    pub depth_distortion: Distortion,
    pub depth_unit_m: Known<f64>,
    /// This is `None` where colour is taken to share the depth camera's view.
    pub colour_camera: Option<ColourCamera>,
    /// Notes say what was assumed or chosen, where the result is most likely right.
    pub notes: Vec<String>,
    /// Warnings say why the result may be wrong or incomplete.
    pub warnings: Vec<String>,
    /// This many depth images are known to be lost to damage, and are not in the listing. They count as skipped.
    pub lost_frames: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Depth,
    Colour,
}

/// Random access to a recording's images, by their places in its listings. Any thread may ask for any image.
pub trait Streams: Send + Sync {
    fn depth(&self, index: usize) -> Result<Depth>;

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>>;

    /// The colour image at its full size, if [`Self::colour`] shrinks it.
    fn photograph(&self, _index: usize) -> Option<Photograph> {
        None
    }

    /// When an image was taken, where the listing has only the time at which it was recorded.
    fn own_stamp_s(&self, _stream: Stream, _index: usize) -> Option<f64> {
        None
    }

    /// How far colour's own stamps are ahead of those of the depth images that were recorded with it.
    fn colour_offset_s(&self) -> f64 {
        0.0
    }

    /// Whether each colour image belongs to one depth image, whose time it has in the listing, and to no other.
    fn is_paired(&self) -> bool {
        false
    }

    /// Whether the source says that a stream's images are cut from larger ones.
    fn is_cropped(&self, _stream: Stream) -> bool {
        false
    }

    /// The file that holds a depth image, for messages.
    fn depth_file(&self, _index: usize) -> Option<&Path> {
        None
    }

    /// The direction of gravity in the depth camera's frame when a depth image was taken.
    fn down(&self, _index: usize) -> Option<Vector3<f64>> {
        None
    }

    /// The pose of a depth image by the device's own odometry, which is part of the recording. If the device knows
    /// gravity, that is the world's +y.
    fn own_pose(&self, _index: usize) -> Option<Pose> {
        None
    }

    /// All of the recording's gyro and accelerometer readings.
    fn imu(&self) -> Option<&Imu> {
        None
    }

    /// The readings between two times, of which the later is near that of the depth image `index`. A format that
    /// cannot read them all on opening has this in place of `imu`.
    fn imu_between(&self, _index: usize, from_s: f64, to_s: f64) -> Option<Imu> {
        Some(self.imu()?.between(from_s, to_s))
    }

    /// The depth camera's poses by a topic, as `--poses` names it. Where the topic does not say whose poses it has,
    /// there are several interpretations, with the likeliest first. A format without topics has none.
    fn poses_in_topic(&self, _name: &str) -> Result<Vec<Interpretation>> {
        Ok(Vec::new())
    }

    /// The confidence of each pixel of a depth image, from 0 for low to 2 for high.
    fn confidence(&self, _index: usize) -> Result<Option<Image<u8>>> {
        Ok(None)
    }

    /// The camera that took a depth image and its colour, at any image size, where that changes as the lens focuses.
    fn focused_camera(&self, _index: usize) -> Option<Intrinsics> {
        None
    }

    /// How the depth was measured, if the source tells.
    fn sensor(&self) -> Option<SensorKind> {
        None
    }

    /// Where the camera really was when a depth image was taken.
    fn true_position(&self, _index: usize) -> Option<Vector3<f64>> {
        None
    }

    /// How many frames are looked at on opening, spread over the recording.
    fn sample_frames(&self) -> usize {
        12
    }

    /// Why the listings' times were made up, if they were.
    fn assumed_times(&self) -> Option<String> {
        None
    }
}

/// The depth camera's poses on the depth images' clock, and what was assumed to get them.
pub struct Interpretation {
    pub list: PoseList,
    pub notes: Vec<String>,
}

/// A stream's topic, track or folder, and the ascending times of its images.
#[derive(Default)]
pub struct Listing {
    pub name: String,
    pub stamps_s: Vec<f64>,
}

/// A value, and if the source did not state it, why it was chosen.
#[derive(Clone, Debug)]
pub struct Known<T> {
    pub value: T,
    pub assumed: Option<String>,
}

impl<T> Known<T> {
    pub fn stated(value: T) -> Self {
        Self { value, assumed: None }
    }

    pub fn assumed(value: T, why: impl Into<String>) -> Self {
        Self { value, assumed: Some(why.into()) }
    }
}

/// A camera's pinhole model, and how its real lens departs from that.
#[derive(Clone, Copy)]
pub struct Lens {
    pub intrinsics: Intrinsics,
    pub distortion: Distortion,
}

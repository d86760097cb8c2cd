//! The frames of an export that has been opened.

use std::path::Path;

use nalgebra::Vector3;

use super::colour::ColourStream;
use super::export::Export;
use super::inertial;
use crate::geometry::{Depth, Image, Imu, Intrinsics, Photograph, Pose, SensorKind};
use crate::source::contents::Streams;
use crate::source::times::Times;
use crate::{Error, Result};

/// Each frame that is looked at on opening costs a jump in the video.
const VIDEO_SAMPLE_FRAMES: usize = 3;
const SAMPLE_FRAMES: usize = 8;

pub struct PhoneStreams {
    /// The shots' cameras have their sizes by now.
    pub export: Export,
    pub colour: Option<ColourStream>,
    pub times: Times,
    pub uses_poses: bool,
}

impl Streams for PhoneStreams {
    fn depth(&self, index: usize) -> Result<Depth> {
        self.export.encoding.depth(&self.export.shots[index].depth)
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        let colour =
            self.colour.as_ref().ok_or_else(|| Error::Frame("the recording has no colour".into()))?;
        colour.image(index)
    }

    fn photograph(&self, index: usize) -> Option<Photograph> {
        self.colour.as_ref()?.photograph(index)
    }

    fn is_paired(&self) -> bool {
        true
    }

    fn depth_file(&self, index: usize) -> Option<&Path> {
        Some(&self.export.shots[index].depth)
    }

    /// The phone's pose has the better gravity, since it has the phone's own acceleration taken out.
    fn down(&self, index: usize) -> Option<Vector3<f64>> {
        let level_pose = self.export.shots[index].pose.filter(|_| self.export.has_gravity);
        match (&self.export.imu, level_pose) {
            (Some(imu), None) => inertial::down_at(imu, self.times.stamps_s[index]),
            (Some(imu), _) if !self.uses_poses => inertial::down_at(imu, self.times.stamps_s[index]),
            _ => level_pose.map(|pose| pose.rotation.inverse() * Vector3::y()),
        }
    }

    fn own_pose(&self, index: usize) -> Option<Pose> {
        self.export.shots[index].pose.filter(|_| self.uses_poses)
    }

    fn imu(&self) -> Option<&Imu> {
        self.export.imu.as_ref()
    }

    fn confidence(&self, index: usize) -> Result<Option<Image<u8>>> {
        let Some(path) = &self.export.shots[index].confidence else { return Ok(None) };
        Ok(Some(self.export.encoding.confidence(path, self.export.confidence_scale)?))
    }

    fn focused_camera(&self, index: usize) -> Option<Intrinsics> {
        self.export.shots[index].camera
    }

    fn sensor(&self) -> Option<SensorKind> {
        self.export.sensor
    }

    fn sample_frames(&self) -> usize {
        if self.colour.as_ref().is_some_and(ColourStream::is_video) {
            VIDEO_SAMPLE_FRAMES
        } else {
            SAMPLE_FRAMES
        }
    }

    fn assumed_times(&self) -> Option<String> {
        self.times.assumed.clone()
    }
}

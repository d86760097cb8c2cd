//! Built-in scenes, ray traced on the host with sensor noise. They never pass through the volume, so their
//! true poses and surfaces are an independent check on the scanner.
//!
//! A scene's world has y pointing down and the floor at y = 0.

pub mod crowd;
mod halls;
mod light;
mod paint;
mod path;
mod render;
mod room;
mod solid;
mod stages;

use std::path::Path;
use std::sync::Arc;

use nalgebra::Vector3;

use super::NOMINAL_RATE_HZ;
use super::recording::{Contents, Known, Listing, Streams};
use crate::config::{OBJECT_SETTINGS, PORTRAIT_SETTINGS};
use crate::geometry::{Calibration, Depth, Image, Intrinsics, Pose};
use crate::{Error, Result};
#[cfg(test)]
pub use paint::Paint;
#[cfg(test)]
pub use path::looking;
pub use render::Scene;
pub use solid::Solid;

pub const FORMAT: &str = "demo scene";
/// Each scene's name, and what it shows.
pub const SCENES: [(&str, &str); 8] = [
    ("room", "A furnished room"),
    ("crowd", "People walk through the scan"),
    ("turntable", "A toy on a turntable"),
    ("portrait", "A visitor on a swivel stool"),
    ("loop", "A 20 m circuit that drifts until it closes"),
    ("shaky", "The room, in an unsteady hand"),
    ("twins", "Two corners that look alike"),
    ("corridor", "60 m out and back"),
];
const CAMERA: Intrinsics = Intrinsics { width: 640, height: 480, fx: 525.0, fy: 525.0, cx: 319.5, cy: 239.5 };

/// A scene, and a camera moving through it.
#[derive(Clone)]
pub struct Demo {
    pub scene: Arc<Scene>,
    /// World from camera at a time in seconds.
    pub path: fn(f64) -> Pose,
    /// What moves in the scene, at a time in seconds.
    pub actors: fn(f64) -> Vec<Solid>,
    pub frames: usize,
    pub calibration: Calibration,
    /// Scales the sensor's noise; 0 for exact images.
    pub noise: f32,
    /// Depth is too long by this share at the image's sides, as from a poor calibration.
    pub bias: f32,
    /// The colour camera's exposure, over which motion blurs it.
    pub exposure_s: f64,
}

impl Demo {
    pub fn new(scene: Scene, path: fn(f64) -> Pose, frames: usize) -> Self {
        let calibration = Calibration::registered(CAMERA, 0.001, Some(CAMERA.size()));
        Self {
            scene: Arc::new(scene),
            path,
            actors: |_| Vec::new(),
            frames,
            calibration,
            noise: 1.0,
            bias: 0.0,
            exposure_s: 0.0,
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "" | "room" => Self::new(room::furnished(), path::tour, 720),
            "shaky" => Self { exposure_s: 0.012, ..Self::new(room::furnished(), path::shaky, 300) },
            "loop" => Self { bias: 0.003, ..Self::new(halls::hall(), path::circuit, 1120) },
            "twins" => Self::new(halls::twins(), path::half_turn, 360),
            "turntable" => Self { actors: stages::robot, ..Self::new(stages::stand(), path::tripod, 400) },
            "portrait" => Self { actors: stages::sitter, ..Self::new(stages::booth(), path::eye_level, 600) },
            "corridor" => Self::new(halls::corridor(), path::out_and_back, 10_000),
            "crowd" => Self { actors: crowd::everyone, ..Self::new(room::furnished(), path::glance, 540) },
            _ => return None,
        })
    }

    pub fn true_pose(&self, index: usize) -> Pose {
        (self.path)(index as f64 / NOMINAL_RATE_HZ)
    }

    pub fn scene_at(&self, index: usize) -> Scene {
        self.scene.with((self.actors)(index as f64 / NOMINAL_RATE_HZ))
    }

    pub fn contents(self) -> Contents {
        let stamps_s: Vec<f64> = (0..self.frames).map(|index| index as f64 / NOMINAL_RATE_HZ).collect();
        Contents {
            format: FORMAT,
            colour: self
                .calibration
                .colour
                .map(|_| Listing { name: "colour".into(), stamps_s: stamps_s.clone() })
                .unwrap_or_default(),
            depth: Listing { name: "depth".into(), stamps_s },
            depth_distortion: self.calibration.depth_distortion,
            depth_camera: Ok(Known::stated(self.calibration.depth)),
            depth_unit_m: Known::stated(self.calibration.depth_unit_m),
            colour_camera: self.calibration.colour,
            warnings: Vec::new(),
            streams: Box::new(self),
        }
    }
}

impl Streams for Demo {
    fn depth(&self, index: usize) -> Result<Depth> {
        Ok(self.scene_at(index).depth(
            &self.calibration,
            &self.true_pose(index),
            self.noise,
            self.bias,
            index as u64,
        ))
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        let camera =
            self.calibration.colour.ok_or_else(|| Error::input("demo", "this scene has no colour"))?;
        let at = |time_s: f64| (self.path)(time_s) * camera.colour_from_depth.inverse();
        let time_s = index as f64 / NOMINAL_RATE_HZ;
        let sharp = self.scene_at(index).colour(&camera.intrinsics, &at(time_s), self.noise, index as u64);
        let turn = at(time_s).rotation.inverse() * at(time_s + self.exposure_s).rotation;
        Ok(if self.exposure_s > 0.0 {
            render::blurred(&sharp, &camera.intrinsics, &turn.scaled_axis())
        } else {
            sharp
        })
    }

    /// They are slow to make, and hold no surprise.
    fn sample_frames(&self) -> usize {
        1
    }

    fn true_position(&self, index: usize) -> Option<Vector3<f64>> {
        // A scan of what turns before a fixed camera has a world of its own.
        (self.true_pose(0) != self.true_pose(1)).then(|| self.true_pose(index).translation.vector)
    }

    fn down(&self, index: usize) -> Option<Vector3<f64>> {
        Some(self.true_pose(index).rotation.inverse() * Vector3::y())
    }
}

/// Some scenes make sense only in object mode.
pub fn settings_for(source: &Path) -> &'static [&'static str] {
    match source.to_str() {
        Some("demo:turntable") => &OBJECT_SETTINGS,
        Some("demo:portrait") => &PORTRAIT_SETTINGS,
        _ => &[],
    }
}

pub fn open(scene: &str) -> Result<Contents> {
    let names = SCENES.map(|(name, _)| name).join(", ");
    let unknown =
        || Error::input(format!("demo:{scene}"), format!("there is no such scene. The scenes are: {names}"));
    Demo::named(scene).map(Demo::contents).ok_or_else(unknown)
}

//! Built-in scenes, ray traced on the host with sensor noise. They never pass through the volume, so their
//! true poses and surfaces are an independent check on the scanner.
//!
//! A scene's world has y pointing down and the floor at y = 0.

mod blur;
pub mod crowd;
pub mod flat;
mod halls;
mod light;
mod paint;
mod path;
mod room;
mod scene;
mod solid;
mod stages;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use nalgebra::Vector3;

use super::contents::{Contents, Known, Listing, NOMINAL_RATE_HZ, Streams};
use crate::config::{OBJECT_SETTINGS, PORTRAIT_SETTINGS};
use crate::geometry::{Calibration, Depth, Image, Intrinsics, Pose};
use crate::{Error, Result};
pub use paint::Paint;
pub use path::looking;
pub use scene::Scene;
pub use solid::Solid;
#[cfg(test)]
pub use stages::sitter;

pub const FORMAT: &str = "demo scene";
/// Each scene has a name, and a few words on what it shows.
pub const SCENES: [(&str, &str); 9] = [
    ("room", "A furnished room"),
    ("crowd", "People walk through the scan"),
    ("turntable", "A toy on a turntable"),
    ("portrait", "A visitor on a swivel stool"),
    ("loop", "A 20 m circuit that drifts until it closes"),
    ("shaky", "The room, in an unsteady hand"),
    ("twins", "Two corners that look alike"),
    ("corridor", "60 m out and back"),
    ("flat", "Several rooms, for a floor plan"),
];
const CAMERA: Intrinsics = Intrinsics { width: 640, height: 480, fx: 525.0, fy: 525.0, cx: 319.5, cy: 239.5 };

/// A scene, and a camera moving through it.
#[derive(Clone)]
pub struct Demo {
    pub scene: Arc<Scene>,
    /// This gives world from camera at a time in seconds.
    pub path: Arc<dyn Fn(f64) -> Pose + Send + Sync>,
    /// This gives the solids that move, at a time in seconds.
    pub actors: fn(f64) -> Vec<Solid>,
    pub frames: usize,
    pub calibration: Calibration,
    /// This scales the sensor's noise, and is 0 for exact images.
    pub noise: f32,
    /// Depth is too long by this share at the image's sides, as from a poor calibration.
    pub bias: f32,
    /// Motion during the colour camera's exposure blurs its images.
    pub exposure_s: f64,
}

impl Demo {
    pub fn new(scene: Scene, path: impl Fn(f64) -> Pose + Send + Sync + 'static, frames: usize) -> Self {
        let calibration = Calibration::registered(CAMERA, 0.001, Some(CAMERA.size()));
        Self {
            scene: Arc::new(scene),
            path: Arc::new(path),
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
            "flat" => Self::flat(&flat::Layout::new(0)),
            _ => Self::flat(&flat::Layout::new(name.strip_prefix("flat:")?.parse().ok()?)),
        })
    }

    pub fn flat(layout: &flat::Layout) -> Self {
        let walk = flat::Walk::through(layout);
        let frames = walk.frames();
        Self::new(layout.scene(), move |time_s| walk.pose(time_s), frames)
    }

    pub fn true_pose(&self, index: usize) -> Pose {
        (self.path)(stamp_s(index))
    }

    pub fn scene_at(&self, index: usize) -> Scene {
        self.scene.with((self.actors)(stamp_s(index)))
    }

    pub fn contents(self) -> Contents {
        let stamps_s: Vec<f64> = (0..self.frames).map(stamp_s).collect();
        let colour = match self.calibration.colour {
            Some(_) => Listing { name: "colour".into(), stamps_s: stamps_s.clone() },
            None => Listing::default(),
        };
        Contents {
            format: FORMAT,
            colour,
            depth: Listing { name: "depth".into(), stamps_s },
            depth_distortion: self.calibration.depth_distortion,
            depth_camera: Ok(Known::stated(self.calibration.depth)),
            depth_unit_m: Known::stated(self.calibration.depth_unit_m),
            colour_camera: self.calibration.colour,
            notes: Vec::new(),
            warnings: Vec::new(),
            lost_frames: 0,
            streams: Box::new(self),
        }
    }
}

impl Streams for Demo {
    fn depth(&self, index: usize) -> Result<Depth> {
        let pose = self.true_pose(index);
        Ok(self.scene_at(index).depth(&self.calibration, &pose, self.noise, self.bias, index as u64))
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        let camera =
            self.calibration.colour.ok_or_else(|| Error::input("demo", "this scene has no colour"))?;
        let pose_at = |time_s: f64| (self.path)(time_s) * camera.colour_from_depth.inverse();
        let pose = pose_at(stamp_s(index));
        let sharp = self.scene_at(index).colour(&camera.intrinsics, &pose, self.noise, index as u64);
        if self.exposure_s > 0.0 {
            let turn = pose.rotation.inverse() * pose_at(stamp_s(index) + self.exposure_s).rotation;
            return Ok(blur::blurred(&sharp, &camera.intrinsics, &turn.scaled_axis()));
        }
        Ok(sharp)
    }

    /// One frame is sample enough, since a demo's frames are slow to make and hold no surprise.
    fn sample_frames(&self) -> usize {
        1
    }

    fn true_position(&self, index: usize) -> Option<Vector3<f64>> {
        // A scan of what turns before a fixed camera has a world of its own.
        let camera_moves = self.true_pose(0) != self.true_pose(1);
        camera_moves.then(|| self.true_pose(index).translation.vector)
    }

    fn down(&self, index: usize) -> Option<Vector3<f64>> {
        Some(self.true_pose(index).rotation.inverse() * Vector3::y())
    }
}

fn stamp_s(index: usize) -> f64 {
    index as f64 / NOMINAL_RATE_HZ
}

/// The settings that `source` needs, since some scenes make sense only in object mode.
pub fn settings_for(source: &Path) -> &'static [&'static str] {
    match source.to_str() {
        Some("demo:turntable") => &OBJECT_SETTINGS,
        Some("demo:portrait") => &PORTRAIT_SETTINGS,
        _ => &[],
    }
}

pub fn open(scene: &str) -> Result<Contents> {
    let Some(demo) = Demo::named(scene) else {
        let names = SCENES.map(|(name, _)| name).join(", ");
        let problem = format!("there is no such scene. The scenes are: {names}, and flat:N for other flats");
        return Err(Error::input(format!("demo:{scene}"), problem));
    };
    Ok(demo.contents())
}

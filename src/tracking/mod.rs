//! Frame-to-model tracking: where is the camera, and how sure is that?
//!
//! The whole alignment is queued at once and solved on the device. The host reads back one small history of
//! its steps, holds the directions that the scene leaves open to the prediction, and grades the result.

mod align;
mod degeneracy;
mod motion;
mod pair;
mod pyramid;
mod quality;
mod state;
#[cfg(test)]
mod tests;

pub use motion::Motion;
pub use pair::{MAX_THUMBNAIL_PIXELS, PairAligner, Thumbnail};
pub use quality::{Fit, Grade};
pub use state::{Track, Verdict};

use crate::Result;
use crate::config::Settings;
use crate::evidence::Raycast;
use crate::geometry::{ColourCamera, Intrinsics, Pose};
use crate::gpu::Gpu;
use crate::prepare::Prepared;
use crate::volume::Volume;
use align::Aligner;
pub use align::Starts;
use pyramid::Pyramids;

/// The outcome of aligning one frame.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    pub world_from_camera: Pose,
    pub fit: Fit,
}

pub struct Tracker {
    pyramids: Pyramids,
    aligner: Aligner,
    world_from_model: Pose,
    colour_is_estimated: bool,
}

impl Tracker {
    pub fn new(
        gpu: &Gpu,
        camera: &Intrinsics,
        colour: Option<&ColourCamera>,
        settings: &Settings,
    ) -> Result<Self> {
        let sources = [include_str!("../../kernels/pyramid.cl"), include_str!("../../kernels/align.cl")];
        let program = gpu.build(&sources, &align::defines())?;
        let pyramids = Pyramids::new(gpu, &program, camera, settings)?;
        let aligner = Aligner::new(gpu, &program, &pyramids, colour, settings)?;
        Ok(Self {
            pyramids,
            aligner,
            world_from_model: Pose::identity(),
            colour_is_estimated: colour.is_some_and(|colour| colour.estimated),
        })
    }

    /// The camera of the finest level that is tracked.
    pub fn camera(&self) -> &Intrinsics {
        &self.pyramids.levels[0].camera
    }

    /// Raycasts the model that the next frames are aligned to.
    pub fn look_from(&mut self, volume: &mut Volume, world_from_camera: &Pose) -> Result<()> {
        self.world_from_model = *world_from_camera;
        volume.raycast_maps(self.camera(), world_from_camera, None, &self.pyramids.maps)
    }

    /// The same but faster, from the pose of the frame that was last taken.
    pub fn look_from_frame(&mut self, volume: &mut Volume, world_from_camera: &Pose) -> Result<()> {
        self.world_from_model = *world_from_camera;
        volume.raycast_maps(self.camera(), world_from_camera, Some(&self.pyramids.live), &self.pyramids.maps)
    }

    pub fn raycast(&self) -> Raycast<'_> {
        Raycast {
            maps: &self.pyramids.maps,
            camera: *self.camera(),
            world_from_camera: self.world_from_model,
        }
    }

    /// Gets `frame` and the last raycast ready for aligning.
    pub fn take_frame(&self, frame: &Prepared) -> Result<()> {
        self.pyramids.build(&frame.shades, frame.stride)
    }

    /// Reads back a small copy of the frame.
    pub fn thumbnail(&self) -> Result<Thumbnail> {
        let levels = &self.pyramids.levels;
        let level = &levels[levels.partition_point(|level| level.camera.pixels() > MAX_THUMBNAIL_PIXELS)];
        let mut pixels = vec![[0.0; 2]; level.camera.pixels()];
        self.pyramids.live.read_at(level.first, &mut pixels)?;
        Ok(Thumbnail { camera: level.camera, pixels, colour_is_estimated: self.colour_is_estimated })
    }

    /// Aligns the frame to the raycast, starting from and around `predicted`.
    pub fn align(&mut self, predicted: &Pose) -> Result<Alignment> {
        self.solve(predicted, Starts::Many)
    }

    fn solve(&mut self, predicted: &Pose, starts: Starts) -> Result<Alignment> {
        let live_from_model = predicted.inverse() * self.world_from_model;
        let Some(solution) = self.aligner.solve(&self.pyramids, &live_from_model, starts)? else {
            return Ok(Alignment { world_from_camera: *predicted, fit: Fit::default() });
        };
        let (held, open_directions) =
            degeneracy::hold(&solution.coarse, &solution.live_from_model, &live_from_model);
        let mut world_from_camera = self.world_from_model * held.inverse();
        world_from_camera.rotation.renormalize();
        Ok(Alignment {
            world_from_camera,
            fit: Fit::new(&solution.fine, self.camera().pixels(), open_directions),
        })
    }
}

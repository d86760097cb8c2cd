//! Frame-to-model tracking: where is the camera, and how sure is that?
//!
//! The whole alignment is queued at once and solved on the device. The host reads back one small history of
//! its steps, holds the directions that the scene leaves open to the prediction, and grades the result.

mod align;
mod degeneracy;
mod motion;
mod pyramid;
mod quality;
mod state;
#[cfg(test)]
mod tests;

pub use motion::Motion;
pub use quality::{Fit, Grade};
pub use state::{Track, Verdict};

use crate::Result;
use crate::config::Settings;
use crate::geometry::{Calibration, Intrinsics, Pose};
use crate::gpu::Gpu;
use crate::prepare::Prepared;
use crate::volume::Volume;
use align::Aligner;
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
}

impl Tracker {
    pub fn new(gpu: &Gpu, calibration: &Calibration, settings: &Settings) -> Result<Self> {
        let sources = [include_str!("../../kernels/pyramid.cl"), include_str!("../../kernels/align.cl")];
        let program = gpu.build(&sources, &align::defines())?;
        let pyramids = Pyramids::new(gpu, &program, &calibration.depth, settings)?;
        let aligner = Aligner::new(gpu, &program, &pyramids, calibration.colour.as_ref(), settings)?;
        Ok(Self { pyramids, aligner, world_from_model: Pose::identity() })
    }

    /// The camera of the finest level that is tracked.
    pub fn camera(&self) -> &Intrinsics {
        &self.pyramids.levels[0].camera
    }

    /// Raycasts the model that the next frames are aligned to.
    pub fn look_from(&mut self, volume: &mut Volume, world_from_camera: &Pose) -> Result<()> {
        self.world_from_model = *world_from_camera;
        volume.raycast_maps(self.camera(), world_from_camera, &self.pyramids.maps)
    }

    /// Aligns `frame` to the last raycast, starting from and around `predicted`.
    pub fn align(&mut self, frame: &Prepared, predicted: &Pose) -> Result<Alignment> {
        let live_from_model = predicted.inverse() * self.world_from_model;
        self.pyramids.build(frame)?;
        let Some(solution) = self.aligner.solve(&self.pyramids, &live_from_model)? else {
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

//! Frame-to-model tracking: where is the camera, and how sure is that?
//!
//! The whole alignment is queued at once and solved on the device. The host reads back one small history of
//! its steps, holds the directions that the scene leaves open to the prediction, and grades the result.

mod degeneracy;
mod fit;
mod pair;
mod pyramid;
mod solver;
#[cfg(test)]
mod tests;

pub use fit::{Fit, Grade};
pub use pair::{MAX_THUMBNAIL_PIXELS, PairAligner, Thumbnail};

use crate::Result;
use crate::config::Settings;
use crate::geometry::{ColourCamera, Intrinsics, Pose};
use crate::gpu::{Buffer, Gpu};
use crate::odometry::prepare::Prepared;
use pyramid::Pyramids;
use solver::Aligner;
pub use solver::Starts;

/// The outcome of aligning one frame.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    pub world_from_camera: Pose,
    pub fit: Fit,
}

/// The model as the tracker last saw it.
pub struct Raycast<'a> {
    /// Seven planes, of which the third is depth.
    pub maps: &'a Buffer<f32>,
    pub camera: Intrinsics,
    pub world_from_camera: Pose,
}

/// A model that frames can be aligned to.
pub trait Raycaster {
    /// Writes points, normals and intensity in the camera's frame to the seven equal planes of `maps`.
    /// If the depth that was `seen` from there is known, the surface is looked for at that first.
    fn raycast_maps(
        &mut self,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        seen: Option<&Buffer<[f32; 2]>>,
        maps: &Buffer<f32>,
    ) -> Result<()>;
}

/// Reads back a small copy of the frame that a [`Tracker`] last took.
#[derive(Clone)]
pub struct ThumbnailReader {
    live: Buffer<[f32; 2]>,
    level: pyramid::Level,
    colour_is_estimated: bool,
}

impl ThumbnailReader {
    pub fn read(&self) -> Result<Thumbnail> {
        let mut pixels = vec![[0.0; 2]; self.level.camera.pixels()];
        self.live.read_at(self.level.first, &mut pixels)?;
        Ok(Thumbnail { camera: self.level.camera, pixels, colour_is_estimated: self.colour_is_estimated })
    }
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
        let sources =
            [include_str!("../../../kernels/pyramid.cl"), include_str!("../../../kernels/align.cl")];
        let program = crate::gpu::Program::build(gpu, &sources, &solver::defines())?;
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
    pub fn look_from(&mut self, model: &mut impl Raycaster, world_from_camera: &Pose) -> Result<()> {
        self.world_from_model = *world_from_camera;
        model.raycast_maps(self.camera(), world_from_camera, None, &self.pyramids.maps)
    }

    /// The same but faster, from the pose of the frame that was last taken.
    pub fn look_from_frame(&mut self, model: &mut impl Raycaster, world_from_camera: &Pose) -> Result<()> {
        self.world_from_model = *world_from_camera;
        model.raycast_maps(self.camera(), world_from_camera, Some(&self.pyramids.live), &self.pyramids.maps)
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

    pub fn thumbnail_reader(&self) -> ThumbnailReader {
        let levels = &self.pyramids.levels;
        let level = levels[levels.partition_point(|level| level.camera.pixels() > MAX_THUMBNAIL_PIXELS)];
        ThumbnailReader {
            live: self.pyramids.live.clone(),
            level,
            colour_is_estimated: self.colour_is_estimated,
        }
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

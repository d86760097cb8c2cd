//! Frame-to-model tracking: where is the camera, and how sure is that?
//!
//! The whole alignment is queued at once and solved on the device. The host reads back one small history of
//! its steps, holds the directions that the scene leaves open to the prediction, and grades the result.

mod degeneracy;
mod fit;
mod pair;
mod pyramid;
mod raycast;
mod solver;
mod sums;
#[cfg(test)]
mod tests;
mod thumbnail;

use nalgebra::Matrix6;

use crate::Result;
use crate::config::Settings;
use crate::geometry::estimate::Measurement;
use crate::geometry::{ColourCamera, Intrinsics, Pose};
use crate::gpu::{Buffer, Gpu, Program};
use crate::odometry::prepare::Prepared;
pub use fit::{Fit, Grade};
pub use pair::PairAligner;
use pyramid::Pyramids;
pub use raycast::{Raycast, Raycaster};
use solver::Solver;
pub use solver::Starts;
pub use thumbnail::{MAX_THUMBNAIL_PIXELS, Thumbnail, ThumbnailReader};

const SOURCES: [&str; 2] =
    [include_str!("../../../kernels/pyramid.cl"), include_str!("../../../kernels/align.cl")];

/// Errors of depth are shared by many pixels, so a whole view is only this many times as good as its usual pixel.
const INDEPENDENT_PIXELS: f64 = 4.0;

/// The outcome of aligning one frame.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    pub world_from_camera: Pose,
    /// The inverse of the pose's covariance. It is zero along what the view leaves open.
    pub information: Matrix6<f64>,
    /// The same, but zero also along what the view holds only weakly.
    pub firm_information: Matrix6<f64>,
    /// The view holds the pose well in every direction.
    pub is_firm: bool,
    pub fit: Fit,
}

impl Alignment {
    pub fn measurement(&self) -> Measurement {
        Measurement { pose: self.world_from_camera, information: self.information }
    }
}

/// Holds one raycast of the model and one frame, and aligns the frame to the raycast.
pub struct Tracker {
    pyramids: Pyramids,
    solver: Solver,
    /// The pose from which the model was last raycast.
    world_from_model: Pose,
    /// The camera that it was raycast with, which is the frame's unless that has changed its focus since.
    model_camera: Intrinsics,
    colour_is_estimated: bool,
}

impl Tracker {
    pub fn new(
        gpu: &Gpu,
        camera: &Intrinsics,
        colour: Option<&ColourCamera>,
        settings: &Settings,
    ) -> Result<Self> {
        let program = Program::build(gpu, &SOURCES, &solver::defines(gpu))?;
        let pyramids = Pyramids::new(gpu, &program, camera, settings)?;
        let solver = Solver::new(gpu, &program, &pyramids, colour, settings)?;
        Ok(Self {
            model_camera: pyramids.levels[0].camera,
            pyramids,
            solver,
            world_from_model: Pose::identity(),
            colour_is_estimated: colour.is_some_and(|colour| colour.estimated),
        })
    }

    /// Returns the camera of the finest level that is tracked.
    pub fn camera(&self) -> &Intrinsics {
        &self.pyramids.levels[0].camera
    }

    /// Takes on the lens of a camera with the same image size.
    pub fn refocus(&mut self, camera: &Intrinsics) {
        self.pyramids.refocus(camera);
        self.solver.refocus(&self.pyramids);
    }

    /// Raycasts the model that the next frames are aligned to.
    pub fn look_from(&mut self, model: &mut impl Raycaster, world_from_camera: &Pose) -> Result<()> {
        self.world_from_model = *world_from_camera;
        self.model_camera = *self.camera();
        model.raycast_maps(self.camera(), world_from_camera, None, &self.pyramids.maps)
    }

    /// Does what [`Self::look_from`] does, but faster. The pose must be that of the frame that was last taken.
    pub fn look_from_frame(&mut self, model: &mut impl Raycaster, world_from_camera: &Pose) -> Result<()> {
        self.world_from_model = *world_from_camera;
        self.model_camera = *self.camera();
        model.raycast_maps(self.camera(), world_from_camera, Some(&self.pyramids.live), &self.pyramids.maps)
    }

    /// Takes `model`, stretched to `size`, in place of a raycast.
    fn look_at_thumbnail(&self, model: &Thumbnail, size: [usize; 2]) -> Result<()> {
        self.pyramids.maps.write(&model.to_maps(size, self.pyramids.plane_length()))
    }

    pub fn raycast(&self) -> Raycast<'_> {
        Raycast {
            maps: &self.pyramids.maps,
            camera: self.model_camera,
            world_from_camera: self.world_from_model,
        }
    }

    /// Gets `frame` and the last raycast ready for aligning.
    pub fn take_frame(&self, frame: &Prepared) -> Result<()> {
        self.take_shades(&frame.shades, frame.stride)
    }

    fn take_shades(&self, shades: &Buffer<[f32; 2]>, stride: usize) -> Result<()> {
        self.pyramids.build(shades, stride)
    }

    pub fn thumbnail_reader(&self) -> ThumbnailReader {
        ThumbnailReader::new(&self.pyramids, self.colour_is_estimated)
    }

    /// Aligns the frame to the raycast, starting from and around `predicted`.
    pub fn align(&mut self, predicted: &Pose) -> Result<Alignment> {
        self.align_from(predicted, Starts::Many)
    }

    pub fn align_from(&mut self, predicted: &Pose, starts: Starts) -> Result<Alignment> {
        let predicted_from_model = predicted.inverse() * self.world_from_model;
        let Some(solution) = self.solver.solve(&self.pyramids, &predicted_from_model, starts)? else {
            return Ok(Alignment {
                world_from_camera: *predicted,
                information: Matrix6::zeros(),
                firm_information: Matrix6::zeros(),
                is_firm: false,
                fit: Fit::default(),
            });
        };
        let held = degeneracy::hold(&solution.coarse, &solution.live_from_model, &predicted_from_model);
        let mut world_from_camera = self.world_from_model * held.live_from_model.inverse();
        world_from_camera.rotation.renormalize();
        let fit = Fit::new(&solution.fine, self.camera().pixels(), held.open_directions);
        let pixel_weight = f64::from(solution.fine.shape_weight / solution.fine.inliers);
        let weight = INDEPENDENT_PIXELS * pixel_weight;
        Ok(Alignment {
            world_from_camera,
            information: held.shares * weight,
            firm_information: held.firm_shares * weight,
            is_firm: held.is_firm,
            fit,
        })
    }
}

//! What odometry has decided about one frame.

use nalgebra::Matrix6;

use super::alignment::Grade;
use crate::geometry::estimate::Estimate;
use crate::geometry::{Pose, StampedPose};

/// How a frame follows from those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continuity {
    /// It is the first of a fragment, in a world of its own.
    StartsFragment,
    /// With it, tracking has come back after being lost, or a keyframe has placed what tracking could not.
    Recovers,
    /// The camera is still tracked, or still lost.
    Continues,
}

#[derive(Clone, Debug)]
pub struct Placed {
    /// While the camera is lost, this is where it was last known to be.
    pub world_from_camera: Pose,
    /// The pose's covariance against the model near the camera.
    pub covariance: Matrix6<f64>,
    /// Neither the images nor a prior fixed the step to this frame in every direction.
    pub is_uncertain: bool,
    /// The step from the last tracked frame by the given poses, if they are used as a prior.
    pub given_step: Option<Estimate>,
    pub grade: Grade,
    pub continuity: Continuity,
    /// The poses that count as tracked from now on: usually this frame's, and at a recovery also those of the
    /// frames that were on probation. A fragment's first frame has none, since the map places it itself.
    pub confirmed: Vec<StampedPose>,
    /// To save time this frame is only tracked: it is not fused, and no correction is worked on after it.
    pub is_only_tracked: bool,
}

impl Placed {
    /// A frame that is at `world_from_camera` with no doubt, or lost there.
    pub(super) fn at(world_from_camera: Pose, grade: Grade, continuity: Continuity) -> Self {
        Self {
            world_from_camera,
            covariance: Matrix6::zeros(),
            is_uncertain: false,
            given_step: None,
            grade,
            continuity,
            confirmed: Vec::new(),
            is_only_tracked: false,
        }
    }

    pub fn estimate(&self) -> Estimate {
        Estimate { pose: self.world_from_camera, covariance: self.covariance }
    }

    pub fn starts_fragment(&self) -> bool {
        self.continuity == Continuity::StartsFragment
    }

    pub fn is_fit_to_fuse(&self) -> bool {
        self.starts_fragment() || (self.grade == Grade::Good && !self.is_only_tracked)
    }
}

//! Gravity as a bound on each keyframe's tilt. In a world that has it, down is +y.

use nalgebra::{Matrix3, Matrix6, Vector3, Vector6};

use super::edge::robust_weight;
use crate::geometry::{Frame, Pose, SensorKind};

/// One sigma of the direction, in radians. A phone has filtered out its own acceleration, and a bare
/// accelerometer has not.
const PHONE_SIGMA: f64 = 0.01;
const ACCELEROMETER_SIGMA: f64 = 0.1;

/// The direction of gravity in one keyframe's camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gravity {
    pub keyframe: usize,
    pub down: Vector3<f64>,
    pub sigma: f64,
}

impl Gravity {
    pub fn of(frame: &Frame, keyframe: usize) -> Option<Self> {
        let is_filtered = frame.sensor == SensorKind::PhoneLidar && frame.given_pose.is_some();
        let sigma = if is_filtered { PHONE_SIGMA } else { ACCELEROMETER_SIGMA };
        Some(Self { keyframe, down: frame.down?, sigma })
    }

    /// Its part in the normal equations: the matrix, and the right-hand side.
    pub fn terms(&self, pose: &Pose) -> (Matrix6<f64>, Vector6<f64>) {
        let expected = pose.rotation.inverse() * Vector3::y();
        let residual = (expected - self.down) / self.sigma;
        let jacobian = expected.cross_matrix() / self.sigma;
        let weighted = jacobian.transpose() * robust_weight(residual.norm_squared());
        let mut matrix = Matrix6::zeros();
        let mut right = Vector6::zeros();
        matrix.fixed_view_mut::<3, 3>(3, 3).copy_from(&(weighted * jacobian));
        right.fixed_rows_mut::<3>(3).copy_from(&(-weighted * residual));
        (matrix, right)
    }
}

/// The matrix of a prior that holds a pose's place and heading, and lets it tilt.
pub fn all_but_tilt(pose: &Pose) -> Matrix6<f64> {
    let down = pose.rotation.inverse() * Vector3::y();
    let mut matrix = Matrix6::zeros();
    matrix.fixed_view_mut::<3, 3>(0, 0).copy_from(&Matrix3::identity());
    matrix.fixed_view_mut::<3, 3>(3, 3).copy_from(&(down * down.transpose()));
    matrix
}

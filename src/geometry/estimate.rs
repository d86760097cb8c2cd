//! Poses that are known only so well.
//!
//! A pose's error is a small motion in the pose's own frame: a shift in metres, then a turn in radians.

#[cfg(test)]
mod tests;

use nalgebra::{Matrix3, Matrix6, Vector3, Vector6};

use super::Pose;

/// A constant velocity, carried on for one unit of time: the shift, then the turn.
pub type Twist = Vector6<f64>;

/// What a twist's turn makes of its shift.
fn screw_matrix(turn: &Vector3<f64>) -> Matrix3<f64> {
    let angle = turn.norm();
    let cross = turn.cross_matrix();
    if angle < 1e-4 {
        return Matrix3::identity() + cross / 2.0 + cross * cross / 6.0;
    }
    Matrix3::identity()
        + cross * ((1.0 - angle.cos()) / angle.powi(2))
        + cross * cross * ((angle - angle.sin()) / angle.powi(3))
}

/// The exponential map.
pub fn motion_of(twist: &Twist) -> Pose {
    let turn = twist.fixed_rows::<3>(3).into_owned();
    Pose::new(screw_matrix(&turn) * twist.fixed_rows::<3>(0), turn)
}

/// The logarithm.
pub fn twist_of(motion: &Pose) -> Twist {
    let turn = motion.rotation.scaled_axis();
    let shift = screw_matrix(&turn).try_inverse().unwrap_or_default() * motion.translation.vector;
    Twist::new(shift.x, shift.y, shift.z, turn.x, turn.y, turn.z)
}

/// Takes a twist in the frame that `pose` maps from to the same twist in the frame that it maps to.
pub fn adjoint(pose: &Pose) -> Matrix6<f64> {
    let rotation = pose.rotation.to_rotation_matrix().into_inner();
    let mut matrix = Matrix6::zeros();
    matrix.fixed_view_mut::<3, 3>(0, 0).copy_from(&rotation);
    matrix.fixed_view_mut::<3, 3>(0, 3).copy_from(&(pose.translation.vector.cross_matrix() * rotation));
    matrix.fixed_view_mut::<3, 3>(3, 3).copy_from(&rotation);
    matrix
}

/// A covariance with one variance for the three shifts, and another for the three turns.
pub fn variances(shift: f64, turn: f64) -> Matrix6<f64> {
    Matrix6::from_diagonal(&Twist::new(shift, shift, shift, turn, turn, turn))
}

/// A pose, and the inverse of its covariance. That is singular if some direction was not measured at all.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    pub pose: Pose,
    pub information: Matrix6<f64>,
}

impl Measurement {
    /// What this says by itself. In the directions that it leaves open, `guess` holds to a metre or a radian.
    pub fn alone(&self, guess: &Pose) -> Estimate {
        Estimate { pose: *guess, covariance: Matrix6::identity() }.updated(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub pose: Pose,
    pub covariance: Matrix6<f64>,
}

impl Estimate {
    pub fn exact(pose: Pose) -> Self {
        Self { pose, covariance: Matrix6::zeros() }
    }

    /// The estimate after a `step` whose error is independent of this one's.
    pub fn then(&self, step: &Self) -> Self {
        let carry = adjoint(&step.pose.inverse());
        Self {
            pose: self.pose * step.pose,
            covariance: carry * self.covariance * carry.transpose() + step.covariance,
        }
    }

    /// The share of this estimate's offset from a measurement that is left after taking the measurement in.
    fn kept_share(&self, measured: &Measurement) -> Matrix6<f64> {
        let inverse = (Matrix6::identity() + self.covariance * measured.information).try_inverse();
        inverse.unwrap_or_else(Matrix6::identity)
    }

    /// Kalman's update. It is taken about the measured pose, since that is where the open directions were found.
    pub fn updated(&self, measured: &Measurement) -> Self {
        let kept = self.kept_share(measured);
        let mut pose = measured.pose * motion_of(&(kept * twist_of(&measured.pose.inv_mul(&self.pose))));
        pose.rotation.renormalize();
        Self { pose, covariance: (kept * self.covariance).symmetric_part() }
    }

    /// How far a measurement is from this estimate, in the sigmas of both.
    pub fn sigmas_to(&self, measured: &Measurement) -> f64 {
        let offset = twist_of(&measured.pose.inv_mul(&self.pose));
        offset.dot(&(measured.information * self.kept_share(measured) * offset)).max(0.0).sqrt()
    }

    /// The root of the expected square of the position's error.
    pub fn position_sigma_m(&self) -> f64 {
        self.covariance.fixed_view::<3, 3>(0, 0).trace().max(0.0).sqrt()
    }

    /// The root of the expected square of the angle by which the pose is turned wrongly.
    pub fn turn_sigma(&self) -> f64 {
        self.covariance.fixed_view::<3, 3>(3, 3).trace().max(0.0).sqrt()
    }
}

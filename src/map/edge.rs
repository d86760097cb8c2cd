//! A measured motion between two keyframes, and its residuals.
//!
//! A pose is changed in its own frame, by a shift and then a turn: the six unknowns, in that order.

#[cfg(test)]
mod tests;

use nalgebra::{Matrix3, Matrix3x6, Matrix6, Vector3, Vector6};

use super::sparse::Terms;
use crate::geometry::Pose;

/// One sigma of a measured motion at the point in the middle of the view is this, and more for each metre of depth.
const SHIFT_SIGMA_M: f64 = 0.004;
const SHIFT_SIGMA_PER_M: f64 = 0.004;
/// One sigma of a measured turn, in radians.
const TURN_SIGMA: f64 = 0.009;
/// A residual of this many sigmas has half its weight.
const ROBUST_SIGMAS: f64 = 3.0;
/// One sigma of a landmark's position, as a share of its distance: across its ray, and along it.
const ACROSS_SIGMA: f64 = 0.003;
const ALONG_SIGMA: f64 = 0.01;
/// Lens, shutter and depth errors are shared by a view's landmarks, so together they count as no more than this many.
const INDEPENDENT_LANDMARKS: f64 = 8.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// The earlier keyframe, then the later.
    pub ends: [usize; 2],
    pub first_from_second: Pose,
    /// The median depth of the later keyframe's view.
    pub depth_m: f64,
    /// Multiplies the usual sigmas, for a measurement that is trusted less.
    pub sigma_scale: f64,
    /// A covariance in the later keyframe's frame, on top of the usual sigmas.
    pub covariance: Option<Box<Matrix6<f64>>>,
    /// Landmarks as each end saw them.
    pub landmarks: Vec<[[f32; 3]; 2]>,
}

/// How far an edge is from what a set of poses says, in its own sigmas.
#[derive(Clone, Copy, Debug)]
pub struct Sigmas {
    pub shift: f64,
    pub turn: f64,
}

impl Sigmas {
    pub fn squared(self) -> f64 {
        self.shift * self.shift + self.turn * self.turn
    }

    /// It is 0 for an edge that is not made of numbers.
    pub fn worst(self) -> f64 {
        0f64.max(self.shift).max(self.turn)
    }
}

struct Residual {
    /// In sigmas.
    value: Vector3<f64>,
    /// The derivatives by the unknowns of each end.
    jacobians: [Matrix3x6<f64>; 2],
}

impl Residual {
    fn add_to(&self, terms: &mut Terms, weight: f64) {
        for (own, jacobian) in self.jacobians.iter().enumerate() {
            let weighted = jacobian.transpose() * weight;
            for other in 0..2 {
                terms.matrix[own][other] += weighted * self.jacobians[other];
            }
            terms.right[own] -= weighted * self.value;
        }
    }
}

fn side_by_side(by_shift: Matrix3<f64>, by_turn: Matrix3<f64>) -> Matrix3x6<f64> {
    Matrix3x6::from_fn(
        |row, column| if column < 3 { by_shift[(row, column)] } else { by_turn[(row, column - 3)] },
    )
}

/// How far `motion` puts the second camera's point from the first's, multiplied by `whiten`.
fn point_residual(motion: &Pose, [first, second]: [Vector3<f64>; 2], whiten: Matrix3<f64>) -> Residual {
    let rotation = motion.rotation.to_rotation_matrix().into_inner();
    let moved = rotation * second + motion.translation.vector;
    let by_first = side_by_side(-Matrix3::identity(), moved.cross_matrix());
    let by_second = side_by_side(rotation, -rotation * second.cross_matrix());
    Residual { value: whiten * (moved - first), jacobians: [whiten * by_first, whiten * by_second] }
}

/// The bundle adjustment's term for a landmark that two keyframes saw, with its position eliminated.
fn landmark_residual(motion: &Pose, seen: &[[f32; 3]; 2]) -> Option<Residual> {
    let [first, second] = seen.map(|point| Vector3::from(point).cast::<f64>());
    let covariance = |ray: Vector3<f64>| {
        Matrix3::identity() * (ACROSS_SIGMA * ray.norm()).powi(2)
            + ray * ray.transpose() * ALONG_SIGMA.powi(2)
    };
    let both = covariance(first) + covariance(motion.rotation * second);
    Some(point_residual(motion, [first, second], whitening(both)?))
}

/// The Cauchy weight.
pub fn robust_weight(squared_sigmas: f64) -> f64 {
    1.0 / (1.0 + squared_sigmas / ROBUST_SIGMAS.powi(2))
}

/// The cost whose slope `robust_weight` is.
pub fn robust_cost(squared_sigmas: f64) -> f64 {
    -ROBUST_SIGMAS.powi(2) * robust_weight(squared_sigmas).ln()
}

/// The matrix that turns an error of this covariance into sigmas.
fn whitening(covariance: Matrix3<f64>) -> Option<Matrix3<f64>> {
    covariance.cholesky()?.l().try_inverse()
}

impl Edge {
    /// An edge with the usual sigmas and no landmarks.
    pub fn new(ends: [usize; 2], first_from_second: Pose, depth_m: f64) -> Self {
        Self { ends, first_from_second, depth_m, sigma_scale: 1.0, covariance: None, landmarks: Vec::new() }
    }

    /// Whitens an error that has the usual `sigma`, and whose derivatives by the later keyframe are `jacobian`.
    fn per_sigma(&self, sigma: f64, jacobian: Matrix3x6<f64>) -> Matrix3<f64> {
        let sigma = self.sigma_scale * sigma;
        let Some(covariance) = &self.covariance else { return Matrix3::from_diagonal_element(1.0 / sigma) };
        let usual = Matrix3::from_diagonal_element(sigma * sigma);
        whitening(usual + jacobian * **covariance * jacobian.transpose()).unwrap_or_default()
    }

    /// The first end from the second, as `poses` have it.
    fn motion(&self, poses: &[Pose]) -> Pose {
        poses[self.ends[0]].inv_mul(&poses[self.ends[1]])
    }

    /// The shift is measured in the middle of the view, where it hardly depends on the turn.
    fn shift_residual(&self, motion: &Pose) -> Residual {
        let middle = Vector3::new(0.0, 0.0, self.depth_m);
        let rotation = self.first_from_second.rotation.to_rotation_matrix().into_inner();
        let by_second = side_by_side(rotation, -rotation * middle.cross_matrix());
        let per_metre = self.per_sigma(SHIFT_SIGMA_M + SHIFT_SIGMA_PER_M * self.depth_m, by_second);
        let measured = self.first_from_second.transform_point(&middle.into()).coords;
        point_residual(motion, [measured, middle], per_metre)
    }

    fn turn_residual(&self, motion: &Pose) -> Residual {
        let turn = (self.first_from_second.rotation.inverse() * motion.rotation).scaled_axis();
        let cross = turn.cross_matrix();
        let per_radian = self.per_sigma(TURN_SIGMA, side_by_side(Matrix3::zeros(), Matrix3::identity()));
        // This is the series of the inverse right Jacobian of a rotation.
        let by_second = per_radian * (Matrix3::identity() + cross / 2.0 + cross * cross / 12.0);
        let by_first = -by_second * motion.rotation.inverse().to_rotation_matrix();
        let jacobians = [by_first, by_second].map(|by_turn| side_by_side(Matrix3::zeros(), by_turn));
        Residual { value: per_radian * turn, jacobians }
    }

    pub fn sigmas(&self, poses: &[Pose]) -> Sigmas {
        let motion = self.motion(poses);
        Sigmas {
            shift: self.shift_residual(&motion).value.norm(),
            turn: self.turn_residual(&motion).value.norm(),
        }
    }

    /// The measured motion's part in the normal equations at `poses`.
    pub fn motion_terms(&self, poses: &[Pose], weight: f64) -> Terms {
        let motion = self.motion(poses);
        let mut terms = Terms::default();
        self.shift_residual(&motion).add_to(&mut terms, weight);
        self.turn_residual(&motion).add_to(&mut terms, weight);
        terms
    }

    pub fn add_landmark_terms(&self, terms: &mut Terms, poses: &[Pose], weight: f64) {
        let motion = self.motion(poses);
        let independence = (INDEPENDENT_LANDMARKS / self.landmarks.len() as f64).min(1.0);
        let share = weight * independence / self.sigma_scale.powi(2);
        for seen in &self.landmarks {
            if let Some(residual) = landmark_residual(&motion, seen) {
                residual.add_to(terms, share * robust_weight(residual.value.norm_squared()));
            }
        }
    }
}

/// The pose after a change of its six unknowns.
pub fn nudged(pose: &Pose, change: &Vector6<f64>) -> Pose {
    let mut pose = pose * Pose::new(change.fixed_rows::<3>(0).into(), change.fixed_rows::<3>(3).into());
    pose.rotation.renormalize();
    pose
}

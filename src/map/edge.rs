//! A measured motion between two keyframes, and its residuals.
//!
//! A pose is changed in its own frame, by a shift and then a turn: the six unknowns, in that order.

use nalgebra::{Matrix3, Matrix3x6, Matrix6, Vector3, Vector6};
use serde::{Deserialize, Serialize};

use super::recognise::Link;
use super::sketch::Sketch;
use crate::geometry::Pose;

/// One sigma of a measured motion: of the point in the middle of the view, and of the turn about it.
const SHIFT_SIGMA_M: f64 = 0.004;
const SHIFT_SIGMA_PER_M: f64 = 0.004;
const TURN_SIGMA: f64 = 0.009;
/// A residual of this many sigmas has half its weight.
const ROBUST_SIGMAS: f64 = 3.0;
/// Of a landmark, over its distance: across its ray, and along it.
const ACROSS_SIGMA: f64 = 0.003;
const ALONG_SIGMA: f64 = 0.01;
const MAX_LANDMARKS: usize = 40;
/// Lens, shutter and depth errors are shared by a view's landmarks, so together they count as no more than this.
const INDEPENDENT_LANDMARKS: f64 = 8.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// The earlier keyframe, then the later.
    pub ends: [usize; 2],
    pub first_from_second: Pose,
    /// The median depth of the later one's view.
    pub depth_m: f64,
    /// Scales its sigmas.
    pub doubt: f64,
    /// Landmarks as each end saw them.
    pub landmarks: Vec<[[f32; 3]; 2]>,
}

/// Three values in sigmas, and their derivatives by the two ends.
struct Residual(Vector3<f64>, [Matrix3x6<f64>; 2]);

/// J^T W J and -J^T W r.
pub type Terms = ([[Matrix6<f64>; 2]; 2], [Vector6<f64>; 2]);

fn joined(by_shift: Matrix3<f64>, by_turn: Matrix3<f64>) -> Matrix3x6<f64> {
    Matrix3x6::from_fn(
        |row, column| if column < 3 { by_shift[(row, column)] } else { by_turn[(row, column - 3)] },
    )
}

/// How far `motion` puts the second camera's point from the first's, multiplied by `whiten`.
fn point_residual(motion: &Pose, [first, second]: [Vector3<f64>; 2], whiten: Matrix3<f64>) -> Residual {
    let rotation = motion.rotation.to_rotation_matrix().into_inner();
    let moved = rotation * second + motion.translation.vector;
    let jacobians = [
        joined(-Matrix3::identity(), moved.cross_matrix()),
        joined(rotation, -rotation * second.cross_matrix()),
    ];
    Residual(whiten * (moved - first), jacobians.map(|jacobian| whiten * jacobian))
}

pub fn robust_weight(squared_sigmas: f64) -> f64 {
    1.0 / (1.0 + squared_sigmas / ROBUST_SIGMAS.powi(2))
}

/// The cost whose slope `robust_weight` is.
pub fn robust_cost(squared_sigmas: f64) -> f64 {
    -ROBUST_SIGMAS.powi(2) * robust_weight(squared_sigmas).ln()
}

impl Edge {
    pub fn new(ends: [usize; 2], link: &Link, second: &Sketch) -> Self {
        let some = link.pairs.iter().step_by(link.pairs.len().div_ceil(MAX_LANDMARKS).max(1));
        // A colour camera that was only estimated puts them well enough to find a link, but not to refine it.
        let some = some.filter(|_| !second.thumbnail.colour_is_estimated);
        let depth_m = second.thumbnail.usual_depth_m();
        let landmarks = some.map(|pair| pair.map(|point| point.cast().into())).collect();
        Self { ends, first_from_second: link.key_from_view, depth_m, doubt: 1.0, landmarks }
    }

    fn motion(&self, poses: &[Pose]) -> Pose {
        poses[self.ends[0]].inv_mul(&poses[self.ends[1]])
    }

    fn residuals(&self, motion: &Pose) -> [Residual; 2] {
        let middle = Vector3::new(0.0, 0.0, self.depth_m);
        let per_metre = 1.0 / (self.doubt * (SHIFT_SIGMA_M + SHIFT_SIGMA_PER_M * self.depth_m));
        let measured = self.first_from_second.transform_point(&middle.into()).coords;
        let turn = (self.first_from_second.rotation.inverse() * motion.rotation).scaled_axis();
        let (cross, per_radian) = (turn.cross_matrix(), 1.0 / (self.doubt * TURN_SIGMA));
        // The series of the inverse right Jacobian of a rotation.
        let by_second = (Matrix3::identity() + cross / 2.0 + cross * cross / 12.0) * per_radian;
        let by_first = -by_second * motion.rotation.inverse().to_rotation_matrix();
        [
            point_residual(motion, [measured, middle], Matrix3::from_diagonal_element(per_metre)),
            Residual(
                turn * per_radian,
                [by_first, by_second].map(|by_turn| joined(Matrix3::zeros(), by_turn)),
            ),
        ]
    }

    /// The bundle adjustment's term for a landmark that two keyframes saw, with its position eliminated.
    fn landmark_residual(motion: &Pose, seen: &[[f32; 3]; 2]) -> Option<Residual> {
        let [first, second] = seen.map(|point| Vector3::from(point).cast::<f64>());
        let covariance = |ray: Vector3<f64>| {
            Matrix3::identity() * (ACROSS_SIGMA * ray.norm()).powi(2)
                + ray * ray.transpose() * ALONG_SIGMA.powi(2)
        };
        let whiten =
            (covariance(first) + covariance(motion.rotation * second)).cholesky()?.l().try_inverse()?;
        Some(point_residual(motion, [first, second], whiten))
    }

    /// How far off it is under `poses`, in sigmas of shift and of turn.
    pub fn sigmas(&self, poses: &[Pose]) -> [f64; 2] {
        self.residuals(&self.motion(poses)).map(|residual| residual.0.norm())
    }

    pub fn terms(&self, poses: &[Pose], weight: f64, with_landmarks: bool) -> Terms {
        let (motion, (mut matrix, mut right)) = (self.motion(poses), Terms::default());
        let share =
            weight * (INDEPENDENT_LANDMARKS / self.landmarks.len() as f64).min(1.0) / self.doubt.powi(2);
        let landmarks = self
            .landmarks
            .iter()
            .filter(|_| with_landmarks)
            .filter_map(|seen| Self::landmark_residual(&motion, seen));
        let landmarks =
            landmarks.map(|residual| (share * robust_weight(residual.0.norm_squared()), residual));
        for (weight, Residual(value, jacobians)) in
            self.residuals(&motion).map(|own| (weight, own)).into_iter().chain(landmarks)
        {
            for (own, jacobian) in jacobians.iter().enumerate() {
                let weighted = jacobian.transpose() * weight;
                (0..2).for_each(|other| matrix[own][other] += weighted * jacobians[other]);
                right[own] -= weighted * value;
            }
        }
        (matrix, right)
    }
}

pub fn nudged(pose: &Pose, change: &Vector6<f64>) -> Pose {
    let mut pose = pose * Pose::new(change.fixed_rows::<3>(0).into(), change.fixed_rows::<3>(3).into());
    pose.rotation.renormalize();
    pose
}

#[cfg(test)]
mod tests;

//! The motion between two views from their matched features, whether or not those have a depth.
//!
//! A feature with a depth in either view is projected into the other. One with none says only that it lies on its
//! epipolar line, which is used for the turn alone.

#[cfg(test)]
mod tests;

use nalgebra::{Matrix2, Matrix2x3, Matrix3, Matrix3x6, Matrix6, Vector2, Vector3};

use super::rigid;
use crate::geometry::Pose;
use crate::geometry::estimate::{Measurement, Twist, motion_of};

/// One sigma of a feature's direction, in radians, and of its depth, as a share of that.
const DIRECTION_SIGMA: f64 = 0.003;
const DEPTH_SIGMA: f64 = 0.02;
/// A feature without a depth is taken to be no nearer than this.
const NEAREST_UNMEASURED_M: f64 = 0.7;
/// The robust scale tightens from the first of these to the second, in sigmas. The second marks the inliers.
const REACH_SIGMAS: [f64; 2] = [24.0, 3.0];
const STEPS: usize = 10;
const MIN_INLIERS: usize = 12;
/// Fewer inliers with a depth than this could be chance, so they are used for the turn alone.
const MIN_INLIERS_WITH_DEPTH: usize = 6;
/// Lens and shutter errors are shared by a view's features, so together they count as no more than this many.
const INDEPENDENT_FEATURES: f64 = 12.0;

/// A feature as one camera saw it.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// Its z is 1.
    pub direction: Vector3<f64>,
    pub depth_m: Option<f64>,
}

/// The normal equations for a small motion of the second camera.
#[derive(Default)]
struct Sums {
    matrix: Matrix6<f64>,
    right: Twist,
    inliers: usize,
    inliers_with_depth: usize,
}

/// The slopes of a point's place in the image, by the point.
fn projection_slopes(point: &Vector3<f64>) -> Matrix2x3<f64> {
    Matrix2x3::new(1.0, 0.0, -point.x / point.z, 0.0, 1.0, -point.y / point.z) / point.z
}

fn projected(point: &Vector3<f64>) -> Vector2<f64> {
    point.xy() / point.z
}

impl Sums {
    fn new(first_from_second: &Pose, pairs: &[[Ray; 2]], reach: f64, fixes_shift: bool) -> Self {
        let mut sums = Self::default();
        for pair in pairs {
            sums.add(first_from_second, pair, reach, fixes_shift);
        }
        sums
    }

    fn add(&mut self, first_from_second: &Pose, [first, second]: &[Ray; 2], reach: f64, fixes_shift: bool) {
        let is_from_first = first.depth_m.is_some();
        let (from, to, to_from_from) = if is_from_first {
            (first, second, first_from_second.inverse())
        } else {
            (second, first, *first_from_second)
        };
        let rotation = to_from_from.rotation.to_rotation_matrix().into_inner();
        let shift = to_from_from.translation.vector;
        let at_infinity = rotation * from.direction;
        if at_infinity.z < 0.1 {
            return;
        }
        let (inverse_depth, inverse_sigma) = match from.depth_m {
            Some(depth_m) => (1.0 / depth_m, DEPTH_SIGMA / depth_m),
            None => {
                let along = projection_slopes(&at_infinity) * shift;
                let wanted = along.dot(&(to.direction.xy() - projected(&at_infinity)))
                    / (along.norm_squared() + 1e-12);
                (wanted.clamp(0.0, 1.0 / NEAREST_UNMEASURED_M), 1.0 / NEAREST_UNMEASURED_M)
            }
        };
        let point = at_infinity + shift * inverse_depth;
        if point.z < 0.1 {
            return;
        }
        let slopes = projection_slopes(&point);
        let along = slopes * shift * inverse_sigma;
        let covariance = Matrix2::identity() * DIRECTION_SIGMA.powi(2) + along * along.transpose();
        let Some(information) = covariance.try_inverse() else { return };
        let residual = projected(&point) - to.direction.xy();
        let squared_sigmas = residual.dot(&(information * residual));

        let parallax = if fixes_shift && from.depth_m.is_some() { inverse_depth } else { 0.0 };
        let (by_shift, by_turn) = if is_from_first {
            (-Matrix3::identity() * parallax, point.cross_matrix())
        } else {
            (rotation * parallax, -rotation * from.direction.cross_matrix())
        };
        let mut by_twist = Matrix3x6::zeros();
        by_twist.fixed_columns_mut::<3>(0).copy_from(&by_shift);
        by_twist.fixed_columns_mut::<3>(3).copy_from(&by_turn);
        let jacobian = slopes * by_twist;
        let weighted = jacobian.transpose() * information / (1.0 + squared_sigmas / reach.powi(2)).powi(2);
        self.matrix += weighted * jacobian;
        self.right -= weighted * residual;
        if squared_sigmas < REACH_SIGMAS[1].powi(2) {
            self.inliers += 1;
            self.inliers_with_depth += usize::from(from.depth_m.is_some());
        }
    }

    /// A feature with a depth passes a test in two directions, and one without in only one.
    fn score(&self) -> usize {
        self.inliers + self.inliers_with_depth
    }
}

fn descend(mut pose: Pose, pairs: &[[Ray; 2]], fixes_shift: bool) -> (Pose, Sums) {
    for step in 0..STEPS {
        let reach = (REACH_SIGMAS[0] * 0.7f64.powi(step as i32)).max(REACH_SIGMAS[1]);
        let sums = Sums::new(&pose, pairs, reach, fixes_shift);
        // The damping is a prior of a fifth of a metre or radian on each step.
        let Some(solver) = (sums.matrix + Matrix6::identity() * 25.0).cholesky() else { break };
        pose *= motion_of(&solver.solve(&sums.right));
    }
    (pose, Sums::new(&pose, pairs, REACH_SIGMAS[1], fixes_shift))
}

/// The first camera from the second, if enough of the `pairs` agree on it. The search starts from `guess`, and from
/// what the pairs with two depths say by themselves.
pub fn measure(pairs: &[[Ray; 2]], guess: &Pose) -> Option<Measurement> {
    let points = |[a, b]: &[Ray; 2]| Some([a.direction * a.depth_m?, b.direction * b.depth_m?]);
    let points: Vec<rigid::Pair> = pairs.iter().filter_map(points).collect();
    let mut best = descend(*guess, pairs, true);
    if let Some(start) = rigid::fit_by(&points, MIN_INLIERS_WITH_DEPTH) {
        let other = descend(start, pairs, true);
        if other.1.score() > best.1.score() {
            best = other;
        }
    }
    if best.1.inliers_with_depth < MIN_INLIERS_WITH_DEPTH {
        best = descend(*guess, pairs, false);
    }
    let (pose, sums) = best;
    let is_agreed = sums.inliers >= MIN_INLIERS && 4 * sums.inliers >= pairs.len();
    let share = (INDEPENDENT_FEATURES / sums.inliers as f64).min(1.0);
    is_agreed.then(|| Measurement { pose, information: sums.matrix * share })
}

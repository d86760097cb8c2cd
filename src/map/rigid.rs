//! The rigid motion between two sets of matched points, most of which may be wrong.

#[cfg(test)]
mod tests;

use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};

use crate::geometry::Pose;

/// One point as each of two cameras saw it.
pub type Pair = [Vector3<f64>; 2];

pub const MIN_INLIERS: usize = 20;
const MAX_DRAWS: usize = 1000;
/// Inliers must spread this far, as a share of their depth, in two directions.
const MIN_SPREAD: f64 = 0.04;

/// The least-squares motion of some pairs.
pub struct BestMotion {
    pub first_from_second: Pose,
    /// How far the points spread in their second direction, over their depth. Points on a line fix no turn about it.
    pub spread: f64,
}

fn tolerance_m([a, b]: &Pair) -> f64 {
    0.01 + 0.015 * a.z.max(b.z)
}

pub fn agrees(first_from_second: &Pose, pair: &Pair) -> bool {
    let moved = first_from_second.rotation * pair[1] + first_from_second.translation.vector;
    (moved - pair[0]).norm() < tolerance_m(pair)
}

/// Whether two points are as far apart for one camera as for the other, as right matches are.
fn keep_their_distance(p: &Pair, q: &Pair) -> bool {
    ((p[0] - q[0]).norm() - (p[1] - q[1]).norm()).abs() < tolerance_m(p)
}

/// Kabsch's method.
pub fn best_motion(pairs: &[Pair]) -> Option<BestMotion> {
    let count = pairs.len() as f64;
    let [first, second] =
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<Vector3<f64>>() / count);
    let moments: Matrix3<f64> = pairs.iter().map(|[a, b]| (a - first) * (b - second).transpose()).sum();
    if !moments.iter().all(|value| value.is_finite()) {
        return None;
    }
    let svd = moments.try_svd(true, true, 1e-12, 100)?;
    let u = svd.u?;
    let v_t = svd.v_t?;
    let unmirror = Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v_t).determinant().signum()));
    let turn = UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(u * unmirror * v_t));
    Some(BestMotion {
        first_from_second: Pose::from_parts((first - turn * second).into(), turn),
        spread: (svd.singular_values[1] / count).sqrt() / first.z,
    })
}

fn inliers(motion: &BestMotion, pairs: &[Pair]) -> Vec<Pair> {
    pairs.iter().filter(|pair| agrees(&motion.first_from_second, pair)).copied().collect()
}

/// The first camera from the second by RANSAC, if enough well-spread pairs agree on it. It repeats exactly.
pub fn fit(pairs: &[Pair]) -> Option<Pose> {
    fit_by(pairs, MIN_INLIERS)
}

/// The same, where `least` pairs are enough.
pub fn fit_by(pairs: &[Pair], least: usize) -> Option<Pose> {
    if pairs.len() < least {
        return None;
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut best = Vec::new();
    for draw in 0..MAX_DRAWS {
        // By now a draw of three inliers would have come with odds of 999 to 1.
        if draw as f64 * (best.len() as f64 / pairs.len() as f64).powi(3) > 7.0 {
            break;
        }
        let [a, b, c] = std::array::from_fn(|_| pairs[random.u32(..pairs.len() as u32) as usize]);
        if !(keep_their_distance(&a, &b) && keep_their_distance(&b, &c) && keep_their_distance(&c, &a)) {
            continue;
        }
        let Some(motion) = best_motion(&[a, b, c]) else { continue };
        let found = inliers(&motion, pairs);
        if found.len() > best.len() {
            best = found;
        }
    }
    for _ in 0..2 {
        best = inliers(&best_motion(&best)?, pairs);
    }
    let motion = best_motion(&best)?;
    (best.len() >= least && motion.spread >= MIN_SPREAD).then_some(motion.first_from_second)
}

//! The rigid motion between two sets of matched points, most of which may be wrong.

use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};

use crate::geometry::Pose;

/// One point as each of two cameras saw it.
pub type Pair = [Vector3<f64>; 2];

pub const MIN_INLIERS: usize = 20;
const DRAWS: usize = 1000;
/// Inliers must spread this far, as a share of their depth, in two directions.
const MIN_SPREAD: f64 = 0.04;

fn tolerance_m([a, b]: &Pair) -> f64 {
    0.01 + 0.015 * a.z.max(b.z)
}

pub fn agrees(first_from_second: &Pose, pair: &Pair) -> bool {
    (first_from_second.rotation * pair[1] + first_from_second.translation.vector - pair[0]).norm()
        < tolerance_m(pair)
}

/// Kabsch's least-squares motion, and the points' spread in their second direction over their depth.
pub fn best_motion(pairs: &[Pair]) -> Option<(Pose, f64)> {
    let count = pairs.len() as f64;
    let [first, second] =
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<Vector3<f64>>() / count);
    let moments: Matrix3<f64> = pairs.iter().map(|[a, b]| (a - first) * (b - second).transpose()).sum();
    let svd =
        moments.iter().all(|value| value.is_finite()).then(|| moments.try_svd(true, true, 1e-12, 100))??;
    let (u, v_t) = (svd.u?, svd.v_t?);
    let rotation =
        u * Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v_t).determinant().signum())) * v_t;
    let turn = UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(rotation));
    Some((
        Pose::from_parts((first - turn * second).into(), turn),
        (svd.singular_values[1] / count).sqrt() / first.z,
    ))
}

/// The first camera from the second by RANSAC, if enough well-spread pairs agree on it. It repeats exactly.
pub fn fit(pairs: &[Pair]) -> Option<Pose> {
    if pairs.len() < MIN_INLIERS {
        return None;
    }
    let inliers =
        |pose: &Pose| -> Vec<Pair> { pairs.iter().filter(|pair| agrees(pose, pair)).copied().collect() };
    let (mut random, mut best) = (fastrand::Rng::with_seed(0), Vec::new());
    for draw in 0..DRAWS {
        // By now a draw of three inliers would have come with odds of 999 to 1.
        if draw as f64 * (best.len() as f64 / pairs.len() as f64).powi(3) > 7.0 {
            break;
        }
        let [a, b, c] = [(); 3].map(|()| pairs[random.u32(..pairs.len() as u32) as usize]);
        let keeps_length =
            |[p, q]: &[Pair; 2]| ((p[0] - q[0]).norm() - (p[1] - q[1]).norm()).abs() < tolerance_m(p);
        let motion =
            [[a, b], [b, c], [c, a]].iter().all(keeps_length).then(|| best_motion(&[a, b, c])).flatten();
        best =
            motion.map(|(pose, _)| inliers(&pose)).filter(|found| found.len() > best.len()).unwrap_or(best);
    }
    for _ in 0..2 {
        best = inliers(&best_motion(&best)?.0);
    }
    best_motion(&best)
        .filter(|&(_, spread)| best.len() >= MIN_INLIERS && spread >= MIN_SPREAD)
        .map(|(pose, _)| pose)
}

#[cfg(test)]
mod tests;

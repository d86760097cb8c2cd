use super::*;
use crate::testing::random_pose;

#[test]
fn jacobians_match_finite_differences() {
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..50 {
        let poses = [random_pose(&mut random, 3.0, 3.0), random_pose(&mut random, 3.0, 3.0)];
        let first_from_second = poses[0].inv_mul(&poses[1]) * random_pose(&mut random, 0.2, 0.2);
        let edge = Edge {
            sigma_scale: 2.0,
            covariance: Some(Box::new(Matrix6::repeat(1e-4))),
            ..Edge::new([0, 1], first_from_second, 1.7)
        };
        let pair = [[0.2, -0.3, 1.0].into(), [0.5, 0.1, 2.0].into()];
        let whiten = Matrix3::from_fn(|_, _| random.f64());
        let residuals = |poses: &[Pose]| {
            let motion = edge.motion(poses);
            [edge.shift_residual(&motion), edge.turn_residual(&motion), point_residual(&motion, pair, whiten)]
        };
        for end in 0..2 {
            for unknown in 0..6 {
                let mut moved = poses;
                moved[end] = nudged(&poses[end], &Vector6::ith(unknown, 1e-7));
                for (before, after) in residuals(&poses).iter().zip(residuals(&moved)) {
                    let slope = (after.value - before.value) / 1e-7;
                    let gap = (slope - before.jacobians[end].column(unknown)).norm();
                    assert!(gap < 1e-3, "end {end}, unknown {unknown}: {gap}");
                }
            }
        }
    }
}

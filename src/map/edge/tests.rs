use super::*;
use crate::testing::random_pose;

#[test]
fn jacobians_match_finite_differences() {
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..50 {
        let poses = [(); 2].map(|()| random_pose(&mut random, 3.0, 3.0));
        let first_from_second = poses[0].inv_mul(&poses[1]) * random_pose(&mut random, 0.2, 0.2);
        let edge = Edge { ends: [0, 1], first_from_second, depth_m: 1.7, doubt: 2.0, landmarks: Vec::new() };
        let (pair, whiten) =
            ([[0.2, -0.3, 1.0].into(), [0.5, 0.1, 2.0].into()], Matrix3::from_fn(|_, _| random.f64()));
        let all = |poses: &[Pose]| {
            let [shift, turn] = edge.residuals(&edge.motion(poses));
            [shift, turn, point_residual(&edge.motion(poses), pair, whiten)]
        };
        for (end, unknown) in (0..12).map(|index| (index / 6, index % 6)) {
            let mut moved = poses;
            moved[end] = nudged(&poses[end], &Vector6::ith(unknown, 1e-7));
            for (before, after) in all(&poses).iter().zip(all(&moved)) {
                assert!(((after.0 - before.0) / 1e-7 - before.1[end].column(unknown)).norm() < 1e-3);
            }
        }
    }
}

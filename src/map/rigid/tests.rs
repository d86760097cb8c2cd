use super::*;
use crate::testing::{pose_error, random_pose};

#[test]
fn a_motion_is_found_among_outliers_but_not_from_few_points_or_a_line() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..40 {
        let truth = random_pose(&mut random, 0.5, 0.7);
        let mut pairs = |right: usize, width: f64| -> Vec<Pair> {
            let mut point =
                || Vector3::new(random.f64() - 0.5, width * (random.f64() - 0.5), 2.0 + width * random.f64());
            let mut pair = |index: usize| {
                let second = point();
                [
                    truth.transform_point(&if index < right { second } else { point() * 3.0 }.into()).coords,
                    second,
                ]
            };
            (0..100).map(&mut pair).collect()
        };
        assert!(pose_error(&fit(&pairs(30, 1.0)).unwrap(), &truth).0 < 1e-6);
        assert_eq!((fit(&pairs(12, 1.0)), fit(&pairs(100, 0.01)), fit(&[])), (None, None, None));
    }
}

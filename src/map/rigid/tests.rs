use super::*;
use crate::testing::{pose_error, random_pose};

/// A hundred pairs, of which the first `right` agree with `truth`. With little `width` they lie along a line.
fn pairs(random: &mut fastrand::Rng, truth: &Pose, right: usize, width: f64) -> Vec<Pair> {
    let mut point =
        || Vector3::new(random.f64() - 0.5, width * (random.f64() - 0.5), 2.0 + width * random.f64());
    let mut pairs = Vec::new();
    for index in 0..100 {
        let second = point();
        let matched = if index < right { second } else { point() * 3.0 };
        pairs.push([truth.transform_point(&matched.into()).coords, second]);
    }
    pairs
}

#[test]
fn a_motion_is_found_among_outliers_but_not_from_few_points_or_a_line() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..40 {
        let truth = random_pose(&mut random, 0.5, 0.7);
        let (metres, degrees) = pose_error(&fit(&pairs(&mut random, &truth, 30, 1.0)).unwrap(), &truth);
        assert!(metres < 1e-6, "{metres} m");
        assert!(degrees < 1e-4, "{degrees} degrees");
        assert_eq!(fit(&pairs(&mut random, &truth, 12, 1.0)), None);
        assert_eq!(fit(&pairs(&mut random, &truth, 100, 0.01)), None);
    }
    assert_eq!(fit(&[]), None);
}

use super::*;
use crate::geometry::estimate::twist_of;

/// Eighty features from 1 to 9 m away, with a depth up to `range_m`. A quarter of them are matched wrongly.
fn seen(random: &mut fastrand::Rng, first_from_second: &Pose, range_m: f64) -> Vec<[Ray; 2]> {
    let mut point = || Vector3::new(random.f64() - 0.5, random.f64() - 0.5, 1.0) * (1.0 + 8.0 * random.f64());
    let ray = |point: Vector3<f64>| Ray {
        direction: point / point.z,
        depth_m: (point.z < range_m).then_some(point.z),
    };
    let mut pairs = Vec::new();
    for index in 0..80 {
        let second = point();
        let first =
            if index % 4 == 0 { point() } else { first_from_second.transform_point(&second.into()).coords };
        pairs.push([ray(first), ray(second)]);
    }
    pairs
}

#[test]
fn near_features_fix_a_wide_step_from_a_poor_guess() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..20 {
        let truth = motion_of(&Twist::from_fn(|_, _| 0.5 * (random.f64() - 0.5)));
        let found = measure(&seen(&mut random, &truth, 4.0), &Pose::identity()).unwrap();
        let error = twist_of(&found.pose.inv_mul(&truth)).norm();
        assert!(error < 0.005, "{error}");
    }
}

#[test]
fn features_beyond_the_range_fix_the_turn_and_claim_nothing_of_the_shift() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..20 {
        let guess = Pose::translation(0.0, 0.0, 0.2);
        let truth = guess * Pose::rotation(Vector3::from_fn(|_, _| 0.08 * (random.f64() - 0.5)));
        let found = measure(&seen(&mut random, &truth, 0.0), &guess).unwrap();
        assert!(found.pose.rotation.angle_to(&truth.rotation) < 0.002);
        assert_eq!(found.information.fixed_rows::<3>(0).norm(), 0.0);
    }
}

#[test]
fn features_that_agree_on_nothing_measure_nothing() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..20 {
        let mut pairs = Vec::new();
        for _ in 0..4 {
            pairs.extend(seen(&mut random, &Pose::identity(), 4.0).into_iter().step_by(4));
        }
        assert!(measure(&pairs, &Pose::identity()).is_none());
    }
}

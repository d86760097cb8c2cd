use super::*;
use crate::testing::random_pose;

#[test]
fn poses_survive_the_trip_to_the_device() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let pose = random_pose(&mut random, 5.0, 3.1);
        let error = DevicePose::from(&pose).to_pose().unwrap().inverse() * pose;
        assert!(error.translation.vector.norm() < 1e-5, "{error}");
        assert!(error.rotation.angle() < 1e-5, "{error}");
    }
    assert_eq!(DevicePose([[f32::NAN; 4]; 3]).to_pose(), None);
}

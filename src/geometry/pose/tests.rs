use super::*;
use crate::testing::{pose_error, random_pose};

#[test]
fn matrices_and_halved_motions_give_the_pose_back() {
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..300 {
        let pose = random_pose(&mut random, 2.0, 3.1);
        let columns = pose.rotation.to_rotation_matrix().matrix().as_slice().try_into().unwrap();
        let (metres, degrees) =
            pose_error(&pose_from_columns(columns, pose.translation.vector.into()).unwrap(), &pose);
        assert!(metres < 1e-9, "{metres} m");
        assert!(degrees < 1e-5, "{degrees} degrees");

        let half = scaled_motion(&pose, 0.5);
        assert!((half.rotation.angle() - pose.rotation.angle() / 2.0).abs() < 1e-6, "{half} of {pose}");
        let (metres, degrees) = pose_error(&scaled_motion(&half, 2.0), &pose);
        assert!(metres < 1e-9, "{metres} m");
        assert!(degrees < 1e-5, "{degrees} degrees");
    }
    assert_eq!(pose_from_columns([0.0; 9], [0.0; 3]), None);
}

#[test]
fn only_an_accelerometer_near_rest_tells_which_way_is_down() {
    assert_eq!(down_from(&Vector3::new(0.0, -9.0, 0.0)), Some(Vector3::y()));
    assert_eq!(down_from(&Vector3::new(0.0, -12.0, 0.0)), None);
}

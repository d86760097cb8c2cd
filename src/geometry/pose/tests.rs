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
        assert!(metres < 1e-9 && degrees < 1e-5);
        assert!(pose_error(&scaled_motion(&scaled_motion(&pose, 0.5), 2.0), &pose).1 < 1e-5);
    }
    assert_eq!(pose_from_columns([0.0; 9], [0.0; 3]), None);
}

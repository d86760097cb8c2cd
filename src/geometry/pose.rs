//! Rigid motions.

use nalgebra::{Isometry3, Matrix3, Rotation3, UnitQuaternion, Vector3};

pub const GRAVITY_M_S2: f64 = 9.81;

/// A rotation and a translation in metres.
pub type Pose = Isometry3<f64>;

/// The small `motion` carried on for `factor` times as long.
pub fn scaled_motion(motion: &Pose, factor: f64) -> Pose {
    Pose::new(motion.translation.vector * factor, motion.rotation.scaled_axis() * factor)
}

/// From a rotation matrix stored by columns, as librealsense has it. `None` if that is not a rotation.
pub fn pose_from_columns(rotation: [f64; 9], translation: [f64; 3]) -> Option<Pose> {
    let matrix = Matrix3::from_column_slice(&rotation);
    let is_rigid = matrix.is_special_orthogonal(0.01) && translation.iter().all(|metres| metres.is_finite());
    let turn = UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(matrix));
    is_rigid.then(|| Pose::from_parts(translation.into(), UnitQuaternion::new_normalize(*turn)))
}

/// The direction of gravity from an accelerometer, which at rest reads 1 g upwards. `None` if it is far from rest.
pub fn down_from(acceleration: &Vector3<f64>) -> Option<Vector3<f64>> {
    ((acceleration.norm() - GRAVITY_M_S2).abs() < 1.5).then(|| -acceleration.normalize())
}

#[cfg(test)]
mod tests {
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
}

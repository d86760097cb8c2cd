//! Rigid motions.

use nalgebra::{Isometry3, Matrix3, Quaternion, Rotation3, UnitQuaternion, Vector3};

pub const GRAVITY_M_S2: f64 = 9.81;

/// An accelerometer whose reading is further than this from 1 g is not at rest.
const REST_TOLERANCE_M_S2: f64 = 1.5;

/// A rotation and a translation in metres.
pub type Pose = Isometry3<f64>;

/// The small `motion` carried on for `factor` times as long.
pub fn scaled_motion(motion: &Pose, factor: f64) -> Pose {
    Pose::new(motion.translation.vector * factor, motion.rotation.scaled_axis() * factor)
}

/// The turn from a camera's axes to those of its body in ROS, which has x forward, y left and z up.
pub fn body_from_optical() -> Pose {
    let rotation = UnitQuaternion::new_unchecked(Quaternion::new(0.5, -0.5, 0.5, -0.5));
    Pose::from_parts(Vector3::zeros().into(), rotation)
}

/// Takes a rotation matrix stored by columns, as librealsense has it. Returns `None` if that is not a rotation.
pub fn pose_from_columns(rotation: [f64; 9], translation: [f64; 3]) -> Option<Pose> {
    let matrix = Matrix3::from_column_slice(&rotation);
    let is_rigid = matrix.is_special_orthogonal(0.01) && translation.iter().all(|metres| metres.is_finite());
    if !is_rigid {
        return None;
    }
    let turn = UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(matrix));
    Some(Pose::from_parts(translation.into(), UnitQuaternion::new_normalize(*turn)))
}

/// The direction of gravity from an accelerometer, which at rest reads 1 g upwards. Returns `None` if it is far
/// from rest.
pub fn down_from(acceleration: &Vector3<f64>) -> Option<Vector3<f64>> {
    let is_at_rest = (acceleration.norm() - GRAVITY_M_S2).abs() < REST_TOLERANCE_M_S2;
    is_at_rest.then(|| -acceleration.normalize())
}

#[cfg(test)]
mod tests;

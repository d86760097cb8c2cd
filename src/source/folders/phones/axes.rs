//! Poses as apps write them, and their axes.
//!
//! The engine's camera has x right, y down and z forward. In its world, gravity points along +y.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use crate::geometry::{Pose, pose_from_columns};

/// A quaternion whose length is further than this from 1 is not a rounded rotation, but something else.
const LENGTH_TOLERANCE: f64 = 0.01;
/// No phone is carried further than this from where it started.
const MAX_DISTANCE_M: f64 = 1e7;

fn half_turn_about_x() -> UnitQuaternion<f64> {
    UnitQuaternion::new_unchecked(Quaternion::new(0.0, 1.0, 0.0, 0.0))
}

/// Takes the pose of a camera with y up and z backward, as in ARKit and OpenGL.
pub fn of_opengl_camera(pose: Pose) -> Pose {
    pose * half_turn_about_x()
}

/// Takes a pose in a world whose y is up, as ARKit's is.
pub fn from_y_up(pose: Pose) -> Pose {
    half_turn_about_x() * pose
}

/// Takes a pose in a world whose z is up, as those of ROS and nerfstudio are.
pub fn from_z_up(pose: Pose) -> Pose {
    UnitQuaternion::from_axis_angle(&Vector3::x_axis(), std::f64::consts::FRAC_PI_2) * pose
}

/// Reads a 3x4 or 4x4 matrix by rows, if it is a rigid motion.
pub fn from_rows(numbers: &[f64]) -> Option<Pose> {
    let &[a, b, c, x, d, e, f, y, g, h, i, z, ..] = numbers else { return None };
    pose_from_columns([a, d, g, b, e, h, c, f, i], [x, y, z]).filter(is_near)
}

/// The quaternion's order is x, y, z, w.
pub fn from_quaternion(position: [f64; 3], quaternion: [f64; 4]) -> Option<Pose> {
    let quaternion = Quaternion::from(quaternion);
    let is_rotation = (quaternion.norm() - 1.0).abs() < LENGTH_TOLERANCE;
    let pose = Pose::from_parts(position.into(), UnitQuaternion::new_normalize(quaternion));
    (is_rotation && is_near(&pose)).then_some(pose)
}

fn is_near(pose: &Pose) -> bool {
    pose.translation.vector.norm() < MAX_DISTANCE_M
}

//! Where a finished model stands: which way is up, which is its front, and where its origin is.

use nalgebra::{Isometry3, UnitQuaternion, Vector3};

use crate::geometry::{Plane, moved_point};

/// What the user has pointed out, in the scan's world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placing {
    /// This plane is put at y = 0, facing -y.
    pub up: Option<Plane>,
    /// This direction is turned about the vertical until it is -z, towards someone who looks along z.
    pub front: Option<Vector3<f32>>,
    pub origin: Option<Vector3<f32>>,
}

/// The least turn that makes `up` point along -y.
pub fn turn_upright(up: &Vector3<f32>) -> UnitQuaternion<f32> {
    let half_turn = UnitQuaternion::from_axis_angle(&Vector3::z_axis(), std::f32::consts::PI);
    // Opposite directions give no turn, or one of nothing, depending on rounding.
    let is_upside_down = up.y > 0.0 && up.xz().norm() < 1e-3 * up.y;
    UnitQuaternion::rotation_between(up, &-Vector3::y()).filter(|_| !is_upside_down).unwrap_or(half_turn)
}

impl Placing {
    /// The placed world from the scan's. What the user has not chosen stays as `start` has it.
    pub fn motion(&self, start: Isometry3<f32>) -> Isometry3<f32> {
        let mut motion = start;
        if let Some(up) = &self.up {
            motion.append_rotation_mut(&turn_upright(&(motion * up.normal)));
            motion.translation.y -= moved_point(&motion, &up.at).y;
        }
        if let Some(front) = &self.front {
            let front = motion * front;
            motion.append_rotation_mut(&UnitQuaternion::from_axis_angle(
                &Vector3::y_axis(),
                front.x.atan2(-front.z),
            ));
        }
        if let Some(origin) = &self.origin {
            motion.translation.vector -= moved_point(&motion, origin);
        }
        motion
    }
}

//! What is known of a frame's pose before its images are looked at.
//!
//! Every hint from outside the images comes in here. Today those are steady motion and gravity.

use nalgebra::{UnitQuaternion, Vector3};

use super::motion::Motion;
use crate::geometry::{Frame, Pose};

#[derive(Clone, Copy, Debug)]
pub struct Prior {
    /// The likeliest pose, where the alignment starts. It also stands for any direction that the view leaves open.
    pub world_from_camera: Pose,
    /// The camera when it took the colour image from the camera when it took the depth image.
    pub later_from_now: Pose,
    /// No frame has been placed yet, so this one would fix the world.
    pub is_first: bool,
}

impl Prior {
    /// `motion` is the camera's up to the last frame, if any frame has been placed.
    pub(super) fn new(frame: &Frame, motion: Option<&Motion>) -> Self {
        let Some(motion) = motion else {
            return Self {
                world_from_camera: upright(frame),
                later_from_now: Pose::identity(),
                is_first: true,
            };
        };
        let later_from_now = match &frame.colour {
            Some(colour) => motion.over(colour.stamp_s - frame.stamp_s).inverse(),
            None => Pose::identity(),
        };
        Self { world_from_camera: motion.predict(frame.stamp_s), later_from_now, is_first: false }
    }
}

/// A fragment's first pose: at the origin, turned so that gravity, if it is known, is the world's +y.
pub fn upright(frame: &Frame) -> Pose {
    let Some(down) = frame.down else { return Pose::identity() };
    // There is no shortest turn between opposite directions, as for a camera that is exactly upside down.
    let half_turn = UnitQuaternion::from_axis_angle(&Vector3::z_axis(), std::f64::consts::PI);
    let turn = UnitQuaternion::rotation_between(&down, &Vector3::y()).unwrap_or(half_turn);
    Pose::from_parts(Default::default(), turn)
}

//! Rigid motions.

use nalgebra::Isometry3;

/// A rotation and a translation in metres.
pub type Pose = Isometry3<f64>;

/// The small `motion` carried on for `factor` times as long.
pub fn scaled_motion(motion: &Pose, factor: f64) -> Pose {
    Pose::new(motion.translation.vector * factor, motion.rotation.scaled_axis() * factor)
}

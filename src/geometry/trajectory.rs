//! The camera's path, and its file.

use std::io::{self, Write};

use super::Pose;

/// Where the depth camera was when it took a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StampedPose {
    pub(crate) stamp_s: f64,
    pub(crate) world_from_camera: Pose,
}

impl StampedPose {
    /// The depth image's time in seconds.
    pub fn stamp_s(&self) -> f64 {
        self.stamp_s
    }

    /// The camera's position in the world, in metres.
    pub fn position(&self) -> [f64; 3] {
        self.world_from_camera.translation.vector.into()
    }

    /// The unit quaternion `[x, y, z, w]` that turns camera axes (x right, y down, z forward) into the world's.
    pub fn rotation(&self) -> [f64; 4] {
        self.world_from_camera.rotation.coords.into()
    }
}

/// Encodes the TUM format: `timestamp tx ty tz qx qy qz qw` on each line.
pub fn encode_trajectory(poses: &[StampedPose], out: &mut dyn Write) -> io::Result<()> {
    for pose in poses {
        let [x, y, z] = pose.position();
        let [qx, qy, qz, qw] = pose.rotation();
        writeln!(out, "{:.6} {x:.6} {y:.6} {z:.6} {qx:.8} {qy:.8} {qz:.8} {qw:.8}", pose.stamp_s)?;
    }
    Ok(())
}

//! Host twins of the structs in `kernels/common.cl`. They hold only 4-byte scalars, so no compiler pads them.

#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use nalgebra::{Matrix3, Matrix3x4, Rotation3, Translation3, UnitQuaternion};

use super::device_struct;
use crate::config::SensorSettings;
use crate::geometry::{Intrinsics, Pose};

/// The rows of a 3x4 matrix.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct DevicePose([[f32; 4]; 3]);
device_struct!(DevicePose, "Pose");

impl From<&Pose> for DevicePose {
    fn from(pose: &Pose) -> Self {
        let matrix = pose.to_homogeneous();
        Self([0, 1, 2].map(|row| [0, 1, 2, 3].map(|column| matrix[(row, column)] as f32)))
    }
}

impl DevicePose {
    /// Takes any affine map, rigid or not.
    pub fn affine(matrix: &Matrix3x4<f64>) -> Self {
        Self(matrix.transpose().cast().into())
    }

    /// Returns the pose, made rigid again after the device's rounding, or `None` if it is not finite.
    pub fn to_pose(self) -> Option<Pose> {
        let rows = self.0.map(|row| row.map(f64::from));
        if !rows.as_flattened().iter().all(|value| value.is_finite()) {
            return None;
        }
        let rotation = Rotation3::from_matrix_unchecked(Matrix3::from_fn(|row, column| rows[row][column]));
        let rotation = UnitQuaternion::new_normalize(*UnitQuaternion::from_rotation_matrix(&rotation));
        Some(Pose::from_parts(Translation3::from(rows.map(|row| row[3])), rotation))
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct DeviceCamera {
    fx: f32,
    fy: f32,
    cx: f32,
    cy: f32,
    width: i32,
    height: i32,
}
device_struct!(DeviceCamera, "Camera");

impl From<&Intrinsics> for DeviceCamera {
    fn from(camera: &Intrinsics) -> Self {
        Self {
            fx: camera.fx as f32,
            fy: camera.fy as f32,
            cx: camera.cx as f32,
            cy: camera.cy as f32,
            width: camera.width as i32,
            height: camera.height as i32,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct DeviceSensor {
    min_m: f32,
    max_m: f32,
    noise_m: f32,
    noise_growth_per_m: f32,
}
device_struct!(DeviceSensor, "Sensor");

impl From<&SensorSettings> for DeviceSensor {
    fn from(sensor: &SensorSettings) -> Self {
        Self {
            min_m: sensor.min_depth_m,
            max_m: sensor.max_depth_m,
            noise_m: sensor.noise_m,
            noise_growth_per_m: sensor.noise_growth_per_m,
        }
    }
}

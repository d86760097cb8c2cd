//! Which pixels of a frame the evidence looks at.

use bytemuck::{Pod, Zeroable};

use crate::config::SensorSettings;
use crate::geometry::Pose;
use crate::gpu::{DeviceCamera, DevicePose, DeviceSensor, device_struct};
use crate::odometry::prepare::Prepared;

/// These are the steps of the plastic number's sequence, which covers a square evenly.
const STEP_X: f64 = 0.754_877_666;
const STEP_Y: f64 = 0.569_840_291;

/// The twin of `Sampling` in `kernels/evidence.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceSampling {
    camera: DeviceCamera,
    sensor: DeviceSensor,
    world_from_camera: DevicePose,
    stride: i32,
    spacing: i32,
    first_x: i32,
    first_y: i32,
}
device_struct!(DeviceSampling, "Sampling");

/// Every `spacing`-th pixel of a frame, across and down.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub on_device: DeviceSampling,
    pub pose: Pose,
    pub spacing: usize,
    pub count: usize,
}

impl Sampling {
    /// Picks about `wanted` pixels of a frame at `pose`. Each `turn` picks other ones.
    pub fn new(frame: &Prepared, pose: &Pose, sensor: &SensorSettings, wanted: usize, turn: usize) -> Self {
        let camera = &frame.camera;
        let spacing = (camera.pixels() as f64 / wanted as f64).sqrt().round().max(1.0) as usize;
        let first = |step: f64| ((0.5 + step * turn as f64).fract() * spacing as f64) as i32;
        let on_device = DeviceSampling {
            camera: camera.into(),
            sensor: sensor.into(),
            world_from_camera: pose.into(),
            stride: frame.stride as i32,
            spacing: spacing as i32,
            first_x: first(STEP_X),
            first_y: first(STEP_Y),
        };
        Self {
            on_device,
            pose: *pose,
            spacing,
            count: camera.width.div_ceil(spacing) * camera.height.div_ceil(spacing),
        }
    }
}

//! The colour camera, as `kernels/prepare.cl` takes it.

use bytemuck::{Pod, Zeroable};

use crate::geometry::{ColourCamera, Distortion, Pose};
use crate::gpu::{DeviceCamera, DevicePose, device_struct};

/// Cameras nearer together than this see the same things, to within a pixel.
const MIN_OCCLUDING_BASELINE_M: f64 = 0.002;
const LENS_PINHOLE: i32 = 0;
pub const LENS_BROWN: i32 = 1;
pub const LENS_FISHEYE: i32 = 2;

/// The twin of `ColourCamera` in `kernels/prepare.cl`. All zeros stand for a frame without colour.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceColourCamera {
    camera: DeviceCamera,
    from_depth: DevicePose,
    model: i32,
    k: [f32; 8],
    valid_radius: f32,
    occludes: i32,
}
device_struct!(DeviceColourCamera, "ColourCamera");

impl From<ColourCamera> for DeviceColourCamera {
    fn from(colour: ColourCamera) -> Self {
        let (model, k) = match colour.distortion {
            Distortion::None => (LENS_PINHOLE, [0.0; 8]),
            Distortion::Brown(k) => (LENS_BROWN, k),
            Distortion::Fisheye([a, b, c, d]) => (LENS_FISHEYE, [a, b, c, d, 0.0, 0.0, 0.0, 0.0]),
        };
        let baseline_m = colour.colour_from_depth.translation.vector.norm();
        Self {
            camera: (&colour.intrinsics).into(),
            from_depth: (&colour.colour_from_depth).into(),
            model,
            k: k.map(|term| term as f32),
            valid_radius: colour.distortion.valid_radius() as f32,
            occludes: i32::from(baseline_m > MIN_OCCLUDING_BASELINE_M),
        }
    }
}

impl DeviceColourCamera {
    /// Returns the same camera at another pose. Whether it occludes is still judged by where it is mounted.
    pub fn placed(self, colour_from_depth: &Pose) -> Self {
        Self { from_depth: colour_from_depth.into(), ..self }
    }

    /// Tells whether the camera is far enough from the depth camera for one thing to hide another from it.
    pub fn occludes(&self) -> bool {
        self.occludes != 0
    }
}

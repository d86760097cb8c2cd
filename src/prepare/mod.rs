//! Uploads a frame and turns it into what tracking and fusion read: metres, smoothed, coloured and weighted.

#[cfg(test)]
mod tests;

use bytemuck::Zeroable;

use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::{Calibration, Frame, Intrinsics, Pose};
use crate::gpu::{Buffer, DeviceCamera, DevicePose, DeviceSensor, Gpu, Kernel, MAX_LANES, float};

/// Zeros around each plane, in pixels; also half the baseline over which a normal is measured.
const BORDER: usize = 4;
/// Nearer than this, the sensor's noise is below its systematic error, so a view weighs no more.
const FULL_WEIGHT_RANGE_M: f32 = 0.8;
/// A normal from noisy depth is not trusted to be steeper than this.
const MIN_COSINE: f32 = 0.3;

/// The current frame on the device.
pub struct Prepared {
    pub camera: Intrinsics,
    /// Elements from one row of `samples` or `shades` to the next.
    pub stride: usize,
    /// What fusion needs of each pixel, as `kernels/common.cl` describes.
    pub samples: Buffer<[u32; 2]>,
    /// Smoothed depth (0 for none) and intensity (negative for none).
    pub shades: Buffer<[f32; 2]>,
}

/// The kernels and buffers for frames of one calibration.
pub struct Preparer {
    pub prepared: Prepared,
    calibration: Calibration,
    sensor: DeviceSensor,
    lanes: usize,
    raw: Buffer<u16>,
    rgb: Buffer<[u8; 3]>,
    metres: Buffer<f32>,
    smooth: Buffer<f32>,
    colours: Buffer<u32>,
    to_metres: Kernel,
    smooth_and_colour: Kernel,
    weigh: Kernel,
}

impl Preparer {
    pub fn new(gpu: &Gpu, calibration: &Calibration, sensor: &SensorSettings) -> Result<Self> {
        let defines = [
            ("BORDER", BORDER.to_string()),
            ("FULL_WEIGHT_RANGE_M", float(FULL_WEIGHT_RANGE_M)),
            ("MIN_COSINE", float(MIN_COSINE)),
        ];
        let program = gpu.build(&[include_str!("../../kernels/prepare.cl")], &defines)?;
        let camera = calibration.depth;
        let stride = camera.width.next_multiple_of(MAX_LANES) + MAX_LANES;
        let plane = stride * (camera.height + 2 * BORDER);
        let colour_pixels = calibration.colour.map_or(0, |colour| colour.intrinsics.pixels());
        Ok(Self {
            prepared: Prepared {
                camera,
                stride,
                samples: Buffer::zeroed(gpu, plane)?,
                shades: Buffer::zeroed(gpu, plane)?,
            },
            calibration: *calibration,
            sensor: sensor.into(),
            lanes: gpu.shape.lanes,
            // The last lanes read past the last pixel, and a colour is read as four bytes.
            raw: Buffer::zeroed(gpu, camera.pixels() + MAX_LANES)?,
            rgb: Buffer::zeroed(gpu, colour_pixels + 1)?,
            metres: Buffer::zeroed(gpu, plane)?,
            smooth: Buffer::zeroed(gpu, plane)?,
            colours: Buffer::zeroed(gpu, plane)?,
            to_metres: program.kernel("to_metres")?,
            smooth_and_colour: program.kernel("smooth_and_colour")?,
            weigh: program.kernel("weigh")?,
        })
    }

    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    /// `later_from_now` is how the depth camera moved by the time that the colour image was taken.
    pub fn prepare(&self, frame: &Frame, later_from_now: &Pose) -> Result<()> {
        self.raw.write(&frame.depth.pixels)?;
        let (mut colour_camera, mut colour_from_depth) = (DeviceCamera::zeroed(), DevicePose::zeroed());
        if let (Some(colour), Some(mounted)) = (&frame.colour, &self.calibration.colour) {
            self.rgb.write(&colour.image.pixels)?;
            colour_camera = (&mounted.intrinsics).into();
            colour_from_depth = (&(mounted.colour_from_depth * later_from_now)).into();
        }
        let Self { raw, rgb, metres, smooth, colours, sensor, .. } = self;
        let Prepared { camera, stride, samples, shades } = &self.prepared;
        let pixels = camera.width.next_multiple_of(self.lanes) * camera.height;
        let (camera, stride) = (&DeviceCamera::from(camera), &(*stride as i32));
        let unit_m = self.calibration.depth_unit_m as f32;
        self.to_metres.run_lanes(pixels, &[raw, &unit_m, camera, sensor, stride, metres])?;
        self.smooth_and_colour.run_lanes(
            pixels,
            &[metres, camera, sensor, stride, rgb, &colour_camera, &colour_from_depth, smooth, colours],
        )?;
        self.weigh.run_lanes(pixels, &[metres, smooth, colours, camera, sensor, stride, samples, shades])
    }
}

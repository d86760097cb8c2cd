//! Uploads a frame and turns it into what tracking and fusion read: metres, smoothed, coloured and weighted.

#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use nalgebra::Translation3;

use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::{
    Calibration, ColourCamera, Depth, Distortion, Frame, Intrinsics, Mask, ObjectBox, Pose,
};
use crate::gpu::{
    Buffer, DeviceCamera, DevicePose, DeviceSensor, Gpu, Kernel, MAX_LANES, Uploader, device_struct, float,
};

/// Zeros around each plane, in pixels; also half the baseline over which a normal is measured.
const BORDER: usize = 4;
/// A normal from noisy depth is not trusted to be steeper than this.
const MIN_COSINE: f32 = 0.3;

/// Cameras nearer together than this see the same things, to within a pixel.
const MIN_OCCLUDING_BASELINE_M: f64 = 0.002;
const LENS_BROWN: i32 = 1;
const LENS_FISHEYE: i32 = 2;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct DeviceColourCamera {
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
            Distortion::None => (0, [0.0; 8]),
            Distortion::Brown(k) => (LENS_BROWN, k),
            Distortion::Fisheye([a, b, c, d]) => (LENS_FISHEYE, [a, b, c, d, 0.0, 0.0, 0.0, 0.0]),
        };
        Self {
            camera: (&colour.intrinsics).into(),
            from_depth: (&colour.colour_from_depth).into(),
            model,
            k: k.map(|term| term as f32),
            valid_radius: colour.distortion.valid_radius() as f32,
            occludes: (colour.colour_from_depth.translation.vector.norm() > MIN_OCCLUDING_BASELINE_M).into(),
        }
    }
}

/// The current frame on the device. A clone shares its memory, so the next frame overwrites that too.
#[derive(Clone)]
pub struct Prepared {
    pub camera: Intrinsics,
    /// Elements from one row of `samples` or `shades` to the next.
    pub stride: usize,
    /// What fusion needs of each pixel, as `kernels/common.cl` describes.
    pub samples: Buffer<[u32; 2]>,
    /// Smoothed depth (0 for none, negated where something is moving) and intensity (negative for none).
    pub shades: Buffer<[f32; 2]>,
}

/// The kernels and buffers for frames of one calibration.
pub struct Preparer {
    pub prepared: Prepared,
    calibration: Calibration,
    sensor: SensorSettings,
    to_box: DevicePose,
    lanes: usize,
    colour_camera: DeviceColourCamera,
    /// For the depth and the colour.
    uploaders: [Uploader; 2],
    raw: Buffer<u8>,
    /// Empty unless the depth lens distorts.
    sources: Buffer<i32>,
    nearest: Buffer<f32>,
    rgb: Buffer<[u8; 3]>,
    metres: Buffer<f32>,
    smooth: Buffer<f32>,
    colours: Buffer<u32>,
    to_metres: Kernel,
    smooth_and_colour: Kernel,
    weigh: Kernel,
    mask: Buffer<u8>,
    hide: Kernel,
}

impl Preparer {
    pub fn new(gpu: &Gpu, calibration: &Calibration, sensor: &SensorSettings) -> Result<Self> {
        let defines = [
            ("BORDER", BORDER.to_string()),
            ("LENS_BROWN", LENS_BROWN.to_string()),
            ("LENS_FISHEYE", LENS_FISHEYE.to_string()),
            ("MIN_COSINE", float(MIN_COSINE)),
        ];
        let program =
            crate::gpu::Program::build(gpu, &[include_str!("../../../kernels/prepare.cl")], &defines)?;
        let camera = calibration.depth;
        let stride = camera.width.next_multiple_of(MAX_LANES) + MAX_LANES;
        let plane = stride * (camera.height + 2 * BORDER);
        let colour_pixels = calibration.colour.map_or(0, |colour| colour.intrinsics.pixels());
        let sources = match calibration.depth_distortion {
            Distortion::None => Vec::new(),
            distortion => [distortion.sources(&camera), vec![-1; MAX_LANES]].concat(),
        };
        Ok(Self {
            prepared: Prepared {
                camera,
                stride,
                samples: Buffer::zeroed(gpu, plane)?,
                shades: Buffer::zeroed(gpu, plane)?,
            },
            calibration: *calibration,
            sensor: *sensor,
            to_box: DevicePose::zeroed(),
            lanes: gpu.shape.lanes,
            uploaders: Default::default(),
            // The last lanes read past the last pixel, and a colour is read as four bytes.
            raw: Buffer::zeroed(gpu, size_of::<f32>() * (camera.pixels() + MAX_LANES))?,
            sources: Buffer::from_slice(gpu, &sources)?,
            nearest: Buffer::zeroed(gpu, camera.width.div_ceil(2) * camera.height.div_ceil(2))?,
            colour_camera: calibration.colour.map_or_else(Zeroable::zeroed, Into::into),
            rgb: Buffer::zeroed(gpu, colour_pixels + 1)?,
            metres: Buffer::zeroed(gpu, plane)?,
            smooth: Buffer::zeroed(gpu, plane)?,
            colours: Buffer::zeroed(gpu, plane)?,
            to_metres: program.kernel("to_metres")?,
            smooth_and_colour: program.kernel("smooth_and_colour")?,
            weigh: program.kernel("weigh")?,
            mask: Buffer::undefined(gpu, 0)?,
            hide: program.kernel("hide")?,
        })
    }

    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    /// From now on, drops depth beyond `range_m`, and outside `object` as a camera at `pose` sees it.
    pub fn limit(&mut self, range_m: f32, object: Option<&ObjectBox>, pose: &Pose) {
        self.sensor.max_depth_m = range_m;
        self.to_box = object.map_or(DevicePose::zeroed(), |ObjectBox { centre, size_m }| {
            DevicePose::from(&(Translation3::from(-centre) * pose))
                .scaled(size_m.map(|side| 2.0 / side).into())
        });
    }

    /// Keeps the pixels of the prepared frame that are in `mask` out of tracking and fusion.
    pub fn hide(&mut self, mask: &Mask) -> Result<()> {
        let Prepared { camera, stride, samples, shades } = &self.prepared;
        let squares = mask.squares(camera.size()).map(u8::from).pixels;
        self.mask.replace(&squares)?;
        self.hide.run(
            squares.len(),
            &[
                &self.mask,
                &(mask.spacing() as i32),
                &DeviceCamera::from(camera),
                &(*stride as i32),
                samples,
                shades,
            ],
        )
    }

    /// `later_from_now` is how the depth camera moved by the time that the colour image was taken.
    pub fn prepare(&mut self, frame: &Frame, later_from_now: &Pose) -> Result<()> {
        self.uploaders[0].write(&self.raw, frame.depth.bytes())?;
        let mut colour_camera = DeviceColourCamera::zeroed();
        if let (Some(colour), Some(mounted)) = (&frame.colour, &self.calibration.colour) {
            self.uploaders[1].write(&self.rgb, colour.image.pixels.as_flattened())?;
            let from_depth = (&(mounted.colour_from_depth * later_from_now)).into();
            colour_camera = DeviceColourCamera { from_depth, ..self.colour_camera };
        }
        if colour_camera.occludes != 0 {
            self.nearest.fill(f32::MAX.to_bits())?;
        }
        let Self { raw, sources, nearest, rgb, metres, smooth, colours, to_box, .. } = self;
        let sensor = &DeviceSensor::from(&self.sensor);
        let Prepared { camera, stride, samples, shades } = &self.prepared;
        let pixels = camera.width.next_multiple_of(self.lanes) * camera.height;
        let (camera, stride, unit_m) =
            (&DeviceCamera::from(camera), &(*stride as i32), &(self.calibration.depth_unit_m as f32));
        let (is_float, is_distorted) =
            (&i32::from(matches!(*frame.depth, Depth::Floats(_))), &i32::from(sources.len() > 0));
        self.to_metres.run_lanes(
            pixels,
            &[
                raw,
                is_float,
                sources,
                is_distorted,
                unit_m,
                camera,
                sensor,
                stride,
                &colour_camera,
                to_box,
                metres,
                nearest,
            ],
        )?;
        self.smooth_and_colour.run_lanes(
            pixels,
            &[metres, camera, sensor, stride, rgb, &colour_camera, nearest, smooth, colours],
        )?;
        self.weigh.run_lanes(pixels, &[metres, smooth, colours, camera, sensor, stride, samples, shades])
    }
}

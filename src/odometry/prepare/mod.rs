//! Uploads a frame and turns it into what tracking and fusion read: metres, smoothed, coloured and weighted.

mod colour_camera;
#[cfg(test)]
mod tests;

use bytemuck::Zeroable;

use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::{Calibration, Depth, Distortion, Frame, Intrinsics, Mask, ObjectBox, Pose};
use crate::gpu::{
    Buffer, DeviceCamera, DevicePose, DeviceSensor, Gpu, Kernel, MAX_LANES, Program, Uploader, float,
};
use colour_camera::{DeviceColourCamera, LENS_BROWN, LENS_FISHEYE};

/// Each plane has this many pixels of zeros around it. It is also half the baseline over which a normal is measured.
const BORDER: usize = 4;
/// A normal from noisy depth is not trusted to be steeper than this.
const MIN_COSINE: f32 = 0.3;

/// The current frame on the device. A clone shares its memory, so the next frame overwrites that too.
#[derive(Clone)]
pub struct Prepared {
    pub camera: Intrinsics,
    /// The number of elements from one row of `samples` or `shades` to the next.
    pub stride: usize,
    /// What fusion needs of each pixel, as `kernels/common.cl` describes.
    pub samples: Buffer<[u32; 2]>,
    /// Each pixel's smoothed depth (0 for none, negated where something is moving) and intensity (negative for none).
    pub shades: Buffer<[f32; 2]>,
}

/// The kernels and buffers for frames of one calibration.
pub struct Preparer {
    pub prepared: Prepared,
    calibration: Calibration,
    sensor: SensorSettings,
    /// Depth is kept where this puts it within -1 and 1 on every axis. So all zeros keep everything.
    box_from_camera: DevicePose,
    lanes: usize,
    colour_camera: DeviceColourCamera,
    depth_uploader: Uploader,
    colour_uploader: Uploader,
    /// The depth image as it came, in floats or in 16-bit units.
    raw: Buffer<u8>,
    /// The index in `raw` of each undistorted pixel. It is empty unless the depth lens distorts.
    sources: Buffer<i32>,
    /// The least depth in each 2x2 pixels, as seen from the colour camera's place.
    nearest: Buffer<f32>,
    rgb: Buffer<[u8; 3]>,
    metres: Buffer<f32>,
    smooth: Buffer<f32>,
    colours: Buffer<u32>,
    mask: Buffer<u8>,
    /// The side of the squares in `mask`, while that is on the frame.
    mask_spacing: Option<usize>,
    /// The depth that it has taken from the samples.
    hidden: Buffer<u32>,
    to_metres: Kernel,
    smooth_and_colour: Kernel,
    weigh: Kernel,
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
        let program = Program::build(gpu, &[include_str!("../../../kernels/prepare.cl")], &defines)?;
        let camera = calibration.depth;
        let stride = camera.width.next_multiple_of(MAX_LANES) + MAX_LANES;
        let plane = stride * (camera.height + 2 * BORDER);
        let colour_pixels = calibration.colour.map_or(0, |colour| colour.intrinsics.pixels());
        // The last lanes read past the last pixel, so `sources` and `raw` are padded.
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
            box_from_camera: DevicePose::zeroed(),
            lanes: gpu.shape.lanes,
            colour_camera: calibration
                .colour
                .map_or_else(DeviceColourCamera::zeroed, DeviceColourCamera::from),
            depth_uploader: Uploader::default(),
            colour_uploader: Uploader::default(),
            raw: Buffer::zeroed(gpu, size_of::<f32>() * (camera.pixels() + MAX_LANES))?,
            sources: Buffer::from_slice(gpu, &sources)?,
            nearest: Buffer::zeroed(gpu, camera.width.div_ceil(2) * camera.height.div_ceil(2))?,
            // A colour is read as four bytes, so the last needs one more after it.
            rgb: Buffer::zeroed(gpu, colour_pixels)?,
            metres: Buffer::zeroed(gpu, plane)?,
            smooth: Buffer::zeroed(gpu, plane)?,
            colours: Buffer::zeroed(gpu, plane)?,
            mask: Buffer::undefined(gpu, 0)?,
            mask_spacing: None,
            hidden: Buffer::undefined(gpu, plane)?,
            to_metres: program.kernel("to_metres")?,
            smooth_and_colour: program.kernel("smooth_and_colour")?,
            weigh: program.kernel("weigh")?,
            hide: program.kernel("hide")?,
        })
    }

    /// Takes on `calibration` if that needs no new buffers, and returns whether it did.
    pub fn refocus(&mut self, calibration: &Calibration) -> bool {
        if !self.calibration.is_refocused(calibration) {
            return false;
        }
        if calibration.colour != self.calibration.colour
            && let Some(colour) = calibration.colour
        {
            self.colour_camera = colour.into();
        }
        self.calibration = *calibration;
        self.prepared.camera = calibration.depth;
        true
    }

    /// From now on, drops depth beyond `range_m`, and outside `object` as a camera at `pose` sees it.
    pub fn limit(&mut self, range_m: f32, object: Option<&ObjectBox>, pose: &Pose) {
        self.sensor.max_depth_m = range_m;
        self.box_from_camera = match object {
            Some(object) => DevicePose::affine(&(object.unit_from_world() * pose.to_homogeneous())),
            None => DevicePose::zeroed(),
        };
    }

    /// Keeps the pixels of the prepared frame that are in `mask`, and no others, out of tracking and fusion.
    pub fn hide(&mut self, mask: &Mask) -> Result<()> {
        self.reveal()?;
        self.mask.replace(&mask.squares(self.prepared.camera.size()).map(u8::from).pixels)?;
        self.mask_spacing = Some(mask.spacing());
        self.launch_hide(mask.spacing(), false)
    }

    /// Takes off any mask.
    pub fn reveal(&mut self) -> Result<()> {
        match self.mask_spacing.take() {
            Some(spacing) => self.launch_hide(spacing, true),
            None => Ok(()),
        }
    }

    fn launch_hide(&self, spacing: usize, is_undone: bool) -> Result<()> {
        let Prepared { camera, stride, samples, shades } = &self.prepared;
        let squares = camera.width.div_ceil(spacing) * camera.height.div_ceil(spacing);
        let [side, is_undone, stride] = [spacing as i32, i32::from(is_undone), *stride as i32];
        let camera = DeviceCamera::from(camera);
        self.hide
            .run(squares, &[&self.mask, &side, &is_undone, &camera, &stride, samples, shades, &self.hidden])
    }

    /// Makes `frame` the prepared frame. `later_from_now` is how the depth camera had moved by the time that the colour
    /// image was taken.
    pub fn prepare(&mut self, frame: &Frame, later_from_now: &Pose) -> Result<()> {
        self.mask_spacing = None;
        self.depth_uploader.write(&self.raw, frame.depth.bytes())?;
        let colour_camera = self.upload_colour(frame, later_from_now)?;
        if colour_camera.occludes() {
            self.nearest.fill(f32::MAX.to_bits())?;
        }

        let Self { raw, sources, nearest, rgb, metres, smooth, colours, box_from_camera, .. } = &*self;
        let Prepared { camera, stride, samples, shades } = &self.prepared;
        let pixels = camera.width.next_multiple_of(self.lanes) * camera.height;
        let camera = DeviceCamera::from(camera);
        let sensor = DeviceSensor::from(&self.sensor);
        let stride = *stride as i32;
        let is_float = matches!(*frame.depth, Depth::Floats(_));
        let is_distorted = sources.len() > 0;
        self.to_metres.run_lanes(
            pixels,
            &[
                raw,
                &i32::from(is_float),
                sources,
                &i32::from(is_distorted),
                &(self.calibration.depth_unit_m as f32),
                &camera,
                &sensor,
                &stride,
                &colour_camera,
                box_from_camera,
                metres,
                nearest,
            ],
        )?;
        self.smooth_and_colour.run_lanes(
            pixels,
            &[metres, &camera, &sensor, &stride, rgb, &colour_camera, nearest, smooth, colours],
        )?;
        self.weigh.run_lanes(pixels, &[metres, smooth, colours, &camera, &sensor, &stride, samples, shades])
    }

    /// Uploads the frame's colour image, if it has one, and returns the camera that took it.
    fn upload_colour(&mut self, frame: &Frame, later_from_now: &Pose) -> Result<DeviceColourCamera> {
        if let Some(colour) = &frame.colour
            && let Some(mounted) = &self.calibration.colour
        {
            self.colour_uploader.write(&self.rgb, colour.image.pixels.as_flattened())?;
            Ok(self.colour_camera.placed(&(mounted.colour_from_depth * later_from_now)))
        } else {
            Ok(DeviceColourCamera::zeroed())
        }
    }
}

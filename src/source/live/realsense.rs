//! RealSense cameras through librealsense. `docs/camera.md` lists what this relies on in the SDK.
#![expect(unsafe_code, reason = "the bindings give a frame's pixels as a pointer and a length")]

use std::collections::HashSet;
use std::ffi::CString;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nalgebra::Vector3;
use realsense_rust::config::Config;
use realsense_rust::context::Context;
use realsense_rust::device::Device;
use realsense_rust::frame::{AccelFrame, ColorFrame, CompositeFrame, DepthFrame, FrameEx, ImageFrame};
use realsense_rust::kind::{Rs2CameraInfo, Rs2DistortionModel, Rs2Format, Rs2Option, Rs2StreamKind};
use realsense_rust::pipeline::{ActivePipeline, FrameWaitError, InactivePipeline};
use realsense_rust::sensor::Sensor;
use realsense_rust::stream_profile::StreamProfile;

use super::modes::{Mode, ranked};
use super::{Attached, Driver, Link, trouble};
use crate::config::{CameraPreset, CameraSettings};
use crate::geometry::{
    Calibration, Colour, ColourCamera, Distortion, Intrinsics, down_from, pose_from_columns,
};
use crate::source::bytes::as_decimal;
use crate::source::pixels::Raw;
use crate::threads::locked;
use crate::{Error, Frame, Result};

/// Modes with colour that are tried before scanning goes without.
const COLOUR_ATTEMPTS: usize = 3;
const FIRST_FRAMES: Duration = Duration::from_secs(3);
/// The share of each new reading in the accelerometer's running mean, which evens out a hand's tremor.
const ACCELERATION_SHARE: f64 = 0.1;
/// A set of frames repeats the last colour image while that stream is stalled. An older one is not used.
const MAX_COLOUR_AGE_S: f64 = 0.125;

fn failed(error: impl std::fmt::Display) -> Error {
    let text = error.to_string();
    Error::Camera(
        trouble::explained(&text)
            .map_or_else(|| format!("the RealSense camera failed: {text}"), String::from),
    )
}

fn info(device: &Device, what: Rs2CameraInfo) -> String {
    device.info(what).map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
}

/// The sensor that makes a stream. On a D405 one sensor makes both depth and colour.
fn sensor_of(device: &Device, kind: Rs2StreamKind) -> Option<Sensor> {
    device
        .sensors()
        .into_iter()
        .find(|sensor| sensor.stream_profiles().iter().any(|profile| profile.kind() == kind))
}

fn modes(device: &Device, kind: Rs2StreamKind, format: Rs2Format) -> Vec<Mode> {
    let Some(sensor) = sensor_of(device, kind) else { return Vec::new() };
    let mode = |profile: &StreamProfile| {
        let lens = profile.intrinsics().ok()?;
        Some(Mode {
            size: [lens.width(), lens.height()],
            rate_hz: usize::try_from(profile.framerate()).ok()?,
        })
    };
    sensor
        .stream_profiles()
        .iter()
        .filter(|profile| profile.kind() == kind && profile.format() == format)
        .filter_map(mode)
        .collect()
}

fn lens(profile: &StreamProfile) -> Result<(Intrinsics, Distortion)> {
    let lens = profile.intrinsics().map_err(failed)?;
    let model = match lens.distortion().model {
        Rs2DistortionModel::None => "None",
        Rs2DistortionModel::BrownConrady
        | Rs2DistortionModel::BrownConradyModified
        | Rs2DistortionModel::BrownConradyInverse => "Brown Conrady",
        Rs2DistortionModel::KannalaBrandt => "Kannala Brandt",
        Rs2DistortionModel::FThetaFisheye => "Ftheta",
    };
    let intrinsics = Intrinsics::new(
        [lens.width(), lens.height()],
        [lens.fx(), lens.fy(), lens.ppx(), lens.ppy()].map(f64::from),
    );
    Ok((intrinsics, Distortion::named(model, &lens.distortion().coeffs.map(f64::from)).map_err(failed)?))
}

fn calibration(pipeline: &ActivePipeline) -> Result<Calibration> {
    let stream = |kind| pipeline.profile().streams().iter().find(|profile| profile.kind() == kind);
    let depth = stream(Rs2StreamKind::Depth).ok_or_else(|| failed("it has no depth stream"))?;
    let colour = |profile: &StreamProfile| {
        let ((intrinsics, distortion), mounting) =
            (lens(profile)?, depth.extrinsics(profile).map_err(failed)?);
        let pose =
            pose_from_columns(mounting.rotation().map(f64::from), mounting.translation().map(f64::from));
        let colour_from_depth =
            pose.ok_or_else(|| failed("its colour camera is not calibrated; use --depth-only"))?;
        Ok::<_, Error>(ColourCamera { intrinsics, distortion, colour_from_depth, estimated: false })
    };
    let sensor = sensor_of(pipeline.profile().device(), Rs2StreamKind::Depth);
    let unit_m =
        sensor.and_then(|sensor| sensor.get_option(Rs2Option::DepthUnits)).filter(|unit_m| *unit_m > 0.0);
    let (intrinsics, depth_distortion) = lens(depth)?;
    Ok(Calibration {
        depth: intrinsics,
        depth_distortion,
        depth_unit_m: as_decimal(unit_m.ok_or_else(|| failed("it does not tell its depth unit"))?),
        colour: stream(Rs2StreamKind::Color).map(colour).transpose()?,
    })
}

pub struct Sdk(Arc<Mutex<Context>>);

impl Sdk {
    pub fn new() -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(Context::new().map_err(failed)?))))
    }

    /// Makes a recording appear as an attached camera.
    #[cfg(test)]
    pub fn playing(path: &std::path::Path) -> Self {
        let sdk = Self::new().unwrap();
        // The context refers to it only weakly.
        std::mem::forget(locked(&sdk.0).add_device(path).unwrap());
        sdk
    }

    fn start(
        &self,
        serial: &str,
        (depth, colour): (Mode, Option<Mode>),
        with_accelerometer: bool,
    ) -> anyhow::Result<ActivePipeline> {
        let mut config = Config::new();
        config.enable_device_from_serial(&CString::new(serial)?)?;
        for (kind, format, mode) in [
            (Rs2StreamKind::Depth, Rs2Format::Z16, Some(depth)),
            (Rs2StreamKind::Color, Rs2Format::Rgb8, colour),
        ] {
            if let Some(Mode { size: [width, height], rate_hz }) = mode {
                config.enable_stream(kind, None, width, height, format, rate_hz)?;
            }
        }
        if with_accelerometer {
            // Its rates differ between production runs, and 0 takes any.
            config.enable_stream(Rs2StreamKind::Accel, None, 0, 0, Rs2Format::MotionXyz32F, 0)?;
        }
        // The bindings ask `can_resolve` first, so this does not wait 15 s for a camera that has gone.
        let mut pipeline = InactivePipeline::try_from(&*locked(&self.0))?.start(Some(config))?;
        // The SDK gives nothing until every stream has delivered, and an accelerometer can start and stay silent.
        if with_accelerometer {
            pipeline.wait(Some(FIRST_FRAMES))?;
        }
        Ok(pipeline)
    }
}

impl Driver for Sdk {
    fn attached(&self) -> Vec<Attached> {
        // Webcams and tracking cameras are listed too.
        let devices = locked(&self.0).query_devices(HashSet::new());
        let describe = |device: &Device| Attached {
            name: info(device, Rs2CameraInfo::Name),
            serial: info(device, Rs2CameraInfo::SerialNumber),
            usb: info(device, Rs2CameraInfo::UsbTypeDescriptor),
        };
        devices
            .iter()
            .filter(|device| sensor_of(device, Rs2StreamKind::Depth).is_some())
            .map(describe)
            .collect()
    }

    fn connect(&self, camera: &Attached, with_colour: bool) -> Result<Box<dyn Link>> {
        let devices = locked(&self.0).query_devices(HashSet::new());
        let device =
            devices.into_iter().find(|device| info(device, Rs2CameraInfo::SerialNumber) == camera.serial);
        let device = device.ok_or_else(|| Error::Camera(trouble::why_none()))?;
        let colours =
            if with_colour { modes(&device, Rs2StreamKind::Color, Rs2Format::Rgb8) } else { Vec::new() };
        let is_usb2 = camera.usb.starts_with('2');
        let pairs = ranked(&modes(&device, Rs2StreamKind::Depth, Rs2Format::Z16), &colours, is_usb2);
        let best = |coloured: bool, count: usize| {
            pairs.iter().filter(move |pair| pair.1.is_some() == coloured).take(count)
        };
        let has_accelerometer = sensor_of(&device, Rs2StreamKind::Accel).is_some();

        let mut last_error = "it offers no depth mode".to_owned();
        for &pair in best(true, COLOUR_ATTEMPTS).chain(best(false, 1)) {
            // The accelerometer needs permissions of its own, and the scan can do without it.
            for with_accelerometer in [true, false].into_iter().filter(|&wanted| has_accelerometer || !wanted)
            {
                match self.start(&camera.serial, pair, with_accelerometer) {
                    Ok(pipeline) => {
                        let notes = [
                            (
                                is_usb2,
                                "the camera is on USB 2, which limits its resolution. Use a USB 3 port and cable",
                            ),
                            (
                                pair.1.is_none() && !colours.is_empty(),
                                "the colour stream would not start, so the scan has no colour",
                            ),
                            (
                                has_accelerometer && !with_accelerometer,
                                "the accelerometer would not start, so the model may lean",
                            ),
                        ];
                        let notes =
                            notes.iter().filter(|note| note.0).map(|note| note.1.to_owned()).collect();
                        return Ok(Box::new(Streaming::new(pipeline, self.0.clone(), pair.0, notes)?));
                    }
                    Err(error) if !with_accelerometer && trouble::explained(&error.to_string()).is_some() => {
                        return Err(failed(error));
                    }
                    Err(error) => last_error = error.to_string(),
                }
            }
        }
        Err(failed(last_error))
    }
}

struct Streaming {
    /// Deleting it stops the streams.
    pipeline: ActivePipeline,
    _context: Arc<Mutex<Context>>,
    calibration: Arc<Calibration>,
    mode: Mode,
    notes: Vec<String>,
    last_number: Option<u64>,
    acceleration: Option<Vector3<f64>>,
    applied: CameraSettings,
}

fn raw<'a, Kind>(image: &'a ImageFrame<Kind>, encoding: &'a str) -> Raw<'a> {
    // SAFETY: the SDK keeps this many bytes at this address for as long as the frame is held.
    let data = unsafe {
        std::slice::from_raw_parts(std::ptr::from_ref(image.get_data()).cast(), image.get_data_size())
    };
    Raw { encoding, size: [image.width(), image.height()], step: image.stride(), big_endian: false, data }
}

impl Streaming {
    fn new(
        pipeline: ActivePipeline,
        context: Arc<Mutex<Context>>,
        mode: Mode,
        notes: Vec<String>,
    ) -> Result<Self> {
        if let Some(mut sensor) = sensor_of(pipeline.profile().device(), Rs2StreamKind::Color) {
            // Keeps the colour rate up in dim light. Cameras without the option do that anyway.
            let _ = sensor.set_option(Rs2Option::AutoExposurePriority, 0.0);
        }
        let (calibration, applied) =
            (Arc::new(calibration(&pipeline)?), crate::Config::default().settings.camera);
        Ok(Self {
            pipeline,
            _context: context,
            calibration,
            mode,
            notes,
            last_number: None,
            acceleration: None,
            applied,
        })
    }

    /// `None` if the set has no new depth image: the SDK sends one whenever any stream has news.
    fn frame(&mut self, set: &CompositeFrame) -> Option<Frame> {
        for reading in set.frames_of_type::<AccelFrame>() {
            let reading = Vector3::from(*reading.acceleration()).cast();
            self.acceleration =
                Some(self.acceleration.map_or(reading, |mean| mean.lerp(&reading, ACCELERATION_SHARE)));
        }
        let depth = set.frames_of_type::<DepthFrame>().pop()?;
        if self.last_number.replace(depth.frame_number()) == Some(depth.frame_number()) {
            return None;
        }
        let stamp_s = depth.timestamp() / 1e3;
        let colour = set.frames_of_type::<ColorFrame>().pop().and_then(|colour| {
            // Without the kernel's metadata support, the two streams can be on different clocks.
            let own_s = if colour.timestamp_domain() == depth.timestamp_domain() {
                colour.timestamp() / 1e3
            } else {
                stamp_s
            };
            let image = raw(&colour, "rgb8").colour().ok()?;
            let fits = image.size == self.calibration.colour?.intrinsics.size();
            (fits && (own_s - stamp_s).abs() < MAX_COLOUR_AGE_S)
                .then(|| Arc::new(Colour { stamp_s: own_s, image }))
        });
        // A frame that was cut short on the cable is one frame lost.
        let depth =
            raw(&depth, "z16").depth().ok().filter(|depth| depth.size() == self.calibration.depth.size());
        let (calibration, down) = (self.calibration.clone(), self.acceleration.as_ref().and_then(down_from));
        depth.map(|depth| Frame { colour, down, ..Frame::of_depth(stamp_s, calibration, depth) })
    }
}

impl Link for Streaming {
    fn calibration(&self) -> Calibration {
        *self.calibration
    }

    fn rate_hz(&self) -> f64 {
        self.mode.rate_hz as f64
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>> {
        let deadline = Instant::now() + timeout;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            match self.pipeline.wait(Some(left)) {
                Ok(set) => match self.frame(&set) {
                    None => continue,
                    frame => return Ok(frame),
                },
                Err(FrameWaitError::DidTimeoutBeforeFrameArrival) => break,
                Err(error) => return Err(failed(error)),
            }
        }
        Ok(None)
    }

    fn apply(&mut self, controls: &CameraSettings) -> Vec<String> {
        let (device, before) =
            (self.pipeline.profile().device(), std::mem::replace(&mut self.applied, controls.clone()));
        let Some(mut sensor) = sensor_of(device, Rs2StreamKind::Depth) else { return Vec::new() };
        let mut problems = Vec::new();
        // A camera keeps its options from the last program, so all are set; only a change is worth a complaint.
        let mut set = |name: &str, changed: bool, option: Rs2Option, value: f32| {
            let value =
                sensor.get_option_range(option).map_or(value, |range| value.max(range.min).min(range.max));
            if let (Err(error), true) = (sensor.set_option(option, value), changed) {
                problems.push(format!("this camera's {name} cannot be set: {error}"));
            }
        };
        // The numbers are the D400's `rs2_rs400_visual_preset`. A preset overwrites other options, so it goes first.
        let preset = match controls.preset {
            CameraPreset::Keep => None,
            CameraPreset::Default => Some(1.0),
            CameraPreset::HighAccuracy => Some(3.0),
            CameraPreset::HighDensity => Some(4.0),
            CameraPreset::MediumDensity => Some(5.0),
        };
        let preset = preset.filter(|_| controls.preset != before.preset);
        let is_d400 = info(device, Rs2CameraInfo::ProductLine) == "D400";
        preset
            .filter(|_| is_d400)
            .into_iter()
            .for_each(|number| set("preset", true, Rs2Option::VisualPreset, number));
        set(
            "emitter",
            controls.emitter != before.emitter,
            Rs2Option::EmitterEnabled,
            f32::from(controls.emitter),
        );
        // Setting an exposure turns the automatic one off.
        let (option, value) = if controls.exposure_us == 0 {
            (Rs2Option::EnableAutoExposure, 1.0)
        } else {
            (Rs2Option::Exposure, controls.exposure_us as f32)
        };
        set("exposure", controls.exposure_us != before.exposure_us, option, value);
        problems.extend(preset.filter(|_| !is_d400).map(|_| "presets are for D400 cameras only".into()));
        problems
    }
}

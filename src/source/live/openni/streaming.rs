//! Starting an OpenNI device's streams, and pairing their images.

use std::ffi::CString;
use std::sync::Arc;
use std::time::Duration;

use super::colour_camera;
use super::handles::{self, Device, DeviceProperty, Lent, Sensor, Stream, StreamProperty};
use super::library::{Api, VideoMode};
use crate::geometry::{Calibration, Colour, ColourCamera, Distortion, Frame, Intrinsics, SensorKind};
use crate::source::bytes::Parsed;
use crate::source::contents::Known;
use crate::source::live::modes::{Limits, Mode, ranked};
use crate::source::openni::{Layout, MILLIMETRES, RGB};
use crate::{Error, Result};

/// A colour image that was taken further from a depth image than this is not used for it.
const MAX_COLOUR_GAP_S: f64 = 0.125;

pub fn failed(problem: String) -> Error {
    Error::Camera(format!("the OpenNI camera failed: {problem}"))
}

pub struct Streaming {
    depth: Stream,
    colour: Option<Stream>,
    last_colour: Option<Arc<Colour>>,
    pub calibration: Arc<Calibration>,
    pub rate_hz: f64,
    pub notes: Vec<String>,
    api: &'static Api,
    /// A device is listed under this for as long as it is plugged in. A file has none.
    listed_uri: Option<CString>,
}

/// The modes of a sensor in one format.
fn modes(device: &Device, sensor: Sensor, format: i32) -> Vec<Mode> {
    let usable = device.modes(sensor).into_iter().filter(|mode| mode.format == format && mode.rate_hz > 0);
    usable
        .map(|mode| Mode {
            size: [mode.width as usize, mode.height as usize],
            rate_hz: mode.rate_hz as usize,
        })
        .collect()
}

/// A stream that is not mirrored and in the `wanted` mode, as far as the device allows, with the mode that it is in.
fn stream_in(
    device: &Arc<Device>,
    sensor: Sensor,
    format: i32,
    wanted: Option<Mode>,
) -> Parsed<(Stream, VideoMode)> {
    let stream = Stream::create(device, sensor)?;
    if let Some(Mode { size: [width, height], rate_hz }) = wanted {
        let mode = VideoMode { format, width: width as i32, height: height as i32, rate_hz: rate_hz as i32 };
        stream.ask_for(StreamProperty::Mode, mode);
    }
    stream.ask_for(StreamProperty::Mirroring, 0_i32);
    let mode = stream.get(StreamProperty::Mode).ok_or("it does not tell its mode")?;
    Ok((stream, mode))
}

fn camera_of(stream: &Stream, layout: &Layout) -> Parsed<Intrinsics> {
    let angle =
        |property| stream.get::<f32>(property).map(f64::from).ok_or("it does not tell its field of view");
    Ok(layout
        .camera([angle(StreamProperty::HorizontalFieldOfView)?, angle(StreamProperty::VerticalFieldOfView)?]))
}

impl Streaming {
    /// `played` is the depth camera of a file.
    pub fn start(
        api: &'static Api,
        uri: CString,
        played: Option<&Known<Intrinsics>>,
        with_colour: bool,
    ) -> Parsed<Self> {
        let is_file = played.is_some();
        let device = Arc::new(Device::open(api, &uri)?);
        if is_file {
            device.switch(DeviceProperty::Repeats, false);
            // It would play from the moment that the first stream starts.
            device.hold_playback(true);
        }
        let colour_modes = if with_colour { modes(&device, Sensor::Colour, RGB) } else { Vec::new() };
        let pairs = ranked(&modes(&device, Sensor::Depth, MILLIMETRES), &colour_modes, Limits::default());
        // A file plays in the mode that it was recorded in.
        let best = pairs.first().filter(|_| !is_file);
        let (depth, mode) = stream_in(&device, Sensor::Depth, MILLIMETRES, best.map(|pair| pair.depth))?;
        device.switch(DeviceProperty::Registration, false);
        let layout = depth.layout_of(&mode);
        let calibration = Calibration {
            depth: match played {
                Some(camera) => camera.value,
                None => camera_of(&depth, &layout)?,
            },
            depth_distortion: Distortion::None,
            depth_unit_m: layout.depth_unit_m()?,
            colour: None,
        };
        calibration.depth.check()?;
        let mut streaming = Self {
            depth,
            colour: None,
            last_colour: None,
            calibration: Arc::new(calibration),
            rate_hz: f64::from(mode.rate_hz.max(1)),
            notes: Vec::from_iter(played.and_then(|camera| camera.assumed.clone())),
            api,
            listed_uri: Some(uri).filter(|_| !is_file),
        };
        if with_colour
            && !device.modes(Sensor::Colour).is_empty()
            && let Err(problem) = streaming.add_colour(&device, &layout, best.and_then(|pair| pair.colour))
        {
            streaming
                .notes
                .push(format!("the colour stream would not start ({problem}), so the scan has no colour"));
        }
        streaming.depth.start()?;
        if is_file {
            device.hold_playback(false);
        }
        Ok(streaming)
    }

    fn add_colour(
        &mut self,
        device: &Arc<Device>,
        depth_layout: &Layout,
        wanted: Option<Mode>,
    ) -> Parsed<()> {
        let (colour, mode) = stream_in(device, Sensor::Colour, RGB, wanted)?;
        let layout = colour.layout_of(&mode);
        let size = layout.size;
        let mut calibration = *self.calibration;
        let seen_at = |[x, y]: [usize; 2], distance_m: f64| {
            let units = (distance_m / calibration.depth_unit_m) as u16;
            Some(self.depth.seen_by(&colour, [x as i32, y as i32], units)?.map(f64::from))
        };
        let mut camera = None;
        if self.listed_uri.is_some() && !depth_layout.is_mirrored {
            camera = colour_camera::fit(&calibration.depth, size, seen_at);
        }
        colour.start()?;
        if camera.is_none() {
            // libfreenect's driver gives no mapping, but it states the right field of view for registered depth.
            if self.listed_uri.is_some() && device.switch(DeviceProperty::Registration, true) {
                calibration.depth = camera_of(&self.depth, depth_layout)?;
            }
            self.notes.push(
                "the colour camera's place is not known, so colour is taken to be registered to depth".into(),
            );
        }
        // A PrimeSense gives depth's field of view for its colour too, which says nothing.
        let angles =
            [&colour, &self.depth].map(|stream| stream.get::<f32>(StreamProperty::HorizontalFieldOfView));
        let stated = camera_of(&colour, &layout)
            .ok()
            .filter(|stated| angles[0] != angles[1] && stated.check().is_ok());
        let registered = ColourCamera::coincident(stated.unwrap_or(calibration.depth.resized(size)));
        calibration.colour = Some(camera.unwrap_or(registered));
        self.calibration = Arc::new(calibration);
        self.colour = Some(colour);
        Ok(())
    }

    /// Takes the colour stream's newest image. If that is an old one, the next is waited for, since it will be nearer.
    fn colour_near(&mut self, stamp_s: f64) -> Parsed<Option<Arc<Colour>>> {
        let (Some(stream), Some(camera)) = (&self.colour, self.calibration.colour) else { return Ok(None) };
        let half_interval_s = 0.5 / self.rate_hz;
        let decode = |lent: Lent| {
            let image = lent.layout.colour(lent.data, lent.step).ok()?;
            (image.size == camera.intrinsics.size()).then_some(Colour { stamp_s: lent.stamp_s, image })
        };
        for timeout_s in [0.0, half_interval_s] {
            if self.last_colour.as_ref().is_some_and(|last| (last.stamp_s - stamp_s).abs() <= half_interval_s)
            {
                break;
            }
            if let Some(colour) = stream.read(Duration::from_secs_f64(timeout_s), decode)?.flatten() {
                self.last_colour = Some(Arc::new(colour));
            }
        }
        Ok(self.last_colour.clone().filter(|last| (last.stamp_s - stamp_s).abs() <= MAX_COLOUR_GAP_S))
    }

    pub fn next(&mut self, timeout: Duration) -> Result<Option<Frame>> {
        // An image that was cut short on the cable costs one frame.
        let decode = |lent: Lent| Some((lent.stamp_s, lent.layout.depth(lent.data, lent.step).ok()?));
        let Some((stamp_s, depth)) = self.depth.read(timeout, decode).map_err(failed)?.flatten() else {
            return Ok(None);
        };
        if depth.size() != self.calibration.depth.size() {
            return Ok(None);
        }
        Ok(Some(Frame {
            colour: self.colour_near(stamp_s).map_err(failed)?,
            sensor: SensorKind::StructuredLight,
            ..Frame::of_depth(stamp_s, self.calibration.clone(), depth)
        }))
    }

    pub fn has_gone(&self) -> bool {
        self.listed_uri
            .as_ref()
            .is_some_and(|uri| handles::list(self.api).iter().all(|listed| listed.uri != *uri))
    }
}

//! A camera for tests, whose cable can be pulled.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Attached, Driver, Link};
use crate::config::CameraSettings;
use crate::geometry::{Calibration, Depth, Image};
use crate::threads::locked;
use crate::{Error, Frame, Result};

pub const SERIAL: &str = "42";

#[derive(Default)]
pub struct State {
    pub unplugged: bool,
    /// Until the next connection.
    pub stalled: bool,
    /// Frames have no depth.
    pub covered: bool,
    /// Frames are larger than their calibration says, which makes OpenCL refuse them.
    pub oversized: bool,
    pub refusal: Option<String>,
    pub connections: usize,
    pub controls: Option<CameraSettings>,
}

/// Shows one still frame, on a clock that starts again at each connection.
#[derive(Clone)]
pub struct Fake {
    pub state: Arc<Mutex<State>>,
    frame: Frame,
    count: u32,
}

impl Fake {
    pub fn new() -> Self {
        let frame = crate::testing::room([160, 120], 1).all_frames().remove(0);
        Self { state: Arc::default(), frame, count: 0 }
    }

    pub fn open(&self, serial: &str, config: &crate::Config) -> Result<crate::Source> {
        super::Camera::open(Arc::new(self.clone()), serial, config).map(crate::Source::of_camera)
    }
}

impl Driver for Fake {
    fn attached(&self) -> Vec<Attached> {
        let camera = Attached { name: "Test camera".into(), serial: SERIAL.into(), usb: "3.2".into() };
        Vec::from_iter((!locked(&self.state).unplugged).then_some(camera))
    }

    fn connect(&self, _camera: &Attached, _with_colour: bool) -> Result<Box<dyn Link>> {
        let mut state = locked(&self.state);
        (state.connections, state.stalled, state.controls) = (state.connections + 1, false, None);
        state.refusal.clone().map_or_else(|| Ok(Box::new(self.clone()) as _), |text| Err(Error::Camera(text)))
    }
}

impl Link for Fake {
    fn calibration(&self) -> Calibration {
        *self.frame.calibration
    }

    fn rate_hz(&self) -> f64 {
        30.0
    }

    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    fn next(&mut self, _timeout: Duration) -> Result<Option<Frame>> {
        std::thread::sleep(Duration::from_millis(4));
        let state = locked(&self.state);
        if state.unplugged || state.stalled {
            return Ok(None);
        }
        self.count += 1;
        let (mut frame, stamp_s) = (self.frame.clone(), f64::from(self.count) / 30.0);
        frame.colour.iter_mut().for_each(|colour| Arc::make_mut(colour).stamp_s = stamp_s);
        if state.covered || state.oversized {
            let size = if state.covered { frame.depth.size() } else { [640, 480] };
            frame.depth = Depth::Units(Image { size, pixels: vec![0; size[0] * size[1]] }).into();
        }
        Ok(Some(Frame { stamp_s, ..frame }))
    }

    fn apply(&mut self, controls: &CameraSettings) -> Vec<String> {
        locked(&self.state).controls = Some(controls.clone());
        Vec::new()
    }
}

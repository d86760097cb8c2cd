//! A camera for tests, whose cable can be pulled.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::config::CameraSettings;
use crate::geometry::{Calibration, Depth, Image, Imu, Reading};
use crate::source::live::Camera;
use crate::source::live::driver::{Attached, Driver, Link, Request};
use crate::threads::locked;
use crate::{Config, Error, Frame, Result, Source};

pub const SERIAL: &str = "42";

#[derive(Default)]
pub struct State {
    pub unplugged: bool,
    /// A stall lasts until the next connection.
    pub stalled: bool,
    /// The frames of a covered camera have no depth.
    pub covered: bool,
    /// Oversized frames are larger than their calibration says, which makes OpenCL refuse them.
    pub oversized: bool,
    /// Connecting fails with this message.
    pub refusal: Option<String>,
    /// This many more waits bring no frame.
    pub starting_waits: usize,
    /// This is shown in place of the usual frame.
    pub view: Option<Frame>,
    pub connections: usize,
    pub controls: Option<CameraSettings>,
}

/// Shows one still frame, on a clock that starts again at each connection. Like librealsense, it leaves a camera that
/// is streaming out of its list.
#[derive(Clone)]
pub struct Fake {
    pub state: Arc<Mutex<State>>,
    frame: Frame,
    /// This lives as long as the last link.
    claim: Arc<Mutex<Weak<()>>>,
}

struct FakeLink {
    state: Arc<Mutex<State>>,
    frame: Frame,
    count: u32,
    _claim: Arc<()>,
}

impl Fake {
    pub fn new() -> Self {
        let frame = crate::testing::room([160, 120], 1).all_frames().remove(0);
        Self { state: Arc::default(), frame, claim: Arc::default() }
    }

    pub fn open(&self, serial: &str, config: &Config) -> Result<Source> {
        Camera::open(Arc::new(self.clone()), serial, config).map(Source::of_camera)
    }
}

impl Driver for Fake {
    fn attached(&self) -> Vec<Attached> {
        if locked(&self.state).unplugged || locked(&self.claim).strong_count() > 0 {
            return Vec::new();
        }
        vec![Attached {
            name: "Test camera".into(),
            serial: SERIAL.into(),
            usb: "3.2".into(),
            ..Attached::default()
        }]
    }

    fn why_none(&self) -> String {
        "the test camera is unplugged".into()
    }

    fn connect(&self, _camera: &Attached, _request: &Request) -> Result<Box<dyn Link>> {
        let mut state = locked(&self.state);
        state.connections += 1;
        state.stalled = false;
        state.controls = None;
        let claim = Arc::new(());
        *locked(&self.claim) = Arc::downgrade(&claim);
        match &state.refusal {
            Some(message) => Err(Error::Camera(message.clone())),
            None => Ok(Box::new(FakeLink {
                state: self.state.clone(),
                frame: self.frame.clone(),
                count: 0,
                _claim: claim,
            })),
        }
    }
}

impl Link for FakeLink {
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
        let mut state = locked(&self.state);
        if state.unplugged || state.stalled || state.starting_waits > 0 {
            state.starting_waits = state.starting_waits.saturating_sub(1);
            return Ok(None);
        }
        self.count += 1;
        let stamp_s = f64::from(self.count) / 30.0;
        let mut frame = state.view.as_ref().unwrap_or(&self.frame).clone();
        if let Some(colour) = &mut frame.colour {
            Arc::make_mut(colour).stamp_s = stamp_s;
        }
        if state.covered || state.oversized {
            let size = if state.covered { frame.depth.size() } else { [640, 480] };
            frame.depth = Depth::Units(Image { size, pixels: vec![0; size[0] * size[1]] }).into();
        }
        let rates = vec![Reading { stamp_s, value: nalgebra::Vector3::zeros() }];
        Ok(Some(Frame { stamp_s, imu: Some(Imu { rates, ..Imu::default() }.into()), ..frame }))
    }

    fn has_gone(&self) -> bool {
        locked(&self.state).unplugged
    }

    fn apply(&mut self, controls: &CameraSettings) -> Vec<String> {
        locked(&self.state).controls = Some(controls.clone());
        Vec::new()
    }
}

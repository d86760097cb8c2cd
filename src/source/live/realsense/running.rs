//! A pipeline that has started, and waiting for it in a way that can be stopped.

use std::ffi::CString;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::{Duration, Instant};

use realsense_rust::config::Config;
use realsense_rust::context::Context;
use realsense_rust::device::Device;
use realsense_rust::device_hub::DeviceHub;
use realsense_rust::frame::CompositeFrame;
use realsense_rust::kind::{Rs2Format, Rs2StreamKind};
use realsense_rust::pipeline::{ActivePipeline, InactivePipeline};

use super::device::failed;
use super::offer::Attempt;
use crate::source::live::modes::Mode;
use crate::threads::locked;
use crate::{Error, Result};

/// The first frames can take a second. Streams that have given none after this long are given up.
const FIRST_FRAMES_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(1);

pub struct Running {
    /// The set that showed the streams to work waits here. It is dropped before its pipeline.
    first_set: Option<CompositeFrame>,
    /// Dropping the pipeline stops the streams.
    pub pipeline: ActivePipeline,
    hub: DeviceHub,
    _context: Arc<Mutex<Context>>,
}

impl Running {
    pub fn start(context: &Arc<Mutex<Context>>, serial: &str, attempt: &Attempt) -> anyhow::Result<Self> {
        let mut config = Config::new();
        config.enable_device_from_serial(&CString::new(serial)?)?;
        let Mode { size: [width, height], rate_hz } = attempt.modes.depth;
        config.enable_stream(Rs2StreamKind::Depth, None, width, height, Rs2Format::Z16, rate_hz)?;
        if let Some(Mode { size: [width, height], rate_hz }) = attempt.modes.colour {
            config.enable_stream(Rs2StreamKind::Color, None, width, height, Rs2Format::Rgb8, rate_hz)?;
        }
        for &kind in attempt.motion {
            // The IMU's rates differ between production runs, and a rate of 0 takes any.
            config.enable_stream(kind, None, 0, 0, Rs2Format::MotionXyz32F, 0)?;
        }
        let hub = locked(context).create_device_hub()?;
        let pipeline = InactivePipeline::try_from(&*locked(context))?;
        // The bindings ask `can_resolve` first, so this does not wait 15 s for a camera that has gone.
        Ok(Self { first_set: None, pipeline: pipeline.start(Some(config))?, hub, _context: context.clone() })
    }

    pub fn device(&self) -> &Device {
        self.pipeline.profile().device()
    }

    /// The SDK looks at the bus every two seconds, and needs no claim on the camera for that.
    pub fn has_gone(&self) -> bool {
        !self.hub.is_device_connected(self.device())
    }

    /// Waits for the first set of frames, and returns whether it came.
    pub fn delivers(&mut self, is_called_off: &dyn Fn() -> bool) -> Result<bool> {
        let deadline = Instant::now() + FIRST_FRAMES_TIMEOUT;
        while self.first_set.is_none() && Instant::now() < deadline {
            if is_called_off() {
                return Err(Error::Cancelled);
            }
            self.first_set = self.set_before(Instant::now() + POLL_INTERVAL)?;
        }
        Ok(self.first_set.is_some())
    }

    /// It polls, since the SDK's own wait tries for 15 s to restart a camera that has gone.
    pub fn set_before(&mut self, deadline: Instant) -> Result<Option<CompositeFrame>> {
        if let Some(set) = self.first_set.take() {
            return Ok(Some(set));
        }
        while Instant::now() < deadline {
            if let Poll::Ready(set) = self.pipeline.poll().map_err(failed)? {
                return Ok(Some(set));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(None)
    }
}

//! Choosing a camera and opening it.

use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender};

use super::capture::Capture;
use super::connector::{Connector, overridden};
use super::driver::{Attached, Driver, Kind, Request};
use super::outbox::Outbox;
use crate::config::{CameraSettings, Config, SourceSettings, UsePoses};
use crate::geometry::Calibration;
use crate::source::Captured;
use crate::source::description::Description;
use crate::source::recorder::Feeder;
use crate::watchdog::{Call, watched};
use crate::{Error, Result, interrupt};

/// An open camera, shared by its capture thread and whoever controls it.
pub struct Camera {
    pub attached: Attached,
    pub calibration: Calibration,
    pub rate_hz: f64,
    pub notes: Vec<String>,
    /// Only a bridge has one.
    pub description: Option<Description>,
    pub settings: SourceSettings,
    /// This counts the frames that were replaced by newer ones before the scanner took them.
    pub dropped: AtomicUsize,
    /// The camera is away while it is unplugged or has stalled.
    pub away: AtomicBool,
    /// A change to these takes effect at the next frame.
    pub controls: Mutex<CameraSettings>,
    /// The recorder gets every frame, also those that the scanner has no time for.
    pub recorder: Mutex<Option<Feeder>>,
    connector: Connector,
}

impl Camera {
    /// Connects to the camera with `serial`, or if that is empty, to the first one.
    pub fn open(driver: Arc<dyn Driver>, serial: &str, config: &Config) -> Result<Self> {
        let settings = config.settings.source.clone();
        let all = watched(Call::Connection, || driver.attached());
        if all.is_empty() {
            return Err(Error::Camera(driver.why_none()));
        }
        let attached = choose(&all, serial)?.clone();
        let wants_poses = !settings.poses.is_empty() || settings.use_poses == UsePoses::Fixed;
        if wants_poses && attached.kind != Kind::Bridge {
            return Err(Error::Setting(
                "a live camera cannot be given poses. Leave out --poses and --use-poses fixed, or record it first"
                    .into(),
            ));
        }
        let request = Request { settings: &settings, is_called_off: &interrupt::has_come };
        let link = watched(Call::Connection, || driver.connect(&attached, &request))?;
        let mut notes = link.notes();
        if serial.is_empty() && all.len() > 1 {
            notes.push(format!("using the first of {}", listed(&all)));
        }
        Ok(Self {
            calibration: overridden(link.calibration(), &settings)?,
            rate_hz: link.rate_hz(),
            description: link.description(),
            dropped: AtomicUsize::new(0),
            away: AtomicBool::new(false),
            controls: Mutex::new(config.settings.camera.clone()),
            recorder: Mutex::default(),
            // A file would play on while the scanner gets ready.
            connector: Connector::new(
                driver,
                attached.serial.clone(),
                Some(link).filter(|_| !attached.is_file),
            ),
            attached,
            notes,
            settings,
        })
    }

    /// Sends frames until `wanted` closes, or there have been as many as the settings ask for. `sender` and
    /// `receiver` are the two ends of one channel.
    pub fn stream(
        &self,
        sender: &Sender<Captured>,
        receiver: &Receiver<Captured>,
        wanted: &Receiver<()>,
    ) -> Result<()> {
        let capture = Capture {
            attached: &self.attached,
            notes: &self.notes,
            connector: &self.connector,
            settings: &self.settings,
            controls: &self.controls,
            recorder: &self.recorder,
            away: &self.away,
            outbox: Outbox { sender, receiver, dropped: &self.dropped },
            wanted,
        };
        capture.run()
    }
}

fn choose<'a>(all: &'a [Attached], serial: &str) -> Result<&'a Attached> {
    all.iter().find(|camera| serial.is_empty() || camera.serial == serial).ok_or_else(|| {
        Error::Camera(format!("no camera has the serial number {serial}. Attached: {}", listed(all)))
    })
}

fn listed(cameras: &[Attached]) -> String {
    let names: Vec<String> =
        cameras.iter().map(|camera| format!("camera:{} ({})", camera.serial, camera.name)).collect();
    names.join(", ")
}

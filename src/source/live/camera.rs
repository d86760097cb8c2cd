//! Choosing a camera and opening it.

use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender};

use super::capture::{Capture, Outbox};
use super::connector::{Connector, calibration_of};
use super::driver::{Attached, Driver};
use super::trouble::why_none;
use crate::config::{CameraSettings, Config, SourceSettings, UsePoses};
use crate::geometry::Calibration;
use crate::source::Captured;
use crate::source::recorder::Feeder;
use crate::{Error, Result};

/// An open camera, shared by its capture thread and whoever controls it.
pub struct Camera {
    pub attached: Attached,
    pub calibration: Calibration,
    pub rate_hz: f64,
    pub notes: Vec<String>,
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
        if !settings.poses.is_empty() || settings.use_poses == UsePoses::Fixed {
            return Err(Error::Setting(
                "a live camera cannot be given poses. Leave out --poses and --use-poses fixed, or record it first"
                    .into(),
            ));
        }
        let all = driver.attached();
        let attached = choose(&all, serial)?.clone();
        let link = driver.connect(&attached, settings.colour)?;
        let mut notes = link.notes();
        if serial.is_empty() && all.len() > 1 {
            notes.push(format!("using the first of {}", listed(&all)));
        }
        Ok(Self {
            calibration: calibration_of(link.as_ref(), &settings)?,
            rate_hz: link.rate_hz(),
            dropped: AtomicUsize::new(0),
            away: AtomicBool::new(false),
            controls: Mutex::new(config.settings.camera.clone()),
            recorder: Mutex::default(),
            connector: Connector::new(driver, attached.serial.clone(), settings.colour, link),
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
            connector: &self.connector,
            settings: &self.settings,
            controls: &self.controls,
            recorder: &self.recorder,
            away: &self.away,
            outbox: Outbox { sender, receiver, dropped: &self.dropped },
            wanted,
        };
        capture.run();
        Ok(())
    }
}

fn choose<'a>(all: &'a [Attached], serial: &str) -> Result<&'a Attached> {
    if all.is_empty() {
        return Err(Error::Camera(why_none()));
    }
    all.iter().find(|camera| serial.is_empty() || camera.serial == serial).ok_or_else(|| {
        Error::Camera(format!("no camera has the serial number {serial}. Attached: {}", listed(all)))
    })
}

fn listed(cameras: &[Attached]) -> String {
    let names: Vec<String> =
        cameras.iter().map(|camera| format!("camera:{} ({})", camera.serial, camera.name)).collect();
    names.join(", ")
}

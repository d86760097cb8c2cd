//! The capture loop for a live camera, which outlasts an unplugged cable and a stalled stream.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::clock::SteadyClock;
use super::connector::{Connector, overridden};
use super::driver::{Attached, Link, Request};
use super::outbox::Outbox;
use crate::config::{CameraSettings, SourceSettings};
use crate::geometry::Frame;
use crate::source::Captured;
use crate::source::recorder::Feeder;
use crate::threads::locked;
use crate::watchdog::{Call, watched};
use crate::{Error, Result};

/// One wait for a frame lasts this long, which is also how soon the thread notices that it should stop.
const WAIT: Duration = Duration::from_millis(100);
/// A camera has stalled after this many waits with no frame. That is longer than a first frame takes, and than
/// librealsense takes to notice an unplugged camera.
const WAITS_UNTIL_STALLED: u32 = 30;
/// This long passes between attempts to connect.
const RETRY: Duration = Duration::from_millis(250);

/// What the capture thread shares with the rest of the program.
pub struct Capture<'a> {
    pub attached: &'a Attached,
    /// The user has been given these notes about the first connection.
    pub notes: &'a [String],
    pub connector: &'a Connector,
    pub settings: &'a SourceSettings,
    pub controls: &'a Mutex<CameraSettings>,
    pub recorder: &'a Mutex<Option<Feeder>>,
    /// The loop sets this while the camera is unplugged or has stalled.
    pub away: &'a AtomicBool,
    pub outbox: Outbox<'a>,
    /// This channel closes when the frames are no longer wanted.
    pub wanted: &'a Receiver<()>,
}

/// Why a connection gives no more frames.
enum Ending {
    /// No more are wanted.
    Finished,
    Unplugged,
    Stalled,
    Broken(Error),
}

/// What lasts from one connection to the next.
#[derive(Default)]
struct History {
    clock: SteadyClock,
    /// This counts the frames that came after warm-ups, including those that the start and the stride skip.
    frames: usize,
}

impl Capture<'_> {
    /// Sends frames until they are no longer wanted, and connects again whenever the camera is lost.
    pub fn run(&self) -> Result<()> {
        let mut history = History::default();
        let mut last_warning = String::new();
        loop {
            let warning = match self.follow_connection(&mut history) {
                Ok(Ending::Finished) | Err(Error::Cancelled) => return Ok(()),
                // A file falls silent at its end.
                Ok(Ending::Stalled | Ending::Unplugged) if self.attached.is_file => return Ok(()),
                Ok(Ending::Broken(error)) | Err(error) if self.attached.is_file => return Err(error),
                Ok(Ending::Unplugged) => paused("the camera was unplugged"),
                Ok(Ending::Stalled) => paused("the camera stopped sending frames, and is being restarted"),
                Ok(Ending::Broken(error)) => paused(&error.to_string()),
                Err(error) => format!("{error}. Trying again"),
            };
            let was_away = self.away.swap(true, Relaxed);
            if !was_away || warning != last_warning {
                self.outbox.warn(warning.clone());
            }
            last_warning = warning;
            if self.stops_within(RETRY) {
                return Ok(());
            }
        }
    }

    fn stops_within(&self, time: Duration) -> bool {
        self.wanted.recv_timeout(time) == Err(RecvTimeoutError::Disconnected)
    }

    /// Connects, and passes frames on for as long as they come and are wanted.
    fn follow_connection(&self, history: &mut History) -> Result<Ending> {
        let request =
            Request { settings: self.settings, is_called_off: &|| self.stops_within(Duration::ZERO) };
        let connected = watched(Call::Connection, || self.connector.connect(&request))?;
        let Some(mut link) = connected else { return Ok(Ending::Unplugged) };
        let ending = self.follow(link.as_mut(), history);
        watched(Call::Camera, || drop(link));
        ending
    }

    fn follow(&self, link: &mut dyn Link, history: &mut History) -> Result<Ending> {
        for note in link.notes().into_iter().filter(|note| !self.notes.contains(note)) {
            self.outbox.warn(note);
        }
        // Automatic exposure takes about a second to settle.
        let warm_up_s = if self.attached.needs_warm_up() { locked(self.controls).warm_up_s } else { 0.0 };
        let mut warm_up_frames = (warm_up_s * link.rate_hz()).ceil() as usize;
        let mut applied_controls = None;
        let mut waits = 0;
        while !self.stops_within(Duration::ZERO) {
            self.update_controls(link, &mut applied_controls);
            let next = watched(Call::Camera, || link.next(WAIT));
            self.pass_on_news(link);
            let frame = match next {
                Ok(Some(frame)) => frame,
                _ if link.has_gone() => return Ok(Ending::Unplugged),
                Ok(None) if waits >= WAITS_UNTIL_STALLED => return Ok(Ending::Stalled),
                Ok(None) => {
                    waits += 1;
                    continue;
                }
                Err(error) => return Ok(Ending::Broken(error)),
            };
            waits = 0;
            if warm_up_frames > 0 {
                warm_up_frames -= 1;
                continue;
            }
            if self.away.swap(false, Relaxed) {
                self.outbox.warn("the camera is back. Point it at what was scanned last".into());
            }
            let since_start = history.frames.checked_sub(self.settings.start);
            history.frames += 1;
            if let Some(place) = since_start
                && place.is_multiple_of(self.settings.stride)
            {
                let sensor = self.settings.sensor.kind().unwrap_or(frame.sensor);
                let calibration = Arc::new(overridden(*frame.calibration, self.settings)?);
                self.deliver(history.clock.restamped(Frame { calibration, sensor, ..frame }));
                if place / self.settings.stride + 1 == self.settings.frames {
                    break;
                }
            }
        }
        Ok(Ending::Finished)
    }

    /// Gives the camera the user's controls, unless they are those that were `applied` last.
    fn update_controls(&self, link: &mut dyn Link, applied: &mut Option<CameraSettings>) {
        let controls = locked(self.controls).clone();
        if applied.as_ref() != Some(&controls) {
            for problem in watched(Call::Camera, || link.apply(&controls)) {
                self.outbox.warn(problem);
            }
            *applied = Some(controls);
        }
    }

    fn pass_on_news(&self, link: &mut dyn Link) {
        let news = link.news();
        self.outbox.dropped.fetch_add(news.dropped, Relaxed);
        for warning in news.warnings {
            self.outbox.warn(warning);
        }
    }

    fn deliver(&self, frame: Frame) {
        if let Some(recorder) = &*locked(self.recorder) {
            recorder.offer(&frame);
        }
        self.outbox.send(Captured::Frame(frame));
    }
}

fn paused(what_happened: &str) -> String {
    format!("{what_happened}. The scan is paused, and resumes when the camera is back")
}

//! The capture loop for a live camera, which outlasts an unplugged cable and a stalled stream.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TrySendError};

use super::connector::{Connector, calibration_of};
use super::driver::Link;
use crate::Result;
use crate::config::{CameraSettings, SourceSettings};
use crate::geometry::{Frame, Imu};
use crate::source::Captured;
use crate::source::recorder::Feeder;
use crate::threads::locked;

/// One wait for a frame lasts this long, which is also how soon the thread notices that it should stop.
const WAIT: Duration = Duration::from_millis(100);
/// Each time this many waits in a row have brought no frame, the camera is looked for.
const WAITS_UNTIL_CHECK: u32 = 5;
/// A camera that is still attached after this many waits with no frame has stalled.
const WAITS_UNTIL_STALLED: u32 = 30;
/// This long passes between attempts to connect.
const RETRY: Duration = Duration::from_millis(250);
/// A camera's clock that leaps by more than this against the computer's has been reset.
const MAX_CLOCK_LEAP_S: f64 = 5.0;

/// What the capture thread shares with the rest of the program.
pub struct Capture<'a> {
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
    pub fn run(&self) {
        let mut history = History::default();
        let mut last_warning = String::new();
        loop {
            let warning = match self.follow_connection(&mut history) {
                Ok(Ending::Finished) => return,
                Ok(Ending::Unplugged) => paused("was unplugged"),
                Ok(Ending::Stalled) => paused("stopped sending frames, and is being restarted"),
                Err(error) => format!("{error}. Trying again"),
            };
            let was_away = self.away.swap(true, Relaxed);
            if !was_away || warning != last_warning {
                self.outbox.warn(warning.clone());
            }
            last_warning = warning;
            if self.stops_within(RETRY) {
                return;
            }
        }
    }

    fn stops_within(&self, time: Duration) -> bool {
        self.wanted.recv_timeout(time) == Err(RecvTimeoutError::Disconnected)
    }

    /// Connects, and passes frames on for as long as they come and are wanted.
    fn follow_connection(&self, history: &mut History) -> Result<Ending> {
        let Some(mut link) = self.connector.connect()? else { return Ok(Ending::Unplugged) };
        let calibration = Arc::new(calibration_of(link.as_ref(), self.settings)?);
        // Automatic exposure takes about a second to settle.
        let mut warm_up_frames = (locked(self.controls).warm_up_s * link.rate_hz()).ceil() as usize;
        let mut applied_controls = None;
        let mut waits = 0;
        while !self.stops_within(Duration::ZERO) {
            self.update_controls(link.as_mut(), &mut applied_controls);
            let frame = match link.next(WAIT) {
                Ok(Some(frame)) => frame,
                Ok(None) => {
                    waits += 1;
                    if let Some(ending) = self.ending_after(waits) {
                        return Ok(ending);
                    }
                    continue;
                }
                Err(_) if self.connector.is_unplugged() => return Ok(Ending::Unplugged),
                Err(error) => return Err(error),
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
                let frame =
                    history.clock.restamped(Frame { calibration: calibration.clone(), sensor, ..frame });
                self.deliver(frame);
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
            for problem in link.apply(&controls) {
                self.outbox.warn(problem);
            }
            *applied = Some(controls);
        }
    }

    /// Why no frame has come in so many `waits`, or `None` if it is too soon to say.
    fn ending_after(&self, waits: u32) -> Option<Ending> {
        if !waits.is_multiple_of(WAITS_UNTIL_CHECK) {
            None
        } else if self.connector.is_unplugged() {
            Some(Ending::Unplugged)
        } else if waits >= WAITS_UNTIL_STALLED {
            Some(Ending::Stalled)
        } else {
            None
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
    format!("the camera {what_happened}. The scan is paused, and resumes when the camera is back")
}

/// Keeps stamps rising when the camera's own clock starts again, as it does on a new connection.
#[derive(Default)]
struct SteadyClock {
    /// This is added to the camera's stamps.
    offset_s: f64,
    last: Option<Arrival>,
}

struct Arrival {
    stamp_s: f64,
    at: Instant,
}

impl SteadyClock {
    fn restamped(&mut self, mut frame: Frame) -> Frame {
        if let Some(last) = &self.last {
            let stamp_s = frame.stamp_s + self.offset_s;
            let expected_s = last.stamp_s + last.at.elapsed().as_secs_f64().max(1e-3);
            if stamp_s <= last.stamp_s || stamp_s > expected_s + MAX_CLOCK_LEAP_S {
                self.offset_s = expected_s - frame.stamp_s;
            }
        }
        frame.stamp_s += self.offset_s;
        if let Some(colour) = &mut frame.colour {
            Arc::make_mut(colour).stamp_s += self.offset_s;
        }
        if let Some(imu) = &mut frame.imu {
            let Imu { rates, accelerations } = Arc::make_mut(imu);
            for reading in rates.iter_mut().chain(accelerations) {
                reading.stamp_s += self.offset_s;
            }
        }
        self.last = Some(Arrival { stamp_s: frame.stamp_s, at: Instant::now() });
        frame
    }
}

/// The channel to the scanner, on which sending never waits.
pub struct Outbox<'a> {
    pub sender: &'a Sender<Captured>,
    /// The stalest frame is taken back from the scanner's end of the channel.
    pub receiver: &'a Receiver<Captured>,
    /// This counts the frames that were taken back.
    pub dropped: &'a AtomicUsize,
}

impl Outbox<'_> {
    fn warn(&self, warning: String) {
        self.send(Captured::Warning(warning));
    }

    /// Makes room by dropping the stalest frame. A message is dropped only if there is no frame to drop.
    fn send(&self, item: Captured) {
        let Err(TrySendError::Full(item)) = self.sender.try_send(item) else { return };
        let mut waiting: Vec<Captured> = self.receiver.try_iter().collect();
        waiting.push(item);
        if self.sender.capacity().is_some_and(|capacity| waiting.len() > capacity) {
            if let Some(stalest) = waiting.iter().position(|item| matches!(item, Captured::Frame(_))) {
                self.dropped.fetch_add(1, Relaxed);
                waiting.remove(stalest);
            } else {
                waiting.remove(0);
            }
        }
        for item in waiting {
            // This is the only sender, and the items fit.
            let _ = self.sender.try_send(item);
        }
    }
}

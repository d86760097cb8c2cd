//! The capture loop for a live camera: it outlasts an unplugged cable and a stalled stream.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TrySendError};

use super::{Camera, Link, overridden};
use crate::source::Captured;
use crate::threads::locked;
use crate::{Frame, Result};

/// How long one wait for a frame lasts, and so how soon the thread notices that it should stop.
const WAIT: Duration = Duration::from_millis(100);
/// Waits with no frame after which the camera is looked for; if it is there, after which it has stalled.
const WAITS_UNTIL_CHECK: u32 = 5;
const WAITS_UNTIL_STALLED: u32 = 30;
const RETRY: Duration = Duration::from_millis(250);
/// A camera's clock that leaps by more than this against the computer's has been reset.
const MAX_CLOCK_LEAP_S: f64 = 5.0;

struct Capture<'a> {
    camera: &'a Camera,
    sender: &'a Sender<Captured>,
    /// The scanner's end of the same channel, from which the stalest frame is taken back.
    receiver: &'a Receiver<Captured>,
    /// Closes when the frames are no longer wanted.
    wanted: &'a Receiver<()>,
    /// The last frame's stamp, and when it came.
    last: Option<(f64, Instant)>,
    /// Added to the camera's clock, so that stamps keep rising across a reconnection.
    offset_s: f64,
    /// Frames since the warm-up.
    count: usize,
}

impl Camera {
    /// Sends frames until `wanted` closes, or there have been as many as the settings ask for.
    pub fn stream(
        &self,
        sender: &Sender<Captured>,
        receiver: &Receiver<Captured>,
        wanted: &Receiver<()>,
    ) -> Result<()> {
        let mut capture =
            Capture { camera: self, sender, receiver, wanted, last: None, offset_s: 0.0, count: 0 };
        let mut last_complaint = String::new();
        loop {
            let outcome = self
                .connect()
                .and_then(|link| link.map_or(Ok(Some("was unplugged".into())), |link| capture.follow(link)));
            let complaint = match outcome {
                Ok(None) => return Ok(()),
                Ok(Some(what)) => {
                    format!("the camera {what}. The scan is paused, and resumes when the camera is back")
                }
                Err(error) => format!("{error}. Trying again"),
            };
            if !self.away.swap(true, Relaxed) || complaint != last_complaint {
                capture.send(Captured::Warning(complaint.clone()));
            }
            last_complaint = complaint;
            if capture.stops_within(RETRY) {
                return Ok(());
            }
        }
    }
}

impl Capture<'_> {
    fn stops_within(&self, time: Duration) -> bool {
        self.wanted.recv_timeout(time) == Err(RecvTimeoutError::Disconnected)
    }

    /// Returns what happened to the camera, or `None` when the capture is over.
    fn follow(&mut self, mut link: Box<dyn Link>) -> Result<Option<String>> {
        let (camera, settings) = (self.camera, &self.camera.settings);
        let calibration = Arc::new(overridden(link.calibration(), settings)?);
        // Automatic exposure takes about a second to settle.
        let mut warming_up = (locked(&camera.controls).warm_up_s * link.rate_hz()).ceil() as usize;
        let (mut applied, mut waits) = (None, 0);
        while !self.stops_within(Duration::ZERO) {
            let controls = locked(&camera.controls).clone();
            if applied.as_ref() != Some(&controls) {
                link.apply(&controls).into_iter().for_each(|problem| self.send(Captured::Warning(problem)));
                applied = Some(controls);
            }
            let frame = match link.next(WAIT) {
                Ok(Some(frame)) => frame,
                Ok(None) if (waits + 1) % WAITS_UNTIL_CHECK != 0 => {
                    waits += 1;
                    continue;
                }
                _ if camera.find().is_none() => return Ok(Some("was unplugged".into())),
                Ok(None) if waits + 1 < WAITS_UNTIL_STALLED => {
                    waits += 1;
                    continue;
                }
                Ok(None) => return Ok(Some("stopped sending frames, and is being restarted".into())),
                Err(error) => return Err(error),
            };
            waits = 0;
            if warming_up > 0 {
                warming_up -= 1;
                continue;
            }
            if camera.away.swap(false, Relaxed) {
                self.send(Captured::Warning("the camera is back. Point it at what was scanned last".into()));
            }
            self.count += 1;
            if (self.count - 1).is_multiple_of(settings.stride) {
                let frame =
                    self.restamped(Frame { calibration: calibration.clone(), is_live: true, ..frame });
                locked(&camera.recorder).iter().for_each(|recorder| recorder.offer(&frame));
                self.send(Captured::Frame(frame));
                if self.count.div_ceil(settings.stride) == settings.frames {
                    break;
                }
            }
        }
        Ok(None)
    }

    fn restamped(&mut self, mut frame: Frame) -> Frame {
        if let Some((last_s, then)) = self.last {
            let (stamp_s, expected_s) =
                (frame.stamp_s + self.offset_s, last_s + then.elapsed().as_secs_f64().max(1e-3));
            if stamp_s <= last_s || stamp_s > expected_s + MAX_CLOCK_LEAP_S {
                self.offset_s = expected_s - frame.stamp_s;
            }
        }
        frame.stamp_s += self.offset_s;
        frame.colour.iter_mut().for_each(|colour| Arc::make_mut(colour).stamp_s += self.offset_s);
        self.last = Some((frame.stamp_s, Instant::now()));
        frame
    }

    /// Never waits. Room is made by dropping the stalest frame; a message goes only if there is no frame to drop.
    fn send(&self, item: Captured) {
        let Err(TrySendError::Full(item)) = self.sender.try_send(item) else { return };
        let mut waiting: Vec<Captured> = self.receiver.try_iter().collect();
        waiting.push(item);
        if Some(waiting.len()) > self.sender.capacity() {
            let stalest = waiting.iter().position(|item| matches!(item, Captured::Frame(_)));
            self.camera.dropped.fetch_add(usize::from(stalest.is_some()), Relaxed);
            waiting.remove(stalest.unwrap_or(0));
        }
        for item in waiting {
            // This is the only sender, and they fit.
            let _ = self.sender.try_send(item);
        }
    }
}

//! When to take the source's next frame, and which frame is on screen.
//!
//! Going back in a recording only shows frames again. The model stays as it is.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, never};

use super::open_scan::OpenScan;
use super::snapshot::Playback;
use crate::source::Captured;
use crate::{Frames, Result};

/// A longer gap between a recording's stamps is not waited out.
const MAX_WAIT_S: f64 = 0.5;

#[derive(Clone, Copy)]
struct LastFrame {
    stamp_s: f64,
    shown_at: Instant,
}

pub struct Player {
    /// This is `None` once the source has ended.
    frames: Option<Frames>,
    is_playing: bool,
    /// How many frames are still to be scanned although it is paused.
    steps: usize,
    /// When the next frame is due.
    due: Instant,
    last: Option<LastFrame>,
    /// A frame that was scanned earlier, while that is on screen.
    reviewed: Option<usize>,
    /// The frame on screen is not the one that should be.
    is_stale: bool,
}

fn frames_for(scan: &OpenScan, first: usize) -> Result<Frames> {
    let frames = scan.source.frames_from(first)?;
    frames.pin_for(scan.scanner.gpu());
    Ok(frames)
}

impl Player {
    /// A recording plays at once. A camera shows a preview until the user starts.
    pub fn new(scan: &OpenScan) -> Result<Self> {
        Ok(Self {
            frames: Some(frames_for(scan, 0)?),
            is_playing: !scan.is_live(),
            steps: 0,
            due: Instant::now(),
            last: None,
            reviewed: None,
            is_stale: false,
        })
    }

    /// Stops the capture thread.
    pub fn close(&mut self) {
        self.frames = None;
    }

    /// Takes frames from where `scan` has got to, unless they are coming already.
    pub fn open(&mut self, scan: &OpenScan) -> Result<()> {
        if self.frames.is_none() && !scan.origin.is_silent && !scan.has_ended {
            self.frames = Some(frames_for(scan, scan.position())?);
        }
        Ok(())
    }

    /// Forgets its place in a scan that has been replaced.
    pub fn forget_scan(&mut self) {
        self.steps = 0;
        self.last = None;
        self.reviewed = None;
        self.is_stale = true;
    }

    pub fn has_frames_left(&self) -> bool {
        self.frames.is_some()
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn reviewed(&self) -> Option<usize> {
        self.reviewed
    }

    /// Whether frames that come are scanned.
    pub fn is_scanning(&self) -> bool {
        self.frames.is_some() && self.reviewed.is_none() && (self.is_playing || self.steps > 0)
    }

    pub fn playback(&self) -> Playback {
        if self.frames.is_none() && self.reviewed.is_none() {
            Playback::Finished
        } else if self.is_playing {
            Playback::Playing
        } else {
            Playback::Paused
        }
    }

    /// What to wait for: a channel of frames, which is silent if none is wanted yet, and the time to look again.
    pub fn awaited(&self, scan: &OpenScan) -> (Receiver<Captured>, Option<Instant>) {
        let is_early = !scan.is_live() && self.is_scanning() && self.is_playing && Instant::now() < self.due;
        let wants_frame = scan.is_live() || (self.is_scanning() && !is_early);
        let frames = match &self.frames {
            Some(frames) if wants_frame => frames.receiver.clone(),
            _ => never(),
        };
        let waits = is_early || (self.is_playing && self.reviewed.is_some());
        (frames, waits.then_some(self.due))
    }

    pub fn set_playing(&mut self, is_playing: bool) {
        self.is_playing = is_playing;
    }

    /// At the end of a recording, it plays the frames again from the first.
    pub fn play(&mut self, scan: &OpenScan) {
        self.is_playing = true;
        self.last = None;
        if self.playback() == Playback::Finished && scan.position() > 0 {
            self.review(0, scan);
        }
    }

    pub fn pause(&mut self) {
        self.is_playing = false;
        self.steps = 0;
    }

    /// Pauses at the frame `index`, scanning up to it if need be.
    pub fn seek(&mut self, index: usize, scan: &OpenScan) {
        self.is_playing = false;
        self.steps = (index + 1).saturating_sub(scan.position());
        self.review(index, scan);
    }

    /// Pauses, and goes on by one frame.
    pub fn step(&mut self, scan: &OpenScan) {
        if let Some(index) = self.reviewed {
            self.seek(index + 1, scan);
        } else {
            self.is_playing = false;
            self.steps += 1;
            self.last = None;
        }
    }

    fn review(&mut self, index: usize, scan: &OpenScan) {
        if !scan.is_live() {
            let is_before_the_last = index + 1 < scan.position();
            self.reviewed = is_before_the_last.then_some(index);
            self.is_stale = true;
        }
    }

    /// Notes that a frame with this stamp is being scanned. Returns the time since the frame before.
    pub fn take_frame(&mut self, stamp_s: f64, speed: f64) -> Option<Duration> {
        self.steps = self.steps.saturating_sub(1);
        self.is_stale = false;
        self.keep_pace(stamp_s, speed)
    }

    /// Sets when the frame after one with this stamp is due. Returns the time since the frame before.
    pub fn keep_pace(&mut self, stamp_s: f64, speed: f64) -> Option<Duration> {
        let now = Instant::now();
        let last = self.last.replace(LastFrame { stamp_s, shown_at: now });
        let wait_s = last.map_or(0.0, |last| (stamp_s - last.stamp_s).clamp(0.0, MAX_WAIT_S));
        // A scanner that is behind does not hurry afterwards.
        self.due = (self.due + Duration::from_secs_f64(wait_s / speed)).max(now);
        last.map(|last| now - last.shown_at)
    }

    /// Plays on through frames that were scanned. Returns whether that has just reached the recording's end.
    pub fn advance_review(&mut self, scan: &OpenScan) -> bool {
        let Some(index) = self.reviewed else { return false };
        if !self.is_playing || Instant::now() < self.due {
            return false;
        }
        self.review(index + 1, scan);
        self.playback() == Playback::Finished
    }

    /// The index of the frame to put on screen, if that is not there already.
    pub fn take_frame_to_show(&mut self, scan: &OpenScan) -> Option<usize> {
        if !std::mem::take(&mut self.is_stale) {
            return None;
        }
        match self.reviewed {
            Some(index) => Some(index),
            None if scan.position() > 0 => Some(scan.position() - 1),
            None => self.has_frames_left().then_some(0),
        }
    }
}

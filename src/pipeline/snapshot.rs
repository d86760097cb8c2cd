//! What the scanner thread tells the viewer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::geometry::Pose;
use crate::mapping::{FeatureView, Outline};
use crate::source::camera::Camera;
use crate::source::recorder::Tally;
use crate::threads::locked;
use crate::tracking::Fit;
use crate::volume::View;
use crate::{Frame, Grade, Surface};

const MAX_MESSAGES: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Playback {
    #[default]
    Opening,
    Playing,
    Paused,
    /// The source has no more frames.
    Finished,
    /// The scanner thread has ended, and the last message says why.
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Message {
    /// Counts up from 1.
    pub number: usize,
    pub severity: Severity,
    pub text: String,
}

/// The state of a scan. Its large parts are shared, so it is cheap to clone.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub playback: Playback,
    pub device: String,
    /// The newest few.
    pub messages: Vec<Message>,
    pub exporting: bool,
    pub frame_count: Option<usize>,
    /// The live camera, if that is the source. Its controls and counts are its own.
    pub camera: Option<Arc<Camera>>,
    pub recording: Option<Tally>,
    pub scan: ScanState,
}

/// The part of a snapshot that a reset clears.
#[derive(Clone, Default)]
pub struct ScanState {
    pub frames: usize,
    pub skipped: usize,
    pub blocks: usize,
    pub grade: Option<Grade>,
    pub fit: Fit,
    pub frame_ms: f32,
    pub frames_per_second: f32,
    pub input: Option<Frame>,
    pub world_from_camera: Option<Pose>,
    pub outline: Arc<Outline>,
    /// A new volume is being fused.
    pub is_correcting: bool,
    /// While tracking is lost, a frame from just before.
    pub way_back: Option<Frame>,
    pub features: Option<Arc<FeatureView>>,
    pub raycast: Option<Arc<View>>,
    pub cloud: Option<Arc<Surface>>,
}

impl Snapshot {
    pub fn tell(&mut self, severity: Severity, text: String) {
        let number = self.messages.last().map_or(1, |last| last.number + 1);
        self.messages.push(Message { number, severity, text });
        self.messages.drain(..self.messages.len().saturating_sub(MAX_MESSAGES));
    }
}

/// Holds the latest snapshot. The lock is held only to change or clone it.
pub struct Mailbox {
    latest: Mutex<Snapshot>,
    taken: AtomicBool,
    wake: Box<dyn Fn() + Send + Sync>,
}

impl Mailbox {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { latest: Mutex::default(), taken: AtomicBool::new(true), wake: Box::new(wake) }
    }

    pub fn update(&self, change: impl FnOnce(&mut Snapshot)) {
        change(&mut locked(&self.latest));
        (self.wake)();
    }

    pub fn take(&self) -> Snapshot {
        self.taken.store(true, Ordering::Relaxed);
        locked(&self.latest).clone()
    }

    /// Whether the viewer has looked since this was last asked.
    pub fn was_taken(&self) -> bool {
        self.taken.swap(false, Ordering::Relaxed)
    }
}

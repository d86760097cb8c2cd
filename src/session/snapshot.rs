//! What the scanner thread tells the viewer.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use nalgebra::Vector3;

use crate::geometry::{ObjectBox, Pose};
use crate::map::{FeatureView, Outline};
use crate::model::evidence::Cell;
use crate::model::volume::{Guidance, Part, View};
use crate::odometry::Fit;
use crate::progress::Progress;
use crate::scanner::{Effort, STAGES};
use crate::source::live::Camera;
use crate::source::recorder::Tally;
use crate::store::Usage;
use crate::threads::locked;
use crate::{Config, Frame, Grade};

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
    pub source_name: PathBuf,
    /// Those that the scan runs with.
    pub config: Option<Arc<Config>>,
    /// Scanning or drawing has failed, as a device does.
    pub has_faulted: bool,
    /// The newest few.
    pub messages: Vec<Message>,
    /// What the scanner is busy with, other than frames.
    pub working: Option<Arc<Progress>>,
    /// Part of the surface is still to be extracted.
    pub is_behind: bool,
    pub can_undo: bool,
    /// What Undo brings back is not saved, and was not cleared on purpose.
    pub hides_unsaved: bool,
    /// An autosave that a crash left.
    pub recoverable: Option<PathBuf>,
    pub frame_count: Option<usize>,
    /// The live camera, if that is the source. Its controls and counts are its own.
    pub camera: Option<Arc<Camera>>,
    pub recording: Option<Tally>,
    pub scan: ScanState,
}

/// How one frame was scanned.
#[derive(Clone, Copy)]
pub struct Moment {
    /// In the source.
    pub index: usize,
    pub grade: Grade,
    pub fit: Fit,
    /// The length of the path after it.
    pub steps: usize,
    pub frame_ms: f32,
    pub stages_ms: Option<[f32; STAGES.len()]>,
}

/// The part of a snapshot that a reset clears.
#[derive(Clone, Default)]
pub struct ScanState {
    pub frames: usize,
    pub skipped: usize,
    /// The frame on screen, which is the last that was scanned unless the user has gone back.
    pub moment: Option<Moment>,
    pub is_review: bool,
    /// Every frame so far. It grows as the scan goes on.
    pub history: Arc<Mutex<Vec<Moment>>>,
    /// Frames' indices, and their distances in metres from the true path.
    pub errors: Arc<Vec<[f64; 2]>>,
    /// In radians a second.
    pub turn_rate: f64,
    /// In use by blocks, allocated for them, and allowed.
    pub device_bytes: [u64; 3],
    pub stored: Usage,
    pub voxel_m: Option<f32>,
    pub is_unsaved: bool,
    pub object: Option<ObjectBox>,
    /// Up to two points of a measurement.
    pub picks: Vec<Vector3<f32>>,
    pub effort: Effort,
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
    /// The surface. A part that has not changed is the same `Arc` as before.
    pub parts: Arc<Vec<Arc<Part>>>,
    /// The parts are of the finished model, which may have been moved.
    pub is_preview: bool,
    pub guidance: Option<Guidance>,
    /// The cell under the pointer.
    pub pointed: Option<Cell>,
}

impl Snapshot {
    pub fn has_frames(&self) -> bool {
        matches!(self.playback, Playback::Playing | Playback::Paused)
    }

    pub fn is_alive(&self) -> bool {
        self.has_frames() || self.playback == Playback::Finished
    }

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

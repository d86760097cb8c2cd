//! What the scanner thread tells the viewer.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use nalgebra::Isometry3;

use super::editor::{Editing, Preview};
use super::open_scan::Moment;
use crate::finish::plan::Plan;
use crate::geometry::{Mask, ObjectBox, Pose, Surface};
use crate::map::{FeatureView, Outline};
use crate::model::DeviceMemory;
use crate::model::evidence::Cell;
use crate::model::volume::{Guidance, Part, View};
use crate::odometry::Effort;
use crate::progress::Progress;
use crate::scanner::keepsake::Keepsake;
use crate::source::live::Camera;
use crate::source::recorder::Tally;
use crate::store::Usage;
use crate::threads::locked;
use crate::{Config, Error, Frame, Result};

const MAX_MESSAGES: usize = 20;

/// A plan without the user's corrections, or why there is none.
pub type FoundPlan = Arc<Result<Plan, String>>;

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
    /// Messages are numbered from 1 up.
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
    /// The settings that the scan runs with.
    pub config: Option<Arc<Config>>,
    /// Scanning or drawing has failed, as a device does.
    pub has_faulted: bool,
    /// The newest few messages.
    pub messages: Vec<Message>,
    /// What the scanner is busy with, other than frames.
    pub working: Option<Arc<Progress>>,
    /// Part of the surface is still to be extracted.
    pub is_behind: bool,
    pub can_undo: bool,
    /// What Undo brings back is not saved, and was not cleared on purpose.
    pub hides_unsaved: bool,
    /// An autosave that a crash left, or a scan that Undo had no room for.
    pub recoverable: Option<PathBuf>,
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
    /// The frame on screen, which is the last that was scanned unless the user has gone back.
    pub moment: Option<Moment>,
    pub is_review: bool,
    /// Every frame so far. It grows as the scan goes on.
    pub history: Arc<Mutex<Vec<Moment>>>,
    /// Frames' indices, and their distances in metres from the true path.
    pub errors: Arc<Vec<[f64; 2]>>,
    /// How fast the camera is turning, in radians a second.
    pub turn_rate: f64,
    pub device_memory: DeviceMemory,
    pub stored: Usage,
    pub voxel_m: Option<f32>,
    pub is_unsaved: bool,
    pub object: Option<ObjectBox>,
    /// The scan has edits, done or undone.
    pub has_recipe: bool,
    pub editing: Editing,
    pub plan: Option<FoundPlan>,
    /// A newer plan is being found.
    pub is_planning: bool,
    pub effort: Effort,
    pub frame_ms: f32,
    pub frames_per_second: f32,
    /// The images on screen.
    pub input: Option<Frame>,
    /// The part of `input` that was found to be moving.
    pub moving: Option<Arc<Mask>>,
    pub world_from_camera: Option<Pose>,
    pub outline: Arc<Outline>,
    /// The positions of the poses that came with the frames, in the model's world.
    pub given_path: Arc<Vec<[f32; 3]>>,
    /// A corrected model is being fused.
    pub is_correcting: bool,
    /// While tracking is lost, a frame from just before.
    pub way_back: Option<Frame>,
    pub features: Option<Arc<FeatureView>>,
    pub raycast: Option<Arc<View>>,
    /// The surface. A part that has not changed is the same `Arc` as before.
    pub parts: Arc<Vec<Arc<Part>>>,
    /// The parts are of the finished model, which may have been moved.
    pub preview: Option<Preview>,
    /// The model as a visitor to the kiosk gets it, and that for a printer. Each is empty if it could not be made.
    pub keepsake: Option<Arc<Keepsake>>,
    pub solid: Option<Arc<Surface>>,
    pub guidance: Option<Guidance>,
    /// The cell under the pointer.
    pub pointed: Option<Cell>,
}

impl ScanState {
    pub fn is_preview(&self) -> bool {
        self.preview.is_some()
    }

    /// The world of the parts from the scan's.
    pub fn placed_from_scan(&self) -> Isometry3<f32> {
        self.preview.unwrap_or_default().placed_from_scan
    }

    /// Whether y is known to point down in the world of the parts.
    pub fn is_upright(&self) -> bool {
        self.object.is_some() || self.preview.map_or(self.outline.is_upright, |preview| preview.is_upright)
    }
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

    pub fn tell(&self, severity: Severity, text: impl Into<String>) {
        self.update(|snapshot| snapshot.tell(severity, text.into()));
    }

    pub fn warn_of(&self, warnings: Vec<String>) {
        for warning in warnings {
            self.tell(Severity::Warning, warning);
        }
    }

    pub fn complain(&self, error: &Error) {
        if matches!(error, Error::Device(_) | Error::Thread(_)) {
            self.update(|snapshot| snapshot.has_faulted = true);
        }
        match error {
            Error::Cancelled => self.tell(Severity::Note, "Cancelled"),
            _ => self.tell(Severity::Error, error.to_string()),
        }
    }

    /// Shows `what` is being done while `work` runs, with its progress and a way to cancel it.
    pub fn working<T>(&self, what: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let progress = Progress::new(what);
        self.update(|snapshot| snapshot.working = Some(progress.clone()));
        let outcome = progress.watch(work);
        self.update(|snapshot| snapshot.working = None);
        outcome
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

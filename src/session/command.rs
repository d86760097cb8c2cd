//! What the viewer tells the scanner thread.

use std::path::PathBuf;

use nalgebra::Vector3;

use super::editor::Request;
use super::origin::Origin;
use crate::Config;
use crate::geometry::{Intrinsics, Pose};
use crate::map::features::Options;
use crate::model::evidence::Overlay;
use crate::scanner::exporting::Export;
use crate::scanner::planning::PlanExport;

/// What the viewer can ask of the scanner thread.
pub enum Command {
    Play,
    Pause,
    /// Pause, and scan one frame.
    Step,
    /// Pause at a frame of a recording.
    Seek(usize),
    /// Start a scan of another source, or with `None`, of this one with other settings.
    Load(Option<Origin>, Box<Config>),
    /// Take on those of these settings that can change during a scan.
    Adjust(Box<Config>),
    /// Reset, and keep nothing for Undo.
    Clear,
    /// Clear the model, and go back to the first frame.
    Reset,
    /// Bring back the scan that was reset or replaced.
    Undo,
    Save(PathBuf),
    /// Open a saved scan with its own settings.
    Open(PathBuf),
    /// Open a saved scan with the viewer's settings, to go on with it from the source.
    Resume(PathBuf),
    /// Open an autosave, or with `false`, delete it.
    Recover(PathBuf, bool),
    /// The user is quitting and does not want the scan.
    Abandon,
    /// Write what `scan` writes into a folder.
    ExportResults(PathBuf),
    /// Write the model with these options, finished by its recipe.
    ExportModel(PathBuf, Box<Export>),
    ExportPlan(PathBuf, PlanExport),
    /// Add a saved scan to this one.
    Join(PathBuf),
    /// Finish the model for a visitor to the kiosk, and show that until it changes.
    Keepsake {
        has_face: bool,
    },
    /// Close that model for a printer, if it is not closed already.
    CloseKeepsake,
    /// Fuse the kept frames again, with a voxel of this many metres.
    FuseAgain(f32),
    Edit(Request),
    /// Start recording to a file, or with `None`, stop.
    Record(Option<PathBuf>),
    /// Keep these things up to date in the snapshot from now on.
    Show(Shown),
}

/// Where a raycast is from.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Sensor,
    Free(Intrinsics, Pose),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Pace {
    /// A multiple of the recording's own rate. It is infinite for as fast as possible.
    pub speed: f64,
    /// Scan it again when it ends.
    pub loops: bool,
}

impl Default for Pace {
    fn default() -> Self {
        Self { speed: 1.0, loops: false }
    }
}

/// What the viewer is showing. The scanner computes and reads back nothing else.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shown {
    pub raycast: Option<Sight>,
    pub surface: bool,
    pub plan: bool,
    pub features: Option<Options>,
    /// What takes the place of the weight in the raycast and the surface.
    pub overlay: Overlay,
    /// Where the user is pointing: an origin and a direction.
    pub pointer: Option<[Vector3<f32>; 2]>,
    /// The time of each stage of a frame.
    pub stages: bool,
    /// The path's error against the truth.
    pub errors: bool,
    pub pace: Pace,
}

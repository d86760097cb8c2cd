//! The scanner thread, as the viewer sees it: commands go in, and the latest snapshot comes out.
//!
//! Neither direction waits for the scanner, so the window answers however slow or stuck that is.

mod autosave;
mod governor;
mod origin;
mod snapshot;
#[cfg(test)]
mod tests;
mod visitors;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::{Sender, bounded};
use nalgebra::Vector3;

use crate::finish::Finishing;
use crate::geometry::{Intrinsics, Pose};
use crate::map::features::Options;
use crate::model::evidence::Overlay;
use crate::scanner::Export;
use crate::threads::{Worker, guarded};
use crate::{Config, Result};
pub use origin::Origin;
use snapshot::Mailbox;
pub use snapshot::{Moment, Playback, ScanState, Severity, Snapshot};

const QUEUED_COMMANDS: usize = 64;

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
    /// Reset, with no undoing.
    Clear,
    /// Write the model among visitors' in a folder, which may hold this many bytes.
    Keep(PathBuf, u64, Finishing),
    /// Clear the model, and go back to the first frame.
    Reset,
    /// Bring back the scan that was reset or replaced.
    Undo,
    Save(PathBuf),
    /// Open a saved scan with its own settings, and with the viewer's.
    Open(PathBuf),
    Resume(PathBuf),
    /// Open an autosave, or with `false`, delete it.
    Recover(PathBuf, bool),
    /// The user is quitting and does not want the scan.
    Abandon,
    /// Write what `scan` writes into a folder.
    ExportResults(PathBuf),
    ExportModel(PathBuf, Export),
    /// Show the model with this finishing, until it changes.
    Preview(Finishing),
    /// With this voxel.
    FuseAgain(f32),
    /// Measure to where a ray, an origin and a direction, meets the model.
    Pick([Vector3<f32>; 2]),
    /// Start recording to a file, or with `None`, stop.
    Record(Option<PathBuf>),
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
    /// Times the recording's own rate; infinite for as fast as possible.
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
    pub features: Option<Options>,
    /// What takes the place of the weight in the raycast and the surface.
    pub overlay: Overlay,
    /// Where the user is pointing: an origin and a direction.
    pub pointer: Option<[Vector3<f32>; 2]>,
    /// The time of each stage, and the error against the truth.
    pub stages: bool,
    pub errors: bool,
    pub pace: Pace,
}

/// Dropping it stops the scanner and capture threads, once the commands already sent are done.
pub struct Pipeline {
    commands: Sender<Command>,
    mailbox: Arc<Mailbox>,
    _scanner: Worker,
}

impl Pipeline {
    /// Opens and scans the source on a new thread. `wake` is called after each new snapshot.
    pub fn start(origin: Origin, config: Config, wake: impl Fn() + Send + Sync + 'static) -> Result<Self> {
        let (commands, inbox) = bounded(QUEUED_COMMANDS);
        let mailbox = Arc::new(Mailbox::new(wake));
        let outbox = mailbox.clone();
        let scanner = Worker::spawn("scanner", move || {
            if let Err(error) = guarded("scanner", || worker::run(origin, &config, &inbox, &outbox)) {
                outbox.update(|snapshot| {
                    snapshot.playback = Playback::Failed;
                    snapshot.tell(Severity::Error, error.to_string());
                });
            }
        })?;
        Ok(Self { commands, mailbox, _scanner: scanner })
    }

    /// False if the scanner has failed, or is too far behind to take it.
    pub fn send(&self, command: Command) -> bool {
        self.commands.try_send(command).is_ok()
    }

    /// It has taken every command so far.
    pub fn is_listening(&self) -> bool {
        self.commands.is_empty()
    }

    pub fn latest(&self) -> Snapshot {
        self.mailbox.take()
    }
}

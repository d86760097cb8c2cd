//! A scan that is open, and the thread that works on it for the viewer.
//!
//! Commands go in, and the latest snapshot comes out. Neither direction waits for the scanner, so the window answers
//! however slow or stuck that is. The `scan` command has no thread, and uses an [`OpenScan`] directly.

mod autosave;
mod command;
mod editor;
mod governor;
mod handle;
mod open_scan;
mod origin;
mod planning;
mod player;
mod publish;
mod recording;
mod scans;
mod showing;
mod snapshot;
mod worker;

pub use command::{Command, Pace, Shown, Sight};
pub use editor::{Click, ClickTool, Request, SHAPING};
pub use handle::Pipeline;
pub use open_scan::{Moment, OpenScan};
pub use origin::Origin;
pub use snapshot::{FoundPlan, Playback, ScanState, Severity, Snapshot};

//! What the scanning process tells its supervisor: a line of JSON for each report, on its standard output.

use std::io::{Write, stdin, stdout};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::threads::detached;

/// This variable holds a `Handover`, and makes `--kiosk` the scanning process.
pub const HANDOVER_VARIABLE: &str = "DEPTHLOOM_KIOSK_HANDOVER";

/// The counts since the stand was opened. The supervisor keeps them through a restart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Counts {
    pub opened_s: f64,
    pub finished: usize,
    pub started_over: usize,
    pub links: usize,
    pub not_saved: usize,
    pub restarts: usize,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Handover {
    pub counts: Counts,
    /// How links begin, if they are served.
    pub base_url: Option<String>,
    /// The `[kiosk]` keys as the supervisor has them, since the user's file may have changed by a restart.
    pub settings: Vec<String>,
    /// The source that was chosen at the first start, when a camera that has failed since was still there.
    pub source: Option<PathBuf>,
    /// Why the scanning process was last started again.
    pub trouble: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub enum Report {
    /// The window is being drawn, and no driver is overdue.
    Alive(Counts),
    Source(PathBuf),
    Link(String),
    /// This will not answer again.
    Hung(String),
    Quit,
}

impl Handover {
    /// It is `None` in the supervisor.
    pub fn received() -> Option<Self> {
        serde_json::from_str(&std::env::var(HANDOVER_VARIABLE).ok()?).ok()
    }
}

pub fn send(report: Report) {
    if let Ok(line) = serde_json::to_string(&report) {
        // A driver may have left half a line. If the supervisor has gone, this process is about to end too.
        let _ = writeln!(stdout(), "\n{line}");
    }
}

/// The supervisor holds this process's standard input open for as long as it lives.
pub fn end_with_supervisor() -> Result<()> {
    let wait = || {
        let _ = std::io::copy(&mut stdin(), &mut std::io::sink());
        // An orderly exit runs the drivers' own handlers, which can hang or crash while other threads use them.
        #[cfg(unix)]
        let _ = nix::sys::signal::raise(nix::sys::signal::Signal::SIGKILL);
        std::process::exit(0);
    };
    detached("supervised", wait)
}

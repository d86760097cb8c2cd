//! Finding real recordings, which are not part of the project. `docs/performance.md` names them.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The recording `name` under `DEPTHLOOM_DATA`. If it is not there, says that the test is skipped.
pub fn data(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("DEPTHLOOM_DATA")
        .map(|root| Path::new(&root).join(name))
        .filter(|path| path.exists());
    if path.is_none() {
        // Straight to stderr, since the test runner hides what a passing test prints.
        writeln!(std::io::stderr(), "SKIPPED: {name} is not under DEPTHLOOM_DATA").unwrap();
    }
    path
}

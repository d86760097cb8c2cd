//! Ctrl-C. The first ends a command's frames early, so that it writes what it has. A second ends the process.

use std::sync::atomic::{AtomicBool, Ordering};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn interrupt() {
    if INTERRUPTED.swap(true, Ordering::Relaxed) {
        std::process::exit(130);
    }
}

pub fn has_come() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Call it before any thread starts.
///
/// The signals are blocked and waited for, not handled. While PoCL compiles, LLVM puts in a handler of its own,
/// which deletes the files that the compiler is writing.
#[cfg(unix)]
pub fn catch() -> anyhow::Result<()> {
    use nix::sys::signal::{SigSet, Signal};
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
    signals.thread_block()?;
    std::thread::Builder::new().spawn(move || {
        while signals.wait().is_ok() {
            interrupt();
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub fn catch() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(interrupt)?)
}

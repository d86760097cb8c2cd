//! Ctrl-C, a request to terminate, and the closing of the terminal. Each asks the program to keep what it has and
//! end. A second Ctrl-C ends it at once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::threads::locked;
use crate::{Error, Result};

/// The status of a process that Ctrl-C has ended, by the shells' convention.
const INTERRUPTED_STATUS: i32 = 130;

static HAS_COME: AtomicBool = AtomicBool::new(false);
static WAKE: Mutex<Option<Box<dyn Fn() + Send>>> = Mutex::new(None);

/// It is never true unless [`catch`] was called.
pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}

/// For a thread that sleeps, and so would not look.
pub fn wake_with(wake: impl Fn() + Send + 'static) {
    *locked(&WAKE) = Some(Box::new(wake));
}

fn ask_to_end() {
    HAS_COME.store(true, Ordering::Relaxed);
    if let Some(wake) = &*locked(&WAKE) {
        wake();
    }
}

fn interrupt() {
    if has_come() {
        std::process::exit(INTERRUPTED_STATUS);
    }
    ask_to_end();
}

fn cannot_catch(cause: impl std::fmt::Display) -> Error {
    Error::Thread(format!("cannot listen for Ctrl-C: {cause}"))
}

/// Call it before any thread starts.
///
/// The signals are blocked and waited for, not handled. While PoCL compiles, LLVM puts in a handler of its own,
/// which deletes the files that the compiler is writing.
#[cfg(unix)]
pub fn catch() -> Result<()> {
    use nix::sys::signal::{SigSet, Signal};
    let mut signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    signals.thread_block().map_err(cannot_catch)?;
    if ignores_hang_up() {
        signals.remove(Signal::SIGHUP);
    }
    let wait = move || {
        while let Ok(signal) = signals.wait() {
            // A closing terminal sends this more than once, and the second must not cut the saving short.
            if signal == Signal::SIGHUP {
                ask_to_end();
            } else {
                interrupt();
            }
        }
    };
    std::thread::Builder::new().spawn(wait).map_err(cannot_catch)?;
    Ok(())
}

/// Whether the program was started to outlive its terminal, as by `nohup`.
#[cfg(unix)]
#[expect(unsafe_code, reason = "a signal's disposition can be read only through the C library")]
fn ignores_hang_up() -> bool {
    use nix::libc;
    // SAFETY: a `sigaction` of zeros is valid, and with a null new action the call only writes the old one into it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
pub fn catch() -> Result<()> {
    ctrlc::set_handler(interrupt).map_err(cannot_catch)
}

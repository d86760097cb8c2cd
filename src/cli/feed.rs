//! Feeding a source's frames to a command, with a progress bar, warnings and Ctrl-C.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use indicatif::{ProgressBar, ProgressStyle};

use super::say;
use crate::scanner::Run;
use crate::source::Captured;
use crate::{Config, Frame, Result, Source};

/// After so many warnings about single frames, the rest are only counted.
const MAX_WARNINGS: usize = 10;
/// How soon Ctrl-C is noticed while no frame comes.
const POLL: Duration = Duration::from_millis(100);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn interrupt() {
    if INTERRUPTED.swap(true, Ordering::Relaxed) {
        std::process::exit(130);
    }
}

/// Makes Ctrl-C end the feed early. A second one ends the process. Call it before any thread starts.
///
/// The signals are blocked and waited for, not handled. While PoCL compiles, LLVM puts in a handler of its own,
/// which deletes the files that the compiler is writing.
#[cfg(unix)]
pub fn catch_interrupt() -> anyhow::Result<()> {
    use nix::sys::signal::{SigSet, Signal};
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
    signals.thread_block()?;
    std::thread::Builder::new().spawn(move || {
        std::iter::repeat_with(|| signals.wait()).map_while(Result::ok).for_each(|_| interrupt())
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub fn catch_interrupt() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(interrupt)?)
}

/// Opens a source and prints its notes.
pub fn open(name: &Path, config: &Config) -> Result<Source> {
    let source = Source::open(name, config)?;
    source.notes().iter().for_each(|note| say(&format!("note: {note}")));
    Ok(source)
}

/// Gives each frame to `take`, which returns a word for the progress bar. Returns what happened until the
/// end, and the error if one ended it.
pub fn feed(source: &Source, mut take: impl FnMut(&Frame) -> Result<&'static str>) -> (Run, Result<()>) {
    let (started, mut run, mut warnings) = (Instant::now(), Run::default(), 0);
    let bar = progress_bar(source.frame_count());
    let mut warn = |text: String| {
        warnings += 1;
        if warnings <= MAX_WARNINGS {
            let more = if warnings == MAX_WARNINGS { " (no more of these are shown)" } else { "" };
            bar.suspend(|| say(&format!("warning: {text}{more}")));
        }
    };
    let outcome = source.frames().and_then(|frames| {
        while !INTERRUPTED.load(Ordering::Relaxed) {
            match frames.receiver.recv_timeout(POLL) {
                Ok(Captured::Frame(frame)) => {
                    bar.set_message(take(&frame)?);
                    bar.inc(1);
                }
                Ok(Captured::Skipped(error)) => {
                    run.skipped += 1;
                    bar.inc(1);
                    warn(format!("skipped a frame: {error}"));
                }
                Ok(Captured::Warning(text)) => warn(text),
                Ok(Captured::Failed(error)) => return Err(error),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
        run.interrupted = true;
        Ok(())
    });
    bar.finish_and_clear();
    run.dropped = source.camera().map_or(0, |camera| camera.dropped.load(Ordering::Relaxed));
    (Run { elapsed: started.elapsed(), ..run }, outcome)
}

fn progress_bar(frames: Option<usize>) -> ProgressBar {
    let (bar, template) = match frames {
        Some(count) => (ProgressBar::new(count as u64), "{bar:36} {pos}/{len} frames, {eta} left  {msg}"),
        None => (ProgressBar::no_length(), "{spinner} {pos} frames, {elapsed}; Ctrl-C ends  {msg}"),
    };
    bar.with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()))
}

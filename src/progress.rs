//! How far long work has got, and stopping it from another thread.
//!
//! Work belongs to the thread that does it, so its loops report here without a handle passed down to each.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use crate::threads::{guarded, on_all_cores, spare_cores};
use crate::{Error, Result};

thread_local! {
    static WATCHED: RefCell<Option<Arc<Progress>>> = const { RefCell::new(None) };
    /// The part of the whole that this thread's reports are shares of.
    static SPAN: Cell<[f32; 2]> = const { Cell::new([0.0, 1.0]) };
}

pub struct Progress {
    pub what: &'static str,
    /// These are the bits of an `f32`, which has no atomic type.
    share_bits: AtomicU32,
    is_cancelled: AtomicBool,
}

impl Progress {
    pub fn new(what: &'static str) -> Arc<Self> {
        Arc::new(Self { what, share_bits: AtomicU32::new(0), is_cancelled: AtomicBool::new(false) })
    }

    /// How much of the pass that is under way is done, from 0 to 1. Some work has several passes.
    pub fn share(&self) -> f32 {
        f32::from_bits(self.share_bits.load(Relaxed))
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// Runs `work`, which fails with `Error::Cancelled` at its next report after a cancellation.
    pub fn watch<T>(self: &Arc<Self>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let outer = WATCHED.replace(Some(self.clone()));
        let outer_span = SPAN.replace([0.0, 1.0]);
        let outcome = guarded("worker", work);
        SPAN.set(outer_span);
        WATCHED.set(outer);
        outcome.map_err(|error| if self.is_cancelled.load(Relaxed) { Error::Cancelled } else { error })
    }
}

/// Reports the progress of this thread's work, and fails if it has been cancelled. So call it only where the
/// work can stop without harm.
pub fn reached(done: usize, total: usize) -> Result<()> {
    WATCHED.with_borrow(|watched| {
        let Some(progress) = watched else { return Ok(()) };
        let share = in_span(done as f32 / total.max(1) as f32);
        progress.share_bits.store(share.to_bits(), Relaxed);
        if progress.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    })
}

fn in_span(share: f32) -> f32 {
    let [start, end] = SPAN.get();
    start + share * (end - start)
}

/// Runs `work`, whose own reports then fill only `span` of the progress.
pub fn stage<T>(span: Range<f32>, work: impl FnOnce() -> T) -> T {
    let outer = SPAN.replace([span.start, span.end].map(in_span));
    let result = work();
    SPAN.set(outer);
    result
}

/// Like [`on_all_cores`], but it reports its progress, and can be cancelled.
pub fn on_all_cores_watched<T: Send>(
    count: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let batch = 8 * (spare_cores() + 1);
    let mut results = Vec::with_capacity(count);
    for first in (0..count).step_by(batch) {
        reached(first, count)?;
        results.extend(on_all_cores(batch.min(count - first), |index| work(first + index))?);
    }
    Ok(results)
}

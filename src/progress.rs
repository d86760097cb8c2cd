//! How far long work has got, and stopping it from another thread.
//!
//! Work belongs to the thread that does it, so its loops report here without a handle passed down to each.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use crate::threads::guarded;
use crate::{Error, Result};

thread_local! {
    static WATCHED: RefCell<Option<Arc<Progress>>> = const { RefCell::new(None) };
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
        let outcome = guarded("worker", work);
        WATCHED.set(outer);
        outcome.map_err(|error| if self.is_cancelled.load(Relaxed) { Error::Cancelled } else { error })
    }
}

/// Reports the progress of this thread's work, and fails if it has been cancelled. So call it only where the
/// work can stop without harm.
pub fn reached(done: usize, total: usize) -> Result<()> {
    WATCHED.with_borrow(|watched| {
        let Some(progress) = watched else { return Ok(()) };
        let share = done as f32 / total.max(1) as f32;
        progress.share_bits.store(share.to_bits(), Relaxed);
        if progress.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    })
}

//! Pinned copies of the images that will be uploaded next.
//!
//! Copying an image into pinned memory takes several times as long as its upload. So the thread that delivers frames
//! does that, while the scanner is at work on an earlier one.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, Weak};

use ocl_core::{CommandQueue, Context, Mem};

use super::pinned::Pinned;
use crate::Result;
use crate::threads::locked;

/// This holds the two images of each frame that waits for the scanner, and of a few that it has had.
const SLOTS: usize = 20;

/// What holds an image's bytes. While it lives and has a weak reference, they can neither change nor move.
pub type Owner = Weak<dyn Send + Sync>;

struct Copy {
    pinned: Pinned,
    owner: Owner,
    /// The address and the length of the original.
    original: [usize; 2],
}

fn span_of(bytes: &[u8]) -> [usize; 2] {
    [bytes.as_ptr().addr(), bytes.len()]
}

#[derive(Default)]
pub struct Pins {
    slots: [Mutex<Option<Copy>>; SLOTS],
    added: AtomicUsize,
}

impl Pins {
    /// Replaces the oldest copy with one of `bytes`.
    pub fn add(&self, owner: Owner, bytes: &[u8], context: &Context, queue: &CommandQueue) -> Result<()> {
        let mut slot = locked(&self.slots[self.added.fetch_add(1, Ordering::Relaxed) % SLOTS]);
        let pinned = Pinned::copy_of(bytes, slot.take().map(|old| old.pinned), context, queue)?;
        *slot = Some(Copy { pinned, owner, original: span_of(bytes) });
        Ok(())
    }

    /// Starts to upload the copy of `bytes`. Returns false if there is none.
    pub fn upload(&self, bytes: &[u8], queue: &CommandQueue, target: &Mem) -> Result<bool> {
        // A slot that is busy is being filled with a later image.
        for mut slot in self.slots.iter().filter_map(|slot| slot.try_lock().ok()) {
            if let Some(copy) = slot.as_mut()
                && copy.original == span_of(bytes)
                && copy.owner.strong_count() > 0
            {
                copy.pinned.upload(queue, target)?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

//! A colour image at its full size, where the source shrank it for scanning.

use std::fmt;
use std::sync::Arc;

use crate::Result;

/// It is read only if it is wanted, which few are.
#[derive(Clone)]
pub struct Photograph {
    pub size: [usize; 2],
    /// This gives the image as a JPEG file.
    pub read: Arc<dyn Fn() -> Result<Vec<u8>> + Send + Sync>,
}

impl fmt::Debug for Photograph {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Photograph({:?})", self.size)
    }
}

/// Frames are told apart by their shrunk images, so nothing is read for this.
impl PartialEq for Photograph {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size
    }
}

/// A frame has always been safe to use after a panic, and reading a photograph changes nothing in it.
impl std::panic::UnwindSafe for Photograph {}
impl std::panic::RefUnwindSafe for Photograph {}

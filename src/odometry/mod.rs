//! Where is the camera?

mod alignment;
mod motion;
pub mod prepare;
mod track;

pub use alignment::{
    Alignment, Fit, Grade, MAX_THUMBNAIL_PIXELS, PairAligner, Raycast, Raycaster, Starts, Thumbnail, Tracker,
};
pub use motion::Motion;
pub use track::{Track, Verdict};

//! Poses from outside: reading their files, giving one to each frame, and checking them against the depth.
//!
//! Every pose is `world_from_camera`, in metres, of a camera with x right, y down and z forward.

pub mod check;
mod columns;
mod file;
mod folder;
mod form;
mod list;
mod matching;
mod numbers;
#[cfg(test)]
mod tests;

pub use file::read;
pub use form::{Axes, Form, UNITS};
pub use list::{Key, PoseList};
pub use matching::{Frames, Matched, match_to};

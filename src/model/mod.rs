//! What is there?
//!
//! [`Model`] holds one fragment's surface: a volume of voxels and the evidence of the rays that crossed it, both
//! in blocks that are paged to and from the device. A [`Rebuild`] makes another model from kept frames.

pub mod blocks;
pub mod evidence;
mod owner;
mod rebuild;
pub mod volume;

pub use owner::{DeviceMemory, Layer, Model};
pub use rebuild::{Rebuild, Turn};

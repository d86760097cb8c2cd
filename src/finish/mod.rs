//! Turning a raw surface into a result: cleaning, levelling, closing and texturing it.

mod clean;
mod decimate;
mod field;
mod finishing;
mod holes;
mod level;
mod neighbours;
mod pick;
mod solid;
#[cfg(test)]
mod tests;
mod texture;

pub use finishing::Finishing;
pub use neighbours::{MAX_NEIGHBOURS, Neighbours};
pub use pick::pick;
pub use texture::{Photo, Texture};

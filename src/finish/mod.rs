//! Turning a raw surface into a result: cutting, cleaning, placing, closing, texturing and measuring it.

mod adjacency;
mod clean;
mod collapse;
mod cuts;
mod decimate;
mod field;
mod finishing;
mod holes;
mod level;
mod measure;
mod neighbours;
mod options;
mod placing;
pub mod plan;
mod print;
mod recipe;
mod snap;
mod solid;
#[cfg(test)]
mod tests;
mod texture;

pub use cuts::{CropBox, Cut, Region};
pub use finishing::{Finishing, Setting, Shaped};
pub use level::above_table;
pub use measure::{Kind, MAX_NAME_CHARS, Measurement};
pub use neighbours::{MAX_NEIGHBOURS, Neighbours};
pub use options::Choice;
pub use print::{HEIGHTS_MM, on_the_bed};
pub use recipe::{Choices, Edit, Recipe, Step};
pub use snap::{Snap, Spot, Surroundings, hit};
pub use texture::{MAX_ATLAS_SIDE, Photo, Textured};

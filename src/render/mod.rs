//! Draws a model with wgpu and `assets/model.wgsl`, for the window and for files.
//!
//! The model goes into a colour and a depth layer. A second pass darkens its creases, puts the floor behind it and
//! averages the samples. All of it is offscreen, so a view that has not changed costs nothing.

mod coarse;
mod context;
mod film;
mod look;
mod model;
mod orbit;
mod picture;
mod pipelines;
mod renderer;
mod shot;

pub use film::Film;
pub use look::{COLOUR_MAP, Look, Scale, Shading};
pub use model::{Chunk, Model};
pub use orbit::{Eye, Ground, Orbit};
pub use picture::Picture;
pub use renderer::Renderer;
pub use shot::Shot;

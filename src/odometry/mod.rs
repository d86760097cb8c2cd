//! Where is the camera?
//!
//! [`Odometry`] prepares each frame on the device, aligns it to a raycast of the model, and keeps the camera's
//! track. It knows the model and the map only by the questions in [`Surroundings`] and [`Recall`]. What it hands
//! on are values: a [`Prior`], a [`View`] and a [`Placed`].

mod alignment;
mod finding;
mod given;
mod gyro;
mod masking;
mod motion;
mod owner;
mod placed;
pub mod prepare;
mod prior;
mod search;
mod stages;
mod starting;
mod track;
mod view;
mod weighing;

pub use alignment::{Fit, Grade, MAX_THUMBNAIL_PIXELS, PairAligner, Raycast, Raycaster, Starts, Thumbnail};
pub use owner::Odometry;
pub use placed::{Continuity, Placed};
pub use prior::Prior;
pub use search::{Candidates, Recall, Search, Surroundings};
pub use stages::Effort;
pub use track::Reach;
pub use view::{Limits, Observation, View};

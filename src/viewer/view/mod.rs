//! The 3D view, and what is drawn over it.

mod advice;
mod bench;
mod canvas;
mod cards;
mod crop;
mod frame_images;
mod marks;
mod matches;
mod model;
mod plan;
mod raycast;
mod rig;
mod stage;
mod steering;
mod tools;
mod way_back;

pub use advice::{Advice, Tip};
pub use canvas::Graphics;
pub use frame_images::{Facing, FrameImages, colour_texture};
pub use marks::Marks;
pub use matches::{INLIER, MatchesView, OUTLIER};
pub use model::ModelView;
pub use plan::PlanTool;
pub use raycast::RaycastView;
pub use stage::{Scene, Stage};
pub use tools::Tool;
pub use way_back::WayBack;

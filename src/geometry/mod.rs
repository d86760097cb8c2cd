//! Cameras, poses and frames.
//!
//! Lengths are metres. A camera looks along +z with x right and y down, and the centre of the top-left
//! pixel is (0, 0). A pose is named for what it maps: `world_from_camera * point_in_camera`.

mod camera;
mod frame;
mod pose;
mod trajectory;

pub use camera::{Calibration, ColourCamera, Intrinsics, check_image_size};
pub use frame::{Colour, Depth, Frame, Image};
pub use pose::{Pose, scaled_motion};
pub use trajectory::{StampedPose, write_trajectory};

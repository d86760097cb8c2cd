//! Cameras, poses and frames.
//!
//! Lengths are metres. A camera looks along +z with x right and y down, and the centre of the top-left
//! pixel is (0, 0). A pose is named for what it maps: `world_from_camera * point_in_camera`.

mod calibration;
mod camera;
pub mod cases;
mod distortion;
pub mod estimate;
mod extent;
mod frame;
mod inertial;
mod mask;
pub mod moving;
mod object;
pub mod optics;
mod photograph;
mod plane;
mod pose;
mod quantile;
mod sensor_kind;
mod supplied;
mod surface;
mod table;
mod texture;
mod trajectory;
mod units;

pub use calibration::{Calibration, ColourCamera};
pub use camera::{Intrinsics, check_image_size};
pub use distortion::Distortion;
pub use extent::Extent;
pub use frame::{Colour, Depth, Frame, Image};
pub use inertial::{Imu, Reading};
pub use mask::Mask;
pub use object::ObjectBox;
pub use photograph::Photograph;
pub use plane::{Plane, moved_point};
pub use pose::{GRAVITY_M_S2, Pose, body_from_optical, down_from, pose_from_columns, scaled_motion};
pub use quantile::quantile;
pub use sensor_kind::SensorKind;
pub use supplied::Pinhole;
pub use surface::{Surface, SurfacePoint, renumber};
pub use table::Table;
pub use texture::Texture;
pub use trajectory::{StampedPose, encode_trajectory};
pub use units::{INCH_M, Units};

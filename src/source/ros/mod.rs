//! What ROS 1 bags, ROS 2 bags and librealsense's recordings have in common, whichever container holds them.
//!
//! A [`Container`] lists a file's topics and messages. From there on, choosing the topics, reading the calibration
//! and decoding the images are the same for all, and for the messages that a bridge sends. The recorder writes the same `messages`.

mod bag;
pub mod chunked;
mod clock;
mod extras;
mod heard;
mod images;
mod inertial;
mod listening;
pub mod messages;
mod open;
mod player;
mod pose_topics;
mod realsense;
mod receiver;
mod rig;
mod rvl;
mod serialisation;
mod stamps;
mod standard;
#[cfg(test)]
mod tests;
mod tf;
mod topics;

pub use bag::{Entry, Part, Store, Topic};
pub use extras::{CONFIDENCE_OF_KEY, POSE_OF_KEY, SENSOR_KEY};
pub use heard::Heard;
pub use listening::{is_worth_sampling, likeliest_images, unknown_poses};
pub use open::{BagFile, Container, open_file, open_files};
pub use receiver::Receiver;
pub use serialisation::{Serialisation, encode_cdr};
pub use standard::{ESTIMATED_KEY, GRAVITY_TOPIC, UNIT_KEY};

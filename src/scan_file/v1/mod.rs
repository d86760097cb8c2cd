//! Version 1 of the two JSON records.

mod convert;
mod schema;

pub use convert::{edge_from_file, edge_to_file, from_file, pose_from_file, pose_to_file, to_file};
pub use schema::{Edge, Manifest, Mapping, Pose};

//! The formats in which a recording is one file. Each has a row in the table in `formats.rs`.

pub mod kinect;
pub mod klg;
pub mod mcap;
pub mod oni;
mod plain_frames;
pub mod ros1_bag;
pub mod sens;
pub mod sqlite;
#[cfg(test)]
mod tests;

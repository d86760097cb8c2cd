//! The formats in which a recording is a folder, each with a row in the table in `formats.rs`, and what their
//! readers can share.

pub mod bag_folder;
mod calibration_files;
mod folder;
mod image_files;
pub mod image_folder;
mod lines;

//! Folders of depth and colour images, in the layouts of the public data sets.

mod calibration;
mod layout;
mod lists;
mod names;
mod published;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::folder::Folder;
use super::image_files::listing;
use crate::Result;
use crate::config::SourceSettings;
use crate::geometry::Distortion;
use crate::source::contents::Contents;
use layout::{Layout, Sequence};

pub fn holds_images(path: &Path) -> bool {
    Folder::read(path).is_ok_and(|folder| find_sequence(&folder).is_ok())
}

pub fn open(path: &Path, _settings: &SourceSettings) -> Result<Contents> {
    let folder = Folder::read(path)?;
    let sequence = find_sequence(&folder)?;
    let cameras = calibration::find(&folder, &sequence);
    let Sequence { layout, files } = sequence;
    Ok(Contents {
        format: if layout == Layout::Listed { "folder with lists" } else { "folder of images" },
        depth: listing(&files.depth, path),
        colour: listing(&files.colour, path),
        streams: Box::new(files),
        depth_camera: cameras.depth,
        depth_distortion: Distortion::None,
        depth_unit_m: cameras.depth_unit_m,
        colour_camera: cameras.colour,
        notes: Vec::new(),
        warnings: Vec::new(),
        lost_frames: 0,
    })
}

/// A folder's lists give its images if it has any, and otherwise the files' names do.
fn find_sequence(folder: &Folder) -> Result<Sequence> {
    match lists::find_sequence(folder)? {
        Some(sequence) => Ok(sequence),
        None => names::find_sequence(folder),
    }
}

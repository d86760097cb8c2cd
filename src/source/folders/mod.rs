//! The formats in which a recording is a folder, each with a row in the table in `formats.rs`, and what their
//! readers can share.

pub mod bag_folder;
mod calibration_files;
mod folder;
mod image_files;
pub mod image_folder;
pub mod infinitam;
pub mod lines;
pub mod nested;
pub mod phones;
mod roles;
pub mod stamps;

use std::path::{Path, PathBuf};

pub use folder::Folder;

use super::truth;

/// Lists the files that the recording in exactly this folder is made of: images or bags, lists, calibration and
/// true poses. It decodes no image, and the list is empty if the folder is no recording.
pub(crate) fn files_of(folder: &Path) -> Vec<PathBuf> {
    let mut files = image_folder::files(folder).unwrap_or_default();
    files.extend(bag_folder::files(folder));
    files.extend(phones::files(folder));
    if !files.is_empty() {
        files.extend(truth::LISTS.iter().map(|name| folder.join(name)).filter(|path| path.is_file()));
    }
    files.sort();
    files.dedup();
    files
}

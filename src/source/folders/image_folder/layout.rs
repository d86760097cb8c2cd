//! The ways in which data sets arrange their images.

use std::path::PathBuf;

use crate::source::folders::image_files::ImageFiles;

/// The layout decides which data set's conventions apply where the folder is silent.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// The folder has `depth.txt` and `rgb.txt`, or `associations.txt`, with times.
    Listed,
    /// Files such as `frame-000000.depth.png` and `frame-000000.color.png` lie side by side.
    Flat,
    /// The folder has `depth/` beside `color/`, `rgb/` or `image/`, or lists that are not TUM's.
    Subfolders,
}

/// What the user should be told, as in `Contents`.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// A folder's images, and the layout in which they were found.
pub struct Sequence {
    pub layout: Layout,
    pub files: ImageFiles,
    /// These are the lists that were read, and the images that could have been chosen instead.
    pub other_files: Vec<PathBuf>,
    pub remarks: Remarks,
}

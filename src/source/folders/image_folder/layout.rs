//! The ways in which data sets arrange their images.

use crate::source::folders::image_files::ImageFiles;

/// The layout decides which data set's conventions apply where the folder is silent.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// The folder has `depth.txt` and `rgb.txt`, or `associations.txt`.
    Listed,
    /// Files such as `frame-000000.depth.png` and `frame-000000.color.png` lie side by side.
    Flat,
    /// The folder has `depth/` beside `color/`, `rgb/` or `image/`.
    Subfolders,
}

/// A folder's images, and the layout in which they were found.
pub struct Sequence {
    pub layout: Layout,
    pub files: ImageFiles,
}

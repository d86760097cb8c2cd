//! The streams of a recording that has a file for each image.

use std::path::{Path, PathBuf};

use nalgebra::Vector3;

use crate::geometry::{Depth, Image};
use crate::source::contents::{Listing, NOMINAL_RATE_HZ, Streams};
use crate::source::truth::{self, Truth};
use crate::{Result, images};

pub struct ImageFile {
    pub stamp_s: f64,
    pub path: PathBuf,
}

/// The files of both streams, each in order of time.
pub struct ImageFiles {
    pub depth: Vec<ImageFile>,
    pub colour: Vec<ImageFile>,
    /// This is false if the stamps were made from the frames' order.
    pub has_times: bool,
    /// This is set where the list of true positions is not in the folder that the user gave.
    pub truth: Option<Truth>,
}

impl ImageFiles {
    pub fn new(depth: Vec<ImageFile>, colour: Vec<ImageFile>, has_times: bool) -> Self {
        Self { depth, colour, has_times, truth: None }
    }
}

/// Lists a stream's files. The stream is named after the first of them, relative to `root`.
pub fn listing(files: &[ImageFile], root: &Path) -> Listing {
    let name = match files.first() {
        Some(first) => {
            format!("{} and so on", first.path.strip_prefix(root).unwrap_or(&first.path).display())
        }
        None => String::new(),
    };
    Listing { name, stamps_s: files.iter().map(|file| file.stamp_s).collect() }
}

impl Streams for ImageFiles {
    fn depth(&self, index: usize) -> Result<Depth> {
        images::read(&self.depth[index].path, images::decode_any_depth)
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        images::read(&self.colour[index].path, images::decode_colour)
    }

    fn depth_file(&self, index: usize) -> Option<&Path> {
        Some(&self.depth[index].path)
    }

    fn true_position(&self, index: usize) -> Option<Vector3<f64>> {
        let file = &self.depth[index];
        match &self.truth {
            Some(truth) => truth.at(file.stamp_s),
            None => truth::position_beside(&file.path),
        }
    }

    fn assumed_times(&self) -> Option<String> {
        if self.has_times {
            return None;
        }
        Some(format!("the images have no times, so {NOMINAL_RATE_HZ} a second"))
    }
}

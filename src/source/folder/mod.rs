//! Folders of depth and colour images, in the layouts of the public data sets.

mod calibration;
mod listing;
mod names;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use super::recording::{Contents, Listing, Streams};
use crate::geometry::{Depth, Distortion, Image};
use crate::images;
use crate::{Error, Result};

/// Which data set's conventions apply where the folder is silent.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// `depth.txt` and `rgb.txt`, or `associations.txt`.
    Listed,
    /// `frame-000000.depth.png` beside `frame-000000.color.png`, and the like.
    Flat,
    /// `depth/` beside `color/`, `rgb/` or `image/`.
    Subfolders,
}

/// Image files with their stamps in seconds, in ascending order.
type Stamped = Vec<(f64, PathBuf)>;

struct Files {
    layout: Layout,
    /// False if the stamps were made from the frames' order.
    timed: bool,
    depth: Stamped,
    colour: Stamped,
}

impl Streams for Files {
    fn depth(&self, index: usize) -> Result<Depth> {
        images::read(&self.depth[index].1, images::decode_depth).map(Depth::Units)
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        images::read(&self.colour[index].1, images::decode_colour)
    }

    fn depth_file(&self, index: usize) -> Option<&Path> {
        Some(&self.depth[index].1)
    }

    fn assumed_times(&self) -> Option<String> {
        (!self.timed).then(|| format!("the images have no times, so {} a second", super::NOMINAL_RATE_HZ))
    }
}

pub fn open(path: &Path) -> Result<Contents> {
    let folder = Folder::read(path)?;
    let files = match listing::files(&folder)? {
        Some(files) => files,
        None => names::files(&folder)?,
    };
    let found = calibration::find(&folder, &files);
    let listing = |files: &Stamped| Listing {
        name: files
            .first()
            .map(|file| file.1.strip_prefix(path).unwrap_or(&file.1).display().to_string() + " and so on")
            .unwrap_or_default(),
        stamps_s: files.iter().map(|file| file.0).collect(),
    };
    Ok(Contents {
        format: if files.layout == Layout::Listed { "folder with lists" } else { "folder of images" },
        depth: listing(&files.depth),
        colour: listing(&files.colour),
        depth_distortion: Distortion::None,
        streams: Box::new(files),
        depth_camera: found.depth_camera,
        depth_unit_m: found.depth_unit_m,
        colour_camera: found.colour_camera,
        warnings: Vec::new(),
    })
}

/// A folder's entries under their lower-case names, without the hidden ones that systems leave.
struct Folder {
    path: PathBuf,
    entries: Vec<(String, PathBuf)>,
}

impl Folder {
    fn read(path: &Path) -> Result<Self> {
        let mut entries = Vec::new();
        for entry in std::fs::read_dir(path).map_err(Error::io("list", path))? {
            let entry = entry.map_err(Error::io("list", path))?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            entries.extend((!name.starts_with('.')).then(|| (name, entry.path())));
        }
        entries.sort();
        Ok(Self { path: path.to_owned(), entries })
    }

    /// The first of `names` that is there, in any case.
    fn find(&self, names: &[&str]) -> Option<&Path> {
        let found = names
            .iter()
            .find_map(|name| self.entries.binary_search_by(|entry| entry.0.as_str().cmp(name)).ok());
        found.map(|index| self.entries[index].1.as_path())
    }

    fn subfolder(&self, names: &[&str]) -> Result<Option<Self>> {
        self.find(names).filter(|path| path.is_dir()).map(Self::read).transpose()
    }
}

/// The lines of a text file that hold data, numbered from 1, without `#` comments.
fn data_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.chars().all(is_separator) && !line.starts_with('#'))
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';')
}

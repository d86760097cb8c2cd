//! Folders of depth and colour images, in the layouts of the public data sets and of people's own scripts.
//!
//! `lists` or else `names` finds the images and their times, and `calibration` their cameras and unit.

mod calibration;
mod calibration_search;
mod groups;
mod layout;
mod list_lines;
mod list_times;
mod lists;
mod name_times;
mod names;
mod numbered;
mod pairing;
mod published;
mod series;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::image_files::{ImageFile, listing};
use crate::config::SourceSettings;
use crate::geometry::Depth;
use crate::source::contents::{Contents, Stream};
use crate::source::truth;
use crate::{Result, images};
use layout::{Layout, Remarks, Sequence};
use names::Probe;

/// This stands in for [`decodes`] where it does not matter which of several series is chosen.
const ANY_IMAGE: Probe = |_, _| true;
/// The search for a depth image that can be read tries about this many, spread over the recording.
const SAMPLE_TRIES: usize = 16;

pub fn holds_images(path: &Path) -> bool {
    Folder::read(path).is_ok_and(|folder| find_sequence(&folder, ANY_IMAGE).is_ok())
}

/// Whether a folder has a list of depth images, even one that cannot be read.
pub fn holds_a_list(path: &Path) -> bool {
    Folder::read(path).is_ok_and(|folder| lists::find_sequence(&folder).transpose().is_some())
}

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    open_below(path, path, settings)
}

/// Opens the recording at `path`, whose calibration may be in any folder from there up to `root`.
pub fn open_below(root: &Path, path: &Path, settings: &SourceSettings) -> Result<Contents> {
    let folder = Folder::read(path)?;
    let mut sequence = find_sequence(&folder, decodes)?;
    let found = calibration_search::cameras(root, &folder, &sequence);
    let sample = sample(&sequence.files.depth);
    let cameras = calibration::settle(&folder, &mut sequence, found, sample.as_ref());
    let Sequence { layout, mut files, remarks: Remarks { notes, mut warnings }, .. } = sequence;
    // Doubts about what the user has overruled are of no concern.
    warnings.retain(|warning| settings.colour || !warning.ends_with(pairing::REMEDY));
    warnings.retain(|warning| settings.intrinsics.is_empty() || !warning.ends_with(calibration::REMEDY));
    if root != path {
        files.truth = truth::Truth::listed_in(path);
    }
    Ok(Contents {
        format: if layout == Layout::Listed { "folder with lists" } else { "folder of images" },
        depth: listing(&files.depth, root),
        colour: listing(&files.colour, root),
        streams: Box::new(files),
        depth_camera: cameras.depth,
        depth_distortion: cameras.depth_distortion,
        depth_unit_m: cameras.depth_unit_m,
        colour_camera: cameras.colour,
        notes,
        warnings,
        lost_frames: 0,
    })
}

/// Lists the files that the recording in this folder is made of, without decoding an image.
pub fn files(path: &Path) -> Option<Vec<PathBuf>> {
    let folder = Folder::read(path).ok()?;
    let sequence = find_sequence(&folder, ANY_IMAGE).ok()?;
    let mut paths: Vec<PathBuf> = match calibration_search::cameras(path, &folder, &sequence) {
        Ok(found) => found.into_iter().map(|found| found.path).collect(),
        Err(crate::Error::Input { path, .. }) => vec![path],
        Err(_) => Vec::new(),
    };
    let Sequence { files, other_files, .. } = sequence;
    paths.extend(files.depth.iter().map(|file| truth::file_beside(&file.path)).filter(|path| path.is_file()));
    paths.extend(files.depth.into_iter().chain(files.colour).map(|file| file.path));
    paths.extend(other_files);
    Some(paths)
}

/// A folder's lists give its images if it has any, and otherwise the files' names do.
fn find_sequence(folder: &Folder, probe: Probe) -> Result<Sequence> {
    match lists::find_sequence(folder)? {
        Some(sequence) => Ok(sequence),
        None => names::find_sequence(folder, probe),
    }
}

fn decodes(stream: Stream, path: &Path) -> bool {
    match stream {
        Stream::Depth => images::read(path, images::decode_any_depth).is_ok(),
        Stream::Colour => images::read(path, images::decode_colour).is_ok(),
    }
}

/// Reads one depth image, whose type and size say how to understand the calibration.
fn sample(files: &[ImageFile]) -> Option<Depth> {
    let mut spread = files.iter().step_by(files.len() / SAMPLE_TRIES + 1);
    spread.find_map(|file| images::read(&file.path, images::decode_any_depth).ok())
}

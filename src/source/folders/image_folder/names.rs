//! Folders with no list, where the files' names give their order and sometimes their times.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::path::PathBuf;

use super::layout::{Layout, Sequence};
use crate::images::is_image_name;
use crate::source::contents::NOMINAL_RATE_HZ;
use crate::source::folders::folder::{Entry, Folder};
use crate::source::folders::image_files::{ImageFile, ImageFiles};
use crate::{Error, Result};

const DEPTH_FOLDERS: &[&str] = &["depth", "depths", "depth_images", "depth_frames"];
const COLOUR_FOLDERS: &[&str] =
    &["color", "colour", "rgb", "image", "images", "color_images", "color_frames"];
/// Replica and 7-Scenes keep their images in one of these, below the calibration.
const INNER_FOLDERS: &[&str] = &["results", "seq-01", "frames"];
/// Where depth and colour lie side by side, a colour image has one of these words in its name.
const COLOUR_WORDS: &[&str] = &["color", "colour", "rgb", "frame", "image"];
const UNSUPPORTED_IMAGE_TYPES: &[&str] =
    &["bmp", "depth", "exr", "npy", "pfm", "pgm", "raw", "tif", "tiff", "webp"];

pub fn find_sequence(folder: &Folder) -> Result<Sequence> {
    let depth_folder = folder.subfolder(DEPTH_FOLDERS)?;
    let found = match &depth_folder {
        Some(depth_folder) => in_subfolders(folder, depth_folder)?,
        None => side_by_side(folder),
    };
    if let Some(sequence) = found {
        return Ok(sequence);
    }
    match folder.subfolder(INNER_FOLDERS)? {
        Some(inner) => find_sequence(&inner),
        None => Err(no_depth(depth_folder.as_ref().unwrap_or(folder))),
    }
}

fn in_subfolders(folder: &Folder, depth_folder: &Folder) -> Result<Option<Sequence>> {
    let depth = images_in(depth_folder, |_| true);
    let colour = match folder.subfolder(COLOUR_FOLDERS)? {
        Some(colour_folder) => images_in(&colour_folder, |_| true),
        None => Vec::new(),
    };
    Ok(stamped(Layout::Subfolders, depth, colour))
}

fn side_by_side(folder: &Folder) -> Option<Sequence> {
    // A JPEG with "depth" in its name is a preview.
    let is_depth = |name: &str| name.contains("depth") && name.ends_with(".png");
    let is_colour =
        |name: &str| !name.contains("depth") && COLOUR_WORDS.iter().any(|word| name.contains(word));
    stamped(Layout::Flat, images_in(folder, is_depth), images_in(folder, is_colour))
}

fn no_depth(folder: &Folder) -> Error {
    let unsupported = folder.entries().iter().find_map(|entry| {
        let (_, extension) = entry.name.rsplit_once('.')?;
        UNSUPPORTED_IMAGE_TYPES.contains(&extension).then_some(extension)
    });
    let problem = match unsupported {
        Some(extension) => {
            format!(".{extension} images are not supported. Convert the depth images to 16-bit PNG")
        }
        None => "there are no depth images here. Give a folder with depth.txt (TUM), a depth/ subfolder \
                 (Open3D), or files such as frame-000000.depth.png (7-Scenes)"
            .into(),
    };
    Error::input(folder.path(), problem)
}

/// What a file's name says about its place in the sequence.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Key {
    Number(u128),
    Seconds(f64),
}

fn key_of(name: &str) -> Option<Key> {
    let (stem, _) = name.rsplit_once('.')?;
    let digit_runs: Vec<&str> =
        stem.split(|character: char| !character.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    match digit_runs[..] {
        [_, microseconds] if is_redwood(name) => Some(Key::Seconds(microseconds.parse::<f64>().ok()? / 1e6)),
        [whole, fraction] if stem.contains(&format!("{whole}.{fraction}")) => {
            let time: f64 = format!("{whole}.{fraction}").parse().ok()?;
            // A time since 1970 with 13 digits is in milliseconds, as librealsense's converter writes it.
            Some(Key::Seconds(if whole.len() == 13 { time / 1e3 } else { time }))
        }
        // A time since 1970 with 19 digits is in nanoseconds.
        [.., last] if last.len() == 19 && !last.starts_with('0') => {
            Some(Key::Seconds(last.parse::<f64>().ok()? / 1e9))
        }
        [.., last] => last.parse().ok().map(Key::Number),
        [] => None,
    }
}

/// Redwood's scans name an image by its number and its time in microseconds: `0000001-000000033516.png`.
pub fn is_redwood(name: &str) -> bool {
    let is_digits = |text: &str, count| text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit());
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.split_once('-').is_some_and(|(number, time)| is_digits(number, 7) && is_digits(time, 12))
}

struct KeyedFile {
    key: Key,
    path: PathBuf,
}

/// Lists the images whose lower-case names `is_wanted` accepts, in the order of their keys.
fn images_in(folder: &Folder, is_wanted: impl Fn(&str) -> bool) -> Vec<KeyedFile> {
    let entries: Vec<&Entry> = folder
        .entries()
        .iter()
        .filter(|entry| is_image_name(&entry.name) && is_wanted(&entry.name))
        .collect();
    let mut files = Vec::new();
    for entry in &entries {
        if let Some(key) = key_of(&entry.name) {
            files.push(KeyedFile { key, path: entry.path.clone() });
        }
    }
    // If no name has a number in it, the alphabet gives the order.
    if files.is_empty() {
        for (position, entry) in (0..).zip(entries) {
            files.push(KeyedFile { key: Key::Number(position), path: entry.path.clone() });
        }
    }
    // Of files with one key, such as `7.png` and `copy of 7.png`, the one with the shortest name is the frame.
    let rank = |file: &KeyedFile| (file.key, file.path.as_os_str().len());
    files.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal));
    files.dedup_by_key(|file| file.key);
    files
}

/// Gives each file its stamp. The middle depth image decides whether the names are times or numbers. With no
/// depth images there is no sequence.
fn stamped(layout: Layout, depth: Vec<KeyedFile>, colour: Vec<KeyedFile>) -> Option<Sequence> {
    let files = match depth.get(depth.len() / 2)?.key {
        Key::Seconds(_) => ImageFiles { depth: by_time(depth), colour: by_time(colour), has_times: true },
        Key::Number(_) => by_position(depth, colour),
    };
    Some(Sequence { layout, files })
}

fn by_time(files: Vec<KeyedFile>) -> Vec<ImageFile> {
    let mut stamped = Vec::new();
    for KeyedFile { key, path } in files {
        if let Key::Seconds(stamp_s) = key {
            stamped.push(ImageFile { stamp_s, path });
        }
    }
    stamped
}

/// Numbered depth images are stamped by position, and a colour image takes the stamp of the depth image with
/// its number. If the two streams have no number in common, it takes that of the one in its position.
fn by_position(depth: Vec<KeyedFile>, colour: Vec<KeyedFile>) -> ImageFiles {
    let at_position = |position: usize, path| ImageFile { stamp_s: position as f64 / NOMINAL_RATE_HZ, path };
    let mut files = ImageFiles { depth: Vec::new(), colour: Vec::new(), has_times: false };
    let mut depth_positions = HashMap::new();
    for KeyedFile { key, path } in depth {
        if let Key::Number(number) = key {
            let position = files.depth.len();
            depth_positions.insert(number, position);
            files.depth.push(at_position(position, path));
        }
    }
    let depth_position_of = |key: Key| match key {
        Key::Number(number) => depth_positions.get(&number).copied(),
        Key::Seconds(_) => None,
    };
    let shares_numbers = colour.iter().any(|file| depth_position_of(file.key).is_some());
    for (own_position, KeyedFile { key, path }) in colour.into_iter().enumerate() {
        if !shares_numbers {
            files.colour.push(at_position(own_position, path));
        } else if let Some(position) = depth_position_of(key) {
            files.colour.push(at_position(position, path));
        }
    }
    files
}

#[cfg(test)]
mod tests;

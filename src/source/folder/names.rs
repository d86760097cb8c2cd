//! Folders with no list, where the files' names give their order and sometimes their times.

use std::collections::HashMap;
use std::path::PathBuf;

use super::{Files, Folder, Layout, Stamped};
use crate::source::NOMINAL_RATE_HZ;
use crate::{Error, Result};

const DEPTH_FOLDERS: &[&str] = &["depth", "depths", "depth_images", "depth_frames"];
const COLOUR_FOLDERS: &[&str] =
    &["color", "colour", "rgb", "image", "images", "color_images", "color_frames"];
/// Where Replica and 7-Scenes keep their images, below the calibration.
const INNER_FOLDERS: &[&str] = &["results", "seq-01", "frames"];
const OTHER_IMAGE_TYPES: &[&str] =
    &["bmp", "depth", "exr", "npy", "pfm", "pgm", "raw", "tif", "tiff", "webp"];

/// What a file's name says about its place in the sequence.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Key {
    Number(u128),
    Seconds(f64),
}

pub fn key_of(name: &str) -> Option<Key> {
    let stem = name.rsplit_once('.')?.0;
    let runs: Vec<&str> = stem.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    match runs[..] {
        _ if is_redwood(name) => Some(Key::Seconds(runs[1].parse::<f64>().ok()? / 1e6)),
        [whole, fraction] if stem.contains(&format!("{whole}.{fraction}")) => {
            let time: f64 = format!("{whole}.{fraction}").parse().ok()?;
            // Since 1970, 13 digits are milliseconds, as librealsense's converter writes them.
            Some(Key::Seconds(if whole.len() == 13 { time / 1e3 } else { time }))
        }
        [.., last] if last.len() == 19 && !last.starts_with('0') => {
            Some(Key::Seconds(last.parse::<f64>().ok()? / 1e9))
        }
        _ => runs.last()?.parse().ok().map(Key::Number),
    }
}

/// Redwood's scans name an image by its number and its time in microseconds: `0000001-000000033516.png`.
pub fn is_redwood(name: &str) -> bool {
    let digits = |text: &str, count| text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit());
    let stem = name.rsplit_once('.').map_or(name, |parts| parts.0);
    stem.split_once('-').is_some_and(|(number, time)| digits(number, 7) && digits(time, 12))
}

type Keyed = Vec<(Key, PathBuf)>;

/// The PNG and JPEG files whose names `wanted` accepts, in order.
fn images(folder: &Folder, wanted: impl Fn(&str) -> bool) -> Keyed {
    let is_image = |name: &str| [".png", ".jpg", ".jpeg"].iter().any(|extension| name.ends_with(extension));
    let named: Vec<_> = folder.entries.iter().filter(|(name, _)| is_image(name) && wanted(name)).collect();
    let mut keyed: Keyed =
        named.iter().filter_map(|(name, path)| Some((key_of(name)?, path.clone()))).collect();
    if keyed.is_empty() {
        keyed = (0..).zip(named).map(|(position, (_, path))| (Key::Number(position), path.clone())).collect();
    }
    // Of files with one key, such as `7.png` and `copy of 7.png`, the plainest name is the frame.
    let length = |path: &PathBuf| path.as_os_str().len();
    keyed.sort_by(|a, b| {
        (a.0, length(&a.1)).partial_cmp(&(b.0, length(&b.1))).unwrap_or(std::cmp::Ordering::Equal)
    });
    keyed.dedup_by_key(|file| file.0);
    keyed
}

pub fn files(folder: &Folder) -> Result<Files> {
    let depth_folder = folder.subfolder(DEPTH_FOLDERS)?;
    let (layout, depth, colour) = if let Some(depth) = &depth_folder {
        let colour = folder.subfolder(COLOUR_FOLDERS)?.map(|colour| images(&colour, |_| true));
        (Layout::Subfolders, images(depth, |_| true), colour.unwrap_or_default())
    } else {
        let is_colour =
            |name: &str| ["color", "colour", "rgb", "frame", "image"].iter().any(|word| name.contains(word));
        let is_depth = |name: &str| name.contains("depth");
        // A JPEG with "depth" in its name is a preview.
        let depth = images(folder, |name| is_depth(name) && name.ends_with(".png"));
        (Layout::Flat, depth, images(folder, |name| is_colour(name) && !is_depth(name)))
    };
    if !depth.is_empty() {
        let timed = matches!(depth[depth.len() / 2].0, Key::Seconds(_));
        let (depth, colour) =
            if timed { (by_time(depth), by_time(colour)) } else { by_position(depth, colour) };
        return Ok(Files { layout, timed, depth, colour });
    }
    match folder.subfolder(INNER_FOLDERS)? {
        Some(inner) => files(&inner),
        None => Err(no_depth(depth_folder.as_ref().unwrap_or(folder))),
    }
}

fn no_depth(folder: &Folder) -> Error {
    let mut extensions = folder.entries.iter().filter_map(|(name, _)| Some(name.rsplit_once('.')?.1));
    let problem = match extensions.find(|extension| OTHER_IMAGE_TYPES.contains(extension)) {
        Some(extension) => {
            format!(".{extension} images are not supported. Convert the depth images to 16-bit PNG")
        }
        None => "there are no depth images here. Give a folder with depth.txt (TUM), a depth/ subfolder \
                 (Open3D), or files such as frame-000000.depth.png (7-Scenes)"
            .into(),
    };
    Error::input(&folder.path, problem)
}

fn by_time(files: Keyed) -> Stamped {
    files
        .into_iter()
        .filter_map(|(key, path)| if let Key::Seconds(time) = key { Some((time, path)) } else { None })
        .collect()
}

/// Numbered depth images are stamped by position, and a colour image takes the stamp of the depth image with
/// its number; with no numbers in common, of the one in its position.
fn by_position(depth: Keyed, colour: Keyed) -> (Stamped, Stamped) {
    let number = |key: &Key| if let Key::Number(number) = key { Some(*number) } else { None };
    let depth: Vec<_> = depth.into_iter().filter_map(|(key, path)| Some((number(&key)?, path))).collect();
    let positions: HashMap<u128, usize> =
        depth.iter().enumerate().map(|(position, file)| (file.0, position)).collect();
    let position_of = |key: &Key| positions.get(&number(key)?).copied();
    let by_number = colour.iter().any(|file| position_of(&file.0).is_some());
    let stamp = |position: usize| position as f64 / NOMINAL_RATE_HZ;
    let colour = colour.into_iter().enumerate().filter_map(|(own, (key, path))| {
        Some((stamp(if by_number { position_of(&key)? } else { own }), path))
    });
    let colour = colour.collect();
    (depth.into_iter().enumerate().map(|(position, (_, path))| (stamp(position), path)).collect(), colour)
}

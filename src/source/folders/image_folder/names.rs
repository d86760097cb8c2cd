//! Folders with no list, where the files' names say which are depth and which are colour.

use std::path::{Path, PathBuf};

use super::layout::{Layout, Remarks, Sequence};
use super::series::Series;
use super::{groups, pairing};
use crate::images::{format_names, is_image_name};
use crate::source::contents::Stream;
use crate::source::folders::folder::{Entry, Folder};
use crate::source::folders::roles::{has_word, names_colour, stream_named};
use crate::{Error, Result};

const DEPTH_FOLDERS: &[&str] = &["depth", "depths", "depth_images", "depth_frames"];
const COLOUR_FOLDERS: &[&str] =
    &["color", "colour", "rgb", "image", "images", "color_images", "color_frames"];
/// A folder with one of these words holds colour, if no other does.
const PICTURE_WORDS: &[&str] = &["img", "imgs", "image", "images", "cam"];
/// Replica, 7-Scenes and InfiniTAM keep their images in one of these, below the calibration.
const INNER_FOLDERS: &[&str] = &["results", "seq-01", "frames"];
/// Images with one of these words in their names are neither depth nor colour.
const OTHER_WORDS: &[&str] = &[
    "conf",
    "confidence",
    "mask",
    "masks",
    "normal",
    "normals",
    "label",
    "labels",
    "seg",
    "ir",
    "infrared",
    "thumb",
    "vis",
    "viz",
    "preview",
    "pose",
    "poses",
];
/// Where no name says "depth", numbered files with these endings are depth.
const DEPTH_SUFFIXES: &[&str] = &[".pgm", ".exr", ".npy", ".npz"];
const COLOUR_SUFFIXES: &[&str] = &[".jpg", ".jpeg", ".ppm"];
const UNSUPPORTED_IMAGE_TYPES: &[&str] = &["bin", "bmp", "depth", "h5", "mat", "pfm", "raw", "webp"];

/// Tells whether a file decodes as an image of a stream. It is asked only where there is a choice.
pub type Probe = fn(Stream, &Path) -> bool;

struct Candidates {
    layout: Layout,
    depth: Vec<Series>,
    colour: Vec<Series>,
}

impl Candidates {
    fn most_depth_images(&self) -> usize {
        self.depth.iter().map(|series| series.paths.len()).max().unwrap_or(0)
    }
}

pub fn find_sequence(folder: &Folder, probe: Probe) -> Result<Sequence> {
    let Candidates { layout, depth, colour } = candidates(folder)?;
    let mut remarks = Remarks::default();
    let mut other_files = Vec::new();
    let depth = choose(depth, Stream::Depth, probe, &mut other_files, &mut remarks);
    let colour = choose(colour, Stream::Colour, probe, &mut other_files, &mut remarks);
    let files = pairing::stamped(depth, colour, &mut remarks);
    Ok(Sequence { layout, files, other_files, remarks })
}

fn candidates(folder: &Folder) -> Result<Candidates> {
    let depth_folder = folder.subfolder(DEPTH_FOLDERS)?;
    let found = match &depth_folder {
        Some(depth_folder) => in_subfolders(folder, std::slice::from_ref(depth_folder))?,
        None => side_by_side(folder),
    };
    if depth_folder.is_some() && !found.depth.is_empty() {
        return Ok(found);
    }
    // A few loose images, such as a tutorial's examples, must not hide the recording in a folder beside them.
    let below = in_subfolders(folder, &other_depth_folders(folder))?;
    if below.most_depth_images() > 2 * found.most_depth_images() {
        return Ok(below);
    }
    if !found.depth.is_empty() {
        return Ok(found);
    }
    match folder.subfolder(INNER_FOLDERS)? {
        Some(inner) => candidates(&inner),
        None => Err(no_depth(depth_folder.as_ref().unwrap_or(folder))),
    }
}

/// Finds folders such as `depth_raw` and `aligned_depth_to_color`. One with colour in it is a recording itself.
fn other_depth_folders(folder: &Folder) -> Vec<Folder> {
    let mut found = subfolders(folder, |name| name.contains("depth"));
    found.retain(|inner| side_by_side(inner).colour.is_empty() || side_by_side(inner).depth.is_empty());
    found
}

fn subfolders(folder: &Folder, is_wanted: impl Fn(&str) -> bool) -> Vec<Folder> {
    let wanted = folder.entries().iter().filter(|entry| is_wanted(&entry.name));
    wanted
        .filter(|entry| !has_word(&entry.name, OTHER_WORDS))
        .filter_map(|entry| Folder::read(&entry.path).ok())
        .collect()
}

fn in_subfolders(folder: &Folder, depth_folders: &[Folder]) -> Result<Candidates> {
    let all_in = |folders: &[Folder]| -> Vec<Series> { folders.iter().flat_map(series_below).collect() };
    let mut found =
        Candidates { layout: Layout::Subfolders, depth: all_in(depth_folders), colour: Vec::new() };
    if found.depth.is_empty() {
        return Ok(found);
    }
    found.colour = all_in(folder.subfolder(COLOUR_FOLDERS)?.as_slice());
    if found.colour.is_empty() {
        found.colour = all_in(&subfolders(folder, |name| stream_named(name) == Some(Stream::Colour)));
    }
    if found.colour.is_empty() {
        found.colour =
            all_in(&subfolders(folder, |name| stream_named(name).is_none() && has_word(name, PICTURE_WORDS)));
    }
    Ok(found)
}

/// EuRoC and KITTI keep each stream's images one level further down, in `data`.
fn series_below(folder: &Folder) -> Vec<Series> {
    match folder.subfolder(&["data"]) {
        Ok(Some(data)) if !folder.entries().iter().any(|entry| is_image_name(&entry.name)) => {
            series_in(&data, |_| true)
        }
        _ => series_in(folder, |_| true),
    }
}

fn side_by_side(folder: &Folder) -> Candidates {
    let ends_with = |name: &str, suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
    let is_numbered = |name: &str| name.contains(|character: char| character.is_ascii_digit());
    let is_plain = |name: &str| !name.contains("depth") && !has_word(name, OTHER_WORDS);
    // A JPEG with "depth" in its name is a preview, and a lone `depth_scale.npy` is no image.
    let is_named_depth = |name: &str| {
        name.contains("depth")
            && !ends_with(name, COLOUR_SUFFIXES)
            && (is_numbered(name) || name.ends_with(".png"))
    };
    let looks_like_depth = |name: &str| {
        is_plain(name)
            && is_numbered(name)
            && (has_word(name, &["d", "dep"]) || ends_with(name, DEPTH_SUFFIXES))
    };
    let mut depth = series_in(folder, is_named_depth);
    let is_depth_named = !depth.is_empty();
    if !is_depth_named {
        depth = series_in(folder, |name| looks_like_depth(name) && !names_colour(name));
        depth.retain(|series| series.paths.len() > 1);
    }
    let looks_like_colour = |name: &str| {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_picture = ["frame", "image", "img"].iter().any(|word| stem.contains(word))
            || has_word(stem, &["c"])
            || !stem.contains(char::is_alphabetic)
            || ends_with(name, COLOUR_SUFFIXES);
        is_picture && is_plain(name) && is_numbered(name) && !looks_like_depth(name)
    };
    let mut colour = series_in(folder, |name| stream_named(name) == Some(Stream::Colour));
    if colour.is_empty() {
        colour = series_in(folder, looks_like_colour);
    }
    Candidates { layout: Layout::Flat, depth, colour }
}

/// Lists the series of images whose lower-case names `is_wanted` accepts, with the likeliest first.
fn series_in(folder: &Folder, is_wanted: impl Fn(&str) -> bool) -> Vec<Series> {
    let entries: Vec<&Entry> = folder
        .entries()
        .iter()
        .filter(|entry| is_image_name(&entry.name) && is_wanted(&entry.name))
        .collect();
    let groups = groups::of(&entries).into_iter().enumerate();
    // Beside a series, a lone file is a stray.
    groups
        .filter(|(index, group)| *index == 0 || group.len() > 1)
        .map(|(_, group)| Series::new(group))
        .collect()
}

/// Takes the first series that holds the stream, so that previews saved beside the real images do not win.
fn choose(
    mut all: Vec<Series>,
    stream: Stream,
    probe: Probe,
    other_files: &mut Vec<PathBuf>,
    remarks: &mut Remarks,
) -> Series {
    if all.len() < 2 {
        return all.pop().unwrap_or_default();
    }
    let decodes = |series: &Series| series.paths.iter().take(3).any(|path| probe(stream, path));
    let chosen = all.remove(all.iter().position(decodes).unwrap_or(0));
    if let Some(other) = all.iter().find(|series| decodes(series)) {
        remarks.notes.push(format!(
            "there is more than one series of images: {} and so on are used, and {} and so on are not. To use \
             those, move the others away",
            chosen.paths[0].display(),
            other.paths[0].display()
        ));
    }
    other_files.extend(all.into_iter().flat_map(|series| series.paths));
    chosen
}

fn no_depth(folder: &Folder) -> Error {
    let is_numbered = |entry: &&Entry| entry.name.contains(|character: char| character.is_ascii_digit());
    let unsupported = folder.entries().iter().filter(is_numbered).find_map(|entry| {
        let (_, extension) = entry.name.rsplit_once('.')?;
        UNSUPPORTED_IMAGE_TYPES.contains(&extension).then_some(extension)
    });
    let has_images = folder.entries().iter().any(|entry| is_image_name(&entry.name));
    let problem = match unsupported {
        Some(extension) => format!(
            ".{extension} images are not supported. Convert the depth images to 16-bit PNG, or to another of {}",
            format_names().replace("JPEG, ", "")
        ),
        None if has_images => "there are no depth images here, going by the names. If this is one stream of a \
                               recording, give the folder above it. Otherwise put the depth images in a subfolder \
                               called depth, and the colour images in one called color"
            .into(),
        None if folder.entries().is_empty() => "there are no depth images here: the folder is empty".into(),
        None => "there are no depth images here, and no bag. Give a folder with depth.txt (TUM), a depth/ \
                 subfolder (Open3D), or files such as frame-000000.depth.png (7-Scenes)"
            .into(),
    };
    Error::input(folder.path(), problem)
}

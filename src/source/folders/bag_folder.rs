//! A ROS 2 bag is a folder of one or more files, which are read as one. Its `metadata.yaml` is not needed, and
//! a killed recorder leaves none.

use std::path::{Path, PathBuf};

use crate::config::SourceSettings;
use crate::source::bytes::read_head;
use crate::source::contents::Contents;
use crate::source::recordings::{mcap, ros1_bag, sqlite};
use crate::source::ros::{self, BagFile, Container};
use crate::source::unsupported::{ARCHIVE, several_recordings};
use crate::{Error, Result};

const CONTAINERS: [&Container; 3] = [&ros1_bag::CONTAINER, &mcap::CONTAINER, &sqlite::CONTAINER];
/// Only files with these extensions are looked into.
const EXTENSIONS: [&str; 3] = ["bag", "mcap", "db3"];
/// A message's entry has 16 bits for the number of its file.
const MAX_PARTS: usize = u16::MAX as usize;

pub fn holds_bags(folder: &Path) -> bool {
    let entries = entries(folder).unwrap_or_default();
    entries.iter().any(|path| is_packed(path) || bag_file(path).is_some())
}

pub fn open(folder: &Path, settings: &SourceSettings) -> Result<Contents> {
    let entries = entries(folder)?;
    if let Some(packed) = entries.iter().find(|path| is_packed(path)) {
        return Err(Error::input(packed, format!("this is {ARCHIVE}")));
    }
    let mut files: Vec<BagFile> = entries.iter().filter_map(|path| bag_file(path)).collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    if files.is_empty() {
        return Err(Error::input(folder, "there is no bag here"));
    }
    if files.len() > 1 && !are_parts_of_one_bag(&files) {
        let paths: Vec<PathBuf> = files.into_iter().map(|file| file.path).collect();
        return Err(several_recordings(folder, &paths));
    }
    ros::open_files(folder, &files, settings)
}

/// Lists the bags in a folder, and the file in which ROS 2 describes them.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths = entries(folder).unwrap_or_default();
    paths.retain(|path| bag_file(path).is_some());
    let metadata = folder.join("metadata.yaml");
    if !paths.is_empty() && metadata.is_file() {
        paths.push(metadata);
    }
    paths
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).map_err(Error::io("list", folder))?;
    Ok(entries.flatten().map(|entry| entry.path()).collect())
}

/// `ros2 bag record --compression-mode file` packs each part. One that has been unpacked beside it does not count.
fn is_packed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zstd") && !path.with_extension("").exists()
}

fn bag_file(path: &Path) -> Option<BagFile> {
    let extension = path.extension()?.to_str()?.to_lowercase();
    if !EXTENSIONS.contains(&extension.as_str()) || !path.is_file() {
        return None;
    }
    let head = read_head(path).ok()?;
    let container = CONTAINERS.into_iter().find(|container| head.starts_with(container.magic))?;
    Some(BagFile { path: path.to_owned(), container })
}

fn are_parts_of_one_bag(files: &[BagFile]) -> bool {
    let name = name_before_part_number(&files[0].path);
    let is_part = |file: &BagFile| file.container.can_be_split && name_before_part_number(&file.path) == name;
    name.is_some() && files.len() <= MAX_PARTS && files.iter().all(is_part)
}

/// The parts of a split bag are called `name_0`, `name_1` and so on.
fn name_before_part_number(path: &Path) -> Option<String> {
    let stem = path.with_extension("");
    let stem = stem.to_string_lossy();
    let (name, _) = stem.rsplit_once('_')?;
    Some(name.to_owned())
}

#[cfg(test)]
mod tests;

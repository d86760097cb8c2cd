//! Folders that are no recording themselves, but hold one a level or two down, as an unpacked archive does.

use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::{bag_folder, image_folder};
use crate::Result;
use crate::config::SourceSettings;
use crate::source::bytes::read_head;
use crate::source::contents::Contents;
use crate::source::recordings::kinect;
use crate::source::unsupported::several_recordings;

const MAX_LEVELS: usize = 2;
/// The search looks into no more folders than this, so that a home folder is refused soon.
const MAX_FOLDERS: usize = 1000;

pub fn holds_recordings(path: &Path) -> bool {
    !is_recording(path) && !recordings_below(path).is_empty()
}

pub fn open(root: &Path, settings: &SourceSettings) -> Result<Contents> {
    let found = recordings_below(root);
    let [path] = &found[..] else { return Err(several_recordings(root, &found)) };
    let mut contents = if path.is_file() {
        kinect::open(path, settings)?
    } else if bag_folder::holds_bags(path) && !image_folder::holds_images(path) {
        bag_folder::open(path, settings)?
    } else {
        image_folder::open_below(root, path, settings)?
    };
    contents.notes.insert(0, format!("opened {}, the one recording in this folder", path.display()));
    Ok(contents)
}

fn is_recording(path: &Path) -> bool {
    image_folder::holds_images(path) || image_folder::holds_a_list(path) || bag_folder::holds_bags(path)
}

fn recordings_below(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut level = vec![root.to_owned()];
    let mut folders_left = MAX_FOLDERS;
    for _ in 0..MAX_LEVELS {
        let folders: Vec<Folder> = level.drain(..).filter_map(|path| Folder::read(&path).ok()).collect();
        for entry in folders.iter().flat_map(Folder::entries) {
            if entry.name.ends_with(".mkv") && entry.path.is_file() {
                if read_head(&entry.path).is_ok_and(|head| head.starts_with(kinect::MAGIC)) {
                    found.push(entry.path.clone());
                }
            } else if folders_left > 0 && entry.path.is_dir() {
                folders_left -= 1;
                if is_recording(&entry.path) {
                    found.push(entry.path.clone());
                } else {
                    level.push(entry.path.clone());
                }
            }
        }
    }
    found
}

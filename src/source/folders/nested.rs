//! Folders that are no recording themselves, but hold one a level or two down, as an unpacked archive does.

use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::{bag_folder, image_folder, infinitam, phones};
use crate::config::SourceSettings;
use crate::source::contents::Contents;
use crate::source::recordings::{kinect, klg, oni, sens};
use crate::source::unsupported::several_recordings;
use crate::{Result, files};

const MAX_LEVELS: usize = 2;
/// The search looks into no more folders than this, so that a home folder is refused soon.
const MAX_FOLDERS: usize = 1000;
const HEAD_BYTES: u64 = 32;

type Opener = fn(&Path, &SourceSettings) -> Result<Contents>;

pub fn holds_recordings(path: &Path) -> bool {
    !is_recording(path) && !recordings_below(path).is_empty()
}

pub fn open(root: &Path, settings: &SourceSettings) -> Result<Contents> {
    let found = recordings_below(root);
    let [path] = &found[..] else { return Err(several_recordings(root, &found)) };
    let mut contents = if let Some(open) = opener_of_file(path) {
        open(path, settings)?
    } else if phones::holds_an_export(path) {
        phones::open(path, settings)?
    } else if infinitam::holds_a_recording(path) {
        infinitam::open(path, settings)?
    } else if bag_folder::holds_bags(path) && !image_folder::holds_images(path) {
        bag_folder::open(path, settings)?
    } else {
        image_folder::open_below(root, path, settings)?
    };
    contents.notes.insert(0, format!("opened {}, the one recording in this folder", path.display()));
    Ok(contents)
}

fn is_recording(path: &Path) -> bool {
    phones::holds_an_export(path)
        || image_folder::holds_images(path)
        || image_folder::holds_a_list(path)
        || bag_folder::holds_bags(path)
}

/// A bag is found by its folder. Of the other files, only those with a recording's extension are looked into.
fn opener_of_file(path: &Path) -> Option<Opener> {
    let head = || files::start_of(path, HEAD_BYTES);
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "oni" if head().starts_with(oni::MAGIC) => Some(oni::open),
        "mkv" if head().starts_with(kinect::MAGIC) => Some(kinect::open),
        "sens" if sens::recognise(path, &head()) => Some(sens::open),
        "klg" if klg::recognise(path, &head()) => Some(klg::open),
        _ => None,
    }
}

fn recordings_below(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut level = vec![root.to_owned()];
    let mut folders_left = MAX_FOLDERS;
    for _ in 0..MAX_LEVELS {
        let folders: Vec<Folder> = level.drain(..).filter_map(|path| Folder::read(&path).ok()).collect();
        for entry in folders.iter().flat_map(Folder::entries) {
            if opener_of_file(&entry.path).is_some() {
                found.push(entry.path.clone());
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

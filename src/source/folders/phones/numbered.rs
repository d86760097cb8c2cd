//! The files of a stream, by the numbers in their names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::images::is_image_name;
use crate::source::folders::folder::Folder;
use crate::{Result, files};

/// A file is told from others of its name by this much of its start.
const LOOKED_AT_BYTES: u64 = 1 << 16;

pub type Numbered = BTreeMap<u64, PathBuf>;

/// Lists the files named `prefix`, a number and an extension that `is_wanted`, which is given the whole name.
pub fn files_in(folder: &Folder, prefix: &str, is_wanted: impl Fn(&str) -> bool) -> Numbered {
    let mut files = Numbered::new();
    for entry in folder.entries().iter().filter(|entry| is_wanted(&entry.name)) {
        let stem = entry.name.rsplit_once('.').and_then(|(stem, _)| stem.strip_prefix(prefix));
        if let Some(number) = stem.and_then(number_of) {
            files.insert(number, entry.path.clone());
        }
    }
    files
}

/// Reads a counter, or seconds with six decimals as microseconds.
pub fn number_of(text: &str) -> Option<u64> {
    match text.split_once('.') {
        Some((seconds, fraction)) if fraction.len() == 6 => format!("{seconds}{fraction}").parse().ok(),
        _ => text.parse().ok(),
    }
}

/// Lists the numbered files in the first of the subfolders `names` that is there.
pub fn files_below(folder: &Folder, names: &[&str], is_wanted: impl Fn(&str) -> bool) -> Result<Numbered> {
    Ok(folder.subfolder(names)?.map(|inner| files_in(&inner, "", is_wanted)).unwrap_or_default())
}

pub fn images_below(folder: &Folder, names: &[&str]) -> Result<Numbered> {
    files_below(folder, names, is_image_name)
}

/// Whether `word` is near the start of a text file, in UTF-8 or UTF-16.
pub fn mentions(path: &Path, word: &str) -> bool {
    encoding_rs::UTF_8.decode(&files::start_of(path, LOOKED_AT_BYTES)).0.contains(word)
}

/// Whether one of the first few files mentions `word`, so that a single damaged one does not hide an export.
pub fn any_mentions(files: &Numbered, word: &str) -> bool {
    files.values().take(3).any(|path| mentions(path, word))
}

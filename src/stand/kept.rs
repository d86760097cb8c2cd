//! The folder of visitors' models, under its quota. Only files with names of its own making are touched.

#[cfg(test)]
mod tests;

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use crate::{Error, Result, files};

pub struct Visitor {
    number: u64,
    pub path: PathBuf,
    pub bytes: u64,
}

fn visitor(entry: DirEntry) -> Option<Visitor> {
    let number = entry.file_name().to_str()?.strip_prefix("visitor-")?.strip_suffix(".glb")?.parse().ok()?;
    Some(Visitor { number, path: entry.path(), bytes: entry.metadata().ok()?.len() })
}

/// The oldest comes first.
pub fn visitors(folder: &Path) -> Vec<Visitor> {
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    let mut visitors: Vec<_> = entries.flatten().filter_map(visitor).collect();
    visitors.sort_by_key(|visitor| visitor.number);
    visitors
}

/// Adds a GLB file, and deletes the oldest until the rest fit. That is done even if writing fails, as on a full disk.
pub fn add(folder: &Path, model: &[u8], quota_bytes: u64) -> Result<()> {
    let number = visitors(folder).last().map_or(1, |last| last.number.saturating_add(1));
    let path = folder.join(format!("visitor-{number:05}.glb"));
    files::prepare_folder(folder)?;
    let written = files::write_atomically(&path, |out| out.write_all(model));
    let mut total = 0;
    for visitor in visitors(folder).iter().rev() {
        total += visitor.bytes;
        if total > quota_bytes {
            visitor.delete()?;
        }
    }
    written
}

/// Deletes the copies of a GLB file. They are known by their bytes, since a number can be given out again.
pub fn delete_copies(folder: &Path, model: &Path) -> Result<()> {
    let Ok(length) = model.metadata().map(|metadata| metadata.len()) else { return Ok(()) };
    for visitor in visitors(folder) {
        if visitor.bytes == length && files::read(&visitor.path, length)? == files::read(model, length)? {
            visitor.delete()?;
        }
    }
    Ok(())
}

impl Visitor {
    pub fn delete(&self) -> Result<()> {
        std::fs::remove_file(&self.path).map_err(Error::io("delete", &self.path))
    }
}

//! The folder of visitors' models, under its quota. Only files with names of its own making are touched.

#[cfg(test)]
mod tests;

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

struct Visitor {
    number: u64,
    path: PathBuf,
    bytes: u64,
}

fn visitor(entry: DirEntry) -> Option<Visitor> {
    let number = entry.file_name().to_str()?.strip_prefix("visitor-")?.strip_suffix(".glb")?.parse().ok()?;
    Some(Visitor { number, path: entry.path(), bytes: entry.metadata().ok()?.len() })
}

/// The oldest comes first.
fn visitors(folder: &Path) -> Vec<Visitor> {
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    let mut visitors: Vec<_> = entries.flatten().filter_map(visitor).collect();
    visitors.sort_by_key(|visitor| visitor.number);
    visitors
}

pub fn next_name(folder: &Path) -> PathBuf {
    let number = visitors(folder).last().map_or(1, |last| last.number.saturating_add(1));
    folder.join(format!("visitor-{number:05}.glb"))
}

/// Deletes the oldest models until the rest fit.
pub fn trim(folder: &Path, quota_bytes: u64) -> Result<()> {
    let mut total = 0;
    for Visitor { path, bytes, .. } in visitors(folder).iter().rev() {
        total += bytes;
        if total > quota_bytes {
            std::fs::remove_file(path).map_err(Error::io("delete", path))?;
        }
    }
    Ok(())
}

//! The folder of visitors' models, under its quota. Only files with names of its own making are touched.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Oldest first: number, path and length.
fn models(folder: &Path) -> Vec<(u64, PathBuf, u64)> {
    let model = |entry: std::fs::DirEntry| {
        let number =
            entry.file_name().to_str()?.strip_prefix("visitor-")?.strip_suffix(".glb")?.parse().ok()?;
        Some((number, entry.path(), entry.metadata().ok()?.len()))
    };
    let mut models: Vec<_> = folder.read_dir().into_iter().flatten().flatten().filter_map(model).collect();
    models.sort();
    models
}

pub fn next_name(folder: &Path) -> PathBuf {
    folder
        .join(format!("visitor-{:05}.glb", models(folder).last().map_or(1, |last| last.0.saturating_add(1))))
}

pub fn trim(folder: &Path, quota_bytes: u64) -> Result<()> {
    let mut total = 0;
    for (_, path, bytes) in models(folder).iter().rev() {
        total += bytes;
        if total > quota_bytes {
            std::fs::remove_file(path).map_err(Error::io("delete", path))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;

//! Compiled programs on disk. A failure here only costs a build from source.
//!
//! A file is a CRC-32 of the rest, the key and the binary. Drivers crash on a damaged binary, so none reaches them.

use std::path::{Path, PathBuf};

use crate::files;

const MAX_BYTES: u64 = 256 << 20;
/// A few programs for each of a few devices and releases.
const MAX_FILES: usize = 48;

pub struct Entry {
    path: PathBuf,
    /// All that the binary depends on: the device, its driver, the options and the source.
    key: String,
}

impl Entry {
    pub fn new(folder: &Path, key: String) -> Self {
        Self {
            path: folder.join(format!("{:08x}.program", crc32fast::hash(key.as_bytes()))),
            key: key + "\0",
        }
    }

    pub fn usual_folder() -> Option<PathBuf> {
        dirs::cache_dir().map(|folder| folder.join("depthloom/programs"))
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let bytes = files::read(&self.path, MAX_BYTES).ok()?;
        let (_, rest) = bytes
            .split_first_chunk()
            .filter(|(sum, rest)| u32::from_le_bytes(**sum) == crc32fast::hash(rest))?;
        rest.strip_prefix(self.key.as_bytes()).map(Vec::from)
    }

    pub fn store(&self, binary: &[u8]) {
        let (folder, rest) = (files::folder_of(&self.path), [self.key.as_bytes(), binary].concat());
        let write = |()| {
            files::write_atomically(&self.path, |out| {
                out.write_all(&[&crc32fast::hash(&rest).to_le_bytes(), &rest[..]].concat())
            })
        };
        let _ = files::prepare_folder(folder).and_then(write);
        let all = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut all: Vec<_> =
            all.filter(|path| path.extension().is_some_and(|own| own == "program")).collect();
        all.sort_by_cached_key(|path| {
            std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok())
        });
        all.iter().skip(MAX_FILES).for_each(|old| _ = std::fs::remove_file(old));
    }
}

#[cfg(test)]
mod tests;

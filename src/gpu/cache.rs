//! Compiled programs on disk. A failure here only costs a build from source.
//!
//! A file is a CRC-32 of the rest, the key and the binary. Drivers crash on a damaged binary, so none reaches them.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::{Result, files};

const MAX_BYTES: u64 = 256 << 20;
/// This is enough for a few programs for each of a few devices and releases.
const MAX_FILES: usize = 48;
const EXTENSION: &str = "program";

pub struct Entry {
    path: PathBuf,
    /// All that the binary depends on: the device, its driver, the options and the source. It ends with a zero
    /// byte, so that no key is the start of another.
    key: String,
}

impl Entry {
    pub fn new(folder: &Path, key: String) -> Self {
        let name = format!("{:08x}.{EXTENSION}", crc32fast::hash(key.as_bytes()));
        Self { path: folder.join(name), key: key + "\0" }
    }

    pub fn usual_folder() -> Option<PathBuf> {
        dirs::cache_dir().map(|folder| folder.join("depthloom/programs"))
    }

    /// Returns the binary, if the file is whole and was stored under this key.
    pub fn load(&self) -> Option<Vec<u8>> {
        let bytes = files::read(&self.path, MAX_BYTES).ok()?;
        let (checksum, rest) = bytes.split_first_chunk()?;
        if u32::from_le_bytes(*checksum) != crc32fast::hash(rest) {
            return None;
        }
        rest.strip_prefix(self.key.as_bytes()).map(Vec::from)
    }

    pub fn store(&self, binary: &[u8]) {
        let _ = self.write(binary);
        remove_oldest(files::folder_of(&self.path));
    }

    fn write(&self, binary: &[u8]) -> Result<()> {
        let rest = [self.key.as_bytes(), binary].concat();
        files::prepare_folder(files::folder_of(&self.path))?;
        files::write_atomically(&self.path, |out| {
            out.write_all(&crc32fast::hash(&rest).to_le_bytes())?;
            out.write_all(&rest)
        })
    }
}

/// Removes all of the programs in `folder` but the newest `MAX_FILES`.
fn remove_oldest(folder: &Path) {
    let Ok(entries) = folder.read_dir() else { return };
    let mut programs: Vec<PathBuf> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
        .collect();
    programs.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|file| file.modified()).ok()));
    for old in programs.iter().skip(MAX_FILES) {
        let _ = std::fs::remove_file(old);
    }
}

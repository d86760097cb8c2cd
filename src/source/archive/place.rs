//! A folder for an archive's files, which lasts as long as its source does.

use std::fs::File;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, Result, files};

const PREFIX: &str = "depthloom-unpacked-";
/// A folder's owner holds a lock on this file in it. The system lifts the lock however the owner ends.
const LOCK_FILE: &str = ".lock";

pub struct Place {
    /// This is declared first, since Windows does not remove a file that is open.
    _lock: File,
    folder: TempDir,
}

impl Place {
    /// The user's cache folder comes first, since the temporary one is often memory itself.
    pub fn new() -> Result<Self> {
        let cache = dirs::cache_dir().map(|folder| folder.join("depthloom"));
        let usable = cache.filter(|folder| files::prepare_folder(folder).is_ok());
        Self::within(&usable.unwrap_or_else(std::env::temp_dir))
    }

    pub fn within(parent: &Path) -> Result<Self> {
        for abandoned in abandoned(parent) {
            // What cannot be removed now is tried again next time.
            let _ = std::fs::remove_dir_all(abandoned);
        }
        let failed = Error::io("unpack into", parent);
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent).map_err(&failed)?;
        // The file gets its name only once it is locked, so no one takes the folder for abandoned.
        let draft = tempfile::NamedTempFile::new_in(folder.path()).map_err(&failed)?;
        // Where the disk has no locks, no one else gets one either, and so nothing is removed.
        let _ = draft.as_file().lock();
        let lock = draft.persist(folder.path().join(LOCK_FILE)).map_err(|error| failed(error.error))?;
        Ok(Self { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Finds the folders of processes that were killed.
fn abandoned(parent: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
    let is_free =
        |folder: &PathBuf| File::open(folder.join(LOCK_FILE)).is_ok_and(|file| file.try_lock().is_ok());
    folders.map(|entry| entry.path()).filter(is_free).collect()
}

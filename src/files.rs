//! Reading text as people save it, and writing files atomically.

use std::fs::{DirEntry, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, Result};

/// Six random letters follow.
const DRAFT_PREFIX: &str = ".depthloom-draft-";
/// Largest list, calibration or settings file: a frame list for several days at 30 Hz.
const MAX_TEXT_BYTES: u64 = 512 << 20;

/// Reads a whole file, refusing at once one that is longer than `max_bytes`.
pub fn read(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let failed = Error::io("read", path);
    let file = File::open(path).map_err(&failed)?;
    let length = file.metadata().map_err(&failed)?.len();
    if length > max_bytes {
        let limit_mb = max_bytes >> 20;
        return Err(Error::input(path, format!("larger than the limit of {limit_mb} MiB for such a file")));
    }
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(max_bytes).read_to_end(&mut bytes).map_err(&failed)?;
    Ok(bytes)
}

/// Reads UTF-8, or the encoding that a byte-order mark names, with every line end turned into `\n`.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path, MAX_TEXT_BYTES)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// For a message that says where something was written.
pub fn in_full(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A process that is killed while it writes leaves its draft, which can be large. One in use is locked.
fn remove_abandoned_drafts(folder: &Path) {
    let is_draft = |entry: &DirEntry| {
        entry
            .file_name()
            .to_str()
            .and_then(|name| name.strip_prefix(DRAFT_PREFIX))
            .is_some_and(|rest| rest.len() == 6)
    };
    for draft in folder.read_dir().into_iter().flatten().flatten().filter(is_draft) {
        let age = draft.metadata().and_then(|file| file.modified()).ok().and_then(|then| then.elapsed().ok());
        if age > Some(Duration::from_secs(60))
            && File::open(draft.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = std::fs::remove_file(draft.path());
        }
    }
}

/// Writes beside `path` and renames, so that `path` is either as it was or complete.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    remove_abandoned_drafts(folder_of(path));
    let write = || {
        // Opened by `File`, so that the result has the usual permissions and not a private file's.
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .make_in(folder_of(path), |at| File::create_new(at))?;
        // Not every file system has locks.
        let _ = draft.as_file().try_lock();
        let mut writer = BufWriter::with_capacity(1 << 18, draft.as_file_mut());
        fill(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    write().map_err(Error::io("write", path))
}

/// Refuses to write `output` if that is the file `input`.
pub fn refuse_same(input: &Path, output: &Path) -> Result<()> {
    match (input.canonicalize(), output.canonicalize()) {
        (Ok(a), Ok(b)) if a == b => {
            Err(Error::input(output, "this is also the input. Write to another name"))
        }
        _ => Ok(()),
    }
}

/// Creates `folder` if need be, and checks that a file can be made in it.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(Error::io("create the folder", folder))?;
    tempfile::tempfile_in(folder).map(drop).map_err(Error::io("write in", folder))
}

#[cfg(test)]
mod tests;

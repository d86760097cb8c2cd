//! Reading text as people save it, and writing files atomically.

use std::fs::{DirEntry, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, Result};

/// A file is written under a name that has this prefix and then some random letters.
const DRAFT_PREFIX: &str = ".depthloom-draft-";
const DRAFT_RANDOM_LETTERS: usize = 6;
/// A draft that was written to more recently than this is taken to be in use.
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);
const WRITE_BUFFER_BYTES: usize = 1 << 18;
/// No list, calibration or settings file may be larger. This holds a frame list for several days at 30 Hz.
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
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The absolute form of `path`, for a message that says where something was written.
pub fn in_full(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes beside `path` and renames, so that `path` is either as it was or complete.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    remove_abandoned_drafts(folder_of(path));
    write_through_draft(path, fill).map_err(Error::io("write", path))
}

fn write_through_draft(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // `File` opens the draft, so that the result has the usual permissions and not a private file's.
    let mut draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .rand_bytes(DRAFT_RANDOM_LETTERS)
        .make_in(folder_of(path), |at| File::create_new(at))?;
    // The lock marks the draft as in use, but not every file system has locks.
    let _ = draft.as_file().try_lock();
    let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, draft.as_file_mut());
    fill(&mut writer)?;
    writer.into_inner()?.sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// A process that is killed while it writes leaves its draft, which can be large.
fn remove_abandoned_drafts(folder: &Path) {
    let Ok(entries) = folder.read_dir() else { return };
    for entry in entries.flatten() {
        if is_draft(&entry) && is_abandoned(&entry) {
            // A draft that cannot be removed does not hinder the write.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

fn is_draft(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let letters = name.to_str().and_then(|name| name.strip_prefix(DRAFT_PREFIX));
    letters.is_some_and(|letters| letters.len() == DRAFT_RANDOM_LETTERS)
}

/// A draft that is in use is new, or locked.
fn is_abandoned(draft: &DirEntry) -> bool {
    let Ok(modified) = draft.metadata().and_then(|metadata| metadata.modified()) else { return false };
    let is_old = modified.elapsed().is_ok_and(|age| age > MIN_ABANDONED_AGE);
    is_old && File::open(draft.path()).is_ok_and(|file| file.try_lock().is_ok())
}

/// Refuses to write `output` if that is the file `input`.
pub fn refuse_same(input: &Path, output: &Path) -> Result<()> {
    if let Ok(real_input) = input.canonicalize()
        && let Ok(real_output) = output.canonicalize()
        && real_input == real_output
    {
        return Err(Error::input(output, "this is also the input. Write to another name"));
    }
    Ok(())
}

/// Creates `folder` if need be, and checks that a file can be made in it.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(Error::io("create the folder", folder))?;
    tempfile::tempfile_in(folder).map_err(Error::io("write in", folder))?;
    Ok(())
}

#[cfg(test)]
mod tests;

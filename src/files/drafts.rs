//! Writing files beside their places and then renaming them, so that a failure leaves what was there.

#[cfg(test)]
mod tests;

use std::fs::{DirEntry, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

use super::paths::folder_of;
use crate::{Error, Result};

/// A file is written under a name that has this prefix and then some random letters.
const DRAFT_PREFIX: &str = ".depthloom-draft-";
const DRAFT_RANDOM_LETTERS: usize = 6;
/// A draft that was written to more recently than this is taken to be in use.
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);
const WRITE_BUFFER_BYTES: usize = 1 << 18;
/// A longer chain of symbolic links than this is taken for a circle, as Linux takes it.
const MAX_LINKS: usize = 40;
/// This many drafts of a set stay open, and so locked. More could use up the process's open files.
const MAX_LOCKED_DRAFTS: usize = 64;

/// Makes `path` either complete or as it was. A file that is replaced keeps its permissions, and a symbolic link
/// is written through.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut drafts = Drafts::default();
    drafts.add(path, fill)?;
    drafts.commit()
}

struct Draft {
    /// The name that the user gave, for messages.
    name: PathBuf,
    /// The file that this name leads to.
    target: PathBuf,
    /// Dropping it deletes the draft.
    path: TempPath,
    _lock: Option<File>,
}

/// Files that belong together. None takes its place until all are written, and old and new ones are never there
/// at the same time. Add the file that says that the set is whole last.
#[derive(Default)]
pub struct Drafts {
    drafts: Vec<Draft>,
    obsolete: Vec<PathBuf>,
}

impl Drafts {
    pub fn add(&mut self, name: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let failed = Error::io("write", name);
        let target = follow_links(name).map_err(&failed)?;
        let permissions = permissions_to_keep(name, &target)?;
        if self.drafts.is_empty() {
            remove_abandoned_drafts(folder_of(&target));
        }
        let (file, path) = write_draft(&target, permissions, fill).map_err(&failed)?;
        let lock = (self.drafts.len() < MAX_LOCKED_DRAFTS).then_some(file);
        self.drafts.push(Draft { name: name.to_owned(), target, path, _lock: lock });
        Ok(())
    }

    /// Names a file of the old set that has no successor in the new one.
    pub fn remove(&mut self, path: PathBuf) {
        self.obsolete.push(path);
    }

    pub fn commit(self) -> Result<()> {
        for draft in &self.drafts {
            draft.path.metadata().map_err(Error::io("write", &draft.name))?;
        }
        // The last file goes first and comes back last. The first is replaced in one step, so it is never missing.
        for draft in self.drafts.iter().skip(1).rev() {
            remove_if_there(&draft.target)?;
        }
        for path in &self.obsolete {
            remove_if_there(path)?;
        }
        for Draft { name, target, path, .. } in self.drafts {
            path.persist(target).map_err(|failure| Error::io("write", &name)(failure.error))?;
        }
        Ok(())
    }
}

fn remove_if_there(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::io("replace", path)(cause)),
        _ => Ok(()),
    }
}

/// Where `path` leads, even if nothing is there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(path.read_link()?);
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

/// Renaming could replace anything, so this refuses what writing in place would not have replaced.
fn permissions_to_keep(name: &Path, target: &Path) -> Result<Option<Permissions>> {
    let Ok(metadata) = target.metadata() else { return Ok(None) };
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a device or a pipe" };
        return Err(Error::input(name, format!("this is {kind}, not a file. Write to another name")));
    }
    if let Err(cause) = File::options().write(true).open(target)
        && cause.kind() == io::ErrorKind::PermissionDenied
    {
        return Err(Error::io("replace", name)(cause));
    }
    Ok(Some(metadata.permissions()))
}

fn write_draft(
    target: &Path,
    permissions: Option<Permissions>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<(File, TempPath)> {
    // `File` opens the draft, so that a new file has the usual permissions and not a private one's.
    let mut draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .rand_bytes(DRAFT_RANDOM_LETTERS)
        .make_in(folder_of(target), |at| File::create_new(at))?;
    // Not every file system has locks or permissions. These are set before a private file's contents are written.
    let _ = draft.as_file().try_lock();
    if let Some(permissions) = permissions {
        let _ = draft.as_file().set_permissions(permissions);
    }
    let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, draft.as_file_mut());
    fill(&mut writer)?;
    writer.into_inner()?.sync_all()?;
    Ok(draft.into_parts())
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

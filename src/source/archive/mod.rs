//! Recordings in zip archives, as apps share them. Record3D's `.r3d` is one too.
//!
//! An archive is unpacked whole. That takes disk space, but every format then opens from it unchanged, and SQLite
//! and ffmpeg get the real files that they need.

mod place;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use place::Place;
use zip::ZipArchive;
use zip::result::ZipError;

use super::bytes::Parsed;
use crate::{Error, Result, files, interrupt};

const MAGIC: &[u8] = b"PK\x03\x04";
/// An hour at 60 frames a second, with four files for each frame, has fewer files than this.
const MAX_FILES: usize = 1_000_000;
const MAX_BYTES: u64 = 64 << 30;
/// Raw images shrink to a tenth at best. An archive that grows more than this holds something else.
const MAX_GROWTH: u64 = 100;
/// Any archive may grow to this size, since small made-up recordings do shrink that much.
const ALWAYS_ALLOWED_BYTES: u64 = 256 << 20;
const BUFFER_BYTES: usize = 1 << 16;

type Archive = ZipArchive<BufReader<File>>;

/// An archive's files on disk. Dropping this removes them.
pub struct Unpacked {
    _place: Place,
    archive: PathBuf,
    /// This folder stands for the archive, and has its name.
    root: PathBuf,
    /// This is the archive's only file, or else `root`.
    recording: PathBuf,
}

/// A file in the archive, whose path stays below the archive's root.
struct Member {
    index: usize,
    path: PathBuf,
    length: u64,
}

/// NumPy's `.npz` is a zip archive too, but holds one image.
pub fn is_archive(path: &Path) -> bool {
    let is_numpy = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npz"));
    !is_numpy && files::start_of(path, MAGIC.len() as u64) == MAGIC
}

impl Unpacked {
    pub fn new(path: &Path) -> Result<Self> {
        let refused = |problem: String| Error::input(path, problem);
        let file = File::open(path).map_err(Error::io("open", path))?;
        let packed_bytes = file.metadata().map_err(Error::io("open", path))?.len();
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(explain).map_err(refused)?;
        let members = members(&archive).map_err(refused)?;
        check_growth(&members, packed_bytes).map_err(refused)?;

        let place = Place::new()?;
        let root = place.path().join(path.file_name().unwrap_or("archive".as_ref()));
        for member in &members {
            unpack(&mut archive, path, member, &root.join(&member.path))?;
        }
        let recording = match &members[..] {
            [] => return Err(refused("the archive holds no files. Share the recording again".into())),
            [only] => root.join(&only.path),
            _ => root.clone(),
        };
        Ok(Self { _place: place, archive: path.to_owned(), root, recording })
    }

    pub fn recording(&self) -> &Path {
        &self.recording
    }

    /// Rewrites a message so that it names files by their places in the archive.
    pub fn reworded(&self, message: &str) -> String {
        message.replace(&*self.root.to_string_lossy(), &self.archive.to_string_lossy())
    }

    pub fn reworded_error(&self, error: Error) -> Error {
        let in_archive = |path: &Path| PathBuf::from(self.reworded(&path.to_string_lossy()));
        match error {
            Error::Input { path, problem } => Error::input(in_archive(&path), self.reworded(&problem)),
            Error::Io { action, path, cause } => Error::Io { action, path: in_archive(&path), cause },
            other => other,
        }
    }
}

fn explain(error: ZipError) -> String {
    match error {
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            format!("this kind of zip archive is not supported ({error}). Unpack it, and give what comes out")
        }
        _ => damaged(error),
    }
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the zip archive is damaged or cut off ({cause}). Copy or share it again")
}

/// Lists the files to unpack. Links are left out, so nothing can be written or read through one.
fn members(archive: &Archive) -> Parsed<Vec<Member>> {
    if archive.len() > MAX_FILES {
        return Err(format!("it is past the limit of {MAX_FILES} files. Unpack it, and give what comes out"));
    }
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(explain)?;
        // Some tools on Windows write backslashes.
        let name = entry.name().map_err(explain)?.replace('\\', "/");
        let parts: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let has_drive = |part: &&str| part.get(1..2) == Some(":");
        if (name.starts_with('/') && !parts.is_empty())
            || parts.contains(&"..")
            || parts.iter().any(has_drive)
        {
            return Err(format!(
                "it names the path {name:?}, which is outside the archive, so nothing was unpacked. Zip the \
                 recording's folder again"
            ));
        }
        let is_litter =
            parts.iter().any(|part| *part == "__MACOSX" || part.starts_with("._") || *part == ".DS_Store");
        if !(parts.is_empty() || is_litter || name.ends_with('/') || entry.is_symlink()) {
            members.push(Member { index, path: parts.iter().collect(), length: entry.size() });
        }
    }
    Ok(members)
}

fn check_growth(members: &[Member], packed_bytes: u64) -> Parsed<()> {
    let total = members.iter().fold(0, |total: u64, member| total.saturating_add(member.length));
    let limit = if total > MAX_BYTES {
        format!("{} GiB", MAX_BYTES >> 30)
    } else if total > packed_bytes.saturating_mul(MAX_GROWTH).max(ALWAYS_ALLOWED_BYTES) {
        format!("{MAX_GROWTH} times its own size")
    } else {
        return Ok(());
    };
    Err(format!(
        "it would unpack to {} MiB, past the limit of {limit}. If you trust it, unpack it and give what comes out",
        total >> 20
    ))
}

/// Writes no more than the member's stated length, on which the limits were checked.
fn unpack(archive: &mut Archive, archive_path: &Path, member: &Member, target: &Path) -> Result<()> {
    let broken = |cause: &dyn std::fmt::Display| {
        Error::input(archive_path, damaged(format!("{}: {cause}", member.path.display())))
    };
    let unwritable = |error: std::io::Error| match error.kind() {
        ErrorKind::AlreadyExists | ErrorKind::NotADirectory => broken(&"two of its files have this name"),
        _ => Error::io("write", target)(error),
    };
    let mut entry =
        archive.by_index(member.index).map_err(|error| Error::input(archive_path, explain(error)))?;
    std::fs::create_dir_all(files::folder_of(target)).map_err(unwritable)?;
    let mut file = File::create_new(target).map_err(unwritable)?;
    let mut buffer = vec![0; BUFFER_BYTES];
    let mut left = member.length;
    while !interrupt::has_come() {
        let count = entry.read(&mut buffer).map_err(|error| broken(&error))?;
        if count == 0 {
            return Ok(());
        }
        left =
            left.checked_sub(count as u64).ok_or_else(|| broken(&"it is longer than the archive states"))?;
        file.write_all(&buffer[..count]).map_err(unwritable)?;
    }
    Err(Error::Cancelled)
}

//! Files that people try to open, which are not recordings or not in a supported format, and what to do with each.

use std::path::{Path, PathBuf};

use crate::Error;

/// A refusal names this many of a folder's recordings.
const MAX_NAMED: usize = 5;
pub const ARCHIVE: &str = "a compressed file or archive. Unpack it, and give what comes out";
const ONE_IMAGE: &str = "a single image. Give the folder that holds the recording";

struct Signature {
    offset: usize,
    magic: &'static [u8],
    /// This completes the sentence "this is ...".
    what: &'static str,
}

const fn starting(magic: &'static [u8], what: &'static str) -> Signature {
    Signature { offset: 0, magic, what }
}

const SIGNATURES: &[Signature] = &[
    starting(
        b"#ROSBAG V",
        "a ROS bag older than format 2.0, which is not supported. Convert it with `rosbag fix`",
    ),
    // These four are zip, gzip, Zstandard and tar.
    starting(b"PK\x03\x04", ARCHIVE),
    starting(b"\x1f\x8b", ARCHIVE),
    starting(b"\x28\xb5\x2f\xfd", ARCHIVE),
    Signature { offset: 257, magic: b"ustar", what: ARCHIVE },
    // These are 7-Zip, RAR, xz and bzip2.
    starting(b"7z\xbc\xaf", ARCHIVE),
    starting(b"Rar!", ARCHIVE),
    starting(b"\xfd7zXZ", ARCHIVE),
    starting(b"BZh", ARCHIVE),
    starting(b"\x89PNG", ONE_IMAGE),
    starting(b"\xff\xd8", ONE_IMAGE),
    // These are PGM, PPM, TIFF in both byte orders, EXR and NumPy's array.
    starting(b"P5\n", ONE_IMAGE),
    starting(b"P6\n", ONE_IMAGE),
    starting(b"II*\0", ONE_IMAGE),
    starting(b"MM\0*", ONE_IMAGE),
    starting(b"\x76\x2f\x31\x01", ONE_IMAGE),
    starting(b"\x93NUMPY", "a single array. Give a folder that has a file for each depth image"),
    Signature { offset: 4, magic: b"ftyp", what: "an MP4 video, which is not supported: it has no depth" },
    starting(b"ply", "a PLY model, not a recording"),
    starting(b"version https://git-lfs", "a Git LFS pointer, not the recording itself. Run `git lfs pull`"),
];

/// Says what a file with these first bytes is, in words that follow "this is".
pub fn identify(head: &[u8]) -> Option<&'static str> {
    let is_there = |signature: &&Signature| {
        head.get(signature.offset..).is_some_and(|rest| rest.starts_with(signature.magic))
    };
    SIGNATURES.iter().find(is_there).map(|signature| signature.what)
}

/// The refusal of a folder that holds more than one recording.
pub fn several_recordings(folder: &Path, found: &[PathBuf]) -> Error {
    let mut names: Vec<String> =
        found.iter().take(MAX_NAMED).map(|path| path.display().to_string()).collect();
    if found.len() > MAX_NAMED {
        names.push(format!("and {} more", found.len() - MAX_NAMED));
    }
    Error::input(folder, format!("there are several recordings here. Give one of them: {}", names.join(", ")))
}

//! Files that people try to open, which are not recordings or not in a supported format, and what to do with each.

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
    starting(b"\x89PNG", ONE_IMAGE),
    starting(b"\xff\xd8", ONE_IMAGE),
    starting(b"NI10", "an OpenNI recording, which is not supported. Export its frames as images"),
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

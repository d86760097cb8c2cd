//! What `.sens` and `.klg` share: frames that lie end to end, each a header and two images, with no index.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use flate2::read::ZlibDecoder;

use crate::geometry::Depth;
use crate::source::bytes::{Bytes, MAX_PIECES, Parsed};
use crate::source::contents::Listing;
use crate::source::damage::Damage;
use crate::source::pixels::Raw;
use crate::source::times::Times;
use crate::{Error, Result};

/// The largest depth image takes this much.
const MAX_DEPTH_BYTES: u64 = 32 << 20;

pub struct Stored {
    /// This is where the frame's header starts.
    pub start: u64,
    pub stamp: f64,
    pub depth: Range<u64>,
    /// This is empty if the frame has no colour.
    pub colour: Range<u64>,
}

pub struct Walk {
    pub frames: Vec<Stored>,
    pub warnings: Vec<String>,
}

/// Follows the frames from `start`: as many as are `stated`, or else to the file's end.
pub fn walk(
    path: &Path,
    file: &dyn Bytes,
    mut start: u64,
    stated: Option<u64>,
    read_header: impl Fn(u64) -> Parsed<Stored>,
) -> Result<Walk> {
    if let Some(count) = stated.filter(|&count| count > MAX_PIECES as u64) {
        let problem = format!("it claims {count} frames, past the limit of {MAX_PIECES}. Copy it again");
        return Err(Error::input(path, problem));
    }
    let mut frames = Vec::new();
    let mut damage = Damage::default();
    for number in 0..stated.unwrap_or(MAX_PIECES as u64) {
        if stated.is_none() && start == file.length() {
            break;
        }
        match read_header(start) {
            Ok(frame) if !frame.depth.is_empty() => {
                start = frame.depth.end.max(frame.colour.end);
                frames.push(frame);
            }
            other => {
                let cause = other.err().unwrap_or("it has no depth".into());
                damage.cut_off = Some(format!("at frame {number}, {cause}"));
                break;
            }
        }
    }
    if frames.is_empty() {
        let cause = damage.cut_off.unwrap_or("it is empty".into());
        return Err(Error::input(path, format!("it has no whole frame ({cause}). Copy or record it again")));
    }
    Ok(Walk { frames, warnings: damage.warnings(path) })
}

/// Returns the numbers of the frames that have colour, and the listing of those.
pub fn colour_listing(frames: &[Stored], times: &Times) -> (Vec<usize>, Listing) {
    let numbers: Vec<usize> = (0..frames.len()).filter(|&number| !frames[number].colour.is_empty()).collect();
    let stamps_s = numbers.iter().map(|&number| times.stamps_s[number]).collect();
    (numbers, Listing { name: "colour".into(), stamps_s })
}

pub fn inflate(packed: &[u8]) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut reader = ZlibDecoder::new(packed).take(MAX_DEPTH_BYTES + 1);
    reader.read_to_end(&mut bytes).map_err(|error| format!("its depth cannot be unpacked: {error}"))?;
    Ok(bytes)
}

pub fn depth_of(bytes: &[u8], size: [usize; 2]) -> Parsed<Depth> {
    if bytes.len() != 2 * size[0] * size[1] {
        return Err(format!(
            "its depth has {} bytes, which is no image of {}x{}",
            bytes.len(),
            size[0],
            size[1]
        ));
    }
    Raw { encoding: "16uc1", size, step: 0, big_endian: false, data: bytes }.depth()
}

pub fn damaged_frame(path: &Path, number: usize, problem: &str) -> Error {
    Error::input(path, format!("frame {number} is damaged ({problem}). Copy the file again if you can"))
}

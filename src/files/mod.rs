//! Reading text as people save it, and writing files atomically.

mod drafts;
mod paths;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};
pub use drafts::{Drafts, write_atomically};
pub use paths::{folder_of, in_full, prepare_folder, refuse_same};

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

/// Up to `count` bytes from the start of a file. There are none if it is no regular file, or cannot be read.
pub fn start_of(path: &Path, count: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file()
        && let Ok(file) = File::open(path)
    {
        // What was read before a failure is still its start.
        let _ = file.take(count).read_to_end(&mut bytes);
    }
    bytes
}

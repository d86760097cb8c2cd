//! The checksums that cover whole sections of a file.

use super::record::Checksum;
use crate::source::bytes::{Bytes, crc32};

/// Checking the data's sum means reading all of it before the first frame. Where each chunk has a sum of its own,
/// that is done only up to this size.
const MAX_TWICE_CHECKED_BYTES: u64 = 256 << 20;

/// Says what is wrong if the data does not have its sum. `are_chunks_checked` is true if every message is in a
/// chunk that has one too.
pub fn data_finding(file: &dyn Bytes, sum: &Checksum, are_chunks_checked: bool) -> Option<String> {
    if (are_chunks_checked && sum.covered.end > MAX_TWICE_CHECKED_BYTES) || holds(file, sum) {
        return None;
    }
    let result = if are_chunks_checked {
        "any frame that this affects is skipped"
    } else {
        "there is no telling which frames are wrong"
    };
    Some(format!("the checksum of its data is wrong, and {result}"))
}

/// A sum of 0 says that the writer made none.
pub fn holds(file: &dyn Bytes, sum: &Checksum) -> bool {
    sum.crc == 0 || crc32(file, &sum.covered) == Ok(sum.crc)
}

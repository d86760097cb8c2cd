//! Checked access to the bytes of a file or a buffer, for the parsers. Their errors are plain words, to which
//! the caller adds the file's name.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use crate::threads::locked;
use crate::{Error, Result};

/// No chunk, message or block may be larger than this, packed or unpacked. A 4096x3072 BGRA image takes 48 MiB.
pub const MAX_PIECE_BYTES: u64 = 512 << 20;
/// A recording may have this many messages or blocks: ten hours of a RealSense bag, which has 70 for each frame.
pub const MAX_PIECES: usize = 80_000_000;

/// This is the error for a record whose fields run past its end.
pub const TOO_SHORT: &str = "a record is shorter than its contents";

/// A long stretch of a file is read in pieces of this size.
const WINDOW_BYTES: u64 = 1 << 20;
/// A search sees this many bytes from each place, or all that are left.
const SEARCH_HEAD_BYTES: u64 = 256;

pub type Parsed<T> = std::result::Result<T, String>;

pub fn checked_size(bytes: u64) -> Parsed<usize> {
    if bytes > MAX_PIECE_BYTES {
        return Err(format!(
            "a header claims {bytes} bytes, past the limit of {} MiB",
            MAX_PIECE_BYTES >> 20
        ));
    }
    Ok(bytes as usize)
}

/// A file or a buffer that can be read at any offset.
pub trait Bytes {
    fn length(&self) -> u64;

    /// Reads bytes that the caller has checked to lie within the length.
    fn fetch(&self, start: u64, count: usize) -> Parsed<Cow<'_, [u8]>>;

    /// Where `count` bytes from `start` end, if they are all there.
    fn end_of(&self, start: u64, count: u64) -> Parsed<u64> {
        checked_size(count)?;
        start
            .checked_add(count)
            .filter(|&end| end <= self.length())
            .ok_or_else(|| "the data ends too soon".into())
    }

    fn at(&self, start: u64, count: u64) -> Parsed<Cow<'_, [u8]>> {
        self.end_of(start, count)?;
        self.fetch(start, count as usize)
    }

    fn range(&self, range: &Range<u64>) -> Parsed<Cow<'_, [u8]>> {
        self.at(range.start, range.end - range.start)
    }
}

impl Bytes for Vec<u8> {
    fn length(&self) -> u64 {
        self.len() as u64
    }

    fn fetch(&self, start: u64, count: usize) -> Parsed<Cow<'_, [u8]>> {
        Ok(self[start as usize..][..count].into())
    }
}

/// A file that several threads read. It is not mapped, so one that shrinks or vanishes gives errors, not a crash.
pub struct SharedFile {
    file: Mutex<File>,
    length: u64,
}

impl SharedFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("open", path))?;
        let length = file.metadata().map_err(Error::io("open", path))?.len();
        Ok(Self { file: Mutex::new(file), length })
    }
}

impl Bytes for SharedFile {
    fn length(&self) -> u64 {
        self.length
    }

    fn fetch(&self, start: u64, count: usize) -> Parsed<Cow<'_, [u8]>> {
        let failed = |error| format!("reading failed: {error}");
        let mut bytes = vec![0; count];
        let mut file = locked(&self.file);
        file.seek(SeekFrom::Start(start)).map_err(failed)?;
        file.read_exact(&mut bytes).map_err(failed)?;
        Ok(bytes.into())
    }
}

/// Finds the first place in `range` that `is_wanted` accepts. That is given the place and the bytes from there.
pub fn search(bytes: &dyn Bytes, range: Range<u64>, is_wanted: impl Fn(u64, &[u8]) -> bool) -> Option<u64> {
    let end = range.end.min(bytes.length());
    for start in (range.start..end).step_by(WINDOW_BYTES as usize) {
        let window = bytes.at(start, (bytes.length() - start).min(WINDOW_BYTES + SEARCH_HEAD_BYTES)).ok()?;
        for offset in 0..(end - start).min(WINDOW_BYTES) {
            if is_wanted(start + offset, &window[offset as usize..]) {
                return Some(start + offset);
            }
        }
    }
    None
}

/// Computes the CRC-32 of a stretch of any length.
pub fn crc32(bytes: &dyn Bytes, range: &Range<u64>) -> Parsed<u32> {
    let mut hasher = crc32fast::Hasher::new();
    for start in range.clone().step_by(WINDOW_BYTES as usize) {
        hasher.update(&bytes.at(start, (range.end - start).min(WINDOW_BYTES))?);
    }
    Ok(hasher.finalize())
}

/// Reads the first bytes of a file, which are enough to tell its format.
pub fn read_head(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::io("read", path))?;
    let mut head = Vec::new();
    file.take(512).read_to_end(&mut head).map_err(Error::io("read", path))?;
    Ok(head)
}

/// Reads little-endian values from the front of a slice.
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes that have not been read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    pub fn take(&mut self, count: usize) -> Parsed<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| TOO_SHORT.into())
    }

    pub fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    pub fn u16(&mut self) -> Parsed<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Parsed<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Parsed<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn f32(&mut self) -> Parsed<f32> {
        self.array().map(f32::from_le_bytes)
    }

    pub fn f64(&mut self) -> Parsed<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// Reads a 32-bit count, and then that many bytes.
    pub fn counted(&mut self) -> Parsed<&'a [u8]> {
        let count = self.u32()?;
        self.take(count as usize)
    }

    pub fn text(&mut self) -> Parsed<String> {
        self.counted().map(text)
    }
}

/// Reads text leniently: bytes that are not UTF-8 are replaced, and zeros at the end are dropped.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}

/// The decimal number that a 32-bit float stands for: 0.001, not 0.0010000000475.
pub fn as_decimal(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}

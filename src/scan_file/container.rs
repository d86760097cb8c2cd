//! The outer form of a `.dlscan` file: a magic, a version, and checksummed records.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const MAGIC: [u8; 8] = *b"DLSCAN\r\n";
const NEWEST_VERSION: u32 = 3;

pub fn write_header(out: &mut dyn Write, version: u32) -> io::Result<()> {
    out.write_all(&MAGIC)?;
    out.write_all(&version.to_le_bytes())
}

pub fn write_record(out: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    let length = u32::try_from(bytes.len()).map_err(io::Error::other)?;
    out.write_all(&length.to_le_bytes())?;
    out.write_all(bytes)?;
    out.write_all(&crc32fast::hash(bytes).to_le_bytes())
}

/// Whether the file begins as a saved scan does.
pub fn is_scan(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let mut magic = [0; 8];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && magic == MAGIC
}

/// Saving replaces an earlier scan, but never a recording or anything else.
pub fn refuse_other_file(path: &Path) -> Result<()> {
    let holds_something = path.metadata().is_ok_and(|file| file.is_dir() || file.len() > 0);
    if holds_something && !is_scan(path) {
        return Err(Error::input(path, "this exists and is not a saved scan. Save under another name"));
    }
    Ok(())
}

/// Reads a file's records in order.
pub struct Records {
    path: PathBuf,
    file: BufReader<File>,
    bytes_left: u64,
    version: u32,
}

impl Records {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("open", path))?;
        let bytes_left = file.metadata().map_err(Error::io("open", path))?.len();
        if !is_scan(path) {
            let problem =
                "this is not a saved scan. Make one with `depthloom scan SOURCE --save FILE.dlscan`";
            return Err(Error::input(path, problem));
        }
        let mut records = Self { path: path.to_owned(), file: BufReader::new(file), bytes_left, version: 0 };
        records.bytes(MAGIC.len())?;
        match records.word()? {
            version @ 1..=NEWEST_VERSION => Ok(Self { version, ..records }),
            0 => Err(records.damaged("its version is 0")),
            newer => {
                let problem = format!(
                    "this scan has the newer format version {newer}, and this Depthloom reads up to \
                     {NEWEST_VERSION}. Upgrade it"
                );
                Err(Error::input(path, problem))
            }
        }
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    pub fn damaged(&self, how: impl std::fmt::Display) -> Error {
        Error::input(&self.path, format!("this scan is damaged: {how}. Copy it again from the original"))
    }

    /// The file's length is checked first, so that a damaged count allocates nothing.
    fn bytes(&mut self, count: usize) -> Result<Vec<u8>> {
        self.bytes_left =
            self.bytes_left.checked_sub(count as u64).ok_or_else(|| self.damaged("it is cut off"))?;
        let mut bytes = vec![0; count];
        self.file.read_exact(&mut bytes).map_err(Error::io("read", &self.path))?;
        Ok(bytes)
    }

    fn word(&mut self) -> Result<u32> {
        let bytes = self.bytes(4)?;
        Ok(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
    }

    pub fn read(&mut self) -> Result<Vec<u8>> {
        let length = self.word()?;
        let bytes = self.bytes(length as usize)?;
        if self.word()? != crc32fast::hash(&bytes) {
            return Err(self.damaged("a checksum is wrong"));
        }
        Ok(bytes)
    }

    pub fn read_json<T: serde::de::DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_slice(&self.read()?).map_err(|error| self.damaged(error))
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.bytes_left > 0 {
            return Err(self.damaged("it goes on past its end"));
        }
        Ok(())
    }
}

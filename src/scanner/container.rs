//! The outer form of a `.dlscan` file: a magic, a version, and checksummed records. `docs/files.md` describes it.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const MAGIC: [u8; 8] = *b"DLSCAN\r\n";
const VERSION: u32 = 1;

pub fn write_header(out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&MAGIC)?;
    out.write_all(&VERSION.to_le_bytes())
}

pub fn write_record(out: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    out.write_all(&u32::try_from(bytes.len()).map_err(io::Error::other)?.to_le_bytes())?;
    out.write_all(bytes)?;
    out.write_all(&crc32fast::hash(bytes).to_le_bytes())
}

/// Whether the file begins as a saved scan does.
pub fn is_scan(path: &Path) -> bool {
    let mut magic = [0; 8];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == MAGIC
}

pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    left: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("open", path))?;
        let left = file.metadata().map_err(Error::io("open", path))?.len();
        if !is_scan(path) {
            return Err(Error::input(
                path,
                "this is not a saved scan. Make one with `depthloom scan SOURCE --save FILE.dlscan`",
            ));
        }
        let mut reader = Self { path: path.to_owned(), file: BufReader::new(file), left };
        reader.bytes(MAGIC.len())?;
        match reader.word()? {
            VERSION => Ok(reader),
            0 => Err(reader.damaged("its version is 0")),
            newer => Err(Error::input(
                path,
                format!(
                    "this scan has the newer format version {newer}, and this Depthloom reads up to {VERSION}. Upgrade it"
                ),
            )),
        }
    }

    pub fn damaged(&self, how: impl std::fmt::Display) -> Error {
        Error::input(&self.path, format!("this scan is damaged: {how}. Copy it again from the original"))
    }

    fn bytes(&mut self, count: usize) -> Result<Vec<u8>> {
        self.left = self.left.checked_sub(count as u64).ok_or_else(|| self.damaged("it is cut off"))?;
        let mut bytes = vec![0; count];
        self.file.read_exact(&mut bytes).map_err(Error::io("read", &self.path))?;
        Ok(bytes)
    }

    fn word(&mut self) -> Result<u32> {
        Ok(self.bytes(4)?.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)))
    }

    pub fn record(&mut self) -> Result<Vec<u8>> {
        let length = self.word()?;
        let bytes = self.bytes(length as usize)?;
        if self.word()? == crc32fast::hash(&bytes) {
            Ok(bytes)
        } else {
            Err(self.damaged("a checksum is wrong"))
        }
    }

    pub fn finish(self) -> Result<()> {
        if self.left == 0 { Ok(()) } else { Err(self.damaged("it goes on past its end")) }
    }
}

/// Saving replaces an earlier scan, but never a recording or anything else.
pub fn refuse_other_file(path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|file| file.is_dir() || file.len() > 0) && !is_scan(path) {
        return Err(Error::input(path, "this exists and is not a saved scan. Save under another name"));
    }
    Ok(())
}

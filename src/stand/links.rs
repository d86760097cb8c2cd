//! Visitors' links on the disk. Each is a folder of files, and exists from when its record is written until that is gone.

#[cfg(test)]
mod tests;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::kept;
use crate::config::KioskSettings;
use crate::{Error, Result, files};

const FOLDER_PREFIX: &str = "link-";
const RECORD: &str = "link.json";
const MAX_RECORD_BYTES: u64 = 1 << 20;
const TOKEN_DIGITS: usize = 32;
/// A folder that has had no record for this long was left by a crash.
const ABANDONED: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Download {
    Model,
    Print,
    Picture,
    Film,
}

impl Download {
    pub const ALL: [Self; 4] = [Self::Model, Self::Print, Self::Picture, Self::Film];

    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model.glb",
            Self::Print => "print.stl",
            Self::Picture => "picture.png",
            Self::Film => "turn.gif",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Model => "model/gltf-binary",
            Self::Print => "model/stl",
            Self::Picture => "image/png",
            Self::Film => "image/gif",
        }
    }
}

/// The times are seconds since 1970.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Record {
    pub made_s: f64,
    pub expires_s: f64,
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Link {
    /// 128 random bits, in hexadecimal.
    pub token: String,
    pub record: Record,
    folder: PathBuf,
}

pub fn now_s() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

impl Link {
    pub fn path_of(&self, download: Download) -> PathBuf {
        self.folder.join(download.name())
    }

    pub fn has_expired(&self) -> bool {
        now_s() >= self.record.expires_s
    }

    /// Either process may have deleted it.
    pub fn is_open(&self) -> bool {
        !self.has_expired() && self.folder.join(RECORD).exists()
    }
}

#[derive(Clone)]
pub struct Links {
    pub folder: PathBuf,
    /// Where the operator keeps copies of the models, or empty.
    keep_folder: PathBuf,
    life_s: f64,
    quota_bytes: u64,
}

impl Links {
    pub fn of(settings: &KioskSettings) -> Self {
        let usual = || dirs::data_dir().unwrap_or_else(std::env::temp_dir).join("depthloom/links");
        Self {
            folder: if settings.share_folder.is_empty() {
                usual()
            } else {
                settings.share_folder.as_str().into()
            },
            keep_folder: settings.keep_folder.as_str().into(),
            life_s: settings.share_s,
            quota_bytes: settings.share_mb << 20,
        }
    }

    /// Makes the folder if it is not there. A disk that is full is no reason to stop, since old links still work.
    pub fn prepare(&self) -> Result<()> {
        make_private_folder(&self.folder)?;
        match files::prepare_folder(&self.folder) {
            Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::StorageFull => Ok(()),
            outcome => outcome,
        }
    }

    /// The tokens of all folders that are named as links are. No other file is ever touched.
    fn tokens(&self) -> Vec<String> {
        let Ok(entries) = self.folder.read_dir() else { return Vec::new() };
        let token_of = |entry: std::fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_prefix(FOLDER_PREFIX)?.to_owned())
        };
        let is_token =
            |text: &String| text.len() == TOKEN_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        entries.flatten().filter_map(token_of).filter(is_token).collect()
    }

    fn folder_of(&self, token: &str) -> PathBuf {
        self.folder.join(format!("{FOLDER_PREFIX}{token}"))
    }

    fn read(&self, token: String) -> Option<Link> {
        let folder = self.folder_of(&token);
        let record =
            serde_json::from_slice(&files::read(&folder.join(RECORD), MAX_RECORD_BYTES).ok()?).ok()?;
        Some(Link { token, record, folder })
    }

    /// The oldest comes first.
    pub fn all(&self) -> Vec<Link> {
        let mut links: Vec<Link> = self.tokens().into_iter().filter_map(|token| self.read(token)).collect();
        links.sort_by(|a, b| a.record.made_s.total_cmp(&b.record.made_s));
        links
    }

    /// Makes a link, and deletes the oldest others until all fit. A failure leaves nothing of the new one.
    pub fn add(&self, downloads: &[(Download, Vec<u8>)]) -> Result<Link> {
        let mut bits = [0; TOKEN_DIGITS / 2];
        getrandom::fill(&mut bits)
            .map_err(|error| Error::Thread(format!("there are no random numbers: {error}")))?;
        let token = format!("{:032x}", u128::from_le_bytes(bits));
        let bytes = downloads.iter().map(|(_, bytes)| bytes.len() as u64).sum();
        let mut total = bytes;
        for older in self.all().iter().rev() {
            total += older.record.bytes;
            if total > self.quota_bytes {
                remove(&older.folder)?;
            }
        }

        let made_s = now_s();
        let record = Record { made_s, expires_s: made_s + self.life_s, bytes };
        let link = Link { folder: self.folder_of(&token), token, record };
        if let Err(error) = write(&link, downloads) {
            // What cannot be removed now has no record, and is deleted as abandoned.
            let _ = remove(&link.folder);
            return Err(error);
        }
        Ok(link)
    }

    /// Deletes a link, and the operator's copy of its model.
    pub fn delete(&self, link: &Link) -> Result<()> {
        let copies = kept::delete_copies(&self.keep_folder, &link.path_of(Download::Model));
        remove(&link.folder)?;
        copies
    }

    /// Deletes the links that have expired, and what a crash has left of others.
    pub fn delete_expired(&self) -> Result<()> {
        let mut outcome = Ok(());
        for token in self.tokens() {
            let folder = self.folder_of(&token);
            let age = folder.metadata().and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
            let is_old = matches!(age, Ok(Ok(age)) if age > ABANDONED);
            let is_over = match self.read(token) {
                Some(link) => link.has_expired(),
                // A record that cannot be read just now, as when files run short, may still be whole.
                None => {
                    is_old && (!folder.join(RECORD).exists() || std::fs::read(folder.join(RECORD)).is_ok())
                }
            };
            if is_over && let Err(error) = remove(&folder) {
                outcome = Err(error);
            }
        }
        outcome
    }
}

/// A link's name is its secret, so no other user of the machine may list these folders.
fn make_private_folder(folder: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(Error::io("create the folder", folder))
}

fn write(link: &Link, downloads: &[(Download, Vec<u8>)]) -> Result<()> {
    make_private_folder(&link.folder)?;
    for (download, bytes) in downloads {
        files::write_atomically(&link.path_of(*download), |out| out.write_all(bytes))?;
    }
    files::write_atomically(&link.folder.join(RECORD), |out| Ok(serde_json::to_writer(out, &link.record)?))
}

/// The record goes first, so that the link has ended even if the rest cannot be deleted yet.
fn remove(folder: &Path) -> Result<()> {
    let unless_gone =
        |cause: io::Error| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) };
    std::fs::remove_file(folder.join(RECORD)).or_else(unless_gone).map_err(Error::io("delete", folder))?;
    std::fs::remove_dir_all(folder).or_else(unless_gone).map_err(Error::io("delete", folder))
}

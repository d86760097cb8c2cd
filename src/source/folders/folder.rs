//! Looking up a folder's entries by name, in any case.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// The name is in lower case.
    pub name: String,
    pub path: PathBuf,
}

/// A folder's entries in the order of their names, without the hidden ones that systems leave.
pub struct Folder {
    path: PathBuf,
    entries: Vec<Entry>,
}

impl Folder {
    pub fn read(path: &Path) -> Result<Self> {
        let mut entries = Vec::new();
        for entry in std::fs::read_dir(path).map_err(Error::io("list", path))? {
            let entry = entry.map_err(Error::io("list", path))?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if !name.starts_with('.') {
                entries.push(Entry { name, path: entry.path() });
            }
        }
        entries.sort();
        Ok(Self { path: path.to_owned(), entries })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Finds the first of the lower-case `names` that is there.
    pub fn find(&self, names: &[&str]) -> Option<&Path> {
        let position =
            |name: &&str| self.entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok();
        let index = names.iter().find_map(position)?;
        Some(&self.entries[index].path)
    }

    /// Reads the first of `names` that is there, if that is a folder.
    pub fn subfolder(&self, names: &[&str]) -> Result<Option<Self>> {
        match self.find(names) {
            Some(path) if path.is_dir() => Ok(Some(Self::read(path)?)),
            _ => Ok(None),
        }
    }
}

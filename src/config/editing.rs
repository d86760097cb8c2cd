//! Settings as a list to edit, and writing edits back into the user's own file.

use std::path::{Path, PathBuf};

use toml::Value;
use toml_edit::{DocumentMut, Item};

use super::{Config, DEFAULTS, check};
use crate::{Error, Result, files};

/// Settings, by the start of their names, that act on a scan under way or do not concern it.
const LIVE: [&str; 6] =
    ["tracking.", "camera.", "viewer.", "kiosk.", "evidence.ignore_moving", "mapping.fragment_wait_s"];

/// A key of `config.toml`.
pub struct Key {
    /// `section.key`.
    pub name: String,
    /// The comment above it.
    pub about: String,
    pub range: Option<[f64; 2]>,
}

impl Key {
    pub fn all() -> Vec<Self> {
        let (mut keys, mut section, mut about, mut is_used) = (Vec::new(), "", String::new(), false);
        for line in DEFAULTS.lines() {
            if let Some(name) = line.strip_prefix('[') {
                (section, is_used) = (name.trim_end_matches(']'), true);
            } else if let Some(comment) = line.strip_prefix('#') {
                about = if std::mem::take(&mut is_used) { comment.trim().into() } else { about + comment };
            } else if let Some((key, _)) = line.split_once(" =") {
                let name = format!("{section}.{key}");
                let range =
                    check::RANGES.iter().find(|range| range.0 == name).map(|range| [range.1, range.2]);
                keys.push(Self { name, about: about.clone(), range });
                is_used = true;
            }
        }
        keys
    }

    pub fn is_live(&self) -> bool {
        LIVE.iter().any(|start| self.name.starts_with(start))
    }
}

impl Config {
    /// The file that the user's settings are read from, and saved to, unless another is named.
    pub(crate) fn usual_file() -> Option<PathBuf> {
        dirs::config_dir().map(|folder| folder.join("depthloom/config.toml"))
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Value> {
        name.split_once('.').and_then(|(section, key)| self.table.get(section)?.get(key))
    }

    /// Takes the values that `other` has for the keys `names`.
    pub(crate) fn copy<'a>(&mut self, other: &Self, names: impl Iterator<Item = &'a str>) -> Result<()> {
        self.set(names.filter_map(|name| Some(format!("{name}={}", other.value(name)?))))
    }

    /// Writes the keys `names` into the file at `path`, whose comments, order and line ends stay as they are.
    pub(crate) fn save_keys<'a>(&self, path: &Path, names: impl Iterator<Item = &'a str>) -> Result<()> {
        // A link into a folder of dotfiles stays a link.
        let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let text = if path.exists() { files::read_text(path)? } else { String::new() };
        let mut document: DocumentMut =
            text.parse().map_err(|error| Error::input(path, format!("{error}")))?;
        for name in names {
            let value = self.value(name).and_then(|value| value.to_string().parse::<toml_edit::Value>().ok());
            let (Some(mut value), Some((section, key))) = (value, name.split_once('.')) else { continue };
            let table = document.entry(section).or_insert(toml_edit::table()).as_table_like_mut();
            let table = table.ok_or_else(|| Error::input(path, format!("`{section}` must be a section")))?;
            let slot = table.entry(key).or_insert(Item::None);
            slot.as_value().iter().for_each(|old| *value.decor_mut() = old.decor().clone());
            *slot = Item::Value(value);
        }
        let is_crlf = std::fs::read(path).is_ok_and(|bytes| bytes.contains(&b'\r'));
        let text = document.to_string().replace('\n', if is_crlf { "\r\n" } else { "\n" });
        files::prepare_folder(files::folder_of(path))?;
        files::write_atomically(path, |out| out.write_all(text.as_bytes()))
    }
}

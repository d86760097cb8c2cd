//! Reading the user's own settings file, and writing edits back into it.

use std::path::Path;

use toml::{Table, Value};
use toml_edit::{DocumentMut, Item};

use super::keys::Assignment;
use crate::{Error, Result, files};

/// Every key in the file at `path`. One that is outside any section keeps its bare name.
pub fn read(path: &Path) -> Result<Vec<Assignment>> {
    let table: Table = files::read_text(path)?
        .parse()
        .map_err(|error| Error::Setting(format!("{}: {error}", path.display())))?;
    let mut assignments = Vec::new();
    for (section, contents) in table {
        if let Value::Table(keys) = contents {
            for (key, value) in keys {
                assignments.push(Assignment { name: format!("{section}.{key}"), value });
            }
        } else {
            assignments.push(Assignment { name: section, value: contents });
        }
    }
    Ok(assignments)
}

/// Makes `assignments` in the file at `path`, whose comments, order and line ends stay as they are.
pub fn update(path: &Path, assignments: impl Iterator<Item = Assignment>) -> Result<()> {
    // Writing to a link's target lets a link into a folder of dotfiles stay a link.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let text = if path.exists() { files::read_text(path)? } else { String::new() };
    let mut document: DocumentMut = text.parse().map_err(|error| Error::input(path, format!("{error}")))?;
    for Assignment { name, value } in assignments {
        let Some((section, key)) = name.split_once('.') else { continue };
        let Ok(mut value) = value.to_string().parse::<toml_edit::Value>() else { continue };
        let Some(table) = document.entry(section).or_insert(toml_edit::table()).as_table_like_mut() else {
            return Err(Error::input(path, format!("`{section}` must be a section")));
        };
        let slot = table.entry(key).or_insert(Item::None);
        if let Some(old) = slot.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *slot = Item::Value(value);
    }

    let is_crlf = std::fs::read(path).is_ok_and(|bytes| bytes.contains(&b'\r'));
    let text = document.to_string().replace('\n', if is_crlf { "\r\n" } else { "\n" });
    files::prepare_folder(files::folder_of(path))?;
    files::write_atomically(path, |out| out.write_all(text.as_bytes()))
}

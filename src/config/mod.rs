//! Typed settings. `config.toml` documents every key and is the compiled-in default.

mod check;
mod keys;
mod settings;
#[cfg(test)]
mod tests;
mod user_file;

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::{Error, Result};
pub(crate) use check::{is_possible_sensor, most_range_m};
pub(crate) use keys::Key;
use keys::{Assignment, DEFAULTS};
pub(crate) use settings::*;

/// `--object` sets these. With 1 cm voxels, the band around a surface would be as thick as an object's parts.
pub(crate) const OBJECT_SETTINGS: [&str; 2] = ["object.enabled=true", "volume.voxel_m=0.004"];
/// `kiosk.portrait` sets these, which give a box for the head and shoulders.
pub(crate) const PORTRAIT_SETTINGS: [&str; 3] =
    ["object.enabled=true", "volume.voxel_m=0.005", "object.size_m=0.8,0.8,0.8"];
/// These sections shape a scan. The others are about the machine, the source or the window.
const SCAN_SECTIONS: [&str; 7] =
    ["sensor", "volume", "tracking", "features", "mapping", "evidence", "object"];

/// A complete, valid set of settings. Keys are those of the project's `config.toml`.
#[derive(Clone, Debug)]
pub struct Config {
    table: Table,
    pub(crate) settings: Settings,
}

impl Default for Config {
    #[expect(clippy::expect_used, reason = "the text is compiled in, and every test parses it")]
    fn default() -> Self {
        let table: Table = DEFAULTS.parse().expect("config.toml is TOML");
        Self { settings: table.clone().try_into().expect("config.toml matches Settings"), table }
    }
}

impl Config {
    /// The defaults, overridden by the keys in the TOML file at `path`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let assignments = user_file::read(path)?;
        Self::default()
            .changed(assignments)
            .map_err(|problem| Error::Setting(format!("{}: {problem}", path.display())))
    }

    /// Applies assignments such as `volume.voxel_m=0.005`: all of them or, on an error, none.
    pub fn set(&mut self, assignments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let parsed = assignments.into_iter().map(|text| self.parse_assignment(text.as_ref()));
        *self = self.changed(parsed.collect::<Result<_>>()?).map_err(Error::Setting)?;
        Ok(())
    }

    /// The file that the user's settings are read from, and saved to, unless another is named.
    pub(crate) fn usual_file() -> Option<PathBuf> {
        dirs::config_dir().map(|folder| folder.join("depthloom/config.toml"))
    }

    /// The value of the key with the `name` `section.key`.
    pub(crate) fn value(&self, name: &str) -> Option<&Value> {
        let (section, key) = name.split_once('.')?;
        self.table.get(section)?.get(key)
    }

    /// Takes the values that `other` has for the keys `names`.
    pub(crate) fn copy<'a>(&mut self, other: &Self, names: impl Iterator<Item = &'a str>) -> Result<()> {
        self.set(names.filter_map(|name| Some(format!("{name}={}", other.value(name)?))))
    }

    /// Writes the keys `names` into the file at `path`, whose comments, order and line ends stay as they are.
    pub(crate) fn save_keys<'a>(&self, path: &Path, names: impl Iterator<Item = &'a str>) -> Result<()> {
        let assignment =
            |name: &str| Some(Assignment { name: name.into(), value: self.value(name)?.clone() });
        user_file::update(path, names.filter_map(assignment))
    }

    /// The settings that shape a scan, as opposed to those about the machine or the source.
    pub(crate) fn scan_assignments(&self) -> Vec<String> {
        // A memory limit belongs to the machine, whichever section it is in.
        let is_limit =
            |assignment: &String| assignment.split('=').next().is_some_and(|name| name.ends_with("_mb"));
        let all = SCAN_SECTIONS.into_iter().flat_map(|section| self.assignments_of(section));
        all.filter(|assignment| !is_limit(assignment)).collect()
    }

    /// The settings of one section, in the form that [`Self::set`] takes.
    pub(crate) fn assignments_of(&self, section: &str) -> Vec<String> {
        let keys = self.table.get(section).and_then(Value::as_table).into_iter().flatten();
        keys.map(|(key, value)| format!("{section}.{key}={value}")).collect()
    }

    /// The settings that differ from the defaults, under names such as `volume.voxel_m`. They are written into files
    /// that are handed on, so the kiosk's PIN is left out.
    pub(crate) fn changes(&self) -> Table {
        let defaults = Self::default();
        let mut changes = Table::new();
        for Key { name, .. } in Key::all() {
            if let Some(value) = self.value(&name)
                && Some(value) != defaults.value(&name)
                && name != "kiosk.pin"
            {
                changes.insert(name, value.clone());
            }
        }
        changes
    }

    fn parse_assignment(&self, assignment: &str) -> Result<Assignment> {
        let Some((name, text)) = assignment.split_once('=') else {
            return Err(Error::Setting(format!(
                "`{assignment}` sets nothing. Write it as section.key=value"
            )));
        };
        let name = name.trim();
        let text = text.trim();
        // A shell removes quotes and people leave out brackets, so the key's type guides the reading.
        let parsed = match self.value(name) {
            Some(Value::String(_)) => text.parse().ok().filter(Value::is_str),
            Some(Value::Array(_)) if !text.starts_with('[') => format!("[{text}]").parse().ok(),
            _ => text.parse().ok().or_else(|| text.parse().ok().map(Value::Float)),
        };
        Ok(Assignment { name: name.to_owned(), value: parsed.unwrap_or_else(|| text.into()) })
    }

    /// A copy with `assignments` made, or the words for what is wrong with them.
    fn changed(&self, assignments: Vec<Assignment>) -> Result<Self, String> {
        let mut table = self.table.clone();
        for Assignment { name, value } in assignments {
            let slot = name.split_once('.').and_then(|(section, key)| table.get_mut(section)?.get_mut(key));
            let slot = slot.ok_or_else(|| check::unknown_key(&self.table, &name))?;
            *slot = check::value(&name, slot, value)?;
        }
        let settings =
            table.clone().try_into().map_err(|error| error.to_string().trim().replace('\n', " "))?;
        check::together(&settings)?;
        Ok(Self { table, settings })
    }
}

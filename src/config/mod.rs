//! Typed settings. `config.toml` documents every key and is the compiled-in default.

mod check;
mod editing;
#[cfg(test)]
mod tests;

use std::path::Path;

use serde::Deserialize;
use toml::{Table, Value};

use crate::{Error, Result, files};
pub(crate) use editing::Key;

const DEFAULTS: &str = include_str!("../../config.toml");
/// What `--object` sets. With 1 cm voxels, the band around a surface would be as thick as an object's parts.
pub(crate) const OBJECT_SETTINGS: [&str; 2] = ["object.enabled=true", "volume.voxel_m=0.004"];
/// What `kiosk.portrait` sets: a box for the head and shoulders.
pub(crate) const PORTRAIT_SETTINGS: [&str; 3] =
    ["object.enabled=true", "volume.voxel_m=0.005", "object.size_m=0.8,0.8,0.8"];
const SCAN_SECTIONS: [&str; 7] =
    ["sensor", "volume", "tracking", "features", "mapping", "evidence", "object"];

/// A complete, valid set of settings. Keys are those of the project's `config.toml`.
#[derive(Clone, Debug)]
pub struct Config {
    table: Table,
    pub(crate) settings: Settings,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub device: DeviceSettings,
    pub source: SourceSettings,
    pub camera: CameraSettings,
    pub sensor: SensorSettings,
    pub volume: VolumeSettings,
    pub tracking: TrackingSettings,
    pub features: FeatureSettings,
    pub mapping: MappingSettings,
    pub evidence: EvidenceSettings,
    pub object: ObjectSettings,
    pub viewer: ViewerSettings,
    pub kiosk: KioskSettings,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeviceSettings {
    pub name: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SourceSettings {
    pub colour: bool,
    pub intrinsics: Vec<f64>,
    pub depth_scale: f64,
    pub frames: usize,
    pub stride: usize,
    pub max_colour_gap_s: f64,
    pub find_colour_camera: bool,
    pub depth_topic: String,
    pub colour_topic: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CameraSettings {
    pub emitter: bool,
    pub exposure_us: u32,
    pub preset: CameraPreset,
    pub warm_up_s: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CameraPreset {
    Keep,
    Default,
    HighAccuracy,
    HighDensity,
    MediumDensity,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SensorSettings {
    pub min_depth_m: f32,
    pub max_depth_m: f32,
    pub noise_m: f32,
    pub noise_growth_per_m: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct VolumeSettings {
    pub voxel_m: f32,
    pub truncation_voxels: f32,
    pub max_weight: f32,
    pub device_budget_mb: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TrackingSettings {
    pub max_pixels: usize,
    pub photometric_weight: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FeatureSettings {
    pub enabled: bool,
    pub threshold: f32,
    pub octaves: usize,
    pub layers: usize,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MappingSettings {
    pub loop_closure: bool,
    pub fragment_wait_s: f64,
    pub memory_mb: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ObjectSettings {
    pub enabled: bool,
    pub size_m: Vec<f64>,
    pub distance_m: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ViewerSettings {
    pub autosave_s: f64,
    pub autosave_folder: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EvidenceSettings {
    pub enabled: bool,
    pub ignore_moving: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KioskSettings {
    pub title: String,
    pub logo: String,
    pub portrait: bool,
    pub attract: String,
    pub attract_s: f64,
    pub countdown_s: f64,
    pub scan_s: f64,
    pub showcase_s: f64,
    pub keep_folder: String,
    pub keep_mb: u64,
}

impl Settings {
    /// Whatever is in an object's box is the object, even if it sways.
    pub fn ignores_moving(&self) -> bool {
        self.evidence.enabled && self.evidence.ignore_moving && !self.object.enabled
    }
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
        let in_file = |problem: String| Error::Setting(format!("{}: {problem}", path.display()));
        let table: Table = files::read_text(path)?.parse().map_err(|error| in_file(format!("{error}")))?;
        let mut changes = Vec::new();
        for (section, keys) in table {
            match keys {
                Value::Table(keys) => {
                    changes.extend(keys.into_iter().map(|(key, value)| (format!("{section}.{key}"), value)));
                }
                value => changes.push((section, value)),
            }
        }
        Self::default().changed(changes).map_err(in_file)
    }

    /// Applies assignments such as `volume.voxel_m=0.005`: all of them or, on an error, none.
    pub fn set(&mut self, assignments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let changes = assignments.into_iter().map(|text| self.parse_assignment(text.as_ref()));
        *self = self.changed(changes.collect::<Result<_>>()?).map_err(Error::Setting)?;
        Ok(())
    }

    /// The settings that shape a scan, as opposed to those about the machine or the source.
    pub(crate) fn scan_assignments(&self) -> Vec<String> {
        let sections =
            SCAN_SECTIONS.iter().filter_map(|section| Some((section, self.table.get(*section)?.as_table()?)));
        let keys =
            sections.flat_map(|(section, keys)| keys.iter().map(move |(key, value)| (section, key, value)));
        keys.filter(|(_, key, _)| !key.ends_with("_mb"))
            .map(|(section, key, value)| format!("{section}.{key}={value}"))
            .collect()
    }

    fn parse_assignment(&self, assignment: &str) -> Result<(String, Value)> {
        let (name, text) = assignment.split_once('=').ok_or_else(|| {
            Error::Setting(format!("`{assignment}` sets nothing. Write it as section.key=value"))
        })?;
        let (name, text) = (name.trim(), text.trim());
        // A shell removes quotes and people leave out brackets, so the key's type guides the reading.
        let parsed = match self.value(name) {
            Some(Value::String(_)) => text.parse().ok().filter(Value::is_str),
            Some(Value::Array(_)) if !text.starts_with('[') => format!("[{text}]").parse().ok(),
            _ => text.parse().ok().or_else(|| text.parse().ok().map(Value::Float)),
        };
        Ok((name.to_owned(), parsed.unwrap_or_else(|| text.into())))
    }

    fn changed(&self, changes: Vec<(String, Value)>) -> Result<Self, String> {
        let mut table = self.table.clone();
        for (name, value) in changes {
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

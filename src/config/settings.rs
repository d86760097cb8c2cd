//! The settings as typed values, one struct for each section. `config.toml` says what each key means.

use serde::Deserialize;

use crate::geometry::{SensorKind, Units};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub device: DeviceSettings,
    pub source: SourceSettings,
    pub camera: CameraSettings,
    pub sensor: SensorSettings,
    pub volume: VolumeSettings,
    pub tracking: TrackingSettings,
    pub features: FeatureSettings,
    pub mapping: MappingSettings,
    pub refine: RefineSettings,
    pub evidence: EvidenceSettings,
    pub object: ObjectSettings,
    pub finish: FinishSettings,
    pub measure: MeasureSettings,
    pub viewer: ViewerSettings,
    pub kiosk: KioskSettings,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeviceSettings {
    pub name: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceSettings {
    pub colour: bool,
    pub intrinsics: Vec<f64>,
    pub depth_scale: f64,
    pub start: usize,
    pub frames: usize,
    pub stride: usize,
    pub max_colour_gap_s: f64,
    pub find_colour_camera: bool,
    pub depth_topic: String,
    pub colour_topic: String,
    pub poses: String,
    pub pose_form: String,
    pub use_poses: UsePoses,
    pub min_confidence: u8,
    pub sensor: SensorChoice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UsePoses {
    Prior,
    Fixed,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SensorChoice {
    Auto,
    StructuredLight,
    Stereo,
    TimeOfFlight,
    PhoneLidar,
}

impl SensorChoice {
    /// The kind that was chosen, unless the source is to tell.
    pub fn kind(self) -> Option<SensorKind> {
        match self {
            Self::Auto => None,
            Self::StructuredLight => Some(SensorKind::StructuredLight),
            Self::Stereo => Some(SensorKind::Stereo),
            Self::TimeOfFlight => Some(SensorKind::TimeOfFlight),
            Self::PhoneLidar => Some(SensorKind::PhoneLidar),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraSettings {
    pub emitter: bool,
    pub exposure_us: u32,
    pub preset: CameraPreset,
    pub warm_up_s: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CameraPreset {
    Keep,
    Default,
    HighAccuracy,
    HighDensity,
    MediumDensity,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SensorSettings {
    pub min_depth_m: f32,
    pub max_depth_m: f32,
    pub noise_m: f32,
    pub noise_growth_per_m: f32,
}

impl SensorSettings {
    /// A noise that was left at its default, which is structured light's, becomes that of the camera's `kind`.
    pub fn for_kind(self, kind: SensorKind) -> Self {
        if [self.noise_m, self.noise_growth_per_m] != SensorKind::default().noise() {
            return self;
        }
        let [noise_m, noise_growth_per_m] = kind.noise();
        Self { noise_m, noise_growth_per_m, ..self }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VolumeSettings {
    pub voxel_m: f32,
    pub truncation_voxels: f32,
    pub max_weight: f32,
    pub device_budget_mb: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrackingSettings {
    pub max_pixels: usize,
    pub photometric_weight: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureSettings {
    pub enabled: bool,
    pub threshold: f32,
    pub octaves: usize,
    pub layers: usize,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MappingSettings {
    pub loop_closure: bool,
    pub fragment_wait_s: f64,
    pub memory_mb: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefineSettings {
    pub enabled: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ObjectSettings {
    pub enabled: bool,
    pub size_m: Vec<f64>,
    pub distance_m: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FinishSettings {
    pub memory_mb: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeasureSettings {
    pub units: Units,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ViewerSettings {
    pub autosave_s: f64,
    pub autosave_folder: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EvidenceSettings {
    pub enabled: bool,
    pub ignore_moving: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KioskSettings {
    pub title: String,
    pub logo: String,
    pub layout: KioskLayout,
    pub language: String,
    pub texts: String,
    pub font: String,
    pub sounds: bool,
    pub pin: String,
    pub portrait: bool,
    pub auto_start: bool,
    pub attract: String,
    pub attract_s: f64,
    pub countdown_s: f64,
    pub scan_s: f64,
    pub showcase_s: f64,
    pub keep_folder: String,
    pub keep_mb: u64,
    pub share: String,
    pub share_url: String,
    pub share_s: f64,
    pub share_folder: String,
    pub share_mb: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KioskLayout {
    Visitor,
    Technical,
}

impl Settings {
    /// Whatever is in an object's box is the object, even if it sways.
    pub fn ignores_moving(&self) -> bool {
        self.evidence.enabled && self.evidence.ignore_moving && !self.object.enabled
    }
}

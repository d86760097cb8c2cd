//! The options that all commands share. Flags beat the user's config, which beats the defaults.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use crate::config::OBJECT_SETTINGS;
use crate::source::demo;
use crate::{Config, Result};

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// 2 cm voxels, tracked at 160x120
    Fast,
    /// 1 cm voxels, tracked at 320x240
    Default,
    /// 5 mm voxels, tracked at 640x480
    Fine,
}

impl Preset {
    fn assignments(self) -> [&'static str; 2] {
        match self {
            Self::Fast => ["volume.voxel_m=0.02", "tracking.max_pixels=28000"],
            Self::Default => ["volume.voxel_m=0.01", "tracking.max_pixels=110000"],
            Self::Fine => ["volume.voxel_m=0.005", "tracking.max_pixels=440000"],
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum UsePoses {
    /// Start each frame from the given step, and refine it
    Prior,
    /// Fuse at exactly the given poses, with no tracking
    Fixed,
    /// Ignore them; an IMU is still used
    None,
}

impl UsePoses {
    fn assignment(self) -> &'static str {
        match self {
            Self::Prior => "source.use_poses=prior",
            Self::Fixed => "source.use_poses=fixed",
            Self::None => "source.use_poses=none",
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Sensor {
    /// A Kinect 1, an Xtion, an Astra or a phone's front camera
    #[value(alias = "structured_light")]
    StructuredLight,
    /// A RealSense D400, a ZED or an OAK-D
    Stereo,
    /// A Kinect 2, an Azure Kinect or a RealSense L515
    #[value(alias = "time_of_flight")]
    TimeOfFlight,
    /// The back of an iPhone or an iPad
    #[value(alias = "phone_lidar")]
    PhoneLidar,
}

impl Sensor {
    fn assignment(self) -> &'static str {
        match self {
            Self::StructuredLight => "source.sensor=structured_light",
            Self::Stereo => "source.sensor=stereo",
            Self::TimeOfFlight => "source.sensor=time_of_flight",
            Self::PhoneLidar => "source.sensor=phone_lidar",
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Units {
    Metric,
    /// Feet and inches
    #[value(alias = "feet")]
    Imperial,
}

impl Units {
    fn assignment(self) -> &'static str {
        match self {
            Self::Metric => "measure.units=metric",
            Self::Imperial => "measure.units=imperial",
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Options {
    /// Read settings from this file, in place of depthloom/config.toml in your configuration folder
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Change one setting; config.toml lists them all
    #[arg(long, global = true, value_name = "SECTION.KEY=VALUE")]
    set: Vec<String>,
    /// The OpenCL device: part of its name, or its index in `depthloom devices`
    #[arg(long, global = true, value_name = "NAME|INDEX")]
    device: Option<String>,
    /// Edge of a voxel [default: 0.01]
    #[arg(long, global = true, value_name = "METRES")]
    voxel: Option<f64>,
    /// Trade speed against detail
    #[arg(long, global = true)]
    preset: Option<Preset>,
    /// Scan only what is in a box in front of the camera, with 4 mm voxels; see [object] in config.toml
    #[arg(long, global = true)]
    object: bool,
    /// Ignore colour
    #[arg(long, global = true)]
    depth_only: bool,
    /// Begin at the source's N-th frame, counting from 0
    #[arg(long, global = true, value_name = "N")]
    start: Option<u32>,
    /// Skip the refinement that ends a scan
    #[arg(long, global = true)]
    no_refine: bool,
    /// Stop after N frames
    #[arg(long, global = true, value_name = "N")]
    frames: Option<u32>,
    /// Use every N-th frame
    #[arg(long, global = true, value_name = "N")]
    stride: Option<u32>,
    /// The depth camera's intrinsics in pixels, in place of the source's
    #[arg(long, global = true, value_name = "fx,fy,cx,cy")]
    intrinsics: Option<String>,
    /// Depth units in a metre, in place of the source's: 1000 for millimetres
    #[arg(long, global = true, value_name = "UNITS_PER_METRE")]
    depth_scale: Option<f64>,
    /// The depth topic of a ROS bag, in place of the one found
    #[arg(long, global = true, value_name = "TOPIC")]
    depth_topic: Option<String>,
    /// The colour topic of a ROS bag, in place of the one found
    #[arg(long, global = true, value_name = "TOPIC", alias = "color-topic")]
    colour_topic: Option<String>,
    /// The camera's poses from outside: a file, a folder with a matrix for each frame, or a topic of the bag
    #[arg(long, global = true, value_name = "FILE|TOPIC")]
    poses: Option<String>,
    /// How those poses are written: any of inverted, wxyz, opengl, ros, left-handed, and a unit such as mm
    #[arg(long, global = true, value_name = "WORDS")]
    pose_form: Option<String>,
    /// What to do with given poses, or with a phone's own [default: prior]
    #[arg(long, global = true, value_name = "HOW")]
    use_poses: Option<UsePoses>,
    /// How the depth was measured, which sets its noise, in place of what the source says
    #[arg(long, global = true, value_name = "KIND")]
    sensor: Option<Sensor>,
    /// Ignore depth that a phone is less sure of than this: 0 low, 1 medium, 2 high [default: 1]
    #[arg(long, global = true, value_name = "LEVEL")]
    min_confidence: Option<u8>,
    /// How sizes and measurements are given [default: metric]
    #[arg(long, global = true, ignore_case = true)]
    units: Option<Units>,
}

impl Options {
    /// Where the user's settings are saved.
    pub fn config_file(&self) -> Option<PathBuf> {
        self.config.clone().or_else(Config::usual_file)
    }

    /// From the weakest to the strongest: the defaults, the user's file, what a demo `source` needs, the caller's
    /// `needs`, the settings of a saved `scan`, `--object`, `--preset`, `--set`, and the other flags.
    pub fn config(&self, source: Option<&Path>, scan: Option<&Path>, needs: &[&str]) -> Result<Config> {
        let file = self.config.clone().or_else(|| Config::usual_file().filter(|path| path.exists()));
        let mut config = match file {
            Some(file) => Config::load(file)?,
            None => Config::default(),
        };
        if let Some(source) = source {
            config.set(demo::settings_for(source))?;
        }
        config.set(needs)?;
        if let Some(scan) = scan {
            config.adopt_scan(scan)?;
        }
        if self.object {
            config.set(OBJECT_SETTINGS)?;
        }
        // These are set at once, since some settings are checked against each other.
        let mut assignments = Vec::new();
        if let Some(preset) = self.preset {
            assignments.extend(preset.assignments().map(String::from));
        }
        assignments.extend(self.set.iter().cloned());
        assignments.extend(self.flag_assignments());
        config.set(assignments)?;
        Ok(config)
    }

    fn flag_assignments(&self) -> impl Iterator<Item = String> {
        let flags = [
            self.device.as_ref().map(|name| format!("device.name={name}")),
            self.voxel.map(|metres| format!("volume.voxel_m={metres:?}")),
            self.depth_only.then(|| "source.colour=false".into()),
            self.start.map(|index| format!("source.start={index}")),
            self.no_refine.then(|| "refine.enabled=false".into()),
            self.frames.map(|count| format!("source.frames={count}")),
            self.stride.map(|step| format!("source.stride={step}")),
            self.intrinsics.as_ref().map(|numbers| format!("source.intrinsics={numbers}")),
            self.depth_scale.map(|scale| format!("source.depth_scale={scale:?}")),
            self.depth_topic.as_ref().map(|topic| format!("source.depth_topic={topic}")),
            self.colour_topic.as_ref().map(|topic| format!("source.colour_topic={topic}")),
            self.poses.as_ref().map(|name| format!("source.poses={name}")),
            self.pose_form.as_ref().map(|words| format!("source.pose_form={words}")),
            self.use_poses.map(|how| how.assignment().into()),
            self.sensor.map(|kind| kind.assignment().into()),
            self.min_confidence.map(|level| format!("source.min_confidence={level}")),
            self.units.map(|units| units.assignment().into()),
        ];
        flags.into_iter().flatten()
    }
}

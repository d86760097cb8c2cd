//! The factory calibration that an Azure Kinect recording has attached.
//!
//! It describes each whole sensor, in units of the sensor's size. A recording mode bins and crops the sensor.

use serde::Deserialize;

use crate::geometry::{ColourCamera, Distortion, Intrinsics, Pose, pose_from_columns};
use crate::source::bytes::Parsed;
use crate::source::contents::Lens;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct File {
    calibration_information: Factory,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Factory {
    cameras: Vec<Camera>,
    #[serde(default)]
    inertial_sensors: Vec<Inertial>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Camera {
    location: String,
    intrinsics: Model,
    rt: FromDepth,
    sensor_width: f64,
    sensor_height: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Model {
    model_type: String,
    model_parameters: Vec<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Inertial {
    sensor_type: String,
    rt: FromDepth,
}

/// A sensor's frame from the depth camera's. The rotation is stored by rows, and the translation is in metres.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct FromDepth {
    rotation: [f64; 9],
    translation: [f64; 3],
}

impl FromDepth {
    fn pose(&self) -> Option<Pose> {
        let by_columns = std::array::from_fn(|index| self.rotation[index % 3 * 3 + index / 3]);
        pose_from_columns(by_columns, self.translation)
    }
}

/// How a recording mode makes its images of the whole sensor. All lengths are in the image's pixels.
struct Mode {
    /// The whole sensor has this size after binning.
    binned_size: [f64; 2],
    /// The image is cropped from the binned sensor with its top left corner here.
    corner: [f64; 2],
    size: [usize; 2],
}

impl Camera {
    fn lens(&self, mode: &Mode) -> Parsed<Lens> {
        let Model { model_type, model_parameters } = &self.intrinsics;
        let unsupported = || format!("the lens model {model_type:?} is not supported");
        if !model_type.ends_with("BrownConrady") {
            return Err(unsupported());
        }
        let [cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, _, _, p2, p1, ..] = model_parameters[..] else {
            return Err(unsupported());
        };
        let [width, height] = mode.binned_size;
        let [left, top] = mode.corner;
        // The factory's origin is the corner of the first pixel, and ours is its centre.
        let numbers = [fx * width, fy * height, cx * width - left - 0.5, cy * height - top - 0.5];
        Ok(Lens {
            intrinsics: Intrinsics::new(mode.size, numbers),
            distortion: Distortion::Brown([k1, k2, p1, p2, k3, k4, k5, k6]),
        })
    }
}

impl Factory {
    pub fn parse(json: &str) -> Parsed<Self> {
        let file: File =
            serde_json::from_str(json).map_err(|error| format!("its calibration is damaged: {error}"))?;
        Ok(file.calibration_information)
    }

    fn camera(&self, location: &str) -> Parsed<&Camera> {
        let found = self.cameras.iter().find(|camera| camera.location.ends_with(location));
        found.ok_or_else(|| format!("its calibration has no camera at {location}"))
    }

    pub fn depth(&self, size: [usize; 2]) -> Parsed<Lens> {
        let mode = match size {
            [320, 288] => Mode { binned_size: [512.0; 2], corner: [96.0, 90.0], size },
            [640, 576] => Mode { binned_size: [1024.0; 2], corner: [192.0, 180.0], size },
            [512, 512] => Mode { binned_size: [512.0; 2], corner: [0.0; 2], size },
            [1024, 1024] => Mode { binned_size: [1024.0; 2], corner: [0.0; 2], size },
            [width, height] => {
                return Err(format!("{width}x{height} is not one of the camera's depth modes"));
            }
        };
        self.camera("D0")?.lens(&mode)
    }

    pub fn colour(&self, size: [usize; 2]) -> Parsed<ColourCamera> {
        let camera = self.camera("PV0")?;
        // A colour mode has the sensor's whole width, and its middle rows.
        let [width, height] = size.map(|side| side as f64);
        let whole_height = width * camera.sensor_height / camera.sensor_width;
        let mode =
            Mode { binned_size: [width, whole_height], corner: [0.0, (whole_height - height) / 2.0], size };
        let Lens { intrinsics, distortion } = camera.lens(&mode)?;
        let colour_from_depth = camera.rt.pose().ok_or("the colour camera's rotation is not a rotation")?;
        Ok(ColourCamera { intrinsics, distortion, colour_from_depth, estimated: false })
    }

    /// `kind` is `Accelerometer` or `Gyro`.
    pub fn sensor_from_depth(&self, kind: &str) -> Option<Pose> {
        self.inertial_sensors.iter().find(|sensor| sensor.sensor_type.ends_with(kind))?.rt.pose()
    }
}

//! The factory calibration that an Azure Kinect recording has attached.
//!
//! It describes each whole sensor, in units of the sensor's size. A recording mode bins and crops the sensor.

use serde::Deserialize;

use crate::geometry::{ColourCamera, Distortion, Intrinsics, Pose, pose_from_columns};
use crate::source::bytes::Parsed;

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

/// The rotation is by rows, and the translation in metres.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct FromDepth {
    rotation: [f64; 9],
    translation: [f64; 3],
}

impl FromDepth {
    fn pose(&self) -> Option<Pose> {
        pose_from_columns(
            std::array::from_fn(|index| self.rotation[index % 3 * 3 + index / 3]),
            self.translation,
        )
    }
}

impl Camera {
    /// For an image of `size` at `corner` in the sensor binned to `whole`.
    fn lens(&self, size: [usize; 2], whole: [f64; 2], corner: [f64; 2]) -> Parsed<(Intrinsics, Distortion)> {
        let Model { model_type, model_parameters } = &self.intrinsics;
        let (true, &[cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, _, _, p2, p1, ..]) =
            (model_type.ends_with("BrownConrady"), &model_parameters[..])
        else {
            return Err(format!("the lens model {model_type:?} is not supported"));
        };
        // The factory's origin is the corner of the first pixel, and ours is its centre.
        let numbers =
            [fx * whole[0], fy * whole[1], cx * whole[0] - corner[0] - 0.5, cy * whole[1] - corner[1] - 0.5];
        Ok((Intrinsics::new(size, numbers), Distortion::Brown([k1, k2, p1, p2, k3, k4, k5, k6])))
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

    pub fn depth(&self, size: [usize; 2]) -> Parsed<(Intrinsics, Distortion)> {
        let (side, corner) = match size {
            [320, 288] => (512.0, [96.0, 90.0]),
            [640, 576] => (1024.0, [192.0, 180.0]),
            [512, 512] | [1024, 1024] => (size[0] as f64, [0.0, 0.0]),
            [width, height] => {
                return Err(format!("{width}x{height} is not one of the camera's depth modes"));
            }
        };
        self.camera("D0")?.lens(size, [side; 2], corner)
    }

    /// A colour mode has the sensor's whole width, and its middle rows.
    pub fn colour(&self, size: [usize; 2]) -> Parsed<ColourCamera> {
        let (camera, [width, height]) = (self.camera("PV0")?, size.map(|side| side as f64));
        let whole_height = width * camera.sensor_height / camera.sensor_width;
        let (intrinsics, distortion) =
            camera.lens(size, [width, whole_height], [0.0, (whole_height - height) / 2.0])?;
        let colour_from_depth = camera.rt.pose().ok_or("the colour camera's rotation is not a rotation")?;
        Ok(ColourCamera { intrinsics, distortion, colour_from_depth, estimated: false })
    }

    pub fn accelerometer_from_depth(&self) -> Option<Pose> {
        self.inertial_sensors.iter().find(|sensor| sensor.sensor_type.ends_with("Accelerometer"))?.rt.pose()
    }
}

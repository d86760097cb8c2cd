//! The conventions in which other programs write poses, and turning those into ours.

use std::fmt;

use nalgebra::{Quaternion, UnitQuaternion};

use crate::geometry::{Pose, body_from_optical};
use crate::{Error, Result};

/// Each unit has its word in `--pose-form`, its name, and its length in metres.
pub const UNITS: [(&str, &str, f64); 5] = [
    ("mm", "millimetres", 0.001),
    ("cm", "centimetres", 0.01),
    ("dm", "decimetres", 0.1),
    ("in", "inches", 0.0254),
    ("ft", "feet", 0.3048),
];

/// The axes of the camera whose pose is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axes {
    Optical,
    OpenGl,
    Ros,
    LeftHanded,
}

impl Axes {
    pub const ALL: [Self; 4] = [Self::Optical, Self::OpenGl, Self::Ros, Self::LeftHanded];

    fn word(self) -> &'static str {
        match self {
            Self::Optical => "opencv",
            Self::OpenGl => "opengl",
            Self::Ros => "ros",
            Self::LeftHanded => "left-handed",
        }
    }

    fn meaning(self) -> &'static str {
        match self {
            Self::Optical => "in OpenCV's camera axes (x right, y down, z forward)",
            Self::OpenGl => "in OpenGL's or ARKit's camera axes (y up, z backward)",
            Self::Ros => "in ROS's body axes (x forward, y left, z up)",
            Self::LeftHanded => "in left-handed axes (y up, z forward)",
        }
    }
}

/// How a list of poses is written. It prints as the words of `--pose-form`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Form {
    /// The poses are `camera_from_world`.
    pub is_inverted: bool,
    /// The quaternions are in the order w, x, y, z.
    pub is_w_first: bool,
    pub axes: Axes,
    pub unit_m: f64,
}

impl Form {
    pub const OURS: Self = Self { is_inverted: false, is_w_first: false, axes: Axes::Optical, unit_m: 1.0 };

    pub fn parse(text: &str) -> Result<Self> {
        let mut form = Self::OURS;
        for word in text.to_lowercase().split([',', ' ']).filter(|word| !word.is_empty()) {
            if let Some(axes) = Axes::ALL.into_iter().find(|axes| axes.word() == word) {
                form.axes = axes;
            } else if let Some(unit_m) = unit_m(word) {
                form.unit_m = unit_m;
            } else if word == "inverted" {
                form.is_inverted = true;
            } else if word == "wxyz" {
                form.is_w_first = true;
            } else {
                return Err(Error::Setting(format!(
                    "--pose-form does not know {word:?}. It takes inverted, wxyz, opengl, ros, left-handed, mm, cm, \
                     dm, in, ft, or a unit such as 0.5m, with commas between them"
                )));
            }
        }
        Ok(form)
    }

    /// Turns a pose that was read as if it were in our form into what it stands for.
    pub fn to_ours(self, read: &Pose) -> Pose {
        let mut pose = *read;
        pose.translation.vector *= self.unit_m;
        if self.is_w_first {
            let [w, x, y, z] = pose.rotation.coords.into();
            pose.rotation = UnitQuaternion::new_unchecked(Quaternion::new(w, x, y, z));
        }
        if self.is_inverted {
            pose = pose.inverse();
        }
        match self.axes {
            Axes::Optical => pose,
            Axes::OpenGl => pose * UnitQuaternion::new_unchecked(Quaternion::new(0.0, 1.0, 0.0, 0.0)),
            Axes::Ros => pose * body_from_optical(),
            Axes::LeftHanded => {
                // Both the camera and its world are mirrored in y.
                let [x, y, z, w] = pose.rotation.coords.into();
                pose.translation.y = -pose.translation.y;
                Pose::from_parts(
                    pose.translation,
                    UnitQuaternion::new_unchecked(Quaternion::new(w, -x, y, -z)),
                )
            }
        }
    }

    /// Lists the ways in which this differs from our form, each as its word and its meaning.
    pub fn departures(self) -> Vec<(String, String)> {
        let mut departures = Vec::new();
        if self.is_inverted {
            departures.push(("inverted".into(), "inverted (world to camera)".into()));
        }
        if self.is_w_first {
            departures.push(("wxyz".into(), "written with the quaternion's w first".into()));
        }
        if self.axes != Axes::Optical {
            departures.push((self.axes.word().into(), self.axes.meaning().into()));
        }
        match UNITS.iter().find(|unit| unit.2 == self.unit_m) {
            Some((word, name, _)) => departures.push((word.to_string(), format!("in units of {name}"))),
            None if self.unit_m == 1.0 => {}
            None => {
                departures.push((format!("{}m", self.unit_m), format!("in units of about {} m", self.unit_m)))
            }
        }
        departures
    }
}

impl fmt::Display for Form {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words: Vec<String> = self.departures().into_iter().map(|(word, _)| word).collect();
        out.write_str(&words.join(","))
    }
}

fn unit_m(word: &str) -> Option<f64> {
    let named = UNITS.iter().find(|unit| unit.0 == word).map(|unit| unit.2);
    named.or_else(|| word.strip_suffix('m')?.parse().ok().filter(|unit_m| (1e-9..=1e6).contains(unit_m)))
}

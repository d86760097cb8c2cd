//! The ways in which cameras measure depth. Each has a noise of its own.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SensorKind {
    /// A projected pattern, as in a Kinect 1, an Xtion, an Astra or a phone's front camera.
    #[default]
    StructuredLight,
    /// Two cameras, as in a RealSense D400, a ZED or an OAK-D.
    Stereo,
    /// As in a Kinect 2, an Azure Kinect or a RealSense L515.
    TimeOfFlight,
    /// A few hundred measured points, which the phone fills in from its colour image.
    PhoneLidar,
}

impl SensorKind {
    /// One sigma of the depth at range z is the first of these, in metres, plus the second times z squared.
    pub fn noise(self) -> [f32; 2] {
        match self {
            Self::StructuredLight => [0.001, 0.0015],
            Self::Stereo => [0.001, 0.0035],
            Self::TimeOfFlight => [0.002, 0.0005],
            Self::PhoneLidar => [0.004, 0.001],
        }
    }

    /// Whether most of the depth is made up between a few measured points. Its errors then follow the scene, and not
    /// the pixel: they are shared across a whole surface, and at glass they differ from frame to frame.
    pub fn fills_in_depth(self) -> bool {
        self == Self::PhoneLidar
    }
}

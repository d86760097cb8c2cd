//! All that a file can be given. Each format takes what it can hold.

use crate::finish::Measurement;
use crate::geometry::{StampedPose, Surface, Texture, Units};

/// Everything here is in the finished model's axes.
pub struct Handout<'a> {
    pub surface: &'a Surface,
    pub texture: Option<&'a Texture>,
    pub title: &'a str,
    pub measurements: &'a [Measurement],
    /// The model's volume, if it is closed and a measurement asks for it.
    pub volume_m3: Option<f64>,
    pub units: Units,
    pub trajectory: &'a [StampedPose],
}

impl<'a> Handout<'a> {
    /// A surface and nothing more.
    pub fn of(surface: &'a Surface) -> Self {
        Self {
            surface,
            texture: None,
            title: "",
            measurements: &[],
            volume_m3: None,
            units: Units::Metric,
            trajectory: &[],
        }
    }
}

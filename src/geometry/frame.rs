//! Decoded images in host memory.

use std::sync::Arc;

use nalgebra::Vector3;

use super::Calibration;

/// Rows of pixels from the top, with no padding.
#[derive(Clone, Debug, PartialEq)]
pub struct Image<T> {
    pub size: [usize; 2],
    pub pixels: Vec<T>,
}

/// Depth along the camera's axis in the calibration's unit. 0 and 65535 mean no measurement.
pub type Depth = Image<u16>;

/// An sRGB image, and when it was taken.
#[derive(Clone, Debug, PartialEq)]
pub struct Colour {
    pub stamp_s: f64,
    pub image: Image<[u8; 3]>,
}

/// One depth image from a source, with the colour image nearest in time. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub(crate) stamp_s: f64,
    pub(crate) calibration: Arc<Calibration>,
    /// Has the size that the calibration gives, as has the colour image.
    pub(crate) depth: Arc<Depth>,
    pub(crate) colour: Option<Arc<Colour>>,
    /// The direction of gravity in the depth camera's frame, where the source knows it.
    pub(crate) down: Option<Vector3<f64>>,
}

impl Frame {
    /// When the depth image was taken, in seconds on the source's clock.
    pub fn stamp_s(&self) -> f64 {
        self.stamp_s
    }

    /// Depth in metres of the pixel at `index`, if it was measured.
    pub(crate) fn depth_m(&self, index: usize) -> Option<f32> {
        let units = *self.depth.pixels.get(index)?;
        (units != 0 && units != u16::MAX).then_some(f32::from(units) * self.calibration.depth_unit_m as f32)
    }
}

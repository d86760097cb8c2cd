//! SURF keypoints and descriptors (Bay et al., 2008), and matching them, on the device.
//!
//! Positions, sizes, angles, responses and the order of a descriptor's values follow OpenCV's conventions.

mod drawing;
mod matching;
mod surf;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use serde::Serialize;

use crate::config::FeatureSettings;
pub use drawing::{draw, sign_colour};
pub use matching::Matcher;
pub use surf::Surf;

/// A descriptor has one of these numbers of values.
const STANDARD_LENGTH: usize = 64;
const EXTENDED_LENGTH: usize = 128;

/// The twin of `Keypoint` in `kernels/surf.cl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize)]
pub struct Keypoint {
    pub x: f32,
    pub y: f32,
    /// The side of the filter that found the keypoint, in pixels.
    pub size: f32,
    /// The orientation in degrees, from +x towards +y. It is 270 when upright.
    pub angle: f32,
    /// The determinant of the Hessian.
    pub response: f32,
    /// The sign of the Laplacian: 1 for a dark blob on a light ground, -1 for a light one.
    pub laplacian: i32,
}

impl Keypoint {
    /// Returns about the radius of the blob, for drawing.
    pub fn radius(&self) -> f32 {
        self.size * 0.3
    }
}

/// Keypoints, strongest first, and their descriptors one after another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features {
    pub keypoints: Vec<Keypoint>,
    pub descriptors: Vec<f32>,
}

impl Features {
    /// Returns the number of values in a descriptor.
    pub fn length(&self) -> usize {
        self.descriptors.len().checked_div(self.keypoints.len()).unwrap_or(STANDARD_LENGTH)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Keypoint, &[f32])> {
        self.keypoints.iter().zip(self.descriptors.chunks_exact(self.length()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// The least determinant of the Hessian, for grey levels from 0 to 255.
    pub threshold: f32,
    pub octaves: usize,
    pub layers: usize,
    /// Whether a descriptor has 128 values in place of 64.
    pub extended: bool,
    /// Whether every keypoint is taken to point up, in place of measuring its angle.
    pub upright: bool,
    /// Only this many of the strongest keypoints are described.
    pub most: usize,
    /// The image is first shrunk by this factor. Results are in its full size all the same.
    pub shrink: usize,
}

impl From<&FeatureSettings> for Options {
    fn from(settings: &FeatureSettings) -> Self {
        let FeatureSettings { threshold, octaves, layers, .. } = *settings;
        Self { threshold, octaves, layers, extended: false, upright: false, most: usize::MAX, shrink: 1 }
    }
}

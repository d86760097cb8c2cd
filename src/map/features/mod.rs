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

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize)]
pub struct Keypoint {
    pub x: f32,
    pub y: f32,
    /// The side of the filter that found it, in pixels.
    pub size: f32,
    /// Degrees from +x towards +y; 270 when upright.
    pub angle: f32,
    pub response: f32,
    /// 1 for a dark blob on a light ground, -1 for a light one.
    pub laplacian: i32,
}

impl Keypoint {
    /// About that of the blob, for drawing.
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
    /// Values in a descriptor.
    pub fn length(&self) -> usize {
        self.descriptors.len().checked_div(self.keypoints.len()).unwrap_or(64)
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
    /// 128 values in place of 64.
    pub extended: bool,
    pub upright: bool,
    /// Only so many of the strongest are described.
    pub most: usize,
    /// The image is first shrunk by this factor. Results are in its full size all the same.
    pub shrink: usize,
}

impl From<&FeatureSettings> for Options {
    fn from(&FeatureSettings { threshold, octaves, layers, .. }: &FeatureSettings) -> Self {
        Self { threshold, octaves, layers, extended: false, upright: false, most: usize::MAX, shrink: 1 }
    }
}

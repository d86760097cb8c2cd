//! What `kernels/align.cl` adds up over the pixels of a level.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use nalgebra::Matrix6;

/// The sums of one pass over a level. The kernel sees them as an array of floats.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Sums {
    /// The upper triangle of J^T W J by rows. Translation comes first, and then rotation.
    pub matrix: [f32; 21],
    /// The gradient J^T W r.
    pub gradient: [f32; 6],
    /// The total weight of the point-to-plane residuals.
    pub shape_weight: f32,
    pub light: Moments,
    /// The number of the frame's pixels that have depth.
    pub live: f32,
    /// The number of model points that land on a pixel with depth.
    pub overlap: f32,
    /// The number of model points that lie on the frame's surface, within the noise.
    pub inliers: f32,
    /// The sum of the inliers' squared residuals.
    pub squares: f32,
    /// The sum of the inliers' positions.
    pub centre: [f32; 3],
    /// The sum of the inliers' squared distances from the camera.
    pub spread: f32,
    /// A soft count of the points that agree in both shape and intensity.
    pub score: f32,
}

/// Weighted sums of the model's and the live frame's intensity, over the points where both have one.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Moments {
    pub weight: f32,
    pub model: f32,
    pub live: f32,
    pub model_squared: f32,
    pub live_squared: f32,
    pub product: f32,
}

impl Sums {
    /// Returns the whole of J^T W J.
    pub fn information(&self) -> Matrix6<f64> {
        Matrix6::from_fn(|row, column| {
            let i = row.min(column);
            let j = row.max(column);
            f64::from(self.matrix[i * (11 - i) / 2 + j])
        })
    }
}

/// Returns the macros that give the kernel the number of sums, and the index of each.
pub fn defines() -> Vec<(&'static str, String)> {
    let floats = |bytes: usize| (bytes / size_of::<f32>()).to_string();
    vec![
        ("SUMS", floats(size_of::<Sums>())),
        ("SUM_MATRIX", floats(offset_of!(Sums, matrix))),
        ("SUM_GRADIENT", floats(offset_of!(Sums, gradient))),
        ("SUM_SHAPE_WEIGHT", floats(offset_of!(Sums, shape_weight))),
        ("SUM_LIGHT", floats(offset_of!(Sums, light))),
        ("SUM_LIVE", floats(offset_of!(Sums, live))),
        ("SUM_OVERLAP", floats(offset_of!(Sums, overlap))),
        ("SUM_INLIERS", floats(offset_of!(Sums, inliers))),
        ("SUM_SQUARES", floats(offset_of!(Sums, squares))),
        ("SUM_CENTRE", floats(offset_of!(Sums, centre))),
        ("SUM_SPREAD", floats(offset_of!(Sums, spread))),
        ("SUM_SCORE", floats(offset_of!(Sums, score))),
    ]
}

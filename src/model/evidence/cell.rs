//! One cell's statistics, as the host reads them.

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector3;

use super::PRIOR_ODDS;

/// All zeros if it has seen nothing. The means lean towards recent frames.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Cell {
    /// Of all the rays within it.
    pub length_m: f32,
    /// The sum of their directions, each times its length.
    pub(super) direction: [f32; 3],
    pub(super) log_odds: f32,
    pub rays: u32,
    seen_from: [u32; 2],
    pub intensity: f32,
    pub visibility: f32,
    pub pre: f32,
    pub post: f32,
    /// In bits, of the pixels that lately ended in it.
    pub surprise: f32,
    pub(super) empty_s: f32,
    held_s: f32,
    /// Means, sigmas and weights.
    pub(super) mixture: [[f32; 3]; 3],
}

/// The middle of one of 8x8 squares on an unfolded octahedron.
fn direction_of(bit: u32) -> Vector3<f32> {
    let [x, y] = [bit % 8, bit / 8].map(|square| (square as f32 - 3.5) / 4.0);
    let z = 1.0 - x.abs() - y.abs();
    if z < 0.0 {
        Vector3::new((1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y), z)
    } else {
        Vector3::new(x, y, z)
    }
    .normalize()
}

impl Cell {
    /// The probability that it holds a surface.
    pub fn occupancy(&self) -> f32 {
        1.0 / (1.0 + (-self.log_odds).exp() / PRIOR_ODDS)
    }

    /// The rays' mean direction in degrees: theta from the world's z, and phi from its x towards its y.
    pub fn view_direction(&self) -> [f32; 2] {
        let [x, y, z] = self.direction;
        [x.hypot(y).atan2(z), y.atan2(x)].map(f32::to_degrees)
    }

    /// About how far the rays stray from their mean direction, in degrees.
    pub fn spread(&self) -> f32 {
        if self.length_m > 0.0 {
            (Vector3::from(self.direction).norm() / self.length_m).min(1.0).acos().to_degrees()
        } else {
            0.0
        }
    }

    /// The cosine at which a surface in it was most squarely seen, to about 15 degrees. `None` if it was not.
    pub fn best_facing(&self, normal: &Vector3<f32>) -> Option<f32> {
        let mut bits = u64::from(self.seen_from[0]) | u64::from(self.seen_from[1]) << 32;
        let seen = std::iter::from_fn(|| {
            let bit = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            Some(bit)
        });
        seen.map(|bit| -direction_of(bit).dot(normal)).reduce(f32::max)
    }
}

//! One cell's statistics, as the host reads them.

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector3;

use super::parameters::PRIOR_ODDS;

/// A cell is all zeros if it has seen nothing. Its means lean towards recent frames.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Cell {
    /// The total length of the rays within the cell.
    pub length_m: f32,
    /// The sum of the rays' directions, each times its length.
    pub(super) direction: [f32; 3],
    /// The log odds of a surface, less those of the prior.
    pub(super) log_odds: f32,
    pub rays: u32,
    /// Has a bit for each of 64 directions in which a surface was seen in the cell. The low word comes first.
    seen_from: [u32; 2],
    pub intensity: f32,
    /// The mean probability that a ray got as far as the cell.
    pub visibility: f32,
    /// The mean likelihood that the cells before this one gave to a ray.
    pub pre: f32,
    /// The mean likelihood that the cells after this one gave to a ray.
    pub post: f32,
    /// How badly, in bits, the model explained the pixels that lately ended in the cell.
    pub surprise: f32,
    /// How long the cell has been seen empty.
    pub empty_s: f32,
    /// How long the cell has held something since it was seen empty.
    held_s: f32,
    /// The distribution of the intensity.
    pub(super) mixture: [Gaussian; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(super) struct Gaussian {
    pub mean: f32,
    pub sigma: f32,
    pub weight: f32,
}

/// Returns the direction that a bit of `seen_from` stands for: the middle of one of 8x8 squares on an unfolded
/// octahedron.
fn direction_of(bit: u32) -> Vector3<f32> {
    let middle = |square: u32| (square as f32 - 3.5) / 4.0;
    let x = middle(bit % 8);
    let y = middle(bit / 8);
    let z = 1.0 - x.abs() - y.abs();
    let on_octahedron = if z < 0.0 {
        Vector3::new((1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y), z)
    } else {
        Vector3::new(x, y, z)
    };
    on_octahedron.normalize()
}

impl Cell {
    /// Returns the probability that the cell holds a surface.
    pub fn occupancy(&self) -> f32 {
        1.0 / (1.0 + (-self.log_odds).exp() / PRIOR_ODDS)
    }

    /// Returns the rays' mean direction in degrees: theta from the world's z, and phi from its x towards its y.
    pub fn view_direction(&self) -> [f32; 2] {
        [self.theta(), self.phi()]
    }

    pub(super) fn theta(&self) -> f32 {
        let [x, y, z] = self.direction;
        x.hypot(y).atan2(z).to_degrees()
    }

    pub(super) fn phi(&self) -> f32 {
        let [x, y, _] = self.direction;
        y.atan2(x).to_degrees()
    }

    /// Returns about how far the rays stray from their mean direction, in degrees.
    pub fn spread(&self) -> f32 {
        if self.length_m > 0.0 {
            (Vector3::from(self.direction).norm() / self.length_m).min(1.0).acos().to_degrees()
        } else {
            0.0
        }
    }

    /// Returns the cosine of the angle, good to about 15 degrees, at which a surface in the cell with this `normal` was
    /// most squarely seen. Returns `None` if none was seen.
    pub fn best_facing(&self, normal: &Vector3<f32>) -> Option<f32> {
        let [low, high] = self.seen_from;
        let mut bits = u64::from(low) | u64::from(high) << 32;
        let mut best: Option<f32> = None;
        while bits != 0 {
            let cosine = -direction_of(bits.trailing_zeros()).dot(normal);
            best = Some(best.map_or(cosine, |best| best.max(cosine)));
            // This clears the lowest bit that is set.
            bits &= bits - 1;
        }
        best
    }
}

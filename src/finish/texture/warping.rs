//! Reading a photograph at its samples, and warping it until it lies on the consensus of all.

use nalgebra::{Matrix2, Vector3, Vector4};

use super::grid::{Measurement, Stiffness};
use super::photo::Scaled;
use super::samples::Sighting;
use super::view::View;
use crate::Result;

/// The colour of each sample, as all views have it together: the weighted sum, and then the weight.
pub type Consensus = [Vector4<f32>];

const STEPS: usize = 2;
/// A difference of this many levels counts half.
const OUTLIER_LEVELS: f32 = 16.0;
/// The unit is the square of a slope, in levels a pixel.
const STIFFNESS: Stiffness = Stiffness { to_neighbour: 10.0, to_zero: 0.1 };

/// A photograph at about twice a view's size, and at a half and a quarter of that.
pub struct Pyramid([Scaled<[u8; 3]>; 3]);

#[derive(Clone, Copy)]
pub enum Level {
    Fine,
    Middle,
    Coarse,
}

impl Pyramid {
    pub fn of(view: &View) -> Result<Option<Self>> {
        let Some(image) = view.photo.frame.unpack_colour()? else { return Ok(None) };
        let whole = image.size;
        let factor = (whole[0] / (2 * view.size[0])).max(1);
        let fine = image.shrunk(factor);
        let middle = fine.shrunk(2);
        let coarse = middle.shrunk(2);
        let scaled = |image, halvings: usize| Scaled::new(image, whole, factor << halvings, view.size);
        Ok(Some(Self([scaled(fine, 0), scaled(middle, 1), scaled(coarse, 2)])))
    }

    /// Gives each sighting its colour at `level`.
    pub fn read(&self, level: Level, view: &View, sightings: &mut [Sighting]) {
        for sighting in sightings {
            let colour = self.0[level as usize].bilinear(view.warped(sighting.pixel));
            sighting.colour = colour.map(|level| (level + 0.5) as u8).into();
        }
    }

    pub fn read_contrast(&self, view: &View, sightings: &mut [Sighting]) {
        for sighting in sightings {
            let pixel = view.warped(sighting.pixel);
            let [fine, middle, coarse] = self.0.each_ref().map(|image| image.bilinear(pixel).sum());
            sighting.contrast = [fine - middle, middle - coarse].map(|difference| difference.abs() as u8);
        }
    }

    /// Improves the view's warp. The consensus must be of the same `level`.
    pub fn align(&self, level: Level, view: &mut View, sightings: &[Sighting], consensus: &Consensus) {
        let image = &self.0[level as usize];
        for _ in 0..STEPS {
            let measurement = |sighting: &Sighting| {
                let sum = consensus[sighting.sample as usize];
                // A sample that no other view shows would only hold this one where it is.
                let others_share = 1.0 - sighting.vote() / sum.w;
                if others_share.is_nan() || others_share <= 0.0 {
                    return None;
                }
                let pixel = view.warped(sighting.pixel);
                let error =
                    (sum.xyz() / sum.w - view.corrected(sighting.pixel, &image.bilinear(pixel))).mean();
                let slope = image.grey_slope(pixel) * view.gain.mean();
                Some(Measurement {
                    pixel: sighting.pixel,
                    information: Matrix2::from_columns(&[slope * slope.x, slope * slope.y]),
                    pull: slope * error,
                    weight: others_share * believed(error),
                })
            };
            let mut warp = view.warp.clone();
            warp.fit(sightings.iter().filter_map(measurement), STIFFNESS);
            view.warp = warp;
        }
    }
}

/// Cauchy's weight for a difference in levels.
pub fn believed(difference: f32) -> f32 {
    1.0 / (1.0 + (difference / OUTLIER_LEVELS).powi(2))
}

impl Sighting {
    /// Its weight in the consensus.
    pub fn vote(&self) -> f32 {
        self.weight * f32::from(self.belief.max(1))
    }

    pub fn raw_colour(&self) -> Vector3<f32> {
        Vector3::from(self.colour).cast()
    }
}

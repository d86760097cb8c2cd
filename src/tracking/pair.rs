//! Aligning two small views to each other, with no model between them.

use nalgebra::Vector3;

use super::{Alignment, Starts, Tracker};
use crate::Result;
use crate::config::Settings;
use crate::geometry::{ColourCamera, Intrinsics, Pose};
use crate::gpu::{Buffer, Gpu};

/// About 160x120.
pub const MAX_THUMBNAIL_PIXELS: usize = 28_000;

/// A frame at a small size.
#[derive(Clone, Debug, PartialEq)]
pub struct Thumbnail {
    pub camera: Intrinsics,
    /// Depth in metres (0 for none) and intensity (negative for none).
    pub pixels: Vec<[f32; 2]>,
    pub colour_is_estimated: bool,
}

impl Thumbnail {
    /// The median depth; 1 m if there is none.
    pub fn usual_depth_m(&self) -> f64 {
        let mut depths: Vec<f32> =
            self.pixels.iter().step_by(7).map(|pixel| pixel[0]).filter(|z| *z > 0.0).collect();
        depths.sort_unstable_by(f32::total_cmp);
        depths.get(depths.len() / 2).map_or(1.0, |&z| f64::from(z))
    }

    /// The point and normal of a pixel that has neighbours on its own surface.
    fn surface(&self, x: usize, y: usize) -> Option<[Vector3<f64>; 2]> {
        let Intrinsics { width, height, fx, .. } = self.camera;
        let point = |x: usize, y: usize| {
            let z = (x < width && y < height).then(|| f64::from(self.pixels[y * width + x][0]))?;
            (z > 0.0).then(|| self.camera.ray(x as f64, y as f64) * z)
        };
        let centre = point(x, y)?;
        let near = |x, y| {
            point(x, y).filter(|other| (other.z - centre.z).abs() < 6.0 * centre.z / fx).unwrap_or(centre)
        };
        let (right, down) =
            (near(x + 1, y) - near(x.wrapping_sub(1), y), near(x, y + 1) - near(x, y.wrapping_sub(1)));
        Some([centre, down.cross(&right).try_normalize(0.0)?])
    }

    /// Seven planes of `plane` values, as a raycast of `size` would give them.
    fn maps(&self, [width, height]: [usize; 2], plane: usize) -> Vec<f32> {
        let mut maps = vec![0.0; 7 * plane];
        for at in 0..width * height {
            let (x, y) = (at % width * self.camera.width / width, at / width * self.camera.height / height);
            if let Some([point, normal]) = self.surface(x, y) {
                for (index, &value) in point.iter().chain(&normal).enumerate() {
                    maps[index * plane + at] = value as f32;
                }
                maps[6 * plane + at] = self.pixels[y * self.camera.width + x][1];
            }
        }
        maps
    }
}

/// For live views of one camera.
pub struct PairAligner {
    tracker: Tracker,
    shades: Buffer<[f32; 2]>,
}

impl PairAligner {
    pub fn new(gpu: &Gpu, like: &Thumbnail, settings: &Settings) -> Result<Self> {
        let (camera, mut settings) = (&like.camera, settings.clone());
        settings.tracking.max_pixels = camera.pixels();
        let colour =
            ColourCamera { estimated: like.colour_is_estimated, ..ColourCamera::coincident(*camera) };
        Ok(Self {
            tracker: Tracker::new(gpu, camera, Some(&colour), &settings)?,
            shades: Buffer::undefined(gpu, camera.pixels())?,
        })
    }

    pub fn suits(&self, live: &Thumbnail) -> bool {
        (self.tracker.camera(), self.tracker.colour_is_estimated) == (&live.camera, live.colour_is_estimated)
    }

    /// The world of the guess and of the result is the camera of `model`.
    pub fn align(
        &mut self,
        model: &Thumbnail,
        live: &Thumbnail,
        guess: &Pose,
        starts: Starts,
    ) -> Result<Alignment> {
        let pyramids = &self.tracker.pyramids;
        pyramids.maps.write(&model.maps(live.camera.size(), pyramids.live.len()))?;
        self.shades.write(&live.pixels)?;
        pyramids.build(&self.shades, live.camera.width)?;
        self.tracker.solve(guess, starts)
    }
}

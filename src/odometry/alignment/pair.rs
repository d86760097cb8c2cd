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

    /// Seven planes of `plane` values, as a raycast of `size` would give them.
    fn maps(&self, [width, height]: [usize; 2], plane: usize) -> Vec<f32> {
        let (camera, mut maps) = (&self.camera, vec![0.0; 7 * plane]);
        let rights: Vec<f32> = (0..camera.width).map(|x| camera.ray(x as f64, 0.0).x as f32).collect();
        let downs: Vec<f32> = (0..camera.height).map(|y| camera.ray(0.0, y as f64).y as f32).collect();
        let point = |x: usize, y: usize| {
            Vector3::new(rights[x], downs[y], 1.0) * self.pixels[y * camera.width + x][0]
        };
        let (columns, steepest) =
            (Vec::from_iter((0..width).map(|x| x * camera.width / width)), 6.0 / camera.fx as f32);
        for (row, y) in (0..height).map(|row| (row, row * camera.height / height)) {
            for (at, &x) in (row * width..).zip(&columns) {
                // The normal comes from those of its neighbours that are on its own surface.
                let centre = point(x, y);
                let near = |other: Vector3<f32>| {
                    if (other.z - centre.z).abs() < steepest * centre.z { other } else { centre }
                };
                let right =
                    near(point((x + 1).min(camera.width - 1), y)) - near(point(x.saturating_sub(1), y));
                let down =
                    near(point(x, (y + 1).min(camera.height - 1))) - near(point(x, y.saturating_sub(1)));
                if let Some(normal) = down.cross(&right).try_normalize(0.0) {
                    let values = [
                        centre.x,
                        centre.y,
                        centre.z,
                        normal.x,
                        normal.y,
                        normal.z,
                        self.pixels[y * camera.width + x][1],
                    ];
                    values
                        .into_iter()
                        .enumerate()
                        .for_each(|(index, value)| maps[index * plane + at] = value);
                }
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

//! A storey's model from above, cut under its ceiling, to go beneath the plan.

use crate::finish::plan::{Place, Plan};
use crate::geometry::{Image, Surface, moved_point};

/// What is higher than this above the floor is left out, which takes the ceiling and the lintels away.
const CUT_M: f64 = 1.95;
const MAX_SIDE: f64 = 3000.0;
const MARGIN_M: f64 = 0.4;
/// Colours are this much of the way to white, so that the drawing can be read over them.
const PALENESS: f32 = 0.35;

pub struct Underlay {
    /// Its first row is at the top of the plan.
    pub image: Image<[u8; 3]>,
    pub least: Place,
    pub most: Place,
}

impl Underlay {
    /// The points of `model` must be about `voxel_m` apart.
    pub fn of(plan: &Plan, storey: usize, model: &Surface, voxel_m: f32) -> Self {
        let [least, most] = plan.bounds(storey, MARGIN_M);
        let pixel_m = (1.4 * f64::from(voxel_m)).max((most - least).max() / MAX_SIDE);
        let size: [usize; 2] = ((most - least) / pixel_m).map(|pixels| pixels as usize + 1).into();
        let mut image = Image { size, pixels: vec![[u8::MAX; 3]; size[0] * size[1]] };
        let mut tops_m = vec![-0.2; image.pixels.len()];
        for point in &model.points {
            let height_m =
                f64::from(-moved_point(&plan.level_from_scan, &point.at()).y) - plan.floors_m[storey];
            let (at, _) = plan.place_of(&point.at());
            if !(at >= least && at < most && height_m < CUT_M) {
                continue;
            }
            let [x, y] = ((at - least) / pixel_m).map(|pixels| pixels as usize).into();
            let pixel = (size[1] - 1 - y) * size[0] + x;
            if height_m > tops_m[pixel] {
                tops_m[pixel] = height_m;
                image.pixels[pixel] = point
                    .colour()
                    .map(|level| (f32::from(level) * (1.0 - PALENESS) + 255.0 * PALENESS) as u8);
            }
        }
        Self { image, least, most: least + Place::from(size.map(|side| side as f64)) * pixel_m }
    }
}

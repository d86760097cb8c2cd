//! Whether a frame shows enough to be tracked, and to start a fragment with.

use super::view::View;
use crate::geometry::Pose;

/// A frame can be tracked with depth in this share of its pixels, or in object mode with this share in the box.
const MIN_SHARE: f64 = 0.05;
const MIN_BOXED_SHARE: f64 = 0.005;
/// A grid of this many pixels a side is looked at. Each row costs a slow read from memory, while a graphics card waits.
const GRID_SIDE: usize = 22;
const BOXED_GRID_SIDE: usize = 64;
/// A view is blocked if half of its depth is nearer than this, and than this share of the scene's usual depth.
const BLOCKING_M: f32 = 0.45;
const BLOCKING_SHARE: f32 = 0.5;

/// What a sample of a frame's pixels shows.
#[derive(Clone, Copy)]
pub struct Sight {
    pub has_depth: bool,
    /// The median of the depth that counts.
    pub depth_m: f32,
}

impl Sight {
    /// `pose` places the object's box, if there is one.
    pub fn of(view: &View, pose: &Pose) -> Self {
        let camera = &view.frame.calibration.depth;
        let range_m = view.sensor.min_depth_m..=view.sensor.max_depth_m;
        let side = if view.limits.object.is_some() { BOXED_GRID_SIDE } else { GRID_SIDE };
        let along = |length: usize| (0..side).map(move |step| (2 * step + 1) * length / (2 * side));
        let mut depths_m = Vec::with_capacity(side * side);
        for y in along(camera.height) {
            for x in along(camera.width) {
                let depth_m = view.frame.depth_m(y * camera.width + x).filter(|z| range_m.contains(z));
                let Some(depth_m) = depth_m else { continue };
                let point = || camera.ray(x as f64, y as f64) * f64::from(depth_m);
                if view
                    .limits
                    .object
                    .is_none_or(|object| object.holds(&pose.transform_point(&point().into())))
                {
                    depths_m.push(depth_m);
                }
            }
        }
        let least_share = if view.limits.object.is_some() { MIN_BOXED_SHARE } else { MIN_SHARE };
        let has_depth = depths_m.len() as f64 >= least_share * (side * side) as f64;
        let middle = depths_m.len() / 2;
        let depth_m = if depths_m.is_empty() {
            0.0
        } else {
            *depths_m.select_nth_unstable_by(middle, f32::total_cmp).1
        };
        Self { has_depth, depth_m }
    }

    /// Something is right before the lens, where the scene was `usual_depth_m` away.
    pub fn is_blocked(&self, usual_depth_m: f32) -> bool {
        self.depth_m < BLOCKING_M.min(BLOCKING_SHARE * usual_depth_m)
    }
}

//! A kept frame's depth, made small and less noisy.

use std::sync::Arc;

use nalgebra::Vector3;

use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::{Frame, Intrinsics, Mask, Pose};
use crate::packed::PackedFrame;

/// That is 160x120, and a phone's 256x192 halved.
const MAX_PIXELS: usize = 28_000;
/// The pixels of a block are on one surface if their depths differ by less than this share.
const MAX_SPREAD: f32 = 0.12;
/// A normal is measured between the pixels this far to each side.
const NORMAL_REACH: usize = 3;

pub struct Sweep {
    pub camera: Intrinsics,
    /// In metres. It is 0 where nothing came back, and NaN at an edge or on something that moved.
    depth: Vec<f32>,
    sensor: SensorSettings,
}

/// A sweep, and where it was taken.
#[derive(Clone)]
pub struct Vantage {
    pub sweep: Arc<Sweep>,
    pub world_from_camera: Pose,
}

impl Sweep {
    pub fn of_kept(frame: &PackedFrame) -> Result<Self> {
        Ok(Self::of(&frame.unpack_rectified_depth()?, frame.moving.as_deref(), frame.sensor))
    }

    pub fn of(frame: &Frame, moving: Option<&Mask>, sensor: SensorSettings) -> Self {
        let full = &frame.calibration.depth;
        let factor = (1..).find(|factor| full.pixels() <= MAX_PIXELS * factor * factor).unwrap_or(1);
        let camera = full.shrunk(factor.min(full.width).min(full.height));
        let moving = moving.map(|mask| (mask.squares(full.size()), mask.spacing()));
        let block_at = |index: usize| {
            let ray = camera.ray((index % camera.width) as f64, (index / camera.width) as f64);
            let [x, y] = frame.calibration.depth_distortion.apply([ray.x, ray.y]);
            let [left, top] =
                full.project(&[x, y, 1.0].into()).map(|middle| (middle + 1.0 - factor as f64 / 2.0).floor());
            if !(left >= 0.0
                && top >= 0.0
                && left + factor as f64 <= full.width as f64
                && top + factor as f64 <= full.height as f64)
            {
                return f32::NAN;
            }
            let [left, top] = [left as usize, top as usize];
            if moving
                .as_ref()
                .is_some_and(|(squares, side)| squares.pixels[top / side * squares.size[0] + left / side])
            {
                return f32::NAN;
            }
            block_depth_m(frame, top * full.width + left, factor)
        };
        Self { depth: (0..camera.pixels()).map(block_at).collect(), camera, sensor }
    }

    pub fn range_m(&self) -> f64 {
        self.sensor.max_depth_m.into()
    }

    /// About one sigma of a pixel. Much of a real sensor's error is shared by neighbours, so a block gains little.
    pub fn sigma_m(&self, depth_m: f64) -> f64 {
        0.4 * (f64::from(self.sensor.noise_m) + f64::from(self.sensor.noise_growth_per_m) * depth_m * depth_m)
    }

    /// The depth towards a point of the camera's frame, which is 0 if nothing came back.
    pub fn depth_towards(&self, point: &Vector3<f64>) -> Option<f64> {
        let [x, y] = self.camera.project(point).map(|at| at + 0.5);
        let is_in_view = point.z > 0.0
            && x >= 0.0
            && y >= 0.0
            && x < self.camera.width as f64
            && y < self.camera.height as f64;
        if !is_in_view {
            return None;
        }
        Some(f64::from(self.depth[y as usize * self.camera.width + x as usize]))
            .filter(|depth_m| !depth_m.is_nan())
    }

    pub fn point(&self, x: usize, y: usize) -> Option<Vector3<f64>> {
        let depth_m = self.depth[y * self.camera.width + x];
        let is_in_range = depth_m >= self.sensor.min_depth_m && depth_m <= self.sensor.max_depth_m;
        is_in_range.then_some(self.camera.ray(x as f64, y as f64) * f64::from(depth_m))
    }

    /// One point in each square of `stride` pixels that is flat, with its normal. `phase` moves the squares.
    pub fn oriented_points(&self, stride: usize, phase: usize) -> impl Iterator<Item = [Vector3<f64>; 2]> {
        let along = move |side: usize, first: usize| {
            (NORMAL_REACH + first % stride..side.saturating_sub(NORMAL_REACH)).step_by(stride)
        };
        let pixels = along(self.camera.height, phase / stride)
            .flat_map(move |y| along(self.camera.width, phase).map(move |x| (x, y)));
        pixels.filter_map(|(x, y)| {
            let at = self.point(x, y)?;
            let [left, right] = [self.point(x - NORMAL_REACH, y)?, self.point(x + NORMAL_REACH, y)?];
            let [above, below] = [self.point(x, y - NORMAL_REACH)?, self.point(x, y + NORMAL_REACH)?];
            let normal = (below - above).cross(&(right - left)).try_normalize(0.0)?;
            let bulge_m = [left + right, above + below].map(|ends| normal.dot(&(ends / 2.0 - at)).abs());
            let is_flat = bulge_m[0].max(bulge_m[1]) < 0.004 + 3.0 * self.sigma_m(at.z);
            let facing = -normal.dot(&at) / at.norm();
            (is_flat && facing.abs() > 0.15).then_some([at, normal * facing.signum()])
        })
    }
}

fn block_depth_m(frame: &Frame, first: usize, side: usize) -> f32 {
    let mut least = f32::MAX;
    let mut most = 0f32;
    let mut sum = 0.0;
    let mut count = 0;
    for row in 0..side {
        let start = first + row * frame.calibration.depth.width;
        for depth_m in (start..start + side).filter_map(|index| frame.depth_m(index)) {
            least = least.min(depth_m);
            most = most.max(depth_m);
            sum += depth_m;
            count += 1;
        }
    }
    if 2 * count < side * side {
        0.0
    } else if most - least > MAX_SPREAD * least {
        f32::NAN
    } else {
        sum / count as f32
    }
}

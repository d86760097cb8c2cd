//! The 3D view's camera: it circles a target, with the world's -y up.

use egui::Vec2;
use nalgebra::{UnitQuaternion, Vector3};

use crate::geometry::{Intrinsics, Pose};

/// The focal length over the shorter side of the view: about 45 degrees across it.
const FOCAL_RATIO: f64 = 1.2;
const RADIANS_PER_POINT: f64 = 0.006;
const MAX_PITCH: f64 = 1.55;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    pub target: Vector3<f64>,
    pub distance_m: f64,
    pub yaw: f64,
    /// Positive looks down.
    pub pitch: f64,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { target: Vector3::new(0.0, 0.0, 1.5), distance_m: 4.0, yaw: 0.15, pitch: 0.42 }
    }
}

impl Orbit {
    pub fn camera(size: [usize; 2]) -> Intrinsics {
        let [width, height] = size.map(|side| side as f64);
        let focal = FOCAL_RATIO * width.min(height);
        Intrinsics::new(size, [focal, focal, (width - 1.0) / 2.0, (height - 1.0) / 2.0])
    }

    pub fn world_from_camera(&self) -> Pose {
        let turn = UnitQuaternion::from_euler_angles(-self.pitch, self.yaw, 0.0);
        Pose::from_parts((self.target - turn * Vector3::z() * self.distance_m).into(), turn)
    }

    pub fn turn(&mut self, drag: Vec2) {
        self.yaw += f64::from(drag.x) * RADIANS_PER_POINT;
        self.pitch = (self.pitch + f64::from(drag.y) * RADIANS_PER_POINT).clamp(-MAX_PITCH, MAX_PITCH);
    }

    /// Moves the target with the pointer, in a view of `size`.
    pub fn pan(&mut self, drag: Vec2, size: Vec2) {
        let metres_per_point = self.distance_m / (FOCAL_RATIO * f64::from(size.min_elem()));
        let shift = Vector3::new(drag.x, drag.y, 0.0).cast() * metres_per_point;
        self.target -= self.world_from_camera().rotation * shift;
    }

    pub fn zoom(&mut self, factor: f32) {
        self.distance_m = (self.distance_m / f64::from(factor)).clamp(0.05, 500.0);
    }

    /// Looks at the middle of `points` from far enough to see all but the stray few.
    pub fn fit(&mut self, points: &[Vector3<f64>]) {
        if points.is_empty() {
            return;
        }
        let quantile = |mut values: Vec<f64>, share: f64| {
            let rank = (share * (values.len() - 1) as f64) as usize;
            *values.select_nth_unstable_by(rank, f64::total_cmp).1
        };
        let along =
            |axis: usize, share: f64| quantile(points.iter().map(|point| point[axis]).collect(), share);
        self.target = Vector3::from_fn(|axis, _| (along(axis, 0.03) + along(axis, 0.97)) / 2.0);
        let radius_m = quantile(points.iter().map(|point| (point - self.target).norm()).collect(), 0.95);
        self.distance_m = (1.8 * FOCAL_RATIO * radius_m).max(0.3);
    }
}

#[cfg(test)]
mod tests {
    use egui::vec2;

    use super::*;

    #[test]
    fn the_target_stays_central_and_a_pan_follows_the_pointer() {
        let (mut random, mut orbit, camera) =
            (fastrand::Rng::with_seed(6), Orbit::default(), Orbit::camera([801, 601]));
        for _ in 0..200 {
            let mut drag = || vec2(random.f32() - 0.5, random.f32() - 0.5) * 300.0;
            orbit.turn(drag());
            orbit.zoom(1.0 + drag().x / 1000.0);
            let (grabbed, drag) = (orbit.target.into(), drag());
            orbit.pan(drag, vec2(801.0, 601.0));
            let [x, y] = camera.project(&orbit.world_from_camera().inverse_transform_point(&grabbed).coords);
            assert!((vec2(x as f32, y as f32) - vec2(400.0, 300.0) - drag).length() < 1e-2);
        }
    }
}

//! How a moving camera really forms its images, as small departures from its calibration.
//!
//! Both cameras read their rows one after another, colour is taken a little later than it says, the lenses are not
//! quite as stated, and depth is bent. The refinement estimates all of that, and kept frames are rectified by it.

#[cfg(test)]
mod tests;

use nalgebra::{Matrix2x3, Vector2, Vector3};

use super::estimate::Twist;
use super::{Calibration, Intrinsics};

pub const DEPTH_PARAMETERS: usize = 10;
pub const COLOUR_PARAMETERS: usize = 8;
pub const PARAMETERS: usize = DEPTH_PARAMETERS + COLOUR_PARAMETERS;

/// The indices of the parameters. A lens has five: the shares by which all rays, and those along x more than those
/// along y, are wider; the shift of the rays in x and y; and a radial term.
pub const DEPTH_LENS: usize = 0;
/// The time from the first row to the last, in seconds.
pub const DEPTH_READOUT: usize = 5;
/// Depth z is longer by z squared times these four, which go with 1, the ray's x and y, and its radius squared
/// less the image's mean of that. Only the first changes the scene's size.
pub const DEPTH_BEND: usize = 6;
pub const COLOUR_LENS: usize = 10;
/// The radial term of the fourth power.
pub const COLOUR_RADIAL: usize = 15;
pub const COLOUR_READOUT: usize = 16;
/// How much later colour is taken than its stamp says, in seconds.
pub const COLOUR_DELAY: usize = 17;

/// All zeros stand for a camera that is exactly as its calibration says.
pub type Optics = [f64; PARAMETERS];

/// All that one frame's images depend on, beside its calibration and its pose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Exposure {
    pub optics: Optics,
    /// The camera's velocity in its own frame.
    pub velocity: Twist,
    /// The colour image's stamp less the depth image's.
    pub colour_after_s: f64,
    /// How long before the frame's stamp the middle row of depth was taken.
    pub lag_s: f64,
}

/// Where a point is in the colour image.
pub struct ColourSight {
    pub pixel: Vector2<f64>,
    /// The slopes of the pixel by the point. They leave out the lens's distortion.
    pub by_point: Matrix2x3<f64>,
    ray: Vector2<f64>,
    focal: Vector2<f64>,
    row: f64,
    by_time: Vector2<f64>,
}

impl ColourSight {
    /// The slopes of the pixel by the colour camera's parameters.
    pub fn by_optics(&self) -> [Vector2<f64>; COLOUR_PARAMETERS] {
        let [a, b, c, d, e] = lens_slopes(&self.ray).map(|slope| slope.component_mul(&self.focal));
        [a, b, c, d, e, e * self.ray.norm_squared(), self.by_time * self.row, self.by_time]
    }
}

/// What each of a lens's five parameters adds to a ray.
#[inline]
fn lens_slopes(ray: &Vector2<f64>) -> [Vector2<f64>; 5] {
    [*ray, Vector2::new(ray.x, -ray.y), Vector2::x(), Vector2::y(), ray * ray.norm_squared()]
}

#[inline]
fn lens_shift(lens: &[f64], ray: &Vector2<f64>) -> Vector2<f64> {
    let widening = lens[0] + lens[4] * (ray.x * ray.x + ray.y * ray.y);
    Vector2::new(ray.x * (widening + lens[1]) + lens[2], ray.y * (widening - lens[1]) + lens[3])
}

#[inline]
fn bend_slopes(camera: &Intrinsics, ray: &Vector2<f64>) -> [f64; 4] {
    let diagonal_squared = (camera.width * camera.width + camera.height * camera.height) as f64;
    let mean_square = diagonal_squared / (12.0 * camera.fx * camera.fy);
    [1.0, ray.x, ray.y, ray.x * ray.x + ray.y * ray.y - mean_square]
}

/// How far down the image a ray is: 0 in the middle, and a half at the bottom.
#[inline]
fn row_of(camera: &Intrinsics, ray_y: f64) -> f64 {
    ray_y * camera.fy / camera.height as f64
}

impl Exposure {
    /// How fast a point that is fixed to the camera moves.
    #[inline]
    fn flow(&self, point: &Vector3<f64>) -> Vector3<f64> {
        let [x, y, z, about_x, about_y, about_z] = self.velocity.into();
        Vector3::new(
            x + about_y * point.z - about_z * point.y,
            y + about_z * point.x - about_x * point.z,
            z + about_x * point.y - about_y * point.x,
        )
    }

    /// How long after the frame's stamp the depth along a ray was taken.
    #[inline]
    fn depth_after_s(&self, camera: &Intrinsics, ray_y: f64) -> f64 {
        self.optics[DEPTH_READOUT] * row_of(camera, ray_y) - self.lag_s
    }

    /// How long after the frame's stamp the middle row of colour was taken.
    pub fn colour_later_s(&self) -> f64 {
        self.colour_after_s + self.optics[COLOUR_DELAY] - self.lag_s
    }

    /// The point that the depth image shows at a calibrated `ray`, as the camera is at the frame's stamp.
    #[inline]
    pub fn point(&self, camera: &Intrinsics, ray: &Vector2<f64>, depth_m: f64) -> Vector3<f64> {
        let bend: f64 =
            bend_slopes(camera, ray).iter().zip(&self.optics[DEPTH_BEND..]).map(|(a, b)| a * b).sum();
        let true_ray = ray + lens_shift(&self.optics[DEPTH_LENS..], ray);
        let point = Vector3::new(true_ray.x, true_ray.y, 1.0) * (depth_m * (1.0 + bend * depth_m));
        point + self.flow(&point) * self.depth_after_s(camera, ray.y)
    }

    /// The slopes of that point along `direction`, by the depth camera's parameters, to first order in those.
    #[inline]
    pub fn point_slopes(
        &self,
        camera: &Intrinsics,
        ray: &Vector2<f64>,
        depth_m: f64,
        direction: &Vector3<f64>,
    ) -> [f64; DEPTH_PARAMETERS] {
        let point = Vector3::new(ray.x, ray.y, 1.0) * depth_m;
        let [a, b, c, d, e] =
            lens_slopes(ray).map(|slope| depth_m * (direction.x * slope.x + direction.y * slope.y));
        let by_readout = direction.dot(&self.flow(&point)) * row_of(camera, ray.y);
        let by_bend = depth_m * direction.dot(&point);
        let [f, g, h, i] = bend_slopes(camera, ray).map(|slope| slope * by_bend);
        [a, b, c, d, e, by_readout, f, g, h, i]
    }

    /// The calibrated ray at which the depth image shows a point, to first order. The point must be in front.
    #[inline]
    pub fn depth_ray(&self, camera: &Intrinsics, point: &Vector3<f64>) -> Vector2<f64> {
        let then = point - self.flow(point) * self.depth_after_s(camera, point.y / point.z);
        let ray = Vector2::new(then.x, then.y) / then.z;
        ray - lens_shift(&self.optics[DEPTH_LENS..], &ray)
    }

    /// Where the colour camera saw a point, which may be outside its image.
    #[inline]
    pub fn colour_sight(&self, calibration: &Calibration, point: &Vector3<f64>) -> Option<ColourSight> {
        let colour = calibration.colour.as_ref()?;
        let camera = &colour.intrinsics;
        let rotation = colour.colour_from_depth.rotation.to_rotation_matrix().into_inner();
        let at_stamp = rotation * point + colour.colour_from_depth.translation.vector;
        let row = row_of(camera, at_stamp.y / at_stamp.z);
        let drift = -(rotation * self.flow(point));
        let after_s = self.colour_later_s() + self.optics[COLOUR_READOUT] * row;
        let seen = at_stamp + drift * after_s;
        let pinhole = Vector2::new(seen.x, seen.y) / seen.z;
        if !(seen.z > 0.01 && row.abs() < 1.0 && (pinhole.x * camera.fx).abs() < camera.width as f64) {
            return None;
        }
        let ray = Vector2::from(colour.distortion.apply(pinhole.into()));
        let fourth_power = ray * (self.optics[COLOUR_RADIAL] * ray.norm_squared().powi(2));
        let true_ray = ray + lens_shift(&self.optics[COLOUR_LENS..], &ray) + fourth_power;
        let focal = Vector2::new(camera.fx, camera.fy);
        let by_seen =
            Matrix2x3::new(focal.x, 0.0, -focal.x * pinhole.x, 0.0, focal.y, -focal.y * pinhole.y) / seen.z;
        Some(ColourSight {
            pixel: true_ray.component_mul(&focal) + Vector2::new(camera.cx, camera.cy),
            by_point: by_seen * rotation,
            by_time: by_seen * drift,
            ray,
            focal,
            row,
        })
    }
}

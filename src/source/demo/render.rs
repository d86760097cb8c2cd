//! Ray tracing a scene as a depth camera and a colour camera would see it.

use std::sync::Arc;

use nalgebra::{Matrix3, Vector3};

use super::light::Light;
use super::solid::{Solid, Vector};
use crate::geometry::{Calibration, Depth, Image, Intrinsics, Pose};

/// Solids are culled for squares of this many pixels.
const TILE: usize = 32;
/// A sensor returns nothing from a surface more steeply turned away than this.
const MIN_COSINE: f32 = 0.15;
/// Solids further away are not drawn.
const SIGHT_M: f32 = 11.0;
const COLOUR_NOISE_LEVELS: f32 = 1.5;

pub struct Scene {
    solids: Vec<Solid>,
    light: Arc<Light>,
}

/// A solid, with the camera in the solid's own frame.
struct Seen<'a> {
    solid: &'a Solid,
    origin: Vector,
    own_from_camera: Matrix3<f32>,
}

/// Where a ray met a solid, in the solid's own frame.
struct Hit<'a> {
    solid: &'a Solid,
    depth_m: f32,
    /// The ray's x in the camera's frame, at z = 1.
    right: f32,
    direction: Vector,
    point: Vector,
}

impl Seen<'_> {
    /// Whether its box reaches the inner side of a plane through the camera.
    fn reaches(&self, inward: &Vector) -> bool {
        let inward = self.own_from_camera * inward;
        inward.abs().dot(&self.solid.half) > inward.dot(&self.origin)
    }
}

/// Close to a unit Gaussian: the sum of four uniform numbers.
fn gaussian(random: &mut fastrand::Rng) -> f32 {
    let sum: u32 = random.u32(..).to_le_bytes().iter().map(|&byte| u32::from(byte)).sum();
    (sum as f32 - 510.0) * (1.0 / 147.8)
}

impl Scene {
    /// `lamp` is `[x, height, z]`.
    pub fn new(solids: Vec<Solid>, [x, height, z]: [f32; 3]) -> Self {
        Self { light: Light::bake(&solids, Vector::new(x, -height, z)).into(), solids }
    }

    /// With more solids, which cast no shadows.
    pub fn with(&self, more: Vec<Solid>) -> Self {
        Self { solids: [&self.solids[..], &more].concat(), light: self.light.clone() }
    }

    /// From a point to the nearest true surface; negative inside a solid.
    #[cfg(test)]
    pub fn distance(&self, point: &Vector) -> f32 {
        self.solids.iter().map(|solid| solid.distance(point)).fold(f32::MAX, f32::min)
    }

    /// Depth with the noise of a structured-light sensor, by Nguyen et al.'s axial model.
    pub fn depth(
        &self,
        calibration: &Calibration,
        world_from_camera: &Pose,
        noise: f32,
        bias: f32,
        seed: u64,
    ) -> Depth {
        let half_width = calibration.depth.ray(0.0, 0.0).x as f32;
        let (mut random, per_unit) =
            (fastrand::Rng::with_seed(2 * seed), 1.0 / calibration.depth_unit_m as f32);
        Depth::Units(self.trace(&calibration.depth, world_from_camera, |hit| {
            let sigma_m = noise * (0.0012 + 0.0019 * (hit.depth_m - 0.4).powi(2));
            let facing = hit.solid.normal(&hit.point).dot(&hit.direction).powi(2);
            let biased_m = hit.depth_m * (1.0 + bias * (hit.right / half_width).powi(2));
            let units = ((biased_m + sigma_m * gaussian(&mut random)) * per_unit + 0.5) as u16;
            if facing > MIN_COSINE * MIN_COSINE * hit.direction.norm_squared() { units } else { 0 }
        }))
    }

    pub fn colour(
        &self,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        noise: f32,
        seed: u64,
    ) -> Image<[u8; 3]> {
        let mut random = fastrand::Rng::with_seed(2 * seed + 1);
        self.trace(camera, world_from_camera, |Hit { solid, point, .. }| {
            let normal = solid.normal(&point);
            let light = self
                .light
                .on(&(solid.centre + solid.world_from_own * point), &(solid.world_from_own * normal));
            let (colour, grain) =
                (solid.paint.at(&point, &normal), noise * COLOUR_NOISE_LEVELS * gaussian(&mut random));
            [colour.x, colour.y, colour.z].map(|level| (level * light + grain + 0.5) as u8)
        })
    }

    fn trace<T: Copy + Default>(
        &self,
        camera: &Intrinsics,
        pose: &Pose,
        mut sense: impl FnMut(Hit) -> T,
    ) -> Image<T> {
        let pose = pose.cast::<f32>();
        let see = |solid| Seen {
            solid,
            origin: Solid::to_own(*solid, &pose.translation.vector),
            own_from_camera: (solid.world_from_own.inverse() * pose.rotation.to_rotation_matrix())
                .into_inner(),
        };
        let all: Vec<Seen> = self
            .solids
            .iter()
            .filter(|solid| solid.distance(&pose.translation.vector) < SIGHT_M)
            .map(see)
            .filter(|seen| seen.reaches(&Vector::z()))
            .collect();
        let columns: Vec<f32> = (0..camera.width).map(|x| camera.ray(x as f64, 0.0).x as f32).collect();
        let rows: Vec<f32> = (0..camera.height).map(|y| camera.ray(0.0, y as f64).y as f32).collect();
        let mut pixels = vec![T::default(); camera.pixels()];
        for (tile_y, ys) in rows.chunks(TILE).enumerate() {
            for (tile_x, xs) in columns.chunks(TILE).enumerate() {
                let (left, right, top, bottom) = (xs[0], xs[xs.len() - 1], ys[0], ys[ys.len() - 1]);
                let sides = [[1.0, 0.0, -left], [-1.0, 0.0, right], [0.0, 1.0, -top], [0.0, -1.0, bottom]]
                    .map(Vector::from);
                let near: Vec<&Seen> =
                    all.iter().filter(|seen| sides.iter().all(|side| seen.reaches(side))).collect();
                for (y, &down) in (tile_y * TILE..).zip(ys) {
                    let row = &mut pixels[y * camera.width + tile_x * TILE..];
                    trace_row(&near, xs, down, |x, hit| row[x] = sense(hit));
                }
            }
        }
        Image { size: camera.size(), pixels }
    }
}

/// The loop over pixels is innermost, so that it is vectorised.
fn trace_row<'a>(near: &[&Seen<'a>], columns: &[f32], down: f32, mut met: impl FnMut(usize, Hit<'a>)) {
    let (mut depths_m, mut owners) = ([f32::INFINITY; TILE], [u32::MAX; TILE]);
    let direction = |seen: &Seen, right: f32| seen.own_from_camera * Vector::new(right, down, 1.0);
    for (index, seen) in (0..).zip(near) {
        for ((nearest_m, owner), &right) in depths_m.iter_mut().zip(&mut owners).zip(columns) {
            let depth_m = seen.solid.entry(&seen.origin, &direction(seen, right));
            (*nearest_m, *owner) = if depth_m < *nearest_m { (depth_m, index) } else { (*nearest_m, *owner) };
        }
    }
    for (x, &right) in columns.iter().enumerate() {
        if let Some(seen) = near.get(owners[x] as usize) {
            let (depth_m, direction) = (depths_m[x], direction(seen, right));
            met(
                x,
                Hit {
                    solid: seen.solid,
                    depth_m,
                    right,
                    direction,
                    point: seen.origin + direction * depth_m,
                },
            );
        }
    }
}

/// Smears an image as a small `turn` of the camera during the exposure would.
pub fn blurred(sharp: &Image<[u8; 3]>, camera: &Intrinsics, turn: &Vector3<f64>) -> Image<[u8; 3]> {
    const TAPS: u32 = 8;
    let [width, height] = sharp.size;
    let pixel = |index: usize| {
        let (x, y) = ((index % width) as f64, (index / width) as f64);
        let ray = camera.ray(x, y);
        let [to_x, to_y] = camera.project(&(ray + turn.cross(&ray)));
        let mut sum = [TAPS / 2; 3];
        for share in (0..TAPS).map(|tap| (f64::from(tap) + 0.5) / f64::from(TAPS) - 0.5) {
            let at =
                |from: f64, to: f64, size: usize| ((from + (to - from) * share + 0.5) as usize).min(size - 1);
            let tap = sharp.pixels[at(y, to_y, height) * width + at(x, to_x, width)];
            sum = [0, 1, 2].map(|channel| sum[channel] + u32::from(tap[channel]));
        }
        sum.map(|total| (total / TAPS) as u8)
    };
    Image { size: sharp.size, pixels: (0..width * height).map(pixel).collect() }
}

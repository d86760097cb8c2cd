//! Ray tracing a scene as a depth camera and a colour camera would see it.

use std::sync::Arc;

use nalgebra::{Isometry3, Matrix3};

use super::light::Light;
use super::solid::{Solid, Vector};
use crate::geometry::{Calibration, Depth, Image, Intrinsics, Pose};

/// Solids are culled for squares of this many pixels.
const TILE: usize = 32;
/// A sensor returns nothing where the cosine between its ray and the surface's normal is less than this.
const MIN_COSINE: f32 = 0.15;
/// Solids further away than this are not drawn.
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
    /// Of two solids at the same depth, the one that comes first in the scene is drawn.
    rank: u32,
    distance_m: f32,
}

/// Where a ray met a solid, in the solid's own frame.
struct Hit<'a> {
    solid: &'a Solid,
    depth_m: f32,
    /// This is the ray's x in the camera's frame, at z = 1.
    right: f32,
    direction: Vector,
    point: Vector,
}

impl<'a> Seen<'a> {
    fn new(rank: u32, solid: &'a Solid, world_from_camera: &Isometry3<f32>) -> Self {
        let own_from_camera =
            solid.world_from_own.inverse() * world_from_camera.rotation.to_rotation_matrix();
        Self {
            solid,
            origin: solid.to_own(&world_from_camera.translation.vector),
            own_from_camera: own_from_camera.into_inner(),
            rank,
            distance_m: solid.distance(&world_from_camera.translation.vector),
        }
    }

    /// Whether the solid's box reaches the inner side of a plane through the camera.
    fn reaches(&self, inward: &Vector) -> bool {
        let inward = self.own_from_camera * inward;
        inward.abs().dot(&self.solid.half) > inward.dot(&self.origin)
    }
}

/// Draws from nearly a unit Gaussian, by summing four uniform numbers.
fn gaussian(random: &mut fastrand::Rng) -> f32 {
    let sum: u32 = random.u32(..).to_le_bytes().iter().map(|&byte| u32::from(byte)).sum();
    (sum as f32 - 510.0) * (1.0 / 147.8)
}

impl Scene {
    /// `lamp` is `[x, height, z]`.
    pub fn new(solids: Vec<Solid>, [x, height, z]: [f32; 3]) -> Self {
        Self { light: Light::bake(&solids, Vector::new(x, -height, z)).into(), solids }
    }

    /// A copy of the scene with `more` solids, which cast no shadows.
    pub fn with(&self, more: Vec<Solid>) -> Self {
        Self { solids: [&self.solids[..], &more].concat(), light: self.light.clone() }
    }

    /// The distance from a point to the nearest true surface, which is negative inside a solid.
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
        let units_per_metre = 1.0 / calibration.depth_unit_m as f32;
        let mut random = fastrand::Rng::with_seed(2 * seed);
        Depth::Units(self.trace(&calibration.depth, world_from_camera, |hit| {
            let sigma_m = noise * (0.0012 + 0.0019 * (hit.depth_m - 0.4).powi(2));
            let facing = hit.solid.normal(&hit.point).dot(&hit.direction).powi(2);
            let biased_m = hit.depth_m * (1.0 + bias * (hit.right / half_width).powi(2));
            let units = ((biased_m + sigma_m * gaussian(&mut random)) * units_per_metre + 0.5) as u16;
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
            let in_world = solid.centre + solid.world_from_own * point;
            let light = self.light.on(&in_world, &(solid.world_from_own * normal));
            let colour = solid.paint.at(&point, &normal);
            let grain = noise * COLOUR_NOISE_LEVELS * gaussian(&mut random);
            [colour.x, colour.y, colour.z].map(|level| (level * light + grain + 0.5) as u8)
        })
    }

    /// Calls `sense` for each pixel whose ray meets a solid. The others keep the default value.
    fn trace<T: Copy + Default>(
        &self,
        camera: &Intrinsics,
        pose: &Pose,
        mut sense: impl FnMut(Hit) -> T,
    ) -> Image<T> {
        let pose = pose.cast::<f32>();
        let mut all: Vec<Seen> =
            (0..).zip(&self.solids).map(|(rank, solid)| Seen::new(rank, solid, &pose)).collect();
        all.retain(|seen| seen.distance_m < SIGHT_M && seen.reaches(&Vector::z()));
        all.sort_by(|a, b| a.distance_m.total_cmp(&b.distance_m));
        let columns: Vec<f32> = (0..camera.width).map(|x| camera.ray(x as f64, 0.0).x as f32).collect();
        let rows: Vec<f32> = (0..camera.height).map(|y| camera.ray(0.0, y as f64).y as f32).collect();
        let mut pixels = vec![T::default(); camera.pixels()];
        for (tile_y, ys) in rows.chunks(TILE).enumerate() {
            for (tile_x, xs) in columns.chunks(TILE).enumerate() {
                let sides = inward_normals(xs, ys);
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

/// The normals of the four sides of a tile's frustum, from the x and y of its rays at z = 1.
fn inward_normals(xs: &[f32], ys: &[f32]) -> [Vector; 4] {
    let left = xs[0];
    let right = xs[xs.len() - 1];
    let top = ys[0];
    let bottom = ys[ys.len() - 1];
    [[1.0, 0.0, -left], [-1.0, 0.0, right], [0.0, 1.0, -top], [0.0, -1.0, bottom]].map(Vector::from)
}

/// Traces one row of a tile, and calls `on_hit` with the column of each ray that meets one of the solids `near`.
/// Those come nearest first, so the rest can be left once they are further than all that the row has met.
fn trace_row<'a>(near: &[&Seen<'a>], columns: &[f32], down: f32, mut on_hit: impl FnMut(usize, Hit<'a>)) {
    let mut depths_m = [f32::INFINITY; TILE];
    let mut owners = [u32::MAX; TILE];
    let direction = |seen: &Seen, right: f32| seen.own_from_camera * Vector::new(right, down, 1.0);
    let mut ranks = [0; TILE];
    let longest_ray = Vector::new(columns[0].abs().max(columns[columns.len() - 1].abs()), down, 1.0).norm();
    for (index, seen) in (0..).zip(near) {
        let least_depth_m = 0.999 * seen.distance_m / longest_ray;
        if depths_m[..columns.len()].iter().all(|&depth_m| depth_m < least_depth_m) {
            break;
        }
        // The loop over pixels is innermost and always stores, so that it is vectorised.
        for (((nearest_m, owner), rank), &right) in
            depths_m.iter_mut().zip(&mut owners).zip(&mut ranks).zip(columns)
        {
            let depth_m = seen.solid.entry(&seen.origin, &direction(seen, right));
            let is_nearer = (depth_m < *nearest_m) | ((depth_m == *nearest_m) & (seen.rank < *rank));
            *nearest_m = if is_nearer { depth_m } else { *nearest_m };
            *owner = if is_nearer { index } else { *owner };
            *rank = if is_nearer { seen.rank } else { *rank };
        }
    }
    for (x, &right) in columns.iter().enumerate() {
        if let Some(seen) = near.get(owners[x] as usize) {
            let depth_m = depths_m[x];
            let direction = direction(seen, right);
            let point = seen.origin + direction * depth_m;
            on_hit(x, Hit { solid: seen.solid, depth_m, right, direction, point });
        }
    }
}

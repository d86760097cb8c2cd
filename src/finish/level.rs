//! Finding the floor and the walls.

use nalgebra::{Isometry3, UnitQuaternion, Vector3};

use super::placing::turn_upright;
use crate::geometry::{Plane, Surface};

type Vector = Vector3<f32>;

/// At most this many of the surface's points are looked at.
const MAX_SAMPLES: usize = 20_000;
/// At most this many normals are tried as the direction up.
const MAX_CANDIDATES: usize = 200;
const MEAN_SHIFT_ROUNDS: usize = 4;
/// A normal within 10 degrees of a direction faces it.
const FACING_COSINE: f32 = 0.985;
/// Up is sought within 16 degrees of a hint that comes from gravity, and within 76 degrees of any other.
const GRAVITY_HINT_COSINE: f32 = 0.96;
const ROUGH_HINT_COSINE: f32 = 0.25;
/// A level surface is taken to be this thick.
const SLAB_M: f32 = 0.04;
/// The floor's plane is fitted to a layer that is this thin, which leaves out a rug.
const FITTED_LAYER_M: f32 = 0.012;
/// The floor is the lowest level with at least this share of the area of the largest one.
const MIN_FLOOR_SHARE: f32 = 0.15;
/// The normal of a wall has a vertical part smaller than this.
const MAX_WALL_SLOPE: f32 = 0.2;

/// A table is cut this many voxels above its plane, and this much more, which clears its noise and its sag.
const TABLE_MARGIN_VOXELS: f32 = 0.7;
const TABLE_MARGIN_M: f32 = 0.004;

/// Where to cut, to remove a table and leave what stands on it.
pub fn above_table(table: &Plane, voxel_m: f32) -> Plane {
    table.raised(TABLE_MARGIN_M + TABLE_MARGIN_VOXELS * voxel_m)
}

impl Surface {
    /// The motion that puts the floor at y = 0, facing -y, and squares the walls with x and z. `up_hint` is
    /// roughly up, or nearly exactly if it `is_gravity`. Returns `None` if nothing is level.
    pub(crate) fn levelling(&self, up_hint: &Vector, is_gravity: bool) -> Option<Isometry3<f32>> {
        let samples = sampled(self);
        let floor = find_level(&samples, find_up(&samples, up_hint, is_gravity)?, MIN_FLOOR_SHARE)?;
        let tilt = turn_upright(&floor.normal);
        let turn = UnitQuaternion::from_axis_angle(&Vector::y_axis(), -wall_bearing(&samples, tilt)) * tilt;
        Some(Isometry3::from_parts([0.0, -(turn * floor.at).y, 0.0].into(), turn))
    }

    /// The largest level surface, which is what an object stands on.
    pub(super) fn support(&self, up_hint: &Vector, is_gravity: bool) -> Option<Plane> {
        let samples = sampled(self);
        find_level(&samples, find_up(&samples, up_hint, is_gravity)?, 1.0)
    }
}

fn sampled(surface: &Surface) -> Vec<Plane> {
    let points = surface.points().iter().step_by(surface.points().len() / MAX_SAMPLES + 1);
    points.map(|point| Plane { at: point.at(), normal: point.normal().into() }).collect()
}

fn facing(samples: &[Plane], direction: Vector) -> impl Iterator<Item = &Plane> {
    samples.iter().filter(move |sample| sample.normal.dot(&direction) > FACING_COSINE)
}

/// The direction that much surface faces, and that is near `hint`.
fn find_up(samples: &[Plane], hint: &Vector, is_gravity: bool) -> Option<Vector> {
    let least_cosine = if is_gravity { GRAVITY_HINT_COSINE } else { ROUGH_HINT_COSINE };
    let near_hint: Vec<Vector> =
        samples.iter().map(|sample| sample.normal).filter(|normal| normal.dot(hint) > least_cosine).collect();
    let score =
        |direction: Vector| (facing(samples, direction).count() as f32).sqrt() * direction.dot(hint).powi(2);
    let candidates = near_hint.iter().step_by(near_hint.len() / MAX_CANDIDATES + 1);
    let (_, mut up) =
        candidates.map(|&candidate| (score(candidate), candidate)).max_by(|(a, _), (b, _)| a.total_cmp(b))?;
    for _ in 0..MEAN_SHIFT_ROUNDS {
        up = facing(samples, up).map(|sample| sample.normal).sum::<Vector>().try_normalize(0.0)?;
    }
    Some(up)
}

/// The lowest level with at least `min_share` of the area of the largest. There is none if the largest has under a
/// hundredth of the samples.
fn find_level(samples: &[Plane], up: Vector, min_share: f32) -> Option<Plane> {
    let mut level: Vec<Vector> = facing(samples, up).map(|sample| sample.at).collect();
    level.sort_by(|a, b| a.dot(&up).total_cmp(&b.dot(&up)));
    let layer_from = |first: usize, thickness_m: f32| {
        &level[first..level.partition_point(|at| (at - level[first]).dot(&up) <= thickness_m)]
    };
    let slab_count = |first: usize| layer_from(first, SLAB_M).len();

    let largest = (0..level.len()).map(slab_count).max()?;
    if largest * 100 < samples.len() {
        return None;
    }
    let lowest = (0..level.len()).find(|&first| slab_count(first) as f32 >= min_share * largest as f32)?;
    let fullest = (lowest..lowest + slab_count(lowest))
        .map(|first| layer_from(first, FITTED_LAYER_M))
        .max_by_key(|layer| layer.len())?;

    let plane = Plane::fitted(fullest.iter().copied(), &up)?;
    Some(if plane.normal.dot(&up) > FACING_COSINE { plane } else { Plane { normal: up, ..plane } })
}

/// How far the walls are turned about the vertical, in radians, once `tilt` has levelled them.
fn wall_bearing(samples: &[Plane], tilt: UnitQuaternion<f32>) -> f32 {
    let walls =
        samples.iter().map(|sample| tilt * sample.normal).filter(|normal| normal.y.abs() < MAX_WALL_SLOPE);
    // Four times its bearing is the same angle for all four walls of a room.
    let angles: Vec<f32> = walls.map(|normal| 4.0 * normal.x.atan2(normal.z)).collect();
    // The circular mean is taken of all the angles, and then of those ever nearer to it.
    let mut mean = 0.0;
    for least_cosine in [-1.0, 0.7, 0.95] {
        let mut sine_sum = 0.0;
        let mut cosine_sum = 0.0;
        for &angle in &angles {
            if (angle - mean).cos() >= least_cosine {
                sine_sum += angle.sin();
                cosine_sum += angle.cos();
            }
        }
        mean = f32::atan2(sine_sum, cosine_sum);
    }
    mean / 4.0
}

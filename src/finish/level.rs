//! Finding the floor.

use nalgebra::{Isometry3, Matrix3, UnitQuaternion, Vector3};

use crate::geometry::Surface;

type Vector = Vector3<f32>;

const SAMPLE: usize = 20_000;
const SEEDS: usize = 200;
/// A normal within 10 degrees of a direction faces it.
const FACING: f32 = 0.985;
/// The thickness of a level surface, and of the part of it that is fitted, which leaves out a rug.
const SLAB_M: f32 = 0.04;
const FIT_M: f32 = 0.012;
/// The floor is the lowest level with at least this share of the area of the largest one.
const MIN_FLOOR_SHARE: f32 = 0.15;

fn facing(points: &[[Vector; 2]], direction: Vector) -> impl Iterator<Item = &[Vector; 2]> {
    points.iter().filter(move |[_, normal]| normal.dot(&direction) > FACING)
}

/// The direction that much surface faces, and that is near `hint`.
fn up(points: &[[Vector; 2]], hint: &Vector, least_cosine: f32) -> Option<Vector> {
    let near: Vec<Vector> =
        points.iter().map(|point| point[1]).filter(|normal| normal.dot(hint) > least_cosine).collect();
    let score =
        |direction: &Vector| (facing(points, *direction).count() as f32).sqrt() * direction.dot(hint).powi(2);
    let seeds = near.iter().step_by(near.len() / SEEDS + 1).map(|seed| (score(seed), *seed));
    let best = seeds.max_by(|a, b| a.0.total_cmp(&b.0))?.1;
    (0..4).try_fold(best, |up, _| facing(points, up).map(|point| point[1]).sum::<Vector>().try_normalize(0.0))
}

/// A point of the floor and its normal.
fn floor(points: &[[Vector; 2]], up: Vector) -> Option<[Vector; 2]> {
    let mut level: Vec<Vector> = facing(points, up).map(|point| point[0]).collect();
    level.sort_by(|a, b| a.dot(&up).total_cmp(&b.dot(&up)));
    let layer = |first: usize, thickness_m: f32| {
        &level[first..level.partition_point(|at| (at - level[first]).dot(&up) <= thickness_m)]
    };
    let slab = |first: usize| layer(first, SLAB_M);
    let largest =
        (0..level.len()).map(|first| slab(first).len()).max().filter(|&count| count * 100 >= points.len())?;
    let lowest =
        (0..level.len()).find(|&first| slab(first).len() as f32 >= MIN_FLOOR_SHARE * largest as f32)?;
    let fullest = (lowest..lowest + slab(lowest).len())
        .map(|first| layer(first, FIT_M))
        .max_by_key(|slab| slab.len())?;
    let centre = fullest.iter().sum::<Vector>() / fullest.len() as f32;
    let moments: Matrix3<f32> = fullest.iter().map(|at| (at - centre) * (at - centre).transpose()).sum();
    let eigen = moments.try_symmetric_eigen(1e-9, 200)?;
    let fitted: Vector = eigen.eigenvectors.column(eigen.eigenvalues.imin()).into();
    Some([centre, if fitted.dot(&up).abs() > FACING { fitted * fitted.dot(&up).signum() } else { up }])
}

impl Surface {
    /// The motion that puts the floor at y = 0, facing -y, and squares the walls with x and z. `up_hint` is
    /// roughly up, or nearly exactly if it `is_gravity`. `None` if nothing is level.
    pub(crate) fn levelling(&self, up_hint: &Vector, is_gravity: bool) -> Option<Isometry3<f32>> {
        let sample = self.points.iter().step_by(self.points.len() / SAMPLE + 1);
        let points: Vec<[Vector; 2]> = sample.map(|point| [point.at(), point.normal().into()]).collect();
        let [centre, up] = floor(&points, up(&points, up_hint, if is_gravity { 0.96 } else { 0.25 })?)?;
        let half_turn = UnitQuaternion::from_axis_angle(&Vector::z_axis(), std::f32::consts::PI);
        let tilt = UnitQuaternion::rotation_between(&up, &-Vector::y()).unwrap_or(half_turn);
        // Four times its bearing is the same for all four walls of a room.
        let walls = points.iter().map(|point| tilt * point[1]).filter(|normal| normal.y.abs() < 0.2);
        let bearings: Vec<f32> = walls.map(|normal| 4.0 * normal.x.atan2(normal.z)).collect();
        let mean = |around: f32, least_cosine: f32| {
            let near = bearings.iter().filter(|bearing| (*bearing - around).cos() >= least_cosine);
            let (sine, cosine) = near
                .fold((0.0, 0.0), |(sine, cosine), bearing| (sine + bearing.sin(), cosine + bearing.cos()));
            f32::atan2(sine, cosine)
        };
        let bearing = [-1.0, 0.7, 0.95].into_iter().fold(0.0, mean) / 4.0;
        let turn = UnitQuaternion::from_axis_angle(&Vector::y_axis(), -bearing) * tilt;
        Some(Isometry3::from_parts([0.0, -(turn * centre).y, 0.0].into(), turn))
    }
}

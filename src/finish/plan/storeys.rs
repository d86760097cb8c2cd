//! Levelling the scan, and dividing it into storeys.

use std::collections::{BTreeMap, HashSet};

use nalgebra::{Isometry3, Matrix3, Point3, UnitQuaternion, Vector3};

use super::line::Place;
use super::sweep::Vantage;
use crate::Result;
use crate::finish::placing::turn_upright;
use crate::geometry::{Pose, Surface, SurfacePoint};
use crate::progress::on_all_cores_watched;

/// Each sweep gives one point for each square of this many pixels, or of more in a large scan.
const STRIDE: usize = 3;
const MANY_SWEEPS: usize = 1500;
/// A normal is level within 14 degrees, and upright within 20.
pub const LEVEL_COSINE: f32 = 0.97;
pub const UPRIGHT_SINE: f32 = 0.34;
/// Heights are sorted into layers this thick, and their areas counted in squares this wide.
const LAYER_M: f64 = 0.05;
const SQUARE_M: f64 = 0.1;
const MIN_FLOOR_M2: f64 = 0.5;
/// A storey's floor is at least this far above the one below, and has this much area. Less is a landing or a cupboard.
const MIN_STOREY_M: f64 = 2.1;
const MIN_UPPER_FLOOR_M2: f64 = 2.5;

/// A point of a surface, in the level world.
#[derive(Clone, Copy)]
pub struct Point {
    pub at: Place,
    /// Above its storey's floor.
    pub height_m: f32,
    /// The normal's part along the plan, and its part upwards.
    pub normal: [f32; 2],
    pub rise: f32,
    pub sigma_m: f32,
    /// The index of its sweep, which rises with time.
    pub sweep: u32,
}

impl Point {
    pub fn facing(&self) -> Place {
        Place::new(self.normal[0].into(), self.normal[1].into())
    }
}

pub struct Storey {
    pub floor_m: f64,
    /// Their world is level, with this floor at y = 0.
    pub vantages: Vec<Vantage>,
    pub points: Vec<Point>,
}

pub struct Levelled {
    pub level_from_scan: Isometry3<f32>,
    pub storeys: Vec<Storey>,
}

/// Returns `None` if there is no floor.
pub fn levelled(vantages: &[Vantage], is_upright: bool) -> Result<Option<Levelled>> {
    let Some(level_from_scan) = levelling(vantages, is_upright) else { return Ok(None) };
    let level_from_world: Pose = level_from_scan.cast();
    let stride = if vantages.len() > MANY_SWEEPS { STRIDE + 1 } else { STRIDE };
    let all_points = on_all_cores_watched(vantages.len(), |index| {
        let Vantage { sweep, world_from_camera } = &vantages[index];
        let pose = level_from_world * world_from_camera;
        let place = |[at, normal]: [Vector3<f64>; 2]| {
            let level = pose * Point3::from(at);
            let normal = (pose * normal).cast::<f32>();
            let sigma_m = sweep.sigma_m(at.z) as f32;
            Point {
                at: level.coords.xz(),
                height_m: -level.y as f32,
                normal: normal.xz().into(),
                rise: -normal.y,
                sigma_m,
                sweep: index as u32,
            }
        };
        Ok(sweep.oriented_points(stride, index).map(place).collect::<Vec<Point>>())
    })?;

    let floors_m = floors_m(all_points.iter().flatten());
    let mut storeys: Vec<Storey> = floors_m
        .iter()
        .map(|&floor_m| Storey { floor_m, vantages: Vec::new(), points: Vec::new() })
        .collect();
    for (vantage, points) in vantages.iter().zip(all_points) {
        let mut pose = level_from_world * vantage.world_from_camera;
        let Some(number) = floors_m.iter().rposition(|&floor_m| -pose.translation.y > floor_m) else {
            continue;
        };
        let floor_m = floors_m[number];
        let heights_m = -0.15..floors_m.get(number + 1).map_or(6.0, |above_m| above_m - floor_m - 0.1) as f32;
        pose.translation.y += floor_m;
        storeys[number].vantages.push(Vantage { sweep: vantage.sweep.clone(), world_from_camera: pose });
        let lowered =
            points.into_iter().map(|point| Point { height_m: point.height_m - floor_m as f32, ..point });
        storeys[number].points.extend(lowered.filter(|point| heights_m.contains(&point.height_m)));
    }
    storeys.retain(|storey| !storey.points.is_empty());
    Ok((!storeys.is_empty()).then_some(Levelled { level_from_scan, storeys }))
}

/// The floor gives a first up. Then the walls and the ceilings have their say, which matters where little floor shows.
fn levelling(vantages: &[Vantage], is_upright: bool) -> Option<Isometry3<f32>> {
    let mut sample = Surface::default();
    let mut hint = Vector3::zeros();
    for (index, Vantage { sweep, world_from_camera }) in
        vantages.iter().enumerate().step_by(vantages.len() / 400 + 1)
    {
        hint += world_from_camera * -Vector3::y();
        for [at, normal] in sweep.oriented_points(7, index) {
            let position = (world_from_camera * Point3::from(at)).coords.cast().into();
            let mut point = SurfacePoint { position, normal: [0; 4], colour: [0; 4], weight: 1.0 };
            point.set_normal(&(world_from_camera * normal).cast());
            sample.points.push(point);
        }
    }
    let hint = if is_upright { -Vector3::y() } else { hint.try_normalize(0.0)?.cast() };
    let mut motion = sample.levelling(&hint, is_upright)?;
    for tolerance in [0.2f64, 0.12, 0.08] {
        let mut moments = Matrix3::zeros();
        for point in &sample.points {
            let normal = (motion * Vector3::from(point.normal())).cast::<f64>();
            if normal.xz().norm() < tolerance {
                moments += normal * normal.transpose();
            } else if normal.y.abs() < tolerance {
                moments -= normal * normal.transpose();
            }
        }
        let eigen = moments.try_symmetric_eigen(1e-12, 200)?;
        let axis: Vector3<f64> = eigen.eigenvectors.column(eigen.eigenvalues.imax()).into();
        let turn: UnitQuaternion<f32> = turn_upright(&(axis * -axis.y.signum()).cast());
        motion.append_rotation_mut(&turn);
    }
    Some(motion)
}

/// The lowest level of some size is a floor, and so is each large one that is a storey above the last.
fn floors_m<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<f64> {
    #[derive(Default)]
    struct Layer {
        squares: HashSet<[i32; 2]>,
        heights_m: Vec<f32>,
    }
    let mut layers = BTreeMap::<i32, Layer>::new();
    for point in points.filter(|point| point.rise > LEVEL_COSINE) {
        let layer = layers.entry((f64::from(point.height_m) / LAYER_M).round() as i32).or_default();
        layer.squares.insert(point.at.map(|along| (along / SQUARE_M).floor() as i32).into());
        layer.heights_m.push(point.height_m);
    }
    let area_m2 = |layer: &Layer| layer.squares.len() as f64 * SQUARE_M * SQUARE_M;
    let largest_m2 = layers.values().map(area_m2).fold(0.0, f64::max);
    let mut floors_m: Vec<f64> = Vec::new();
    for (&number, layer) in &layers {
        let is_floor = match floors_m.last() {
            None => area_m2(layer) > MIN_FLOOR_M2.max(0.1 * largest_m2),
            Some(below_m) => {
                f64::from(number) * LAYER_M > below_m + MIN_STOREY_M && area_m2(layer) > MIN_UPPER_FLOOR_M2
            }
        };
        if is_floor {
            let mut heights_m: Vec<f32> =
                layers.range(number..number + 3).flat_map(|(_, layer)| &layer.heights_m).copied().collect();
            let middle = heights_m.len() / 2;
            floors_m.push(f64::from(*heights_m.select_nth_unstable_by(middle, f32::total_cmp).1));
        }
    }
    floors_m
}

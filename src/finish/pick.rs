//! Picking a point of the surface with a ray.

use nalgebra::Vector3;

use super::Neighbours;
use crate::Result;
use crate::geometry::Surface;

const NEIGHBOURS: usize = 12;
/// In voxels: a ray through the surface passes this near to one of its points, and those neighbours lie within.
const HIT: f32 = 0.9;
const AROUND: f32 = 8.0;

/// Where the ray, an origin and a unit direction, meets the plane of the points around the first that faces it.
pub fn pick<'a>(
    surfaces: impl Iterator<Item = &'a Surface> + Clone,
    [origin, direction]: [Vector3<f32>; 2],
    voxel_m: f32,
    neighbours: &mut Neighbours,
) -> Result<Option<Vector3<f32>>> {
    let points = || surfaces.clone().flat_map(|surface| &surface.points);
    let near_ray = points().filter(|point| (point.at() - origin).cross(&direction).norm() < HIT * voxel_m);
    let facing = near_ray.filter(|point| direction.dot(&Vector3::from(point.normal())) < 0.0);
    let ahead = facing.map(|point| (point.at() - origin).dot(&direction)).filter(|&along| along > 0.0);
    let Some(first) = ahead.reduce(f32::min).map(|along| origin + direction * along) else { return Ok(None) };

    let mut around: Vec<[f32; 3]> = points()
        .filter(|point| (point.at() - first).norm() < AROUND * voxel_m)
        .map(|point| point.position)
        .collect();
    around.sort_unstable_by_key(|at| at.map(f32::to_bits));
    around.dedup();
    neighbours.index(&around, NEIGHBOURS)?;
    Ok(neighbours.neighbourhoods(&[first.into()])?.first().map(|near| {
        let normal = Vector3::from(near.normal);
        let (gap_m, approach) = (normal.dot(&(Vector3::from(near.centre) - first)), normal.dot(&direction));
        // A grazing ray meets the plane far from the points that gave it.
        if approach.abs() > 0.25 { first + direction * (gap_m / approach) } else { first + normal * gap_m }
    }))
}

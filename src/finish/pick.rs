//! Picking a point of the surface with a ray.

use nalgebra::Vector3;

use super::neighbours::Neighbours;
use crate::Result;
use crate::geometry::Surface;

/// The plane that the ray meets is fitted to this many points.
const PLANE_POINTS: usize = 12;
/// The points for the plane are sought within this distance of the first hit.
const PLANE_RADIUS_VOXELS: f32 = 8.0;
/// A ray through the surface passes this near to one of its points.
const HIT_RADIUS_VOXELS: f32 = 0.9;
/// A ray grazes a plane if the cosine between it and the normal is no more than this.
const GRAZING_COSINE: f32 = 0.25;

/// Finds the first point that faces a ray, and returns where the ray meets the plane of the points around it.
/// The ray is an origin and a unit direction.
pub fn pick<'a>(
    surfaces: impl Iterator<Item = &'a Surface> + Clone,
    [origin, direction]: [Vector3<f32>; 2],
    voxel_m: f32,
    neighbours: &mut Neighbours,
) -> Result<Option<Vector3<f32>>> {
    let points = surfaces.flat_map(|surface| &surface.points);
    let nearest_m = points
        .clone()
        .filter(|point| (point.at() - origin).cross(&direction).norm() < HIT_RADIUS_VOXELS * voxel_m)
        .filter(|point| direction.dot(&Vector3::from(point.normal())) < 0.0)
        .map(|point| (point.at() - origin).dot(&direction))
        .filter(|&along_m| along_m > 0.0)
        .reduce(f32::min);
    let Some(nearest_m) = nearest_m else { return Ok(None) };
    let hit = origin + direction * nearest_m;

    let mut around: Vec<[f32; 3]> = points
        .filter(|point| (point.at() - hit).norm() < PLANE_RADIUS_VOXELS * voxel_m)
        .map(|point| point.position)
        .collect();
    around.sort_unstable_by_key(|at| at.map(f32::to_bits));
    around.dedup();
    neighbours.index(&around, PLANE_POINTS)?;
    let planes = neighbours.neighbourhoods(&[hit.into()])?;
    let Some(plane) = planes.first() else { return Ok(None) };

    let normal = Vector3::from(plane.normal);
    let gap_m = normal.dot(&(Vector3::from(plane.centre) - hit));
    let cosine = normal.dot(&direction);
    if cosine.abs() > GRAZING_COSINE {
        Ok(Some(hit + direction * (gap_m / cosine)))
    } else {
        // A grazing ray meets the plane far from the points that gave it, so the hit is projected instead.
        Ok(Some(hit + normal * gap_m))
    }
}

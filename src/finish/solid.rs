//! A closed solid from an open scan.
//!
//! Near the scan, a grid holds the signed distance to it. That spreads into the unseen space by diffusion (Davis
//! et al., 2002), which closes holes smoothly. Where the solid reaches the sides of its box it is cut flat.

use nalgebra::Vector3;

use super::field::{Field, Sample, cells};
use super::neighbours::Neighbours;
use crate::Result;
use crate::geometry::{Extent, Surface, SurfacePoint};

/// A scan that would need more cells than this gets larger ones. Each takes 13 bytes.
const MAX_CELLS: f32 = 2e7;
/// A point's tangent plane is believed up to this far from the point.
const REACH_CELLS: f32 = 1.75;
/// The solid is at least this thick behind the scan.
const BACKING_CELLS: f32 = 3.0;
/// The grid starts this far outside the solid's box, so that the solid is closed there.
const MARGIN_CELLS: f32 = 1.5;

/// A watertight mesh with `scan` as its outside, within `limit` if there is one.
pub fn closed(
    scan: &Surface,
    neighbours: &mut Neighbours,
    voxel_m: f32,
    limit: Option<&Extent>,
) -> Result<Surface> {
    let Some(rough) = solid_extent(scan, voxel_m, limit) else { return Ok(Surface::default()) };
    let cell_m = voxel_m.max((rough.size().product() / MAX_CELLS).cbrt());
    let Some(extent) = solid_extent(scan, cell_m, limit) else { return Ok(Surface::default()) };
    let origin = extent.least.add_scalar(-MARGIN_CELLS * cell_m);
    let size = (extent.size() / cell_m).map(|cells| cells as usize + 5);
    let in_cells = |position: Vector3<f32>| (position - origin) / cell_m;

    let samples =
        scan.points.iter().flat_map(|point| splat(in_cells(point.at()), point.normal().into(), size));
    let mut field = Field::from_samples(size, samples);
    field.diffuse()?;
    field.clip(Vector3::repeat(MARGIN_CELLS), in_cells(extent.most));

    let mut solid = field.contour();
    for point in &mut solid.points {
        point.position = (origin + point.at() * cell_m).into();
    }
    copy_nearest_colours(&mut solid, scan, neighbours)?;
    set_normals_from_faces(&mut solid);
    Ok(solid)
}

/// The box that holds the scan and its backing, cut down to `limit`. An empty scan has none.
fn solid_extent(scan: &Surface, cell_m: f32, limit: Option<&Extent>) -> Option<Extent> {
    let behind = |point: &SurfacePoint| point.at() - Vector3::from(point.normal()) * BACKING_CELLS * cell_m;
    let tight = Extent::of(scan.points.iter().flat_map(|point| [point.at(), behind(point)]))?;
    let least = tight.least.add_scalar(-0.5 * cell_m);
    let most = tight.most.add_scalar(0.5 * cell_m);
    Some(match limit {
        Some(limit) => Extent { least: least.sup(&limit.least), most: most.inf(&limit.most) },
        None => Extent { least, most },
    })
}

/// The signed distances from a point's tangent plane to the cells around it, in a grid of `size`.
/// The point's `position` is in cells.
fn splat(position: Vector3<f32>, normal: Vector3<f32>, size: Vector3<usize>) -> impl Iterator<Item = Sample> {
    let first = position.map(|along| (along - 1.0) as usize);
    let around = cells(Vector3::repeat(4)).map(move |step| first + step).filter(move |cell| *cell < size);
    around.filter_map(move |cell| {
        let offset = cell.cast() - position;
        let nearness = 1.0 - offset.norm_squared() / (REACH_CELLS * REACH_CELLS);
        (nearness > 0.0).then(|| Sample { cell, value: offset.dot(&normal), weight: nearness.powi(4) })
    })
}

fn copy_nearest_colours(solid: &mut Surface, scan: &Surface, neighbours: &mut Neighbours) -> Result<()> {
    neighbours.index(&scan.positions(), 1)?;
    let nearest = neighbours.nearest(&solid.positions())?;
    for (point, index) in solid.points.iter_mut().zip(nearest) {
        point.colour = scan.points[index as usize].colour;
    }
    Ok(())
}

/// Gives each point the mean normal of its triangles, weighted by their areas.
fn set_normals_from_faces(mesh: &mut Surface) {
    let mut sums = vec![Vector3::zeros(); mesh.points.len()];
    for triangle in &mesh.triangles {
        let face = mesh.face_vector(triangle);
        for &corner in triangle {
            sums[corner as usize] += face;
        }
    }
    for (point, sum) in mesh.points.iter_mut().zip(&sums) {
        point.set_normal(sum);
    }
}

//! A closed solid from an open scan.
//!
//! Near the scan, a grid holds the signed distance to it. That spreads into the unseen space by diffusion (Davis
//! et al., 2002), which closes holes smoothly. Where the solid reaches the sides of its box it is cut flat.

use nalgebra::{Isometry3, Vector3};

use super::adjacency::Adjacency;
use super::cuts::CropBox;
use super::field::{Field, Sample, cells};
use super::neighbours::Neighbours;
use crate::Result;
use crate::geometry::{Extent, Plane, Surface, SurfacePoint};

/// A scan that would need more cells than this gets larger ones. Each takes 13 bytes.
const MAX_CELLS: f32 = 2e7;
/// A point's tangent plane is believed up to this far from the point.
const REACH_CELLS: f32 = 1.75;
/// The solid is at least this thick behind the scan.
const BACKING_CELLS: f32 = 3.0;
/// The grid starts this far outside the solid's box, so that the solid is closed there.
const MARGIN_CELLS: f32 = 1.5;
/// A point of the solid stands for scanned surface if it is within this many cells of some.
const SCANNED_CELLS: f32 = 1.5;
/// A base is cut within this share of the height from the bottom, where it first has this share of the area that it
/// could have there.
const BASE_HEIGHT_SHARE: f32 = 0.06;
const BASE_AREA_SHARE: f32 = 0.8;
/// A scan ends raggedly, and the solid flares out there. So this many levels at the bottom are never the base.
const RAGGED_CELLS: usize = 4;

/// Where a solid is cut flat.
#[derive(Default)]
pub struct Bounds {
    pub extent: Option<Extent>,
    /// Only what is in front of all these is kept.
    pub planes: Vec<Plane>,
    /// It is cut near its bottom, so that it stands.
    pub has_base: bool,
}

impl Bounds {
    pub fn moved(mut self, motion: &Isometry3<f32>) -> Self {
        if let Some(extent) = self.extent.take() {
            self.planes.extend(CropBox { world_from_box: Isometry3::identity(), extent }.sides());
        }
        Self { planes: self.planes.iter().map(|plane| plane.moved(motion)).collect(), ..self }
    }
}

/// A watertight mesh with `scan` as its outside. It is made in cells of `least_cell_m`, or larger ones if it must be.
pub fn closed(
    scan: &Surface,
    neighbours: &mut Neighbours,
    least_cell_m: f32,
    bounds: &Bounds,
) -> Result<Surface> {
    let limit = bounds.extent.as_ref();
    let Some(rough) = solid_extent(scan, least_cell_m, limit) else { return Ok(Surface::default()) };
    let cell_m = least_cell_m.max((rough.size().product() / MAX_CELLS).cbrt());
    let Some(extent) = solid_extent(scan, cell_m, limit) else { return Ok(Surface::default()) };
    let origin = extent.least.add_scalar(-MARGIN_CELLS * cell_m);
    let size = (extent.size() / cell_m).map(|cells| cells as usize + 5);
    let in_cells = |position: Vector3<f32>| (position - origin) / cell_m;

    let samples =
        scan.points.iter().flat_map(|point| splat(in_cells(point.at()), point.normal().into(), size));
    let mut field = Field::from_samples(size, samples);
    field.diffuse()?;
    field.clip(Vector3::repeat(MARGIN_CELLS), in_cells(extent.most));
    let planes: Vec<Plane> =
        bounds.planes.iter().map(|plane| Plane { at: in_cells(plane.at), ..*plane }).collect();
    field.clip_by(&planes);
    if bounds.has_base
        && let Some(level) = base_level(&field.level_areas())
    {
        field.clip_by(&[Plane { at: Vector3::y() * (level as f32 + 0.25), normal: -Vector3::y() }]);
    }

    let mut solid = field.contour();
    for point in &mut solid.points {
        point.position = (origin + point.at() * cell_m).into();
    }
    copy_colours(&mut solid, scan, neighbours, cell_m)?;
    solid.set_normals_from_faces();
    Ok(solid)
}

/// The lowest level of the grid that the solid keeps. `areas` run from the top down.
fn base_level(areas: &[usize]) -> Option<usize> {
    let top = areas.iter().position(|&area| area > 0)?;
    let bottom = areas.iter().rposition(|&area| area > 0)?;
    let reach = (BASE_HEIGHT_SHARE * (bottom - top) as f32).ceil() as usize;
    let bottom = bottom - RAGGED_CELLS.min(reach);
    let highest = bottom.saturating_sub(reach).max(top);
    let largest = *areas[highest..=bottom].iter().max()?;
    (highest..=bottom).rev().find(|&level| areas[level] as f32 >= BASE_AREA_SHARE * largest as f32)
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
        (nearness > 0.0).then_some(Sample { cell, value: offset.dot(&normal), weight: nearness.powi(4) })
    })
}

/// Points near the scan take its colour and weight. The others were made up, and get a blend of the colours around.
fn copy_colours(solid: &mut Surface, scan: &Surface, neighbours: &mut Neighbours, cell_m: f32) -> Result<()> {
    neighbours.index(&scan.positions(), 1)?;
    let nearest = neighbours.nearest(&solid.positions())?;
    let mut colours = Vec::with_capacity(nearest.len());
    for (point, index) in solid.points.iter_mut().zip(nearest) {
        let source = &scan.points[index as usize];
        let is_scanned = (source.at() - point.at()).norm() < SCANNED_CELLS * cell_m;
        point.colour = source.colour;
        point.weight = if is_scanned { source.weight } else { 0.0 };
        colours.push(is_scanned.then_some(Vector3::from(source.colour()).cast()));
    }
    Adjacency::of(solid).spread(&mut colours);
    for (point, colour) in solid.points.iter_mut().zip(colours) {
        if let Some(colour) = colour {
            point.colour = colour.map(|level| (level + 0.5) as u8).push(point.colour[3]).into();
        }
    }
    Ok(())
}

//! A closed solid from an open scan.
//!
//! Near the scan, a grid holds the signed distance to it. That spreads into the unseen space by diffusion (Davis
//! et al., 2002), which closes holes smoothly. Where the solid reaches the sides of its box it is cut flat.

use std::collections::HashMap;

use nalgebra::Vector3;

use super::neighbours::Neighbours;
use crate::Result;
use crate::geometry::cases;
use crate::geometry::{Extent, Surface, SurfacePoint};
use crate::progress::reached;

/// A larger scan gets larger cells. Each takes 13 bytes.
const MAX_CELLS: f32 = 2e7;
/// In cells: how far a point's plane is believed, and the least thickness of the solid behind the scan.
const REACH: f32 = 1.75;
const BACKING: f32 = 3.0;
const SWEEPS: usize = 6;
const MIN_PIECE_SHARE: f32 = 0.005;
const MAX_ROUNDS: usize = 60;

struct Field {
    size: Vector3<usize>,
    values: Vec<f32>,
    known: Vec<bool>,
}

fn cells(size: Vector3<usize>) -> impl Iterator<Item = Vector3<usize>> {
    (0..size.z)
        .flat_map(move |z| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| Vector3::new(x, y, z))))
}

fn corner(bits: u8) -> Vector3<usize> {
    Vector3::new(bits & 1, bits >> 1 & 1, bits >> 2).map(usize::from)
}

impl Field {
    /// From weighted values at cells.
    fn gathered(size: Vector3<usize>, samples: impl Iterator<Item = (Vector3<usize>, f32, f32)>) -> Self {
        let mut field = Self { size, values: vec![0.0; size.product()], known: Vec::new() };
        let mut weights = vec![0f32; size.product()];
        for (cell, value, weight) in samples {
            let at = field.index(cell);
            field.values[at] += weight * value;
            weights[at] += weight;
        }
        field.values.iter_mut().zip(&weights).for_each(|(value, weight)| *value /= weight.max(1e-20));
        Self { known: weights.iter().map(|&weight| weight > 0.0).collect(), ..field }
    }

    fn index(&self, cell: Vector3<usize>) -> usize {
        cell.x + self.size.x * (cell.y + self.size.y * cell.z)
    }

    /// Starts the unknown cells from the same problem at half the size, and relaxes them.
    fn diffuse(&mut self) -> Result<()> {
        if self.size.max() > 2 {
            let known = cells(self.size).zip(&self.values).zip(&self.known).filter(|(_, known)| **known);
            let mut coarse = Self::gathered(
                self.size.map(|side| side.div_ceil(2)),
                known.map(|((cell, &value), _)| (cell / 2, value, 1.0)),
            );
            coarse.diffuse()?;
            for (at, cell) in cells(self.size).enumerate().filter(|(at, _)| !self.known[*at]) {
                self.values[at] = coarse.values[coarse.index(cell / 2)];
            }
        }
        let strides = [1, self.size.x, self.size.x * self.size.y];
        // Small grids are cheap, and carry values furthest.
        let sweeps = SWEEPS * (2_000_000 / self.values.len()).clamp(1, 30);
        for sweep in 0..sweeps {
            reached(sweep, sweeps)?;
            for (at, cell) in cells(self.size).enumerate().filter(|(at, _)| !self.known[*at]) {
                let along = |axis: usize| {
                    let [back, on] = [cell[axis] > 0, cell[axis] + 1 < self.size[axis]]
                        .map(|exists| strides[axis] * usize::from(exists));
                    self.values[at - back] + self.values[at + on]
                };
                self.values[at] = (along(0) + along(1) + along(2)) / 6.0;
            }
        }
        Ok(())
    }

    /// Marching cubes, in units of cells.
    fn contour(&self) -> Surface {
        let (table, mut surface, mut known) = (cases::table(), Surface::default(), HashMap::new());
        let offsets: [usize; 8] = std::array::from_fn(|bits| self.index(corner(bits as u8)));
        for cell in cells(self.size.map(|side| side - 1)) {
            let value = |bits: u8| self.values[self.index(cell) + offsets[usize::from(bits)]];
            let row = &table[(0..8).map(|bits| usize::from(value(bits) < 0.0) << bits).sum::<usize>()];
            for edges in row[1..=3 * usize::from(row[0])].as_chunks::<3>().0 {
                let triangle = edges.map(|edge| {
                    let (from, axis) = (edge / 3, edge % 3);
                    *known.entry((self.index(cell + corner(from)), axis)).or_insert_with(|| {
                        // Kept off the cells themselves, so that no two points merge in a file without indices.
                        let share = (value(from) / (value(from) - value(from | 1 << axis))).clamp(0.02, 0.98);
                        let position =
                            ((cell + corner(from)).cast() + corner(1 << axis).cast() * share).into();
                        surface.points.push(SurfacePoint {
                            position,
                            normal: [0; 4],
                            colour: [0; 4],
                            weight: 0.0,
                        });
                        surface.points.len() as u32 - 1
                    })
                });
                surface.triangles.push(triangle);
            }
        }
        surface
    }
}

impl Surface {
    /// A watertight mesh with this surface as its outside, within `limit` if there is one.
    pub(crate) fn solid(
        &self,
        neighbours: &mut Neighbours,
        voxel_m: f32,
        limit: Option<&Extent>,
    ) -> Result<Self> {
        let backed = |cell_m: f32| {
            let behind = |point: &SurfacePoint| point.at() - Vector3::from(point.normal()) * BACKING * cell_m;
            let own = Extent::of(self.points.iter().flat_map(|point| [point.at(), behind(point)]))?;
            let (least, most) = (own.least.add_scalar(-0.5 * cell_m), own.most.add_scalar(0.5 * cell_m));
            Some(limit.map_or(Extent { least, most }, |limit| Extent {
                least: least.sup(&limit.least),
                most: most.inf(&limit.most),
            }))
        };
        let Some(cell_m) =
            backed(voxel_m).map(|extent| voxel_m.max((extent.size().product() / MAX_CELLS).cbrt()))
        else {
            return Ok(Self::default());
        };
        let Some(extent) = backed(cell_m) else { return Ok(Self::default()) };
        let (origin, size) = (
            extent.least.add_scalar(-1.5 * cell_m),
            (extent.size() / cell_m).map(|cells| cells as usize + 5),
        );
        let splat = |point: &SurfacePoint| {
            let (at, normal) = ((point.at() - origin) / cell_m, Vector3::from(point.normal()));
            let first = at.map(|at| (at - 1.0) as usize);
            cells(Vector3::repeat(4))
                .map(move |step| first + step)
                .filter(move |cell| *cell < size)
                .filter_map(move |cell| {
                    let offset = cell.cast() - at;
                    let nearness = 1.0 - offset.norm_squared() / (REACH * REACH);
                    (nearness > 0.0).then(|| (cell, offset.dot(&normal), nearness.powi(4)))
                })
        };
        let mut field = Field::gathered(size, self.points.iter().flat_map(splat));
        field.diffuse()?;
        let far = (extent.most - origin) / cell_m;
        for (cell, value) in cells(size).zip(&mut field.values) {
            *value = value.max((Vector3::repeat(1.5) - cell.cast()).sup(&(cell.cast() - far)).max());
        }

        let mut solid = field.contour();
        solid.points.iter_mut().for_each(|point| point.position = (origin + point.at() * cell_m).into());
        neighbours.index(&self.positions(), 1)?;
        let nearest = neighbours.nearest(&solid.positions())?;
        solid
            .points
            .iter_mut()
            .zip(nearest)
            .for_each(|(point, near)| point.colour = self.points[near as usize].colour);
        Ok(solid.with_face_normals())
    }

    /// Without the specks and bubbles that noise leaves beside a solid.
    pub(crate) fn without_crumbs(self) -> Self {
        let area_m2: f32 =
            self.triangles.iter().map(|triangle| self.face_vector(triangle).norm() / 2.0).sum();
        self.without_pieces_under(MIN_PIECE_SHARE * area_m2)
    }

    /// Decimating can pinch a thin part into sides that four triangles share. It goes in steps, and holds still
    /// the points around a pinch.
    pub(crate) fn decimated_closed(mut self, count: usize) -> Result<Self> {
        let (positions, mut held) = (self.positions(), vec![false; self.points.len()]);
        for round in 0..MAX_ROUNDS {
            reached(round, MAX_ROUNDS)?;
            let target = count.max(self.triangles.len() / 4);
            let options = meshopt::SimplifyOptions::None;
            let kept = meshopt::simplify_with_locks_decoder(
                self.triangles.as_flattened(),
                &positions,
                &held,
                3 * target,
                1.0,
                options,
                None,
            );
            let before = std::mem::replace(&mut self.triangles, kept.as_chunks().0.to_vec());
            let pinched = self.unpaired_points();
            if pinched.is_empty() && (target == count || self.triangles.len() == before.len()) {
                break;
            } else if !pinched.is_empty() {
                let around =
                    before.iter().filter(|triangle| triangle.iter().any(|corner| pinched.contains(corner)));
                let newly_held = around
                    .flatten()
                    .filter(|&&corner| !std::mem::replace(&mut held[corner as usize], true))
                    .count();
                self.triangles = before;
                if newly_held == 0 {
                    break;
                }
            }
        }
        Ok(self.without_loose_points())
    }

    fn with_face_normals(mut self) -> Self {
        let mut sums = vec![Vector3::zeros(); self.points.len()];
        for triangle in &self.triangles {
            triangle.iter().for_each(|&corner| sums[corner as usize] += self.face_vector(triangle));
        }
        self.points.iter_mut().zip(&sums).for_each(|(point, sum)| point.set_normal(sum));
        self
    }
}

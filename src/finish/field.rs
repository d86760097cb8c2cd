//! A dense grid of signed distances, which diffusion completes and marching cubes turns into a mesh.
//! All lengths here are in cells.

use std::collections::HashMap;

use nalgebra::Vector3;

use crate::Result;
use crate::geometry::{Plane, Surface, SurfacePoint, cases};
use crate::progress::reached;

/// The largest grids are relaxed in this many sweeps.
const MIN_SWEEPS: usize = 6;

pub type Cell = Vector3<usize>;

/// A measurement of the field at one cell.
pub struct Sample {
    pub cell: Cell,
    pub value: f32,
    pub weight: f32,
}

pub struct Field {
    size: Vector3<usize>,
    values: Vec<f32>,
    /// Marks the cells that had a sample. Diffusion leaves them as they are.
    known: Vec<bool>,
}

/// Every cell of a grid, in the order in which they are stored.
pub fn cells(size: Vector3<usize>) -> impl Iterator<Item = Cell> {
    (0..size.z).flat_map(move |z| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| Cell::new(x, y, z))))
}

/// The offset of a cube's corner, whose number has one bit for each axis.
fn corner_offset(corner: u8) -> Vector3<usize> {
    Vector3::new(corner & 1, corner >> 1 & 1, corner >> 2).map(usize::from)
}

impl Field {
    /// Gives each cell the weighted mean of its samples.
    pub fn from_samples(size: Vector3<usize>, samples: impl Iterator<Item = Sample>) -> Self {
        let mut field = Self { size, values: vec![0.0; size.product()], known: Vec::new() };
        let mut weights = vec![0f32; size.product()];
        for Sample { cell, value, weight } in samples {
            let index = field.index(cell);
            field.values[index] += weight * value;
            weights[index] += weight;
        }
        for (value, weight) in field.values.iter_mut().zip(&weights) {
            *value /= weight.max(1e-20);
        }
        field.known = weights.iter().map(|&weight| weight > 0.0).collect();
        field
    }

    fn index(&self, cell: Cell) -> usize {
        cell.x + self.size.x * (cell.y + self.size.y * cell.z)
    }

    /// Fills the unknown cells: they start from the same problem solved at half the size, and are then relaxed.
    pub fn diffuse(&mut self) -> Result<()> {
        if self.size.max() > 2 {
            let mut coarse = self.halved();
            coarse.diffuse()?;
            for (index, cell) in cells(self.size).enumerate() {
                if !self.known[index] {
                    self.values[index] = coarse.values[coarse.index(cell / 2)];
                }
            }
        }
        // Small grids are cheap, and carry values furthest, so they get more sweeps.
        let sweeps = MIN_SWEEPS * (2_000_000 / self.values.len()).clamp(1, 30);
        for sweep in 0..sweeps {
            reached(sweep, sweeps)?;
            self.relax();
        }
        Ok(())
    }

    fn halved(&self) -> Self {
        let known = cells(self.size).enumerate().filter(|&(index, _)| self.known[index]);
        let samples =
            known.map(|(index, cell)| Sample { cell: cell / 2, value: self.values[index], weight: 1.0 });
        Self::from_samples(self.size.map(|side| side.div_ceil(2)), samples)
    }

    /// Makes one Gauss-Seidel sweep. At the grid's sides, a cell stands in for its own missing neighbour.
    fn relax(&mut self) {
        let strides = [1, self.size.x, self.size.x * self.size.y];
        for (index, cell) in cells(self.size).enumerate() {
            if self.known[index] {
                continue;
            }
            let both_along = |axis: usize| {
                let before = if cell[axis] > 0 { index - strides[axis] } else { index };
                let after = if cell[axis] + 1 < self.size[axis] { index + strides[axis] } else { index };
                self.values[before] + self.values[after]
            };
            self.values[index] = (both_along(0) + both_along(1) + both_along(2)) / 6.0;
        }
    }

    /// Cuts the solid, which is where the field is negative, down to the box from `least` to `most`.
    pub fn clip(&mut self, least: Vector3<f32>, most: Vector3<f32>) {
        for (cell, value) in cells(self.size).zip(&mut self.values) {
            let beyond_box = (least - cell.cast()).sup(&(cell.cast() - most)).max();
            *value = value.max(beyond_box);
        }
    }

    /// Cuts away all that is behind any of `planes`.
    pub fn clip_by(&mut self, planes: &[Plane]) {
        for (cell, value) in cells(self.size).zip(&mut self.values) {
            for plane in planes {
                *value = value.max(-plane.height_m(&cell.cast()));
            }
        }
    }

    /// How many cells of the solid each level has, from the top down.
    pub fn level_areas(&self) -> Vec<usize> {
        let mut areas = vec![0; self.size.y];
        for (cell, _) in cells(self.size).zip(&self.values).filter(|(_, value)| **value < 0.0) {
            areas[cell.y] += 1;
        }
        areas
    }

    /// The surface where the field is zero, by marching cubes. Its points have only positions.
    pub fn contour(&self) -> Surface {
        let table = cases::table();
        let index_offsets: [usize; 8] = std::array::from_fn(|corner| self.index(corner_offset(corner as u8)));
        let mut mesh = Surface::default();
        let mut points_by_edge = HashMap::new();
        for cell in cells(self.size.map(|side| side - 1)) {
            let first = self.index(cell);
            let is_negative = |corner: &usize| self.values[first + index_offsets[*corner]] < 0.0;
            let pattern: usize = (0..8).filter(is_negative).map(|corner| 1 << corner).sum();
            let row = &table[pattern];
            for edges in row[1..=3 * usize::from(row[0])].as_chunks::<3>().0 {
                let mut triangle = [0; 3];
                for (point, edge) in triangle.iter_mut().zip(edges) {
                    let from = cell + corner_offset(edge / 3);
                    let axis = edge % 3;
                    let new_point = mesh.points.len() as u32;
                    *point = *points_by_edge.entry((self.index(from), axis)).or_insert(new_point);
                    if *point == new_point {
                        mesh.points.push(self.zero_crossing(from, axis));
                    }
                }
                mesh.triangles.push(triangle);
            }
        }
        mesh
    }

    /// The point where the field is zero, between the cell `from` and the next one along `axis`.
    fn zero_crossing(&self, from: Cell, axis: u8) -> SurfacePoint {
        let step = corner_offset(1 << axis);
        let start = self.values[self.index(from)];
        let end = self.values[self.index(from + step)];
        // The point is kept off the cells themselves, so that no two merge in a file without indices.
        let share = (start / (start - end)).clamp(0.02, 0.98);
        let position = (from.cast() + step.cast() * share).into();
        SurfacePoint { position, normal: [0; 4], colour: [0; 4], weight: 0.0 }
    }
}

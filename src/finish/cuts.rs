//! Parts of a model that the user has deleted or kept.
//!
//! A cut names a region of space or a place on the surface, never a triangle, so it still holds when the model is
//! fused again or grows.

use nalgebra::{Isometry3, Vector2, Vector3};

use super::adjacency::Adjacency;
use super::clean::keeping;
use crate::geometry::{Extent, Plane, Surface, moved_point};

/// A click still names the surface that is within this many voxels of it. Decimation moves a surface a little.
const SEED_REACH_VOXELS: f32 = 5.0;
/// A flat surface is within this many voxels of its plane, since walls bend, and faces its way within 40 degrees.
const FLAT_VOXELS: f32 = 2.5;
const FLAT_COSINE: f32 = 0.77;
/// Each round grows a flat surface, and fits its plane to what was reached.
const FLAT_ROUNDS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    pub region: Region,
    /// All else is deleted, rather than the region.
    pub keeps: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Region {
    /// All that a view sees through an outline, at any depth. Its corners are x and y at a depth of 1.
    Lasso { view_from_world: Isometry3<f32>, outline: Vec<Vector2<f32>> },
    /// The connected piece at a point.
    Piece(Vector3<f32>),
    /// The connected flat surface at a point.
    Flat(Plane),
    /// All that is behind a plane.
    Below(Plane),
}

/// A box that may be turned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CropBox {
    pub world_from_box: Isometry3<f32>,
    pub extent: Extent,
}

impl CropBox {
    pub fn moved(&self, motion: &Isometry3<f32>) -> Self {
        Self { world_from_box: motion * self.world_from_box, ..*self }
    }

    /// Its six sides, facing inwards.
    pub fn sides(&self) -> Vec<Plane> {
        let pair = |axis: usize| {
            let normal = Vector3::ith(axis, 1.0);
            [Plane { at: self.extent.least, normal }, Plane { at: self.extent.most, normal: -normal }]
        };
        (0..3).flat_map(pair).map(|side| side.moved(&self.world_from_box)).collect()
    }
}

/// Keeps what is in front of every one of `planes`.
pub fn within(surface: Surface, planes: &[Plane]) -> Surface {
    let is_inside = |at: Vector3<f32>| planes.iter().all(|plane| plane.height_m(&at) >= 0.0);
    let marks: Vec<bool> = surface.points.iter().map(|point| is_inside(point.at())).collect();
    keeping(surface, &marks)
}

impl Cut {
    pub fn moved(&self, motion: &Isometry3<f32>) -> Self {
        let region = match &self.region {
            Region::Lasso { view_from_world, outline } => Region::Lasso {
                view_from_world: view_from_world * motion.inverse(),
                outline: outline.clone(),
            },
            Region::Piece(at) => Region::Piece(moved_point(motion, at)),
            Region::Flat(plane) => Region::Flat(plane.moved(motion)),
            Region::Below(plane) => Region::Below(plane.moved(motion)),
        };
        Self { region, keeps: self.keeps }
    }

    /// The plane that the model is left standing on, if this removes a table.
    pub fn support(&self) -> Option<Plane> {
        match self.region {
            Region::Below(plane) if !self.keeps => Some(plane),
            _ => None,
        }
    }

    /// A click on surface that is no longer there changes nothing.
    pub fn apply(&self, mesh: Surface, voxel_m: f32) -> Surface {
        let Some(mut marks) = self.region.marks(&mesh, voxel_m) else { return mesh };
        for mark in &mut marks {
            *mark = *mark == self.keeps;
        }
        keeping(mesh, &marks)
    }
}

impl Region {
    /// Whether each point of the mesh is in the region.
    fn marks(&self, mesh: &Surface, voxel_m: f32) -> Option<Vec<bool>> {
        let places = mesh.points.iter().map(|point| point.at());
        match self {
            Self::Lasso { view_from_world, outline } => {
                let bounds = Extent::of(outline.iter().map(|corner| corner.push(1.0)))?;
                let is_inside = |at: Vector3<f32>| {
                    let seen = moved_point(view_from_world, &at);
                    let ray = seen.xy() / seen.z;
                    seen.z > 0.0 && bounds.contains(&ray.push(1.0)) && winds_around(outline, &ray)
                };
                Some(places.map(is_inside).collect())
            }
            Self::Piece(at) => Some(Adjacency::of(mesh).region(nearest_point(mesh, at, voxel_m)?, |_| true)),
            Self::Flat(plane) => {
                Some(flat_surface(mesh, *plane, nearest_point(mesh, &plane.at, voxel_m)?, voxel_m))
            }
            Self::Below(plane) => Some(places.map(|at| plane.height_m(&at) < 0.0).collect()),
        }
    }
}

/// A hand often goes a little more than once round. By the winding number, that part is still inside.
pub fn winds_around(outline: &[Vector2<f32>], point: &Vector2<f32>) -> bool {
    let mut winding = 0;
    for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        let rises = to.y > point.y;
        if rises != (from.y > point.y) && rises == ((to - from).perp(&(point - from)) > 0.0) {
            winding += if rises { 1 } else { -1 };
        }
    }
    winding != 0
}

fn nearest_point(mesh: &Surface, at: &Vector3<f32>, voxel_m: f32) -> Option<u32> {
    let distances = (0..).zip(&mesh.points).map(|(index, point)| (index, (point.at() - at).norm()));
    let (index, distance_m) = distances.min_by(|(_, a), (_, b)| a.total_cmp(b))?;
    (distance_m < SEED_REACH_VOXELS * voxel_m).then_some(index)
}

fn flat_surface(mesh: &Surface, mut plane: Plane, seed: u32, voxel_m: f32) -> Vec<bool> {
    let adjacency = Adjacency::of(mesh);
    let mut marks = Vec::new();
    for _ in 0..FLAT_ROUNDS {
        marks = adjacency.region(seed, |index| {
            let point = &mesh.points[index as usize];
            let faces_its_way = plane.normal.dot(&Vector3::from(point.normal())) > FLAT_COSINE;
            faces_its_way && plane.height_m(&point.at()).abs() < FLAT_VOXELS * voxel_m
        });
        let reached = mesh.points.iter().zip(&marks).filter(|(_, mark)| **mark).map(|(point, _)| point.at());
        plane = Plane::fitted(reached, &plane.normal).unwrap_or(plane);
    }
    marks
}

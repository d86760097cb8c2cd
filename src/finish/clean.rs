//! Cropping and cleaning a mesh or a cloud.

use nalgebra::Vector3;

use super::neighbours::Neighbours;
use crate::Result;
use crate::geometry::{Extent, Surface};

/// A point is judged an outlier by this many neighbours, besides the point itself.
const OUTLIER_NEIGHBOURS: usize = 16;
/// A piece with less than this share of the whole area is a speck.
const SPECK_SHARE: f32 = 0.005;

/// What a point takes from the plane that is fitted to its neighbours.
#[derive(Clone, Copy, PartialEq)]
pub enum Refit {
    Normal,
    /// The point also moves onto the plane, which smooths the surface.
    NormalAndPosition,
}

/// Keeps only the points that `keep` marks, and the triangles that have all their corners among them.
pub fn keeping(mut surface: Surface, keep: &[bool]) -> Surface {
    if surface.triangles.is_empty() {
        let marked = surface.points.into_iter().zip(keep).filter(|(_, keep)| **keep);
        surface.points = marked.map(|(point, _)| point).collect();
        return surface;
    }
    surface.triangles.retain(|triangle| triangle.iter().all(|&corner| keep[corner as usize]));
    surface.without_loose_points()
}

pub fn without_weights_under(surface: Surface, min_weight: f32) -> Surface {
    let is_heavy: Vec<bool> = surface.points.iter().map(|point| point.weight >= min_weight).collect();
    keeping(surface, &is_heavy)
}

pub fn cropped(surface: Surface, extent: &Extent) -> Surface {
    let is_inside: Vec<bool> = surface.points.iter().map(|point| extent.contains(&point.at())).collect();
    keeping(surface, &is_inside)
}

/// Removes the points whose mean distance to their neighbours is more than `sigmas` above the average.
pub fn without_outliers(surface: Surface, neighbours: &mut Neighbours, sigmas: f64) -> Result<Surface> {
    let positions = surface.positions();
    neighbours.index(&positions, OUTLIER_NEIGHBOURS + 1)?;
    let distances: Vec<f64> =
        neighbours.neighbourhoods(&positions)?.iter().map(|near| near.mean_distance_m.into()).collect();
    let count = distances.len() as f64;
    let mean = distances.iter().sum::<f64>() / count;
    let variance = distances.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>() / count;
    let limit = mean + sigmas * variance.sqrt();
    let is_inlier: Vec<bool> = distances.iter().map(|&distance| distance <= limit).collect();
    Ok(keeping(surface, &is_inlier))
}

/// Fits a plane to the `count` nearest neighbours of each point, and corrects the point by it.
pub fn refitted(
    mut surface: Surface,
    neighbours: &mut Neighbours,
    count: usize,
    refit: Refit,
) -> Result<Surface> {
    let positions = surface.positions();
    neighbours.index(&positions, count)?;
    for (point, near) in surface.points.iter_mut().zip(neighbours.neighbourhoods(&positions)?) {
        let normal = Vector3::from(near.normal);
        if refit == Refit::NormalAndPosition {
            let gap_m = normal.dot(&(Vector3::from(near.centre) - point.at()));
            point.position = (point.at() + normal * gap_m).into();
        }
        // The plane's normal may point to either side, and the old normal knows which side is free space.
        let side = normal.dot(&Vector3::from(point.normal())).signum();
        point.set_normal(&(normal * side));
    }
    Ok(surface)
}

/// For each point, the area of the connected piece that it is in, and one point that stands for that piece.
pub fn pieces(mesh: &Surface) -> Vec<(f64, u32)> {
    let mut sets = DisjointSets::new(mesh.points.len());
    for &[a, b, c] in &mesh.triangles {
        sets.join(a, b);
        sets.join(a, c);
    }
    let mut areas_m2 = vec![0.0; mesh.points.len()];
    for triangle in &mesh.triangles {
        areas_m2[sets.root(triangle[0]) as usize] += f64::from(mesh.face_vector(triangle).norm()) / 2.0;
    }
    (0..mesh.points.len() as u32)
        .map(|point| sets.root(point))
        .map(|root| (areas_m2[root as usize], root))
        .collect()
}

/// Removes the connected pieces of a mesh whose area is less than `area_m2`.
pub fn without_pieces_under(mesh: Surface, area_m2: f32) -> Surface {
    let is_large: Vec<bool> = pieces(&mesh).iter().map(|&(own_m2, _)| own_m2 >= f64::from(area_m2)).collect();
    keeping(mesh, &is_large)
}

/// Removes the specks and bubbles that noise leaves beside a solid.
pub fn without_specks(mesh: Surface) -> Surface {
    let area_m2 = mesh.area_m2() as f32;
    without_pieces_under(mesh, SPECK_SHARE * area_m2)
}

/// A union-find forest with path halving.
struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    fn join(&mut self, a: u32, b: u32) {
        let root = self.root(a);
        let other = self.root(b);
        self.parents[other as usize] = root;
    }
}

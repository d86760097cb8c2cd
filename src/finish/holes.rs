//! Finding the holes in a mesh, and filling the small ones.

use std::collections::{BTreeMap, HashMap};

use nalgebra::Vector3;

use super::adjacency::Adjacency;
use crate::geometry::{Surface, SurfacePoint};

/// Closes each hole that is no wider than `width_m` with a fan of triangles around its middle.
pub fn with_holes_filled(mut mesh: Surface, width_m: f32) -> Surface {
    for boundary in boundary_loops(&mesh) {
        let ring: Vec<SurfacePoint> = boundary.iter().map(|&corner| mesh.points[corner as usize]).collect();
        let Some(middle) = middle_of_small_hole(&ring, width_m) else { continue };
        let hub = mesh.points.len() as u32;
        mesh.points.push(middle);
        mesh.triangles.extend(cyclic_pairs(&boundary).map(|(&a, &b)| [a, b, hub]));
    }
    mesh
}

/// Whether every edge is shared by exactly two triangles, which run along it in opposite directions.
pub fn is_closed(mesh: &Surface) -> bool {
    let adjacency = Adjacency::of(mesh);
    !mesh.triangles.is_empty() && half_edges(mesh).all(|(from, to)| adjacency.triangles_along(to, from) == 1)
}

/// Each triangle's three edges, as the points that they run from and to.
fn half_edges(mesh: &Surface) -> impl Iterator<Item = (u32, u32)> {
    mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])
}

/// Each item with the one after it, and the last with the first.
fn cyclic_pairs<T>(ring: &[T]) -> impl Iterator<Item = (&T, &T)> {
    ring.iter().zip(ring.iter().cycle().skip(1))
}

/// The loops of open edges. None repeats a point, and each runs the way that triangles which fill it must.
fn boundary_loops(mesh: &Surface) -> Vec<Vec<u32>> {
    let adjacency = Adjacency::of(mesh);
    let mut successors = BTreeMap::<u32, Vec<u32>>::new();
    for (from, to) in half_edges(mesh) {
        if adjacency.triangles_along(to, from) == 0 {
            successors.entry(to).or_default().push(from);
        }
    }

    let starts: Vec<u32> = successors.keys().copied().collect();
    let mut loops = Vec::new();
    for start in starts {
        let mut walk = vec![start];
        let mut places_in_walk = HashMap::from([(start, 0)]);
        let mut current = start;
        while let Some(next) = successors.get_mut(&current).and_then(Vec::pop) {
            // A walk that meets itself has closed a loop, which is cut off it.
            if let Some(&place) = places_in_walk.get(&next) {
                let closed = walk.split_off(place);
                for point in &closed {
                    places_in_walk.remove(point);
                }
                loops.push(closed);
            }
            places_in_walk.insert(next, walk.len());
            walk.push(next);
            current = next;
        }
    }
    loops
}

/// The mean of the points of a boundary loop, if the loop is around a hole no wider than `width_m`.
fn middle_of_small_hole(ring: &[SurfacePoint], width_m: f32) -> Option<SurfacePoint> {
    let mean = |value: fn(&SurfacePoint) -> Vector3<f32>| {
        ring.iter().map(value).sum::<Vector3<f32>>() / ring.len() as f32
    };
    let centre = mean(SurfacePoint::at);
    let normal = mean(|point| point.normal().into());
    let winding: Vector3<f32> =
        cyclic_pairs(ring).map(|(a, b)| (a.at() - centre).cross(&(b.at() - centre))).sum();
    // The outer boundary of a small piece runs the other way round.
    let is_hole = winding.dot(&normal) > 0.0;
    let is_small = ring.iter().all(|point| 2.0 * (point.at() - centre).norm() <= width_m);
    if !is_hole || !is_small {
        return None;
    }
    let colour = mean(|point| Vector3::from(point.colour()).cast()).map(|level| level as u8);
    let mut middle = SurfacePoint {
        position: centre.into(),
        normal: [0; 4],
        colour: [colour.x, colour.y, colour.z, 255],
        weight: 0.0,
    };
    middle.set_normal(&normal);
    Some(middle)
}

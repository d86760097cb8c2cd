//! Cropping and cleaning a mesh or a cloud.

use std::collections::{BTreeMap, HashMap, HashSet};

use nalgebra::{Isometry3, Vector3};

use super::neighbours::Neighbours;
use crate::Result;
use crate::geometry::{Extent, Surface, SurfacePoint};

/// Besides the point itself.
const NEIGHBOURS: usize = 16;

impl Surface {
    pub(crate) fn positions(&self) -> Vec<[f32; 3]> {
        self.points.iter().map(|point| point.position).collect()
    }

    /// Along the triangle's normal, and twice as long as its area.
    pub(crate) fn face_vector(&self, triangle: &[u32; 3]) -> Vector3<f32> {
        let [a, b, c] = triangle.map(|corner| self.points[corner as usize].at());
        (b - a).cross(&(c - a))
    }

    pub(crate) fn moved(mut self, motion: &Isometry3<f32>) -> Self {
        for point in &mut self.points {
            point.position = motion.transform_point(&point.position.into()).into();
            point.set_normal(&(motion * Vector3::from(point.normal())));
        }
        self
    }

    /// Only the points that `keep` marks, and the triangles that have all their corners among them.
    pub(crate) fn keeping(mut self, keep: &[bool]) -> Self {
        if self.triangles.is_empty() {
            self.points = self
                .points
                .into_iter()
                .zip(keep)
                .filter(|(_, keep)| **keep)
                .map(|(point, _)| point)
                .collect();
            return self;
        }
        self.triangles.retain(|triangle| triangle.iter().all(|&corner| keep[corner as usize]));
        self.without_loose_points()
    }

    pub(crate) fn cropped(self, extent: &Extent) -> Self {
        let inside: Vec<bool> = self.points.iter().map(|point| extent.contains(&point.at())).collect();
        self.keeping(&inside)
    }

    /// Without the points whose mean distance to their neighbours is more than `sigmas` above the usual.
    pub(crate) fn without_outliers(self, neighbours: &mut Neighbours, sigmas: f64) -> Result<Self> {
        let positions = self.positions();
        neighbours.index(&positions, NEIGHBOURS + 1)?;
        let distances: Vec<f64> =
            neighbours.neighbourhoods(&positions)?.iter().map(|near| near.mean_distance_m.into()).collect();
        let mean = distances.iter().sum::<f64>() / distances.len() as f64;
        let sigma = (distances.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>()
            / distances.len() as f64)
            .sqrt();
        Ok(self.keeping(
            &distances.iter().map(|&distance| distance <= mean + sigmas * sigma).collect::<Vec<_>>(),
        ))
    }

    /// Gives each point the normal of its `count` neighbours' plane, and if `smooth`, moves it onto that plane.
    pub(crate) fn refitted(
        mut self,
        neighbours: &mut Neighbours,
        count: usize,
        smooth: bool,
    ) -> Result<Self> {
        let positions = self.positions();
        neighbours.index(&positions, count)?;
        for (point, near) in self.points.iter_mut().zip(neighbours.neighbourhoods(&positions)?) {
            let (normal, centre) = (Vector3::from(near.normal), Vector3::from(near.centre));
            if smooth {
                point.position = (point.at() + normal * normal.dot(&(centre - point.at()))).into();
            }
            point.set_normal(&(normal * normal.dot(&Vector3::from(point.normal())).signum()));
        }
        Ok(self)
    }

    /// Without the connected pieces that have less area.
    pub(crate) fn without_pieces_under(self, area_m2: f32) -> Self {
        let mut parents: Vec<u32> = (0..self.points.len() as u32).collect();
        let root = |parents: &mut [u32], mut at: u32| {
            while parents[at as usize] != at {
                parents[at as usize] = parents[parents[at as usize] as usize];
                at = parents[at as usize];
            }
            at as usize
        };
        for triangle in &self.triangles {
            let first = root(&mut parents, triangle[0]) as u32;
            for &corner in &triangle[1..] {
                let other = root(&mut parents, corner);
                parents[other] = first;
            }
        }
        let mut areas = vec![0.0; self.points.len()];
        for triangle in &self.triangles {
            areas[root(&mut parents, triangle[0])] += f64::from(self.face_vector(triangle).norm()) / 2.0;
        }
        let large: Vec<bool> = (0..self.points.len() as u32)
            .map(|at| areas[root(&mut parents, at)] >= f64::from(area_m2))
            .collect();
        self.keeping(&large)
    }

    fn sides(&self) -> impl Iterator<Item = (u32, u32)> {
        self.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])
    }

    /// The ends of the sides that are not shared by exactly two triangles, running in opposite directions.
    /// A watertight mesh has none.
    pub(crate) fn unpaired_points(&self) -> HashSet<u32> {
        let mut sides: Vec<_> = self.sides().map(|(a, b)| ([a.min(b), a.max(b)], a < b)).collect();
        sides.sort_unstable();
        let shared = sides.chunk_by(|a, b| a.0 == b.0);
        shared.filter(|same| !matches!(same, [(_, false), (_, true)])).flat_map(|same| same[0].0).collect()
    }

    /// The rings of open sides, each without a repeated point, in the order that a triangle to fill them takes.
    fn rims(&self) -> Vec<Vec<u32>> {
        let (sides, mut next) = (self.sides().collect::<HashSet<_>>(), BTreeMap::<u32, Vec<u32>>::new());
        self.sides()
            .filter(|&(a, b)| !sides.contains(&(b, a)))
            .for_each(|(a, b)| next.entry(b).or_default().push(a));
        let mut rims = Vec::new();
        for start in next.keys().copied().collect::<Vec<_>>() {
            let (mut walk, mut places) = (vec![start], HashMap::from([(start, 0)]));
            while let Some(to) = walk.last().and_then(|from| next.get_mut(from)?.pop()) {
                if let Some(&place) = places.get(&to) {
                    rims.push(walk.split_off(place));
                    rims.last().into_iter().flatten().for_each(|point| _ = places.remove(point));
                }
                places.insert(to, walk.len());
                walk.push(to);
            }
        }
        rims
    }

    /// Closes each hole that is no wider than `width_m` with a fan around its middle.
    pub(crate) fn with_holes_filled(mut self, width_m: f32) -> Self {
        for rim in self.rims() {
            let points = || rim.iter().map(|&corner| self.points[corner as usize]);
            let mean = |value: fn(SurfacePoint) -> Vector3<f32>| {
                points().map(value).sum::<Vector3<f32>>() / rim.len() as f32
            };
            let (centre, normal) = (mean(|point| point.at()), mean(|point| point.normal().into()));
            let spokes =
                || points().zip(points().cycle().skip(1)).map(|(a, b)| [a.at() - centre, b.at() - centre]);
            // The outer rim of a small piece runs the other way round.
            let is_hole = spokes().map(|[a, b]| a.cross(&b)).sum::<Vector3<f32>>().dot(&normal) > 0.0;
            if is_hole && spokes().all(|[a, _]| 2.0 * a.norm() <= width_m) {
                let [red, green, blue] =
                    mean(|point| Vector3::from(point.colour()).cast()).map(|level| level as u8).into();
                let mut middle = SurfacePoint {
                    position: centre.into(),
                    normal: [0; 4],
                    colour: [red, green, blue, 255],
                    weight: 0.0,
                };
                middle.set_normal(&normal);
                let hub = self.points.len() as u32;
                self.triangles.extend(rim.iter().zip(rim.iter().cycle().skip(1)).map(|(&a, &b)| [a, b, hub]));
                self.points.push(middle);
            }
        }
        self
    }

    /// At most `count` triangles, if the mesh's topology allows so few. Points keep their places.
    pub(crate) fn decimated(mut self, count: usize) -> Self {
        if self.triangles.len() > count {
            let options = meshopt::SimplifyOptions::None;
            let kept = meshopt::simplify_decoder(
                self.triangles.as_flattened(),
                &self.positions(),
                3 * count,
                1.0,
                options,
                None,
            );
            self.triangles = kept.as_chunks().0.to_vec();
        }
        self.without_loose_points()
    }
}

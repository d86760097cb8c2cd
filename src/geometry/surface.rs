//! Meshes and point clouds in host memory.

use bytemuck::{Pod, Zeroable};
use nalgebra::{Isometry3, Vector3};

use super::Extent;

/// In files, a point whose colour was never seen has this one.
const UNCOLOURED: [u8; 3] = [190; 3];

/// A point on the model's surface.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct SurfacePoint {
    pub(crate) position: [f32; 3],
    /// The first three are the unit normal times 127. The fourth is 1 where the surface borders on unseen space.
    pub(crate) normal: [i8; 4],
    /// The colour is sRGB, with an alpha of 0 where no colour was seen.
    pub(crate) colour: [u8; 4],
    /// The weight of fusion, in which one close, frontal view counts as 1.
    pub(crate) weight: f32,
}

impl SurfacePoint {
    pub(crate) fn at(&self) -> Vector3<f32> {
        self.position.into()
    }

    pub(crate) fn borders_unseen(&self) -> bool {
        self.normal[3] == 1
    }

    /// A `direction` of zero leaves the normal as it is.
    pub(crate) fn set_normal(&mut self, direction: &Vector3<f32>) {
        if let Some(unit) = direction.try_normalize(0.0) {
            self.normal = unit.push(0.0).map(|share| (127.0 * share).round() as i8).into();
        }
    }

    /// The position in metres, in the trajectory's world.
    pub fn position(&self) -> [f32; 3] {
        self.position
    }

    /// The unit normal, which points into free space.
    pub fn normal(&self) -> [f32; 3] {
        Vector3::from_fn(|axis, _| f32::from(self.normal[axis])).try_normalize(0.0).unwrap_or_default().into()
    }

    /// The sRGB colour; light grey where no colour was seen.
    pub fn colour(&self) -> [u8; 3] {
        let [red, green, blue, alpha] = self.colour;
        if alpha == 0 { UNCOLOURED } else { [red, green, blue] }
    }
}

/// A mesh, or a point cloud if it has no triangles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surface {
    pub(crate) points: Vec<SurfacePoint>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

impl Surface {
    /// The vertices.
    pub fn points(&self) -> &[SurfacePoint] {
        &self.points
    }

    /// Indices into [`points`](Self::points), counter-clockwise as seen from free space.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    pub(crate) fn positions(&self) -> Vec<[f32; 3]> {
        self.points.iter().map(|point| point.position).collect()
    }

    /// The vector along a triangle's normal whose length is twice the triangle's area.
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

    /// Removes the points that no triangle uses.
    pub(crate) fn without_loose_points(self) -> Self {
        Self::of_triangles(&self.points, self.triangles)
    }

    /// A mesh with only those points of `all` that `triangles` use, in the order of their first use.
    pub(crate) fn of_triangles(all: &[SurfacePoint], mut triangles: Vec<[u32; 3]>) -> Self {
        let mut new_indices = vec![None; all.len()];
        let mut points = Vec::with_capacity(all.len().min(triangles.len()));
        for corner in triangles.as_flattened_mut() {
            let old_index = *corner as usize;
            if let Some(new_index) = new_indices[old_index] {
                *corner = new_index;
            } else {
                *corner = points.len() as u32;
                new_indices[old_index] = Some(*corner);
                points.push(all[old_index]);
            }
        }
        Self { points, triangles }
    }

    /// The surface's count and size in words, for the user.
    pub(crate) fn summary(&self) -> String {
        let extent = Extent::of(self.points.iter().map(SurfacePoint::at));
        let size = extent.map_or(Vector3::zeros(), |extent| extent.size());
        let count = if self.triangles.is_empty() {
            format!("{} points", self.points.len())
        } else {
            format!("{} triangles", self.triangles.len())
        };
        format!("{count}, {:.2} m wide, {:.2} m high and {:.2} m deep", size.x, size.y, size.z)
    }
}

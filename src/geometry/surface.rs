//! Meshes and point clouds in host memory.

use bytemuck::{Pod, Zeroable};
use nalgebra::{Isometry3, Vector3};

use super::{Extent, Units};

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

    pub(crate) fn middle_of(&self, triangle: &[u32; 3]) -> Vector3<f32> {
        triangle.iter().map(|&corner| self.points[corner as usize].at()).sum::<Vector3<f32>>() / 3.0
    }

    pub(crate) fn area_m2(&self) -> f64 {
        self.triangles.iter().map(|triangle| f64::from(self.face_vector(triangle).norm()) / 2.0).sum()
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
        Self { points: renumber(all, &mut triangles), triangles }
    }

    /// Gives each point the mean normal of its triangles, weighted by their areas.
    pub(crate) fn set_normals_from_faces(&mut self) {
        let mut sums = vec![Vector3::zeros(); self.points.len()];
        for triangle in &self.triangles {
            let face = self.face_vector(triangle);
            for &corner in triangle {
                sums[corner as usize] += face;
            }
        }
        for (point, sum) in self.points.iter_mut().zip(&sums) {
            point.set_normal(sum);
        }
    }

    pub(crate) fn extent(&self) -> Option<Extent> {
        Extent::of(self.points.iter().map(SurfacePoint::at))
    }

    /// The surface's count and size in words, for the user.
    pub(crate) fn summary(&self, units: Units) -> String {
        self.summary_with(|side_m| units.rough_length(side_m))
    }

    pub(crate) fn summary_with(&self, length: impl Fn(f64) -> String) -> String {
        let size = self.extent().map_or(Vector3::zeros(), |extent| extent.size());
        let [wide, high, deep] = [size.x, size.y, size.z].map(|side_m| length(side_m.into()));
        let count = if self.triangles.is_empty() {
            format!("{} points", self.points.len())
        } else {
            format!("{} triangles", self.triangles.len())
        };
        format!("{count}, {wide} wide, {high} high and {deep} deep")
    }
}

/// Returns those of `all` that `triangles` use, in the order of their first use, and makes the triangles refer to that.
pub fn renumber<T: Copy>(all: &[T], triangles: &mut [[u32; 3]]) -> Vec<T> {
    let mut new_indices = vec![None; all.len()];
    let mut used = Vec::with_capacity(all.len().min(triangles.len()));
    for corner in triangles.as_flattened_mut() {
        let old_index = *corner as usize;
        if let Some(new_index) = new_indices[old_index] {
            *corner = new_index;
        } else {
            *corner = used.len() as u32;
            new_indices[old_index] = Some(*corner);
            used.push(all[old_index]);
        }
    }
    used
}

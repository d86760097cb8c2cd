//! Meshes and point clouds in host memory, and their files.

mod ply;

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector3;

/// What a surface with no colour is given in files.
const UNCOLOURED: [u8; 3] = [190; 3];

/// A point on the model's surface.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct SurfacePoint {
    pub(crate) position: [f32; 3],
    /// With 127 for 1.
    pub(crate) normal: [i8; 4],
    /// sRGB, with alpha 0 where no colour was seen.
    pub(crate) colour: [u8; 4],
    /// In close, frontal views.
    pub(crate) weight: f32,
}

impl SurfacePoint {
    /// In metres, in the trajectory's world.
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

    pub(crate) fn without_loose_points(mut self) -> Self {
        let mut new_index = vec![None; self.points.len()];
        let mut points = Vec::with_capacity(self.points.len());
        for corner in self.triangles.as_flattened_mut() {
            *corner = *new_index[*corner as usize].get_or_insert_with(|| {
                points.push(self.points[*corner as usize]);
                points.len() as u32 - 1
            });
        }
        Self { points, triangles: self.triangles }
    }
}

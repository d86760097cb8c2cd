//! Meshes and point clouds in host memory.

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector3;

use super::Extent;

/// What a surface with no colour is given in files.
const UNCOLOURED: [u8; 3] = [190; 3];

/// A point on the model's surface.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct SurfacePoint {
    pub(crate) position: [f32; 3],
    /// With 127 for 1. The fourth is 1 where the surface borders on unseen space.
    pub(crate) normal: [i8; 4],
    /// sRGB, with alpha 0 where no colour was seen.
    pub(crate) colour: [u8; 4],
    /// In close, frontal views.
    pub(crate) weight: f32,
}

impl SurfacePoint {
    pub(crate) fn at(&self) -> Vector3<f32> {
        self.position.into()
    }

    pub(crate) fn borders_unseen(&self) -> bool {
        self.normal[3] == 1
    }

    /// A direction of zero leaves it as it is.
    pub(crate) fn set_normal(&mut self, direction: &Vector3<f32>) {
        if let Some(unit) = direction.try_normalize(0.0) {
            self.normal = unit.push(0.0).map(|share| (127.0 * share).round() as i8).into();
        }
    }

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

    pub(crate) fn without_loose_points(self) -> Self {
        Self::of_triangles(&self.points, self.triangles)
    }

    /// With only those of `all` that the triangles use.
    pub(crate) fn of_triangles(all: &[SurfacePoint], mut triangles: Vec<[u32; 3]>) -> Self {
        let (mut new_index, mut points) =
            (vec![None; all.len()], Vec::with_capacity(all.len().min(triangles.len())));
        for corner in triangles.as_flattened_mut() {
            *corner = *new_index[*corner as usize].get_or_insert_with(|| {
                points.push(all[*corner as usize]);
                points.len() as u32 - 1
            });
        }
        Self { points, triangles }
    }

    pub(crate) fn summary(&self) -> String {
        let size = Extent::of(self.points.iter().map(SurfacePoint::at))
            .map_or(Vector3::zeros(), |extent| extent.size());
        let (count, kind) = if self.triangles.is_empty() {
            (self.points.len(), "points")
        } else {
            (self.triangles.len(), "triangles")
        };
        format!("{count} {kind}, {:.2} m wide, {:.2} m high and {:.2} m deep", size.x, size.y, size.z)
    }
}

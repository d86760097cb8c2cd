//! A piece of surface that is small enough to be replaced and drawn as one.

use std::collections::BTreeMap;
use std::sync::Arc;

use nalgebra::Vector3;

use super::guidance::Wanting;
use super::pieces::BlockSpan;
use crate::geometry::{Extent, Surface, Texture, renumber};
use crate::model::blocks::Place;

/// A mesh is split into parts of at most this many triangles, which keeps each of the viewer's buffers small.
const MAX_TRIANGLES: usize = 1 << 17;
const SAMPLE_POINTS: usize = 4000;

/// One region's surface, or a share of a finished mesh. Each block has its own copies of the points that it shares
/// with the next.
pub struct Part {
    pub surface: Surface,
    pub texture: Option<Texture>,
    pub extent: Extent,
    /// This has a meaning only while the overlay is `Overlay::Need`.
    pub wanting: Wanting,
    spans: Vec<BlockSpan>,
}

impl Part {
    /// Splits any mesh into parts.
    pub fn split(mesh: &Surface, texture: Option<&Texture>) -> Vec<Arc<Self>> {
        let mut parts = Vec::new();
        for triangles in mesh.triangles.chunks(MAX_TRIANGLES) {
            let surface = Surface::of_triangles(&mesh.points, triangles.to_vec());
            let own_share = |Texture { atlas, coordinates }: &Texture| Texture {
                atlas: atlas.clone(),
                coordinates: renumber(coordinates, &mut triangles.to_vec()),
            };
            // A finished mesh has no blocks, so all of a part counts as one, at the origin.
            if let Some(part) = Self::of_blocks(BTreeMap::from([(Place::default(), surface)])) {
                parts.push(Arc::new(Self { texture: texture.map(own_share), ..part }));
            }
        }
        parts
    }

    /// Returns about `SAMPLE_POINTS` of the points of `parts`.
    pub fn sample(parts: &[Arc<Self>]) -> Surface {
        let count: usize = parts.iter().map(|part| part.surface.points.len()).sum();
        let sample = parts.iter().flat_map(|part| &part.surface.points).step_by(count / SAMPLE_POINTS + 1);
        Surface { points: sample.copied().collect(), triangles: Vec::new() }
    }

    /// Tells whether a ray passes closely enough to pick a point from this part.
    pub fn is_near(&self, [origin, direction]: [Vector3<f32>; 2]) -> bool {
        let centre = self.extent.middle();
        (centre - origin).cross(&direction).norm() < self.extent.size().norm()
    }

    /// Joins the meshes of blocks. Returns `None` if they have no points.
    pub(super) fn of_blocks(blocks: BTreeMap<Place, Surface>) -> Option<Self> {
        let mut surface = Surface::default();
        let mut spans = Vec::new();
        for (place, block) in blocks {
            if block.points.is_empty() {
                continue;
            }
            let first_point = surface.points.len();
            let first_triangle = surface.triangles.len();
            let shifted = |triangle: &[u32; 3]| triangle.map(|corner| corner + first_point as u32);
            surface.triangles.extend(block.triangles.iter().map(shifted));
            surface.points.extend(block.points);
            spans.push(BlockSpan {
                place,
                points: first_point..surface.points.len(),
                triangles: first_triangle..surface.triangles.len(),
            });
        }
        let extent = Extent::of(surface.points.iter().map(|point| point.at()))?;
        Some(Self { extent, wanting: Wanting::of(&surface.points), surface, texture: None, spans })
    }

    /// Undoes [`Self::of_blocks`].
    pub(super) fn to_blocks(&self) -> BTreeMap<Place, Surface> {
        self.spans.iter().map(|span| (span.place, self.block(span))).collect()
    }

    pub(super) fn places(&self) -> impl Iterator<Item = Place> {
        self.spans.iter().map(|span| span.place)
    }

    fn block(&self, span: &BlockSpan) -> Surface {
        let shifted = |triangle: &[u32; 3]| triangle.map(|corner| corner - span.points.start as u32);
        Surface {
            points: self.surface.points[span.points.clone()].to_vec(),
            triangles: self.surface.triangles[span.triangles.clone()].iter().map(shifted).collect(),
        }
    }
}

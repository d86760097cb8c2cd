//! The surface as it grows. Only blocks that have changed are extracted again, and only their regions are replaced.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use nalgebra::Vector3;

use super::extract::neighbours;
use super::{Volume, Wanting};
use crate::Result;
use crate::geometry::{Extent, Surface};
use crate::model::blocks::Place;
use crate::model::blocks::{Region, region_of};
use crate::model::evidence::Overlay;

/// One region's surface. Each block has its own copies of the points that it shares with the next.
pub struct Part {
    pub surface: Surface,
    pub extent: Extent,
    /// Meaningful while the overlay is `Overlay::Need`.
    pub wanting: Wanting,
    /// Each block's points and triangles.
    blocks: Vec<(Place, Range<usize>, Range<usize>)>,
}

/// In a part of a mesh that is not live. It keeps each of the viewer's buffers small.
const MAX_TRIANGLES: usize = 1 << 17;
const SAMPLE_POINTS: usize = 4000;

#[derive(Default)]
pub struct LiveSurface {
    pub parts: BTreeMap<Region, Arc<Part>>,
    stale: BTreeSet<(Region, Place)>,
    /// The volume that the parts came from, and what their weights have been replaced with.
    source: (u64, Overlay),
    /// Where the last update stopped. The next goes on from there, so that every block has its turn.
    cursor: (Region, Place),
}

impl Part {
    /// Any mesh as parts.
    pub fn split(mesh: &Surface) -> Vec<Arc<Self>> {
        let own = |triangles: &[[u32; 3]]| Surface::of_triangles(&mesh.points, triangles.to_vec());
        mesh.triangles
            .chunks(MAX_TRIANGLES)
            .filter_map(|triangles| Self::of([([0; 4], own(triangles))].into()))
            .map(Arc::new)
            .collect()
    }

    /// About `SAMPLE_POINTS` of the points of `parts`.
    pub fn sample(parts: &[Arc<Self>]) -> Surface {
        let count: usize = parts.iter().map(|part| part.surface.points.len()).sum();
        let some = parts.iter().flat_map(|part| &part.surface.points).step_by(count / SAMPLE_POINTS + 1);
        Surface { points: some.copied().collect(), triangles: Vec::new() }
    }

    /// Whether a ray, an origin and a direction, passes it closely enough to pick from it.
    pub fn is_near(&self, [origin, direction]: [Vector3<f32>; 2]) -> bool {
        (self.extent.least + self.extent.size() / 2.0 - origin).cross(&direction).norm()
            < self.extent.size().norm()
    }

    fn block(&self, (place, points, triangles): &(Place, Range<usize>, Range<usize>)) -> (Place, Surface) {
        let own = |triangle: &[u32; 3]| triangle.map(|corner| corner - points.start as u32);
        let triangles = self.surface.triangles[triangles.clone()].iter().map(own).collect();
        (*place, Surface { points: self.surface.points[points.clone()].to_vec(), triangles })
    }

    fn of(all: BTreeMap<Place, Surface>) -> Option<Self> {
        let (mut surface, mut blocks) = (Surface::default(), Vec::new());
        for (place, own) in all.into_iter().filter(|(_, own)| !own.points.is_empty()) {
            let (points, triangles) = (surface.points.len(), surface.triangles.len());
            surface
                .triangles
                .extend(own.triangles.iter().map(|triangle| triangle.map(|corner| corner + points as u32)));
            surface.points.extend(own.points);
            blocks.push((place, points..surface.points.len(), triangles..surface.triangles.len()));
        }
        Some(Self {
            extent: Extent::of(surface.points.iter().map(|point| point.at()))?,
            wanting: Wanting::of(&surface.points),
            surface,
            blocks,
        })
    }
}

impl LiveSurface {
    /// Extracts up to `most` stale blocks. Returns whether any are left.
    pub fn update(&mut self, volume: &mut Volume, overlay: Overlay, most: usize) -> Result<bool> {
        let (changed, existing) = (volume.blocks.take_changed()?, volume.blocks.existing()?);
        let keyed = |place: Place| (region_of(&place), place);
        if std::mem::replace(&mut self.source, (volume.id, overlay)) != (volume.id, overlay) {
            let shown = self.parts.values().flat_map(|part| &part.blocks).map(|block| block.0);
            self.stale.extend(shown.chain(existing.iter().copied()).map(keyed));
        }
        // A block's triangles reach into the blocks after it.
        let affected = changed
            .iter()
            .flat_map(|place| neighbours(place, -1..=0))
            .filter(|place| existing.contains(place));
        self.stale.extend(affected.map(keyed));

        let due: Vec<_> = self
            .stale
            .range(self.cursor..)
            .chain(self.stale.range(..self.cursor))
            .take(most)
            .copied()
            .collect();
        let owners: HashSet<Place> = due
            .iter()
            .flat_map(|(_, place)| neighbours(place, 0..=1))
            .filter(|place| existing.contains(place))
            .collect();
        let mut pieces = volume.extract(owners.into_iter().collect(), true)?;
        volume.paint(&mut pieces.points, overlay)?;
        for own in due.chunk_by(|a, b| a.0 == b.0) {
            let old = self.parts.remove(&own[0].0);
            let mut blocks: BTreeMap<_, _> =
                old.iter().flat_map(|part| part.blocks.iter().map(|block| part.block(block))).collect();
            blocks.extend(own.iter().map(|(_, place)| (*place, pieces.block(place))));
            self.parts.extend(Part::of(blocks).map(|part| (own[0].0, Arc::new(part))));
        }
        due.iter().for_each(|key| _ = self.stale.remove(key));
        self.cursor = due.last().copied().unwrap_or_default();
        Ok(!self.stale.is_empty())
    }
}

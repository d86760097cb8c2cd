//! The surface as it grows. Only blocks that have changed are extracted again, and only their regions are replaced.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::extract::Output;
use super::pieces::{Pieces, neighbours};
use super::{Part, Volume};
use crate::Result;
use crate::model::blocks::{Place, Region, region_of};
use crate::model::evidence::Overlay;

/// A block's place, in a form that sorts the blocks of a region together.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct BlockKey {
    region: Region,
    place: Place,
}

impl BlockKey {
    fn of(place: Place) -> Self {
        Self { region: region_of(&place), place }
    }
}

#[derive(Default)]
pub struct LiveSurface {
    pub parts: BTreeMap<Region, Arc<Part>>,
    /// The blocks that have to be extracted again.
    stale: BTreeSet<BlockKey>,
    /// The volume that the parts came from.
    volume_id: u64,
    /// The overlay whose values have replaced the weights of the parts.
    overlay: Overlay,
    /// The last update stopped at this block. The next goes on from there, so that every block has its turn.
    cursor: BlockKey,
}

impl LiveSurface {
    /// Extracts up to `most` stale blocks. Returns whether any are left.
    pub fn update(&mut self, volume: &mut Volume, overlay: Overlay, most: usize) -> Result<bool> {
        let changed = volume.blocks.take_changed()?;
        let existing = volume.blocks.existing()?;
        if self.volume_id != volume.id || self.overlay != overlay {
            self.volume_id = volume.id;
            self.overlay = overlay;
            let shown = self.parts.values().flat_map(|part| part.places());
            self.stale.extend(shown.chain(existing.iter().copied()).map(BlockKey::of));
        }
        // A block's triangles use points of the blocks after it. So a change also affects the blocks before, and a
        // block is extracted together with those after.
        let affected = changed.iter().flat_map(|place| neighbours(place, -1..=0));
        self.stale.extend(affected.filter(|place| existing.contains(place)).map(BlockKey::of));
        let due = self.next_stale(most);
        let with_those_after = due.iter().flat_map(|key| neighbours(&key.place, 0..=1));
        let needed: HashSet<Place> = with_those_after.filter(|place| existing.contains(place)).collect();

        let mut pieces = volume.extract(needed.into_iter().collect(), Output::PointsAndTriangles)?;
        volume.paint(&mut pieces.points, overlay)?;
        for keys in due.chunk_by(|a, b| a.region == b.region) {
            self.replace_blocks(keys, &pieces);
        }
        for key in &due {
            self.stale.remove(key);
        }
        self.cursor = due.last().copied().unwrap_or_default();
        Ok(!self.stale.is_empty())
    }

    /// Returns up to `most` stale blocks, from the cursor on and then from the start.
    fn next_stale(&self, most: usize) -> Vec<BlockKey> {
        self.stale.range(self.cursor..).chain(self.stale.range(..self.cursor)).take(most).copied().collect()
    }

    /// Rebuilds the one part that all of `keys` are in, with those blocks taken from `pieces`.
    fn replace_blocks(&mut self, keys: &[BlockKey], pieces: &Pieces) {
        let region = keys[0].region;
        let old = self.parts.remove(&region);
        let mut blocks = old.map(|part| part.to_blocks()).unwrap_or_default();
        for key in keys {
            blocks.insert(key.place, pieces.block(&key.place));
        }
        if let Some(part) = Part::of_blocks(blocks) {
            self.parts.insert(region, Arc::new(part));
        }
    }
}

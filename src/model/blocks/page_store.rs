//! The blocks that are not on the device. They are kept compressed, and are found by where they are.

use std::collections::{BTreeMap, HashMap};

use super::layout::{Place, Region, region_of};
use super::packing::{self, Pager, Unpacking, Words};
use crate::store::{Blob, Store};
use crate::{Error, Result};

pub struct PageStore {
    regions: BTreeMap<Region, BTreeMap<Place, Blob>>,
    count: usize,
    /// The blocks that will be asked for next.
    expected: HashMap<Place, Unpacking>,
    store: Store,
    /// This is started when it is first needed.
    pager: Option<Pager>,
}

impl PageStore {
    pub fn new(store: &Store) -> Self {
        Self {
            regions: BTreeMap::new(),
            count: 0,
            expected: HashMap::new(),
            store: store.clone(),
            pager: None,
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new(&self.store);
    }

    pub fn len(&self) -> usize {
        self.count
    }

    fn pager(&mut self) -> Result<&Pager> {
        match self.pager {
            Some(ref pager) => Ok(pager),
            None => Ok(self.pager.insert(Pager::start(&self.store)?)),
        }
    }

    /// Starts to compress blocks, which can then be [`Self::put`].
    pub fn pack(&mut self, blocks: Vec<Words>) -> Result<Vec<Blob>> {
        self.pager()?.pack(blocks)
    }

    pub fn put(&mut self, place: Place, packed: Blob) {
        let blocks = self.regions.entry(region_of(&place)).or_default();
        if blocks.insert(place, packed).is_none() {
            self.count += 1;
        }
    }

    pub fn put_bytes(&mut self, place: Place, packed: Vec<u8>) {
        self.put(place, self.store.put(packed));
    }

    pub fn get(&self, place: &Place) -> Option<&Blob> {
        self.regions.get(&region_of(place))?.get(place)
    }

    /// Starts to unpack the blocks at `places`, and forgets any others that were expected.
    pub fn expect_next(&mut self, places: &[Place]) -> Result<()> {
        let mut before = std::mem::take(&mut self.expected);
        let mut new = Vec::new();
        for place in places {
            if let Some(block) = before.remove(place) {
                self.expected.insert(*place, block);
            } else if let Some(packed) = self.get(place) {
                let block = Unpacking::of(packed);
                new.push(block.clone());
                self.expected.insert(*place, block);
            }
        }
        if new.is_empty() { Ok(()) } else { self.pager()?.unpack(new) }
    }

    pub fn read(&self, place: &Place) -> Result<Words> {
        if let Some(block) = self.expected.get(place) {
            return block.words();
        }
        packing::read(self.get(place).ok_or_else(|| Error::Device("a paged-out block is missing".into()))?)
    }

    pub fn remove(&mut self, place: &Place) {
        self.expected.remove(place);
        let region = region_of(place);
        let Some(blocks) = self.regions.get_mut(&region) else { return };
        if blocks.remove(place).is_some() {
            self.count -= 1;
        }
        if blocks.is_empty() {
            self.regions.remove(&region);
        }
    }

    /// Lists every block, in order of region and then of place.
    pub fn blocks(&self) -> impl Iterator<Item = (&Place, &Blob)> {
        self.regions.values().flatten()
    }

    /// Lists the places of the blocks in the regions that `is_wanted` picks.
    pub fn places_in(&self, is_wanted: impl Fn(&Region) -> bool) -> impl Iterator<Item = Place> {
        let wanted = self.regions.iter().filter(move |(region, _)| is_wanted(region));
        wanted.flat_map(|(_, blocks)| blocks.keys().copied())
    }
}

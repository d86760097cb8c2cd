//! Moving blocks between the device and the shelf. Every block that a kernel can reach is brought in first, so
//! the results do not depend on the budget.

use std::collections::HashSet;

use nalgebra::Vector3;

use super::allocate::{CHANGED, Place};
use super::shelf::{self, BLOCK_WORDS, region_ball};
use super::{BLOCK_SIDE, Volume};
use crate::geometry::{Intrinsics, Pose};
use crate::store::Blob;
use crate::{Error, Result};

/// In voxels from a block's middle: its corners, and the neighbours that interpolation reads.
const BLOCK_REACH: f64 = 9.0;
/// In voxels: the widest band, and how far a ray runs on into a block that begins within the range.
const PAST_RANGE: f64 = 24.0;
/// Blocks moved at once: 4 MiB.
const BATCH: usize = 1024;
/// Room made beyond what is needed, so that the table is not rebuilt for every frame. It takes about 3 ms.
const MAX_SLACK: usize = 384;
const SHORTENING: f32 = 0.85;
/// The range grows back by this much a frame while the view takes less than half of the pool.
const LENGTHENING: f32 = 1.03;

/// What a camera can reach, in voxels.
pub struct Frustum {
    camera_from_world: Pose,
    /// The inward normals of its sides.
    sides: [Vector3<f64>; 4],
    far: f64,
}

fn middle(place: &Place) -> Vector3<f64> {
    Vector3::from_fn(|axis, _| f64::from(place[axis]) * BLOCK_SIDE as f64 + 3.5)
}

impl Frustum {
    fn reaches_ball(&self, centre: Vector3<f64>, radius: f64) -> bool {
        let centre = self.camera_from_world.transform_point(&centre.into()).coords;
        centre.z > -radius
            && centre.z < self.far + radius
            && self.sides.iter().all(|side| side.dot(&centre) > -radius)
    }

    fn reaches(&self, place: &Place) -> bool {
        self.reaches_ball(middle(place), BLOCK_REACH)
    }

    /// `None` for a block that it reaches, and otherwise more for a farther one.
    fn remoteness(&self, place: &Place) -> Option<u64> {
        (!self.reaches(place))
            .then(|| self.camera_from_world.transform_point(&middle(place).into()).coords.norm() as u64)
    }
}

impl Volume {
    pub(super) fn frustum(&self, camera: &Intrinsics, world_from_camera: &Pose) -> Frustum {
        let (voxel_m, [width, height]) =
            (f64::from(self.pool.grid.voxel_m), camera.size().map(|side| side as f64));
        // The tracker's smaller image sees the same to within a pixel of its own.
        let (first, last) = (camera.ray(-1.0, -1.0), camera.ray(width, height));
        let sides = [[1.0, 0.0, -first.x], [-1.0, 0.0, last.x], [0.0, 1.0, -first.y], [0.0, -1.0, last.y]];
        let mut camera_from_world = world_from_camera.inverse();
        camera_from_world.translation.vector /= voxel_m;
        Frustum {
            camera_from_world,
            sides: sides.map(|side| Vector3::from(side).normalize()),
            far: f64::from(self.sensor.max_depth_m) / voxel_m + PAST_RANGE,
        }
    }

    /// Brings in every block in view, shortening the range if they cannot all fit.
    pub(super) fn bring_in_view(&mut self, camera: &Intrinsics, world_from_camera: &Pose) -> Result<()> {
        while self.shelf.len() > 0 {
            let frustum = self.frustum(camera, world_from_camera);
            let near = self.shelf.blocks(|region| {
                frustum.reaches_ball(region_ball(region).0, region_ball(region).1 + BLOCK_REACH)
            });
            let wanted: Vec<Place> =
                near.map(|(place, _)| *place).filter(|place| frustum.reaches(place)).collect();
            if self.make_room_in_view(wanted.len(), &frustum)? {
                return self.bring_in(&wanted);
            }
            self.shorten_range()?;
        }
        Ok(())
    }

    pub(super) fn make_room_in_view(&mut self, count: usize, frustum: &Frustum) -> Result<bool> {
        self.make_room(count, |place| frustum.remoteness(place))
    }

    pub(super) fn shorten_range(&mut self) -> Result<()> {
        if self.sensor.max_depth_m < 1e-3 {
            return Err(Error::Device("volume.device_budget_mb is too small for any view. Raise it".into()));
        }
        self.sensor.max_depth_m *= SHORTENING;
        self.shortest_range_m = Some(self.sensor.max_depth_m.min(self.shortest_range_m.unwrap_or(f32::MAX)));
        Ok(())
    }

    /// After a frame has been fused.
    pub(super) fn lengthen_range(&mut self) -> Result<()> {
        if self.sensor.max_depth_m < self.full_range_m
            && 2 * (self.pool.counters.read(2)?[1] as usize) < self.pool.capacity()
        {
            self.sensor.max_depth_m = (self.sensor.max_depth_m * LENGTHENING).min(self.full_range_m);
        }
        Ok(())
    }

    /// Makes all of `places` that exist resident. They must be no more than the pool can hold.
    pub(super) fn bring_in_all(&mut self, places: &HashSet<Place>) -> Result<()> {
        let wanted: Vec<Place> =
            places.iter().filter(|place| self.shelf.get(place).is_some()).copied().collect();
        if !self.make_room(wanted.len(), |place| (!places.contains(place)).then_some(0))? {
            return Err(Error::Device(
                "volume.device_budget_mb is too small to extract the model. Raise it".into(),
            ));
        }
        self.bring_in(&wanted)
    }

    /// Grows the pool or shelves blocks, the most remote first, until `count` more fit. False if they cannot.
    fn make_room(&mut self, count: usize, remoteness: impl Fn(&Place) -> Option<u64>) -> Result<bool> {
        while self.pool.room() < count && self.pool.grow()? {}
        let Some(short) = count.checked_sub(self.pool.room()).filter(|&short| short > 0) else {
            return Ok(true);
        };
        let places = self.pool.places.read(self.pool.used)?;
        let mut spare: Vec<_> = places
            .iter()
            .zip(0..)
            .filter_map(|(place, index)| Some((!remoteness(place)?, *place, index)))
            .collect();
        if spare.len() < short {
            return Ok(false);
        }
        let leaving = spare.len().min(short + MAX_SLACK.min(self.pool.capacity() / 16));
        spare.select_nth_unstable(leaving - 1);
        self.shelve(spare[..leaving].iter().map(|spare| spare.2).collect(), &places)?;
        Ok(true)
    }

    fn shelve(&mut self, indices: Vec<i32>, places: &[Place]) -> Result<()> {
        let mut packed = Vec::with_capacity(indices.len());
        for batch in indices.chunks(BATCH) {
            for (mut words, &index) in self.pool.read_blocks(batch)?.into_iter().zip(batch) {
                self.changed.extend((words[0] & CHANGED != 0).then_some(places[index as usize]));
                words[0] &= !CHANGED;
                packed.push((places[index as usize], self.store.put(shelf::pack(&words))));
            }
        }
        self.pool.remove(indices)?;
        packed.into_iter().for_each(|(place, blob)| self.shelf.put(place, blob));
        Ok(())
    }

    fn bring_in(&mut self, places: &[Place]) -> Result<()> {
        for batch in places.chunks(BATCH) {
            let unpack = |place: &Place| {
                let packed = self.shelf.get(place).map(Blob::bytes).transpose()?;
                packed
                    .and_then(|packed| shelf::unpack(&packed))
                    .ok_or_else(|| Error::Device("a paged-out block is damaged".into()))
            };
            let blocks: Vec<[u32; BLOCK_WORDS]> = batch.iter().map(unpack).collect::<Result<_>>()?;
            self.pool.write_blocks(batch, &blocks)?;
            batch.iter().for_each(|place| self.shelf.remove(place));
        }
        Ok(())
    }

    /// Shelves every block and frees the device's memory, if that is much of the budget.
    pub fn step_aside(&mut self) -> Result<()> {
        if self.pool.takes_much() {
            self.shelve((0..self.pool.used as i32).collect(), &self.pool.places.read(self.pool.used)?)?;
            self.pool.clear()?;
        }
        Ok(())
    }

    /// Gives every block, packed, to `take`.
    pub fn each_packed(&mut self, mut take: impl FnMut(&Place, &[u8]) -> Result<()>) -> Result<()> {
        self.shelf.blocks(|_| true).try_for_each(|(place, blob)| take(place, &blob.bytes()?))?;
        let mut resident: Vec<(Place, i32)> =
            self.pool.places.read(self.pool.used)?.into_iter().zip(0..).collect();
        resident.sort_unstable();
        for batch in resident.chunks(BATCH) {
            let blocks = self.pool.read_blocks(&batch.iter().map(|block| block.1).collect::<Vec<_>>())?;
            blocks.iter().zip(batch).try_for_each(|(words, (place, _))| take(place, &shelf::pack(words)))?;
        }
        Ok(())
    }

    /// Adds a block from [`Self::each_packed`] to a volume that has fused nothing. False if it is not one.
    pub fn add_packed(&mut self, place: Place, packed: Vec<u8>) -> bool {
        let is_sound = place.iter().all(|at| at.unsigned_abs() < 1 << 24) && shelf::unpack(&packed).is_some();
        if is_sound {
            self.shelf.put(place, self.store.put(packed));
            self.changed.insert(place);
        }
        is_sound
    }
}

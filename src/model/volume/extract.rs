//! Turning the volume into oriented points and triangles, a batch of blocks at a time.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use super::{BLOCK_SIDE, Volume};
use crate::Result;
use crate::geometry::{Surface, SurfacePoint, cases};
use crate::gpu::{Buffer, Gpu, Kernel, Program};
use crate::model::blocks::region_of;
use crate::model::blocks::{Place, Pool};

/// Bits in a point's name within its block.
pub const NAME_BITS: u16 = 11;
/// The largest change of distance over one voxel, in truncation bands, that still counts as a surface.
pub const MAX_CROSSING_BANDS: f32 = 1.0;
/// Even if every edge of these blocks has a point, no buffer passes 128 MiB.
const BATCH_BLOCKS: usize = 2048;

pub struct Extractor {
    cases: Buffer<[u8; 16]>,
    extract: Kernel,
    normals_at: Kernel,
}

impl Extractor {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self {
            cases: Buffer::from_slice(gpu, &cases::table())?,
            extract: program.kernel("extract")?,
            normals_at: program.kernel("normals_at")?,
        })
    }
}

/// What the device extracts: points, and triangles that refer to them by name (`kernels/extract.cl`).
#[derive(Default)]
pub struct Pieces {
    pub points: Vec<SurfacePoint>,
    names: Vec<u16>,
    corners: Vec<[u16; 3]>,
    /// Each block's points and triangles.
    blocks: HashMap<Place, [Range<usize>; 2]>,
    order: Vec<Place>,
}

/// The blocks at each of `offsets` along each axis, with x changing fastest.
pub fn neighbours(
    &[x, y, z, _]: &Place,
    offsets: RangeInclusive<i32>,
) -> impl Iterator<Item = Place> + use<> {
    let (first, side) = (*offsets.start(), offsets.count() as i32);
    (0..side.pow(3))
        .map(move |n| [x + first + n % side, y + first + n / side % side, z + first + n / (side * side), 0])
}

impl Volume {
    /// An oriented point wherever the distance changes sign between two voxels.
    pub fn cloud(&mut self) -> Result<Surface> {
        Ok(Surface {
            points: self.extract(self.blocks.existing()?.into_iter().collect(), false)?.points,
            triangles: Vec::new(),
        })
    }

    /// The marching-cubes mesh. Its vertices are shared, and are those of the cloud that a triangle uses.
    pub fn mesh(&mut self) -> Result<Surface> {
        let pieces = self.extract(self.blocks.existing()?.into_iter().collect(), true)?;
        let triangles = pieces.order.iter().flat_map(|place| pieces.triangles(place)).collect();
        Ok(Surface { points: pieces.points, triangles }.without_loose_points())
    }

    /// Sets the normals of `points` from the field's gradient. Those in unseen space keep theirs.
    pub fn normals_at(&self, points: &Buffer<SurfacePoint>) -> Result<()> {
        let Pool { table, voxels, grid, .. } = &self.blocks.pool;
        self.extractor.normals_at.run(points.len(), &[table, voxels, grid, &(points.len() as i32), points])
    }

    pub(super) fn extract(&mut self, mut places: Vec<Place>, with_triangles: bool) -> Result<Pieces> {
        places.sort_unstable_by_key(|place| (region_of(place), *place));
        let (mut pieces, mut rest) = (Pieces::default(), &places[..]);
        while !rest.is_empty() {
            crate::progress::reached(places.len() - rest.len(), places.len())?;
            let count = self.bring_in_batch(&rest[..rest.len().min(BATCH_BLOCKS)])?;
            self.extract_batch(&rest[..count], with_triangles, &mut pieces)?;
            rest = &rest[count..];
        }
        Ok(Pieces { order: places, ..pieces })
    }

    /// Brings in as many of the first `places` as fit, with the blocks around them. Returns how many.
    fn bring_in_batch(&mut self, places: &[Place]) -> Result<usize> {
        if self.blocks.paged_out() == 0 || (self.blocks.pool.capacity() == 0 && !self.blocks.pool.grow()?) {
            return Ok(places.len());
        }
        let (mut needed, room) = (HashSet::new(), self.blocks.pool.capacity().saturating_sub(27));
        let fitting = places.iter().take_while(|place| {
            (needed.len() <= room).then(|| needed.extend(neighbours(place, -1..=1))).is_some()
        });
        let count = fitting.count();
        self.blocks.bring_in_all(&needed).map(|()| count)
    }

    fn extract_batch(&self, batch: &[Place], with_triangles: bool, pieces: &mut Pieces) -> Result<()> {
        let (gpu, slices) = (&self.gpu, batch.len() * BLOCK_SIDE);
        let (blocks, totals) =
            (&Buffer::from_slice(gpu, batch)?, &Buffer::<[u32; 2]>::undefined(gpu, slices)?);
        let pass = |fill: i32, [point_count, triangle_count]: [u32; 2]| -> Result<_> {
            let points = Buffer::<SurfacePoint>::undefined(gpu, point_count as usize)?;
            let names = Buffer::<u16>::undefined(gpu, point_count as usize)?;
            let corners = Buffer::<[u16; 3]>::undefined(gpu, triangle_count as usize)?;
            let Pool { table, voxels, colours, grid, .. } = &self.blocks.pool;
            let (count, cases, faces) =
                (&(batch.len() as i32), &self.extractor.cases, &i32::from(with_triangles));
            self.extractor.extract.run(
                slices,
                &[
                    table, voxels, colours, grid, blocks, count, cases, faces, &fill, totals, &points,
                    &names, &corners,
                ],
            )?;
            Ok((points, names, corners))
        };

        pass(0, [0, 0])?;
        let mut offsets = vec![[0, 0]];
        for (slice, [points, triangles]) in totals.read(slices)?.into_iter().enumerate() {
            offsets.push([offsets[slice][0] + points, offsets[slice][1] + triangles]);
        }
        totals.write(&offsets[..slices])?;
        let (points, names, corners) = pass(1, offsets[slices])?;
        self.normals_at(&points)?;

        let bases = [pieces.points.len(), pieces.corners.len()];
        for (block, place) in batch.iter().enumerate() {
            let start = |block: usize, kind: usize| bases[kind] + offsets[block * BLOCK_SIDE][kind] as usize;
            pieces.blocks.insert(*place, [0, 1].map(|kind| start(block, kind)..start(block + 1, kind)));
        }
        pieces.points.extend(points.read(points.len())?);
        pieces.names.extend(names.read(names.len())?);
        pieces.corners.extend(corners.read(corners.len())?);
        Ok(())
    }
}

impl Pieces {
    /// A block's triangles, with names turned into indices. Within a block the names ascend.
    fn triangles(&self, place: &Place) -> impl Iterator<Item = [u32; 3]> {
        let own = self.blocks.get(place).map_or(&[][..], |[_, triangles]| &self.corners[triangles.clone()]);
        let owners: Vec<_> =
            neighbours(place, 0..=1).take(8 * own.len()).map(|place| self.blocks.get(&place)).collect();
        let index = move |corner: u16| {
            let [range, _] = owners[usize::from(corner >> NAME_BITS)]?;
            let found = self.names[range.clone()].binary_search(&(corner & ((1 << NAME_BITS) - 1))).ok()?;
            Some((range.start + found) as u32)
        };
        own.iter().filter_map(move |&[a, b, c]| Some([index(a)?, index(b)?, index(c)?]))
    }

    /// One block's points, then those of other blocks that its triangles use.
    pub fn block(&self, place: &Place) -> Surface {
        let own = self.blocks.get(place).map_or(0..0, |[points, _]| points.clone());
        let (mut points, mut borrowed) = (self.points[own.clone()].to_vec(), Vec::new());
        let mut renumber = |corner: u32| match corner as usize {
            index if own.contains(&index) => (index - own.start) as u32,
            index => {
                let known = borrowed.iter().rposition(|&other| other == index).unwrap_or(borrowed.len());
                borrowed.extend((known == borrowed.len()).then_some(index));
                (own.len() + known) as u32
            }
        };
        let triangles = self.triangles(place).map(|triangle| triangle.map(&mut renumber)).collect();
        points.extend(borrowed.iter().map(|&index| self.points[index]));
        Surface { points, triangles }
    }
}

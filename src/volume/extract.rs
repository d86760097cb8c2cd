//! Turning the volume into oriented points and triangles, a batch of blocks at a time.

use std::collections::HashMap;
use std::ops::Range;

use super::allocate::{Place, Pool};
use super::{BLOCK_SIDE, Volume, cases};
use crate::Result;
use crate::gpu::{Buffer, Gpu, Kernel, Program};
use crate::surface::{Surface, SurfacePoint};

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
struct Pieces {
    points: Vec<SurfacePoint>,
    names: Vec<u16>,
    corners: Vec<[u16; 3]>,
    /// Each block's points and triangles.
    blocks: Vec<(Place, Range<usize>, Range<usize>)>,
}

impl Volume {
    /// An oriented point wherever the distance changes sign between two voxels.
    pub fn cloud(&self) -> Result<Surface> {
        Ok(Surface { points: self.extract(false)?.points, triangles: Vec::new() })
    }

    /// The marching-cubes mesh. Its vertices are shared, and are those of the cloud that a triangle uses.
    pub fn mesh(&self) -> Result<Surface> {
        let pieces = self.extract(true)?;
        let triangles = pieces.triangles();
        Ok(Surface { points: pieces.points, triangles }.without_loose_points())
    }

    /// Sets the normals of `points` from the field's gradient. Those in unseen space keep theirs.
    pub fn normals_at(&self, points: &Buffer<SurfacePoint>) -> Result<()> {
        let Pool { table, voxels, grid, .. } = &self.pool;
        self.extractor.normals_at.run(points.len(), &[table, voxels, grid, &(points.len() as i32), points])
    }

    fn extract(&self, with_triangles: bool) -> Result<Pieces> {
        let mut places = self.pool.places.read(self.pool.used)?;
        places.sort_unstable();
        let mut pieces = Pieces::default();
        for batch in places.chunks(BATCH_BLOCKS) {
            self.extract_batch(batch, with_triangles, &mut pieces)?;
        }
        Ok(pieces)
    }

    fn extract_batch(&self, batch: &[Place], with_triangles: bool, pieces: &mut Pieces) -> Result<()> {
        let (gpu, slices) = (&self.gpu, batch.len() * BLOCK_SIDE);
        let (blocks, totals) =
            (&Buffer::from_slice(gpu, batch)?, &Buffer::<[u32; 2]>::undefined(gpu, slices)?);
        let pass = |fill: i32, [point_count, triangle_count]: [u32; 2]| -> Result<_> {
            let points = Buffer::<SurfacePoint>::undefined(gpu, point_count as usize)?;
            let names = Buffer::<u16>::undefined(gpu, point_count as usize)?;
            let corners = Buffer::<[u16; 3]>::undefined(gpu, triangle_count as usize)?;
            let Pool { table, voxels, colours, grid, .. } = &self.pool;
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
            pieces.blocks.push((
                *place,
                start(block, 0)..start(block + 1, 0),
                start(block, 1)..start(block + 1, 1),
            ));
        }
        pieces.points.extend(points.read(points.len())?);
        pieces.names.extend(names.read(names.len())?);
        pieces.corners.extend(corners.read(corners.len())?);
        Ok(())
    }
}

impl Pieces {
    /// Turns names into indices. Within a block the names ascend.
    fn triangles(&self) -> Vec<[u32; 3]> {
        let points_of: HashMap<_, _> =
            self.blocks.iter().map(|(place, points, _)| (*place, points)).collect();
        let mut triangles = Vec::with_capacity(self.corners.len());
        for ([x, y, z, _], _, own) in self.blocks.iter().filter(|block| !block.2.is_empty()) {
            let owners = [0, 1, 2, 3, 4, 5, 6, 7]
                .map(|c| points_of.get(&[x + (c & 1), y + (c >> 1 & 1), z + (c >> 2), 0]));
            let index = |corner: u16| {
                let range = *owners[usize::from(corner >> NAME_BITS)]?;
                let found =
                    self.names[range.clone()].binary_search(&(corner & ((1 << NAME_BITS) - 1))).ok()?;
                Some((range.start + found) as u32)
            };
            let resolved =
                self.corners[own.clone()].iter().map(|&[a, b, c]| Some([index(a)?, index(b)?, index(c)?]));
            triangles.extend(resolved.flatten());
        }
        triangles
    }
}

//! Turning the voxels into oriented points and triangles with `kernels/extract.cl`, a batch of blocks at a time.

use std::collections::HashSet;

use bytemuck::{Pod, Zeroable};

use super::pieces::{BlockSpan, Pieces, neighbours};
use crate::geometry::{SurfacePoint, cases};
use crate::gpu::{Buffer, Gpu, Kernel, Program};
use crate::model::blocks::{BLOCK_SIDE, Blocks, Place, Pool, region_of};
use crate::{Result, progress};

/// A change of distance over one voxel counts as a surface up to this many truncation bands.
pub const MAX_CROSSING_BANDS: f32 = 1.0;
/// Even if every edge in this many blocks has a point, no buffer passes 128 MiB.
const BATCH_BLOCKS: usize = 2048;
/// Extracting a block reads the 3x3x3 blocks around it.
const NEIGHBOURHOOD_BLOCKS: usize = 27;

/// What is extracted. The values are those of the kernel's `with_triangles`.
#[derive(Clone, Copy)]
pub enum Output {
    Points = 0,
    PointsAndTriangles = 1,
}

/// The kernel runs twice over a batch. The values are those of its `fill`.
#[derive(Clone, Copy)]
enum Pass {
    Count = 0,
    Fill = 1,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Counts {
    points: u32,
    triangles: u32,
}

/// The blocks that are extracted together.
struct Batch {
    places: Buffer<Place>,
    /// The counting pass writes what each slice of each block holds. The filling pass reads where each one starts.
    slices: Buffer<Counts>,
    output: Output,
}

/// What a pass writes on the device.
struct Extracted {
    points: Buffer<SurfacePoint>,
    names: Buffer<u16>,
    corners: Buffer<[u16; 3]>,
}

pub struct Extractor {
    gpu: Gpu,
    cases: Buffer<[u8; 16]>,
    extract: Kernel,
    normals_at: Kernel,
}

impl Extractor {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            cases: Buffer::from_slice(gpu, &cases::table())?,
            extract: program.kernel("extract")?,
            normals_at: program.kernel("normals_at")?,
        })
    }

    /// Extracts the blocks at `places`, in order of region and then of place, paging them in as it goes.
    pub fn extract(&self, blocks: &mut Blocks, mut places: Vec<Place>, output: Output) -> Result<Pieces> {
        places.sort_unstable_by_key(|place| (region_of(place), *place));
        let mut pieces = Pieces::default();
        let mut done = 0;
        while done < places.len() {
            progress::reached(done, places.len())?;
            let next = &places[done..places.len().min(done + BATCH_BLOCKS)];
            let count = page_in_batch(blocks, next)?;
            self.extract_batch(&blocks.pool, &next[..count], output, &mut pieces)?;
            done += count;
        }
        Ok(pieces)
    }

    /// Sets the normals of `points` from the field's gradient. Those in unseen space keep theirs.
    pub fn set_normals(&self, pool: &Pool, points: &Buffer<SurfacePoint>) -> Result<()> {
        let Pool { table, voxels, grid, .. } = pool;
        self.normals_at.run_lanes(points.len(), &[table, voxels, grid, &(points.len() as i32), points])
    }

    fn extract_batch(
        &self,
        pool: &Pool,
        places: &[Place],
        output: Output,
        pieces: &mut Pieces,
    ) -> Result<()> {
        let slices = places.len() * BLOCK_SIDE;
        let batch = Batch {
            places: Buffer::from_slice(&self.gpu, places)?,
            slices: Buffer::undefined(&self.gpu, slices)?,
            output,
        };
        self.run_pass(pool, &batch, Pass::Count, Counts::default())?;
        let offsets = running_totals(&batch.slices.read(slices)?);
        batch.slices.write(&offsets[..slices])?;
        let Extracted { points, names, corners } =
            self.run_pass(pool, &batch, Pass::Fill, offsets[slices])?;
        self.set_normals(pool, &points)?;

        let spans = places.iter().enumerate().map(|(block, &place)| {
            let start = offsets[block * BLOCK_SIDE];
            let end = offsets[(block + 1) * BLOCK_SIDE];
            BlockSpan {
                place,
                points: start.points as usize..end.points as usize,
                triangles: start.triangles as usize..end.triangles as usize,
            }
        });
        pieces.append(
            spans,
            points.read(points.len())?,
            names.read(names.len())?,
            corners.read(corners.len())?,
        );
        Ok(())
    }

    /// Runs the kernel with new buffers that have `room` for its results.
    fn run_pass(&self, pool: &Pool, batch: &Batch, pass: Pass, room: Counts) -> Result<Extracted> {
        let extracted = Extracted {
            points: Buffer::undefined(&self.gpu, room.points as usize)?,
            names: Buffer::undefined(&self.gpu, room.points as usize)?,
            corners: Buffer::undefined(&self.gpu, room.triangles as usize)?,
        };
        self.extract.run(
            batch.slices.len(),
            &[
                &pool.table,
                &pool.voxels,
                &pool.colours,
                &pool.grid,
                &batch.places,
                &(batch.places.len() as i32),
                &self.cases,
                &(batch.output as i32),
                &(pass as i32),
                &batch.slices,
                &extracted.points,
                &extracted.names,
                &extracted.corners,
            ],
        )?;
        Ok(extracted)
    }
}

/// Returns the sum of all that comes before each of `counts`, and then the sum of them all.
fn running_totals(counts: &[Counts]) -> Vec<Counts> {
    let mut total = Counts::default();
    let mut totals = vec![total];
    for count in counts {
        total.points += count.points;
        total.triangles += count.triangles;
        totals.push(total);
    }
    totals
}

/// Pages in as many of the first `places` as fit, with the blocks around them. Returns how many.
fn page_in_batch(blocks: &mut Blocks, places: &[Place]) -> Result<usize> {
    if blocks.paged_out() == 0 {
        return Ok(places.len());
    }
    if blocks.pool.capacity() == 0 && !blocks.pool.grow()? {
        return Ok(places.len());
    }
    let room = blocks.pool.capacity().saturating_sub(NEIGHBOURHOOD_BLOCKS);
    let mut needed = HashSet::new();
    let mut count = 0;
    while count < places.len() && needed.len() <= room {
        needed.extend(neighbours(&places[count], -1..=1));
        count += 1;
    }
    blocks.page_in_all(&needed)?;
    Ok(count)
}

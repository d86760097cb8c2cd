//! Exact k nearest neighbours on the device (`kernels/neighbours.cl`). A point is its own nearest neighbour.

#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::gpu::{Buffer, Gpu, Kernel, Program, device_struct};
use crate::{Error, Result};

pub const MAX_NEIGHBOURS: usize = 64;
/// The search is compiled for a list whose length is a multiple of this.
const SLOTS_STEP: usize = 8;
/// On a surface, cells that hold this many points for each neighbour wanted settle nearly every query.
const POINTS_PER_NEIGHBOUR: f32 = 0.45;
/// The cells are resized until they hold about the number of points wanted, as this ratio, or for so many rounds.
const GOOD_CROWDING: Range<f32> = 0.8..1.3;
const SIZING_ROUNDS: usize = 6;
/// Queries that one grid cannot settle go to one with cells this much wider.
const WIDENING: f32 = 3.0;
/// No squared distance overflows between points within this distance of the origin.
const MAX_COORDINATE_M: f32 = 1e15;
/// The buckets of 4x4x4 cells lie together, and a work-item of `place_buckets` takes one such group.
const GROUP_BUCKETS: usize = 64;
const MAX_BUCKETS: usize = 1 << 23;
/// One buffer of results holds at most this many words, or 128 MiB.
const MAX_RESULT_WORDS: usize = 1 << 25;
const NEIGHBOURHOOD_WORDS: usize = size_of::<Neighbourhood>() / 4;

/// A hashed grid. It is the twin of `Cells` in `kernels/neighbours.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Cells {
    per_metre: f32,
    /// One less than the number of buckets, which is a power of two.
    mask: i32,
}
device_struct!(Cells, "Cells");

/// A point, with its index in the list that it came from.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Query {
    position: [f32; 3],
    index: u32,
}

/// The twin of `Tally` in `kernels/neighbours.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Tally {
    occupied_buckets: i32,
    sorted_points: i32,
    unsettled_queries: i32,
}

/// What a search gives for each query. The values are those of the kernel's `summarise`.
#[derive(Clone, Copy)]
enum Answer {
    Indices = 0,
    Neighbourhood = 1,
}

/// What a query's neighbours are like.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Neighbourhood {
    pub centre: [f32; 3],
    /// The normal of the neighbours' plane, to either side. It is zero if they lie on a line or at a point.
    pub normal: [f32; 3],
    pub mean_distance_m: f32,
    padding: f32,
}

/// The kernels, and buffers that grow to the largest cloud seen.
pub struct Neighbours {
    point_count: usize,
    k: usize,
    /// The grid that suits the points. Every search starts on it.
    best_cells: Cells,
    /// The grid that `ranks`, `ranges` and `sorted` were last made for.
    built_cells: Cells,
    points: Buffer<[f32; 3]>,
    /// Each point's position within its bucket.
    ranks: Buffer<i32>,
    /// Each bucket's start in `sorted`, and its length.
    ranges: Buffer<[i32; 2]>,
    sorted: Buffer<Query>,
    queries: Buffer<Query>,
    /// The queries that are left for a wider grid.
    unsettled: Buffer<Query>,
    results: Buffer<u32>,
    tally: Buffer<Tally>,
    count_points: Kernel,
    place_buckets: Kernel,
    sort_points: Kernel,
    search: Kernel,
    gpu: Gpu,
}

/// Guesses the edge of a cell that holds `wanted` points, as if the points covered a square twice as wide as the middle
/// half of them.
fn first_cell_m(points: &[[f32; 3]], wanted: f32) -> f32 {
    let widest_m = (0..3).map(|axis| interquartile_range(points, axis)).fold(0.0, f32::max);
    (2.0 * widest_m * (wanted / points.len() as f32).sqrt()).clamp(1e-6, MAX_COORDINATE_M)
}

/// Estimates the range along one axis from a sample of the points.
fn interquartile_range(points: &[[f32; 3]], axis: usize) -> f32 {
    let mut values: Vec<f32> =
        points.iter().step_by(points.len() / 256 + 1).map(|point| point[axis]).collect();
    values.sort_unstable_by(f32::total_cmp);
    values[values.len() * 3 / 4] - values[values.len() / 4]
}

fn program_for(gpu: &Gpu, k: usize) -> Result<Program> {
    let defines = [("SLOTS", k.next_multiple_of(SLOTS_STEP).to_string())];
    Program::build(gpu, &[include_str!("../../kernels/neighbours.cl")], &defines)
}

impl Neighbours {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let program = program_for(gpu, 1)?;
        Ok(Self {
            point_count: 0,
            k: 0,
            best_cells: Cells::zeroed(),
            built_cells: Cells::zeroed(),
            points: Buffer::undefined(gpu, 0)?,
            ranks: Buffer::undefined(gpu, 0)?,
            ranges: Buffer::undefined(gpu, 0)?,
            sorted: Buffer::undefined(gpu, 0)?,
            queries: Buffer::undefined(gpu, 0)?,
            unsettled: Buffer::undefined(gpu, 0)?,
            results: Buffer::undefined(gpu, 0)?,
            tally: Buffer::undefined(gpu, 1)?,
            count_points: program.kernel("count_points")?,
            place_buckets: program.kernel("place_buckets")?,
            sort_points: program.kernel("sort_points")?,
            search: program.kernel("search")?,
            gpu: gpu.clone(),
        })
    }

    /// Takes the points to search among, for `k` neighbours or as many as there are. Returns that number.
    pub fn index(&mut self, points: &[[f32; 3]], k: usize) -> Result<usize> {
        self.point_count = points.len();
        self.k = k.min(MAX_NEIGHBOURS).min(points.len());
        if self.k == 0 {
            return Ok(0);
        }
        self.search = program_for(&self.gpu, self.k)?.kernel("search")?;
        let buckets = points.len().next_power_of_two().clamp(GROUP_BUCKETS, MAX_BUCKETS);
        self.points.replace(points)?;
        self.ranks.make_room(points.len())?;
        self.sorted.make_room(points.len())?;
        self.ranges.make_room(buckets)?;

        let wanted_per_cell = 1.0 + POINTS_PER_NEIGHBOUR * self.k as f32;
        let mut cells =
            Cells { per_metre: 1.0 / first_cell_m(points, wanted_per_cell), mask: buckets as i32 - 1 };
        for round in 1..=SIZING_ROUNDS {
            self.count_into(cells)?;
            let crowding = points.len() as f32 / self.read_tally()?.occupied_buckets as f32 / wanted_per_cell;
            if GOOD_CROWDING.contains(&crowding) || round == SIZING_ROUNDS {
                break;
            }
            cells.per_metre = (cells.per_metre * crowding.sqrt()).min(1e6);
        }
        self.best_cells = cells;
        self.sort()?;
        Ok(self.k)
    }

    /// Returns, for each query in turn, the indices of its neighbours, nearest first.
    pub fn nearest(&mut self, queries: &[[f32; 3]]) -> Result<Vec<u32>> {
        let mut indices = Vec::with_capacity(queries.len() * self.k);
        for batch in queries.chunks(self.batch_queries()) {
            self.search_for(Some(batch), Answer::Indices)?;
            indices.extend(self.results.read(batch.len() * self.k)?);
        }
        Ok(indices)
    }

    /// Returns the neighbourhood of each query, or nothing if there are no points.
    pub fn neighbourhoods(&mut self, queries: &[[f32; 3]]) -> Result<Vec<Neighbourhood>> {
        if self.k == 0 {
            return Ok(Vec::new());
        }
        let mut neighbourhoods = vec![Neighbourhood::zeroed(); queries.len()];
        let batch_queries = self.batch_queries();
        for (batch, answers) in queries.chunks(batch_queries).zip(neighbourhoods.chunks_mut(batch_queries)) {
            self.search_for(Some(batch), Answer::Neighbourhood)?;
            self.results.read_into(bytemuck::cast_slice_mut(answers))?;
        }
        Ok(neighbourhoods)
    }

    /// Answers `queries`, or else each of the points themselves, and leaves the results on the device. They are
    /// neighbourhoods with `summarise`, and otherwise indices.
    pub fn search(&mut self, queries: Option<&[[f32; 3]]>, summarise: bool) -> Result<()> {
        self.search_for(queries, if summarise { Answer::Neighbourhood } else { Answer::Indices })
    }

    fn search_for(&mut self, queries: Option<&[[f32; 3]]>, answer: Answer) -> Result<()> {
        let mut count = queries.map_or(self.point_count, |queries| queries.len());
        let words_each = match answer {
            Answer::Indices => self.k,
            Answer::Neighbourhood => NEIGHBOURHOOD_WORDS,
        };
        self.results.make_room(count * words_each)?;
        if let Some(positions) = queries {
            let numbered: Vec<Query> =
                (0..).zip(positions).map(|(index, &position)| Query { position, index }).collect();
            self.queries.replace(&numbered)?;
        }
        // The sorted points are the best queries, since work-items side by side then read the same cells.
        let mut asks_sorted_points = queries.is_none();
        let mut cells = self.best_cells;
        while count > 0 && self.k > 0 {
            self.switch_to(cells)?;
            self.unsettled.make_room(count)?;
            let asked = if asks_sorted_points { &self.sorted } else { &self.queries };
            self.search.run(
                count,
                &[
                    asked,
                    &(count as i32),
                    &self.points,
                    &self.sorted,
                    &self.ranges,
                    &cells,
                    &(self.k as i32),
                    &(answer as i32),
                    &self.results,
                    &self.unsettled,
                    &self.tally,
                ],
            )?;
            count = self.read_tally()?.unsettled_queries as usize;
            std::mem::swap(&mut self.queries, &mut self.unsettled);
            asks_sorted_points = false;
            cells.per_metre /= WIDENING;
        }
        Ok(())
    }

    /// Gets ready for a search on the grid `cells`, sorting the points into it unless they are already.
    fn switch_to(&mut self, cells: Cells) -> Result<()> {
        // Cells this wide would have settled any query that is in range.
        if cells.per_metre * MAX_COORDINATE_M < 0.1 {
            return Err(Error::Device(
                "the neighbours of a point that is not finite, or absurdly far away, cannot be found".into(),
            ));
        }
        if cells.per_metre == self.built_cells.per_metre {
            return self.tally.fill(0);
        }
        self.count_into(cells)?;
        self.sort()
    }

    /// Counts the points in each bucket of the grid `cells`, and gives each bucket its room.
    fn count_into(&mut self, cells: Cells) -> Result<()> {
        self.built_cells = cells;
        let Self { points, point_count, ranges, ranks, tally, .. } = &*self;
        ranges.fill(0)?;
        tally.fill(0)?;
        self.count_points.run(*point_count, &[points, &(*point_count as i32), &cells, ranges, ranks])?;
        self.place_buckets.run(cells.mask as usize / GROUP_BUCKETS + 1, &[&cells, ranges, tally])
    }

    /// Sorts the points into the buckets that they were last counted into.
    fn sort(&self) -> Result<()> {
        let Self { points, point_count, built_cells, ranges, ranks, sorted, .. } = self;
        self.sort_points
            .run(*point_count, &[points, &(*point_count as i32), built_cells, ranges, ranks, sorted])
    }

    fn read_tally(&self) -> Result<Tally> {
        Ok(self.tally.read(1)?[0])
    }

    /// Returns the number of queries whose answers, of either kind, fit in one buffer.
    fn batch_queries(&self) -> usize {
        MAX_RESULT_WORDS / self.k.max(NEIGHBOURHOOD_WORDS)
    }
}

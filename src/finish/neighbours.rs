//! Exact k nearest neighbours on the device (`kernels/neighbours.cl`). A point is its own nearest neighbour.

use bytemuck::{Pod, Zeroable};

use crate::gpu::{Buffer, Gpu, Kernel, device_struct};
use crate::{Error, Result};

pub const MAX_NEIGHBOURS: usize = 64;
/// On a surface, cells that hold this many points for each neighbour wanted settle nearly every query.
const POINTS_PER_NEIGHBOUR: f32 = 0.45;
const SIZING_ROUNDS: usize = 6;
/// Queries that one grid cannot settle go to one with cells this much wider.
const WIDENING: f32 = 3.0;
/// No squared distance overflows within this.
const MAX_COORDINATE_M: f32 = 1e15;
/// Results in one buffer: 128 MiB.
const MAX_RESULT_WORDS: usize = 1 << 25;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Cells {
    per_metre: f32,
    mask: i32,
}
device_struct!(Cells, "Cells");

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Query([f32; 3], u32);

/// What a query's neighbours are like.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Neighbourhood {
    pub centre: [f32; 3],
    /// Of their plane, to either side. Zero if they lie on a line or at a point.
    pub normal: [f32; 3],
    pub mean_distance_m: f32,
    padding: f32,
}

/// Kernels, and buffers that grow to the largest cloud seen.
pub struct Neighbours {
    count: usize,
    /// The grid that suits the points, and the one that is built.
    cells: [Cells; 2],
    k: usize,
    points: Buffer<[f32; 3]>,
    ranks: Buffer<i32>,
    ranges: Buffer<[i32; 2]>,
    sorted: Buffer<Query>,
    /// Those to answer, and those that are left.
    queries: [Buffer<Query>; 2],
    results: Buffer<u32>,
    /// Buckets occupied, points sorted, and queries left.
    tally: Buffer<i32>,
    count_points: Kernel,
    place_buckets: Kernel,
    sort_points: Kernel,
    search: Kernel,
}

fn out_of_range() -> Error {
    Error::Device(
        "the neighbours of a point that is not finite, or absurdly far away, cannot be found".into(),
    )
}

/// From a sample, as if the points covered a square as wide as the middle half of them.
fn first_cell_m(points: &[[f32; 3]], wanted: f32) -> f32 {
    let spread = |axis: usize| {
        let mut values: Vec<f32> =
            points.iter().step_by(points.len() / 256 + 1).map(|point| point[axis]).collect();
        values.sort_unstable_by(f32::total_cmp);
        values[values.len() * 3 / 4] - values[values.len() / 4]
    };
    (2.0 * (0..3).map(spread).fold(0.0, f32::max) * (wanted / points.len() as f32).sqrt())
        .clamp(1e-6, MAX_COORDINATE_M)
}

impl Neighbours {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let program = crate::gpu::Program::build(
            gpu,
            &[include_str!("../../kernels/neighbours.cl")],
            &[("MAX_NEIGHBOURS", MAX_NEIGHBOURS.to_string())],
        )?;
        Ok(Self {
            count: 0,
            cells: Zeroable::zeroed(),
            k: 0,
            points: Buffer::undefined(gpu, 0)?,
            ranks: Buffer::undefined(gpu, 0)?,
            ranges: Buffer::undefined(gpu, 0)?,
            sorted: Buffer::undefined(gpu, 0)?,
            queries: [Buffer::undefined(gpu, 0)?, Buffer::undefined(gpu, 0)?],
            results: Buffer::undefined(gpu, 0)?,
            tally: Buffer::undefined(gpu, 3)?,
            count_points: program.kernel("count_points")?,
            place_buckets: program.kernel("place_buckets")?,
            sort_points: program.kernel("sort_points")?,
            search: program.kernel("search")?,
        })
    }

    /// Takes the points to search among, for `k` neighbours or as many as there are. Returns that number.
    pub fn index(&mut self, points: &[[f32; 3]], k: usize) -> Result<usize> {
        (self.count, self.k) = (points.len(), k.min(MAX_NEIGHBOURS).min(points.len()));
        if self.k == 0 {
            return Ok(0);
        }
        let (buckets, wanted) =
            (points.len().next_power_of_two().clamp(64, 1 << 23), 1.0 + POINTS_PER_NEIGHBOUR * self.k as f32);
        self.points.replace(points)?;
        self.ranks.make_room(points.len())?;
        self.sorted.make_room(points.len())?;
        self.ranges.make_room(buckets)?;
        let mut cells = Cells { per_metre: 1.0 / first_cell_m(points, wanted), mask: buckets as i32 - 1 };
        for round in 1..=SIZING_ROUNDS {
            self.count_into(cells)?;
            let crowding = points.len() as f32 / self.tally.read(1)?[0] as f32 / wanted;
            if (0.8..1.3).contains(&crowding) || round == SIZING_ROUNDS {
                break;
            }
            cells.per_metre = (cells.per_metre * crowding.sqrt()).min(1e6);
        }
        self.cells[0] = cells;
        self.sort()?;
        Ok(self.k)
    }

    fn count_into(&mut self, cells: Cells) -> Result<()> {
        self.cells[1] = cells;
        self.ranges.fill(0)?;
        self.tally.fill(0)?;
        self.count_points
            .run(self.count, &[&self.points, &(self.count as i32), &cells, &self.ranges, &self.ranks])?;
        self.place_buckets.run(cells.mask as usize / 64 + 1, &[&cells, &self.ranges, &self.tally])
    }

    fn sort(&self) -> Result<()> {
        let Self { points, count, cells, ranges, ranks, sorted, .. } = self;
        self.sort_points.run(*count, &[points, &(*count as i32), &cells[1], ranges, ranks, sorted])
    }

    /// Answers `queries`, or each of the points themselves, leaving the results on the device.
    pub fn search(&mut self, queries: Option<&[[f32; 3]]>, summarise: bool) -> Result<()> {
        let (mut count, mut cells) = (queries.map_or(self.count, <[_]>::len), self.cells[0]);
        self.results.make_room(count * if summarise { size_of::<Neighbourhood>() / 4 } else { self.k })?;
        if let Some(queries) = queries {
            self.queries[0]
                .replace(&queries.iter().zip(0..).map(|(&at, index)| Query(at, index)).collect::<Vec<_>>())?;
        }
        // The sorted points are the best queries, since work-items side by side then read the same cells.
        let mut from_sorted = queries.is_none();
        while count > 0 && self.k > 0 {
            if cells.per_metre * MAX_COORDINATE_M < 0.1 {
                return Err(out_of_range());
            } else if cells.per_metre == self.cells[1].per_metre {
                self.tally.fill(0)?;
            } else {
                self.count_into(cells)?;
                self.sort()?;
            }
            self.queries[1].make_room(count)?;
            let Self { points, sorted, ranges, k, results, queries: [asked, left], tally, .. } = &*self;
            let asked = if std::mem::take(&mut from_sorted) { sorted } else { asked };
            self.search.run(
                count,
                &[
                    asked,
                    &(count as i32),
                    points,
                    sorted,
                    ranges,
                    &cells,
                    &(*k as i32),
                    &i32::from(summarise),
                    results,
                    left,
                    tally,
                ],
            )?;
            count = tally.read(3)?[2] as usize;
            cells.per_metre /= WIDENING;
            self.queries.swap(0, 1);
        }
        Ok(())
    }

    fn answers<T: Pod>(&mut self, queries: &[[f32; 3]], summarise: bool, each: usize) -> Result<Vec<T>> {
        let mut answers = vec![T::zeroed(); queries.len() * each];
        let batch = MAX_RESULT_WORDS / self.k.max(size_of::<Neighbourhood>() / 4);
        for (queries, answers) in queries.chunks(batch).zip(answers.chunks_mut((batch * each).max(1))) {
            self.search(Some(queries), summarise)?;
            self.results.read_into(bytemuck::cast_slice_mut(answers))?;
        }
        Ok(answers)
    }

    /// For each query in turn, the indices of its neighbours, nearest first.
    pub fn nearest(&mut self, queries: &[[f32; 3]]) -> Result<Vec<u32>> {
        self.answers(queries, false, self.k)
    }

    /// Empty if there are no points.
    pub fn neighbourhoods(&mut self, queries: &[[f32; 3]]) -> Result<Vec<Neighbourhood>> {
        self.answers(queries, true, self.k.min(1))
    }
}

#[cfg(test)]
mod tests;

//! Matching descriptors with `kernels/matching.cl`.

use bytemuck::{Pod, Zeroable};

use super::Features;
use crate::Result;
use crate::gpu::{Buffer, Gpu, Kernel, Program};

/// In Lowe's test, the distance to the nearest descriptor must be less than this share of that to the next.
const RATIO: f32 = 0.8;
/// The kernel reads a descriptor in parts of this many values.
const PART_LENGTH: usize = 16;

/// The twin of `Nearest` in `kernels/matching.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Nearest {
    /// The squared distances to the nearest two candidates. They are `f32::MAX` where there is no such candidate.
    nearest: f32,
    second: f32,
    /// The index of the nearest candidate.
    index: i32,
}

impl Nearest {
    fn passes_ratio_test(&self) -> bool {
        self.second < f32::MAX && self.nearest < RATIO * RATIO * self.second
    }
}

pub struct Matcher {
    /// The descriptors of the queries, and then those of the candidates.
    descriptors: Buffer<f32>,
    /// The signs of their Laplacians, in the same order.
    signs: Buffer<i32>,
    results: Buffer<Nearest>,
    nearest_two: Kernel,
}

impl Matcher {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let program = Program::build(gpu, &[include_str!("../../../kernels/matching.cl")], &[])?;
        Ok(Self {
            descriptors: Buffer::undefined(gpu, 0)?,
            signs: Buffer::undefined(gpu, 0)?,
            results: Buffer::undefined(gpu, 0)?,
            nearest_two: program.kernel("nearest_two")?,
        })
    }

    /// Returns the index of each query that has a clearly nearest candidate, with the index of that candidate, in the
    /// order of the queries.
    pub fn matches(&mut self, queries: &Features, candidates: &Features) -> Result<Vec<[usize; 2]>> {
        if queries.length() != candidates.length() {
            return Ok(Vec::new());
        }
        let keypoints = queries.keypoints.iter().chain(&candidates.keypoints);
        let signs: Vec<i32> = keypoints.map(|keypoint| keypoint.laplacian).collect();
        self.signs.replace(&signs)?;
        self.descriptors.replace(&[&queries.descriptors[..], &candidates.descriptors].concat())?;
        let query_count = queries.keypoints.len();
        self.results.make_room(query_count)?;

        let parts = (queries.length() / PART_LENGTH) as i32;
        let candidate_count = candidates.keypoints.len() as i32;
        self.nearest_two.run_groups(
            query_count,
            &[&self.descriptors, &self.signs, &parts, &candidate_count, &self.results],
        )?;

        let mut matches = Vec::new();
        for (query, result) in self.results.read(query_count)?.into_iter().enumerate() {
            if result.passes_ratio_test() {
                matches.push([query, result.index as usize]);
            }
        }
        Ok(matches)
    }
}

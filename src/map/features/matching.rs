//! Matching descriptors with `kernels/matching.cl`.

use bytemuck::{Pod, Zeroable};

use super::Features;
use crate::Result;
use crate::gpu::{Buffer, Gpu, Kernel};

/// Lowe's test: the nearest descriptor must be this much nearer than the next.
const RATIO: f32 = 0.8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Nearest {
    nearest: f32,
    second: f32,
    index: i32,
}

pub struct Matcher {
    descriptors: Buffer<f32>,
    signs: Buffer<i32>,
    results: Buffer<Nearest>,
    nearest_two: Kernel,
}

impl Matcher {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            descriptors: Buffer::undefined(gpu, 0)?,
            signs: Buffer::undefined(gpu, 0)?,
            results: Buffer::undefined(gpu, 0)?,
            nearest_two: crate::gpu::Program::build(
                gpu,
                &[include_str!("../../../kernels/matching.cl")],
                &[],
            )?
            .kernel("nearest_two")?,
        })
    }

    /// Indices of a query and of the candidate that is clearly its nearest, in the order of the queries.
    pub fn matches(&mut self, queries: &Features, candidates: &Features) -> Result<Vec<[usize; 2]>> {
        if queries.length() != candidates.length() {
            return Ok(Vec::new());
        }
        let all = queries.keypoints.iter().chain(&candidates.keypoints);
        self.signs.replace(&all.map(|keypoint| keypoint.laplacian).collect::<Vec<_>>())?;
        self.descriptors.replace(&[&queries.descriptors[..], &candidates.descriptors].concat())?;
        let (count, parts) = (queries.keypoints.len(), (queries.length() / 16) as i32);
        self.results.make_room(count)?;
        self.nearest_two.run_groups(
            count,
            &[&self.descriptors, &self.signs, &parts, &(candidates.keypoints.len() as i32), &self.results],
        )?;
        let results = self.results.read(count)?.into_iter().enumerate();
        let clear =
            results.filter(|(_, two)| two.second < f32::MAX && two.nearest < RATIO * RATIO * two.second);
        Ok(clear.map(|(query, two)| [query, two.index as usize]).collect())
    }
}

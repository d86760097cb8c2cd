//! Checking buffers, and the search for a point's neighbours.

use nalgebra::Vector3;

use super::verdict::{Verdict, percent_wrong};
use crate::Result;
use crate::finish::Neighbours;
use crate::gpu::{Buffer, Gpu};

/// This is no multiple of any number of lanes.
const COUNT: usize = 1003;
const NEIGHBOURS: usize = 8;

pub fn buffers(gpu: &Gpu) -> Result<Vec<Verdict>> {
    let word = 0x89ab_cdef;
    let numbers: Vec<u32> = (0..COUNT as u32).collect();
    let buffer = Buffer::from_slice(gpu, &numbers)?;
    let copy = buffer.grown(gpu, COUNT, 2 * COUNT)?;
    buffer.fill(word)?;
    let filled = buffer.read(COUNT)?.into_iter().map(|read| read == word);
    let copied = copy.read(COUNT)?.into_iter().zip(numbers).map(|(read, written)| read == written);
    Ok(vec![Verdict::within("buffers", percent_wrong(filled.chain(copied)), 0.0, "% of words wrong")])
}

pub fn neighbours(gpu: &Gpu) -> Result<Vec<Verdict>> {
    let mut random = fastrand::Rng::with_seed(1);
    let points: Vec<[f32; 3]> =
        (0..COUNT).map(|_| [random.f32(), random.f32(), 0.1 * random.f32()]).collect();
    let mut neighbours = Neighbours::new(gpu)?;
    neighbours.index(&points, NEIGHBOURS)?;
    let found = neighbours.nearest(&points)?;
    let is_right = |(query, found): (&[f32; 3], &[u32])| {
        let distance_m = |point: &[f32; 3]| (Vector3::from(*point) - Vector3::from(*query)).norm();
        let mut distances_m: Vec<f32> = points.iter().map(distance_m).collect();
        distances_m.sort_unstable_by(f32::total_cmp);
        let is_at = |(&index, true_m): (&u32, f32)| {
            points.get(index as usize).is_some_and(|point| (distance_m(point) - true_m).abs() < 1e-6)
        };
        found.iter().zip(distances_m).all(is_at)
    };
    let wrong = percent_wrong(points.iter().zip(found.chunks(NEIGHBOURS)).map(is_right));
    Ok(vec![Verdict::within("neighbours", wrong, 0.0, "% of points wrong")])
}

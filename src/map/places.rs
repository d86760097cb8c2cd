//! Which keyframes look like a view? An inverted index whose lists are capped, so that a question costs the same
//! however many keyframes there are.
//!
//! A landmark's words are pieces of a 128-bit signature, the signs of random projections of its descriptor. A
//! view with few landmarks is recognised by random ferns on its depth (Glocker et al., 2015).

use std::collections::HashMap;
use std::sync::LazyLock;

use super::sketch::{DESCRIPTOR_VALUES, Landmark, Sketch};
use crate::odometry::Thumbnail;
use crate::store::Blob;
use crate::{Error, Result};

const WORDS: u32 = 8;
/// Signatures that differ in more bits are of different things.
const MAX_DIFFERING_BITS: u32 = 24;
const FERNS: u32 = 400;
const FERN_BITS: usize = 6;
/// Past this, a newcomer to a list takes the place of an older entry.
const MAX_LANDMARK_LIST: usize = 48;
const MAX_FERN_LIST: usize = 256;
/// With fewer landmarks, a view is recognised and placed by its shape.
pub const FEW_LANDMARKS: usize = 40;
/// The landmarks of each keyframe that the viewer is given.
const SHOWN_LANDMARKS: usize = 60;

/// For each value of a descriptor, its weight in each projection.
static PROJECTIONS: LazyLock<[[f32; 128]; DESCRIPTOR_VALUES]> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    // Cells that a half turn swaps get opposite weights, which cancels what all descriptors have in common.
    let mut projection = |_| {
        let half: [f32; 32] = std::array::from_fn(|_| random.f32() - 0.5);
        let mut weights =
            std::array::from_fn(|at| if at < 32 { half[at] } else { -half[(15 - at / 4) * 4 + at % 4] });
        // The same goes for cells that a mirror swaps, whose common part the first pairing would lose.
        let quarter: [f32; 16] = std::array::from_fn(|_| random.f32() - 0.5);
        for (at, weight) in weights.iter_mut().enumerate() {
            let (row, column) = (at / 16, at / 4 % 4);
            let sign = if (row < 2) == (column < 2) { 1.0 } else { -1.0 };
            *weight += sign * quarter[(row.min(3 - row) * 2 + column.min(3 - column)) * 4 + at % 4];
        }
        weights
    };
    let all: Vec<[f32; DESCRIPTOR_VALUES]> = (0..128).map(&mut projection).collect();
    std::array::from_fn(|value| std::array::from_fn(|bit| all[bit][value]))
});

fn signature(landmark: &Landmark) -> u128 {
    // 32 running sums stay in vector registers.
    let quarter = |first: usize| {
        let mut sums = [0f32; 32];
        for (weights, &value) in PROJECTIONS.iter().zip(&landmark.descriptor) {
            sums.iter_mut()
                .zip(&weights[first..first + 32])
                .for_each(|(sum, weight)| *sum += weight * f32::from(value));
        }
        sums.iter().fold(0u32, |bits, &sum| bits << 1 | u32::from(sum > 0.0))
    };
    [0, 32, 64, 96].into_iter().fold(0, |bits, first| bits << 32 | u128::from(quarter(first)))
}

fn words(signature: u128, laplacian: i32) -> impl Iterator<Item = u32> {
    (0..WORDS).map(move |word| {
        u32::from((signature >> (16 * word)) as u16) | word << 16 | u32::from(laplacian > 0) << 20
    })
}

/// Each fern asks whether some places are nearer than others, and one whether a place is nearer than a threshold.
/// One that meets a hole gives no word.
fn fern_words(thumbnail: &Thumbnail) -> impl Iterator<Item = u32> {
    (0..FERNS).filter_map(move |fern| {
        let (mut random, [width, height]) = (fastrand::Rng::with_seed(fern.into()), thumbnail.camera.size());
        let threshold_m = 0.4 * 10f32.powf(random.f32());
        let mut depth_m = || {
            let (x, y) = ((random.f32() * width as f32) as usize, (random.f32() * height as f32) as usize);
            // A hole takes the depth to its right, since most are shadows a few pixels wide.
            thumbnail.pixels[y * width + x..(y + 1) * width]
                .iter()
                .take(width / 8 + 1)
                .map(|pixel| pixel[0])
                .find(|z| *z > 0.0)
        };
        let first = u32::from(depth_m()? < threshold_m);
        let code =
            (1..FERN_BITS).try_fold(first, |code, _| Some(code << 1 | u32::from(depth_m()? < depth_m()?)))?;
        Some(1 << 24 | fern << FERN_BITS | code)
    })
}

#[derive(Default)]
pub struct Places {
    /// Of each keyframe.
    pub sketches: Vec<Blob>,
    /// Of each keyframe, in its own frame.
    pub shown_landmarks: Vec<Vec<[f32; 3]>>,
    /// Each landmark's signature and keyframe.
    landmarks: Vec<(u128, u32)>,
    /// For a landmark's word, landmarks; for a fern's, keyframes.
    lists: HashMap<u32, Vec<u32>>,
}

impl Places {
    pub fn add(&mut self, sketch: &Sketch, stored: Blob) {
        let keyframe = self.sketches.len() as u32;
        let mut random = fastrand::Rng::with_seed(keyframe.into());
        let mut enter = |word: u32, entry: u32, most: usize| match self.lists.entry(word).or_default() {
            list if list.len() < most => list.push(entry),
            list => list[random.u32(..most as u32) as usize] = entry,
        };
        for landmark in &sketch.landmarks {
            let signature = signature(landmark);
            words(signature, landmark.laplacian)
                .for_each(|word| enter(word, self.landmarks.len() as u32, MAX_LANDMARK_LIST));
            self.landmarks.push((signature, keyframe));
        }
        fern_words(&sketch.thumbnail).for_each(|word| enter(word, keyframe, MAX_FERN_LIST));
        self.sketches.push(stored);
        self.shown_landmarks
            .push(sketch.landmarks.iter().take(SHOWN_LANDMARKS).map(|landmark| landmark.point).collect());
    }

    pub fn sketch(&self, keyframe: usize) -> Result<Sketch> {
        let bytes = self.sketches.get(keyframe).map(Blob::bytes).transpose()?;
        let sketch = bytes.and_then(|bytes| Sketch::from_bytes(&bytes));
        sketch.ok_or_else(|| Error::Thread(format!("keyframe {keyframe} is missing or damaged")))
    }

    fn list(&self, word: u32) -> &[u32] {
        self.lists.get(&word).map_or(&[], Vec::as_slice)
    }

    /// Keyframes with landmarks like the sketch's, most alike first. A landmark's vote is shared among its finds.
    pub fn by_landmarks(&self, sketch: &Sketch) -> Vec<usize> {
        ranked(sketch.landmarks.iter().map(|landmark| {
            let own = signature(landmark);
            let entries = words(own, landmark.laplacian).flat_map(|word| self.list(word));
            let known = entries.map(|&entry| self.landmarks[entry as usize]);
            let mut alike: Vec<u32> = known
                .filter(|known| (known.0 ^ own).count_ones() <= MAX_DIFFERING_BITS)
                .map(|known| known.1)
                .collect();
            alike.sort_unstable();
            alike.dedup();
            alike
        }))
    }

    /// Keyframes whose depth is like the sketch's, most alike first.
    pub fn by_shape(&self, sketch: &Sketch) -> Vec<usize> {
        ranked(fern_words(&sketch.thumbnail).map(|word| self.list(word).to_vec()))
    }
}

/// A ballot that names many keyframes says little about each.
fn ranked(ballots: impl Iterator<Item = Vec<u32>>) -> Vec<usize> {
    let mut votes = HashMap::<u32, f32>::new();
    for ballot in ballots {
        ballot
            .iter()
            .for_each(|&keyframe| *votes.entry(keyframe).or_default() += (ballot.len() as f32).powf(-0.5));
    }
    let mut ranked: Vec<_> = votes.into_iter().collect();
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    ranked.into_iter().map(|(keyframe, _)| keyframe as usize).collect()
}

#[cfg(test)]
mod tests;

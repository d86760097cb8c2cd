//! Which keyframes look like a view? An inverted index whose lists are capped, so that a question costs about the
//! same however many keyframes there are.
//!
//! A landmark's words are pieces of a 128-bit signature, the signs of random projections of its descriptor. A
//! view with few landmarks is recognised by random ferns on its depth (Glocker et al., 2015).

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;

use super::appearance::{Appearance, DESCRIPTOR_VALUES, Landmark};
use crate::odometry::Thumbnail;
use crate::store::Blob;
use crate::threads::on_all_cores;
use crate::{Error, Result};

const SIGNATURE_BITS: usize = 128;
/// A signature is cut into this many words of 16 bits.
const WORDS: u32 = 8;
/// Signatures that differ in more bits than this are of different things.
const MAX_DIFFERING_BITS: u32 = 24;
const FERNS: u32 = 400;
const FERN_BITS: usize = 6;
/// This bit tells a fern's word from a landmark's.
const FERN_WORD: u32 = 1 << 24;
/// In a list of this length, a newcomer takes the place of a random older entry.
const MAX_LANDMARK_LIST: usize = 48;
const MAX_FERN_LIST: usize = 256;
/// With fewer landmarks than this, a view is recognised and placed by its shape.
pub const FEW_LANDMARKS: usize = 40;
/// A thread looks up this many landmarks at a time.
const LOOKED_UP_TOGETHER: usize = 128;
/// The viewer is given this many landmarks of each keyframe.
const SHOWN_LANDMARKS: usize = 60;

/// For each value of a descriptor, its weight in each projection.
static PROJECTIONS: LazyLock<[[f32; SIGNATURE_BITS]; DESCRIPTOR_VALUES]> = LazyLock::new(|| {
    let mut random = Rng::with_seed(1);
    let by_bit: Vec<_> = (0..SIGNATURE_BITS).map(|_| random_projection(&mut random)).collect();
    std::array::from_fn(|value| std::array::from_fn(|bit| by_bit[bit][value]))
});

/// Weights for a descriptor, which has 4x4 cells of four values. They cancel what all descriptors have in common.
fn random_projection(random: &mut Rng) -> [f32; DESCRIPTOR_VALUES] {
    // Cells that a half turn swaps get opposite weights.
    let half: [f32; 32] = std::array::from_fn(|_| random.f32() - 0.5);
    let mut weights =
        std::array::from_fn(|at| if at < 32 { half[at] } else { -half[(15 - at / 4) * 4 + at % 4] });
    // So do cells that a mirror swaps, in a second set of weights that keeps what the first pairing loses.
    let quarter: [f32; 16] = std::array::from_fn(|_| random.f32() - 0.5);
    for (at, weight) in weights.iter_mut().enumerate() {
        let row = at / 16;
        let column = at / 4 % 4;
        let sign = if (row < 2) == (column < 2) { 1.0 } else { -1.0 };
        *weight += sign * quarter[(row.min(3 - row) * 2 + column.min(3 - column)) * 4 + at % 4];
    }
    weights
}

fn signature(landmark: &Landmark) -> u128 {
    let mut signature = 0;
    // The projections are taken 32 at a time, so that their running sums stay in vector registers.
    for first in (0..SIGNATURE_BITS).step_by(32) {
        let mut sums = [0f32; 32];
        for (weights, &value) in PROJECTIONS.iter().zip(&landmark.descriptor) {
            for (sum, weight) in sums.iter_mut().zip(&weights[first..first + 32]) {
                *sum += weight * f32::from(value);
            }
        }
        let signs = sums.iter().fold(0u32, |bits, &sum| bits << 1 | u32::from(sum > 0.0));
        signature = signature << 32 | u128::from(signs);
    }
    signature
}

/// Each word has 16 bits of the signature, which ones those are, and the sign of the Laplacian.
fn words(signature: u128, laplacian: i32) -> impl Iterator<Item = u32> {
    let sign = u32::from(laplacian > 0);
    (0..WORDS).map(move |word| u32::from((signature >> (16 * word)) as u16) | word << 16 | sign << 20)
}

/// The depth at a random pixel. A hole takes the depth to its right, since most are shadows a few pixels wide.
fn random_depth_m(thumbnail: &Thumbnail, random: &mut Rng) -> Option<f32> {
    let [width, height] = thumbnail.camera.size();
    let x = (random.f32() * width as f32) as usize;
    let y = (random.f32() * height as f32) as usize;
    let rest_of_row = &thumbnail.pixels[y * width + x..(y + 1) * width];
    rest_of_row.iter().take(width / 8 + 1).map(|pixel| pixel[0]).find(|z| *z > 0.0)
}

/// A fern asks whether one pixel is nearer than a threshold, and then whether some are nearer than others. One that
/// meets a hole gives no word.
fn fern_word(thumbnail: &Thumbnail, fern: u32) -> Option<u32> {
    let mut random = Rng::with_seed(fern.into());
    let threshold_m = 0.4 * 10f32.powf(random.f32());
    let mut answers = u32::from(random_depth_m(thumbnail, &mut random)? < threshold_m);
    for _ in 1..FERN_BITS {
        let first_m = random_depth_m(thumbnail, &mut random)?;
        let second_m = random_depth_m(thumbnail, &mut random)?;
        answers = answers << 1 | u32::from(first_m < second_m);
    }
    Some(FERN_WORD | fern << FERN_BITS | answers)
}

fn fern_words(thumbnail: &Thumbnail) -> impl Iterator<Item = u32> {
    (0..FERNS).filter_map(move |fern| fern_word(thumbnail, fern))
}

#[derive(Clone, Copy)]
struct KnownLandmark {
    signature: u128,
    keyframe: u32,
}

#[derive(Default)]
pub struct Places {
    /// The bytes of each keyframe's appearance.
    stored: Vec<Blob>,
    /// Some of each keyframe's landmarks, in its own frame.
    shown_landmarks: Vec<Vec<[f32; 3]>>,
    landmarks: Vec<KnownLandmark>,
    /// A landmark's word lists indices into `landmarks`, and a fern's word lists keyframes.
    lists: HashMap<u32, Vec<u32>>,
}

impl Places {
    /// Adds the next keyframe. `stored` holds the bytes of its appearance.
    pub fn add(&mut self, appearance: &Appearance, stored: Blob) {
        let keyframe = self.stored.len() as u32;
        let mut random = Rng::with_seed(keyframe.into());
        for landmark in &appearance.landmarks {
            let signature = signature(landmark);
            for word in words(signature, landmark.laplacian) {
                self.enter(word, self.landmarks.len() as u32, MAX_LANDMARK_LIST, &mut random);
            }
            self.landmarks.push(KnownLandmark { signature, keyframe });
        }
        for word in fern_words(&appearance.thumbnail) {
            self.enter(word, keyframe, MAX_FERN_LIST, &mut random);
        }
        self.stored.push(stored);
        let shown = appearance.landmarks.iter().take(SHOWN_LANDMARKS);
        self.shown_landmarks.push(shown.map(|landmark| landmark.point).collect());
    }

    fn enter(&mut self, word: u32, entry: u32, most: usize, random: &mut Rng) {
        let list = self.lists.entry(word).or_default();
        if list.len() < most {
            list.push(entry);
        } else {
            list[random.u32(..most as u32) as usize] = entry;
        }
    }

    pub fn stored(&self) -> &[Blob] {
        &self.stored
    }

    pub fn shown_landmarks(&self) -> &[Vec<[f32; 3]>] {
        &self.shown_landmarks
    }

    pub fn appearance(&self, keyframe: usize) -> Result<Appearance> {
        let missing = || Error::Thread(format!("keyframe {keyframe} is missing or damaged"));
        let bytes = self.stored.get(keyframe).ok_or_else(missing)?.bytes()?;
        Appearance::from_bytes(&bytes).ok_or_else(missing)
    }

    fn list(&self, word: u32) -> &[u32] {
        self.lists.get(&word).map_or(&[], Vec::as_slice)
    }

    /// For each of `landmarks`, the keyframes that have one like it, each once.
    fn keyframes_with(&self, landmarks: &[Landmark]) -> Vec<Vec<u32>> {
        let mut last_match = vec![usize::MAX; self.stored.len()];
        let mut ballots = Vec::with_capacity(landmarks.len());
        for (index, landmark) in landmarks.iter().enumerate() {
            let own = signature(landmark);
            let mut keyframes = Vec::new();
            for &entry in words(own, landmark.laplacian).flat_map(|word| self.list(word)) {
                let KnownLandmark { signature, keyframe } = self.landmarks[entry as usize];
                let last = &mut last_match[keyframe as usize];
                if *last != index && (signature ^ own).count_ones() <= MAX_DIFFERING_BITS {
                    *last = index;
                    keyframes.push(keyframe);
                }
            }
            ballots.push(keyframes);
        }
        ballots
    }

    /// Keyframes with landmarks like the view's, most alike first.
    pub fn by_landmarks(&self, view: &Appearance) -> Result<Vec<usize>> {
        let shares: Vec<&[Landmark]> = view.landmarks.chunks(LOOKED_UP_TOGETHER).collect();
        let ballots = on_all_cores(shares.len(), |share| Ok(self.keyframes_with(shares[share])))?;
        Ok(self.ranked(ballots.into_iter().flatten()))
    }

    /// Keyframes whose depth is like the view's, most alike first.
    pub fn by_shape(&self, view: &Appearance) -> Vec<usize> {
        self.ranked(fern_words(&view.thumbnail).map(|word| self.list(word).to_vec()))
    }

    /// Orders the keyframes that have votes. A ballot that names many keyframes says little about each.
    fn ranked(&self, ballots: impl Iterator<Item = Vec<u32>>) -> Vec<usize> {
        let mut votes = vec![0f32; self.stored.len()];
        for ballot in ballots {
            let weight = (ballot.len() as f32).powf(-0.5);
            for keyframe in ballot {
                votes[keyframe as usize] += weight;
            }
        }
        let mut keyframes: Vec<usize> = (0..votes.len()).filter(|&keyframe| votes[keyframe] > 0.0).collect();
        keyframes.sort_by(|&a, &b| votes[b].total_cmp(&votes[a]));
        keyframes
    }
}

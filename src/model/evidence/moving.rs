//! From depth that lands in trusted free space to the whole of the thing that is moving.

use std::collections::VecDeque;

use crate::geometry::{Image, Intrinsics, Mask};

/// About 160x120.
pub const SAMPLES: usize = 19_200;
/// A sample is on the model or has no depth; is off the model; or is off it and in free space.
pub const KNOWN: u32 = 0;
pub const NEW: u32 = 1;
pub const FREE: u32 = 2;

/// A thing has at least this share of the image in free space, and this share of itself.
const MIN_IMAGE_SHARE: f32 = 0.002;
const MIN_OWN_SHARE: f32 = 0.05;
/// It reaches no further than this from its part in free space, so that it does not take in a floor that is new too.
const MAX_REACH_M: f64 = 0.6;
/// Neighbours are on one thing if their depths differ by less than this share.
const MAX_STEP: f32 = 0.05;
/// Between frames, by less than this.
const MAX_APPROACH_M: f32 = 0.1;
/// A thing that has left trusted space, as at the image's edge, is followed for this many frames.
const MAX_FOLLOWED_FRAMES: u8 = 15;

/// Remembers the last frame's moving samples: their depth, and for how many frames they have only been followed.
#[derive(Default)]
pub struct Mover(Vec<Option<(f32, u8)>>);

fn around(at: usize, [width, height]: [usize; 2]) -> impl Iterator<Item = usize> {
    let (x, y) = (at % width, at / width);
    let exists = [x > 0, x + 1 < width, y > 0, y + 1 < height];
    [at.wrapping_sub(1), at + 1, at.wrapping_sub(width), at + width]
        .into_iter()
        .zip(exists)
        .filter_map(|(other, exists)| exists.then_some(other))
}

fn least_free(samples: usize) -> f32 {
    (MIN_IMAGE_SHARE * samples as f32).max(4.0)
}

impl Mover {
    /// Whether there can be nothing to find, with so many of the samples in free space.
    pub fn is_quiet(&self, free: u32, samples: usize) -> bool {
        self.0.is_empty() && (free as f32) < least_free(samples)
    }

    /// `labels` are of every `spacing`-th pixel of `camera`.
    pub fn find(&mut self, labels: Vec<u32>, camera: &Intrinsics, spacing: usize) -> Option<Mask> {
        let (last, least) = (std::mem::take(&mut self.0), least_free(labels.len()));
        let (size, depth_m) =
            (camera.size().map(|side| side.div_ceil(spacing)), |at: usize| f32::from_bits(labels[at]));
        // The fringe of a still thing's silhouette is off the model too, but is thin.
        let is_free =
            |at: usize| labels[at] & 3 == FREE && around(at, size).all(|other| labels[other] & 3 != KNOWN);
        // For a sample that is known to move, the frames since it was in free space.
        let age = |at: usize| match (labels[at] & 3, last.get(at).copied().flatten()) {
            _ if is_free(at) => Some(0),
            (NEW | FREE, Some((before_m, age)))
                if age < MAX_FOLLOWED_FRAMES && (before_m - depth_m(at)).abs() < MAX_APPROACH_M =>
            {
                Some(age + 1)
            }
            _ => None,
        };
        if last.is_empty() && ((0..labels.len()).filter(|&at| is_free(at)).count() as f32) < least {
            return None;
        }
        let joined = |at: usize| {
            let labels = &labels;
            around(at, size).filter(move |&other| {
                labels[other] & 3 != KNOWN && (depth_m(other) - depth_m(at)).abs() < MAX_STEP * depth_m(at)
            })
        };
        let point = |at: usize| {
            camera.ray((at % size[0] * spacing) as f64, (at / size[0] * spacing) as f64)
                * f64::from(depth_m(at))
        };

        let (mut visited, mut moving) = (vec![false; labels.len()], vec![None::<(f32, u8)>; labels.len()]);
        for start in (0..labels.len()).filter(|&at| age(at).is_some()) {
            let mut thing = Vec::from_iter((!std::mem::replace(&mut visited[start], true)).then_some(start));
            for next in 0.. {
                let Some(&at) = thing.get(next) else { break };
                thing.extend(joined(at).filter(|&other| !std::mem::replace(&mut visited[other], true)));
            }
            let count =
                |most: u8| thing.iter().filter(|&&at| age(at).is_some_and(|age| age <= most)).count() as f32;
            let is_sure = count(0) >= least && count(0) >= MIN_OWN_SHARE * thing.len() as f32;
            if !is_sure && count(u8::MAX) - count(0) < 0.5 * thing.len() as f32 {
                continue;
            }
            // Only free space renews a thing's age or measures its reach, so following cannot creep.
            let oldest = if is_sure { 0 } else { thing.iter().filter_map(|&at| age(at)).max().unwrap_or(0) };
            let seeds = thing.iter().filter(|&&at| age(at).is_some_and(|age| !is_sure || age == 0));
            let mut front: VecDeque<_> = seeds.map(|&at| (at, point(at))).collect();
            front.iter().for_each(|&(at, _)| moving[at] = Some((depth_m(at), oldest)));
            while let Some((at, seed)) = front.pop_front() {
                for other in joined(at) {
                    if moving[other].is_none() && (point(other) - seed).norm() < MAX_REACH_M {
                        moving[other] = Some((depth_m(other), oldest));
                        front.push_back((other, seed));
                    }
                }
            }
        }
        // While less and less is moving, it is on its way out of the view, however slowly.
        if moving.iter().flatten().count() * 100 < last.iter().flatten().count() * 98 {
            moving.iter_mut().flatten().for_each(|(_, age)| *age = age.saturating_sub(1));
        }
        moving.iter().any(Option::is_some).then(|| {
            // Its outline lies somewhere between two samples.
            let grown = |image: Vec<bool>| {
                (0..image.len()).map(|at| image[at] || around(at, size).any(|other| image[other])).collect()
            };
            let pixels = grown(grown(moving.iter().map(Option::is_some).collect()));
            self.0 = moving;
            Mask::new(&Image { size, pixels }, spacing)
        })
    }
}

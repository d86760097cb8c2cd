//! From depth that lands in trusted free space to the whole of the thing that is moving.
//!
//! Samples that are off the model are joined into components by their shape. A component moves if enough of it is in
//! free space, or if it is where something was moving in the last frame. A thing that stands clear of all else moves
//! as a whole, even where it has been fused.

mod relief;
mod sample;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use super::{Image, Intrinsics, Mask};
use relief::{Relief, neighbours};
pub use sample::{Label, Sample};

/// A moving thing has at least this share of the image in free space, and at least this many samples.
const MIN_IMAGE_SHARE: f32 = 0.002;
const MIN_FREE_SAMPLES: f32 = 4.0;
/// A moving thing has at least this share of itself in free space.
const MIN_OWN_SHARE: f32 = 0.05;
/// A thing with less in free space is still followed if this share of it was moving in the last frame.
const MIN_FOLLOWED_SHARE: f32 = 0.5;
/// A thing reaches no further than this from its part in free space, so that it does not take in a floor that is
/// new too.
const MAX_REACH_M: f64 = 0.6;
/// A thing stands clear if its outline closes within this share of the image.
const MAX_CLEAR_SHARE: f32 = 0.45;
/// A sample is on the same thing as in the last frame if its depth has changed by less than this.
const MAX_APPROACH_M: f32 = 0.1;
/// A thing that has left trusted space, as at the image's edge, is followed for this many frames.
const MAX_FOLLOWED_FRAMES: u8 = 15;
/// What is moving is shrinking if it has less than this percentage of the last frame's samples.
const SHRINKING_PERCENT: usize = 98;

/// A sample of something that is moving.
#[derive(Clone, Copy)]
struct Moving {
    depth_m: f32,
    /// The number of frames for which the thing has only been followed, and not seen in free space.
    age: u8,
}

/// Finds what moves in each frame, and follows it from one frame to the next.
#[derive(Default)]
pub struct Segmenter {
    /// What each sample of the last frame showed moving. It is empty if none showed anything.
    last: Vec<Option<Moving>>,
}

impl Segmenter {
    /// Tells whether there can be nothing to find in a frame with `free` of its `samples` in free space.
    pub fn is_quiet(&self, free: u32, samples: usize) -> bool {
        self.last.is_empty() && (free as f32) < least_free(samples)
    }

    /// Returns the mask of what is moving, if anything is. `samples` are of every `spacing`-th pixel of `camera`.
    pub fn find(&mut self, samples: &[Sample], camera: &Intrinsics, spacing: usize) -> Option<Mask> {
        let last = std::mem::take(&mut self.last);
        let size = camera.size().map(|side| side.div_ceil(spacing));
        let image =
            SampleImage { samples, last: &last, size, relief: Relief::new(samples, size, camera, spacing) };
        if last.is_empty() && !image.has_enough_free_together() {
            return None;
        }

        let mut visited = vec![false; samples.len()];
        let mut moving = vec![None; samples.len()];
        for start in 0..samples.len() {
            if visited[start] || image.age(start).is_none() {
                continue;
            }
            let component = image.visit_component(start, &mut visited, Relief::continues);
            if let Some(seeds) = image.seeds_in(&component) {
                image.spread(&seeds, &mut moving);
            }
        }

        let count = moving.iter().flatten().count();
        if count == 0 {
            return None;
        }
        // While less and less is moving, it is on its way out of the view, however slowly, so it does not age.
        if count * 100 < last.iter().flatten().count() * SHRINKING_PERCENT {
            for sample in moving.iter_mut().flatten() {
                sample.age = sample.age.saturating_sub(1);
            }
        }
        // The thing's outline lies somewhere between two samples, so the mask is widened.
        let exact = Image { size, pixels: moving.iter().map(Option::is_some).collect() };
        self.last = moving;
        Some(Mask::new(&dilated(&dilated(&exact)), spacing))
    }
}

/// The samples of a component that are known to move, and the age that all within their reach get.
struct Seeds {
    indices: Vec<usize>,
    age: u8,
}

/// One frame's samples, beside what was moving in the frame before.
struct SampleImage<'a> {
    samples: &'a [Sample],
    last: &'a [Option<Moving>],
    size: [usize; 2],
    relief: Relief<'a>,
}

impl<'a> SampleImage<'a> {
    /// Tells whether a sample is in free space, with no neighbour on the model. The fringe of a still thing's silhouette
    /// is off the model too, but is thin.
    fn is_free(&self, at: usize) -> bool {
        let is_inside = || neighbours(at, self.size).all(|other| !self.samples[other].is(Label::Known));
        self.samples[at].is(Label::Arrived) || (self.samples[at].is(Label::Free) && is_inside())
    }

    /// Tells whether any component could have enough in free space. It spares the search for creases where none has.
    fn has_enough_free_together(&self) -> bool {
        let mut visited = vec![false; self.samples.len()];
        for start in 0..self.samples.len() {
            if !self.is_free(start) || visited[start] {
                continue;
            }
            let component = self.visit_component(start, &mut visited, Relief::is_level);
            let free_count = component.into_iter().filter(|&at| self.is_free(at)).count();
            if free_count as f32 >= least_free(self.samples.len()) {
                return true;
            }
        }
        false
    }

    /// Returns, for a sample that is known to move, the number of frames since it was in free space.
    fn age(&self, at: usize) -> Option<u8> {
        let sample = self.samples[at];
        if sample.is(Label::Known) {
            return None;
        }
        if self.is_free(at) {
            return Some(0);
        }
        let before = self.last.get(at).copied().flatten()?;
        let is_same_thing = (before.depth_m - sample.depth_m()).abs() < MAX_APPROACH_M;
        if is_same_thing && before.age < MAX_FOLLOWED_FRAMES { Some(before.age + 1) } else { None }
    }

    fn off_the_model_beside(&self, at: usize) -> impl Iterator<Item = usize> {
        neighbours(at, self.size).filter(|&other| !self.samples[other].is(Label::Known))
    }

    /// Returns all of the surface that `seeds` are on, if it stands clear and they are a fair part of it.
    fn clear_thing(&self, seeds: &[usize]) -> Option<Vec<usize>> {
        let most = (MAX_CLEAR_SHARE * self.samples.len() as f32).min(seeds.len() as f32 / MIN_OWN_SHARE);
        let mut is_reached = vec![false; self.samples.len()];
        for &at in seeds {
            is_reached[at] = true;
        }
        let mut thing = seeds.to_vec();
        let mut next = 0;
        while let Some(&at) = thing.get(next) {
            if thing.len() as f32 > most {
                return None;
            }
            for other in neighbours(at, self.size) {
                if !is_reached[other] && self.relief.continues(at, other) {
                    is_reached[other] = true;
                    thing.push(other);
                }
            }
            next += 1;
        }
        Some(thing)
    }

    /// Returns `start` and all that is off the model, is joined to it and was not yet visited, breadth first, and marks
    /// them as visited. `joins` says whether two neighbours are joined.
    fn visit_component(
        &self,
        start: usize,
        visited: &mut [bool],
        joins: impl Fn(&Relief<'a>, usize, usize) -> bool,
    ) -> Vec<usize> {
        let mut component = vec![start];
        visited[start] = true;
        let mut next = 0;
        while let Some(&at) = component.get(next) {
            for other in self.off_the_model_beside(at) {
                if !visited[other] && joins(&self.relief, at, other) {
                    visited[other] = true;
                    component.push(other);
                }
            }
            next += 1;
        }
        component
    }

    /// Returns the samples from which a component counts as moving, or `None` if it does not move.
    fn seeds_in(&self, component: &[usize]) -> Option<Seeds> {
        let size = component.len() as f32;
        let aged: Vec<usize> = component.iter().copied().filter(|&at| self.age(at).is_some()).collect();
        let free: Vec<usize> = aged.iter().copied().filter(|&at| self.is_free(at)).collect();
        let free_count = free.len() as f32;
        // Only free space renews a thing's age or measures its reach, so following cannot creep.
        if free_count >= least_free(self.samples.len()) && free_count >= MIN_OWN_SHARE * size {
            return Some(Seeds { indices: self.clear_thing(&free).unwrap_or(free), age: 0 });
        }
        let followed_count = (aged.len() - free.len()) as f32;
        if followed_count < MIN_FOLLOWED_SHARE * size {
            return None;
        }
        let oldest = aged.iter().filter_map(|&at| self.age(at)).max().unwrap_or(0);
        Some(Seeds { indices: aged, age: oldest })
    }

    /// Marks the seeds as moving, and all that is joined to one of them within `MAX_REACH_M`.
    fn spread(&self, seeds: &Seeds, moving: &mut [Option<Moving>]) {
        let marked = |at: usize| Some(Moving { depth_m: self.samples[at].depth_m(), age: seeds.age });
        let mut front = VecDeque::new();
        for &at in &seeds.indices {
            moving[at] = marked(at);
            front.push_back((at, self.relief.point(at)));
        }
        while let Some((at, seed)) = front.pop_front() {
            for other in self.off_the_model_beside(at) {
                if moving[other].is_none()
                    && self.relief.continues(at, other)
                    && (self.relief.point(other) - seed).norm() < MAX_REACH_M
                {
                    moving[other] = marked(other);
                    front.push_back((other, seed));
                }
            }
        }
    }
}

/// Returns the least number of samples that a moving thing has in free space, in an image of so many `samples`.
fn least_free(samples: usize) -> f32 {
    (MIN_IMAGE_SHARE * samples as f32).max(MIN_FREE_SAMPLES)
}

fn dilated(image: &Image<bool>) -> Image<bool> {
    let is_set = |at: usize| image.pixels[at] || neighbours(at, image.size).any(|other| image.pixels[other]);
    Image { size: image.size, pixels: (0..image.pixels.len()).map(is_set).collect() }
}

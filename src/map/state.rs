//! All that a map knows, as plain values that can be copied and saved.

use super::atlas::{Atlas, MAX_REPEATS};
use super::graph::{Graph, Solved};
use super::journal::Journal;
use super::linking::Outcome;
use crate::store::Blob;

/// A still camera keeps a frame after this many, and then after twice as many each time, up to the most.
const FIRST_STILL_FRAMES: usize = 8;
const MOST_STILL_FRAMES: usize = 256;

/// What the back end has reported. Each link is a pair of keyframes, the earlier first.
#[derive(Clone, Default)]
pub struct Links {
    pub all: Vec<[usize; 2]>,
    /// The links that closed a loop.
    pub loops: Vec<[usize; 2]>,
    /// How many look-alikes the graph could not agree with.
    pub rejected: usize,
}

/// Decides which of the fused frames are kept.
#[derive(Clone, Copy, Default)]
pub struct Keeping {
    /// Frames fused since the last that was kept.
    pub unkept: usize,
    /// Frames kept since the camera last moved.
    pub still: u32,
}

impl Keeping {
    /// Counts a fused frame. If it is to be kept, returns how many frames it stands for.
    pub(super) fn count(&mut self, has_moved: bool) -> Option<usize> {
        self.unkept += 1;
        let patience = (FIRST_STILL_FRAMES << self.still.min(8)).min(MOST_STILL_FRAMES);
        if !has_moved && self.unkept < patience {
            return None;
        }
        self.still = if has_moved { 0 } else { self.still.saturating_add(1) };
        Some(std::mem::take(&mut self.unkept).min(MAX_REPEATS))
    }
}

/// The part of a map that the scanner thread holds.
#[derive(Clone, Default)]
pub struct MapState {
    pub atlas: Atlas,
    pub journal: Journal,
    pub links: Links,
    pub keeping: Keeping,
    /// The graph's newest solution, if the model was not fused with it.
    pub solution: Option<Vec<Solved>>,
    /// The length of the path at the last correction.
    pub corrected_at: usize,
}

impl MapState {
    pub(super) fn take_in(&mut self, outcome: Outcome) {
        self.links.all.extend(outcome.links);
        self.links.loops.extend(outcome.closed_loop);
        self.links.all.retain(|ends| !outcome.removed.contains(ends));
        self.links.loops.retain(|ends| !outcome.removed.contains(ends));
        self.links.rejected += outcome.rejected;
        if outcome.solution.is_some() {
            self.solution = outcome.solution;
        }
    }
}

/// A whole map. It shares its bulk with the one that it was copied from.
#[derive(Clone, Default)]
pub struct SavedMap {
    pub state: MapState,
    pub graph: Graph,
    /// The bytes of each keyframe's appearance.
    pub appearances: Vec<Blob>,
}

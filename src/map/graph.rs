//! The pose graph over keyframes: what the measurements say, whatever the volume was fused with.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::atlas::Solution;
use super::edge::{Edge, nudged, robust_cost, robust_weight};
use super::sparse::System;
use crate::geometry::Pose;

/// A link that fits this well is believed without solving anything.
const FITTING_SIGMAS: f64 = 2.0;
/// A link is refused if it leaves any edge this far off, or adds this much to the sum of squared sigmas. Six
/// degrees of freedom pass 23 once in a thousand; the rest is for drift that is not random.
const MAX_SIGMAS: f64 = 3.0;
const MAX_ADDED_COST: f64 = 40.0;
const MAX_ITERATIONS: usize = 20;
/// In metres and radians.
const SETTLED: f64 = 1e-4;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Graph {
    pub poses: Vec<Pose>,
    /// Of each keyframe. The first keyframe of a fragment names it and does not move.
    pub fragments: Vec<usize>,
    /// From each keyframe's parent. These are not weighted down, since nothing else may hold the keyframe.
    pub tracked: Vec<Edge>,
    /// Between keyframes that were recognised as the same place.
    pub links: Vec<Edge>,
    /// Links have been added since it was last solved.
    pub unsettled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Linked {
    Refused,
    /// It fitted the poses as they were.
    Fitted,
    Moved,
}

fn squared([shift, turn]: [f64; 2]) -> f64 {
    shift * shift + turn * turn
}

impl Graph {
    pub fn start_fragment(&mut self, pose: Pose) {
        self.fragments.push(self.poses.len());
        self.poses.push(pose);
    }

    /// Adds the keyframe at the second end of `edge`.
    pub fn extend(&mut self, edge: Edge) {
        self.fragments.push(self.fragments[edge.ends[0]]);
        self.poses.push(self.poses[edge.ends[0]] * edge.first_from_second);
        self.tracked.push(edge);
    }

    fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.tracked.iter().chain(&self.links)
    }

    /// The keyframes within `hops` edges of `keyframe`.
    pub fn around(&self, keyframe: usize, hops: usize) -> HashSet<usize> {
        let mut reached = HashSet::from([keyframe]);
        for _ in 0..hops {
            let touching = self.edges().filter(|edge| edge.ends.iter().any(|end| reached.contains(end)));
            let ends: Vec<usize> = touching.flat_map(|edge| edge.ends).collect();
            reached.extend(ends);
        }
        reached
    }

    /// The world of the first end's fragment from that of the second's, if `edge` is right.
    pub fn offset(&self, edge: &Edge) -> Pose {
        self.poses[edge.ends[0]] * edge.first_from_second * self.poses[edge.ends[1]].inverse()
    }

    /// Moves the younger of the edge's two fragments into the older one's world.
    pub fn join(&mut self, edge: Edge) {
        let ([first, second], offset) = (edge.ends.map(|end| self.fragments[end]), self.offset(&edge));
        let (kept, gone, offset) =
            if first < second { (first, second, offset) } else { (second, first, offset.inverse()) };
        for (fragment, pose) in
            self.fragments.iter_mut().zip(&mut self.poses).filter(|(own, _)| **own == gone)
        {
            (*fragment, *pose) = (kept, offset * *pose);
        }
        self.links.push(edge);
    }

    /// Adds a link within a fragment, unless the other edges cannot bend far enough to allow it.
    pub fn link(&mut self, edge: Edge) -> Linked {
        let worst = |edge: &Edge, poses: &[Pose]| edge.sigmas(poses).into_iter().fold(0.0, f64::max);
        if worst(&edge, &self.poses) < FITTING_SIGMAS {
            self.links.push(edge);
            self.unsettled = true;
            return Linked::Fitted;
        }
        if std::mem::take(&mut self.unsettled) {
            self.poses = self.solved(None, false);
        }
        let tried = self.solved(Some(&edge), false);
        let broken = |edge: &Edge| worst(edge, &tried) > MAX_SIGMAS && worst(edge, &self.poses) <= MAX_SIGMAS;
        let added = self.cost(&tried) + squared(edge.sigmas(&tried)) - self.cost(&self.poses);
        if worst(&edge, &tried) > MAX_SIGMAS || added > MAX_ADDED_COST || self.edges().any(broken) {
            return Linked::Refused;
        }
        self.poses = tried;
        self.links.push(edge);
        Linked::Moved
    }

    fn cost(&self, poses: &[Pose]) -> f64 {
        let (tracked, links) = (self.tracked.iter(), self.links.iter());
        tracked
            .map(|edge| squared(edge.sigmas(poses)))
            .chain(links.map(|edge| robust_cost(squared(edge.sigmas(poses)))))
            .sum()
    }

    /// The best poses by the edges and all their landmarks.
    pub fn bundle_adjusted(&self) -> Solution {
        self.fragments.iter().copied().zip(self.solved(None, true)).collect()
    }

    /// Gauss-Newton from the present poses, with `extra` as one more edge that is not weighted down.
    fn solved(&self, extra: Option<&Edge>, with_landmarks: bool) -> Vec<Pose> {
        let mut poses = self.poses.clone();
        for _ in 0..MAX_ITERATIONS {
            let is_fixed = |index: usize| self.fragments[index] == index;
            let mut system =
                System::new((0..poses.len()).map(|index| if is_fixed(index) { 1e12 } else { 1e-6 }));
            let links = self.links.iter().map(|edge| (edge, robust_weight(squared(edge.sigmas(&poses)))));
            for (edge, weight) in self.tracked.iter().chain(extra).map(|edge| (edge, 1.0)).chain(links) {
                let (matrix, right) = edge.terms(&poses, weight, with_landmarks);
                system.add(edge.ends, &matrix, &right);
            }
            let Some(changes) = system.solve() else { break };
            for index in (0..poses.len()).filter(|&index| !is_fixed(index)) {
                poses[index] = nudged(&poses[index], &changes[index]);
            }
            if changes.iter().all(|change| change.amax() < SETTLED) {
                break;
            }
        }
        poses
    }
}

#[cfg(test)]
mod tests;

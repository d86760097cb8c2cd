//! The pose graph over keyframes: what the measurements say, whatever poses the model was fused with.

mod disputes;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use nalgebra::{Matrix6, Vector6};

use super::edge::{Edge, nudged, robust_cost, robust_weight};
use super::gravity::{Gravity, all_but_tilt};
use super::sparse::System;
use crate::geometry::Pose;
pub use disputes::Disputes;

/// A link that fits to within this many sigmas is believed without solving anything.
const FITTING_SIGMAS: f64 = 2.0;
/// A link is rejected if it leaves any edge this many sigmas off.
const MAX_SIGMAS: f64 = 3.0;
/// A link is rejected if it adds this much to the sum of squared sigmas. Six degrees of freedom pass 23 once in a
/// thousand; the rest is for drift that is not random.
const MAX_ADDED_COST: f64 = 40.0;
const MAX_ITERATIONS: usize = 20;
/// The solver stops when no unknown changes by this much, in metres or radians.
const SETTLED: f64 = 1e-4;
/// The weights that hold a keyframe where it is: all but fixed, and just enough to keep the system definite.
const FIXED_PRIOR: f64 = 1e10;
const FREE_PRIOR: f64 = 1e-6;

#[derive(Clone, Default)]
pub struct Graph {
    pub poses: Vec<Pose>,
    /// The fragment of each keyframe. The first keyframe of a fragment names it, and moves only to meet gravity.
    pub fragments: Vec<usize>,
    /// The edge from each keyframe's parent. These are never weighted down, since nothing else may hold the keyframe.
    pub tracked: Vec<Edge>,
    /// The edges between keyframes that were recognised as the same place.
    pub links: Vec<Edge>,
    /// The steps between keyframes that given poses state.
    pub given: Vec<Edge>,
    /// In the order of their keyframes. They count only in a fragment whose first keyframe has one.
    pub gravity: Vec<Gravity>,
    /// Links have been added since the poses were last solved for.
    pub is_unsettled: bool,
}

/// Where a solution of the graph puts one keyframe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solved {
    pub fragment: usize,
    pub pose: Pose,
}

/// What became of a link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Linked {
    Rejected,
    /// It fitted the poses as they were.
    Fitted,
    Moved,
}

/// Which of the edges' measurements a solution uses.
#[derive(Clone, Copy, PartialEq)]
enum Measurements {
    Motions,
    MotionsAndLandmarks,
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

    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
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
        let [first, second] = edge.ends.map(|end| self.fragments[end]);
        let older = first.min(second);
        let younger = first.max(second);
        let older_from_younger =
            if first < second { self.offset(&edge) } else { self.offset(&edge).inverse() };
        for (fragment, pose) in self.fragments.iter_mut().zip(&mut self.poses) {
            if *fragment == younger {
                *fragment = older;
                *pose = older_from_younger * *pose;
            }
        }
        self.links.push(edge);
    }

    /// Adds a link within a fragment, unless the other edges cannot bend far enough to allow it.
    pub fn link(&mut self, edge: Edge) -> Linked {
        if edge.sigmas(&self.poses).worst() < FITTING_SIGMAS {
            self.links.push(edge);
            self.is_unsettled = true;
            return Linked::Fitted;
        }
        if self.is_unsettled {
            self.poses = self.solved(None, Measurements::Motions);
            self.is_unsettled = false;
        }
        let tried = self.solved(Some(&edge), Measurements::Motions);
        let is_off = |edge: &Edge, poses: &[Pose]| edge.sigmas(poses).worst() > MAX_SIGMAS;
        let breaks_another = self.edges().any(|other| is_off(other, &tried) && !is_off(other, &self.poses));
        let added_cost = self.cost(&tried) + edge.sigmas(&tried).squared() - self.cost(&self.poses);
        if is_off(&edge, &tried) || added_cost > MAX_ADDED_COST || breaks_another {
            return Linked::Rejected;
        }
        self.poses = tried;
        self.links.push(edge);
        Linked::Moved
    }

    fn cost(&self, poses: &[Pose]) -> f64 {
        let tracked = self.tracked.iter().map(|edge| edge.sigmas(poses).squared());
        let links =
            self.links.iter().chain(&self.given).map(|edge| robust_cost(edge.sigmas(poses).squared()));
        tracked.chain(links).sum()
    }

    /// The best poses by the edges and all their landmarks.
    pub fn bundle_adjusted(&self) -> Vec<Solved> {
        let poses = self.solved(None, Measurements::MotionsAndLandmarks);
        self.fragments.iter().zip(poses).map(|(&fragment, pose)| Solved { fragment, pose }).collect()
    }

    /// Takes `poses` as the solution, and as what the images measured, so that no later loop undoes them.
    pub fn settle_at(&mut self, poses: Vec<Pose>) {
        for edge in self.tracked.iter_mut().chain(&mut self.links) {
            edge.first_from_second = poses[edge.ends[0]].inv_mul(&poses[edge.ends[1]]);
            edge.landmarks.clear();
        }
        self.poses = poses;
        self.is_unsettled = false;
    }

    /// Whether down is +y in the world of the keyframe's fragment.
    fn is_upright(&self, keyframe: usize) -> bool {
        self.gravity.binary_search_by_key(&self.fragments[keyframe], |gravity| gravity.keyframe).is_ok()
    }

    pub fn is_fixed(&self, keyframe: usize) -> bool {
        self.fragments[keyframe] == keyframe && !self.is_upright(keyframe)
    }

    /// Adds what is known without the images: each fragment's origin, gravity and the given steps.
    pub fn add_priors(&self, system: &mut System, poses: &[Pose]) {
        for (keyframe, pose) in poses.iter().enumerate() {
            if self.fragments[keyframe] == keyframe {
                let held = if self.is_fixed(keyframe) { Matrix6::identity() } else { all_but_tilt(pose) };
                system.add_single(keyframe, &(held * FIXED_PRIOR), &Vector6::zeros());
            }
        }
        for gravity in self.gravity.iter().filter(|gravity| self.is_upright(gravity.keyframe)) {
            let (matrix, right) = gravity.terms(&poses[gravity.keyframe]);
            system.add_single(gravity.keyframe, &matrix, &right);
        }
        for edge in &self.given {
            system.add(edge.ends, &edge.motion_terms(poses, robust_weight(edge.sigmas(poses).squared())));
        }
    }

    /// Gauss-Newton from the present poses, with `extra` as one more edge that is not weighted down.
    fn solved(&self, extra: Option<&Edge>, measurements: Measurements) -> Vec<Pose> {
        let mut poses = self.poses.clone();
        for _ in 0..MAX_ITERATIONS {
            let Some(changes) = self.system_at(&poses, extra, measurements).solve() else { break };
            for (keyframe, pose) in poses.iter_mut().enumerate() {
                if !self.is_fixed(keyframe) {
                    *pose = nudged(pose, &changes[keyframe]);
                }
            }
            if changes.iter().all(|change| change.amax() < SETTLED) {
                break;
            }
        }
        poses
    }

    fn system_at(&self, poses: &[Pose], extra: Option<&Edge>, measurements: Measurements) -> System {
        let mut system = System::new(poses.iter().map(|_| FREE_PRIOR));
        self.add_priors(&mut system, poses);
        let mut add = |edge: &Edge, weight: f64| {
            let mut terms = edge.motion_terms(poses, weight);
            if measurements == Measurements::MotionsAndLandmarks {
                edge.add_landmark_terms(&mut terms, poses, weight);
            }
            system.add(edge.ends, &terms);
        };
        for edge in self.tracked.iter().chain(extra) {
            add(edge, 1.0);
        }
        for edge in &self.links {
            add(edge, robust_weight(edge.sigmas(poses).squared()));
        }
        system
    }
}

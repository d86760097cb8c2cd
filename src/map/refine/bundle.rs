//! The bundle adjustment: the keyframes' poses and the optics, by dense terms, landmarks and the graph's priors.

use super::dense::{ALL_UNKNOWNS, POSE_UNKNOWNS, pair_sums};
use super::equations::Equations;
use super::landmarks::{self, Track};
use super::pairs::neighbours;
use super::shot::Posed;
use super::trust::Trust;
use crate::Result;
use crate::geometry::optics::Optics;
use crate::geometry::{Pose, SensorKind};
use crate::map::appearance::Landmark;
use crate::map::edge::{nudged, robust_weight};
use crate::map::graph::Graph;
use crate::threads::on_all_cores;

/// Each keyframe's samples are compared with this many other keyframes.
const NEIGHBOURS: usize = 6;
/// The graph's edges come from the same images as the dense terms, so they count only this much beside those.
const EDGE_SHARE: f64 = 0.25;
/// Depth that is filled in has far fewer independent errors than samples, so its terms count only this much.
const FILLED_IN_SHARE: f32 = 0.25;
/// A landmark's reach, in sigmas, for each metre of the dense terms' reach.
const LANDMARK_REACH_PER_M: f64 = 300.0;

pub struct Bundle<'a> {
    pub keyframes: Vec<Posed<'a>>,
    graph: &'a Graph,
    /// The first of each has its samples compared with the second's images.
    pairs: Vec<[usize; 2]>,
    tracks: Vec<Track>,
}

impl<'a> Bundle<'a> {
    pub fn new(keyframes: Vec<Posed<'a>>, graph: &'a Graph) -> Self {
        Self { keyframes, graph, pairs: Vec::new(), tracks: Vec::new() }
    }

    /// Finds which keyframes overlap at their present poses, and which of their `landmarks` are the same.
    pub fn connect(&mut self, landmarks: &[Vec<Landmark>]) -> Result<()> {
        let Self { keyframes, graph, .. } = &*self;
        let chosen = on_all_cores(keyframes.len(), |own| {
            let is_candidate =
                |&other: &usize| other != own && graph.fragments[other] == graph.fragments[own];
            Ok(neighbours(&keyframes[own], keyframes, (0..keyframes.len()).filter(is_candidate), NEIGHBOURS))
        })?;
        let mut pairs = Vec::new();
        for (own, others) in chosen.into_iter().enumerate() {
            pairs.extend(others.into_iter().map(|other| [own, other]));
        }
        let matches = on_all_cores(pairs.len(), |index| {
            let pair = pairs[index];
            Ok(landmarks::matches(pair.map(|end| &keyframes[end]), pair.map(|end| &landmarks[end][..])))
        })?;
        self.tracks = landmarks::tracks(landmarks, &pairs, &matches);
        self.pairs = pairs;
        Ok(())
    }

    /// How well `keyframes` agree with one another over this bundle's pairs. More is better.
    pub fn score(&self, keyframes: &[Posed]) -> Result<f64> {
        let scores = on_all_cores(self.pairs.len(), |index| {
            let [source, target] = self.pairs[index];
            Ok(pair_sums::<POSE_UNKNOWNS>(&keyframes[source], &keyframes[target], 0.0).score)
        })?;
        Ok(scores.iter().sum())
    }

    pub fn optics(&self) -> Optics {
        self.keyframes.first().map(|posed| posed.exposure.optics).unwrap_or_default()
    }

    /// Takes one Gauss-Newton step, in which a residual of up to about `reach_m` beyond the noise still pulls.
    pub fn step(&mut self, reach_m: f64, trust: Trust, kind: SensorKind) -> Result<()> {
        let keyframes = &self.keyframes;
        let poses: Vec<Pose> = keyframes.iter().map(|posed| posed.pose).collect();
        let mut equations = Equations::new(poses.len());
        let share = if kind.fills_in_depth() { FILLED_IN_SHARE } else { 1.0 };
        let all_sums = on_all_cores(self.pairs.len(), |index| {
            let [source, target] = self.pairs[index];
            Ok(pair_sums::<ALL_UNKNOWNS>(&keyframes[source], &keyframes[target], reach_m).scaled(share))
        })?;
        for (&[source, target], sums) in self.pairs.iter().zip(&all_sums) {
            equations.add_pair([source, target], &poses[target].inv_mul(&poses[source]), sums);
        }
        landmarks::add_terms(&mut equations, &self.tracks, keyframes, reach_m * LANDMARK_REACH_PER_M);
        self.graph.add_priors(&mut equations.poses, &poses);
        for edge in self.graph.edges() {
            let weight = EDGE_SHARE * robust_weight(edge.sigmas(&poses).squared());
            equations.poses.add(edge.ends, &edge.motion_terms(&poses, weight));
        }
        let mut optics = self.optics();
        for (index, (value, sigma)) in optics.iter().zip(trust.sigmas(kind)).enumerate() {
            let weight = sigma.powi(-2);
            equations.optics_matrix[(index, index)] += weight;
            equations.optics_right[index] -= weight * value;
        }

        let Some((changes, optics_change)) = equations.solve() else { return Ok(()) };
        if trust != Trust::Wholly {
            for (value, change) in optics.iter_mut().zip(&optics_change) {
                *value += change;
            }
        }
        for (keyframe, (posed, change)) in self.keyframes.iter_mut().zip(&changes).enumerate() {
            if !self.graph.is_fixed(keyframe) {
                posed.pose = nudged(&posed.pose, change);
            }
            posed.exposure.optics = optics;
        }
        Ok(())
    }
}

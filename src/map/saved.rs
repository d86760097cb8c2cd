//! Mapping as a saved scan holds it. The field names of these types are part of the file format.

use serde::{Deserialize, Serialize};

use super::atlas::Atlas;
use super::graph::Graph;
use super::places::Places;
use super::sketch::Sketch;
use super::{Mapping, Record};
use crate::geometry::{Calibration, Pose};
use crate::store::Blob;
use crate::threads::locked;
use crate::{Error, Result};

/// No scan reaches further than this from its origin.
const MAX_DISTANCE_M: f64 = 1e5;

#[derive(Serialize, Deserialize)]
pub struct SavedMapping {
    pub(super) record: Record,
    pub(super) graph: Graph,
    #[serde(skip)]
    sketches: Vec<Blob>,
}

fn is_rigid(pose: &Pose) -> bool {
    pose.translation.vector.norm() < MAX_DISTANCE_M && (pose.rotation.coords.norm() - 1.0).abs() < 1e-3
}

fn is_possible(Calibration { depth, depth_unit_m, colour, .. }: &Calibration) -> bool {
    let colour_is_possible =
        colour.is_none_or(|colour| colour.intrinsics.check().is_ok() && is_rigid(&colour.colour_from_depth));
    depth.check().is_ok() && *depth_unit_m > 0.0 && colour_is_possible
}

impl SavedMapping {
    /// Each kept frame's depth and colour, then each keyframe's sketch.
    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.record.atlas.kept.iter().flat_map(|kept| &kept.images).chain(&self.sketches)
    }

    /// For one that was read from a file: refuses any index or number that a scan cannot have. Its blobs are
    /// then to be filled.
    pub fn checked(mut self) -> Result<Self, &'static str> {
        let (Record { atlas: Atlas { keyframes, path, kept, .. }, links, loops, solution, .. }, graph) =
            (&self.record, &self.graph);
        let is_pair = |[a, b]: &[usize; 2]| a < b && *b < keyframes.len();
        let is_placed = |(index, (fragment, pose)): (usize, (&usize, &Pose))| {
            index < keyframes.len() && *fragment <= index && is_rigid(pose)
        };
        let rules = [
            (
                path.iter().all(|step| step.keyframe < keyframes.len() && is_rigid(&step.pose)),
                "its path is impossible",
            ),
            (
                kept.iter().all(|kept| {
                    kept.step < path.len()
                        && kept.repeats <= super::MAX_REPEATS
                        && is_possible(&kept.calibration)
                        && is_rigid(&kept.later_from_now)
                }),
                "a kept frame is impossible",
            ),
            (
                keyframes.iter().enumerate().all(|(index, one)| {
                    is_placed((index, (&one.fragment, &one.pose)))
                        && one.parent < Some(index)
                        && one.kept < kept.len()
                }),
                "a keyframe is impossible",
            ),
            (
                [graph.poses.len(), graph.fragments.len()] == [keyframes.len(); 2]
                    && graph.fragments.iter().zip(&graph.poses).enumerate().all(is_placed)
                    && solution
                        .iter()
                        .flatten()
                        .map(|(fragment, pose)| (fragment, pose))
                        .enumerate()
                        .all(is_placed)
                    && graph
                        .tracked
                        .iter()
                        .chain(&graph.links)
                        .all(|edge| is_pair(&edge.ends) && is_rigid(&edge.first_from_second))
                    && links.iter().chain(loops).all(is_pair),
                "its pose graph is impossible",
            ),
        ];
        rules.iter().try_for_each(|&(holds, problem)| if holds { Ok(()) } else { Err(problem) })?;
        self.sketches = keyframes.iter().map(|_| Blob::default()).collect();
        Ok(self)
    }

    pub fn places(&self) -> Result<Places> {
        let mut places = Places::default();
        for blob in &self.sketches {
            let sketch = Sketch::from_bytes(&blob.bytes()?)
                .ok_or_else(|| Error::Thread("a keyframe cannot be read".into()))?;
            places.add(&sketch, blob.clone());
        }
        Ok(places)
    }
}

impl Mapping {
    pub fn saved(&mut self) -> SavedMapping {
        self.closer.catch_up();
        let graph = locked(&self.closer.knowledge.graph).clone();
        // Some of the graph's links may not have been heard of yet.
        let record =
            Record { links: graph.links.iter().map(|edge| edge.ends).collect(), ..self.record.clone() };
        SavedMapping { record, graph, sketches: locked(&self.closer.knowledge.places).sketches.clone() }
    }
}

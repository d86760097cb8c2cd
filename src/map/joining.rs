//! Putting saved maps side by side, and finding the links that make one of them.

use nalgebra::Vector3;

use super::appearance::Appearance;
use super::atlas::{KeptFrame, Keyframe, Step, change_of_view};
use super::edge::Edge;
use super::graph::Graph;
use super::gravity::Gravity;
use super::journal::Entry;
use super::linking::{JOINING_LANDMARKS, LINK_SIGMA_SCALE, confirms, edge_of};
use super::places::{FEW_LANDMARKS, Places};
use super::recognise::{Link, Recogniser};
use super::rigid::best_motion;
use super::state::SavedMap;
use crate::geometry::Pose;
use crate::progress::reached;
use crate::{Error, Result};

/// Each keyframe is tried against this many of the other fragments' that look most like it.
const TRIES: usize = 3;
/// A join is ambiguous if another way to make it has this share of its support.
const RIVAL_SHARE: f64 = 0.5;
/// A link by shape alone counts as this many landmarks.
const SHAPE_LANDMARKS: usize = 10;
/// Picked points must fit each other this well, and spread this far in two directions.
const MAX_PICK_ERROR_M: f64 = 0.2;
const MIN_PICK_SPREAD_M: f64 = 0.05;
/// A picked join is checked between keyframes whose views differ by less than this many radians, and a link may
/// correct it by as much as the second.
const MAX_PICKED_CHANGE: f64 = 0.9;
const MAX_PICKED_CORRECTION: f64 = 0.2;
/// Scales the sigmas of an edge that rests on clicks alone.
const PICKED_SIGMA_SCALE: f64 = 6.0;

/// The same three places in two fragments, each in its fragment's own world.
#[derive(Clone, Debug, PartialEq)]
pub struct PickedJoin {
    pub fragments: [usize; 2],
    pub points: [[Vector3<f32>; 3]; 2],
}

impl SavedMap {
    /// Adds the fragments of `other` after this map's own.
    pub fn append(&mut self, other: Self) {
        let atlas = &mut self.state.atlas;
        let keyframes = atlas.keyframes.len();
        let steps = atlas.path.len();
        let kept = atlas.kept.len();
        let added = other.state.atlas;
        atlas
            .path
            .extend(added.path.into_iter().map(|step| Step { keyframe: step.keyframe + keyframes, ..step }));
        atlas
            .kept
            .extend(added.kept.into_iter().map(|frame| KeptFrame { step: frame.step + steps, ..frame }));
        atlas.keyframes.extend(added.keyframes.into_iter().map(|keyframe| Keyframe {
            fragment: keyframe.fragment + keyframes,
            parent: keyframe.parent.map(|parent| parent + keyframes),
            kept: keyframe.kept + kept,
            ..keyframe
        }));
        let later = |entry: Entry| Entry { step: entry.step.map(|step| step + steps), ..entry };
        self.state.journal.entries.extend(other.state.journal.entries.into_iter().map(later));
        let shifted = |ends: [usize; 2]| ends.map(|end| end + keyframes);
        self.state.links.all.extend(other.state.links.all.into_iter().map(shifted));
        self.state.links.loops.extend(other.state.links.loops.into_iter().map(shifted));
        self.state.solution = None;

        let graph = &mut self.graph;
        let edges =
            |edges: Vec<Edge>| edges.into_iter().map(|edge| Edge { ends: shifted(edge.ends), ..edge });
        graph.poses.extend(other.graph.poses);
        graph.fragments.extend(other.graph.fragments.iter().map(|fragment| fragment + keyframes));
        graph.tracked.extend(edges(other.graph.tracked));
        graph.links.extend(edges(other.graph.links));
        graph.given.extend(edges(other.graph.given));
        graph.gravity.extend(
            other.graph.gravity.into_iter().map(|own| Gravity { keyframe: own.keyframe + keyframes, ..own }),
        );
        graph.is_unsettled = true;
        self.appearances.extend(other.appearances);
    }
}

pub struct Joiner<'a> {
    pub graph: &'a mut Graph,
    pub places: &'a Places,
    pub recogniser: &'a mut Recogniser,
}

/// A link between two fragments, and how many landmarks it rests on.
struct Candidate {
    edge: Edge,
    support: usize,
}

impl Joiner<'_> {
    /// Joins all the fragments that overlap beyond doubt.
    pub fn join_overlapping(&mut self) -> Result<()> {
        let mut candidates = Vec::new();
        let count = self.graph.poses.len();
        let first_apart = self.graph.fragments.iter().position(|&fragment| fragment != 0).unwrap_or(count);
        for own in first_apart..count {
            reached(own - first_apart, count - first_apart)?;
            let appearance = self.places.appearance(own)?;
            let has_few = appearance.landmarks.len() < FEW_LANDMARKS;
            let mut alike = if has_few {
                self.places.by_shape(&appearance)
            } else {
                self.places.by_landmarks(&appearance)?
            };
            alike.retain(|&other| other < own && self.graph.fragments[other] != self.graph.fragments[own]);
            for other in alike.into_iter().take(TRIES) {
                candidates.extend(self.candidate(
                    [other, own],
                    &appearance,
                    has_few.then_some(Pose::identity()),
                )?);
            }
        }
        while let Some(best) = self.best_supported(&candidates) {
            self.graph.join(candidates.swap_remove(best).edge);
        }
        self.add_links(candidates);
        Ok(())
    }

    fn candidate(
        &mut self,
        ends: [usize; 2],
        second: &Appearance,
        guess: Option<Pose>,
    ) -> Result<Option<Candidate>> {
        let first = self.places.appearance(ends[0])?;
        let Some(link) = self.recogniser.link(&first, second, guess)?.filter(Link::is_sound) else {
            return Ok(None);
        };
        let edge = Edge { sigma_scale: LINK_SIGMA_SCALE, ..edge_of(ends, &link, second) };
        Ok(Some(Candidate { edge, support: link.pairs.len().max(SHAPE_LANDMARKS) }))
    }

    /// The candidate between two fragments that the most others agree with, if that is proof and has no rival.
    fn best_supported(&self, candidates: &[Candidate]) -> Option<usize> {
        let graph = &*self.graph;
        let between = |candidate: &Candidate| {
            let [first, second] = candidate.edge.ends.map(|end| graph.fragments[end]);
            [first.min(second), first.max(second)]
        };
        let agree = |a: &Candidate, b: &Candidate| confirms(graph, &a.edge, &b.edge);
        let support_of = |own: &Candidate| {
            candidates.iter().filter(|other| agree(own, other)).map(|other| other.support).sum()
        };
        let supports: Vec<usize> = candidates.iter().map(support_of).collect();
        let is_proven = |&index: &usize| {
            let own = &candidates[index];
            let [first, second] = between(own);
            // Drift makes far links differ a little, so a rival is one that puts the fragments quite otherwise.
            let is_rival = |(other, support): (&Candidate, &usize)| {
                between(other) == between(own)
                    && *support as f64 > RIVAL_SHARE * supports[index] as f64
                    && differ(graph, own, other)
            };
            first != second
                && supports[index] >= JOINING_LANDMARKS
                && !candidates.iter().zip(&supports).any(is_rival)
        };
        (0..candidates.len())
            .filter(is_proven)
            .max_by_key(|&index| (supports[index], candidates[index].support))
    }

    /// Offers the graph the links within what is now one fragment, the best first. It rejects those that cannot be.
    fn add_links(&mut self, mut candidates: Vec<Candidate>) {
        candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.support));
        for Candidate { edge, .. } in candidates {
            if self.graph.fragments[edge.ends[0]] == self.graph.fragments[edge.ends[1]] {
                self.graph.link(edge);
            }
        }
    }

    /// Joins two fragments where the user says, and then wherever their images agree on something near that.
    /// `keyframes` have the poses that the points were picked with.
    pub fn join_picked(&mut self, picked: &PickedJoin, keyframes: &[Keyframe]) -> Result<()> {
        let first_from_second = picked_motion(picked).map_err(|problem| Error::Setting(problem.into()))?;
        let members = |side: usize| {
            (0..keyframes.len()).filter(move |&index| keyframes[index].fragment == picked.fragments[side])
        };
        let pose_of = |index: usize| {
            let is_second = keyframes[index].fragment == picked.fragments[1];
            if is_second { first_from_second * keyframes[index].pose } else { keyframes[index].pose }
        };
        let mut guesses = Vec::new();
        for own in members(1) {
            let guess = |other: usize| {
                let ends = [own.min(other), own.max(other)];
                let edge =
                    Edge::new(ends, pose_of(ends[0]).inv_mul(&pose_of(ends[1])), keyframes[ends[1]].depth_m);
                (change_of_view(&edge.first_from_second, edge.depth_m), edge)
            };
            guesses.extend(members(0).map(guess).min_by(|a, b| a.0.total_cmp(&b.0)));
        }
        guesses.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut candidates = Vec::new();
        for (done, (_, guess)) in
            guesses.iter().take_while(|(change, _)| *change < MAX_PICKED_CHANGE).enumerate()
        {
            reached(done, guesses.len())?;
            let second = self.places.appearance(guess.ends[1])?;
            let is_near = |found: &Candidate| {
                change_of_view(&guess.first_from_second.inv_mul(&found.edge.first_from_second), guess.depth_m)
                    < MAX_PICKED_CORRECTION
            };
            candidates
                .extend(self.candidate(guess.ends, &second, Some(guess.first_from_second))?.filter(is_near));
        }
        if let Some(best) = (0..candidates.len()).max_by_key(|&index| candidates[index].support) {
            self.graph.join(candidates.swap_remove(best).edge);
            self.add_links(candidates);
        } else if let Some((_, guess)) = guesses.into_iter().next() {
            self.graph.join(Edge { sigma_scale: PICKED_SIGMA_SCALE, ..guess });
        }
        Ok(())
    }
}

/// Whether two links between the same fragments put the second's keyframe in clearly different places.
fn differ(graph: &Graph, own: &Candidate, other: &Candidate) -> bool {
    const CLEAR_CHANGE: f64 = 0.25;
    let is_same_way = graph.fragments[own.edge.ends[0]] == graph.fragments[other.edge.ends[0]];
    let offset = if is_same_way { graph.offset(&own.edge) } else { graph.offset(&own.edge).inverse() };
    let pose = graph.poses[other.edge.ends[1]];
    change_of_view(&(offset * pose).inv_mul(&(graph.offset(&other.edge) * pose)), other.edge.depth_m)
        > CLEAR_CHANGE
}

fn picked_motion(PickedJoin { points: [first, second], .. }: &PickedJoin) -> Result<Pose, &'static str> {
    const IN_LINE: &str = "the three points are nearly in a line. Pick ones that make a wide triangle";
    let pairs: Vec<[Vector3<f64>; 2]> = first.iter().zip(second).map(|(a, b)| [a.cast(), b.cast()]).collect();
    let sides = [1, 2].map(|corner| pairs[corner][0] - pairs[0][0]);
    let height_m = sides[0].cross(&sides[1]).norm()
        / sides[0].norm().max(sides[1].norm()).max((sides[1] - sides[0]).norm());
    if height_m.is_nan() || height_m < MIN_PICK_SPREAD_M {
        return Err(IN_LINE);
    }
    let motion = best_motion(&pairs).ok_or(IN_LINE)?.first_from_second;
    if pairs.iter().any(|[a, b]| (motion.transform_point(&(*b).into()).coords - a).norm() > MAX_PICK_ERROR_M)
    {
        return Err(
            "the points are not equally far apart in the two scans. Pick the same three, in the same order",
        );
    }
    Ok(motion)
}

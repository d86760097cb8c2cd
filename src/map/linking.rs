//! The mapping thread's work: adding a keyframe to the graph, with links to the keyframes that show the same place.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use nalgebra::Matrix6;

use super::appearance::Appearance;
use super::atlas::change_of_view;
use super::edge::Edge;
use super::graph::{Disputes, Graph, Linked, Solved};
use super::places::{FEW_LANDMARKS, Places};
use super::recognise::{Link, Recogniser};
use super::rivals::Claim;
use crate::Result;
use crate::config::{Settings, UsePoses};
use crate::geometry::Pose;
use crate::geometry::estimate::Estimate;
use crate::gpu::Gpu;
use crate::odometry::Observation;
use crate::store::Store;
use crate::threads::{locked, side_by_side};

/// This many keyframes just before a new one are tied to it by tracking already.
const RECENT_KEYFRAMES: usize = 4;
/// Only this many of the keyframes that look most like a new one are considered.
const MAX_ALIKE: usize = 12;
/// A link to a keyframe that is more edges away than this closes a loop.
const NEAR_HOPS: usize = 8;
/// Where two keyframes' own images put them this far from the tracker, as a share of the depth, the tracker has
/// slipped onto an older part of the model.
const SLIP: f64 = 0.04;
/// Scales the sigmas of a tracked motion that the keyframes' own images cannot confirm.
const UNCONFIRMED_SIGMA_SCALE: f64 = 3.0;
/// Scales the sigmas of a link, which rests on two views where tracking rests on the whole model.
pub const LINK_SIGMA_SCALE: f64 = 2.0;
/// Nothing contradicts a wrong join of two fragments, so it takes this many landmarks.
pub const JOINING_LANDMARKS: usize = 40;
/// With fewer landmarks, a join takes two links that agree to within this many sigmas.
const JOINS_AGREE_SIGMAS: f64 = 4.0;
const MAX_UNCONFIRMED_JOINS: usize = 16;
/// An edge keeps about this many of its link's landmarks at most.
const MAX_EDGE_LANDMARKS: usize = 40;
/// A given step has its own covariance, so the usual sigmas are scaled down to a floor under that.
const GIVEN_SIGMA_SCALE: f64 = 0.1;

/// How the camera came from one keyframe to a new one.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub parent: usize,
    /// The parent from the new keyframe.
    pub motion: Pose,
    /// How far the camera may have slid on the way, if any frame was uncertain.
    pub slide: Option<Matrix6<f64>>,
    /// The same motion by the given poses.
    pub given: Option<Estimate>,
}

/// How a new keyframe is tied to the graph.
#[derive(Clone)]
pub enum Attachment {
    /// It starts a fragment at this pose.
    StartsFragment(Pose),
    Tracked(Box<Arrival>),
}

/// What one keyframe added to the graph.
#[derive(Clone, Default)]
pub struct Outcome {
    pub links: Vec<[usize; 2]>,
    /// Earlier links that these have overruled.
    pub removed: Vec<[usize; 2]>,
    /// The first of the links that closed a loop.
    pub closed_loop: Option<[usize; 2]>,
    /// How many look-alikes in its own fragment the graph could not agree with.
    pub rejected: usize,
    /// The graph's new solution, if a link moved the keyframes.
    pub solution: Option<Vec<Solved>>,
    /// Why the keyframe could not be compared with others, if it could not.
    pub failure: Option<String>,
}

pub struct Linker {
    recogniser: Recogniser,
    places: Arc<Mutex<Places>>,
    store: Store,
    closes_loops: bool,
    uses_features: bool,
    /// Links between two fragments that wait for a second one to confirm them, the newest first.
    unconfirmed_joins: VecDeque<Edge>,
    disputes: Disputes,
}

/// The edge that a link measures. `second` is the appearance of its later end.
pub fn edge_of(ends: [usize; 2], link: &Link, second: &Appearance) -> Edge {
    let mut landmarks = Vec::new();
    // A colour camera that was only estimated puts landmarks well enough to find a link, but not to refine it.
    if !second.thumbnail.colour_is_estimated {
        for pair in link.pairs.iter().step_by(link.pairs.len().div_ceil(MAX_EDGE_LANDMARKS).max(1)) {
            landmarks.push(pair.map(|point| point.cast().into()));
        }
    }
    let depth_m = second.thumbnail.usual_depth_m();
    Edge { landmarks, ..Edge::new(ends, link.key_from_view, depth_m) }
}

/// The edge for a motion that only tracking has measured.
fn unconfirmed_edge(own: usize, arrival: &Arrival, second: &Appearance) -> Edge {
    Edge {
        sigma_scale: UNCONFIRMED_SIGMA_SCALE,
        covariance: arrival.slide.map(Box::new),
        ..Edge::new([arrival.parent, own], arrival.motion, second.thumbnail.usual_depth_m())
    }
}

/// Adds the keyframe at the end of the `tracked` edge, with the given step to it.
fn extend(graph: &mut Graph, tracked: Edge, arrival: &Arrival) {
    if let Some(given) = arrival.given {
        graph.given.push(Edge {
            sigma_scale: GIVEN_SIGMA_SCALE,
            covariance: Some(Box::new(given.covariance)),
            ..Edge::new(tracked.ends, given.pose, 0.0)
        });
    }
    graph.extend(tracked);
}

/// Returns the keyframes that look like a new one, most alike first, and adds that to the places.
fn look_up_and_add(places: &Mutex<Places>, store: &Store, appearance: &Appearance) -> Result<Vec<usize>> {
    let alike = if appearance.landmarks.len() < FEW_LANDMARKS {
        locked(places).by_shape(appearance)
    } else {
        locked(places).by_landmarks(appearance)?
    };
    locked(places).add(appearance, store.put(appearance.to_bytes()));
    Ok(alike)
}

/// Whether `edge` joins the same two fragments as `earlier`, and in about the same way.
pub fn confirms(graph: &Graph, earlier: &Edge, edge: &Edge) -> bool {
    let fragments = |edge: &Edge| edge.ends.map(|end| graph.fragments[end]);
    let [first, second] = fragments(edge);
    let first_from_second = if fragments(earlier) == [first, second] {
        graph.offset(earlier)
    } else if fragments(earlier) == [second, first] {
        graph.offset(earlier).inverse()
    } else {
        return false;
    };
    let mut poses = graph.poses.clone();
    poses[edge.ends[1]] = first_from_second * poses[edge.ends[1]];
    let sigmas = edge.sigmas(&poses);
    sigmas.shift < JOINS_AGREE_SIGMAS && sigmas.turn < JOINS_AGREE_SIGMAS
}

impl Linker {
    pub fn new(gpu: Gpu, settings: &Settings, store: &Store, places: Arc<Mutex<Places>>) -> Self {
        Self {
            recogniser: Recogniser::new(gpu, settings),
            places,
            store: store.clone(),
            closes_loops: settings.mapping.loop_closure && settings.source.use_poses != UsePoses::Fixed,
            uses_features: settings.features.enabled,
            unconfirmed_joins: VecDeque::new(),
            disputes: Disputes::default(),
        }
    }

    pub fn appearance(&mut self, observation: &Observation) -> Result<Appearance> {
        self.recogniser.appearance(observation)
    }

    pub fn add(
        &mut self,
        graph: &mut Graph,
        appearance: &Appearance,
        attachment: &Attachment,
    ) -> Result<Outcome> {
        let own = graph.poses.len();
        let places = self.places.clone();
        let store = self.store.clone();
        let look_up = || look_up_and_add(&places, &store, appearance);
        let alike = match attachment {
            Attachment::StartsFragment(pose) => {
                graph.start_fragment(*pose);
                look_up()?
            }
            Attachment::Tracked(arrival) => {
                let of_parent = locked(&places).appearance(arrival.parent)?;
                let (alike, edge) =
                    side_by_side(look_up, || self.tracked_edge(own, arrival, &of_parent, appearance))?;
                extend(graph, edge, arrival);
                alike
            }
        };

        let near = graph.around(own, NEAR_HOPS);
        let mut outcome = Outcome::default();
        let mut has_moved = false;
        for (other, link) in self.unrivalled_links(graph, appearance, &alike, &near)? {
            let is_joined = graph.fragments[other] == graph.fragments[own];
            let edge = Edge { sigma_scale: LINK_SIGMA_SCALE, ..edge_of([other, own], &link, appearance) };
            let linked = if is_joined {
                self.link(graph, edge, &mut outcome)
            } else {
                self.join(graph, edge, link.pairs.len())
            };
            if linked == Linked::Rejected {
                continue;
            }
            outcome.links.push([other, own]);
            if is_joined && !near.contains(&other) && outcome.closed_loop.is_none() {
                outcome.closed_loop = Some([other, own]);
            }
            has_moved |= linked == Linked::Moved;
        }
        if has_moved {
            outcome.solution = Some(graph.bundle_adjusted());
        }
        Ok(outcome)
    }

    /// The sound links from the newest keyframe to those that are `alike`, less those that a second place disputes.
    /// A keyframe that is `near` is no second place: it says where tracking has the camera, drift included.
    fn unrivalled_links(
        &mut self,
        graph: &Graph,
        appearance: &Appearance,
        alike: &[usize],
        near: &HashSet<usize>,
    ) -> Result<Vec<(usize, Link)>> {
        let own = graph.poses.len() - 1;
        let mut links = Vec::new();
        for other in self.worth_trying(graph, alike, near) {
            let is_joined = graph.fragments[other] == graph.fragments[own];
            let guess = match (appearance.landmarks.len() < FEW_LANDMARKS, is_joined) {
                (false, _) => None,
                (true, true) => Some(graph.poses[other].inv_mul(&graph.poses[own])),
                (true, false) => Some(Pose::identity()),
            };
            let key = locked(&self.places).appearance(other)?;
            links.extend(self.sound_link(&key, appearance, guess)?.map(|link| (other, link)));
        }
        let claim =
            |(other, link): &(usize, Link)| Claim::of(link, graph.fragments[*other], &graph.poses[*other]);
        let far: Vec<Claim> = links.iter().filter(|(other, _)| !near.contains(other)).map(claim).collect();
        let depth_m = appearance.thumbnail.usual_depth_m();
        links.retain(|link| near.contains(&link.0) || claim(link).is_unrivalled(&far, depth_m));
        Ok(links)
    }

    /// Offers the graph a link within a fragment. One that it rejects may yet overrule earlier links.
    fn link(&mut self, graph: &mut Graph, edge: Edge, outcome: &mut Outcome) -> Linked {
        let ends = edge.ends;
        let linked = graph.link(edge.clone());
        if linked != Linked::Rejected {
            return linked;
        }
        let Some(overruled) = self.disputes.appeal(graph, edge) else {
            outcome.rejected += 1;
            return Linked::Rejected;
        };
        outcome.links.extend(overruled.added.into_iter().filter(|added| *added != ends));
        outcome.removed.extend(overruled.removed);
        Linked::Moved
    }

    /// After a failure, adds whatever is missing of keyframe `own`, from tracking alone. The graph and the places
    /// then still match the scanner's keyframes, so the scan can go on and be saved.
    pub fn add_unlinked(
        &mut self,
        graph: &mut Graph,
        own: usize,
        observation: &Observation,
        attachment: &Attachment,
    ) {
        let appearance = Appearance { thumbnail: observation.thumbnail.clone(), landmarks: Vec::new() };
        let mut places = locked(&self.places);
        if places.stored().len() == own {
            places.add(&appearance, self.store.put(appearance.to_bytes()));
        }
        if graph.poses.len() == own {
            match attachment {
                Attachment::StartsFragment(pose) => graph.start_fragment(*pose),
                Attachment::Tracked(arrival) => {
                    extend(graph, unconfirmed_edge(own, arrival, &appearance), arrival)
                }
            }
        }
    }

    fn sound_link(
        &mut self,
        key: &Appearance,
        appearance: &Appearance,
        guess: Option<Pose>,
    ) -> Result<Option<Link>> {
        Ok(self.recogniser.link(key, appearance, guess)?.filter(Link::is_sound))
    }

    /// The edge for a tracked motion, checked against the two keyframes' own images where that can be done.
    fn tracked_edge(
        &mut self,
        own: usize,
        arrival: &Arrival,
        of_parent: &Appearance,
        appearance: &Appearance,
    ) -> Result<Edge> {
        let Arrival { parent, motion, .. } = *arrival;
        let depth_m = appearance.thumbnail.usual_depth_m();
        if self.closes_loops
            && let Some(link) = self.sound_link(of_parent, appearance, Some(motion))?
        {
            let ends = [parent, own];
            let has_slipped = change_of_view(&motion.inv_mul(&link.key_from_view), depth_m) > SLIP;
            if !has_slipped {
                // Tracking rests on the whole model, and is far more exact than two views' landmarks are. Over the
                // hundreds of keyframes of a flat, their errors would add up to decimetres.
                return Ok(Edge::new(ends, motion, depth_m));
            }
            // Two views of a corridor or a plain wall fit at any distance, so shape alone may overrule tracking only
            // where shape is all that the camera gives.
            let has_only_shape = !self.uses_features || !appearance.thumbnail.has_colour();
            if arrival.given.is_none() && (link.has_landmarks() || has_only_shape) {
                return Ok(edge_of(ends, &link, appearance));
            }
        }
        Ok(unconfirmed_edge(own, arrival, appearance))
    }

    /// Of the keyframes that are `alike`: the best two far ones, the best `near` one, and the best two of other
    /// fragments.
    fn worth_trying(&self, graph: &Graph, alike: &[usize], near: &HashSet<usize>) -> Vec<usize> {
        let own = graph.poses.len() - 1;
        let is_joined = |other: usize| graph.fragments[other] == graph.fragments[own];
        let is_recent = |other: usize| is_joined(other) && other + RECENT_KEYFRAMES >= own;
        let best = alike.iter().copied().filter(|&other| !is_recent(other)).take(MAX_ALIKE);
        let (joined, apart): (Vec<usize>, Vec<usize>) = best.partition(|&other| is_joined(other));
        let mut chosen = Vec::new();
        if self.closes_loops {
            chosen.extend(joined.iter().filter(|other| !near.contains(other)).take(2));
            chosen.extend(joined.iter().filter(|other| near.contains(other)).take(1));
        }
        chosen.extend(apart.iter().take(2));
        chosen
    }

    /// Joins the fragments at the ends of `edge`, which rests on so many `landmarks`, if that is proof enough.
    fn join(&mut self, graph: &mut Graph, edge: Edge, landmarks: usize) -> Linked {
        let is_proven = landmarks >= JOINING_LANDMARKS
            || self.unconfirmed_joins.iter().any(|earlier| confirms(graph, earlier, &edge));
        if !is_proven {
            self.unconfirmed_joins.push_front(edge);
            self.unconfirmed_joins.truncate(MAX_UNCONFIRMED_JOINS);
            return Linked::Rejected;
        }
        graph.join(edge);
        Linked::Moved
    }
}

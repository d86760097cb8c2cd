//! The mapping thread: it sketches each keyframe, looks for the places that it shows, and keeps the graph.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::atlas::{Solution, change_of_view};
use super::edge::Edge;
use super::graph::{Graph, Linked};
use super::places::{FEW_LANDMARKS, Places};
use super::recognise::Recogniser;
use super::sketch::{Sighting, Sketch};
use crate::config::Settings;
use crate::geometry::Pose;
use crate::gpu::Gpu;
use crate::store::Store;
use crate::threads::{Worker, guarded, locked};
use crate::{Error, Result};

const MAX_PENDING: usize = 8;
/// With more keyframes than this unanswered, a recording waits for the first, due or not.
const MAX_UNANSWERED: usize = 4;
/// The keyframes just before a new one are tied to it by tracking already.
const RECENT_KEYFRAMES: usize = 4;
/// A link to a keyframe that is more edges away than this closes a loop.
const NEAR_HOPS: usize = 8;
/// Where two keyframes' own images put them this far from the tracker, as a share of the depth, the tracker has
/// slipped onto an older part of the model.
const SLIP: f64 = 0.04;
/// Scales the sigmas of a tracked motion that the keyframes' own images cannot confirm.
const UNCONFIRMED_DOUBT: f64 = 3.0;
/// The same for a link, which rests on two views where tracking rests on the whole model.
const LINK_DOUBT: f64 = 2.0;
/// Nothing contradicts a wrong join, so it takes this many landmarks, or two links that agree this well.
const JOINING_LANDMARKS: usize = 40;
const JOINS_AGREE_SIGMAS: f64 = 4.0;

pub enum Origin {
    /// It starts a fragment at this pose.
    Start(Pose),
    /// A keyframe, and that keyframe from this one.
    Parent(usize, Pose),
}

#[derive(Default)]
pub struct Outcome {
    /// New links that closed a loop.
    pub loops: Vec<[usize; 2]>,
    /// All new links.
    pub links: Vec<[usize; 2]>,
    pub refused: usize,
    /// If a link moved the keyframes.
    pub solution: Option<Solution>,
}

/// What the thread builds up. The scanner reads it too.
#[derive(Default)]
pub struct Knowledge {
    pub places: Mutex<Places>,
    pub graph: Mutex<Graph>,
}

pub struct Closer {
    pub knowledge: Arc<Knowledge>,
    jobs: Sender<(Sighting, Origin)>,
    replies: Receiver<Result<Outcome>>,
    /// Replies taken early, which are handed over in their turn.
    early: VecDeque<Result<Outcome>>,
    /// For each reply not yet handed over, the frame at which it is due.
    due: VecDeque<usize>,
    _worker: Worker,
}

fn stopped() -> Error {
    Error::Thread("the mapping thread has stopped. Export the scan, and start a new one".into())
}

impl Closer {
    pub fn start(gpu: &Gpu, settings: &Settings, store: &Store, knowledge: Knowledge) -> Result<Self> {
        let ((jobs, inbox), (outbox, replies)) = (bounded(MAX_PENDING), bounded(MAX_PENDING));
        let knowledge = Arc::new(knowledge);
        let mut work = Work {
            recogniser: Recogniser::new(gpu.sibling()?, settings),
            knowledge: knowledge.clone(),
            store: store.clone(),
            closes_loops: settings.mapping.loop_closure,
            unconfirmed_join: None,
        };
        let worker = Worker::spawn("mapping", move || {
            for (sighting, origin) in inbox {
                let outcome = guarded("mapping thread", || work.add(&sighting, origin));
                // After a failure its keyframes no longer match the scanner's.
                if (outcome.is_err(), outbox.send(outcome).is_err()) != (false, false) {
                    break;
                }
            }
        })?;
        Ok(Self { knowledge, jobs, replies, early: VecDeque::new(), due: VecDeque::new(), _worker: worker })
    }

    pub fn has_room(&self) -> bool {
        self.due.len() < MAX_PENDING
    }

    pub fn add(&mut self, sighting: Sighting, origin: Origin, due: usize) -> Result<()> {
        self.jobs.send((sighting, origin)).map_err(|_| stopped())?;
        self.due.push_back(due);
        Ok(())
    }

    /// Waits until every keyframe is in `knowledge`.
    pub fn catch_up(&mut self) {
        while self.early.len() < self.due.len() {
            self.early.push_back(self.replies.recv().unwrap_or_else(|_| Err(stopped())));
        }
    }

    /// With a frame number, waits for the next reply if it is due by then, so that results repeat exactly.
    /// Without, takes one only if it is ready.
    pub fn reply(&mut self, frame: Option<usize>) -> Result<Option<Outcome>> {
        let is_ready = !self.early.is_empty() || !self.replies.is_empty();
        let is_crowded = self.due.len() > MAX_UNANSWERED;
        if self.due.pop_front_if(|due| frame.map_or(is_ready, |frame| is_crowded || *due <= frame)).is_none()
        {
            return Ok(None);
        }
        self.early.pop_front().unwrap_or_else(|| self.replies.recv().map_err(|_| stopped())?).map(Some)
    }
}

struct Work {
    recogniser: Recogniser,
    knowledge: Arc<Knowledge>,
    store: Store,
    closes_loops: bool,
    unconfirmed_join: Option<Edge>,
}

impl Work {
    fn add(&mut self, sighting: &Sighting, origin: Origin) -> Result<Outcome> {
        let (sketch, knowledge) = (self.recogniser.sketch(sighting)?, self.knowledge.clone());
        let (graph, places) = (&mut *locked(&knowledge.graph), &knowledge.places);
        let (own, mut outcome) = (graph.poses.len(), Outcome::default());
        let by_shape = sketch.landmarks.len() < FEW_LANDMARKS;
        let alike =
            if by_shape { locked(places).by_shape(&sketch) } else { locked(places).by_landmarks(&sketch) };
        locked(places).add(&sketch, self.store.put(sketch.to_bytes()));
        match origin {
            Origin::Start(pose) => graph.start_fragment(pose),
            Origin::Parent(parent, motion) => {
                graph.extend(self.tracked_edge([parent, own], motion, &sketch)?)
            }
        }

        let (near, mut moved) = (graph.around(own, NEAR_HOPS), false);
        for other in self.worth_trying(graph, &alike, |keyframe| near.contains(&keyframe)) {
            let (key, is_joined) =
                (locked(places).sketch(other)?, graph.fragments[other] == graph.fragments[own]);
            let guess =
                if is_joined { graph.poses[other].inv_mul(&graph.poses[own]) } else { Pose::identity() };
            let link = self.recogniser.link(&key, &sketch, by_shape.then_some(guess))?;
            let Some(link) = link.filter(|link| link.is_sound()) else { continue };
            let edge = Edge { doubt: LINK_DOUBT, ..Edge::new([other, own], &link, &sketch) };
            let linked = if is_joined { graph.link(edge) } else { self.join(graph, edge, link.pairs.len()) };
            if linked != Linked::Refused {
                outcome.links.push([other, own]);
                outcome.loops.extend(
                    (is_joined && !near.contains(&other) && outcome.loops.is_empty()).then_some([other, own]),
                );
            }
            outcome.refused += usize::from(is_joined && linked == Linked::Refused);
            moved |= linked == Linked::Moved;
        }
        Ok(Outcome { solution: moved.then(|| graph.bundle_adjusted()), ..outcome })
    }

    fn tracked_edge(&mut self, ends: [usize; 2], motion: Pose, sketch: &Sketch) -> Result<Edge> {
        let depth_m = sketch.thumbnail.usual_depth_m();
        let plain = Edge {
            ends,
            first_from_second: motion,
            depth_m,
            doubt: UNCONFIRMED_DOUBT,
            landmarks: Vec::new(),
        };
        if !self.closes_loops {
            return Ok(plain);
        }
        let parent = locked(&self.knowledge.places).sketch(ends[0])?;
        let link = self.recogniser.link(&parent, sketch, Some(motion))?;
        let Some(link) = link.filter(|link| link.is_sound()) else { return Ok(plain) };
        let slipped = change_of_view(&motion.inv_mul(&link.key_from_view), depth_m) > SLIP;
        Ok(Edge {
            first_from_second: if slipped { link.key_from_view } else { motion },
            ..Edge::new(ends, &link, sketch)
        })
    }

    /// The best two far keyframes, the best near one, and the best two of other fragments.
    fn worth_trying(&self, graph: &Graph, alike: &[usize], is_near: impl Fn(usize) -> bool) -> Vec<usize> {
        let own = graph.poses.len() - 1;
        let is_joined = |other: &usize| graph.fragments[*other] == graph.fragments[own];
        let best = || {
            alike.iter().copied().filter(|other| !is_joined(other) || other + RECENT_KEYFRAMES < own).take(12)
        };
        let older = || best().filter(|other| self.closes_loops && is_joined(other));
        let (far, near) = (older().filter(|&other| !is_near(other)), older().filter(|&other| is_near(other)));
        far.take(2).chain(near.take(1)).chain(best().filter(|other| !is_joined(other)).take(2)).collect()
    }

    fn join(&mut self, graph: &mut Graph, edge: Edge, landmarks: usize) -> Linked {
        let confirms = |earlier: &Edge| {
            let mut poses = graph.poses.clone();
            poses[edge.ends[1]] = graph.offset(earlier) * poses[edge.ends[1]];
            let same_fragments =
                earlier.ends.map(|end| graph.fragments[end]) == edge.ends.map(|end| graph.fragments[end]);
            same_fragments && edge.sigmas(&poses).iter().all(|&sigmas| sigmas < JOINS_AGREE_SIGMAS)
        };
        if landmarks < JOINING_LANDMARKS && !self.unconfirmed_join.as_ref().is_some_and(confirms) {
            self.unconfirmed_join = Some(edge);
            return Linked::Refused;
        }
        graph.join(edge);
        Linked::Moved
    }
}

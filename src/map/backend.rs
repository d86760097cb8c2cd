//! The mapping thread, as the scanner thread sees it: keyframes go in, and an outcome for each comes back in order.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::graph::Graph;
use super::gravity::Gravity;
use super::linking::{Attachment, Linker, Outcome};
use super::places::Places;
use crate::config::Settings;
use crate::gpu::Gpu;
use crate::odometry::Observation;
use crate::store::Store;
use crate::threads::{Worker, guarded, locked};
use crate::{Error, Result};

/// No keyframe is made while this many outcomes have not been taken.
const MAX_PENDING: usize = 8;
/// With more outcomes than this not taken, a repeatable scan waits for the first, due or not.
const MAX_UNANSWERED: usize = 4;

/// Which outcomes to wait for.
#[derive(Clone, Copy)]
pub enum Wait {
    /// Take one only if it is ready.
    ForNone,
    /// Take exactly those that are due by this frame, so that results repeat.
    ForThoseDueBy(usize),
}

pub struct Backend {
    graph: Arc<Mutex<Graph>>,
    places: Arc<Mutex<Places>>,
    keyframes: Sender<(Observation, Attachment, Option<Gravity>)>,
    outcomes: Receiver<Outcome>,
    /// Outcomes that were received early, and are handed over in their turn.
    early: VecDeque<Result<Outcome>>,
    /// For each outcome that has not been handed over, the frame at which it is due.
    due: VecDeque<usize>,
    _worker: Worker,
}

fn stopped() -> Error {
    Error::Thread("the mapping thread has stopped. Export the scan, and start a new one".into())
}

impl Backend {
    pub fn start(
        gpu: &Gpu,
        settings: &Settings,
        store: &Store,
        graph: Graph,
        places: Places,
    ) -> Result<Self> {
        let (keyframes, inbox) = bounded(MAX_PENDING);
        let (outbox, outcomes) = bounded(MAX_PENDING);
        let graph = Arc::new(Mutex::new(graph));
        let places = Arc::new(Mutex::new(places));
        let mut linker = Linker::new(gpu.sibling()?, settings, store, places.clone());
        let thread_graph = graph.clone();
        let worker = Worker::spawn_helper("mapping", move || {
            for (observation, attachment, gravity) in inbox {
                let own = locked(&thread_graph).poses.len();
                let linked = guarded("mapping thread", || {
                    let appearance = linker.appearance(&observation)?;
                    linker.add(&mut locked(&thread_graph), &appearance, &attachment)
                });
                let outcome = linked.unwrap_or_else(|error| {
                    linker.add_unlinked(&mut locked(&thread_graph), own, &observation, &attachment);
                    Outcome { failure: Some(error.to_string()), ..Outcome::default() }
                });
                locked(&thread_graph).gravity.extend(gravity);
                if outbox.send(outcome).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self {
            graph,
            places,
            keyframes,
            outcomes,
            early: VecDeque::new(),
            due: VecDeque::new(),
            _worker: worker,
        })
    }

    /// The thread holds this lock while it works on a keyframe.
    pub fn graph(&self) -> &Mutex<Graph> {
        &self.graph
    }

    /// The thread holds this lock only briefly.
    pub fn places(&self) -> &Mutex<Places> {
        &self.places
    }

    pub fn has_room(&self) -> bool {
        self.due.len() < MAX_PENDING
    }

    /// Hands over a keyframe, whose outcome is `due` at that frame.
    pub fn add(
        &mut self,
        observation: Observation,
        attachment: Attachment,
        gravity: Option<Gravity>,
        due: usize,
    ) -> Result<()> {
        self.keyframes.send((observation, attachment, gravity)).map_err(|_| stopped())?;
        self.due.push_back(due);
        Ok(())
    }

    fn receive(&self) -> Result<Outcome> {
        self.outcomes.recv().map_err(|_| stopped())
    }

    /// Whether [`Self::catch_up`] would return at once.
    pub fn has_caught_up(&self) -> bool {
        self.early.len() + self.outcomes.len() >= self.due.len()
    }

    /// Waits until every keyframe is in the graph and the places.
    pub fn catch_up(&mut self) {
        while self.early.len() < self.due.len() {
            self.early.push_back(self.receive());
        }
    }

    /// The outcomes that [`Self::catch_up`] has received, and whose turn has not come.
    pub fn early_outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.early.iter().flatten()
    }

    /// The next keyframe's outcome, if it is time for it.
    pub fn outcome(&mut self, wait: Wait) -> Result<Option<Outcome>> {
        let Some(&due) = self.due.front() else { return Ok(None) };
        let is_time = match wait {
            Wait::ForNone => !self.early.is_empty() || !self.outcomes.is_empty(),
            Wait::ForThoseDueBy(frame) => due <= frame || self.due.len() > MAX_UNANSWERED,
        };
        if !is_time {
            return Ok(None);
        }
        self.due.pop_front();
        let outcome = self.early.pop_front().unwrap_or_else(|| self.receive())?;
        Ok(Some(outcome))
    }
}

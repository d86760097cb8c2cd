//! Taking a link out again. A link that was rejected is remembered, since it may be the graph that is wrong.

use std::collections::{HashSet, VecDeque};

use super::{Edge, Graph, Linked, MAX_SIGMAS, Measurements};

/// Only this many of the latest rejected links are remembered.
const MAX_REMEMBERED: usize = 24;
/// Rejected links overrule accepted ones if they come from this many more keyframes.
const MAJORITY: usize = 2;

#[derive(Default)]
pub struct Disputes {
    rejected: VecDeque<Edge>,
}

/// The ends of the links that have changed places.
#[derive(Debug, PartialEq)]
pub struct Overruled {
    pub added: Vec<[usize; 2]>,
    pub removed: Vec<[usize; 2]>,
}

/// The links of one keyframe rest on one view, so together they have one vote.
fn votes<'a>(links: impl IntoIterator<Item = &'a Edge>) -> usize {
    links.into_iter().map(|link| link.ends[1]).collect::<HashSet<usize>>().len()
}

/// The graph as tracking alone has it.
fn without_links(graph: &Graph) -> Graph {
    let fragments = (0..graph.poses.len()).collect();
    let mut bare = Graph { fragments, links: Vec::new(), is_unsettled: false, ..graph.clone() };
    for edge in &graph.tracked {
        let [parent, own] = edge.ends;
        bare.fragments[own] = bare.fragments[parent];
        bare.poses[own] = bare.poses[parent] * edge.first_from_second;
    }
    bare
}

/// The graph as it would be if `link` were right, with every other link and those that were `rejected` weighed by
/// how well they fit that. There is none if tracking itself contradicts the link.
fn supposing(graph: &Graph, link: &Edge, rejected: &VecDeque<Edge>) -> Option<Graph> {
    let is_apart =
        |graph: &Graph, edge: &Edge| graph.fragments[edge.ends[0]] != graph.fragments[edge.ends[1]];
    let mut trial = without_links(graph);
    if is_apart(&trial, link) {
        trial.join(link.clone());
    } else if trial.link(link.clone()) == Linked::Rejected {
        return None;
    }
    for other in graph.links.iter().chain(rejected).cloned() {
        if is_apart(&trial, &other) {
            trial.join(other);
        } else {
            trial.links.push(other);
        }
    }
    trial.poses = trial.solved(Some(link), Measurements::Motions);
    Some(trial)
}

impl Disputes {
    /// Considers a `link` that the graph has just rejected. If enough others that were rejected agree with it, they
    /// all go into the graph, in place of the links that contradict them.
    pub fn appeal(&mut self, graph: &mut Graph, link: Edge) -> Option<Overruled> {
        let overruled = self.overrule(graph, &link);
        if overruled.is_none() {
            self.rejected.push_front(link);
            self.rejected.truncate(MAX_REMEMBERED);
        }
        overruled
    }

    fn overrule(&mut self, graph: &mut Graph, link: &Edge) -> Option<Overruled> {
        if graph.links.is_empty() || votes(self.rejected.iter().chain([link])) <= MAJORITY {
            return None;
        }
        let trial = supposing(graph, link, &self.rejected)?;
        let fits = |edge: &Edge| edge.sigmas(&trial.poses).worst() <= MAX_SIGMAS;
        let breaks_tracking =
            graph.tracked.iter().any(|edge| !fits(edge) && edge.sigmas(&graph.poses).worst() <= MAX_SIGMAS);
        let (kept, removed): (Vec<Edge>, Vec<Edge>) = graph.links.iter().cloned().partition(fits);
        let added: Vec<Edge> =
            self.rejected.iter().chain([link]).filter(|edge| fits(edge)).cloned().collect();
        if breaks_tracking || removed.is_empty() || votes(&added) < votes(&removed) + MAJORITY {
            return None;
        }
        self.rejected.retain(|edge| !fits(edge));
        let ends = |edges: &[Edge]| edges.iter().map(|edge| edge.ends).collect();
        let overruled = Overruled { added: ends(&added), removed: ends(&removed) };
        *graph = Graph { links: [kept, added].concat(), is_unsettled: true, ..trial };
        Some(overruled)
    }
}

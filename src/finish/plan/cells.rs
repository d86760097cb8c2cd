//! The best polygon along some lines: they cut the plan into convex cells, and a minimum cut chooses among those.
//!
//! A cell is known by the side of each line that it is on, so its neighbour across a line differs in just that bit.

use std::collections::{BTreeMap, VecDeque};

use super::line::{Line, Place, area_m2, sides_of};

/// The first four lines bound the region. There can be no more than this many in all.
pub const MAX_LINES: usize = 64;

/// A side of a polygon: a line, or that line reversed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Way {
    pub line: usize,
    pub is_reversed: bool,
}

impl Way {
    pub fn in_list(self, lines: &[Line]) -> Line {
        if self.is_reversed { lines[self.line].reversed() } else { lines[self.line] }
    }
}

struct Cell {
    /// Bit n is set if the cell is in front of line n.
    signs: u64,
    /// Each corner, with the line of the side that starts there.
    corners: Vec<(Place, usize)>,
}

impl Cell {
    fn places(&self) -> Vec<Place> {
        self.corners.iter().map(|&(at, _)| at).collect()
    }

    fn way_along(&self, line: usize) -> Way {
        Way { line, is_reversed: self.signs >> line & 1 == 0 }
    }

    /// The part on one side of line `index`, if there is any.
    fn clipped(&self, index: usize, line: &Line, is_front: bool) -> Option<Self> {
        let is_kept = |at: &Place| (line.ahead_m(at) > 0.0) == is_front;
        let mut corners = Vec::new();
        for (&(from, side), (to, _)) in sides_of(&self.corners) {
            if is_kept(&from) {
                corners.push((from, side));
            }
            if is_kept(&from) != is_kept(to) {
                let crossing = from.lerp(to, line.ahead_m(&from) / (line.ahead_m(&from) - line.ahead_m(to)));
                corners.push((crossing, if is_kept(&from) { index } else { side }));
            }
        }
        (corners.len() >= 3).then_some(Self { signs: self.signs | u64::from(is_front) << index, corners })
    }
}

/// The ring of sides with the least cost. `inside` gives the cost of holding a convex polygon, and `side` that of a side
/// between two places. The first four `lines` must run counter-clockwise around the region.
pub fn best_ring(
    lines: &[Line],
    inside: impl Fn(&[Place]) -> f64,
    side: impl Fn(Way, [Place; 2]) -> f64,
) -> Option<Vec<Way>> {
    let corners = (0..4)
        .map(|index| Some((lines[(index + 3) % 4].crossing(&lines[index])?, index)))
        .collect::<Option<_>>()?;
    let mut cells = vec![Cell { signs: 0b1111, corners }];
    for (index, line) in lines.iter().enumerate().skip(4) {
        cells = cells
            .iter()
            .flat_map(|cell| [true, false].map(|is_front| cell.clipped(index, line, is_front)))
            .flatten()
            .collect();
    }
    let by_signs: BTreeMap<u64, usize> =
        cells.iter().enumerate().map(|(index, cell)| (cell.signs, index)).collect();
    let across = |cell: &Cell, line: usize| by_signs.get(&(cell.signs ^ 1 << line)).copied();

    let source = cells.len();
    let sink = source + 1;
    let mut network = Network { capacities: vec![BTreeMap::new(); sink + 1] };
    for (index, cell) in cells.iter().enumerate() {
        let cost = inside(&cell.places());
        network.add(source, index, -cost);
        network.add(index, sink, cost);
        for (&(from, line), &(to, _)) in sides_of(&cell.corners) {
            network.add(index, across(cell, line).unwrap_or(sink), side(cell.way_along(line), [from, to]));
        }
    }
    let is_inside = network.cut(source, sink);

    // A corner is known by its two lines, so the sides of the boundary are linked exactly.
    let mut by_start = BTreeMap::<[usize; 2], Vec<(Way, Place, [usize; 2])>>::new();
    for (cell, _) in cells.iter().zip(&is_inside).filter(|(_, is_inside)| **is_inside) {
        let count = cell.corners.len();
        for (index, &(from, line)) in cell.corners.iter().enumerate() {
            if across(cell, line).is_none_or(|other| !is_inside[other]) {
                let name = |step: usize| {
                    let other = cell.corners[(index + step) % count].1;
                    [line.min(other), line.max(other)]
                };
                by_start.entry(name(count - 1)).or_default().push((cell.way_along(line), from, name(1)));
            }
        }
    }
    let mut rings = Vec::new();
    for mut corner in by_start.keys().copied().collect::<Vec<_>>() {
        let mut ways = Vec::new();
        let mut places = Vec::new();
        while let Some((way, from, end)) = by_start.get_mut(&corner).and_then(Vec::pop) {
            ways.push(way);
            places.push(from);
            corner = end;
        }
        rings.push((area_m2(&places), ways));
    }
    let (_, ways) = rings.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(without_repeats(ways))
}

/// Makes one side of any that follow each other along the same way.
pub fn without_repeats(mut ring: Vec<Way>) -> Vec<Way> {
    ring.dedup();
    if ring.len() > 1 && ring.first() == ring.last() {
        ring.pop();
    }
    ring
}

struct Network {
    /// For each node, what can still flow to each other one.
    capacities: Vec<BTreeMap<usize, f64>>,
}

impl Network {
    const NOTHING: f64 = 1e-9;

    fn add(&mut self, from: usize, to: usize, capacity: f64) {
        *self.capacities[from].entry(to).or_default() += capacity.max(0.0);
    }

    /// Marks the source's side of a minimum cut, by Edmonds and Karp's method.
    fn cut(mut self, source: usize, sink: usize) -> Vec<bool> {
        loop {
            let mut parents = vec![None; self.capacities.len()];
            parents[source] = Some(source);
            let mut front = VecDeque::from([source]);
            while parents[sink].is_none()
                && let Some(node) = front.pop_front()
            {
                for (&next, &capacity) in &self.capacities[node] {
                    if capacity > Self::NOTHING && parents[next].is_none() {
                        parents[next] = Some(node);
                        front.push_back(next);
                    }
                }
            }
            if parents[sink].is_none() {
                return parents.iter().map(Option::is_some).collect();
            }
            let path: Vec<usize> =
                std::iter::successors(Some(sink), |&node| parents[node].filter(|_| node != source)).collect();
            let flow =
                path.windows(2).map(|ends| self.capacities[ends[1]][&ends[0]]).fold(f64::MAX, f64::min);
            for ends in path.windows(2) {
                *self.capacities[ends[1]].entry(ends[0]).or_default() -= flow;
                self.add(ends[0], ends[1], flow);
            }
        }
    }
}

//! The outline of one space: the polygon that holds its free space and keeps to walls, with few corners.
//!
//! All costs are in one unit, which is that of a metre of side with nothing to support it.

use super::cells::{MAX_LINES, Way, best_ring, without_repeats};
use super::faces::{Face, STRETCH_M, Stretch};
use super::free_space::{CELL_M, Lattice};
use super::line::{Line, Place, bounds, corners_of, main_direction, sides_of};
use super::rooms::Spaces;

/// The cost of holding a square metre.
const OWN_SPACE: f64 = -4.0;
const OTHER_ROOM: f64 = 6.0;
const UNSEEN: f64 = 0.3;
/// The cost of a metre of side.
const HIGH_WALL: f64 = 0.05;
const DOORWAY: f64 = 0.15;
const LOW_WALL: f64 = 0.4;
const HIDDEN_WALL: f64 = 0.6;
const NO_WALL: f64 = 0.8;
const BACK_OF_WALL: f64 = 1.0;
const SKEW_GUESS: f64 = 1.3;
/// A face says where a hidden wall runs only if it is this long, or within a degree of square with the rest.
const MIN_GUIDE_M: f64 = 1.5;
const SQUARE_SINE: f64 = 0.02;
/// The cost of a corner between two high walls, and of any other.
const SURE_CORNER: f64 = 0.1;
const CORNER: f64 = 0.45;
/// A side shorter than this, or a corner flatter than this, is most likely a picture or the same wall twice.
const SHORT_SIDE_M: f64 = 0.12;
const FLAT_COSINE: f64 = 0.96;
/// The polygon reaches at most this far beyond the free space.
const MARGIN_M: f64 = 1.2;
/// A face bounds the space if that is this far in front of enough of it.
const IN_FRONT_M: f64 = 0.12;
const MIN_SUPPORT_M: f64 = 0.15;
/// The free space ends at a face that is this near to its end.
const NEAR_END_M: f64 = 0.25;
/// A simplification removes up to this many sides at once.
const MAX_REMOVED: usize = 5;

pub struct Side {
    pub line: Line,
    pub ends: [Place; 2],
    /// The share of it that is wall or doorway.
    pub seen_share: f64,
}

pub fn seen_share(sides: &[Side]) -> f64 {
    let length_m = |side: &Side| (side.ends[1] - side.ends[0]).norm();
    sides.iter().map(|side| side.seen_share * length_m(side)).sum::<f64>()
        / sides.iter().map(length_m).sum::<f64>()
}

struct Problem<'a> {
    lines: Vec<Line>,
    /// The face of each line that has one.
    faces: Vec<Option<&'a Face>>,
    /// For each line, the cost of a metre where its face shows nothing.
    hidden_costs: Vec<f64>,
    lattice: Lattice,
    /// For each row of cells, the cost of holding its first so many.
    running_costs: Vec<Vec<f64>>,
}

pub fn of_space(index: usize, spaces: &Spaces, faces: &[Face]) -> Option<Vec<Side>> {
    let problem = Problem::new(index, spaces, faces)?;
    let ring = best_ring(
        &problem.lines,
        |corners| problem.inside_cost(corners),
        |way, ends| problem.side_cost(way, ends),
    )?;
    let ring = problem.simplified(ring);
    let corners = corners_of(&problem.lines_of(&ring))?;
    let side = |(&way, (&from, &to)): (&Way, (&Place, &Place))| {
        let seen_share = problem.mean_along(way, [from, to], |stretch| {
            f64::from(stretch.is_some_and(|own| own != Stretch::Nothing))
        });
        Side { line: way.in_list(&problem.lines), ends: [from, to], seen_share }
    };
    Some(ring.iter().zip(sides_of(&corners)).map(side).collect())
}

impl<'a> Problem<'a> {
    fn new(index: usize, spaces: &Spaces, all_faces: &'a [Face]) -> Option<Self> {
        let places: Vec<Place> =
            spaces.all[index].cells.iter().map(|&cell| spaces.lattice.middle_of(cell)).collect();
        if places.is_empty() {
            return None;
        }
        let [least, most] = bounds(places.iter().copied());
        let least = least.add_scalar(-MARGIN_M - CELL_M / 2.0);
        let most = most.add_scalar(MARGIN_M);
        let lattice =
            Lattice { least, size: ((most - least) / CELL_M).map(|cells| cells as usize + 1).into() };

        let support_m = |face: &Face| {
            let bounds = |&(at, stretch): &(usize, &Stretch)| {
                *stretch != Stretch::Nothing
                    && spaces.space_at(&face.middle_of(at, IN_FRONT_M)) == Some(index)
            };
            face.stretches.iter().enumerate().filter(bounds).count() as f64 * STRETCH_M
        };
        let mut supported: Vec<(&Face, f64)> = all_faces.iter().map(|face| (face, support_m(face))).collect();
        supported.retain(|&(_, support_m)| support_m >= MIN_SUPPORT_M);
        supported.sort_by(|a, b| b.1.total_cmp(&a.1));
        supported.truncate(MAX_LINES - 8);

        let corners = [least, Place::new(most.x, least.y), most, Place::new(least.x, most.y)];
        let mut lines: Vec<Line> = sides_of(&corners).map(|(&from, &to)| Line::through(from, to)).collect();
        let weighted: Vec<(Line, f64)> =
            supported.iter().map(|&(face, support_m)| (face.line, support_m)).collect();
        let main = main_direction(&weighted);
        lines.extend(closing_lines(&places, main, &weighted));
        let mut faces = vec![None; lines.len()];
        lines.extend(supported.iter().map(|(face, _)| face.line));
        faces.extend(supported.iter().map(|&(face, _)| Some(face)));
        let guides = |face: &Face| {
            let sine = face.line.along.dot(&main).abs().min(face.line.along.perp(&main).abs());
            sine < SQUARE_SINE || face.solid_length_m() > MIN_GUIDE_M
        };
        let hidden_costs = faces
            .iter()
            .map(|face| if face.is_some_and(guides) { HIDDEN_WALL } else { SKEW_GUESS })
            .collect();

        let cost_of = |cell: usize| match spaces.space_at(&lattice.middle_of(cell)) {
            Some(own) if own == index => OWN_SPACE,
            Some(other) if spaces.all[other].is_visited => OTHER_ROOM,
            _ => UNSEEN,
        };
        let mut running_costs = vec![vec![0.0]; lattice.size[1]];
        for cell in 0..lattice.cells() {
            let row = &mut running_costs[cell / lattice.size[0]];
            row.push(row[row.len() - 1] + cost_of(cell) * CELL_M * CELL_M);
        }
        Some(Self { lines, faces, hidden_costs, lattice, running_costs })
    }

    fn lines_of(&self, ring: &[Way]) -> Vec<Line> {
        ring.iter().map(|way| way.in_list(&self.lines)).collect()
    }

    /// In each row, a side that rises adds all that is left of it, and one that falls takes that away.
    fn inside_cost(&self, corners: &[Place]) -> f64 {
        let mut cost = 0.0;
        for (from, to) in sides_of(corners) {
            let [from, to] = [from, to].map(|at| (at - self.lattice.least) / CELL_M);
            let rows = (from.y.min(to.y) + 0.5) as usize
                ..((from.y.max(to.y) + 0.5) as usize).min(self.lattice.size[1]);
            for row in rows {
                let x = from.x + (row as f64 + 0.5 - from.y) / (to.y - from.y) * (to.x - from.x);
                let left = (x as usize).min(self.lattice.size[0] - 1);
                let [before, after] = [left, left + 1].map(|column| self.running_costs[row][column]);
                cost += (before + (after - before) * (x - left as f64)) * (to.y - from.y).signum();
            }
        }
        cost
    }

    /// The mean of `value` over the stretches along a side. It is given `None` where the side is on no face's front.
    fn mean_along(&self, way: Way, [from, to]: [Place; 2], value: impl Fn(Option<Stretch>) -> f64) -> f64 {
        let Some(face) = self.faces[way.line].filter(|_| !way.is_reversed) else { return value(None) };
        let steps = (((to - from).norm() / STRETCH_M) as u32).min(4000) + 1;
        let at = |step: u32| from.lerp(&to, (f64::from(step) + 0.5) / f64::from(steps));
        (0..steps).map(|step| value(Some(face.stretch_at(&at(step))))).sum::<f64>() / f64::from(steps)
    }

    fn side_cost(&self, way: Way, ends: [Place; 2]) -> f64 {
        let cost_a_metre = |stretch| match stretch {
            Some(Stretch::High) => HIGH_WALL,
            Some(Stretch::Doorway | Stretch::Lintel) => DOORWAY,
            Some(Stretch::Low) => LOW_WALL,
            Some(Stretch::Nothing) => self.hidden_costs[way.line],
            None if way.is_reversed => BACK_OF_WALL,
            None => NO_WALL,
        };
        self.mean_along(way, ends, cost_a_metre) * (ends[1] - ends[0]).norm()
    }

    /// Returns `None` for a ring that is no polygon, or that leaves the region.
    fn cost(&self, ring: &[Way]) -> Option<f64> {
        let lines = self.lines_of(ring);
        let corners = corners_of(&lines)?;
        if corners.iter().any(|corner| self.lines[..4].iter().any(|border| border.ahead_m(corner) < -1e-6)) {
            return None;
        }
        let mut cost = self.inside_cost(&corners);
        let mut are_high = Vec::new();
        for (&way, (&from, &to)) in ring.iter().zip(sides_of(&corners)) {
            cost += self.side_cost(way, [from, to]);
            if (to - from).norm() < SHORT_SIDE_M {
                cost += CORNER;
            }
            are_high.push(
                self.mean_along(way, [from, to], |stretch| f64::from(stretch == Some(Stretch::High))) > 0.4,
            );
        }
        for ((is_high, is_next_high), (line, next)) in sides_of(&are_high).zip(sides_of(&lines)) {
            let is_flat = line.along.dot(&next.along) > FLAT_COSINE;
            cost += if *is_high && *is_next_high && !is_flat { SURE_CORNER } else { CORNER };
        }
        Some(cost)
    }

    /// A minimum cut cannot count corners. So runs of sides are removed, or replaced by one, for as long as that gains.
    fn simplified(&self, mut ring: Vec<Way>) -> Vec<Way> {
        let mut cost = self.cost(&ring).unwrap_or(f64::MAX);
        loop {
            let mut best = None;
            for first in 0..ring.len() {
                for removed in 1..=MAX_REMOVED.min(ring.len().saturating_sub(2)) {
                    let rest =
                        || ring.iter().cycle().skip(first + removed).take(ring.len() - removed).copied();
                    let replacements =
                        (4..self.lines.len()).map(|line| Some(Way { line, is_reversed: false }));
                    for replacement in replacements.chain([None]) {
                        let trial = without_repeats(rest().chain(replacement).collect());
                        if let Some(trial_cost) =
                            self.cost(&trial).filter(|&trial_cost| trial_cost < cost - 1e-6)
                        {
                            cost = trial_cost;
                            best = Some(trial);
                        }
                    }
                }
            }
            match best {
                Some(better) => ring = better,
                None => return ring,
            }
        }
    }
}

/// Lines square to the walls where the free space ends, unless a face is there already.
fn closing_lines(places: &[Place], main: Place, faces: &[(Line, f64)]) -> Vec<Line> {
    let across = Place::new(-main.y, main.x);
    let mut lines = Vec::new();
    for inwards in [main, across, -main, -across] {
        let mut depths_m: Vec<f64> = places.iter().map(|at| at.dot(&inwards)).collect();
        let rank = depths_m.len() / 300;
        let (_, &mut end_m, _) = depths_m.select_nth_unstable_by(rank, f64::total_cmp);
        let line = Line::facing(inwards * (end_m - 2.0 * CELL_M), inwards);
        let is_there = |(face, support_m): &(Line, f64)| {
            *support_m > 0.5
                && face.along.dot(&line.along) > 0.99
                && line.ahead_m(&face.origin).abs() < NEAR_END_M
        };
        if !faces.iter().any(is_there) {
            lines.push(line);
        }
    }
    lines
}

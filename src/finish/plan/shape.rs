//! What a plan is made of. Lengths are metres.

use nalgebra::{Isometry3, Vector3};

use super::line::{self, Line, Place, distance_to_segment};
use crate::geometry::moved_point;

/// No wall between two rooms is thicker than this.
pub const MAX_THICKNESS_M: f64 = 0.5;
/// A wall is drawn this thick where nothing shows its other side.
const USUAL_THICKNESS_M: f64 = 0.15;
/// Tracking stretches a length by more as the looks at its ends agree less. Over this length, that is as much again
/// as their own error. It is fitted to tracked flats, as `docs/performance.md` gives.
const DRIFT_LENGTH_M: f64 = 4.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The largest comes first.
    pub rooms: Vec<Room>,
    pub openings: Vec<Opening>,
    /// The height of each storey's floor in the level world, from the lowest up.
    pub floors_m: Vec<f64>,
    /// The level world has y down.
    pub level_from_scan: Isometry3<f32>,
    /// The factor by which a taped length has corrected every other.
    pub tape_factor: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Room {
    pub name: String,
    pub storey: usize,
    /// They run counter-clockwise, each from the end of the one before.
    pub walls: Vec<Wall>,
    /// There is none if the ceiling was not seen.
    pub height_m: Option<f64>,
}

/// One straight inner face, from corner to corner, with the room on its left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wall {
    pub from: Place,
    pub to: Place,
    pub evidence: Evidence,
    /// One sigma of where the face is, across itself.
    pub offset_sigma_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    Seen,
    /// It closes the room where no wall was seen.
    Inferred,
    /// The user put it there.
    Drawn,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OpeningKind {
    Door,
    Window,
}

/// It lies along a wall, and runs the same way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    pub kind: OpeningKind,
    pub storey: usize,
    pub from: Place,
    pub to: Place,
    /// Above the floor, where they were seen.
    pub sill_m: Option<f64>,
    pub top_m: Option<f64>,
}

impl Wall {
    pub fn length_m(&self) -> f64 {
        (self.to - self.from).norm()
    }

    pub fn line(&self) -> Line {
        Line::through(self.from, self.to)
    }

    /// How far behind this wall `other` is, if that is the back of it, and the stretch along this that they share.
    pub fn backed_by(&self, other: &Self) -> Option<(f64, [f64; 2])> {
        let line = self.line();
        let shared = [line.along_m(&other.to).max(0.0), line.along_m(&other.from).min(self.length_m())];
        let gap_m = -other.line().ahead_m(&line.at((shared[0] + shared[1]) / 2.0, 0.0));
        let faces_away = line.along.dot(&other.line().along) < -0.99;
        (faces_away && shared[1] - shared[0] > 0.2 && (-0.05..MAX_THICKNESS_M).contains(&gap_m))
            .then_some((gap_m, shared))
    }
}

impl Opening {
    pub fn width_m(&self) -> f64 {
        (self.to - self.from).norm()
    }

    pub fn middle(&self) -> Place {
        (self.from + self.to) / 2.0
    }

    /// The stretch of `wall` that this goes through, from either side.
    pub fn span_in(&self, wall: &Wall) -> Option<[f64; 2]> {
        let line = wall.line();
        let [a, b] = [self.from, self.to].map(|end| line.along_m(&end));
        let span = [a.min(b).max(0.0), a.max(b).min(wall.length_m())];
        let reach_m = if b > a { 0.1 } else { MAX_THICKNESS_M };
        let is_in_it = (-reach_m..0.1).contains(&line.ahead_m(&self.middle()));
        (is_in_it && span[1] - span[0] > 0.5 * self.width_m()).then_some(span)
    }
}

impl Room {
    pub fn outline(&self) -> Vec<Place> {
        self.walls.iter().map(|wall| wall.from).collect()
    }

    pub fn area_m2(&self) -> f64 {
        line::area_m2(&self.outline())
    }

    pub fn contains(&self, at: &Place) -> bool {
        line::contains(&self.outline(), at)
    }

    /// One sigma of the area. It leaves out an error in the camera's own scale, as those of lengths do.
    pub fn area_sigma_m2(&self) -> f64 {
        let of_walls: f64 =
            self.walls.iter().map(|wall| (wall.offset_sigma_m * wall.length_m()).powi(2)).sum();
        (of_walls * (1.0 + self.area_m2() / DRIFT_LENGTH_M.powi(2))).sqrt()
    }

    /// One sigma of a wall's length, which is fixed by the walls at its ends.
    pub fn length_sigma_m(&self, index: usize) -> f64 {
        let count = self.walls.len();
        let wall = &self.walls[index];
        let of_end = |other: &Wall| {
            let [own, others] = [wall, other].map(|wall| wall.line().along);
            other.offset_sigma_m.hypot(wall.offset_sigma_m * own.dot(&others))
                / own.perp(&others).abs().max(0.05)
        };
        let [before, after] = [count - 1, 1].map(|step| of_end(&self.walls[(index + step) % count]));
        before.hypot(after) * (wall.length_m() / DRIFT_LENGTH_M).hypot(1.0)
    }

    /// A place well inside, for its label.
    pub fn middle(&self) -> Place {
        const STEPS: u8 = 24;
        let outline = self.outline();
        let [least, most] = line::bounds(outline.iter().copied());
        let centre = (least + most) / 2.0;
        let merit = |at: &Place| {
            let clearance_m = self
                .walls
                .iter()
                .map(|wall| distance_to_segment(at, [wall.from, wall.to]))
                .fold(f64::MAX, f64::min);
            clearance_m - 0.05 * (at - centre).norm()
        };
        let shares = (1..STEPS)
            .flat_map(|x| (1..STEPS).map(move |y| Place::new(x.into(), y.into()) / f64::from(STEPS)));
        let inside = shares
            .map(|share| least + (most - least).component_mul(&share))
            .filter(|at| line::contains(&outline, at));
        inside.max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(centre)
    }
}

impl Plan {
    pub fn rooms_on(&self, storey: usize) -> impl Iterator<Item = &Room> {
        self.rooms.iter().filter(move |room| room.storey == storey)
    }

    /// The least and the greatest corner of the box around a storey, with a margin.
    pub fn bounds(&self, storey: usize, margin_m: f64) -> [Place; 2] {
        let [least, most] = line::bounds(self.rooms_on(storey).flat_map(Room::outline));
        [least.add_scalar(-margin_m), most.add_scalar(margin_m)]
    }

    pub fn thickness_m(&self, wall: &Wall, storey: usize) -> f64 {
        let backs =
            self.rooms_on(storey).flat_map(|room| &room.walls).filter_map(|other| wall.backed_by(other));
        backs.map(|(gap_m, _)| gap_m.max(0.02)).reduce(f64::min).unwrap_or(USUAL_THICKNESS_M)
    }

    /// Where a point of the scan is on the plan, and on which storey.
    pub fn place_of(&self, in_scan: &Vector3<f32>) -> (Place, usize) {
        let level = moved_point(&self.level_from_scan, in_scan).cast::<f64>();
        let storey = self.floors_m.iter().rposition(|&floor_m| -level.y > floor_m - 0.2).unwrap_or(0);
        (level.xz() * self.tape_factor.unwrap_or(1.0), storey)
    }

    /// The point of the scan that is a metre above a place.
    pub fn point_at(&self, at: &Place, storey: usize) -> Vector3<f32> {
        let at = at / self.tape_factor.unwrap_or(1.0);
        let height_m = self.floors_m.get(storey).unwrap_or(&0.0) + 1.0;
        moved_point(&self.level_from_scan.inverse(), &Vector3::new(at.x, -height_m, at.y).cast())
    }

    pub(super) fn sort_rooms(&mut self) {
        self.rooms.sort_by(|a, b| b.area_m2().total_cmp(&a.area_m2()));
    }

    /// A door is found from both of its rooms. The wider one is kept, since what hides a side only makes it narrower.
    pub(super) fn add_found_opening(&mut self, found: Opening) {
        let is_same = |known: &&mut Opening| {
            let line = Line::through(known.from, known.to);
            let is_behind = (-MAX_THICKNESS_M..0.1).contains(&line.ahead_m(&found.middle()));
            let is_beside = (0.0..known.width_m()).contains(&line.along_m(&found.middle()));
            known.storey == found.storey
                && is_behind
                && is_beside
                && line.along.dot(&(found.to - found.from)) < 0.0
        };
        let Some(known) = self.openings.iter_mut().find(is_same) else { return self.openings.push(found) };
        let top_m = known.top_m.or(found.top_m);
        if found.width_m() > known.width_m() {
            *known = found;
        }
        known.top_m = top_m;
    }
}

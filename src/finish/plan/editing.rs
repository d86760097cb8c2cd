//! The user's corrections to a plan.
//!
//! Each names points of the scan, so it still holds when the plan is found again from more frames. One that no longer
//! meets anything does nothing.

use nalgebra::{Isometry3, Vector3};

use super::line::{Line, Place, corners_of, distance_to_segment, is_simple, sides_of};
use super::shape::{Evidence, Opening, OpeningKind, Plan, Room, Wall};
use crate::geometry::moved_point;

/// A point names the wall or the opening that is within this distance.
const REACH_M: f64 = 0.4;
const DRAWN_SIGMA_M: f64 = 0.02;
const DRAWN_THICKNESS_M: f64 = 0.1;
/// A new wall is squared with the room's if it is within 6 degrees of that.
const SQUARING_COSINE: f64 = 0.9945;
const MIN_OPENING_M: f64 = 0.2;
/// No camera's scale is further off than this, so a larger factor is a slip of the user's.
const TAPE_FACTORS: std::ops::RangeInclusive<f64> = 0.8..=1.25;

#[derive(Clone, Debug, PartialEq)]
pub enum PlanEdit {
    Name {
        at: Vector3<f32>,
        name: String,
    },
    /// Moves the opening at `from` along its wall, or else the wall there across itself.
    Move {
        from: Vector3<f32>,
        to: Vector3<f32>,
    },
    /// Divides a room along a line.
    AddWall {
        from: Vector3<f32>,
        to: Vector3<f32>,
    },
    AddOpening {
        kind: OpeningKind,
        from: Vector3<f32>,
        to: Vector3<f32>,
    },
    /// Deletes the opening there, or else the wall. The rooms on its two sides become one.
    Delete {
        at: Vector3<f32>,
    },
    /// The wall there is really this long, and all else is off by the same factor.
    Tape {
        at: Vector3<f32>,
        length_m: f64,
    },
}

impl PlanEdit {
    pub fn moved(&self, motion: &Isometry3<f32>) -> Self {
        let mut edit = self.clone();
        let points = match &mut edit {
            Self::Name { at, .. } | Self::Delete { at } | Self::Tape { at, .. } => vec![at],
            Self::Move { from, to } | Self::AddWall { from, to } | Self::AddOpening { from, to, .. } => {
                vec![from, to]
            }
        };
        for point in points {
            *point = moved_point(motion, point);
        }
        edit
    }
}

/// A wall, by the index of its room and its own index there.
pub type WallIndex = [usize; 2];

impl Plan {
    pub fn edited(&self, edits: &[PlanEdit]) -> Self {
        let mut plan = self.clone();
        for edit in edits {
            plan = plan.with(edit).unwrap_or(plan);
        }
        plan
    }

    /// The plan after one edit. The error tells the user why it cannot be made.
    pub fn with(&self, edit: &PlanEdit) -> Result<Self, &'static str> {
        const NO_WALL: &str = "There is no wall there";
        let mut plan = self.clone();
        match edit {
            PlanEdit::Name { at, name } => {
                let room = self.room_at(self.place_of(at)).ok_or("There is no room there")?;
                plan.rooms[room].name.clone_from(name);
            }
            PlanEdit::Move { from, to } => {
                let start = self.place_of(from);
                let shift = self.place_of(to).0 - start.0;
                match self.opening_at(start) {
                    Some(opening) => {
                        plan.slide_opening(opening, &shift).ok_or("The opening would leave its wall")?
                    }
                    None => plan
                        .move_wall(self.wall_at(start).ok_or(NO_WALL)?, &shift)
                        .ok_or("The wall would cross another")?,
                }
            }
            PlanEdit::AddWall { from, to } => {
                let (from, storey) = self.place_of(from);
                plan.divide([from, self.place_of(to).0], storey).ok_or("Draw the new wall across a room")?;
            }
            PlanEdit::AddOpening { kind, from, to } => {
                let [(from, storey), (to, _)] = [from, to].map(|end| self.place_of(end));
                let [room, index] = self.wall_at(((from + to) / 2.0, storey)).ok_or(NO_WALL)?;
                let wall = &self.rooms[room].walls[index];
                let [a, b] = [from, to].map(|end| wall.line().along_m(&end).min(wall.length_m()).max(0.0));
                if (a - b).abs() < MIN_OPENING_M {
                    return Err("Drag along a wall, from one side of the opening to the other");
                }
                let [from, to] = [a.min(b), a.max(b)].map(|along_m| wall.line().at(along_m, 0.0));
                plan.openings.push(Opening { kind: *kind, storey, from, to, sill_m: None, top_m: None });
            }
            PlanEdit::Delete { at } => {
                if let Some(opening) = self.opening_at(self.place_of(at)) {
                    plan.openings.remove(opening);
                } else {
                    let wall = self.wall_at(self.place_of(at)).ok_or(NO_WALL)?;
                    plan.delete_wall(wall, &self.place_of(at).0)
                        .ok_or("The room cannot be closed without that wall")?;
                }
            }
            PlanEdit::Tape { at, length_m } => {
                let [room, index] = self.wall_at(self.place_of(at)).ok_or(NO_WALL)?;
                plan.scale(length_m / self.rooms[room].walls[index].length_m());
                if !plan.tape_factor.is_some_and(|factor| TAPE_FACTORS.contains(&factor)) {
                    return Err(
                        "That is over a fifth away from the scanned length. Check the wall and the unit",
                    );
                }
            }
        }
        // An opening goes with its wall.
        let Self { rooms, openings, .. } = &mut plan;
        openings.retain(|opening| {
            let mut walls =
                rooms.iter().filter(|room| room.storey == opening.storey).flat_map(|room| &room.walls);
            walls.any(|wall| opening.span_in(wall).is_some())
        });
        plan.sort_rooms();
        Ok(plan)
    }

    pub fn room_at(&self, (at, storey): (Place, usize)) -> Option<usize> {
        self.rooms.iter().position(|room| room.storey == storey && room.contains(&at))
    }

    pub fn wall_at(&self, (at, storey): (Place, usize)) -> Option<WallIndex> {
        let rooms = self.rooms.iter().enumerate().filter(|(_, room)| room.storey == storey);
        let walls = rooms.flat_map(|(room, own)| {
            own.walls.iter().enumerate().map(move |(index, wall)| ([room, index], wall))
        });
        let distances = walls.map(|(index, wall)| (index, distance_to_segment(&at, [wall.from, wall.to])));
        let (index, distance_m) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
        (distance_m < REACH_M).then_some(index)
    }

    fn opening_at(&self, (at, storey): (Place, usize)) -> Option<usize> {
        self.openings.iter().position(|opening| {
            let line = Line::through(opening.from, opening.to);
            opening.storey == storey
                && line.ahead_m(&at).abs() < REACH_M
                && (0.0..opening.width_m()).contains(&line.along_m(&at))
        })
    }

    fn scale(&mut self, factor: f64) {
        self.tape_factor = Some(self.tape_factor.unwrap_or(1.0) * factor);
        for room in &mut self.rooms {
            room.height_m = room.height_m.map(|height_m| height_m * factor);
            for wall in &mut room.walls {
                *wall = Wall { from: wall.from * factor, to: wall.to * factor, ..*wall };
            }
        }
        for opening in &mut self.openings {
            let [sill_m, top_m] =
                [opening.sill_m, opening.top_m].map(|height_m| height_m.map(|height_m| height_m * factor));
            *opening =
                Opening { from: opening.from * factor, to: opening.to * factor, sill_m, top_m, ..*opening };
        }
    }

    fn slide_opening(&mut self, index: usize, shift: &Place) -> Option<()> {
        let opening = self.openings[index];
        let line = Line::through(opening.from, opening.to);
        let shift = line.along * line.along.dot(shift);
        let slid = Opening { from: opening.from + shift, to: opening.to + shift, ..opening };
        self.rooms_on(slid.storey).flat_map(|room| &room.walls).find_map(|wall| slid.span_in(wall))?;
        self.openings[index] = slid;
        Some(())
    }

    fn move_wall(&mut self, [room, index]: WallIndex, shift: &Place) -> Option<()> {
        let Room { storey, walls, .. } = &mut self.rooms[room];
        let old = walls[index];
        let shift = old.line().normal() * old.line().normal().dot(shift);
        walls[index] = drawn(old.from + shift, old.to + shift);
        *walls = rejoined(walls)?;
        for opening in self.openings.iter_mut().filter(|opening| opening.storey == *storey) {
            if opening.span_in(&old).is_some() && old.line().along.dot(&(opening.to - opening.from)) > 0.0 {
                opening.from += shift;
                opening.to += shift;
            }
        }
        Some(())
    }

    fn divide(&mut self, [from, to]: [Place; 2], storey: usize) -> Option<()> {
        let middle = (from + to) / 2.0;
        let index = self.room_at((middle, storey)).filter(|_| from != to)?;
        let room = &self.rooms[index];
        let mut line = Line::through(middle, to);
        let axes = room
            .walls
            .iter()
            .flat_map(|wall| [wall.line().along, wall.line().normal()])
            .flat_map(|axis| [axis, -axis]);
        let nearest = axes.max_by(|a, b| a.dot(&line.along).total_cmp(&b.dot(&line.along)))?;
        if nearest.dot(&line.along) > SQUARING_COSINE {
            line.along = nearest;
        }
        let [left, right] = [line, line.reversed()]
            .map(|line| part_in_front(&room.walls, &line.shifted(DRAWN_THICKNESS_M / 2.0)));
        let name = (1..)
            .map(|number| format!("Room {number}"))
            .find(|name| self.rooms.iter().all(|room| room.name != *name))?;
        let mut parts = [left?, right?].map(|walls| Room { walls, ..room.clone() });
        parts.sort_by(|a, b| b.area_m2().total_cmp(&a.area_m2()));
        let [larger, smaller] = parts;
        self.rooms[index] = larger;
        self.rooms.push(Room { name, ..smaller });
        Some(())
    }

    fn delete_wall(&mut self, [room, index]: WallIndex, at: &Place) -> Option<()> {
        let own = &self.rooms[room];
        let wall = own.walls[index];
        for (other, back) in
            self.rooms.iter().enumerate().filter(|(other, back)| *other != room && back.storey == own.storey)
        {
            for (back_index, back_wall) in back.walls.iter().enumerate() {
                let Some((_, shared)) = wall.backed_by(back_wall) else { continue };
                if (shared[0]..shared[1]).contains(&wall.line().along_m(at)) {
                    self.rooms[room.min(other)].walls = merged(
                        &starting_at(&own.walls, index),
                        &starting_at(&back.walls, back_index),
                        shared,
                    )?;
                    self.rooms.remove(room.max(other));
                    return Some(());
                }
            }
        }
        self.rooms[room].walls = without_first(&starting_at(&own.walls, index))?;
        Some(())
    }
}

fn drawn(from: Place, to: Place) -> Wall {
    Wall { from, to, evidence: Evidence::Drawn, offset_sigma_m: DRAWN_SIGMA_M }
}

fn starting_at(walls: &[Wall], first: usize) -> Vec<Wall> {
    [&walls[first..], &walls[..first]].concat()
}

/// Lengthens or shortens each wall to meet its neighbours.
fn rejoined(walls: &[Wall]) -> Option<Vec<Wall>> {
    let corners = corners_of(&walls.iter().map(Wall::line).collect::<Vec<_>>())?;
    Some(sides_of(&corners).zip(walls).map(|((&from, &to), wall)| Wall { from, to, ..*wall }).collect())
}

/// The part of a room that a line cuts off, between the nearest walls before and after the line's origin.
fn part_in_front(walls: &[Wall], line: &Line) -> Option<Vec<Wall>> {
    let crossing = |way: f64| {
        let crosses =
            |wall: &Wall| way * line.ahead_m(&wall.from) <= 0.0 && way * line.ahead_m(&wall.to) > 0.0;
        let reach_m = |index: usize| Some((index, way * line.along_m(&line.crossing(&walls[index].line())?)));
        let ahead = (0..walls.len())
            .filter(|&index| crosses(&walls[index]))
            .filter_map(reach_m)
            .filter(|(_, reach_m)| *reach_m > 0.0);
        ahead.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    };
    let first = crossing(1.0)?;
    let mut part = starting_at(walls, first);
    part.truncate((crossing(-1.0)? + walls.len() - first) % walls.len() + 1);
    part.push(drawn(line.origin, line.at(1.0, 0.0)));
    rejoined(&part)
}

/// One room from two whose first walls are back to back over the `shared` stretch of the first's.
fn merged(own: &[Wall], back: &[Wall], shared: [f64; 2]) -> Option<Vec<Wall>> {
    let [start, end] = shared.map(|along_m| own[0].line().at(along_m, 0.0));
    let [back_start, back_end] = [start, end].map(|at| back[0].line().at(back[0].line().along_m(&at), 0.0));
    let mut walls =
        vec![Wall { to: start, ..own[0] }, drawn(start, back_start), Wall { from: back_start, ..back[0] }];
    walls.extend(&back[1..]);
    walls.extend([Wall { to: back_end, ..back[0] }, drawn(back_end, end), Wall { from: end, ..own[0] }]);
    walls.extend(&own[1..]);
    tidied(walls)
}

/// Drops the walls that have next to no length, and makes one of any that are in line.
fn tidied(mut walls: Vec<Wall>) -> Option<Vec<Wall>> {
    const IN_LINE_M: f64 = 0.04;
    walls.retain(|wall| wall.length_m() > IN_LINE_M);
    let is_in_line = |(wall, next): (&Wall, &Wall)| {
        let whole = Line::through(wall.from, next.to);
        wall.line().along.dot(&next.line().along) > 0.9
            && [wall.to, next.from].iter().all(|at| whole.ahead_m(at).abs() < IN_LINE_M)
    };
    loop {
        let found = sides_of(&walls).position(is_in_line);
        let Some(first) = found.filter(|_| walls.len() > 3) else { break };
        walls = starting_at(&walls, first);
        let next = walls.remove(1);
        let longer = if next.length_m() > walls[0].length_m() { next } else { walls[0] };
        walls[0] = Wall { from: walls[0].from, to: next.to, ..longer };
    }
    rejoined(&walls).or_else(|| {
        let corners: Vec<Place> = walls.iter().map(|wall| wall.from).collect();
        let joined = sides_of(&corners).zip(&walls).map(|((&from, &to), wall)| Wall { from, to, ..*wall });
        is_simple(&corners).then_some(joined.collect())
    })
}

/// The room without its first wall, and with as few of that wall's neighbours gone as lets the rest meet.
fn without_first(walls: &[Wall]) -> Option<Vec<Wall>> {
    let area_m2 =
        |walls: &[Wall]| super::line::area_m2(&walls.iter().map(|wall| wall.from).collect::<Vec<_>>());
    let without = |[after, before]: [usize; 2]| {
        let rest = tidied(walls.get(1 + after..walls.len().checked_sub(before)?)?.to_vec())?;
        let was_there =
            |wall: &Wall| walls.iter().any(|old| old.line().along.dot(&wall.line().along) > SQUARING_COSINE);
        let is_closed_well =
            rest.iter().all(was_there) && (0.5..1.5).contains(&(area_m2(&rest) / area_m2(walls)));
        is_closed_well.then_some(rest)
    };
    [[0, 0], [1, 0], [0, 1], [1, 1]].into_iter().find_map(without)
}

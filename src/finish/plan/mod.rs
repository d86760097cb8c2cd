//! A floor plan from the depth itself; `docs/flat.md` has the method.
//!
//! Upright surfaces become faces, and the rays that reached them mark free space. Faces and the doors between them
//! divide that into rooms. Each room's outline is the best polygon along the faces, whose walls are then fitted to the
//! points, and searched for openings. A plan's x is the level world's x, and its y is that world's z.

mod cells;
mod editing;
mod faces;
mod free_space;
mod line;
mod openings;
mod outline;
mod rooms;
mod shape;
mod storeys;
mod sweep;
#[cfg(test)]
mod tests;
mod walls;

pub use editing::PlanEdit;
pub use line::Place;
pub use shape::{Evidence, Opening, OpeningKind, Plan, Room, Wall};
pub use sweep::{Sweep, Vantage};

use crate::progress::{on_all_cores_watched, stage};
use crate::{Error, Result};
use free_space::FreeSpace;
use rooms::Spaces;
use storeys::Storey;
use walls::Tiles;

const NO_FLOOR: &str = "no floor was found in the scan. Scan the floor and the walls of a room";
const NO_ROOM: &str = "no room was found in the scan. A room needs its floor and its walls: stand in it, and \
                       turn round once looking down and once looking up";
/// A room has at least this area, and this share of its outline is walls that were seen.
const MIN_AREA_M2: f64 = 1.0;
const MIN_SEEN_SHARE: f64 = 0.3;
/// A room needs two walls, or one that is this long and half of that share.
const LONG_WALL_M: f64 = 4.0;
/// A space that the camera never entered may be a mirror's, so it must be nearly whole.
const MIN_UNVISITED_SEEN_SHARE: f64 = 0.75;

impl Plan {
    /// `is_upright` says that the scan's y axis is gravity. The inner error tells the user why there is no plan.
    pub fn of(vantages: &[Vantage], is_upright: bool) -> Result<Result<Self, &'static str>> {
        let Some(levelled) = stage(0.0..0.3, || storeys::levelled(vantages, is_upright))? else {
            return Ok(Err(NO_FLOOR));
        };
        let mut plan = Self { level_from_scan: levelled.level_from_scan, ..Self::default() };
        for storey in &levelled.storeys {
            if stage(0.3..1.0, || plan.add_storey(storey))? {
                plan.floors_m.push(storey.floor_m);
            }
        }
        if plan.rooms.is_empty() {
            return Ok(Err(NO_ROOM));
        }
        plan.sort_rooms();
        for (number, room) in (1..).zip(&mut plan.rooms) {
            room.name = format!("Room {number}");
        }
        Ok(Ok(plan))
    }

    /// Returns whether the storey has any room.
    fn add_storey(&mut self, storey: &Storey) -> Result<bool> {
        let free = FreeSpace::of(storey).map_err(|problem| Error::Setting(problem.into()))?;
        let faces = faces::find(storey, &free);
        let spaces = Spaces::of(storey, &free, &faces);
        let tiles = Tiles::of(&storey.points);
        let number = self.floors_m.len();
        let found = on_all_cores_watched(spaces.all.len(), |index| {
            let Some(sides) = outline::of_space(index, &spaces, &faces) else { return Ok(None) };
            let Some(fitted) = walls::fitted_room(&sides, &tiles, number) else { return Ok(None) };
            if !is_room(&fitted.room, outline::seen_share(&sides), spaces.all[index].is_visited) {
                return Ok(None);
            }
            let openings = openings::of_room(&fitted.room, storey);
            Ok(Some((fitted, openings)))
        })?;
        let heights_m: Vec<f64> =
            found.iter().flatten().filter_map(|(fitted, _)| fitted.room.height_m).collect();
        let rooms_before = self.rooms.len();
        for (fitted, openings) in found.into_iter().flatten() {
            self.rooms.push(fitted.among(&heights_m));
            for opening in openings {
                self.add_found_opening(opening);
            }
        }
        Ok(self.rooms.len() > rooms_before)
    }
}

fn is_room(room: &Room, seen_share: f64, is_visited: bool) -> bool {
    let seen_over = |length_m: f64| {
        room.walls.iter().filter(|wall| wall.evidence == Evidence::Seen && wall.length_m() > length_m).count()
    };
    let least_share = if is_visited { MIN_SEEN_SHARE } else { MIN_UNVISITED_SEEN_SHARE };
    let is_along_a_wall = is_visited && seen_over(LONG_WALL_M) > 0 && seen_share > least_share / 2.0;
    room.area_m2() >= MIN_AREA_M2 && (is_along_a_wall || (seen_over(0.5) >= 2 && seen_share >= least_share))
}

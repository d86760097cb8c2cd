//! Doors and windows: the parts of a wall that the camera looked through, or that sent nothing back.

use nalgebra::{Point3, Vector3};

use super::line::{Line, distance_to_segment};
use super::shape::{Evidence, Opening, OpeningKind, Room, Wall};
use super::storeys::Storey;
use super::sweep::Vantage;

/// A wall is judged in panes of this width and height.
const PANE_WIDTH_M: f64 = 0.02;
const PANE_HEIGHT_M: f64 = 0.1;
const ROWS: usize = 26;
/// What is measured within this distance of the wall, and two sigmas more, is the wall. Pictures stand out further.
const ON_WALL_M: f64 = 0.02;
const PICTURE_M: f64 = 0.07;
/// A wall may send nothing back if it is seen more obliquely than this, or beyond this share of the range.
const MIN_FACING: f64 = 0.4;
const RANGE_SHARE: f64 = 0.95;
const MIN_VOTES: u16 = 2;
const MAX_HIDDEN_COLUMNS: usize = 15;
const DOOR_WIDTHS_M: std::ops::Range<f64> = 0.5..2.7;
const MIN_WINDOW_M: f64 = 0.35;
/// A door has no wall under this height, and none across it up to the second.
const MAX_THRESHOLD_M: f64 = 0.25;
const MIN_DOOR_HEIGHT_M: f64 = 1.7;

#[derive(Clone, Copy, Default)]
struct Pane {
    wall: u16,
    beyond: u16,
    silent: u16,
}

impl Pane {
    fn is_open(&self) -> bool {
        let votes = self.beyond.saturating_add(self.silent);
        votes >= MIN_VOTES && votes > self.wall
    }

    fn is_wall(&self) -> bool {
        self.wall > 0 && !self.is_open()
    }
}

/// A wall seen from in front, with its rows from the floor up.
struct Elevation {
    columns: usize,
    panes: Vec<Pane>,
}

pub fn of_room(room: &Room, storey: &Storey) -> Vec<Opening> {
    let mut openings = Vec::new();
    for wall in room
        .walls
        .iter()
        .filter(|wall| wall.evidence == Evidence::Seen && wall.length_m() > DOOR_WIDTHS_M.start)
    {
        let columns = (wall.length_m() / PANE_WIDTH_M) as usize;
        let mut elevation = Elevation { columns, panes: vec![Pane::default(); columns * ROWS] };
        for vantage in &storey.vantages {
            elevation.look(wall, vantage, room.height_m.unwrap_or(f64::MAX));
        }
        for gap in elevation.gaps() {
            openings.extend(elevation.opening(&gap, &wall.line(), room.storey));
        }
    }
    openings
}

impl Elevation {
    fn look(&mut self, wall: &Wall, Vantage { sweep, world_from_camera }: &Vantage, ceiling_m: f64) {
        let line = wall.line();
        let camera = world_from_camera.translation.vector.xz();
        let away_m = line.ahead_m(&camera);
        if away_m < 0.3 || distance_to_segment(&camera, [wall.from, wall.to]) > sweep.range_m() {
            return;
        }
        let camera_from_world = world_from_camera.inverse();
        let up = camera_from_world * Vector3::new(0.0, -PANE_HEIGHT_M, 0.0);
        let rows = ROWS.min((ceiling_m / PANE_HEIGHT_M - 0.5) as usize);
        for column in 0..self.columns {
            let foot = line.at((column as f64 + 0.5) * PANE_WIDTH_M, 0.0);
            let lowest = (camera_from_world * Point3::new(foot.x, -PANE_HEIGHT_M / 2.0, foot.y)).coords;
            for row in 0..rows {
                let seen = lowest + up * row as f64;
                let Some(depth_m) = sweep.depth_towards(&seen) else { continue };
                if seen.z > RANGE_SHARE * sweep.range_m() || away_m < MIN_FACING * seen.norm() {
                    continue;
                }
                let behind_m = (depth_m / seen.z - 1.0) * away_m;
                let pane = &mut self.panes[row * self.columns + column];
                if depth_m == 0.0 {
                    pane.silent = pane.silent.saturating_add(1);
                } else if behind_m > ON_WALL_M + 2.0 * sweep.sigma_m(seen.z) {
                    pane.beyond = pane.beyond.saturating_add(1);
                } else if behind_m > -PICTURE_M {
                    // A ray that enters an opening at a slant meets its side, so the vote goes to where it ended.
                    let ended = line.along_m(&camera.lerp(&foot, (depth_m / seen.z).max(1.0))) / PANE_WIDTH_M;
                    let pane = &mut self.panes[row * self.columns + (ended as usize).min(self.columns - 1)];
                    pane.wall = pane.wall.saturating_add(1);
                }
            }
        }
    }

    /// The connected sets of open panes.
    fn gaps(&self) -> Vec<Vec<usize>> {
        let mut is_left: Vec<bool> = self.panes.iter().map(Pane::is_open).collect();
        let mut gaps = Vec::new();
        for seed in 0..self.panes.len() {
            let mut gap = Vec::new();
            let mut front = vec![seed];
            while let Some(pane) = front.pop() {
                if is_left.get(pane) != Some(&true) {
                    continue;
                }
                is_left[pane] = false;
                gap.push(pane);
                front.extend([pane + self.columns, pane.wrapping_sub(self.columns)]);
                let column = pane % self.columns;
                front.extend((column > 0).then_some(pane.wrapping_sub(1)));
                front.extend((column + 1 < self.columns).then_some(pane + 1));
            }
            if !gap.is_empty() {
                gaps.push(gap);
            }
        }
        gaps
    }

    fn opening(&self, gap: &[usize], line: &Line, storey: usize) -> Option<Opening> {
        // For each row, the columns from the first open one to just past the last.
        let mut spans = [[usize::MAX, 0]; ROWS];
        for pane in gap {
            let [first, end] = &mut spans[pane / self.columns];
            *first = (*first).min(pane % self.columns);
            *end = (*end).max(pane % self.columns + 1);
        }
        let widest = spans.iter().map(|[first, end]| end.saturating_sub(*first)).max()?;
        let rows: Vec<usize> =
            (0..ROWS).filter(|&row| 2 * spans[row][1].saturating_sub(spans[row][0]) > widest).collect();
        let [first, end] = [0, 1].map(|side| {
            let mut columns: Vec<usize> = rows.iter().map(|&row| spans[row][side]).collect();
            columns.sort_unstable();
            columns[columns.len() / 2]
        });
        let is_wall_across = |row: &usize| {
            2 * (first..end).filter(|column| self.panes[row * self.columns + column].is_wall()).count()
                > end - first
        };
        let sill_m = (0..rows[0]).rev().find(is_wall_across).map(|row| (row + 1) as f64 * PANE_HEIGHT_M);
        let top_m =
            (rows[rows.len() - 1] + 1..ROWS).find(is_wall_across).map(|row| row as f64 * PANE_HEIGHT_M);

        let width_m = end.saturating_sub(first) as f64 * PANE_WIDTH_M;
        let height_m = rows.len() as f64 * PANE_HEIGHT_M;
        let shows_more =
            3 * gap.iter().filter(|&&pane| self.panes[pane].beyond >= MIN_VOTES).count() > gap.len();
        let has_sill = sill_m.is_some_and(|sill_m| sill_m > MAX_THRESHOLD_M);
        let starts_low = rows[0] as f64 * PANE_HEIGHT_M < MAX_THRESHOLD_M;
        let is_tall = height_m > 0.7 && top_m.is_none_or(|top_m| top_m > MIN_DOOR_HEIGHT_M);
        let is_hidden =
            |column: &usize| rows.iter().all(|row| !self.panes[row * self.columns + column].is_wall());
        let before = (0..first).rev().take(MAX_HIDDEN_COLUMNS).take_while(is_hidden).count();
        let after = (end..self.columns).take(MAX_HIDDEN_COLUMNS).take_while(is_hidden).count();
        let has_both_sides =
            before.max(after) < MAX_HIDDEN_COLUMNS && first > before && end + after < self.columns;
        let is_framed = has_sill && (top_m.is_some() || has_both_sides);
        let kind = if !has_sill && (starts_low || shows_more) {
            (is_tall && DOOR_WIDTHS_M.contains(&width_m)).then_some(OpeningKind::Door)?
        } else {
            (is_framed && width_m > MIN_WINDOW_M && height_m > MIN_WINDOW_M).then_some(OpeningKind::Window)?
        };
        // Where a side was hidden, it is taken to be halfway to the wall that was seen.
        let columns = [first as f64 - before as f64 / 2.0, end as f64 + after as f64 / 2.0];
        let [from, to] = columns.map(|column| line.at(column * PANE_WIDTH_M, 0.0));
        Some(Opening { kind, storey, from, to, sill_m: sill_m.filter(|_| has_sill), top_m })
    }
}

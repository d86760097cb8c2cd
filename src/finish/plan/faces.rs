//! The upright, straight surfaces of a storey, and which stretches of them are wall rather than furniture.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use super::free_space::FreeSpace;
use super::line::{Line, Place};
use super::storeys::{Storey, UPRIGHT_SINE};

/// Points are gathered into columns this wide, and a face is judged in stretches this long.
pub const STRETCH_M: f64 = 0.05;
/// Heights are noted in bands of this size, one bit for each.
const BAND_M: f32 = 0.1;
/// Furniture and doors seldom reach the band at 2.2 m. A lintel has nothing under the band at 1.8 m.
const HIGH_BAND: u32 = 22;
const LINTEL_BAND: u32 = 18;
const MIN_COLUMN_POINTS: f64 = 4.0;
/// A face starts from a column with this many bands, and has this many in all.
const MIN_SEED_BANDS: u32 = 3;
const MIN_FACE_BANDS: u32 = 6;
/// A strip with fewer bands is a face if it is this long and reaches the band at 1.1 m, as the wall over a worktop does.
const MIN_STRIP_M: f64 = 0.8;
const STRIP_BAND: u32 = 11;
const MIN_LENGTH_M: f64 = 0.15;
/// A column is on a face within this distance, if it faces the same way within 28 degrees.
const ON_FACE_M: f64 = 0.03;
const CLAIMED_M: f64 = 0.05;
const FACING_COSINE: f64 = 0.88;
/// A face grows to each of these distances from its seed in turn, over gaps as wide as a door.
const REACHES_M: [f64; 5] = [0.25, 0.6, 1.5, 4.0, 200.0];
const MAX_DOOR_M: f64 = 1.3;
/// With a lintel over it, a gap may be this wide and still divide two rooms.
const MAX_ARCH_M: f64 = 2.6;
/// A surface is furniture if another shows within this distance behind it.
const FURNITURE_DEPTH_M: f64 = 1.0;
/// One that starts above the band at 1.2 m is a cupboard or a bulkhead if another shows under it, this far behind.
const HANGING_BAND: u32 = 12;
const HANGING_DEPTHS_M: std::ops::Range<f64> = 0.15..0.7;

#[derive(Clone, Copy, PartialEq)]
pub enum Stretch {
    Nothing,
    /// Nothing was seen behind it, but it was not seen to reach high.
    Low,
    High,
    Lintel,
    /// A gap between two stretches of wall.
    Doorway,
}

impl Stretch {
    pub fn is_solid(self) -> bool {
        matches!(self, Self::Low | Self::High)
    }
}

/// It starts at its line's origin.
pub struct Face {
    pub line: Line,
    pub stretches: Vec<Stretch>,
    bands: Vec<u64>,
}

impl Face {
    fn index_at(&self, at: &Place) -> Option<usize> {
        let along_m = self.line.along_m(at);
        Some((along_m / STRETCH_M) as usize).filter(|&index| along_m >= 0.0 && index < self.bands.len())
    }

    pub fn stretch_at(&self, at: &Place) -> Stretch {
        self.index_at(at).map_or(Stretch::Nothing, |index| self.stretches[index])
    }

    pub fn solid_length_m(&self) -> f64 {
        self.stretches.iter().filter(|stretch| stretch.is_solid()).count() as f64 * STRETCH_M
    }

    pub fn middle_of(&self, index: usize, ahead_m: f64) -> Place {
        self.line.at((index as f64 + 0.5) * STRETCH_M, ahead_m)
    }
}

/// The points over one small square that face one way.
#[derive(Clone, Copy, Default)]
struct Column {
    at: Place,
    normal: Place,
    points: f64,
    bands: u64,
}

pub fn find(storey: &Storey, free: &FreeSpace) -> Vec<Face> {
    let mut columns = columns(storey);
    let mut seeds = columns.clone();
    seeds.retain(|column| column.bands.count_ones() >= MIN_SEED_BANDS);
    seeds.sort_by(|a, b| b.bands.count_ones().cmp(&a.bands.count_ones()).then(b.points.total_cmp(&a.points)));
    let mut faces: Vec<Face> = Vec::new();
    let mut claims: Vec<(Line, [f64; 2])> = Vec::new();
    let is_claimed = |(line, [start_m, end_m]): &(Line, [f64; 2]), column: &Column| {
        is_on(line, column, CLAIMED_M) && (*start_m..=*end_m).contains(&line.along_m(&column.at))
    };
    for seed in seeds {
        if claims.iter().any(|claim| is_claimed(claim, &seed)) {
            continue;
        }
        let Some((line, members)) = grown(&seed, &columns) else { continue };
        let ends_m = [0, members.len() - 1].map(|index| line.along_m(&members[index].at));
        let claim = (line, [ends_m[0] - 1e-6, ends_m[1] + 1e-6]);
        columns.retain(|column| !is_claimed(&claim, column));
        claims.push(claim);
        let bands = members.iter().fold(0u64, |bands, column| bands | column.bands);
        let length_m = ends_m[1] - ends_m[0];
        let is_strip = length_m >= MIN_STRIP_M && bands >> STRIP_BAND != 0;
        if is_strip || (length_m >= MIN_LENGTH_M && bands.count_ones() >= MIN_FACE_BANDS) {
            faces.push(face_of(Line { origin: line.at(ends_m[0] - STRETCH_M / 2.0, 0.0), ..line }, &members));
        }
    }
    for index in 0..faces.len() {
        faces[index].stretches = judged(&faces[index], &faces, free);
        close_doorways(&mut faces[index].stretches);
    }
    faces
}

fn columns(storey: &Storey) -> Vec<Column> {
    let mut columns = BTreeMap::<[i32; 3], Column>::new();
    for point in
        storey.points.iter().filter(|point| point.rise.abs() < UPRIGHT_SINE && point.height_m > BAND_M)
    {
        let normal = point.facing();
        let octant = (normal.y.atan2(normal.x) / TAU * 8.0).round() as i32 & 7;
        let [x, y] = point.at.map(|along| (along / STRETCH_M).floor() as i32).into();
        let column = columns.entry([x, y, octant]).or_default();
        column.at += point.at;
        column.normal += normal;
        column.points += 1.0;
        column.bands |= 1 << ((point.height_m / BAND_M) as u32).min(63);
    }
    let settled = |column: Column| Column {
        at: column.at / column.points,
        normal: column.normal.normalize(),
        ..column
    };
    columns.into_values().filter(|column| column.points >= MIN_COLUMN_POINTS).map(settled).collect()
}

fn is_on(line: &Line, column: &Column, within_m: f64) -> bool {
    line.ahead_m(&column.at).abs() < within_m && line.along.perp(&column.normal) > FACING_COSINE
}

/// The line through `seed`, and its columns in their order along it.
fn grown(seed: &Column, columns: &[Column]) -> Option<(Line, Vec<Column>)> {
    let mut line = Line::facing(seed.at, seed.normal);
    let mut members = Vec::new();
    for reach_m in REACHES_M {
        let seed_m = line.along_m(&seed.at);
        let is_near = |column: &&Column| {
            is_on(&line, column, ON_FACE_M) && (line.along_m(&column.at) - seed_m).abs() < reach_m
        };
        let mut near: Vec<Column> = columns.iter().filter(is_near).copied().collect();
        near.sort_by(|a, b| line.along_m(&a.at).total_cmp(&line.along_m(&b.at)));
        let mut runs = near.chunk_by(|a, b| line.along_m(&b.at) - line.along_m(&a.at) < MAX_DOOR_M + 0.2);
        members = runs.find(|run| line.along_m(&run[run.len() - 1].at) > seed_m - 0.05)?.to_vec();
        line = fitted(&members, &line);
    }
    Some((line, members))
}

/// A short run takes its direction from its normals, and a long one from its places.
fn fitted(columns: &[Column], before: &Line) -> Line {
    /// The normals count as much as places that are spread this far.
    const NORMAL_LEVER_M: f64 = 0.1;
    let weight = |column: &Column| f64::from(column.bands.count_ones()) * column.points.sqrt();
    let total: f64 = columns.iter().map(weight).sum();
    let origin = columns.iter().map(|column| column.at * weight(column)).sum::<Place>() / total;
    let line = Line { origin, ..*before };
    let mut turning = 0.0;
    let mut spread = 0.0;
    for column in columns {
        let along_m = line.along_m(&column.at);
        turning += weight(column)
            * (along_m * line.ahead_m(&column.at) - NORMAL_LEVER_M.powi(2) * line.along.dot(&column.normal));
        spread += weight(column) * (along_m * along_m + NORMAL_LEVER_M.powi(2));
    }
    Line::through(origin, line.at(1.0, turning / spread))
}

fn face_of(line: Line, members: &[Column]) -> Face {
    let index_of = |column: &Column| (line.along_m(&column.at) / STRETCH_M) as usize;
    let mut bands = vec![0; members.iter().map(index_of).max().unwrap_or(0) + 1];
    for column in members {
        // A column counts beside itself too, since columns do not fall evenly along a face.
        let index = index_of(column);
        for near in bands.iter_mut().take(index + 2).skip(index.saturating_sub(1)) {
            *near |= column.bands;
        }
    }
    Face { line, stretches: Vec::new(), bands }
}

fn judged(face: &Face, all: &[Face], free: &FreeSpace) -> Vec<Stretch> {
    let parallel: Vec<&Face> =
        all.iter().filter(|other| other.line.along.dot(&face.line.along) > 0.95).collect();
    let judge = |(index, &bands): (usize, &u64)| {
        let at = face.middle_of(index, 0.0);
        let shows_behind = |other: &&Face| {
            let is_behind = (CLAIMED_M / 2.0..FURNITURE_DEPTH_M).contains(&other.line.ahead_m(&at));
            is_behind && other.index_at(&at).is_some_and(|index| other.bands[index] > bands)
        };
        let shows_under = |other: &&Face| {
            let is_lower = |index: usize| other.bands[index].trailing_zeros() < bands.trailing_zeros();
            HANGING_DEPTHS_M.contains(&other.line.ahead_m(&at)) && other.index_at(&at).is_some_and(is_lower)
        };
        let hangs = bands.trailing_zeros() >= HANGING_BAND && parallel.iter().any(shows_under);
        let is_high = bands >> HIGH_BAND != 0;
        let is_free_behind =
            [0.05, 0.08, 0.11].iter().all(|depth_m| free.is_free_at(&face.middle_of(index, -depth_m)));
        if bands == 0 || hangs {
            Stretch::Nothing
        } else if is_high && is_free_behind && bands.trailing_zeros() >= LINTEL_BAND {
            Stretch::Lintel
        } else if parallel.iter().any(shows_behind) && (is_free_behind || !is_high) {
            Stretch::Nothing
        } else if is_high {
            Stretch::High
        } else if is_free_behind {
            Stretch::Nothing
        } else {
            Stretch::Low
        }
    };
    face.bands.iter().enumerate().map(judge).collect()
}

/// Marks the gaps that divide two spaces. A lintel over a wider gap is a beam.
fn close_doorways(stretches: &mut [Stretch]) {
    let count = stretches.len();
    let mut start = 0;
    for run in stretches.chunk_by_mut(|a, b| a.is_solid() == b.is_solid()) {
        let is_between_walls = start > 0 && start + run.len() < count;
        start += run.len();
        if run[0].is_solid() {
            continue;
        }
        let length_m = run.len() as f64 * STRETCH_M;
        let has_lintel =
            5 * run.iter().filter(|&&stretch| stretch == Stretch::Lintel).count() > 2 * run.len();
        let is_doorway = if is_between_walls && has_lintel {
            length_m < MAX_ARCH_M
        } else {
            (is_between_walls || has_lintel) && length_m < MAX_DOOR_M
        };
        run.fill(if is_doorway { Stretch::Doorway } else { Stretch::Nothing });
    }
}

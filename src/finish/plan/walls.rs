//! Fitting a room's walls, floor and ceiling to the points themselves, and how well those fix them.

use std::collections::{BTreeMap, HashMap};

use super::line::{self, Line, Place, corners_of, main_direction, sides_of};
use super::outline::Side;
use super::shape::{Evidence, Room, Wall};
use super::storeys::{LEVEL_COSINE, Point, UPRIGHT_SINE};

const TILE_M: f64 = 0.5;
/// A wall's points are at least this far from its corners, and above the skirting.
const CORNER_M: f64 = 0.04;
const SKIRTING_M: f32 = 0.2;
const FACING_COSINE: f64 = 0.9;
/// Each round of the fit ignores what is further off than this, and two sigmas more.
const REACHES_M: [f64; 5] = [0.04, 0.025, 0.015, 0.012, 0.012];
const MIN_POINTS: usize = 40;
const MIN_SEEN_SHARE: f64 = 0.15;
/// Screens and partitions around a desk are lower than this, so a room needs a wall with some points above it.
const TALL_M: f32 = 1.4;
const MIN_TALL_SHARE: f64 = 0.02;
/// This many sweeps in a row share the error of their poses. All of a wall's count as no more than `MAX_LOOKS` looks.
const LOOK_SWEEPS: u32 = 6;
const MAX_LOOKS: f64 = 3.0;
/// No wall is known better than this, however well the looks at it agree.
const LEAST_SIGMA_M: f64 = 0.0001;
/// A few looks can agree by chance, so a wall has this much more, over the square of their number.
const ONE_LOOK_SIGMA_M: f64 = 0.008;
const INFERRED_SIGMA_M: f64 = 0.3;
/// A wall is squared if that moves its ends by no more than this many sigmas.
const SQUARING_SIGMAS: f64 = 2.0;
const MIN_CEILING_M: f32 = 1.9;
/// A level surface is this thick, and counts if it covers this many squares of 10 cm.
const LAYER_M: f32 = 0.04;
const MIN_FLOOR_SQUARES: usize = 8;
const MIN_CEILING_SQUARES: usize = 25;
/// Less than that may be the underside of a shelf, and counts only at the height of another room's ceiling.
const MIN_GLIMPSE_SQUARES: usize = 4;

/// A storey's points, sorted into squares.
pub struct Tiles<'a>(HashMap<[i32; 2], Vec<&'a Point>>);

fn tile_of(at: &Place) -> [i32; 2] {
    at.map(|along| (along / TILE_M).floor() as i32).into()
}

impl<'a> Tiles<'a> {
    pub fn of(points: &'a [Point]) -> Self {
        let mut tiles = HashMap::<_, Vec<_>>::new();
        for point in points {
            tiles.entry(tile_of(&point.at)).or_default().push(point);
        }
        Self(tiles)
    }

    /// The points in and near the box around `places`.
    fn around(&self, places: &[Place]) -> impl Iterator<Item = &'a Point> + use<'a, '_> {
        let [least, most] = line::bounds(places.iter().copied());
        let [left, bottom] = tile_of(&least.add_scalar(-0.1));
        let [right, top] = tile_of(&most.add_scalar(0.1));
        let tiles = (bottom..=top).flat_map(move |y| (left..=right).map(move |x| [x, y]));
        tiles.filter_map(|tile| self.0.get(&tile)).flatten().copied()
    }
}

/// Its line's origin is the middle of its points.
struct Fit {
    line: Line,
    sigma_m: f64,
    is_tall: bool,
}

pub struct FittedRoom {
    pub room: Room,
    /// The height of what may be its ceiling, however little of that was seen.
    glimpsed_height_m: Option<f64>,
}

impl FittedRoom {
    /// The room, with the height that it glimpsed if that is one of its storey's `heights_m`.
    pub fn among(self, heights_m: &[f64]) -> Room {
        let is_known =
            |own_m: &f64| heights_m.iter().any(|other_m| (own_m - other_m).abs() < f64::from(LAYER_M));
        Room { height_m: self.room.height_m.or(self.glimpsed_height_m.filter(is_known)), ..self.room }
    }
}

/// Returns `None` if the outline has no floor, or no tall wall.
pub fn fitted_room(sides: &[Side], tiles: &Tiles, storey: usize) -> Option<FittedRoom> {
    let fits: Vec<Option<Fit>> = sides.iter().map(|side| fitted(side, tiles)).collect();
    fits.iter().flatten().find(|fit| fit.is_tall)?;
    let length_m = |side: &Side| (side.ends[1] - side.ends[0]).norm();
    let seen: Vec<(Line, f64)> = fits
        .iter()
        .zip(sides)
        .filter_map(|(fit, side)| Some((fit.as_ref()?.line, length_m(side).powi(2))))
        .collect();
    let main = main_direction(&seen);
    let squared = |(fit, side): (&Option<Fit>, &Side)| {
        let Some(Fit { line, sigma_m, .. }) = fit else { return side.line };
        let axes = [main, Place::new(-main.y, main.x), -main, Place::new(main.y, -main.x)];
        let agrees =
            |axis: &&Place| (*axis - line.along).norm() * length_m(side) / 2.0 < SQUARING_SIGMAS * sigma_m;
        Line { along: *axes.iter().find(agrees).unwrap_or(&line.along), ..*line }
    };
    let lines: Vec<Line> = fits.iter().zip(sides).map(squared).collect();
    // Two walls that are nearly in line can meet far from where they did. Then the outline stays as it was found.
    let is_near = |corners: &Vec<Place>| {
        corners.iter().zip(sides).all(|(corner, side)| (corner - side.ends[0]).norm() < 0.5)
    };
    let corners =
        corners_of(&lines).filter(is_near).unwrap_or_else(|| sides.iter().map(|side| side.ends[0]).collect());
    let wall = |((&from, &to), fit): ((&Place, &Place), &Option<Fit>)| match fit {
        Some(fit) => {
            let misfit_m = fit.line.ahead_m(&((from + to) / 2.0));
            Wall { from, to, evidence: Evidence::Seen, offset_sigma_m: fit.sigma_m.hypot(misfit_m) }
        }
        None => Wall { from, to, evidence: Evidence::Inferred, offset_sigma_m: INFERRED_SIGMA_M },
    };
    let walls = sides_of(&corners).zip(&fits).map(wall).collect();

    let level: Vec<&Point> = tiles
        .around(&corners)
        .filter(|point| point.rise.abs() > LEVEL_COSINE && line::contains(&corners, &point.at))
        .collect();
    let floor = level.iter().copied().filter(|point| point.rise > 0.0 && point.height_m < 0.15);
    let (floor_m, _) = main_level_m(floor, true).filter(|&(_, squares)| squares >= MIN_FLOOR_SQUARES)?;
    let ceiling = level.iter().copied().filter(|point| point.rise < 0.0 && point.height_m > MIN_CEILING_M);
    let ceiling = main_level_m(ceiling, false);
    let height_m = |least: usize| {
        ceiling.filter(|&(_, squares)| squares >= least).map(|(ceiling_m, _)| ceiling_m - floor_m)
    };
    Some(FittedRoom {
        room: Room { name: String::new(), storey, walls, height_m: height_m(MIN_CEILING_SQUARES) },
        glimpsed_height_m: height_m(MIN_GLIMPSE_SQUARES),
    })
}

fn fitted(side: &Side, tiles: &Tiles) -> Option<Fit> {
    let mut line = Line { origin: side.ends[0], ..side.line };
    let span_m = CORNER_M..line.along_m(&side.ends[1]) - CORNER_M;
    let is_own = |point: &&Point| {
        let is_upright = point.rise.abs() < UPRIGHT_SINE && line.along.perp(&point.facing()) > FACING_COSINE;
        is_upright
            && point.height_m > SKIRTING_M
            && line.ahead_m(&point.at).abs() < 0.1
            && span_m.contains(&line.along_m(&point.at))
    };
    let points: Vec<&Point> = tiles.around(&side.ends).filter(is_own).collect();
    if points.len() < MIN_POINTS || side.seen_share < MIN_SEEN_SHARE {
        return None;
    }
    // Tukey's weight leaves out pictures and curtains.
    let weight = |line: &Line, point: &Point, reach_m: f64| {
        let sigma_m = f64::from(point.sigma_m);
        let share = line.ahead_m(&point.at) / (reach_m + 2.0 * sigma_m);
        (1.0 - share * share).max(0.0).powi(2) / (sigma_m + 0.002).powi(2)
    };
    for reach_m in REACHES_M {
        let weights: Vec<f64> = points.iter().map(|point| weight(&line, point, reach_m)).collect();
        let total = Some(weights.iter().sum::<f64>()).filter(|&total| total > 0.0)?;
        line.origin =
            points.iter().zip(&weights).map(|(point, weight)| point.at * *weight).sum::<Place>() / total;
        let mut turning = 0.0;
        let mut spread = 1e-3 * total;
        for (point, weight) in points.iter().zip(&weights) {
            turning += weight * line.along_m(&point.at) * line.ahead_m(&point.at);
            spread += weight * line.along_m(&point.at).powi(2);
        }
        line = Line::through(line.origin, line.at(1.0, turning / spread));
    }

    let mut looks = BTreeMap::<u32, [f64; 2]>::new();
    for point in &points {
        let weight = weight(&line, point, REACHES_M[1]);
        let [sum, total] = looks.entry(point.sweep / LOOK_SWEEPS).or_default();
        *sum += weight * line.ahead_m(&point.at);
        *total += weight;
    }
    let total: f64 = looks.values().map(|[_, weight]| weight).sum();
    let count = total * total / looks.values().map(|[_, weight]| weight * weight).sum::<f64>();
    let variance = looks.values().map(|[sum, weight]| sum * sum / weight.max(1e-9)).sum::<f64>() / total;
    let sigma_m = (variance / count.min(MAX_LOOKS)
        + LEAST_SIGMA_M.powi(2)
        + (ONE_LOOK_SIGMA_M / count.powi(2)).powi(2))
    .sqrt();
    let high = points.iter().filter(|point| point.height_m > TALL_M).count();
    let is_tall = high >= MIN_POINTS && high as f64 > MIN_TALL_SHARE * points.len() as f64;
    sigma_m.is_finite().then_some(Fit { line, sigma_m, is_tall })
}

/// The height of the layer that covers the most area, and its number of squares. Of a floor it is the lower part,
/// since rugs lie on it.
fn main_level_m<'a>(points: impl Iterator<Item = &'a Point>, is_floor: bool) -> Option<(f64, usize)> {
    let mut squares = BTreeMap::<[i32; 3], Vec<f32>>::new();
    for point in points {
        let [x, y] = point.at.map(|along| (along * 10.0).floor() as i32).into();
        squares
            .entry([x, y, (point.height_m / (4.0 * LAYER_M)).round() as i32])
            .or_default()
            .push(point.height_m);
    }
    let mut heights_m: Vec<f32> =
        squares.values().map(|own| own.iter().sum::<f32>() / own.len() as f32).collect();
    heights_m.sort_unstable_by(f32::total_cmp);
    let layer_from = |first: usize| {
        &heights_m[first..heights_m.partition_point(|&height_m| height_m <= heights_m[first] + LAYER_M)]
    };
    let layer = (0..heights_m.len()).map(layer_from).max_by_key(|layer| layer.len())?;
    let rank = if is_floor { layer.len() / 3 } else { layer.len() / 2 };
    Some((f64::from(layer[rank]), layer.len()))
}

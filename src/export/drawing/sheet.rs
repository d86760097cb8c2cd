//! A storey as lines, areas and text, in the plan's metres with y up.

use super::footprint::{self, Footprint, MIDDLE_SHARE};
use crate::finish::plan::{Evidence, Opening, OpeningKind, Place, Plan, Room, Wall};
use crate::geometry::Units;

/// Sizes on paper, in millimetres.
const NAME_MM: f64 = 3.0;
pub const TEXT_MM: f64 = 2.1;
const DIMENSION_GAP_MM: f64 = 5.5;
const TICK_MM: f64 = 0.8;
/// A wall's length is written at the first of these shares of the way along it that other text leaves free.
const TEXT_SHARES: [f64; 9] = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9];
/// An uncertainty is given as this many sigmas.
const SIGMAS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    Rooms,
    Walls,
    InferredWalls,
    Doors,
    Windows,
    Dimensions,
    Notes,
}

impl Layer {
    /// Every layer, with its name in a file.
    pub const ALL: [(Self, &str); 7] = [
        (Self::Rooms, "ROOMS"),
        (Self::Walls, "WALLS"),
        (Self::InferredWalls, "WALLS_INFERRED"),
        (Self::Doors, "DOORS"),
        (Self::Windows, "WINDOWS"),
        (Self::Dimensions, "DIMENSIONS"),
        (Self::Notes, "NOTES"),
    ];

    /// The width of its lines on paper, in millimetres.
    pub fn pen_mm(self) -> f64 {
        match self {
            Self::Walls | Self::InferredWalls => 0.35,
            Self::Doors | Self::Windows | Self::Notes => 0.18,
            Self::Rooms | Self::Dimensions => 0.13,
        }
    }

    pub fn colour(self) -> [u8; 3] {
        match self {
            Self::Walls => [45, 45, 50],
            Self::InferredWalls => [200, 70, 30],
            Self::Doors => [130, 85, 30],
            Self::Windows => [30, 110, 190],
            Self::Dimensions => [60, 60, 70],
            Self::Rooms | Self::Notes => [0; 3],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// It is dashed on the layer of inferred walls.
    Line([Place; 2]),
    /// A convex area, filled.
    Area(Vec<Place>),
    /// A room's outline, which paper does not show.
    Outline(Vec<Place>),
    /// `at` is the middle of its baseline, and `angle` is counter-clockwise in radians.
    Text { text: String, at: Place, size_m: f64, angle: f64 },
}

#[derive(Clone)]
pub struct Sheet {
    pub items: Vec<(Layer, Item)>,
    /// One millimetre of paper is this long on the plan.
    pub millimetre_m: f64,
    units: Units,
}

impl Item {
    pub fn places_mut(&mut self) -> &mut [Place] {
        match self {
            Self::Line(ends) => ends,
            Self::Area(corners) | Self::Outline(corners) => corners,
            Self::Text { at, .. } => std::slice::from_mut(at),
        }
    }

    pub fn footprint(&self) -> Option<Footprint> {
        match self {
            Self::Text { text, at, size_m, angle } => Some(Footprint::of(text, *at, *size_m, *angle)),
            _ => None,
        }
    }
}

impl Sheet {
    pub fn empty(millimetre_m: f64, units: Units) -> Self {
        Self { items: Vec::new(), millimetre_m, units }
    }

    pub fn of_storey(plan: &Plan, storey: usize, millimetre_m: f64, units: Units) -> Self {
        let mut sheet = Self::empty(millimetre_m, units);
        let openings: Vec<&Opening> =
            plan.openings.iter().filter(|opening| opening.storey == storey).collect();
        for room in plan.rooms_on(storey) {
            sheet.items.push((Layer::Rooms, Item::Outline(room.outline())));
            let thicknesses_m: Vec<f64> =
                room.walls.iter().map(|wall| plan.thickness_m(wall, storey)).collect();
            for index in 0..room.walls.len() {
                sheet.add_wall(room, index, &thicknesses_m, &openings);
            }
            sheet.add_label(room);
        }
        for opening in openings {
            let as_wall =
                Wall { from: opening.from, to: opening.to, evidence: Evidence::Seen, offset_sigma_m: 0.0 };
            sheet.add_opening(opening, &as_wall, plan.thickness_m(&as_wall, storey));
        }
        for room in plan.rooms_on(storey) {
            for index in 0..room.walls.len() {
                sheet.add_dimension(room, index);
            }
        }
        sheet
    }

    pub fn line(&mut self, layer: Layer, from: Place, to: Place) {
        self.items.push((layer, Item::Line([from, to])));
    }

    /// No format can hold a control character in a line of text.
    pub fn text(&mut self, layer: Layer, text: &str, at: Place, size_mm: f64) {
        let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        self.items.push((layer, Item::Text { text, at, size_m: size_mm * self.millimetre_m, angle: 0.0 }));
    }

    /// Text along a direction, the right way up, with its middle at `at`.
    fn turned_text(&self, text: &str, at: Place, along: Place) -> Item {
        let along = if along.x < -0.02 || (along.x < 0.02 && along.y < 0.0) { -along } else { along };
        let size_m = TEXT_MM * self.millimetre_m;
        let at = at + Place::new(along.y, -along.x) * (MIDDLE_SHARE * size_m);
        Item::Text { text: text.into(), at, size_m, angle: along.y.atan2(along.x) }
    }

    fn fits(&self, text: &str, length_m: f64) -> bool {
        footprint::width_m(text, TEXT_MM * self.millimetre_m) < length_m
    }

    fn covers_text(&self, item: &Item) -> bool {
        let mut taken = self.items.iter().filter_map(|(_, other)| other.footprint());
        item.footprint().is_some_and(|own| taken.any(|other| own.overlaps(&other)))
    }

    fn add_wall(&mut self, room: &Room, index: usize, thicknesses_m: &[f64], openings: &[&Opening]) {
        let wall = &room.walls[index];
        if wall.evidence == Evidence::Inferred {
            return self.line(Layer::InferredWalls, wall.from, wall.to);
        }
        let line = wall.line();
        let back = line.shifted(-thicknesses_m[index]);
        let count = room.walls.len();
        let mitre = |other: usize, end: &Place| {
            let other_back = room.walls[other].line().shifted(-thicknesses_m[other]);
            let corner = back.crossing(&other_back).filter(|corner| (corner - end).norm() < 0.7);
            corner
                .filter(|_| room.walls[other].evidence != Evidence::Inferred)
                .unwrap_or(back.at(back.along_m(end), 0.0))
        };
        let mut gaps: Vec<[f64; 2]> = openings.iter().filter_map(|opening| opening.span_in(wall)).collect();
        gaps.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut start = (0.0, mitre((index + count - 1) % count, &wall.from));
        let ends = gaps.iter().map(|&[from_m, to_m]| ((from_m, back.at(from_m, 0.0)), to_m));
        for (end, resumes_m) in
            ends.chain([((wall.length_m(), mitre((index + 1) % count, &wall.to)), f64::MAX)])
        {
            if end.0 > start.0 {
                let [from, to] = [start.0, end.0].map(|along_m| line.at(along_m, 0.0));
                self.items.push((Layer::Walls, Item::Area(vec![from, to, end.1, start.1])));
                self.line(Layer::Walls, from, to);
            }
            if resumes_m > start.0 {
                start = (resumes_m, back.at(resumes_m, 0.0));
            }
        }
    }

    fn add_dimension(&mut self, room: &Room, index: usize) {
        let wall = &room.walls[index];
        let line = wall.line();
        let length_m = wall.length_m();
        let gap_m = DIMENSION_GAP_MM * self.millimetre_m;
        let plain = self.units.plan_length(length_m);
        let whole = format!("{plain} ±{}", self.units.small_length(SIGMAS * room.length_sigma_m(index)));
        let Some(text) = [whole, plain].into_iter().find(|text| self.fits(text, length_m - gap_m)) else {
            return;
        };
        let [from, to] = [0.0, length_m].map(|along_m| line.at(along_m, gap_m));
        self.line(Layer::Dimensions, from, to);
        let tick = (line.along + line.normal()) * (TICK_MM * self.millimetre_m / 2f64.sqrt());
        for end in [from, to] {
            self.line(Layer::Dimensions, end - tick, end + tick);
        }
        let ahead_m = gap_m - 0.8 * TEXT_MM * self.millimetre_m;
        let written_at = |share: f64| self.turned_text(&text, line.at(share * length_m, ahead_m), line.along);
        let is_free = |&share: &f64| {
            self.fits(&text, 2.0 * share.min(1.0 - share) * length_m) && !self.covers_text(&written_at(share))
        };
        let item = written_at(TEXT_SHARES.into_iter().find(is_free).unwrap_or(TEXT_SHARES[0]));
        self.items.push((Layer::Dimensions, item));
    }

    fn add_label(&mut self, room: &Room) {
        let middle = room.middle();
        let is_guessed = room.walls.iter().any(|wall| wall.evidence == Evidence::Inferred);
        let mut facts =
            format!("{}{}", if is_guessed { "about " } else { "" }, self.units.area(room.area_m2()));
        if let Some(height_m) = room.height_m {
            facts += &format!(", {} high", self.units.rough_length(height_m));
        }
        self.text(Layer::Rooms, &room.name, middle + Place::y() * (0.5 * self.millimetre_m), NAME_MM);
        self.text(Layer::Rooms, &facts, middle - Place::y() * (1.3 * TEXT_MM * self.millimetre_m), TEXT_MM);
    }

    /// A scan does not show which way a door swings, so it is drawn as a threshold.
    fn add_opening(&mut self, opening: &Opening, as_wall: &Wall, thickness_m: f64) {
        let line = as_wall.line();
        let width_m = opening.width_m();
        let (layer, shares): (Layer, &[f64]) = match opening.kind {
            OpeningKind::Door => (Layer::Doors, &[0.0, 1.0]),
            OpeningKind::Window => (Layer::Windows, &[0.0, 0.4, 0.6, 1.0]),
        };
        for share in shares {
            self.line(layer, line.at(0.0, -share * thickness_m), line.at(width_m, -share * thickness_m));
        }
        for along_m in [0.0, width_m] {
            self.line(layer, line.at(along_m, 0.0), line.at(along_m, -thickness_m));
        }
        let beyond_mm = if opening.kind == OpeningKind::Door {
            DIMENSION_GAP_MM + TEXT_MM
        } else {
            -TEXT_MM - thickness_m / self.millimetre_m
        };
        let at = line.at(width_m / 2.0, beyond_mm * self.millimetre_m);
        self.items.push((layer, self.turned_text(&self.units.rough_length(width_m), at, line.along)));
    }
}

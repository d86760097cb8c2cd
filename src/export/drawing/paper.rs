//! Laying the storeys out on paper at a scale, with a title, a scale bar and a key.

use std::ops::RangeInclusive;

use super::sheet::{Item, Layer, Sheet, TEXT_MM};
use super::underlay::Underlay;
use crate::finish::plan::{Evidence, Place, Plan};
use crate::geometry::Units;
use crate::{Error, Result};

pub const SCALES: RangeInclusive<u32> = 5..=2000;
const METRIC_SCALES: [u32; 7] = [25, 50, 100, 200, 500, 1000, 2000];
const IMPERIAL_SCALES: [u32; 7] = [24, 48, 96, 192, 384, 768, 1536];
/// Each has its longer side first. A scale is chosen to fit the second.
const METRIC_PAPERS: [(&str, [f64; 2]); 5] = [
    ("A4", [297.0, 210.0]),
    ("A3", [420.0, 297.0]),
    ("A2", [594.0, 420.0]),
    ("A1", [841.0, 594.0]),
    ("A0", [1189.0, 841.0]),
];
const IMPERIAL_PAPERS: [(&str, [f64; 2]); 5] = [
    ("Letter", [279.4, 215.9]),
    ("Tabloid", [431.8, 279.4]),
    ("ANSI C", [558.8, 431.8]),
    ("ANSI D", [863.6, 558.8]),
    ("ANSI E", [1117.6, 863.6]),
];
const MARGIN_MM: f64 = 12.0;
const FOOT_MM: f64 = 34.0;
/// This much of the plan is kept clear around a storey.
const SURROUND_M: f64 = 0.5;

/// A plan, and how to draw it.
pub struct Drawing<'a> {
    pub plan: &'a Plan,
    pub title: &'a str,
    pub units: Units,
    /// One to this. With none, it is chosen to fit.
    pub scale: Option<u32>,
    /// The model from above, for each storey or for none.
    pub underlays: &'a [Underlay],
}

pub struct Paper<'a> {
    pub title: &'a str,
    pub sheet: Sheet,
    /// Each picture, and how far it is moved along with its storey.
    pub underlays: Vec<(&'a Underlay, Place)>,
    /// The place that is at the paper's lower left corner.
    pub corner: Place,
    pub size_mm: [f64; 2],
}

impl<'a> Paper<'a> {
    /// The lowest storey keeps its coordinates, and the others lie to the right of it.
    pub fn of(drawing: &Drawing<'a>) -> Result<Self> {
        let Drawing { plan, title, units, .. } = *drawing;
        let boxes: Vec<[Place; 2]> =
            (0..plan.floors_m.len()).map(|storey| plan.bounds(storey, SURROUND_M)).collect();
        let bottom = boxes.iter().map(|[least, _]| least.y).fold(f64::MAX, f64::min);
        let top = boxes.iter().map(|[_, most]| most.y).fold(f64::MIN, f64::max);
        let size_m = Place::new(boxes.iter().map(|[least, most]| most.x - least.x).sum(), top - bottom);
        let (scale, paper_name, size_mm) = fitting(size_m, units, drawing.scale).ok_or_else(|| {
            Error::Setting(
                "at that scale the plan fits on no paper. Give --scale a larger number, or leave it out"
                    .into(),
            )
        })?;

        let millimetre_m = f64::from(scale) / 1e3;
        let mut sheet = Sheet::empty(millimetre_m, units);
        let mut underlays = Vec::new();
        let left = boxes.first().map_or(0.0, |[least, _]| least.x);
        let mut next_left = left;
        for (storey, [least, most]) in boxes.iter().enumerate() {
            let shift = Place::new(next_left - least.x, 0.0);
            next_left += most.x - least.x;
            for (layer, mut item) in Sheet::of_storey(plan, storey, millimetre_m, units).items {
                for place in item.places_mut() {
                    *place += shift;
                }
                sheet.items.push((layer, item));
            }
            underlays.extend(drawing.underlays.get(storey).map(|underlay| (underlay, shift)));
            if boxes.len() > 1 {
                sheet.text(
                    Layer::Notes,
                    &format!("Storey {}", storey + 1),
                    Place::new((least.x + most.x) / 2.0, top) + shift,
                    3.5,
                );
            }
        }
        let spare_m = (Place::from(size_mm) - Place::new(0.0, FOOT_MM)) * millimetre_m - size_m;
        let corner = Place::new(left, bottom - FOOT_MM * millimetre_m) - spare_m / 2.0;
        let mut paper = Self { title, sheet, underlays, corner, size_mm };
        paper.add_foot(drawing, &format!("Scale 1:{scale} on {paper_name}"));
        Ok(paper)
    }

    /// Millimetres from the lower left corner.
    pub fn on_paper(&self, at: &Place) -> Place {
        (at - self.corner) / self.sheet.millimetre_m
    }

    fn add_foot(&mut self, Drawing { plan, title, units, .. }: &Drawing, scale: &str) {
        let millimetre_m = self.sheet.millimetre_m;
        let corner = self.corner;
        let at = |x_mm: f64, y_mm: f64| corner + Place::new(x_mm, y_mm) * millimetre_m;
        let middle_mm = self.size_mm[0] / 2.0;
        let sheet = &mut self.sheet;
        sheet.line(
            Layer::Notes,
            at(MARGIN_MM, FOOT_MM + 6.0),
            at(self.size_mm[0] - MARGIN_MM, FOOT_MM + 6.0),
        );
        sheet.text(Layer::Notes, title, at(middle_mm, FOOT_MM - 0.5), 4.5);
        let area_m2: f64 = plan.rooms.iter().map(|room| room.area_m2()).sum();
        sheet.text(
            Layer::Notes,
            &format!("{scale}. Floor area {}.", units.area(area_m2)),
            at(middle_mm, FOOT_MM - 5.5),
            2.8,
        );

        let mut key =
            String::from("Lengths are between inner faces; ± is two sigmas if the scan was tracked well");
        key += &match plan.tape_factor {
            Some(factor) => {
                format!(". A taped length corrected the scan's scale by {:+.2}%.", 100.0 * (factor - 1.0))
            }
            None => ", but for the camera's own scale, which no tape has checked.".into(),
        };
        sheet.text(Layer::Notes, &key, at(middle_mm, MARGIN_MM + 1.0), TEXT_MM);
        let has_inferred =
            plan.rooms.iter().flat_map(|room| &room.walls).any(|wall| wall.evidence == Evidence::Inferred);
        let inferred = if has_inferred { "A dashed wall was inferred, not seen. " } else { "" };
        sheet.text(
            Layer::Notes,
            &format!("{inferred}Outer walls have a nominal thickness."),
            at(middle_mm, MARGIN_MM - 2.5),
            TEXT_MM,
        );

        let (unit_m, symbol) = units.of_length();
        let step = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0]
            .into_iter()
            .find(|step| step * unit_m / millimetre_m > 9.0)
            .unwrap_or(100.0);
        let x_mm = |mark: u8| middle_mm + (f64::from(mark) - 2.5) * step * unit_m / millimetre_m;
        for y_mm in [18.0, 19.5] {
            sheet.line(Layer::Notes, at(x_mm(0), y_mm), at(x_mm(5), y_mm));
        }
        for mark in [0, 2, 4] {
            let corners = [(mark, 18.0), (mark + 1, 18.0), (mark + 1, 19.5), (mark, 19.5)]
                .map(|(mark, y_mm)| at(x_mm(mark), y_mm));
            sheet.items.push((Layer::Notes, Item::Area(corners.into())));
        }
        for mark in 0..=5 {
            let unit = if mark == 5 { format!(" {symbol}") } else { String::new() };
            sheet.text(
                Layer::Notes,
                &format!("{}{unit}", (f64::from(mark) * step * 10.0).round() / 10.0),
                at(x_mm(mark), 21.0),
                TEXT_MM,
            );
        }
    }
}

/// The scale, and the name and size of the smallest paper that holds a plan of `size_m` at it.
fn fitting(size_m: Place, units: Units, scale: Option<u32>) -> Option<(u32, &'static str, [f64; 2])> {
    let (scales, papers) = if units == Units::Metric {
        (METRIC_SCALES, METRIC_PAPERS)
    } else {
        (IMPERIAL_SCALES, IMPERIAL_PAPERS)
    };
    let on = |scale: u32, papers: &[(&'static str, [f64; 2])]| {
        let needed_mm =
            (size_m * 1e3 / f64::from(scale)).add_scalar(2.0 * MARGIN_MM) + Place::new(0.0, FOOT_MM);
        let mut turned = papers
            .iter()
            .flat_map(|&(name, [long, short])| [(scale, name, [long, short]), (scale, name, [short, long])]);
        turned.find(|(_, _, size_mm)| needed_mm <= Place::from(*size_mm))
    };
    match scale {
        Some(scale) => on(scale, &papers),
        None => on(scales[0], &papers[..1])
            .or_else(|| scales[1..].iter().find_map(|&scale| on(scale, &papers[..2]))),
    }
}

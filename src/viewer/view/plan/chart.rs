//! Where a plan lies on screen, and painting it there.

use egui::epaint::TextShape;
use egui::{Color32, FontId, Pos2, Rect, Response, Shape, Stroke, Ui, Vec2, vec2};

use crate::export::drawing::{Item, Layer, Sheet};
use crate::finish::plan::{Place, Plan};
use crate::viewer::theme;

/// A plan is on white in either theme, as it will be printed.
pub const PAPER: Color32 = Color32::from_rgb(250, 250, 248);
const MARGIN_POINTS: f32 = 70.0;
/// Scrolling this far zooms by a factor of e.
const SCROLL_POINTS: f32 = 300.0;

#[derive(Clone, Copy)]
pub struct Chart {
    pub rect: Rect,
    pub middle: Place,
    pub points_a_metre: f64,
}

impl Chart {
    pub fn around(plan: &Plan, storey: usize, rect: Rect) -> Self {
        let [least, most] = plan.bounds(storey, 0.0);
        let room = (rect.size() - Vec2::splat(2.0 * MARGIN_POINTS)).max(Vec2::splat(50.0));
        let fits = Place::new(room.x.into(), room.y.into()).component_div(&(most - least));
        Self { rect, middle: (least + most) / 2.0, points_a_metre: fits.min() }
    }

    pub fn on_screen(&self, at: &Place) -> Pos2 {
        let offset = (at - self.middle) * self.points_a_metre;
        self.rect.center() + vec2(offset.x as f32, -offset.y as f32)
    }

    pub fn place_at(&self, at: Pos2) -> Place {
        let offset = at - self.rect.center();
        self.middle + Place::new(offset.x.into(), (-offset.y).into()) / self.points_a_metre
    }

    /// Returns whether the user moved the view.
    pub fn steer(&mut self, ui: &Ui, view: &Response, pans: bool) -> bool {
        if pans {
            self.middle = self.place_at(self.rect.center() - view.drag_delta());
        }
        let zoom = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / SCROLL_POINTS).exp());
        let Some(pointer) = view.hover_pos().filter(|_| zoom != 1.0) else { return pans };
        let held = self.place_at(pointer);
        self.points_a_metre = (self.points_a_metre * f64::from(zoom)).clamp(2.0, 2000.0);
        self.middle += held - self.place_at(pointer);
        true
    }

    pub fn paint(&self, ui: &Ui, sheet: &Sheet) {
        let painter = ui.painter_at(self.rect);
        for (layer, item) in &sheet.items {
            let colour = theme::rgb(layer.colour());
            let stroke = Stroke::new(
                (layer.pen_mm() * sheet.millimetre_m * self.points_a_metre).max(1.0) as f32,
                colour,
            );
            match item {
                Item::Line(ends) if *layer == Layer::InferredWalls => {
                    painter.extend(Shape::dashed_line(
                        &ends.map(|end| self.on_screen(&end)),
                        stroke,
                        10.0,
                        6.0,
                    ));
                }
                Item::Line(ends) => {
                    painter.line_segment(ends.map(|end| self.on_screen(&end)), stroke);
                }
                Item::Area(corners) => {
                    painter.add(Shape::convex_polygon(
                        corners.iter().map(|at| self.on_screen(at)).collect(),
                        colour,
                        Stroke::NONE,
                    ));
                }
                Item::Outline(_) => {}
                Item::Text { text, at, size_m, angle } => {
                    let size = (size_m * self.points_a_metre).round() as f32;
                    let galley = painter.layout_no_wrap(text.clone(), FontId::proportional(size), colour);
                    let angle = -*angle as f32;
                    let corner =
                        egui::emath::Rot2::from_angle(angle) * vec2(-galley.size().x / 2.0, -0.95 * size);
                    painter
                        .add(TextShape::new(self.on_screen(at) + corner, galley, colour).with_angle(angle));
                }
            }
        }
    }

    pub fn paint_camera(&self, ui: &Ui, ends: [Place; 2]) {
        let [at, ahead] = ends.map(|end| self.on_screen(&end));
        let painter = ui.painter_at(self.rect);
        painter.arrow(at, ahead - at, (2.5, theme::ACCENT));
        painter.circle_filled(at, 6.0, theme::ACCENT);
    }
}

//! The kiosk's words and figures. Sizes are in units of a hundredth of the screen's shorter side.

use std::f32::consts::TAU;

use egui::{Align, Color32, FontId, Label, Pos2, Rect, Shape, Stroke, Ui, UiBuilder, Vec2, pos2, vec2};
use qrcodegen::QrCode;

use crate::geometry::Intrinsics;

pub const GOOD: Color32 = Color32::from_rgb(70, 220, 130);
pub const WARNING: Color32 = Color32::from_rgb(255, 190, 80);
pub const QUIET: Color32 = Color32::from_rgb(185, 193, 207);
/// Text that does not fit is made smaller in these steps. Few sizes keep the atlas of letters small.
const SHRINKS: [f32; 6] = [1.0, 0.85, 0.7, 0.55, 0.42, 0.3];
/// A reader needs this many white squares around a QR code.
const QUIET_ZONE: i32 = 4;
/// One side of a sitter's outline, in metres from the middle of the box: the head's middle and radii, and then the
/// way from the neck down to the arm.
const HEAD_Y_M: f32 = -0.165;
const HEAD_RADII_M: Vec2 = vec2(0.115, 0.135);
const BODY_M: [[f32; 2]; 7] =
    [[0.07, -0.035], [0.1, -0.015], [0.2, 0.01], [0.255, 0.045], [0.285, 0.11], [0.295, 0.2], [0.3, 0.4]];

pub fn unit(ui: &Ui) -> f32 {
    ui.ctx().content_rect().size().min_elem() / 100.0
}

/// Shows `text` within `rect`, at `size` units or as much smaller as it takes.
pub fn words(ui: &mut Ui, rect: Rect, text: &str, size: f32, colour: Color32, align: Align) {
    let unit = unit(ui);
    let laid_out = |shrink: f32| {
        let font = FontId::proportional((shrink * size * unit).max(1.0));
        let mut job = egui::text::LayoutJob::simple(text.into(), font, colour, rect.width());
        job.halign = align;
        ui.painter().layout_job(job)
    };
    let fitting = SHRINKS.into_iter().map(laid_out).find(|galley| galley.size().y <= rect.height());
    let galley = fitting.unwrap_or_else(|| laid_out(SHRINKS[SHRINKS.len() - 1]));
    let place = egui::Align2([align, Align::Center]).align_size_within_rect(galley.size(), rect);
    let layout = egui::Layout::top_down(align);
    ui.new_child(UiBuilder::new().max_rect(place).layout(layout)).add(Label::new(galley).selectable(false));
}

/// Cuts a strip of `height` off the top of `rect`.
pub fn cut_top(rect: &mut Rect, height: f32) -> Rect {
    let (strip, rest) = rect.split_top_bottom_at_y(rect.top() + height);
    *rect = rest;
    strip
}

pub fn cut_bottom(rect: &mut Rect, height: f32) -> Rect {
    let (rest, strip) = rect.split_top_bottom_at_y(rect.bottom() - height);
    *rect = rest;
    strip
}

pub fn is_upright(rect: Rect) -> bool {
    rect.height() > rect.width()
}

/// A grey circle with the part between two angles filled. They are in radians, clockwise from the top.
pub fn ring(ui: &Ui, centre: Pos2, radius: f32, [from, to]: [f32; 2], stroke: Stroke) {
    const STEPS: u8 = 120;
    ui.painter().circle_stroke(
        centre,
        radius - stroke.width / 2.0,
        (stroke.width, Color32::from_white_alpha(40)),
    );
    let at = |step: u8| {
        centre + radius * Vec2::angled(from + (to - from) * f32::from(step) / f32::from(STEPS) - TAU / 4.0)
    };
    if to > from {
        ui.painter().line((0..=STEPS).map(at).collect(), stroke);
    }
    for end in [0, STEPS] {
        ui.painter().circle_filled(at(end), stroke.width / 2.0, stroke.color);
    }
}

/// The head and shoulders of someone who sits `distance_m` from the `camera` whose `picture` is on screen.
pub fn outline(ui: &Ui, picture: Rect, camera: &Intrinsics, distance_m: f32, colour: Color32) {
    let points_per_m = picture.height() * (camera.fy / camera.height as f64) as f32 / distance_m;
    let head = (0..=20u8).map(|step| {
        let angle = f32::from(step) * 0.125;
        vec2(angle.sin(), -angle.cos()) * HEAD_RADII_M + vec2(0.0, HEAD_Y_M)
    });
    let right: Vec<Vec2> = head.chain(BODY_M.map(Vec2::from)).collect();
    let left = right[1..].iter().rev().map(|at| vec2(-at.x, at.y));
    let points: Vec<Pos2> =
        left.chain(right.iter().copied()).map(|at| picture.center() + at * points_per_m).collect();
    let painter = ui.painter_at(picture);
    painter.line(points.clone(), (1.6 * unit(ui), Color32::from_black_alpha(140)));
    painter.line(points, (0.8 * unit(ui), colour));
}

/// Draws the code as large as fits `within`, with each square on whole pixels.
pub fn qr_code(ui: &Ui, within: Rect, code: &QrCode) {
    let squares = (code.size() + 2 * QUIET_ZONE) as f32;
    let pixel = 1.0 / ui.pixels_per_point();
    let side = (within.size().min_elem() / squares / pixel).floor().max(1.0) * pixel;
    let corner = ((within.center() - Vec2::splat(side * squares / 2.0)) / pixel).round() * pixel;
    let mut mesh = egui::Mesh::default();
    mesh.add_colored_rect(Rect::from_min_size(corner, Vec2::splat(side * squares)), Color32::WHITE);
    for y in 0..code.size() {
        for x in (0..code.size()).filter(|&x| code.get_module(x, y)) {
            let at =
                pos2(corner.x + (x + QUIET_ZONE) as f32 * side, corner.y + (y + QUIET_ZONE) as f32 * side);
            mesh.add_colored_rect(Rect::from_min_size(at, Vec2::splat(side)), Color32::BLACK);
        }
    }
    ui.painter().add(Shape::mesh(mesh));
}

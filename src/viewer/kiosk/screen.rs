//! What visitors see. Sizes are shares of the screen's height, so it reads the same from across a hall.

use std::f64::consts::TAU;

use egui::{Align, Align2, Color32, FontId, Image, Label, Layout, Rect, RichText, Ui, UiBuilder, pos2, vec2};

use super::{Kiosk, Phase};
use crate::render::{Look, Shading};
use crate::viewer::model_view::Form;
use crate::viewer::theme;

/// The showcase turns the model once in this time.
const TURN_S: f64 = 12.0;

fn band(ui: &mut Ui, rect: Rect, contents: impl FnOnce(&mut Ui)) {
    ui.painter().rect_filled(rect, 0.0, Color32::from_black_alpha(170));
    ui.scope_builder(
        UiBuilder::new()
            .max_rect(rect.shrink2(vec2(0.3 * rect.height(), 0.0)))
            .layout(Layout::left_to_right(Align::Center)),
        contents,
    );
}

impl Kiosk {
    pub(super) fn screen(&mut self, ui: &mut Ui, elapsed_s: f64) {
        let rect = ui.max_rect();
        let unit = rect.height().min(0.6 * rect.width()) / 100.0;
        let (top, bottom) =
            (rect.with_max_y(rect.top() + 11.0 * unit), rect.with_min_y(rect.bottom() - 12.0 * unit));
        self.picture(ui, rect, Rect::from_min_max(top.left_bottom(), bottom.right_top()), elapsed_s);
        band(ui, top, |ui| {
            if let Some(logo) = &self.logo {
                ui.add(Image::new(logo).fit_to_exact_size(vec2(40.0, 7.5) * unit).alt_text("Logo"));
                ui.add_space(unit);
            }
            ui.add(
                Label::new(RichText::new(&self.settings.title).size(6.0 * unit).color(Color32::WHITE))
                    .truncate(),
            );
        });
        let advice = self
            .advice
            .update(ui, &self.visitors.snapshot)
            .filter(|_| matches!(self.phase, Phase::Countdown | Phase::Scan));
        let colour = advice.map_or(Color32::WHITE, |_| ui.visuals().warn_fg_color);
        let text = RichText::new(advice.unwrap_or(self.words())).size(5.5 * unit).color(colour);
        band(ui, bottom, |ui| _ = ui.centered_and_justified(|ui| ui.label(text)));
        if self.phase == Phase::Scan {
            let share = (elapsed_s / self.settings.scan_s).min(1.0) as f32;
            ui.painter().rect_filled(
                Rect::from_min_size(bottom.min, vec2(share * rect.width(), unit)),
                0.0,
                theme::ACCENT,
            );
        }
    }

    fn words(&self) -> &'static str {
        match (self.phase, self.is_portrait) {
            (Phase::Attract, _) if !self.visitors.is_ready() => "The scanner will be ready in a moment",
            (Phase::Attract, true) => "Press any key to scan yourself in 3D",
            (Phase::Attract, false) => "Press any key to make a 3D scan",
            (Phase::Countdown, true) => "Sit in the middle of the picture",
            (Phase::Countdown, false) => "Pick up the camera",
            (Phase::Scan, true) => "Hold your pose, and turn slowly",
            (Phase::Scan, false) => "Move the camera slowly",
            (Phase::Finishing, _) => "One moment…",
            (Phase::Showcase, true) => "Here you are in 3D",
            (Phase::Showcase, false) => "Here is your scan",
        }
    }

    /// `free` is the part of the screen that the bands leave.
    fn picture(&mut self, ui: &mut Ui, rect: Rect, free: Rect, elapsed_s: f64) {
        let scan = &if self.phase == Phase::Attract { &self.attract } else { &self.visitors }.snapshot.scan;
        let look = Look::plain(Shading::Colour, false, scan.voxel_m.unwrap_or(0.01));
        ui.painter().rect_filled(rect, 0.0, theme::rgb(look.backdrop()[0]));
        if self.phase == Phase::Countdown {
            scan.input.iter().for_each(|frame| self.inputs.paint(ui, frame, free, self.is_portrait));
            let (at, radius) =
                (pos2(free.left() + 0.2 * free.height(), free.center().y), 0.16 * free.height());
            ui.painter().circle_filled(at, radius, theme::ACCENT);
            let left_s = (self.settings.countdown_s - elapsed_s).ceil().max(1.0);
            ui.painter().text(
                at,
                Align2::CENTER_CENTER,
                left_s,
                FontId::proportional(1.2 * radius),
                Color32::WHITE,
            );
            return;
        }
        match self.phase {
            Phase::Attract => self.view.rig.orbit.yaw = 0.5 * (elapsed_s / 5.0).sin(),
            Phase::Showcase => self.view.rig.orbit.yaw = TAU * elapsed_s / TURN_S,
            _ => {}
        }
        let (marks, _) = self.view.paint(ui, free, &self.graphics, scan, Form::Mesh, look);
        if let (Phase::Attract | Phase::Scan, Some(frame)) = (self.phase, &scan.input) {
            scan.object.is_none().then(|| marks.scan(scan, true));
            let corner = Align2::RIGHT_BOTTOM
                .align_size_within_rect(vec2(0.4, 0.3) * free.height(), free.shrink(0.03 * free.height()));
            self.inputs.paint(ui, frame, corner, self.is_portrait && self.phase == Phase::Scan);
        }
        if self.phase == Phase::Scan {
            self.way_back.show(ui, free, scan);
        }
    }
}

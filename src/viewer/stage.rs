//! The middle of the window: the model, steering it, and what floats over it.

use egui::{
    Align, Align2, Area, EventFilter, Id, Key, Layout, PointerButton, Rect, Response, RichText, Role, Sense,
    Ui, Vec2, WidgetInfo, vec2,
};

use super::actions::{Action, Actions, Step};
use super::model_view::Form;
use super::rig::Mode;
use super::{Viewer, overlays, theme};
use crate::render::Shading;
use crate::session::{Command, Playback, Shown};

const KEY_STEP_POINTS: f32 = 24.0;

pub fn id() -> Id {
    Id::unique("stage")
}

/// A card that floats `inset` from a corner or a side of `over`.
pub fn float(ui: &Ui, over: Rect, place: Align2, inset: f32, contents: impl FnOnce(&mut Ui)) {
    let area = Area::new(Id::unique(("card", place, inset as i32))).order(egui::Order::Middle).pivot(place);
    area.fixed_pos(place.pos_in_rect(&over.shrink(inset))).constrain_to(over).show(ui.ctx(), |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        theme::card(ui).show(ui, |ui| ui.with_layout(Layout::left_to_right(Align::Min), contents));
    });
}

pub fn banner(ui: &Ui, over: Rect, text: RichText) {
    float(ui, over, Align2::CENTER_BOTTOM, 52.0, |ui| {
        _ = egui::Frame::NONE.inner_margin(vec2(14.0, 6.0)).show(ui, |ui| ui.label(text))
    });
}

impl Viewer {
    pub(super) fn stage(&mut self, ui: &mut Ui, actions: &mut Actions, shown: &mut Shown) {
        let rect = ui.available_rect_before_wrap();
        if self.snapshot.camera.is_some() && self.snapshot.scan.frames == 0 {
            ui.add_space((rect.height() - 0.375 * rect.width()).max(0.0) / 2.0);
            self.inputs.pictures(ui, self.snapshot.scan.input.as_ref());
        } else {
            self.model(ui, rect, shown);
            self.view_buttons(ui, rect, actions);
        }
        let next = match self.snapshot.playback {
            Playback::Paused if self.snapshot.camera.is_some() && self.snapshot.scan.frames == 0 => {
                Some("Aim the camera, then press Start")
            }
            Playback::Finished if self.snapshot.scan.frames > 0 => {
                Some("The scan is complete. Go on to Finish, or to Export")
            }
            Playback::Opening => Some("Starting…"),
            _ => None,
        };
        let advice = self
            .advice
            .update(ui, &self.snapshot)
            .map(|text| RichText::new(text).size(22.0).color(ui.visuals().warn_fg_color));
        let next = next.filter(|_| self.step == Step::Scan).map(|text| RichText::new(text).size(15.0));
        advice.or(next).into_iter().for_each(|text| banner(ui, rect, text));
        self.way_back.show(ui, rect, &self.snapshot.scan);
    }

    fn model(&mut self, ui: &mut Ui, rect: Rect, shown: &mut Shown) {
        let response = ui.interact(rect, id(), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Model view"));
        self.steer(ui, &response);
        let (form, look, scan) = (self.form(), self.look(), &self.snapshot.scan);
        let (marks, sight) = self.view.paint(ui, rect, &self.graphics, scan, form, look);
        (shown.surface, shown.raycast) = (true, sight.or(shown.raycast));
        if !scan.is_preview && self.step == Step::Scan {
            marks.scan(scan, self.view.rig.mode != Mode::FirstPerson);
        }
        let resting = response.hover_pos().filter(|_| look.overlay_opacity > 0.0 && !response.dragged());
        shown.pointer = resting.map(|at| marks.ray_through(at));
        if let Some(cell) = scan.pointed.filter(|_| resting.is_some()) {
            response.clone().on_hover_text_at_pointer(overlays::describe(&cell));
        }
        if self.step != Step::Scan {
            self.finish.export.finishing.crop.iter().for_each(|extent| marks.outline(extent));
        }
        if self.finish.is_measuring {
            marks.measurement(&scan.picks);
            response.has_focus().then(|| marks.crosshair());
            let at = response
                .clone()
                .on_hover_cursor(egui::CursorIcon::Crosshair)
                .interact_pointer_pos()
                .unwrap_or(rect.center());
            self.commands.extend(response.clicked().then(|| Command::Pick(marks.ray_through(at))));
        }
        if response.has_focus() {
            ui.painter().rect_stroke(rect, 0.0, (2.0, theme::ACCENT), egui::StrokeKind::Inside);
        }
    }

    fn view_buttons(&self, ui: &Ui, rect: Rect, actions: &mut Actions) {
        float(ui, rect, Align2::LEFT_TOP, 10.0, |ui| {
            actions.buttons(ui, [Form::Mesh, Form::Cloud, Form::Raycast].map(Action::Draw));
            ui.add_space(10.0);
            actions.buttons(ui, [Shading::Colour, Shading::Shaded, Shading::Normals].map(Action::Shade));
        });
        float(
            ui,
            rect,
            if rect.width() > 780.0 { Align2::RIGHT_TOP } else { Align2::RIGHT_BOTTOM },
            10.0,
            |ui| {
                actions.buttons(ui, [Mode::Orbit, Mode::Follow, Mode::FirstPerson].map(Action::View));
                actions.button(ui, Action::Fit);
            },
        );
        let rig = &self.view.rig;
        if rig.ground.radius_m > 0.0 {
            let hint = if rig.is_steered || rect.width() <= 780.0 {
                ""
            } else {
                " · drag to orbit, right-drag to pan, scroll to zoom"
            };
            float(ui, rect, Align2::LEFT_BOTTOM, 10.0, |ui| {
                _ = ui.weak(format!(" Grid squares are {} m{hint} ", rig.ground.square_m()))
            });
        }
    }

    fn steer(&mut self, ui: &Ui, response: &Response) {
        let (mut drag, mut zoom, ground) = (response.drag_delta(), 1.0, self.view.rig.ground);
        if response.has_focus() {
            let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        }
        if response.has_focus()
            || ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none())
        {
            let presses = |more, less| {
                ui.input(|input| input.num_presses(more) as f32 - input.num_presses(less) as f32)
            };
            drag += KEY_STEP_POINTS
                * vec2(presses(Key::ArrowRight, Key::ArrowLeft), presses(Key::ArrowDown, Key::ArrowUp));
            zoom *= 1.2f32.powf(
                presses(Key::Plus, Key::Minus) + ui.input(|input| input.num_presses(Key::Equals)) as f32,
            );
        }
        if response.hovered() {
            zoom *= ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp());
        }
        let pans = ui.input(|input| input.modifiers.shift)
            || (response.dragged() && !response.dragged_by(PointerButton::Primary));
        match drag {
            _ if drag == Vec2::ZERO => {}
            _ if pans => self.view.rig.steer().pan((drag / response.rect.size().min_elem()).into(), &ground),
            _ => self.view.rig.steer().turn(drag.into()),
        }
        if zoom != 1.0 {
            self.view.rig.steer().zoom(zoom);
        }
        if response.double_clicked() && !self.finish.is_measuring {
            self.view.fit();
        }
    }
}

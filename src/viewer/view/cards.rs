//! The cards that float over the 3D view.

use egui::{
    Align, Align2, Area, Button, Frame, Id, Layout, Margin, ProgressBar, Rect, RichText, Shadow, Ui, vec2,
};

use super::rig::Rig;
use crate::geometry::Units;
use crate::progress::Progress;
use crate::render::Shading;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::choices::{Form, Step, Viewpoint};

/// In a view that is no wider than this, two cards do not fit side by side along the top.
const NARROW_WIDTH: f32 = 880.0;

/// Shows a card `inset` from a corner or a side of `over`.
fn card(ui: &Ui, over: Rect, place: Align2, inset: f32, contents: impl FnOnce(&mut Ui)) {
    let area = Area::new(Id::unique(("card", place, inset as i32)))
        .order(egui::Order::Middle)
        .pivot(place)
        .fixed_pos(place.pos_in_rect(&over.shrink(inset)))
        .constrain_to(over);
    area.show(ui.ctx(), |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let frame = Frame::popup(ui.style()).inner_margin(Margin::same(4)).shadow(Shadow::NONE);
        frame.show(ui, |ui| ui.with_layout(Layout::left_to_right(Align::Min), contents));
    });
}

pub fn banner(ui: &Ui, over: Rect, text: RichText) {
    card(ui, over, Align2::CENTER_BOTTOM, 52.0, |ui| {
        Frame::NONE.inner_margin(vec2(14.0, 6.0)).show(ui, |ui| ui.label(text));
    });
}

pub fn next_step(ui: &Ui, over: Rect, actions: &mut Actions) {
    card(ui, over, Align2::CENTER_BOTTOM, 52.0, |ui| {
        ui.horizontal(|ui| {
            ui.add_space(8.0);
            ui.label(RichText::new("The scan is complete.").size(15.0));
            if ui.add(Button::new("Go on to Finish").selected(true)).clicked() {
                actions.take(Action::Go(Step::Finish));
            }
        });
    });
}

/// Shows how far long work has got, with a button that cancels it.
pub fn progress(ui: &Ui, over: Rect, progress: &Progress) {
    ui.ctx().request_repaint_after_secs(0.1);
    card(ui, over, Align2::CENTER_TOP, 56.0, |ui| {
        ui.horizontal(|ui| {
            ui.add_space(6.0);
            let label = ui.label(progress.what);
            let bar = ProgressBar::new(progress.share()).desired_width(200.0).desired_height(10.0);
            ui.add(bar).labelled_by(label.id);
            if ui.button("Cancel").clicked() {
                progress.cancel();
            }
        });
    });
}

pub fn view_buttons(ui: &Ui, over: Rect, actions: &mut Actions) {
    card(ui, over, Align2::LEFT_TOP, 10.0, |ui| {
        actions.buttons(ui, [Form::Mesh, Form::Cloud, Form::Raycast].map(Action::Draw));
        ui.add_space(10.0);
        actions.buttons(ui, [Shading::Colour, Shading::Shaded, Shading::Normals].map(Action::Shade));
    });
    let place = if over.width() > NARROW_WIDTH { Align2::RIGHT_TOP } else { Align2::RIGHT_BOTTOM };
    card(ui, over, place, 10.0, |ui| {
        actions.buttons(ui, [Viewpoint::Orbit, Viewpoint::Follow, Viewpoint::FirstPerson].map(Action::View));
        actions.buttons(ui, [Action::Plan, Action::Fit]);
    });
}

pub fn plan_buttons(ui: &Ui, over: Rect, buttons: impl FnOnce(&mut Ui)) {
    card(ui, over, Align2::RIGHT_TOP, 10.0, buttons);
}

/// Gives the size of the ground's grid, and says how to steer until the user has done so.
pub fn grid_scale(ui: &Ui, over: Rect, rig: &Rig, units: Units) {
    let has_ground = rig.ground.radius_m > 0.0;
    if !has_ground {
        return;
    }
    let hint = if rig.is_steered || over.width() <= NARROW_WIDTH {
        ""
    } else {
        " · drag to orbit, right-drag to pan, scroll to zoom"
    };
    card(ui, over, Align2::LEFT_BOTTOM, 10.0, |ui| {
        ui.weak(format!(" Grid squares are {}{hint} ", units.rough_length(rig.ground.square_m())));
    });
}

//! The four steps, files, and which panels are open.

use egui::{Align, Layout, Ui, vec2};

use super::actions::{Action, Actions, Step};
use super::memory::Pane;

const PANES: [Pane; 6] =
    [Pane::Overlays, Pane::Inputs, Pane::Surf, Pane::Tracking, Pane::Performance, Pane::Settings];
/// In a narrower window the panels' buttons go into a menu.
const ROOMY_WIDTH: f32 = 1180.0;

pub fn show(ui: &mut Ui, actions: &mut Actions) {
    let is_roomy = ui.available_width() > ROOMY_WIDTH;
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        for step in
            [Action::Choose, Action::Go(Step::Scan), Action::Go(Step::Finish), Action::Go(Step::Export)]
        {
            actions.styled_button(ui, step, |button| {
                button.frame_when_inactive(true).min_size(vec2(84.0, 28.0))
            });
        }
        ui.separator();
        for action in [Action::Open, Action::Save] {
            actions.styled_button(ui, action, |button| button.frame_when_inactive(false));
        }
        ui.menu_button("More", |ui| {
            actions.buttons(
                ui,
                [Action::Screenshot, Action::Turntable, Action::Theme, Action::FullScreen, Action::Quit],
            );
        });
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            actions.button(ui, Action::Help);
            ui.separator();
            if is_roomy {
                actions.buttons(ui, PANES.map(Action::Toggle).into_iter().rev());
            } else {
                ui.menu_button("Panels", |ui| actions.buttons(ui, PANES.map(Action::Toggle)));
            }
        });
    });
    ui.add_space(2.0);
}

//! The four steps, files, and which panels are open.

use egui::{Align, Layout, Ui, vec2};

use crate::viewer::actions::{Action, Actions};
use crate::viewer::choices::{Pane, Step};

const STEPS: [Action; 4] =
    [Action::ChooseSource, Action::Go(Step::Scan), Action::Go(Step::Finish), Action::Go(Step::Export)];
const MORE: [Action; 7] = [
    Action::Join,
    Action::OpenFolder,
    Action::Screenshot,
    Action::Turntable,
    Action::Theme,
    Action::FullScreen,
    Action::Quit,
];
const PANES: [Pane; 6] =
    [Pane::Overlays, Pane::Inputs, Pane::Surf, Pane::Tracking, Pane::Performance, Pane::Settings];
/// In a window narrower than this, the panels' buttons go into a menu.
const ROOMY_WIDTH: f32 = 1180.0;

pub fn show(ui: &mut Ui, actions: &mut Actions) {
    let is_roomy = ui.available_width() > ROOMY_WIDTH;
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        for step in STEPS {
            actions.styled_button(ui, step, |button| {
                button.frame_when_inactive(true).min_size(vec2(84.0, 28.0))
            });
        }
        ui.separator();
        for action in [Action::Open, Action::Save] {
            actions.styled_button(ui, action, |button| button.frame_when_inactive(false));
        }
        ui.menu_button("More", |ui| actions.buttons(ui, MORE));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            actions.button(ui, Action::Help);
            ui.separator();
            let toggles = PANES.map(Action::Toggle);
            if is_roomy {
                actions.buttons(ui, toggles.into_iter().rev());
            } else {
                ui.menu_button("Panels", |ui| actions.buttons(ui, toggles));
            }
        });
    });
    ui.add_space(2.0);
}

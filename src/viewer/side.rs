//! The panels beside the model: that of the step, and those that the user has opened.

use egui::{Align, Button, Layout, RichText, Role, Sense, Ui, WidgetInfo, vec2};

use super::actions::{Action, Actions, Step};
use super::finish_panel::Wish;
use super::memory::Pane;
use super::model_view::Form;
use super::{Viewer, camera_controls, path_dialog, plots};
use crate::export::Format;
use crate::render::Ground;
use crate::session::{Command, Shown, Sight};

const PANES: [(Pane, &str); 5] = [
    (Pane::Settings, "Settings"),
    (Pane::Overlays, "Overlays"),
    (Pane::Tracking, "Tracking"),
    (Pane::Performance, "Performance"),
    (Pane::Inputs, "Inputs"),
];

/// Returns whether its cross was clicked.
fn title(ui: &mut Ui, name: &str, can_hide: bool) -> bool {
    let row = ui.horizontal(|ui| {
        ui.label(RichText::new(name.to_uppercase()).size(12.0).extra_letter_spacing(1.0).weak());
        let cross = |ui: &mut Ui| {
            ui.add(Button::new("×").frame_when_inactive(false))
                .accessible_name(format!("Hide {name}"))
                .clicked()
        };
        can_hide && ui.with_layout(Layout::right_to_left(Align::Center), cross).inner
    });
    row.inner
}

impl Viewer {
    pub(super) fn has_side(&self) -> bool {
        self.step != Step::Scan
            || self.snapshot.camera.is_some()
            || PANES.iter().any(|(pane, _)| self.memory.open.contains(pane))
    }

    pub(super) fn side(&mut self, ui: &mut Ui, actions: &mut Actions, shown: &mut Shown) {
        if self.step != Step::Scan {
            self.step_panel(ui, actions);
            ui.separator();
        }
        for (pane, name) in PANES {
            if !self.memory.open.contains(&pane) {
                continue;
            }
            let panel = ui.push_id(name, |ui| {
                actions.taken.extend(title(ui, name, true).then_some(Action::Toggle(pane)));
                self.pane(ui, pane, shown);
            });
            if self.just_opened.take_if(|opened| *opened == pane).is_some() {
                panel.response.scroll_to_me(Some(Align::Min));
            }
            ui.separator();
        }
        self.snapshot.camera.iter().for_each(|camera| camera_controls::show(ui, camera));
    }

    fn pane(&mut self, ui: &mut Ui, pane: Pane, shown: &mut Shown) {
        match pane {
            Pane::Overlays => self.overlays.show(ui, &self.snapshot.scan),
            Pane::Inputs => self.input_pictures(ui, shown),
            Pane::Tracking => plots::tracking(ui, &self.snapshot),
            Pane::Performance => plots::performance(ui, &self.snapshot),
            Pane::Settings => match self.settings.show(ui, &self.snapshot, &mut self.messages) {
                Some(restart @ Command::Load(..)) => self.start_over(restart),
                other => self.commands.extend(other),
            },
            Pane::Surf => {}
        }
    }

    fn input_pictures(&mut self, ui: &mut Ui, shown: &mut Shown) {
        let scan = &self.snapshot.scan;
        self.inputs.pictures(ui, scan.input.as_ref());
        let Some(frame) = scan
            .input
            .as_ref()
            .filter(|_| self.form() != Form::Raycast && self.step == Step::Scan && scan.frames > 0)
        else {
            return;
        };
        let (lens, look) = (frame.calibration.depth, self.look());
        let (rect, response) = ui.allocate_exact_size(
            ui.available_width() * vec2(1.0, lens.height as f32 / lens.width as f32),
            Sense::hover(),
        );
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Raycast view"));
        shown.raycast = Some(Sight::Sensor).filter(|_| ui.is_rect_visible(rect));
        if let Some(view) = &scan.raycast {
            self.raycast.paint(ui, rect, &self.graphics, view, Ground::default(), look);
            self.inputs.tint.paint(ui, rect, Some(frame));
        }
        ui.weak("Raycast: the model as the camera sees it");
    }

    fn step_panel(&mut self, ui: &mut Ui, actions: &mut Actions) {
        if self.step == Step::Finish {
            title(ui, "Finish", false);
            self.commands.extend(self.finish.show(ui, &self.snapshot.scan));
            return;
        }
        title(ui, "Export", false);
        match self.finish.exporting(ui) {
            Some(Wish::Model(format)) => {
                self.ask(&path_dialog::EXPORT_MODEL, Format::ALL[format].1, |viewer, path| {
                    viewer.commands.push(Command::ExportModel(path, viewer.finish.wanted()));
                })
            }
            Some(Wish::Results) => self.ask(&path_dialog::EXPORT, "", |viewer, folder| {
                viewer.commands.push(Command::ExportResults(folder))
            }),
            None => {}
        }
        ui.horizontal(|ui| actions.buttons(ui, [Action::Screenshot, Action::Turntable]));
    }
}

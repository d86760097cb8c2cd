//! The Measure tab: its tools, the units, and the list of measurements.

use egui::{Align, Button, Layout, TextEdit, Ui};

use super::shape::tool_button;
use crate::finish::{Choice, Edit, Kind, MAX_NAME_CHARS, Measurement};
use crate::geometry::Units;
use crate::session::{ClickTool, Command, Request, ScanState};
use crate::viewer::actions::{Action, Requests};
use crate::viewer::view::{Scene, Tool};

pub struct MeasureTab {
    snaps: bool,
    /// The step that made a measurement, the name that is being typed for it, and the name that it has.
    draft: Option<(usize, String, String)>,
}

impl Default for MeasureTab {
    fn default() -> Self {
        Self { snaps: true, draft: None }
    }
}

impl MeasureTab {
    /// A name that is being typed is kept, however its field is left.
    pub fn commit_name(&mut self, requests: &mut Requests) {
        if let Some((step, name, _)) = self.draft.take().filter(|(_, typed, old)| typed != old) {
            requests.edit(Edit::Rename(step, name));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, tool: &mut Option<Tool>, requests: &mut Requests) {
        let scan = &scene.snapshot.scan;
        let held = tool.and_then(Tool::measures);
        if let Some(kind) = held {
            *tool = Some(Tool::Click(ClickTool::Measure { kind, snaps: self.snaps }));
        }
        ui.horizontal_wrapped(|ui| {
            for kind in [Kind::Distance, Kind::Path, Kind::Angle, Kind::Area] {
                tool_button(
                    ui,
                    tool,
                    Tool::Click(ClickTool::Measure { kind, snaps: self.snaps }),
                    kind.name(),
                );
            }
            volume_button(ui, scan, requests);
        });
        if let Some(kind @ (Kind::Path | Kind::Area)) = held {
            let is_enough = kind.points().contains(&scan.editing.picks.len());
            if ui.add_enabled(is_enough, Button::new("That was the last point").selected(is_enough)).clicked()
            {
                requests.commands.push(Command::Edit(Request::Complete(kind)));
            }
        }
        ui.checkbox(&mut self.snaps, "Snap to walls, edges and corners")
            .on_hover_text("A distance between two parallel surfaces is then taken square to them");
        ui.horizontal(|ui| {
            for (units, name) in [(Units::Metric, "Metric"), (Units::Imperial, "Feet and inches")] {
                if ui.radio(scene.units == units, name).clicked() {
                    requests.actions.take(Action::Use(units));
                }
            }
        });
        for (&step, measurement) in &scan.editing.choices.measurements {
            let text = measurement.text(scan.preview.and_then(|preview| preview.volume_m3), scene.units);
            ui.push_id(step, |ui| ui.horizontal(|ui| self.row(ui, step, measurement, text, requests)));
        }
    }

    fn row(
        &mut self,
        ui: &mut Ui,
        step: usize,
        measurement: &Measurement,
        text: String,
        requests: &mut Requests,
    ) {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let cross = ui.add(Button::new("×").frame_when_inactive(false));
            if cross.accessible_name(format!("Delete {}", measurement.name)).clicked() {
                requests.edit(Edit::Forget(step));
            }
            ui.strong(text);
            let mut name = self
                .draft
                .take_if(|(own, ..)| *own == step)
                .map_or(measurement.name.clone(), |(_, name, _)| name);
            let field =
                TextEdit::singleline(&mut name).char_limit(MAX_NAME_CHARS).desired_width(f32::INFINITY);
            let response = ui.add(field).accessible_name(format!("Name of {}", measurement.name));
            if response.has_focus() {
                self.commit_name(requests);
                self.draft = Some((step, name, measurement.name.clone()));
            } else if name != measurement.name {
                requests.edit(Edit::Rename(step, name));
            }
        });
    }
}

fn volume_button(ui: &mut Ui, scan: &ScanState, requests: &mut Requests) {
    let choices = &scan.editing.choices;
    let has_volume = choices.measurements.values().any(|measurement| measurement.kind == Kind::Volume);
    let button = ui.add_enabled(!has_volume, Button::new(Kind::Volume.name()));
    if !button.on_hover_text("Closes the model into a solid, and gives what that holds").clicked() {
        return;
    }
    if !choices.finishing.solid {
        requests.edit(Edit::Choose(vec![(Choice::Solid, Some(Choice::Solid.usual()))]));
    }
    requests.edit(Edit::Measure(Measurement {
        name: Kind::Volume.name().into(),
        kind: Kind::Volume,
        points: Vec::new(),
    }));
}

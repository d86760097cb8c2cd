//! The Cut, Place and Plan tabs, whose tools work in the view.

use egui::{Button, Ui};

use super::choices::checkbox;
use crate::finish::plan::OpeningKind;
use crate::finish::{Choice, Edit};
use crate::session::{ClickTool, ScanState};
use crate::viewer::actions::Requests;
use crate::viewer::view::{PlanTool, Tool};

/// A button that takes a tool up, or puts it down.
pub fn tool_button(ui: &mut Ui, current: &mut Option<Tool>, tool: Tool, name: &str) {
    let is_held = *current == Some(tool);
    let button = Button::selectable(is_held, name).frame_when_inactive(true);
    if ui.add(button).on_hover_text(tool.instruction()).clicked() {
        *current = if is_held { None } else { Some(tool) };
    }
}

#[derive(Default)]
pub struct ShapeTabs {
    /// What is picked is kept, rather than deleted.
    keeps: bool,
}

impl ShapeTabs {
    fn picking_tools(&self) -> [(Tool, &'static str); 3] {
        let keeps = self.keeps;
        [
            (Tool::Lasso { keeps }, "Lasso"),
            (Tool::Click(ClickTool::Piece { keeps }), "Loose piece"),
            (Tool::Click(ClickTool::Flat { keeps }), "Wall"),
        ]
    }

    pub fn cut(&mut self, ui: &mut Ui, scan: &ScanState, tool: &mut Option<Tool>, requests: &mut Requests) {
        ui.horizontal(|ui| {
            tool_button(ui, tool, Tool::Crop, "Crop box");
            if scan.editing.choices.finishing.crop_box.is_some() && ui.button("Remove the crop").clicked() {
                requests.edit(Edit::Crop(None));
            }
        });
        ui.add_space(4.0);
        let held = self.picking_tools().iter().position(|(own, _)| Some(*own) == *tool);
        ui.horizontal(|ui| {
            ui.radio_value(&mut self.keeps, false, "Delete what I pick");
            ui.radio_value(&mut self.keeps, true, "Keep only that");
        });
        if let Some(index) = held {
            *tool = Some(self.picking_tools()[index].0);
        }
        ui.horizontal(|ui| {
            for (own, name) in self.picking_tools() {
                tool_button(ui, tool, own, name);
            }
        });
        ui.add_space(4.0);
        checkbox(ui, scan, Choice::RemoveFloor, "Remove the table or floor", requests)
            .on_hover_text("The largest level surface, and all under it. What stood on it is left");
        tool_button(ui, tool, Tool::Click(ClickTool::Table), "Pick another table");
    }

    pub fn plan(&self, ui: &mut Ui, tool: &mut Option<Tool>) {
        let tools = [
            (PlanTool::Name, "Name a room"),
            (PlanTool::Move, "Move"),
            (PlanTool::Delete, "Delete"),
            (PlanTool::AddWall, "Add wall"),
            (PlanTool::AddOpening(OpeningKind::Door), "Add door"),
            (PlanTool::AddOpening(OpeningKind::Window), "Add window"),
            (PlanTool::Tape, "Correct the scale with a tape"),
        ];
        ui.horizontal_wrapped(|ui| {
            for (own, name) in tools {
                tool_button(ui, tool, Tool::Plan(own), name);
            }
        });
        ui.weak("A dashed wall was not seen. Scan it, or move it to where it is.");
    }

    pub fn place(&self, ui: &mut Ui, scan: &ScanState, tool: &mut Option<Tool>, requests: &mut Requests) {
        checkbox(ui, scan, Choice::Level, "Level to the floor", requests)
            .on_hover_text("Stands the model on its floor or table, square to its walls");
        ui.horizontal(|ui| {
            for (own, name) in [
                (ClickTool::Up, "Set up"),
                (ClickTool::Front, "Set front"),
                (ClickTool::Origin, "Set origin"),
            ] {
                tool_button(ui, tool, Tool::Click(own), name);
            }
        });
        let is_placed = scan.editing.choices.finishing.placing != Default::default();
        if ui.add_enabled(is_placed, Button::new("Forget these")).clicked() {
            requests.edit(Edit::Unplace);
        }
    }
}

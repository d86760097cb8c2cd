//! The format and the options of an export, and the buttons that start one.

use egui::{Button, Ui, vec2};

use crate::export::Format;
use crate::finish::Finishing;
use crate::scanner::finishing::Export;
use crate::viewer::actions::{Action, Actions};

#[derive(Default)]
pub struct ExportPanel {
    /// An index into `Format::ALL`.
    format_index: usize,
    cloud: bool,
    texture: bool,
    attributes: bool,
}

impl ExportPanel {
    pub fn extension(&self) -> &'static str {
        let (_, extension) = Format::ALL[self.format_index];
        extension
    }

    pub fn options(&self, finishing: Finishing) -> Export {
        Export { finishing, cloud: self.cloud, texture: self.texture, attributes: self.attributes }
    }

    pub fn show(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.horizontal(|ui| {
            for (index, (_, extension)) in Format::ALL.iter().enumerate() {
                ui.selectable_value(&mut self.format_index, index, extension.to_uppercase());
            }
        });
        let (format, _) = Format::ALL[self.format_index];
        ui.weak(match format {
            Format::Ply => "Coloured points or triangles, for MeshLab and CloudCompare",
            Format::Obj => "For most 3D editors",
            Format::Stl => "For a 3D printer. Tick Closed solid under Finish first",
            Format::Glb => "One file, for Blender and the web",
        });
        ui.horizontal_wrapped(|ui| self.checkboxes(ui, format));

        let model = Button::new("Export model…").selected(true).min_size(vec2(ui.available_width(), 30.0));
        if ui.add(model).clicked() {
            actions.take(Action::ExportModel);
        }
        ui.add_space(6.0);
        let results = ui.button("Trajectory and report…");
        if results.on_hover_text("The four files that `depthloom scan` writes, with no finishing").clicked() {
            actions.take(Action::ExportResults);
        }
        ui.horizontal(|ui| actions.buttons(ui, [Action::Screenshot, Action::Turntable]));
    }

    /// Shows the options that `format` has, and turns off the rest.
    fn checkboxes(&mut self, ui: &mut Ui, format: Format) {
        if format == Format::Ply {
            ui.checkbox(&mut self.cloud, "Points only");
            ui.checkbox(&mut self.attributes, "Attributes")
                .on_hover_text("Weight, observations and occupancy for each point");
        } else {
            self.cloud = false;
            self.attributes = false;
        }
        if matches!(format, Format::Obj | Format::Glb) {
            ui.checkbox(&mut self.texture, "Texture")
                .on_hover_text("From the colour images, sharper than the voxels");
        } else {
            self.texture = false;
        }
    }
}

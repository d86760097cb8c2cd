//! What to export, by what it is for, and the buttons that start an export.

use egui::{Button, DragValue, TextEdit, Ui, vec2};

use crate::export::Format;
use crate::export::drawing::PlanFormat;
use crate::finish::HEIGHTS_MM;
use crate::geometry::Units;
use crate::scanner::exporting::Export;
use crate::scanner::planning::PlanExport;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::view::Scene;

const FORMATS: [(Format, &str, &str); 9] = [
    (
        Format::Page,
        "Web page",
        "One file that anyone can open, on a phone too, with no 3D program and no network",
    ),
    (Format::Glb, "GLB", "One file, for Blender and the web"),
    (Format::Obj, "OBJ", "For most 3D editors"),
    (Format::Ply, "PLY", "Coloured points or triangles, for MeshLab and CloudCompare"),
    (Format::Stl, "STL", "For a 3D printer"),
    (Format::ThreeMf, "3MF", "For a 3D printer, with colour"),
    (Format::E57, "E57", "Coloured points, for CAD and survey programs"),
    (Format::Las, "LAS", "Coloured points, for survey and mapping programs"),
    (Format::Measurements, "Measurements", "A CSV table, for a spreadsheet"),
];

pub struct ExportPanel {
    format: Format,
    /// A plan is chosen in place of that.
    plan: Option<PlanFormat>,
    underlay: bool,
    cloud: bool,
    attributes: bool,
    prints: bool,
    height_mm: f32,
    title: String,
}

impl Default for ExportPanel {
    fn default() -> Self {
        Self {
            format: Format::Page,
            plan: None,
            underlay: false,
            cloud: false,
            attributes: false,
            prints: true,
            height_mm: 100.0,
            title: String::new(),
        }
    }
}

impl ExportPanel {
    pub fn extension(&self) -> &'static str {
        let plan = PlanFormat::ALL.iter().find(|(format, _)| Some(*format) == self.plan);
        plan.map_or(self.format.extension(), |(_, extension)| extension)
    }

    fn title(&self) -> Option<String> {
        Some(self.title.trim().to_owned()).filter(|title| !title.is_empty())
    }

    pub fn plan_options(&self) -> PlanExport {
        PlanExport {
            title: self.title(),
            scale: None,
            underlay: self.underlay && self.plan.is_some_and(PlanFormat::holds_a_picture),
        }
    }

    /// The options for a file in `format`, which the user may have changed by its name. The recipe is added later.
    pub fn options(&self, format: Format) -> Export {
        let is_chosen = format == self.format;
        Export {
            cloud: is_chosen && format == Format::Ply && self.cloud,
            attributes: is_chosen && format == Format::Ply && self.attributes,
            print_height_mm: (self.format.is_for_printing() && format.is_for_printing() && self.prints)
                .then_some(self.height_mm),
            title: self.title(),
            ..Export::default()
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, actions: &mut Actions) {
        let choice =
            |is_chosen: bool, name: String| Button::selectable(is_chosen, name).frame_when_inactive(true);
        ui.horizontal_wrapped(|ui| {
            for (format, name, _) in FORMATS {
                if ui.add(choice(self.plan.is_none() && self.format == format, name.into())).clicked() {
                    self.format = format;
                    self.plan = None;
                }
            }
        });
        ui.horizontal_wrapped(|ui| {
            for (format, extension) in &PlanFormat::ALL[..3] {
                if ui
                    .add(choice(self.plan == Some(*format), format!("Plan as {}", extension.to_uppercase())))
                    .clicked()
                {
                    self.plan = Some(*format);
                }
            }
        });
        if let Some(plan) = self.plan {
            ui.weak(if plan.holds_a_picture() {
                "A drawing to scale, with dimensions and areas"
            } else {
                "For CAD programs, at full size"
            });
            self.title_field(ui);
            if plan.holds_a_picture() {
                ui.checkbox(&mut self.underlay, "Put the model beneath it");
            }
        } else if let Some((_, _, purpose)) = FORMATS.iter().find(|(format, ..)| *format == self.format) {
            ui.weak(*purpose);
            self.format_options(ui, scene);
        }

        let export = Button::new("Export…").selected(true).min_size(vec2(ui.available_width(), 30.0));
        if ui.add(export).clicked() {
            actions.take(Action::ExportModel);
        }
        ui.add_space(6.0);
        let results = ui.button("Trajectory and report…");
        if results.on_hover_text("The files that `depthloom scan` writes, with no finishing").clicked() {
            actions.take(Action::ExportResults);
        }
        ui.horizontal(|ui| actions.buttons(ui, [Action::Screenshot, Action::Turntable]));
    }

    fn title_field(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let label = ui.label("Title");
            let field = TextEdit::singleline(&mut self.title).hint_text("The file's name");
            ui.add(field.desired_width(f32::INFINITY)).labelled_by(label.id);
        });
    }

    fn format_options(&mut self, ui: &mut Ui, scene: &Scene) {
        match self.format {
            Format::Page => self.title_field(ui),
            Format::Ply => {
                ui.checkbox(&mut self.cloud, "Points only");
                ui.checkbox(&mut self.attributes, "How well each point was seen")
                    .on_hover_text("Adds its weight, observations and occupancy");
            }
            Format::Stl | Format::ThreeMf => {
                ui.horizontal(|ui| self.printing(ui, scene.units));
            }
            Format::Glb | Format::Obj if !scene.snapshot.scan.editing.choices.texture => {
                ui.weak("For sharper colours, tick Photo texture under Finish.");
            }
            _ => {}
        }
    }

    fn printing(&mut self, ui: &mut Ui, units: Units) {
        let checkbox = ui
            .checkbox(&mut self.prints, "Ready to print, at a height of")
            .on_hover_text("One closed shell, upright on a flat base. Without this, the model is as you see it, at life size");
        let (unit_mm, symbol) = if units == Units::Metric { (1.0, " mm") } else { (25.4, " in") };
        let mut height = self.height_mm / unit_mm;
        let field = DragValue::new(&mut height)
            .speed(1.0 / unit_mm)
            .max_decimals(2)
            .suffix(symbol)
            .update_while_editing(false);
        if ui.add_enabled(self.prints, field).labelled_by(checkbox.id).changed() && height.is_finite() {
            self.height_mm = (height * unit_mm).clamp(*HEIGHTS_MM.start(), *HEIGHTS_MM.end());
        }
    }
}

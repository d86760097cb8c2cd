//! Finishing, measuring and exporting the model. Each change shows at once in the 3D view.

use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{Button, DragValue, Slider, Ui, vec2};

use crate::export::Format;
use crate::finish::{Finishing, MAX_NEIGHBOURS};
use crate::geometry::Extent;
use crate::scanner::Export;
use crate::session::{Command, ScanState};

#[derive(Default)]
pub struct FinishPanel {
    pub export: Export,
    pub is_measuring: bool,
    /// From the weight overlay, which shows its effect itself.
    pub min_weight: f32,
    /// What the scanner was last asked to show.
    previewed: Finishing,
    format: usize,
    finer_mm: Option<f32>,
    /// The whole model, when cropping began.
    bounds: Option<Extent>,
}

pub enum Wish {
    /// An index into `Format::ALL`.
    Model(usize),
    Results,
}

/// A checkbox for a step, and its amount while it is on.
fn step<T: Numeric>(
    ui: &mut Ui,
    value: &mut Option<T>,
    [name, unit, hint]: [&str; 3],
    usual: T,
    range: RangeInclusive<T>,
) {
    ui.horizontal(|ui| {
        let mut is_on = value.is_some();
        let label = ui.checkbox(&mut is_on, name).on_hover_text(hint);
        *value = is_on.then_some(value.unwrap_or(usual));
        if let Some(value) = value {
            let amount = DragValue::new(value).range(range).speed(usual.to_f64() / 50.0).suffix(unit);
            ui.add(amount.update_while_editing(false)).labelled_by(label.id);
        }
    });
}

impl FinishPanel {
    pub fn show(&mut self, ui: &mut Ui, scan: &ScanState) -> Vec<Command> {
        let mut commands = Vec::new();
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.is_measuring, "Measure").on_hover_text("Click two points in the 3D view");
            match scan.picks[..] {
                _ if !self.is_measuring => {}
                [from, to] => _ = ui.strong(format!("Distance {:.3} m", (to - from).norm())),
                [_] => _ = ui.weak("Click the second point"),
                _ => _ = ui.weak("Click the first point"),
            }
        });
        self.placing(ui, scan);
        self.cleaning(ui);
        if self.export.finishing != self.previewed && !ui.input(|input| input.pointer.any_down()) {
            self.previewed = self.export.finishing.clone();
            commands.push(Command::Preview(self.finishing()));
        }
        ui.horizontal(|ui| {
            let finishing = self.finishing();
            let finer_mm = self.finer_mm.get_or_insert(500.0 * scan.voxel_m.unwrap_or(0.01));
            let button = ui
                .button("Fuse again at")
                .on_hover_text("Builds the model again from the kept frames, with this voxel");
            ui.add(DragValue::new(finer_mm).range(1.0..=200.0).speed(0.1).suffix(" mm"))
                .labelled_by(button.id);
            if button.clicked() {
                commands.extend([Command::FuseAgain(*finer_mm / 1e3), Command::Preview(finishing)]);
            }
        });
        commands
    }

    pub fn wanted(&self) -> Export {
        Export { finishing: self.finishing(), ..self.export }
    }

    pub fn finishing(&self) -> Finishing {
        Finishing {
            min_weight: (self.min_weight > 0.0).then_some(self.min_weight),
            ..self.export.finishing.clone()
        }
    }

    fn placing(&mut self, ui: &mut Ui, scan: &ScanState) {
        let Finishing { level, crop, .. } = &mut self.export.finishing;
        if ui.checkbox(level, "Level to the floor").changed() {
            // The box's axes are the model's, which have just moved.
            *crop = None;
        }
        let mut crops = crop.is_some();
        if ui.checkbox(&mut crops, "Crop").changed() {
            *crop = Extent::of(scan.parts.iter().flat_map(|part| [part.extent.least, part.extent.most]))
                .filter(|_| crops);
            self.bounds = *crop;
        }
        let (Some(Extent { least, most }), Some(bounds)) = (crop, self.bounds) else { return };
        for (axis, [low, high]) in
            [["Left", "Right"], ["Top", "Bottom"], ["Front", "Back"]].into_iter().enumerate()
        {
            let mut edge = |value: &mut f32, name: &str| {
                let slider = Slider::new(value, bounds.least[axis]..=bounds.most[axis])
                    .clamping(egui::SliderClamping::Edits);
                ui.add(
                    slider
                        .max_decimals(2)
                        .suffix(" m")
                        .text(name)
                        .trailing_fill(false)
                        .update_while_editing(false),
                );
            };
            edge(&mut least[axis], low);
            least[axis] = least[axis].min(most[axis]);
            edge(&mut most[axis], high);
            most[axis] = most[axis].max(least[axis]);
        }
    }

    fn cleaning(&mut self, ui: &mut Ui) {
        let Finishing { outlier_sigmas, min_piece_m2, smooth, fill_holes_m, solid, triangles, .. } =
            &mut self.export.finishing;
        step(
            ui,
            outlier_sigmas,
            ["Remove outliers", " sigmas", "Points that are far from their neighbours"],
            3.0,
            0.1..=20.0,
        );
        step(ui, min_piece_m2, ["Remove small pieces", " m²", "Pieces with less area"], 0.01, 1e-4..=100.0);
        step(
            ui,
            smooth,
            ["Smooth", " points", "Moves each point onto the plane of its neighbours"],
            16,
            3..=MAX_NEIGHBOURS,
        );
        step(ui, fill_holes_m, ["Fill holes", " m", "Holes up to this wide"], 0.1, 0.001..=10.0);
        ui.checkbox(solid, "Closed solid").on_hover_text("Watertight, for printing");
        step(ui, triangles, ["Decimate", " triangles", "At most this many"], 100_000, 4..=100_000_000);
    }

    pub fn exporting(&mut self, ui: &mut Ui) -> Option<Wish> {
        ui.horizontal(|ui| {
            for (index, (_, name)) in Format::ALL.iter().enumerate() {
                ui.selectable_value(&mut self.format, index, name.to_uppercase());
            }
        });
        let (format, _) = Format::ALL[self.format];
        ui.weak(match format {
            Format::Ply => "Coloured points or triangles, for MeshLab and CloudCompare",
            Format::Obj => "For most 3D editors",
            Format::Stl => "For a 3D printer. Tick Closed solid under Finish first",
            Format::Glb => "One file, for Blender and the web",
        });
        let Export { cloud, texture, attributes, .. } = &mut self.export;
        let can_texture = matches!(format, Format::Obj | Format::Glb);
        (*texture, *cloud, *attributes) =
            (*texture && can_texture, *cloud && format == Format::Ply, *attributes && format == Format::Ply);
        ui.horizontal_wrapped(|ui| match format {
            Format::Ply => {
                ui.checkbox(cloud, "Points only");
                ui.checkbox(attributes, "Attributes")
                    .on_hover_text("Weight, observations and occupancy for each point");
            }
            Format::Stl => {}
            _ => {
                _ = ui
                    .checkbox(texture, "Texture")
                    .on_hover_text("From the colour images, sharper than the voxels")
            }
        });
        let model =
            ui.add(Button::new("Export model…").selected(true).min_size(vec2(ui.available_width(), 30.0)));
        ui.add_space(6.0);
        let results = ui
            .button("Trajectory and report…")
            .on_hover_text("The four files that `depthloom scan` writes, with no finishing");
        model.clicked().then_some(Wish::Model(self.format)).or(results.clicked().then_some(Wish::Results))
    }
}

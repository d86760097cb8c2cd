//! Measuring, cropping and cleaning the model. Each change shows at once in the 3D view.

use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{DragValue, Slider, SliderClamping, Ui};

use crate::finish::{Finishing, MAX_NEIGHBOURS};
use crate::geometry::Extent;
use crate::session::{Command, ScanState};
use crate::viewer::view::Tools;

/// A step of finishing that has an amount.
struct Amount<T> {
    name: &'static str,
    hint: &'static str,
    unit: &'static str,
    usual: T,
    range: RangeInclusive<T>,
}

const OUTLIERS: Amount<f64> = Amount {
    name: "Remove outliers",
    hint: "Points that are far from their neighbours",
    unit: " sigmas",
    usual: 3.0,
    range: 0.1..=20.0,
};
const SMALL_PIECES: Amount<f32> = Amount {
    name: "Remove small pieces",
    hint: "Pieces with less area",
    unit: " m²",
    usual: 0.01,
    range: 1e-4..=100.0,
};
const SMOOTH: Amount<usize> = Amount {
    name: "Smooth",
    hint: "Moves each point onto the plane of its neighbours",
    unit: " points",
    usual: 16,
    range: 3..=MAX_NEIGHBOURS,
};
const FILL_HOLES: Amount<f32> =
    Amount { name: "Fill holes", hint: "Holes up to this wide", unit: " m", usual: 0.1, range: 0.001..=10.0 };
const DECIMATE: Amount<usize> = Amount {
    name: "Decimate",
    hint: "At most this many",
    unit: " triangles",
    usual: 100_000,
    range: 4..=100_000_000,
};

/// The names of the crop box's sides, along x, y and z.
const LOW_SIDES: [&str; 3] = ["Left", "Top", "Front"];
const HIGH_SIDES: [&str; 3] = ["Right", "Bottom", "Back"];

impl<T: Numeric> Amount<T> {
    /// Shows a checkbox for the step, and its amount while it is on.
    fn show(self, ui: &mut Ui, value: &mut Option<T>) {
        ui.horizontal(|ui| {
            let mut is_on = value.is_some();
            let checkbox = ui.checkbox(&mut is_on, self.name).on_hover_text(self.hint);
            if !is_on {
                *value = None;
                return;
            }
            let amount = DragValue::new(value.get_or_insert(self.usual))
                .range(self.range)
                .speed(self.usual.to_f64() / 50.0)
                .suffix(self.unit)
                .update_while_editing(false);
            ui.add(amount).labelled_by(checkbox.id);
        });
    }
}

#[derive(Default)]
pub struct FinishPanel {
    chosen: Finishing,
    /// What `chosen` was when this panel last asked for a preview.
    previewed: Finishing,
    is_measuring: bool,
    /// The voxel size to reintegrate at. It starts at half of the scan's.
    new_voxel_mm: Option<f32>,
    /// The extent of the whole model when cropping began.
    crop_limits: Option<Extent>,
}

impl FinishPanel {
    /// `min_weight` comes from the weight overlay, which shows its effect without a new preview.
    pub fn finishing(&self, min_weight: Option<f32>) -> Finishing {
        Finishing { min_weight, ..self.chosen.clone() }
    }

    pub fn tools(&self) -> Tools {
        Tools { crop: self.chosen.crop, is_measuring: self.is_measuring }
    }

    pub fn stop_measuring(&mut self) {
        self.is_measuring = false;
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        scan: &ScanState,
        min_weight: Option<f32>,
        commands: &mut Vec<Command>,
    ) {
        ui.horizontal(|ui| self.measuring(ui, scan));
        self.placing(ui, scan);
        self.cleaning(ui);
        let is_dragging = ui.input(|input| input.pointer.any_down());
        if self.chosen != self.previewed && !is_dragging {
            self.previewed = self.chosen.clone();
            commands.push(Command::Preview(self.finishing(min_weight)));
        }
        if let Some(voxel_m) = ui.horizontal(|ui| self.reintegrating(ui, scan)).inner {
            commands.push(Command::FuseAgain(voxel_m));
            commands.push(Command::Preview(self.finishing(min_weight)));
        }
    }

    fn measuring(&mut self, ui: &mut Ui, scan: &ScanState) {
        ui.checkbox(&mut self.is_measuring, "Measure").on_hover_text("Click two points in the 3D view");
        if self.is_measuring {
            match scan.picks[..] {
                [from, to] => ui.strong(format!("Distance {:.3} m", (to - from).norm())),
                [_] => ui.weak("Click the second point"),
                _ => ui.weak("Click the first point"),
            };
        }
    }

    fn placing(&mut self, ui: &mut Ui, scan: &ScanState) {
        if ui.checkbox(&mut self.chosen.level, "Level to the floor").changed() {
            // The crop box's axes are the model's, which have just moved.
            self.chosen.crop = None;
        }
        let mut is_cropping = self.chosen.crop.is_some();
        if ui.checkbox(&mut is_cropping, "Crop").changed() {
            let corners = scan.parts.iter().flat_map(|part| [part.extent.least, part.extent.most]);
            self.crop_limits = if is_cropping { Extent::of(corners) } else { None };
            self.chosen.crop = self.crop_limits;
        }
        if let Some(crop) = &mut self.chosen.crop
            && let Some(limits) = &self.crop_limits
        {
            crop_sliders(ui, crop, limits);
        }
    }

    fn cleaning(&mut self, ui: &mut Ui) {
        let chosen = &mut self.chosen;
        OUTLIERS.show(ui, &mut chosen.outlier_sigmas);
        SMALL_PIECES.show(ui, &mut chosen.min_piece_m2);
        SMOOTH.show(ui, &mut chosen.smooth);
        FILL_HOLES.show(ui, &mut chosen.fill_holes_m);
        ui.checkbox(&mut chosen.solid, "Closed solid").on_hover_text("Watertight, for printing");
        DECIMATE.show(ui, &mut chosen.triangles);
    }

    /// Returns the voxel size in metres, if the user asks to reintegrate.
    fn reintegrating(&mut self, ui: &mut Ui, scan: &ScanState) -> Option<f32> {
        let voxel_mm = self.new_voxel_mm.get_or_insert(500.0 * scan.voxel_m.unwrap_or(0.01));
        let button = ui
            .button("Fuse again at")
            .on_hover_text("Builds the model again from the kept frames, with this voxel");
        ui.add(DragValue::new(voxel_mm).range(1.0..=200.0).speed(0.1).suffix(" mm")).labelled_by(button.id);
        button.clicked().then_some(*voxel_mm / 1e3)
    }
}

fn crop_sliders(ui: &mut Ui, crop: &mut Extent, limits: &Extent) {
    for axis in 0..3 {
        let range = limits.least[axis]..=limits.most[axis];
        side_slider(ui, &mut crop.least[axis], range.clone(), LOW_SIDES[axis]);
        crop.least[axis] = crop.least[axis].min(crop.most[axis]);
        side_slider(ui, &mut crop.most[axis], range, HIGH_SIDES[axis]);
        crop.most[axis] = crop.most[axis].max(crop.least[axis]);
    }
}

fn side_slider(ui: &mut Ui, position_m: &mut f32, range: RangeInclusive<f32>, name: &str) {
    let slider = Slider::new(position_m, range)
        .clamping(SliderClamping::Edits)
        .max_decimals(2)
        .suffix(" m")
        .text(name)
        .trailing_fill(false)
        .update_while_editing(false);
    ui.add(slider);
}

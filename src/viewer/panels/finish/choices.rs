//! The Clean tab: the steps that are ticked, and their amounts.

use egui::{DragValue, Ui};

use crate::finish::{Choice, Edit};
use crate::geometry::{INCH_M, Units};
use crate::session::{Command, ScanState};
use crate::viewer::actions::Requests;
use crate::viewer::view::Scene;

struct Row {
    choice: Choice,
    name: &'static str,
    hint: &'static str,
}

const fn row(choice: Choice, name: &'static str, hint: &'static str) -> Row {
    Row { choice, name, hint }
}

const ROWS: [Row; 8] = [
    row(
        Choice::MinWeight,
        "Remove what was barely seen",
        "Surface that was seen less than this many times from close by",
    ),
    row(
        Choice::RemoveOutliers,
        "Remove stray points",
        "Points that are far from their neighbours. A lower number removes more",
    ),
    row(Choice::RemovePieces, "Remove specks", "Loose pieces with less area than this"),
    row(Choice::Smooth, "Smooth", "A higher number smooths more"),
    row(Choice::FillHoles, "Fill holes", "Holes up to this wide"),
    row(Choice::Solid, "Closed solid", "Closes every opening, so that the model has a volume"),
    row(Choice::Triangles, "Make it lighter", "At most this many triangles"),
    row(
        Choice::Texture,
        "Photo texture",
        "Covers the model with its photographs, which are sharper than its own colours",
    ),
];

/// How many of the unit that an amount is shown in make one of its own, and that unit's symbol.
fn unit_of(choice: Choice, units: Units) -> (f64, &'static str) {
    match (choice, units) {
        (Choice::RemovePieces, Units::Metric) => (1e4, " cm²"),
        (Choice::RemovePieces, Units::Imperial) => (INCH_M.powi(-2), " sq in"),
        (Choice::FillHoles, Units::Metric) => (100.0, " cm"),
        (Choice::FillHoles, Units::Imperial) => (INCH_M.recip(), " in"),
        (Choice::Triangles, _) => (1.0, " triangles"),
        _ => (1.0, ""),
    }
}

/// A checkbox that turns a step on at its usual amount, or off.
pub fn checkbox(
    ui: &mut Ui,
    scan: &ScanState,
    choice: Choice,
    name: &str,
    requests: &mut Requests,
) -> egui::Response {
    let mut is_on = scan.editing.choices.amounts.contains_key(&choice);
    let response = ui.checkbox(&mut is_on, name);
    if response.changed() {
        requests.edit(Edit::Choose(vec![(choice, is_on.then_some(choice.usual()))]));
    }
    response
}

#[derive(Default)]
pub struct Amounts {
    /// An amount that is being dragged becomes an edit only when it is let go.
    dragged: Option<(Choice, f64)>,
    /// The detail to build the model again at. It starts at half of the scan's voxel.
    new_voxel_mm: Option<f32>,
}

impl Amounts {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, requests: &mut Requests) {
        let scan = &scene.snapshot.scan;
        for Row { choice, name, hint } in ROWS {
            ui.horizontal(|ui| {
                let label = checkbox(ui, scan, choice, name, requests).on_hover_text(hint).id;
                let has_amount = choice.range().start() < choice.range().end();
                if has_amount && let Some(&amount) = scan.editing.choices.amounts.get(&choice) {
                    self.amount(ui, choice, amount, scene.units).labelled_by(label);
                }
            });
        }
        if !ui.input(|input| input.pointer.any_down())
            && let Some((choice, amount)) = self.dragged.take()
        {
            requests.edit(Edit::Choose(vec![(choice, Some(amount))]));
        }
        ui.horizontal(|ui| self.rebuilding(ui, scan, requests));
    }

    fn amount(&mut self, ui: &mut Ui, choice: Choice, amount: f64, units: Units) -> egui::Response {
        let (scale, symbol) = unit_of(choice, units);
        let (least, most) = choice.range().into_inner();
        let amount =
            self.dragged.filter(|(dragged, _)| *dragged == choice).map_or(amount, |(_, amount)| amount);
        let mut shown = scale * amount;
        let field = DragValue::new(&mut shown)
            .range(scale * least..=scale * most)
            .clamp_existing_to_range(false)
            .speed(scale * choice.usual() / 50.0)
            .max_decimals(if matches!(choice, Choice::Smooth | Choice::Triangles) { 0 } else { 2 })
            .suffix(symbol)
            .update_while_editing(false);
        let response = ui.add(field);
        if response.changed() && shown.is_finite() {
            self.dragged = Some((choice, (shown / scale).clamp(least, most)));
        }
        response
    }

    fn rebuilding(&mut self, ui: &mut Ui, scan: &ScanState, requests: &mut Requests) {
        let own_mm = 1e3 * scan.voxel_m.unwrap_or(0.01);
        let voxel_mm = self.new_voxel_mm.get_or_insert(own_mm / 2.0);
        let button = ui.button("Rebuild with detail of").on_hover_text(format!(
            "Builds the model again from its images. Its detail is {own_mm:.1} mm now, and Undo does not bring that back"
        ));
        ui.add(DragValue::new(voxel_mm).range(1.0..=200.0).speed(0.1).suffix(" mm")).labelled_by(button.id);
        if button.clicked() {
            requests.commands.push(Command::FuseAgain(*voxel_mm / 1e3));
        }
    }
}

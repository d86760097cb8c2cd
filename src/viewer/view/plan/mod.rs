//! The Plan view: the drawing that `depthloom plan` writes, with the camera on it while it scans.

mod chart;
mod tools;

use std::sync::Arc;

use egui::{Id, PointerButton, Rect, RichText, Role, Sense, Ui, WidgetInfo};

pub use tools::PlanTool;

use super::cards;
use crate::export::drawing::Sheet;
use crate::finish::plan::{Plan, PlanEdit};
use crate::geometry::Units;
use crate::session::{FoundPlan, ScanState};
use crate::viewer::actions::{Action, Requests};
use chart::Chart;
use tools::{Board, Tools};

/// A millimetre of paper is this many points on screen.
const POINTS_A_MILLIMETRE: f64 = 5.6;

/// A plan with the user's corrections.
struct Edited {
    found: FoundPlan,
    edits: Vec<PlanEdit>,
    plan: Plan,
}

#[derive(Default)]
pub struct PlanView {
    edited: Option<Edited>,
    /// Until the user moves the view, it keeps the whole storey in sight.
    steered: Option<Chart>,
    storey: Option<usize>,
    tools: Tools,
}

impl PlanView {
    pub fn fit(&mut self) {
        self.steered = None;
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        rect: Rect,
        scan: &ScanState,
        units: Units,
        tool: Option<PlanTool>,
        requests: &mut Requests,
    ) {
        requests.shown.plan = true;
        let view = ui.interact(rect, Id::unique("plan"), Sense::click_and_drag());
        view.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Plan view"));
        ui.painter().rect_filled(rect, 0.0, chart::PAPER);
        self.take_plan(scan);
        let camera = scan.world_from_camera.map(|pose| pose.cast::<f32>());
        let storeys = self.edited.as_ref().map_or(0, |edited| edited.plan.floors_m.len());
        cards::plan_buttons(ui, rect, |ui| {
            requests.actions.buttons(ui, [Action::Plan, Action::Fit]);
            for storey in (0..storeys).filter(|_| storeys > 1) {
                ui.selectable_value(&mut self.storey, Some(storey), format!("Storey {}", storey + 1));
            }
        });
        let Some(Edited { plan, .. }) = &self.edited else {
            let reason = scan.plan.as_deref().and_then(|found| found.as_ref().err());
            let text = reason.map_or("Looking for walls…".into(), |reason| {
                format!("No plan yet: {}", reason.replace(". ", ".\n"))
            });
            return cards::banner(ui, rect, RichText::new(text).size(15.0));
        };

        let cameras_storey = camera.map_or(0, |pose| plan.place_of(&pose.translation.vector).1);
        let storey = self.storey.unwrap_or(cameras_storey).min(storeys - 1);
        let mut chart =
            self.steered.map_or_else(|| Chart::around(plan, storey, rect), |chart| Chart { rect, ..chart });
        let pans = view.dragged() && (tool.is_none() || !view.dragged_by(PointerButton::Primary));
        if chart.steer(ui, &view, pans) || tool.is_some() {
            self.steered = Some(chart);
        }
        chart.paint(ui, &Sheet::of_storey(plan, storey, POINTS_A_MILLIMETRE / chart.points_a_metre, units));
        if let Some(pose) =
            camera.filter(|_| storey == cameras_storey && scan.input.is_some() && tool.is_none())
        {
            let ahead = pose.transform_point(&[0.0, 0.0, 0.6].into()).coords;
            chart.paint_camera(ui, [pose.translation.vector, ahead].map(|point| plan.place_of(&point).0));
        }
        let advice =
            self.tools.work(ui, tool, &Board { view: &view, chart: &chart, plan, storey, units }, requests);
        if let Some(text) =
            advice.or(scan.is_planning.then_some("Finding the walls…").filter(|_| tool.is_some()))
        {
            cards::banner(ui, rect, RichText::new(text).size(15.0));
        }
    }

    fn take_plan(&mut self, scan: &ScanState) {
        let edits = &scan.editing.choices.plan;
        let Some(found) = &scan.plan else {
            self.edited = None;
            return;
        };
        if self.edited.as_ref().is_none_or(|old| !Arc::ptr_eq(&old.found, found) || old.edits != *edits) {
            let plan = found.as_ref().as_ref().ok().map(|plan| plan.edited(edits));
            self.edited = plan.map(|plan| Edited { found: found.clone(), edits: edits.clone(), plan });
        }
    }

    /// Where a place of the plan is on screen, once the user has taken a tool.
    #[cfg(test)]
    pub fn on_screen(&self, at: &crate::finish::plan::Place) -> Option<egui::Pos2> {
        Some(self.steered?.on_screen(at))
    }
}

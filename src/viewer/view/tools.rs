//! The tools of Finish, as they work in the 3D view.

use egui::{CursorIcon, PointerButton, Pos2, Ui};

use super::bench::Bench;
use super::crop::CropHandles;
use super::plan::PlanTool;
use crate::finish::{Cut, Edit, Kind, Region, Snap};
use crate::session::{Click, ClickTool, Command, Request};
use crate::viewer::actions::Requests;

/// A click may miss what it aims at by this many points.
const AIM_POINTS: f32 = 9.0;
/// A lasso gets a corner each time the pointer has moved this many points.
const LASSO_STEP_POINTS: f32 = 4.0;
const MAX_LASSO_CORNERS: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Crop,
    Lasso { keeps: bool },
    Click(ClickTool),
    Plan(PlanTool),
}

impl Tool {
    pub fn measures(self) -> Option<Kind> {
        match self {
            Self::Click(ClickTool::Measure { kind, .. }) => Some(kind),
            _ => None,
        }
    }

    pub fn instruction(self) -> &'static str {
        let click = match self {
            Self::Crop => return "Drag the arrows to crop, and the ring to turn the box",
            Self::Lasso { keeps: false } => {
                return "Draw round what to delete, and all behind it. Right-drag turns";
            }
            Self::Lasso { keeps: true } => return "Draw round what to keep. Right-drag turns",
            Self::Plan(tool) => return tool.instruction(),
            Self::Click(click) => click,
        };
        match click {
            ClickTool::Measure { kind: Kind::Distance, .. } => "Click two points",
            ClickTool::Measure { kind: Kind::Angle, .. } => {
                "Click three points, with the angle's corner second"
            }
            ClickTool::Measure { kind: Kind::Area, .. } => "Click the corners in their order",
            ClickTool::Measure { .. } => "Click the points along the way",
            ClickTool::Piece { keeps: false } => "Click a loose piece to delete it",
            ClickTool::Piece { keeps: true } => "Click the piece to keep",
            ClickTool::Flat { keeps: false } => "Click a wall, or any flat surface, to delete it",
            ClickTool::Flat { keeps: true } => "Click the flat surface to keep",
            ClickTool::Table => "Click the table or floor. It goes, with all under it",
            ClickTool::Up => "Click a flat surface that should face up",
            ClickTool::Front => "Look at the front, and click it",
            ClickTool::Join => {
                "Click three points that both parts show. Then choose the other part, and click them there"
            }
            ClickTool::Origin => "Click the point that should be the origin",
        }
    }
}

#[derive(Default)]
pub struct Tools {
    crop: CropHandles,
    lasso: Vec<Pos2>,
}

impl Tools {
    pub fn work(&mut self, ui: &Ui, tool: Option<Tool>, bench: &Bench, requests: &mut Requests) {
        draw_measurements(bench);
        if tool != Some(Tool::Crop) {
            self.crop = CropHandles::default();
        }
        match tool {
            Some(Tool::Crop) => self.crop.work(ui, bench, requests),
            Some(Tool::Lasso { keeps }) => self.lasso(keeps, bench, requests),
            Some(Tool::Click(tool)) => click(tool, bench, requests),
            Some(Tool::Plan(_)) | None => self.lasso.clear(),
        }
    }

    fn lasso(&mut self, keeps: bool, Bench { view, marks, .. }: &Bench, requests: &mut Requests) {
        (*view).clone().on_hover_cursor(CursorIcon::Crosshair);
        if view.drag_started_by(PointerButton::Primary) {
            self.lasso = Vec::from_iter(view.ctx.input(|input| input.pointer.press_origin()));
        }
        if view.dragged_by(PointerButton::Primary)
            && let Some(at) = view.interact_pointer_pos()
            && self.lasso.last().is_none_or(|last| last.distance(at) > LASSO_STEP_POINTS)
            && self.lasso.len() < MAX_LASSO_CORNERS
        {
            self.lasso.push(at);
        }
        marks.lasso(&self.lasso);
        if view.drag_stopped() {
            let outline: Vec<_> = self.lasso.drain(..).map(|at| marks.slope_at(at)).collect();
            if outline.len() >= 3 {
                let region = Region::Lasso { view_from_world: marks.view_from_world().cast(), outline };
                requests.edit(Edit::Cut(Cut { region, keeps }));
            }
        }
    }
}

/// The keyboard picks in the middle of the view.
fn click(tool: ClickTool, Bench { view, marks, .. }: &Bench, requests: &mut Requests) {
    if view.has_focus() {
        marks.crosshair();
    }
    (*view).clone().on_hover_cursor(CursorIcon::Crosshair);
    if view.clicked() {
        let ray = marks.ray_through(view.interact_pointer_pos().unwrap_or(view.rect.center()));
        requests.commands.push(Command::Edit(Request::Click(Click {
            tool,
            ray,
            tolerance: marks.angle_of(AIM_POINTS),
        })));
    }
}

fn draw_measurements(Bench { marks, scan, units, .. }: &Bench) {
    let editing = &scan.editing;
    for measurement in editing.choices.measurements.values() {
        for ends in measurement.lines() {
            marks.tape(ends);
        }
    }
    for measurement in editing.choices.measurements.values() {
        if let Some(at) = measurement.label_at() {
            marks.label(at, &measurement.text(None, *units));
        }
    }
    for (index, pick) in editing.picks.iter().enumerate() {
        marks.tape([editing.picks[index.saturating_sub(1)].at, pick.at]);
    }
    for (index, &(fragment, at)) in editing.join_points.iter().enumerate() {
        if editing.choices.fragment == Some(fragment) {
            marks.tape([at, at]);
            marks.label(at, &(index % 3 + 1).to_string());
        }
    }
    if let Some(last) = editing.picks.last() {
        match last.snap {
            Snap::Plane(_) => marks.label(last.at, "Surface"),
            Snap::Edge(_) => marks.label(last.at, "Edge"),
            Snap::Corner => marks.label(last.at, "Corner"),
            Snap::None => {}
        }
    }
}

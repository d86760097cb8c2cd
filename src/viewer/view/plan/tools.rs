//! Correcting a plan by hand.

use egui::{Area, CursorIcon, Frame, Id, Key, PointerButton, Response, TextEdit, Ui};

use super::chart::Chart;
use crate::finish::plan::{OpeningKind, Place, Plan, PlanEdit};
use crate::finish::{Edit, MAX_NAME_CHARS};
use crate::geometry::Units;
use crate::viewer::actions::Requests;
use crate::viewer::theme;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlanTool {
    Name,
    Move,
    AddWall,
    AddOpening(OpeningKind),
    Delete,
    Tape,
}

impl PlanTool {
    pub fn instruction(self) -> &'static str {
        match self {
            Self::Name => "Click a room, and type its name",
            Self::Move => "Drag a wall, a door or a window",
            Self::AddWall => "Drag across a room to divide it",
            Self::AddOpening(_) => "Drag along a wall, from one side of the opening to the other",
            Self::Delete => "Click a door, a window or a wall",
            Self::Tape => "Click a long wall that you have measured with a tape",
        }
    }
}

pub struct Board<'a> {
    pub view: &'a Response,
    pub chart: &'a Chart,
    pub plan: &'a Plan,
    pub storey: usize,
    pub units: Units,
}

#[derive(Default)]
pub struct Tools {
    held: Option<PlanTool>,
    drag_start: Option<Place>,
    /// Where the user clicked, and what they have typed for it.
    typing: Option<(Place, String)>,
    /// Why the last edit could not be made.
    refusal: Option<&'static str>,
}

impl Tools {
    /// Returns what to tell the user.
    pub fn work(
        &mut self,
        ui: &Ui,
        tool: Option<PlanTool>,
        board: &Board,
        requests: &mut Requests,
    ) -> Option<&'static str> {
        if self.held != tool {
            *self = Self { held: tool, ..Self::default() };
        }
        let tool = tool?;
        board.view.clone().on_hover_cursor(CursorIcon::Crosshair);
        let edit = match tool {
            PlanTool::Name | PlanTool::Tape => self.typed(ui, tool, board),
            PlanTool::Delete => {
                clicked(board).map(|at| PlanEdit::Delete { at: board.plan.point_at(&at, board.storey) })
            }
            PlanTool::Move | PlanTool::AddWall | PlanTool::AddOpening(_) => self.dragged(ui, tool, board),
        };
        if let Some(edit) = edit {
            self.refusal = board.plan.with(&edit).err();
            if self.refusal.is_none() {
                requests.edit(Edit::Plan(edit));
            }
        }
        self.refusal.or(Some(tool.instruction()))
    }

    fn dragged(
        &mut self,
        ui: &Ui,
        tool: PlanTool,
        Board { view, chart, plan, storey, .. }: &Board,
    ) -> Option<PlanEdit> {
        if view.drag_started_by(PointerButton::Primary) {
            self.drag_start = ui.input(|input| input.pointer.press_origin()).map(|at| chart.place_at(at));
        }
        let start = self.drag_start?;
        let pointer = view.interact_pointer_pos()?;
        ui.painter_at(chart.rect).line_segment([chart.on_screen(&start), pointer], (3.0, theme::ACCENT));
        if !view.drag_stopped() {
            return None;
        }
        self.drag_start = None;
        let [from, to] = [start, chart.place_at(pointer)].map(|end| plan.point_at(&end, *storey));
        Some(match tool {
            PlanTool::AddWall => PlanEdit::AddWall { from, to },
            PlanTool::AddOpening(kind) => PlanEdit::AddOpening { kind, from, to },
            _ => PlanEdit::Move { from, to },
        })
    }

    fn typed(&mut self, ui: &Ui, tool: PlanTool, board: &Board) -> Option<PlanEdit> {
        let Board { chart, plan, storey, units, .. } = *board;
        let mut has_ended = false;
        let mut is_new = false;
        let click = clicked(board);
        if let Some(at) = click.filter(|_| self.typing.is_none()) {
            let is_on_target = if tool == PlanTool::Name {
                plan.room_at((at, storey)).is_some()
            } else {
                plan.wall_at((at, storey)).is_some()
            };
            self.typing = is_on_target.then_some((at, String::new()));
            self.refusal = None;
            is_new = true;
        }
        let (at, text) = self.typing.as_mut()?;
        let (label, hint) = match (tool, units) {
            (PlanTool::Name, _) => ("Name", "Kitchen"),
            (_, Units::Metric) => ("Taped length", "4.21 m"),
            (_, Units::Imperial) => ("Taped length", "13 ft 9 1/2 in"),
        };
        Area::new(Id::unique("plan entry")).fixed_pos(chart.on_screen(at)).constrain_to(chart.rect).show(
            ui.ctx(),
            |ui| {
                Frame::popup(ui.style()).show(ui, |ui| {
                    let label = ui.label(label);
                    let field = ui.add(
                        TextEdit::singleline(text)
                            .hint_text(hint)
                            .char_limit(MAX_NAME_CHARS)
                            .desired_width(160.0),
                    );
                    has_ended = !is_new && !field.has_focus() && (field.lost_focus() || click.is_some());
                    if !has_ended {
                        field.request_focus();
                    }
                    field.labelled_by(label.id);
                });
            },
        );
        if !has_ended {
            return None;
        }
        let (at, text) = self.typing.take().filter(|(_, text)| {
            !text.trim().is_empty() && !ui.input(|input| input.key_pressed(Key::Escape))
        })?;
        let at = plan.point_at(&at, storey);
        if tool == PlanTool::Name {
            return Some(PlanEdit::Name { at, name: text.trim().into() });
        }
        let length_m = units.read_length(&text);
        self.refusal = length_m.is_none().then_some("Type a length such as 4.21 m, 421 cm or 13 ft 9 1/2 in");
        Some(PlanEdit::Tape { at, length_m: length_m? })
    }
}

fn clicked(Board { view, chart, .. }: &Board) -> Option<Place> {
    view.interact_pointer_pos().filter(|_| view.clicked()).map(|at| chart.place_at(at))
}

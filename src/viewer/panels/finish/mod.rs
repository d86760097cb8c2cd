//! The Finish panel. It shows the scan's recipe, and asks for edits to it.

mod choices;
mod measure;
mod shape;

use egui::{Align, Button, Layout, RichText, Ui, vec2};

use crate::finish::{Choice, Edit};
use crate::geometry::Extent;
use crate::session::{ClickTool, Command, Request, ScanState};
use crate::viewer::actions::{Action, Requests};
use crate::viewer::choices::Step;
use crate::viewer::view::{Scene, Tool};
use choices::Amounts;
use measure::MeasureTab;
use shape::ShapeTabs;

/// One click takes these steps, which suit almost every scan.
const TIDYING: [Choice; 4] = [Choice::RemovePieces, Choice::FillHoles, Choice::Triangles, Choice::Texture];

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Cut,
    Place,
    Clean,
    Measure,
    Plan,
}

const TABS: [(Tab, &str); 5] = [
    (Tab::Cut, "Cut"),
    (Tab::Place, "Place"),
    (Tab::Clean, "Clean"),
    (Tab::Measure, "Measure"),
    (Tab::Plan, "Plan"),
];

#[derive(Default)]
pub struct FinishPanel {
    /// What the pointer does in the 3D view, other than steer.
    pub tool: Option<Tool>,
    /// The plan is on screen in place of the model.
    pub shows_plan: bool,
    tab: Tab,
    shape: ShapeTabs,
    amounts: Amounts,
    measure: MeasureTab,
}

impl FinishPanel {
    /// The tools of the plan and those of the model each need their own view.
    pub fn show_plan(&mut self, shows_plan: bool) {
        self.shows_plan = shows_plan;
        if shows_plan != (self.tab == Tab::Plan) {
            self.tab = if shows_plan { Tab::Plan } else { Tab::default() };
            self.tool = None;
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, requests: &mut Requests) {
        let scan = &scene.snapshot.scan;
        let tool_before = self.tool;
        ui.horizontal(|ui| {
            requests.actions.buttons(ui, [Action::Undo, Action::Redo]);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| tidy_button(ui, scan, requests));
        });
        if scan.editing.is_outdated {
            ui.colored_label(ui.visuals().warn_fg_color, "The view lacks your last changes.");
            if ui.button("Show them").clicked() {
                requests.commands.push(Command::Edit(Request::Update));
            }
        }
        fragments(ui, scan, &mut self.tool, requests);
        ui.separator();
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            ui.spacing_mut().button_padding.x = 8.0;
            for (tab, name) in TABS {
                let button = Button::selectable(self.tab == tab, RichText::new(name).size(15.0));
                if ui.add(button.min_size(vec2(0.0, 28.0))).clicked() && self.tab != tab {
                    self.measure.commit_name(requests);
                    self.tab = tab;
                    self.shows_plan = tab == Tab::Plan;
                    self.tool = None;
                }
            }
        });
        ui.add_space(2.0);
        match self.tab {
            Tab::Cut => self.shape.cut(ui, scan, &mut self.tool, requests),
            Tab::Place => self.shape.place(ui, scan, &mut self.tool, requests),
            Tab::Plan => self.shape.plan(ui, &mut self.tool),
            Tab::Clean => self.amounts.show(ui, scene, requests),
            Tab::Measure => self.measure.show(ui, scene, &mut self.tool, requests),
        }

        ui.separator();
        ui.weak(size_in_words(scene));
        let next = Button::new("Go on to Export").selected(true).min_size(vec2(ui.available_width(), 30.0));
        if ui.add(next).clicked() {
            self.measure.commit_name(requests);
            requests.actions.take(Action::Go(Step::Export));
        }
        if !ui.ctx().text_edit_focused() && ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            self.tool = None;
        }
        let stops_joining = tool_before == Some(Tool::Click(ClickTool::Join)) && self.tool != tool_before;
        if stops_joining || self.tool.and_then(Tool::measures) != tool_before.and_then(Tool::measures) {
            requests.commands.push(Command::Edit(Request::DropPicks));
        }
    }
}

fn tidy_button(ui: &mut Ui, scan: &ScanState, requests: &mut Requests) {
    let missing = TIDYING.into_iter().filter(|choice| !scan.editing.choices.amounts.contains_key(choice));
    let amounts: Vec<_> = missing.map(|choice| (choice, Some(choice.usual()))).collect();
    let button = ui.add_enabled(!amounts.is_empty(), Button::new("Tidy up")).on_hover_text(
        "Removes specks, fills small holes, makes the model lighter and gives it a photo texture",
    );
    if button.clicked() {
        requests.edit(Edit::Choose(amounts));
    }
}

fn fragments(ui: &mut Ui, scan: &ScanState, tool: &mut Option<Tool>, requests: &mut Requests) {
    if scan.editing.fragments.len() < 2 {
        return;
    }
    ui.weak("The scan is in parts that could not be joined. Choose one.");
    for fragment in &scan.editing.fragments {
        ui.horizontal(|ui| {
            let is_chosen = scan.editing.choices.fragment == Some(fragment.keyframe);
            if ui.radio(is_chosen, format!("Part {}, {} frames", fragment.number, fragment.frames)).clicked()
                && !is_chosen
            {
                requests.edit(Edit::Fragment(fragment.keyframe));
            }
            if ui.small_button("Delete").accessible_name(format!("Delete part {}", fragment.number)).clicked()
            {
                requests.edit(Edit::DeleteFragment {
                    fragment: fragment.keyframe,
                    keyframes: fragment.keyframes,
                });
            }
        });
    }
    shape::tool_button(ui, tool, Tool::Click(ClickTool::Join), "Join by three points");
}

fn size_in_words(scene: &Scene) -> String {
    let parts = &scene.snapshot.scan.parts;
    let Some(extent) = Extent::of(parts.iter().flat_map(|part| [part.extent.least, part.extent.most])) else {
        return String::new();
    };
    let [wide, high, deep] =
        <[f32; 3]>::from(extent.size()).map(|side_m| scene.units.rough_length(side_m.into()));
    let triangles: usize = parts.iter().map(|part| part.surface.triangles.len()).sum();
    format!("{wide} wide, {high} high, {deep} deep\n{triangles} triangles")
}

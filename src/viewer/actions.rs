//! All that a button or a key can ask for: its name, its shortcut, and the sheet that lists them.

use egui::{Button, Grid, Id, Key, KeyboardShortcut, Modal, Modifiers, Response, Ui};

use super::memory::Pane;
use super::model_view::Form;
use super::rig::Mode;
use crate::render::Shading;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Scan,
    Finish,
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Choose,
    Go(Step),
    Open,
    Save,
    Record,
    Screenshot,
    Turntable,
    Play,
    Back,
    Forward,
    Reset,
    Undo,
    Draw(Form),
    Shade(Shading),
    View(Mode),
    Fit,
    Toggle(Pane),
    Theme,
    FullScreen,
    Help,
    Quit,
}

const fn plain(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

const fn command(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

#[rustfmt::skip]
const ALL: [(Action, &str, &str, Option<KeyboardShortcut>); 34] = [
    (Action::Choose, "1  Source", "Choose what to scan", command(Key::N)),
    (Action::Go(Step::Scan), "2  Scan", "Back to scanning", command(Key::B)),
    (Action::Go(Step::Finish), "3  Finish", "Measure, crop and clean", command(Key::F)),
    (Action::Go(Step::Export), "4  Export", "Export the model", command(Key::E)),
    (Action::Open, "Open…", "Open a recording or a saved scan", command(Key::O)),
    (Action::Save, "Save…", "Save the scan, to go on later", command(Key::S)),
    (Action::Record, "Record…", "Record the frames, or stop", command(Key::R)),
    (Action::Screenshot, "Screenshot…", "Save a picture of the window", plain(Key::F12)),
    (Action::Turntable, "Turntable…", "Save an animation of the model", command(Key::T)),
    (Action::Play, "Play", "Start or pause", plain(Key::Space)),
    (Action::Back, "Back", "Show the frame before", plain(Key::Comma)),
    (Action::Forward, "Step", "Go on by one frame", plain(Key::Period)),
    (Action::Reset, "Reset", "Clear the model and start again", None),
    (Action::Undo, "Undo", "Bring back the last scan", command(Key::Z)),
    (Action::Draw(Form::Mesh), "Mesh", "Show the mesh", plain(Key::Num1)),
    (Action::Draw(Form::Cloud), "Point cloud", "Show the point cloud", plain(Key::Num2)),
    (Action::Draw(Form::Raycast), "Raycast", "Show the raycast of the voxels", plain(Key::Num3)),
    (Action::Shade(Shading::Colour), "Colour", "In the scanned colours", plain(Key::Num4)),
    (Action::Shade(Shading::Shaded), "Shaded", "In grey, to judge the shape", plain(Key::Num5)),
    (Action::Shade(Shading::Normals), "Normals", "Coloured by direction", plain(Key::Num6)),
    (Action::View(Mode::Orbit), "Orbit", "Circle the model", plain(Key::Num7)),
    (Action::View(Mode::Follow), "Follow", "Follow behind the camera", plain(Key::Num8)),
    (Action::View(Mode::FirstPerson), "First person", "See what the camera sees", plain(Key::Num9)),
    (Action::Fit, "Fit", "Keep the whole model in view", plain(Key::F)),
    (Action::Toggle(Pane::Overlays), "Overlays", "How well each surface was seen", plain(Key::O)),
    (Action::Toggle(Pane::Inputs), "Inputs", "The depth and colour images", plain(Key::I)),
    (Action::Toggle(Pane::Surf), "SURF", "Keypoints and their matches", plain(Key::S)),
    (Action::Toggle(Pane::Tracking), "Tracking", "Plots of how well frames fit", plain(Key::T)),
    (Action::Toggle(Pane::Performance), "Performance", "Time by stage, and memory", plain(Key::P)),
    (Action::Toggle(Pane::Settings), "Settings", "Settings", command(Key::Comma)),
    (Action::Theme, "Light theme", "Light or dark theme", command(Key::L)),
    (Action::FullScreen, "Full screen", "Full screen", plain(Key::F11)),
    (Action::Help, "Help", "The list of shortcuts", plain(Key::F1)),
    (Action::Quit, "Quit", "Quit", command(Key::Q)),
];

const IN_THE_VIEW: [[&str; 2]; 6] = [
    ["Drag, arrows", "Orbit"],
    ["Right-drag, Shift+arrows", "Pan"],
    ["Scroll, + and -", "Zoom"],
    ["Click, Enter", "Pick a point to measure"],
    ["Tab, Shift+Tab", "Go from control to control"],
    ["Esc", "Close a dialog"],
];

#[derive(Clone, Copy)]
pub struct State {
    pub is_enabled: bool,
    /// `None` for a plain button.
    pub is_on: Option<bool>,
    /// In place of its usual one.
    pub name: Option<&'static str>,
}

/// The actions as they stand in one frame of the window.
pub struct Actions {
    states: [State; ALL.len()],
    pub taken: Vec<Action>,
}

impl Actions {
    /// Takes those whose keys were pressed.
    pub fn new(ui: &Ui, state_of: impl Fn(Action) -> State) -> Self {
        let states = ALL.map(|(action, ..)| state_of(action));
        let is_free = !ui.ctx().text_edit_focused() && ui.memory(|memory| memory.top_modal_layer().is_none());
        // The space bar presses a focused button.
        let has_space = ui.memory(|memory| memory.focused().is_none_or(|id| id == super::stage::id()));
        let pressed = |keys: &KeyboardShortcut| {
            is_free
                && (has_space || keys.logical_key != Key::Space)
                && ui.input_mut(|input| input.consume_shortcut(keys))
        };
        let taken = ALL
            .iter()
            .zip(&states)
            .filter(|((.., keys), state)| state.is_enabled && keys.as_ref().is_some_and(pressed));
        Self { taken: taken.map(|(entry, _)| entry.0).collect(), states }
    }

    pub fn button(&mut self, ui: &mut Ui, action: Action) -> Response {
        self.styled_button(ui, action, |button| button)
    }

    pub fn styled_button(
        &mut self,
        ui: &mut Ui,
        action: Action,
        style: impl FnOnce(Button) -> Button,
    ) -> Response {
        let index = ALL.iter().position(|entry| entry.0 == action).unwrap_or_default();
        let ((_, usual, hint, keys), State { is_enabled, is_on, name }) = (ALL[index], self.states[index]);
        let name = name.unwrap_or(usual);
        let keys = keys.map(|keys| format!(" ({})", ui.ctx().format_shortcut(&keys))).unwrap_or_default();
        let button = style(is_on.map_or_else(|| Button::new(name), |is_on| Button::selectable(is_on, name)));
        let response = ui.add_enabled(is_enabled, button).on_hover_text(format!("{hint}{keys}"));
        self.taken.extend(response.clicked().then_some(action));
        response
    }

    pub fn buttons(&mut self, ui: &mut Ui, actions: impl IntoIterator<Item = Action>) {
        actions.into_iter().for_each(|action| _ = self.button(ui, action));
    }
}

/// Returns whether it stays open.
pub fn help_sheet(ui: &Ui) -> bool {
    let keyed = ALL
        .iter()
        .filter_map(|(_, _, hint, keys)| Some([ui.ctx().format_shortcut(keys.as_ref()?), (*hint).into()]));
    let rows: Vec<[String; 2]> = keyed.chain(IN_THE_VIEW.map(|row| row.map(String::from))).collect();
    let sheet = Modal::new(Id::unique("help")).show(ui.ctx(), |ui| {
        ui.set_max_width(900.0);
        ui.heading("Shortcuts");
        ui.label("Move slowly, keep half a metre or more away, and keep things with shape in view.");
        let height = rows.len().div_ceil(3);
        Grid::new("shortcuts").spacing([12.0, 0.0]).show(ui, |ui| {
            for first in 0..height {
                for [keys, does] in rows.iter().skip(first).step_by(height) {
                    ui.strong(keys);
                    ui.weak(does);
                }
                ui.end_row();
            }
        });
        ui.button("Close").clicked() || ui.input(|input| input.key_pressed(Key::F1))
    });
    !(sheet.inner || sheet.should_close())
}

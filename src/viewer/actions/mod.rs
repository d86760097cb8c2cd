//! How the parts of the window ask for things: actions for the window, and commands for the scanner.

mod table;

use egui::{Button, Id, Key, Ui};

use crate::finish::Edit;
use crate::session::{Command, Request, Shown};
use table::Entry;
pub use table::{Action, ENTRIES};

/// All that the panels ask for in one frame of the window.
pub struct Requests {
    pub actions: Actions,
    pub commands: Vec<Command>,
    /// What is on screen, and so what the scanner should compute.
    pub shown: Shown,
}

impl Requests {
    pub fn edit(&mut self, edit: Edit) {
        self.commands.push(Command::Edit(Request::Apply(edit)));
    }
}

/// How an action's button looks in one frame.
#[derive(Clone, Copy)]
pub struct ButtonState {
    pub is_enabled: bool,
    /// This is `None` for a button that is not a switch.
    pub is_on: Option<bool>,
    /// A name to show in place of the usual one.
    pub name: Option<&'static str>,
}

/// Draws the actions' buttons, and collects the actions that the user takes in one frame.
pub struct Actions {
    buttons: Vec<(&'static Entry, ButtonState)>,
    taken: Vec<Action>,
}

impl Actions {
    pub fn new(state_of: impl Fn(Action) -> ButtonState) -> Self {
        let buttons = ENTRIES.iter().map(|entry| (entry, state_of(entry.action))).collect();
        Self { buttons, taken: Vec::new() }
    }

    /// Takes the actions whose keys were pressed. `view` is the 3D view, which has no use for the space bar.
    pub fn read_keys(&mut self, ui: &Ui, view: Id) {
        if ui.ctx().text_edit_focused() || ui.memory(|memory| memory.top_modal_layer().is_some()) {
            return;
        }
        let has_focused_control = ui.memory(|memory| memory.focused().is_some_and(|id| id != view));
        for (entry, state) in &self.buttons {
            let Some(keys) = &entry.keys else { continue };
            // The space bar presses a focused button.
            let is_for_control = has_focused_control && keys.logical_key == Key::Space;
            // The keys are taken even if nothing comes of them, or a shortcut with fewer modifiers would match.
            if !is_for_control && ui.input_mut(|input| input.consume_shortcut(keys)) && state.is_enabled {
                self.taken.push(entry.action);
            }
        }
    }

    pub fn take(&mut self, action: Action) {
        self.taken.push(action);
    }

    pub fn into_taken(self) -> Vec<Action> {
        self.taken
    }

    pub fn button(&mut self, ui: &mut Ui, action: Action) {
        self.styled_button(ui, action, |button| button);
    }

    pub fn buttons(&mut self, ui: &mut Ui, actions: impl IntoIterator<Item = Action>) {
        for action in actions {
            self.button(ui, action);
        }
    }

    pub fn styled_button(&mut self, ui: &mut Ui, action: Action, style: impl FnOnce(Button) -> Button) {
        let Some(&(entry, state)) = self.buttons.iter().find(|(entry, _)| entry.action == action) else {
            return;
        };
        let name = state.name.unwrap_or(entry.name);
        let button = match state.is_on {
            Some(is_on) => Button::selectable(is_on, name),
            None => Button::new(name),
        };
        let hint = match &entry.keys {
            Some(keys) => format!("{} ({})", entry.hint, ui.ctx().format_shortcut(keys)),
            None => entry.hint.to_owned(),
        };
        if ui.add_enabled(state.is_enabled, style(button)).on_hover_text(hint).clicked() {
            self.take(action);
        }
    }
}

//! The sheet that lists the shortcuts.

use egui::{Grid, Id, Key, Modal, Ui};

use crate::viewer::actions::ENTRIES;

const COLUMNS: usize = 3;

struct Shortcut {
    keys: String,
    effect: &'static str,
}

impl Shortcut {
    fn new(keys: impl Into<String>, effect: &'static str) -> Self {
        Self { keys: keys.into(), effect }
    }
}

fn shortcuts(ui: &Ui) -> Vec<Shortcut> {
    let mut shortcuts = Vec::new();
    for entry in ENTRIES {
        if let Some(keys) = &entry.keys {
            shortcuts.push(Shortcut::new(ui.ctx().format_shortcut(keys), entry.hint));
        }
    }
    shortcuts.extend([
        Shortcut::new("Drag, arrows", "Orbit"),
        Shortcut::new("Right-drag, Shift+arrows", "Pan"),
        Shortcut::new("Scroll, + and -", "Zoom"),
        Shortcut::new("Click, Enter", "Use the tool that is chosen"),
        Shortcut::new("Tab, Shift+Tab", "Go from control to control"),
        Shortcut::new("Esc", "Close a dialog, or put a tool down"),
    ]);
    shortcuts
}

/// Returns whether the sheet stays open.
pub fn show(ui: &Ui) -> bool {
    let sheet = Modal::new(Id::unique("help")).show(ui.ctx(), |ui| {
        ui.set_max_width(900.0);
        ui.heading("Shortcuts");
        ui.label("Move slowly, keep half a metre or more away, and keep things with shape in view.");
        Grid::new("shortcuts").spacing([12.0, 0.0]).show(ui, rows);
        ui.button("Close").clicked() || ui.input(|input| input.key_pressed(Key::F1))
    });
    let is_closed = sheet.inner || sheet.should_close();
    !is_closed
}

/// The list runs down each column in turn.
fn rows(ui: &mut Ui) {
    let shortcuts = shortcuts(ui);
    let height = shortcuts.len().div_ceil(COLUMNS);
    for row in 0..height {
        for shortcut in shortcuts.iter().skip(row).step_by(height) {
            ui.strong(&shortcut.keys);
            ui.weak(shortcut.effect);
        }
        ui.end_row();
    }
}

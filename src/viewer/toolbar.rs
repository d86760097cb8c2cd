//! Playback, files and the choice of view.

use std::path::PathBuf;

use egui::{Align, Button, Key, KeyboardShortcut, Layout, Modifiers, Ui, vec2};

use super::display::MainView;
use super::path_dialog::{EXPORT, OPEN, PathDialog, RECORD, SAVE};
use crate::pipeline::{Command, Playback, Snapshot};

#[derive(Default)]
pub struct Toolbar {
    dialog: Option<PathDialog>,
    /// Makes the command for the dialog's answer.
    answer: Option<fn(PathBuf) -> Command>,
}

const fn plain(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

const fn command(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

fn pressed(ui: &mut Ui, enabled: bool, name: &str, hint: &str, shortcut: Option<KeyboardShortcut>) -> bool {
    let keys = shortcut.map(|keys| format!(" ({})", ui.ctx().format_shortcut(&keys))).unwrap_or_default();
    let button = ui
        .add_enabled(enabled, Button::new(name).min_size(vec2(52.0, 26.0)))
        .on_hover_text(format!("{hint}{keys}"));
    let keys_are_free = ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none());
    button.clicked()
        || (enabled
            && keys_are_free
            && shortcut.is_some_and(|keys| ui.input_mut(|input| input.consume_shortcut(&keys))))
}

impl Toolbar {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, main_view: &mut MainView) -> Vec<Command> {
        let mut commands = Vec::new();
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            commands.extend(playback(ui, snapshot));
            ui.separator();
            commands.extend(self.files(ui, snapshot));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for view in [MainView::Raycast, MainView::Mesh, MainView::Cloud] {
                    ui.selectable_value(main_view, view, view.name());
                }
            });
        });
        ui.add_space(2.0);
        commands.extend(
            PathDialog::show(&mut self.dialog, ui).zip(self.answer).map(|(path, answer)| answer(path)),
        );
        commands
    }

    fn files(&mut self, ui: &mut Ui, snapshot: &Snapshot) -> Option<Command> {
        let mut ask = |purpose, extension, answer| {
            (self.dialog, self.answer) = (Some(PathDialog::new(purpose, extension)), Some(answer))
        };
        let is_free = snapshot.is_alive() && snapshot.working.is_none();
        if pressed(ui, is_free, "Open…", "Open a saved scan", command(Key::O)) {
            ask(&OPEN, "dlscan", Command::Open as fn(PathBuf) -> Command);
        }
        if pressed(ui, is_free, "Save…", "Save the scan, to go on with it later", command(Key::S)) {
            ask(&SAVE, "dlscan", Command::Save);
        }
        if pressed(ui, is_free, "Export…", "Write the mesh, cloud, trajectory and report", None) {
            ask(&EXPORT, "", Command::ExportResults);
        }
        if snapshot.recording.is_some() {
            return pressed(ui, true, "Stop recording", "Complete the file", None)
                .then_some(Command::Record(None));
        }
        if pressed(ui, snapshot.has_frames(), "Record…", "Save the frames, to scan them again later", None)
        {
            ask(&RECORD, "mcap", |path| Command::Record(Some(path)));
        }
        None
    }
}

fn playback(ui: &mut Ui, snapshot: &Snapshot) -> Vec<Command> {
    let (name, toggle) = match snapshot.playback {
        Playback::Playing => ("Pause", Command::Pause),
        _ => (if snapshot.camera.is_some() { "Start" } else { "Play" }, Command::Play),
    };
    let commands = [
        pressed(ui, snapshot.has_frames(), name, "Start or stop scanning", plain(Key::Space))
            .then_some(toggle),
        pressed(ui, snapshot.has_frames(), "Step", "Scan one frame", plain(Key::Period))
            .then_some(Command::Step),
        pressed(ui, snapshot.is_alive(), "Reset", "Clear the model and start again", None)
            .then_some(Command::Reset),
        pressed(
            ui,
            snapshot.can_undo,
            "Undo",
            "Bring back the scan from before Reset or Open",
            command(Key::Z),
        )
        .then_some(Command::Undo),
    ];
    commands.into_iter().flatten().collect()
}

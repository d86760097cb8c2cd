//! Play, pause, step, reset, export and record.

use egui::{Align, Button, Key, Layout, Modifiers, Ui, vec2};

use super::display::MainView;
use super::path_dialog::{EXPORT, PathDialog, RECORD};
use crate::pipeline::{Command, Playback, Snapshot};

#[derive(Default)]
pub struct Toolbar {
    dialog: Option<PathDialog>,
}

impl Toolbar {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, main_view: &mut MainView) -> Vec<Command> {
        let playing = snapshot.playback == Playback::Playing;
        let has_frames = playing || snapshot.playback == Playback::Paused;
        let alive = has_frames || snapshot.playback == Playback::Finished;
        let keys_are_free = self.dialog.is_none() && ui.memory(|memory| memory.focused().is_none());
        let mut commands = Vec::new();
        let pressed = |ui: &mut Ui, enabled: bool, name: &str, hint: &str, key: Option<Key>| {
            let button =
                ui.add_enabled(enabled, Button::new(name).min_size(vec2(64.0, 26.0))).on_hover_text(hint);
            let by_key = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
            button.clicked() || (enabled && keys_are_free && key.is_some_and(by_key))
        };
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            let (name, command) = if playing {
                ("Pause", Command::Pause)
            } else {
                (if snapshot.camera.is_some() { "Start" } else { "Play" }, Command::Play)
            };
            commands.extend(pressed(ui, has_frames, name, "Space", Some(Key::Space)).then_some(command));
            commands.extend(
                pressed(ui, has_frames, "Step", "Scan one frame (full stop)", Some(Key::Period))
                    .then_some(Command::Step),
            );
            commands.extend(
                pressed(ui, alive, "Reset", "Clear the model and start again", None)
                    .then_some(Command::Reset),
            );
            if pressed(
                ui,
                alive && !snapshot.exporting,
                "Export…",
                "Write the mesh, cloud, trajectory and report",
                None,
            ) {
                self.dialog = Some(PathDialog::new(&EXPORT));
            }
            if snapshot.recording.is_some() {
                commands.extend(
                    pressed(ui, true, "Stop recording", "Complete the file", None)
                        .then_some(Command::Record(None)),
                );
            } else if pressed(ui, has_frames, "Record…", "Save the frames, to scan them again later", None)
            {
                self.dialog = Some(PathDialog::new(&RECORD));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for view in [MainView::Raycast, MainView::Cloud] {
                    ui.selectable_value(main_view, view, view.name());
                }
                ui.weak("Main view");
            });
        });
        ui.add_space(2.0);
        commands.extend(PathDialog::show(&mut self.dialog, ui));
        commands
    }
}

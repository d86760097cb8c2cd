//! Play, pause, step, reset and export.

use std::path::{Path, PathBuf};

use egui::{Align, Button, Key, Layout, Modal, Modifiers, TextEdit, Ui, vec2};

use super::display::MainView;
use crate::pipeline::{Command, Playback, Snapshot};

#[derive(Default)]
pub struct Toolbar {
    /// The folder being typed, while the export dialog is open.
    export_to: Option<String>,
}

impl Toolbar {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, main_view: &mut MainView) -> Vec<Command> {
        let playing = snapshot.playback == Playback::Playing;
        let has_frames = playing || snapshot.playback == Playback::Paused;
        let alive = has_frames || snapshot.playback == Playback::Finished;
        let keys_are_free = self.export_to.is_none() && ui.memory(|memory| memory.focused().is_none());
        let mut commands = Vec::new();
        let pressed = |ui: &mut Ui, enabled: bool, name: &str, hint: &str, key: Option<Key>| {
            let button =
                ui.add_enabled(enabled, Button::new(name).min_size(vec2(64.0, 26.0))).on_hover_text(hint);
            let by_key = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
            button.clicked() || (enabled && keys_are_free && key.is_some_and(by_key))
        };
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            let (name, command) = if playing { ("Pause", Command::Pause) } else { ("Play", Command::Play) };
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
                self.export_to = Some(unused_name(|number| format!("scan-{number}")));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for view in [MainView::Raycast, MainView::Cloud] {
                    ui.selectable_value(main_view, view, view.name());
                }
                ui.weak("Main view");
            });
        });
        ui.add_space(2.0);
        commands.extend(self.export_dialog(ui).map(Command::Export));
        commands
    }

    fn export_dialog(&mut self, ui: &Ui) -> Option<PathBuf> {
        let (typed, mut chosen) = (self.export_to.as_mut()?, None);
        let dialog = Modal::new(egui::Id::unique("export")).show(ui.ctx(), |ui| {
            ui.heading("Export the scan");
            ui.label("Writes mesh.ply, cloud.ply, trajectory.txt and report.json.");
            let label = ui.label("Folder");
            let field = ui.add(TextEdit::singleline(typed).desired_width(380.0)).labelled_by(label.id);
            let folder = with_home(typed.trim());
            if folder.join("mesh.ply").exists() {
                ui.colored_label(
                    ui.visuals().warn_fg_color,
                    "This replaces the scan that is in that folder.",
                );
            }
            ui.horizontal(|ui| {
                let (named, entered) = (
                    !typed.trim().is_empty(),
                    field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)),
                );
                chosen = (ui.add_enabled(named, Button::new("Export")).clicked() || (named && entered))
                    .then_some(folder);
                ui.button("Cancel").clicked()
            })
            .inner
        });
        if dialog.inner || dialog.should_close() || chosen.is_some() {
            self.export_to = None;
        }
        chosen
    }
}

/// The first of `name(1)`, `name(2)` and so on that is not in the working folder.
fn unused_name(name: impl Fn(u32) -> String) -> String {
    (1..).map(name).find(|name| !Path::new(name).exists()).unwrap_or_default()
}

/// A typed path, with `~/` read as a shell would.
fn with_home(typed: &str) -> PathBuf {
    typed
        .strip_prefix("~/")
        .zip(dirs::home_dir())
        .map_or_else(|| typed.into(), |(rest, home)| home.join(rest))
}

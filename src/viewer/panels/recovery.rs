//! The bar that offers back an autosave: one that a crash left, or a scan that Undo had no room for.

use egui::{Panel, Ui};

use crate::session::{Command, Snapshot};

pub fn show(ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
    let Some(autosave) = &snapshot.recoverable else { return };
    Panel::top("recovery").show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.colored_label(ui.visuals().warn_fg_color, "An earlier scan was not saved.");
            if ui.button("Recover it").clicked() {
                commands.push(Command::Recover(autosave.clone(), true));
            }
            if ui.button("Discard it").clicked() {
                commands.push(Command::Recover(autosave.clone(), false));
            }
        });
    });
}

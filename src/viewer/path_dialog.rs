//! Asks where to write. The path is typed, which unlike a native file chooser works on every desktop.

use std::path::{Path, PathBuf};

use egui::{Button, Id, Key, Modal, TextEdit, Ui};

use crate::pipeline::Command;

pub struct Purpose {
    title: &'static str,
    about: &'static str,
    field: &'static str,
    button: &'static str,
    /// Around the number in a suggested name.
    name: [&'static str; 2],
    /// The file whose presence calls for a warning, and the warning.
    clash: (fn(&Path) -> PathBuf, &'static str),
    command: fn(PathBuf) -> Command,
}

pub const EXPORT: Purpose = Purpose {
    title: "Export the scan",
    about: "Writes mesh.ply, cloud.ply, trajectory.txt and report.json.",
    field: "Folder",
    button: "Export",
    name: ["scan-", ""],
    clash: (|folder| folder.join("mesh.ply"), "This replaces the scan that is in that folder."),
    command: Command::Export,
};

pub const RECORD: Purpose = Purpose {
    title: "Record the frames",
    about: "Writes depth and colour to an MCAP file, which ROS 2 and Foxglove open too.",
    field: "File",
    button: "Record",
    name: ["recording-", ".mcap"],
    clash: (Path::to_owned, "That file exists, and will not be overwritten."),
    command: |path| {
        Command::Record(Some(if path.extension().is_none() { path.with_extension("mcap") } else { path }))
    },
};

pub struct PathDialog {
    purpose: &'static Purpose,
    typed: String,
}

impl PathDialog {
    /// Suggests a name that is free in the working folder.
    pub fn new(purpose: &'static Purpose) -> Self {
        let [stem, extension] = purpose.name;
        let free =
            (1..).map(|number| format!("{stem}{number}{extension}")).find(|name| !Path::new(name).exists());
        Self { purpose, typed: free.unwrap_or_default() }
    }

    /// Shows the dialog if there is one, and takes it away when it is answered.
    pub fn show(open: &mut Option<Self>, ui: &Ui) -> Option<Command> {
        let (Self { purpose, typed }, mut chosen) = (open.as_mut()?, None);
        let dialog = Modal::new(Id::unique("path dialog")).show(ui.ctx(), |ui| {
            ui.heading(purpose.title);
            ui.label(purpose.about);
            let label = ui.label(purpose.field);
            let field = ui.add(TextEdit::singleline(typed).desired_width(420.0)).labelled_by(label.id);
            let (path, named) = (with_home(typed.trim()), !typed.trim().is_empty());
            if (purpose.clash.0)(&path).exists() {
                ui.colored_label(ui.visuals().warn_fg_color, purpose.clash.1);
            }
            let entered = named && field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let buttons = ui.horizontal(|ui| {
                chosen = (ui.add_enabled(named, Button::new(purpose.button)).clicked() || entered)
                    .then(|| (purpose.command)(path));
                ui.button("Cancel").clicked()
            });
            buttons.inner
        });
        if dialog.inner || dialog.should_close() || chosen.is_some() {
            *open = None;
        }
        chosen
    }
}

/// A typed path, with `~/` read as a shell would.
fn with_home(typed: &str) -> PathBuf {
    typed
        .strip_prefix("~/")
        .zip(dirs::home_dir())
        .map_or_else(|| typed.into(), |(rest, home)| home.join(rest))
}

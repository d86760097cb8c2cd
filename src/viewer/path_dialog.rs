//! Asks for a file or folder. The path is typed, which unlike a native file chooser works on every desktop.

use std::path::{Path, PathBuf};

use egui::{Button, Id, Key, Modal, TextEdit, Ui};

pub struct Purpose {
    title: &'static str,
    about: &'static str,
    field: &'static str,
    button: &'static str,
    /// Before the number in a suggested name.
    stem: &'static str,
    warning: fn(&Path) -> Option<&'static str>,
}

pub const EXPORT: Purpose = Purpose {
    title: "Export the results",
    about: "Writes mesh.ply, cloud.ply, trajectory.txt and report.json. Other formats are under Finish.",
    field: "Folder",
    button: "Export",
    stem: "scan",
    warning: |folder| folder.join("mesh.ply").exists().then_some("This replaces the results in that folder."),
};

pub const EXPORT_MODEL: Purpose = Purpose {
    title: "Export the model",
    about: "Writes it with the finishing that is ticked.",
    field: "File",
    button: "Export model",
    stem: "model",
    warning: |file| file.exists().then_some("This replaces that file."),
};

pub const SAVE: Purpose = Purpose {
    title: "Save the scan",
    about: "Keeps everything, so that you can open it later and go on scanning.",
    button: "Save",
    stem: "scan",
    ..EXPORT_MODEL
};

pub const OPEN: Purpose = Purpose {
    title: "Open a saved scan",
    about: "It takes the place of this one. Undo brings this one back.",
    button: "Open",
    warning: |file| (!file.is_file()).then_some("There is no such file."),
    ..SAVE
};

pub const RECORD: Purpose = Purpose {
    title: "Record the frames",
    about: "Writes depth and colour to an MCAP file, which ROS 2 and Foxglove open too.",
    field: "File",
    button: "Record",
    stem: "recording",
    warning: |file| file.exists().then_some("That file exists, and will not be overwritten."),
};

pub struct PathDialog {
    purpose: &'static Purpose,
    /// Given to a name that has none.
    extension: &'static str,
    typed: String,
    is_new: bool,
}

impl PathDialog {
    /// Suggests the first name in the working folder that calls for no warning.
    pub fn new(purpose: &'static Purpose, extension: &'static str) -> Self {
        let mut names = (1..1000)
            .map(|number| PathBuf::from(format!("{}-{number}", purpose.stem)).with_extension(extension));
        let typed =
            names.find(|name| (purpose.warning)(name).is_none()).unwrap_or_default().display().to_string();
        Self { purpose, extension, typed, is_new: true }
    }

    /// Shows the dialog if there is one, and takes it away when it is answered.
    pub fn show(open: &mut Option<Self>, ui: &Ui) -> Option<PathBuf> {
        let (Self { purpose, extension, typed, is_new }, mut chosen) = (open.as_mut()?, None);
        let dialog = Modal::new(Id::unique("path dialog")).show(ui.ctx(), |ui| {
            ui.heading(purpose.title);
            ui.label(purpose.about);
            let label = ui.label(purpose.field);
            let field = ui.add(TextEdit::singleline(typed).desired_width(420.0)).labelled_by(label.id);
            if !ui.is_sizing_pass() && std::mem::take(is_new) {
                field.request_focus();
            }
            let (path, named) = (with_home(typed.trim()), !typed.trim().is_empty());
            let path = if path.extension().is_none() { path.with_extension(extension) } else { path };
            if let Some(warning) = (purpose.warning)(&path).filter(|_| named) {
                ui.colored_label(ui.visuals().warn_fg_color, warning);
            }
            let entered = named && field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let buttons = ui.horizontal(|ui| {
                chosen =
                    (ui.add_enabled(named, Button::new(purpose.button)).clicked() || entered).then_some(path);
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

//! Asks for a file or folder, typed or clicked in a list. Unlike a native file chooser, it works on every desktop.

use std::path::{Path, PathBuf};

use egui::{Button, Id, Key, Modal, ScrollArea, TextEdit, Ui};

const MAX_LISTED: usize = 300;
/// Of the files that can be opened.
const EXTENSIONS: [&str; 5] = ["bag", "db3", "dlscan", "mcap", "mkv"];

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
    about: "Writes mesh.ply, cloud.ply, trajectory.txt and report.json.",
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
    title: "Open a recording or a saved scan",
    field: "File or folder",
    stem: "",
    about: "A folder of images, a .bag, .db3, .mcap or .mkv file, or a .dlscan. Undo brings back what is here now.",
    button: "Open",
    warning: |file| (!file.exists()).then_some("There is no such file or folder."),
};

pub const SCREENSHOT: Purpose = Purpose {
    title: "Save a screenshot",
    about: "The whole window, as a PNG image.",
    stem: "screenshot",
    ..SAVE
};

pub const TURNTABLE: Purpose = Purpose {
    title: "Save a turntable",
    about: "One turn of the mesh from the present view, as a GIF animation.",
    stem: "turntable",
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
    /// A folder, and the names in it. Those of folders end in a slash.
    listed: Option<(PathBuf, Vec<String>)>,
}

impl PathDialog {
    /// Suggests the first name in the working folder that calls for no warning.
    pub fn new(purpose: &'static Purpose, extension: &'static str) -> Self {
        let mut names = (1..1000)
            .map(|number| PathBuf::from(format!("{}-{number}", purpose.stem)).with_extension(extension));
        let name = names
            .find(|name| purpose.stem.is_empty() || (purpose.warning)(name).is_none())
            .filter(|_| !purpose.stem.is_empty());
        let typed =
            std::env::current_dir().unwrap_or_default().join(name.unwrap_or_default()).display().to_string();
        Self { purpose, extension, typed, is_new: true, listed: None }
    }

    /// Shows the dialog if there is one, and takes it away when it is answered.
    pub fn show(open: &mut Option<Self>, ui: &Ui) -> Option<PathBuf> {
        let (Self { purpose, extension, typed, is_new, listed }, mut chosen) = (open.as_mut()?, None);
        let dialog = Modal::new(Id::unique("path dialog")).show(ui.ctx(), |ui| {
            ui.set_width(520.0);
            ui.heading(purpose.title);
            ui.label(purpose.about);
            let label = ui.label(purpose.field);
            let mut edit = TextEdit::singleline(typed).desired_width(f32::INFINITY).show(ui);
            let field = edit.response.response.clone().labelled_by(label.id);
            if !ui.is_sizing_pass() && std::mem::take(is_new) {
                // All selected, so that typing replaces it.
                edit.state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all(&edit.galley)));
                edit.state.store(ui.ctx(), field.id);
                field.request_focus();
            }
            browse(ui, typed, listed, !purpose.stem.is_empty());
            let (path, named) = (with_home(typed.trim()), !typed.trim().is_empty());
            let path = if path.extension().is_none() && !extension.is_empty() {
                path.with_extension(extension)
            } else {
                path
            };
            ui.colored_label(
                ui.visuals().warn_fg_color,
                (purpose.warning)(&path).filter(|_| named).unwrap_or(" "),
            );
            let entered = named && field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let buttons = ui.horizontal(|ui| {
                chosen = (ui.add_enabled(named, Button::new(purpose.button).selected(true)).clicked()
                    || entered)
                    .then_some(path);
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

fn names_in(folder: &Path) -> Vec<String> {
    let name = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        let opens =
            name.rsplit_once('.').is_some_and(|(_, own)| EXTENSIONS.contains(&own.to_lowercase().as_str()));
        if opens { Some(name) } else { entry.path().is_dir().then(|| name + "/") }
    };
    // A recording's folder can hold a million images.
    let mut names: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .take(20_000)
        .filter_map(name)
        .take(MAX_LISTED)
        .collect();
    names.sort_by_key(|name| (!name.ends_with('/'), name.to_lowercase()));
    names
}

/// Lists the folder that is typed. When saving, going to another folder keeps the name.
fn browse(ui: &mut Ui, typed: &mut String, listed: &mut Option<(PathBuf, Vec<String>)>, is_saving: bool) {
    let path = std::path::absolute(with_home(typed.trim())).unwrap_or_default();
    let (folder, own) = if path.is_dir() {
        (path.as_path(), None)
    } else {
        (crate::files::folder_of(&path), path.file_name())
    };
    listed.take_if(|(known, _)| known != folder);
    let (_, names) = listed.get_or_insert_with(|| (folder.to_owned(), names_in(folder)));
    let inside = |folder: &Path| folder.join(own.filter(|_| is_saving).unwrap_or_default());
    egui::Frame::group(ui.style()).show(ui, |ui| {
        ScrollArea::vertical().min_scrolled_height(190.0).max_height(190.0).auto_shrink(false).show(
            ui,
            |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                let up = folder.parent().map(|parent| ("Up one folder", inside(parent)));
                let within = names.iter().map(|name| {
                    (
                        name.as_str(),
                        if name.ends_with('/') { inside(&folder.join(name)) } else { folder.join(name) },
                    )
                });
                for (name, target) in up.into_iter().chain(within) {
                    if ui.add(Button::selectable(target == path, name).truncate()).clicked() {
                        *typed = target.display().to_string();
                    }
                }
            },
        );
    });
}

/// A typed path, with `~/` read as a shell would.
fn with_home(typed: &str) -> PathBuf {
    typed
        .strip_prefix("~/")
        .zip(dirs::home_dir())
        .map_or_else(|| typed.into(), |(rest, home)| home.join(rest))
}

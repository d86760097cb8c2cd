//! Asking for a file or a folder: in the desktop's dialog where there is one, and otherwise in a text field.

use std::path::{Path, PathBuf};

use egui::text::CCursorRange;
use egui::{Button, Context, Id, Key, Modal, Response, TextEdit, Ui};

use super::native::{NativeDialog, Picker, Status};
use super::outcome::Outcome;
use super::purpose::Purpose;

pub struct PathDialog {
    purpose: Purpose,
    /// While this is open, the text field is one click away, in case the desktop never shows or answers it.
    native: Option<NativeDialog>,
    typed: String,
    /// The text field is given the focus when it first appears.
    wants_focus: bool,
}

impl PathDialog {
    /// Starts in the working folder, with a name that is not yet taken there.
    pub fn new(context: &Context, purpose: Purpose, picker: Option<&Picker>) -> Self {
        let folder = std::env::current_dir().unwrap_or_default();
        let suggestion = folder.join(purpose.suggested_name(&folder).unwrap_or_default());
        Self {
            purpose,
            native: picker.map(|picker| NativeDialog::open(context, picker, purpose, &folder)),
            typed: suggestion.display().to_string(),
            wants_focus: true,
        }
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    pub fn show(&mut self, ui: &Ui) -> Outcome {
        if let Some(native) = &mut self.native {
            match native.poll(ui.ctx()) {
                Status::Open => {}
                Status::Cancelled => return Outcome::Cancelled,
                Status::Unavailable => self.native = None,
                Status::Picked(picked) => {
                    let path = self.purpose.complete(&picked);
                    if !self.needs_warning(&picked, &path) {
                        return Outcome::Chosen(path);
                    }
                    self.typed = path.display().to_string();
                    self.native = None;
                }
            }
        }
        let modal = Modal::new(Id::unique("path dialog")).show(ui.ctx(), |ui| {
            ui.set_width(520.0);
            ui.heading(self.purpose.title());
            ui.label(self.purpose.about());
            if self.native.is_some() { self.waiting(ui) } else { self.typing(ui) }
        });
        if modal.inner == Outcome::Undecided && modal.should_close() {
            Outcome::Cancelled
        } else {
            modal.inner
        }
    }

    /// Whether `path` calls for a warning that the desktop's dialog has not given. That dialog asks only before
    /// replacing the very file that was `picked`: it knows nothing of an added extension or of a folder's contents.
    fn needs_warning(&self, picked: &Path, path: &Path) -> bool {
        let was_confirmed =
            path == picked && !matches!(self.purpose, Purpose::Record | Purpose::ExportResults);
        !was_confirmed && self.purpose.warning(path).is_some()
    }

    fn waiting(&mut self, ui: &mut Ui) -> Outcome {
        ui.weak("Waiting for the file dialog…");
        let row = ui.horizontal(|ui| {
            if ui.button("Type a path").clicked() {
                self.native = None;
            }
            ui.button("Cancel").clicked()
        });
        if row.inner { Outcome::Cancelled } else { Outcome::Undecided }
    }

    fn typing(&mut self, ui: &mut Ui) -> Outcome {
        let field = self.text_field(ui);
        let typed = self.typed.trim();
        let is_named = !typed.is_empty();
        let path = self.purpose.complete(&with_home(typed));
        let warning = if is_named { self.purpose.warning(&path) } else { None };
        // A blank keeps the warning's line, so that the buttons do not jump.
        ui.colored_label(ui.visuals().warn_fg_color, warning.unwrap_or(" "));

        let is_entered = is_named && field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        let row = ui.horizontal(|ui| {
            let accept = ui.add_enabled(is_named, Button::new(self.purpose.button()).selected(true));
            let cancel = ui.button("Cancel");
            if accept.clicked() || is_entered {
                Outcome::Chosen(path)
            } else if cancel.clicked() {
                Outcome::Cancelled
            } else {
                Outcome::Undecided
            }
        });
        row.inner
    }

    fn text_field(&mut self, ui: &mut Ui) -> Response {
        let label = ui.label(self.purpose.field());
        let mut edit = TextEdit::singleline(&mut self.typed).desired_width(f32::INFINITY).show(ui);
        let field = edit.response.response.clone().labelled_by(label.id);
        if self.wants_focus && !ui.is_sizing_pass() {
            self.wants_focus = false;
            // The whole path is selected, so that typing replaces it.
            edit.state.cursor.set_char_range(Some(CCursorRange::select_all(&edit.galley)));
            edit.state.store(ui.ctx(), field.id);
            field.request_focus();
        }
        field
    }
}

/// Reads a leading `~/` in a typed path as a shell would.
fn with_home(typed: &str) -> PathBuf {
    if let Some(rest) = typed.strip_prefix("~/")
        && let Some(home) = dirs::home_dir()
    {
        return home.join(rest);
    }
    typed.into()
}

#[cfg(test)]
mod tests;

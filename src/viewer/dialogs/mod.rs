//! The dialogs, which cover the window until they are answered.

mod chooser;
mod help;
mod native;
mod outcome;
mod path;
mod purpose;
mod quit;

use std::path::PathBuf;

use egui::{Context, Ui};

use super::actions::Requests;
use crate::session::Snapshot;
use chooser::Chooser;
pub use native::{Picker, desktop_picker};
use outcome::Outcome;
use path::PathDialog;
pub use purpose::Purpose;
use quit::Quitting;

/// A path that the user has given, or the name of a source, and what it is for.
pub struct Answer {
    pub purpose: Purpose,
    pub path: PathBuf,
}

pub struct Dialogs {
    context: Context,
    picker: Option<Picker>,
    chooser: Option<Chooser>,
    path: Option<PathDialog>,
    shows_help: bool,
    quitting: Quitting,
}

impl Dialogs {
    pub fn new(context: &Context, picker: Option<Picker>) -> Self {
        Self {
            context: context.clone(),
            picker,
            chooser: None,
            path: None,
            shows_help: false,
            quitting: Quitting::No,
        }
    }

    pub fn choose_source(&mut self) {
        self.chooser = Some(Chooser::new(&self.context));
    }

    /// Nothing has been chosen yet, so a camera that the chooser finds is opened without asking.
    pub fn choose_first_source(&mut self) {
        self.chooser = Some(Chooser::new(&self.context).opening_first_camera());
    }

    pub fn close_chooser(&mut self) {
        self.chooser = None;
    }

    pub fn is_choosing_source(&self) -> bool {
        self.chooser.is_some()
    }

    /// Call this once a frame. It returns a camera that has just been found, if that is to be opened without asking.
    pub fn camera_to_open(&mut self) -> Option<PathBuf> {
        self.chooser.as_mut()?.poll_search()
    }

    /// Asks for a path, which `show` returns when it is given.
    pub fn ask(&mut self, purpose: Purpose) {
        self.chooser = None;
        self.path = Some(PathDialog::new(&self.context, purpose, self.picker.as_ref()));
    }

    pub fn quit_without_asking(&mut self) {
        self.quitting = Quitting::Yes;
    }

    pub fn show_help(&mut self) {
        self.shows_help = true;
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        snapshot: &Snapshot,
        recent: &[PathBuf],
        requests: &mut Requests,
    ) -> Option<Answer> {
        self.quitting.show(ui, snapshot, self.picker.as_ref(), &mut requests.commands);
        if self.shows_help {
            self.shows_help = help::show(ui);
        }
        let mut answer = None;
        if let Some(chooser) = &mut self.chooser {
            match chooser.show(ui, &snapshot.scan, recent, &mut requests.actions) {
                Outcome::Undecided => {}
                Outcome::Cancelled => self.chooser = None,
                Outcome::Chosen(path) => {
                    answer = Some(Answer { purpose: Purpose::Open, path });
                    self.chooser = None;
                }
            }
        }
        if let Some(dialog) = &mut self.path {
            match dialog.show(ui) {
                Outcome::Undecided => {}
                Outcome::Cancelled => self.path = None,
                Outcome::Chosen(path) => {
                    answer = Some(Answer { purpose: dialog.purpose(), path });
                    self.path = None;
                }
            }
        }
        answer
    }
}

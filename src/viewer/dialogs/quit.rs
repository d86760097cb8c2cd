//! Asking before unsaved work is lost by quitting.

use egui::{Id, Modal, Ui, ViewportCommand};

use super::native::Picker;
use super::outcome::Outcome;
use super::path::PathDialog;
use super::purpose::Purpose;
use crate::session::{Command, Playback, Snapshot};

pub enum Quitting {
    No,
    Asking,
    Naming(PathDialog),
    /// The scanner's next message after this one tells how the save went.
    Saving {
        last_message: usize,
    },
    Yes,
}

enum Reply {
    Keep,
    Abandon,
    Cancel,
}

impl Quitting {
    pub fn show(
        &mut self,
        ui: &Ui,
        snapshot: &Snapshot,
        picker: Option<&Picker>,
        commands: &mut Vec<Command>,
    ) {
        let is_unsaved = snapshot.scan.is_unsaved;
        let is_at_risk = (is_unsaved || snapshot.hides_unsaved) && snapshot.playback != Playback::Failed;
        let newest_message = snapshot.messages.last().map_or(0, |message| message.number);
        if ui.input(|input| input.viewport().close_requested()) && is_at_risk && !matches!(self, Self::Yes) {
            ui.ctx().send_viewport_cmd(ViewportCommand::CancelClose);
            commands.push(Command::Pause);
            *self = Self::Asking;
        }
        match self {
            Self::No => {}
            Self::Asking => match ask(ui, snapshot) {
                Some(Reply::Keep) if is_unsaved => {
                    *self = Self::Naming(PathDialog::new(ui.ctx(), Purpose::Save, picker))
                }
                Some(Reply::Keep) => {
                    commands.push(Command::Undo);
                    *self = Self::No;
                }
                Some(Reply::Abandon) => {
                    commands.push(Command::Abandon);
                    *self = Self::Yes;
                }
                Some(Reply::Cancel) => *self = Self::No,
                None => {}
            },
            Self::Naming(dialog) => match dialog.show(ui) {
                Outcome::Chosen(path) => {
                    commands.push(Command::Save(path));
                    *self = Self::Saving { last_message: newest_message };
                }
                Outcome::Cancelled => *self = Self::No,
                Outcome::Undecided => {}
            },
            Self::Saving { last_message } if newest_message <= *last_message => {}
            // The save has failed, and its message says why.
            Self::Saving { .. } if is_unsaved => *self = Self::No,
            // The scan that Undo brings back is unsaved too.
            Self::Saving { .. } if is_at_risk => *self = Self::Asking,
            Self::Saving { .. } => *self = Self::Yes,
            Self::Yes => ui.ctx().send_viewport_cmd(ViewportCommand::Close),
        }
    }
}

/// If the scan on screen is saved, the question is about the one that Undo brings back.
fn ask(ui: &Ui, snapshot: &Snapshot) -> Option<Reply> {
    let is_on_screen = snapshot.scan.is_unsaved;
    let keep = if is_on_screen { "Save and quit…" } else { "Bring it back" };
    let reason = if is_on_screen {
        "It has changed since it was last saved."
    } else {
        "The scan from before this one was not saved."
    };
    let mut reply = None;
    let modal = Modal::new(Id::unique("quit")).show(ui.ctx(), |ui| {
        ui.heading("Save the scan before quitting?");
        ui.label(reason);
        ui.horizontal(|ui| {
            for (name, meaning) in
                [(keep, Reply::Keep), ("Quit without saving", Reply::Abandon), ("Cancel", Reply::Cancel)]
            {
                if ui.button(name).clicked() {
                    reply = Some(meaning);
                }
            }
        });
    });
    if reply.is_none() && modal.should_close() { Some(Reply::Cancel) } else { reply }
}

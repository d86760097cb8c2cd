//! Asking before unsaved work is lost, and offering what a crash left.

use egui::{Id, Modal, Panel, Ui, ViewportCommand};

use super::path_dialog::{PathDialog, SAVE};
use crate::session::{Command, Playback, Snapshot};

#[derive(Default)]
pub enum Quitting {
    #[default]
    No,
    Asking,
    Naming(Option<PathDialog>),
    /// Waiting for the message after this one, which tells how the save went.
    Saving(usize),
    Yes,
}

impl Quitting {
    pub fn show(&mut self, ui: &Ui, snapshot: &Snapshot) -> Vec<Command> {
        let at_risk =
            (snapshot.scan.is_unsaved || snapshot.hides_unsaved) && snapshot.playback != Playback::Failed;
        let (last_message, mut commands) =
            (snapshot.messages.last().map_or(0, |last| last.number), Vec::new());
        if ui.input(|input| input.viewport().close_requested()) && at_risk && !matches!(self, Self::Yes) {
            ui.ctx().send_viewport_cmd(ViewportCommand::CancelClose);
            commands.push(Command::Pause);
            *self = Self::Asking;
        }
        match self {
            Self::No => {}
            Self::Asking => commands.extend(self.ask(ui, !snapshot.scan.is_unsaved)),
            Self::Naming(dialog) => match PathDialog::show(dialog, ui) {
                Some(path) => {
                    commands.push(Command::Save(path));
                    *self = Self::Saving(last_message);
                }
                None if dialog.is_none() => *self = Self::No,
                None => {}
            },
            Self::Saving(before) if last_message > *before => {
                *self = match (snapshot.scan.is_unsaved, at_risk) {
                    (true, _) => Self::No,
                    (_, true) => Self::Asking,
                    _ => Self::Yes,
                }
            }
            Self::Saving(_) => {}
            Self::Yes => ui.ctx().send_viewport_cmd(ViewportCommand::Close),
        }
        commands
    }

    /// The unsaved scan `is_hidden` if it is the one that Undo brings back.
    fn ask(&mut self, ui: &Ui, is_hidden: bool) -> Option<Command> {
        let (why, first) = match is_hidden {
            true => ("The scan from before this one was not saved.", "Bring it back"),
            false => ("It has changed since it was last saved.", "Save and quit…"),
        };
        let answer = Modal::new(Id::unique("quit")).show(ui.ctx(), |ui| {
            ui.heading("Save the scan before quitting?");
            ui.label(why);
            ui.horizontal(|ui| [first, "Quit without saving", "Cancel"].map(|name| ui.button(name).clicked()))
                .inner
        });
        match answer.inner {
            [true, ..] if is_hidden => {
                *self = Self::No;
                return Some(Command::Undo);
            }
            [true, ..] => *self = Self::Naming(Some(PathDialog::new(&SAVE, "dlscan"))),
            [_, true, _] => *self = Self::Yes,
            [.., cancelled] if cancelled || answer.should_close() => *self = Self::No,
            _ => {}
        }
        matches!(self, Self::Yes).then_some(Command::Abandon)
    }
}

pub fn offer_recovery(ui: &mut Ui, snapshot: &Snapshot) -> Option<Command> {
    let orphan = snapshot.recoverable.as_ref()?;
    let [recover, discard] = Panel::top("recovery")
        .show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.colored_label(
                    ui.visuals().warn_fg_color,
                    "Depthloom ended with a scan that was not saved.",
                );
                ["Recover it", "Discard it"].map(|name| ui.button(name).clicked())
            })
            .inner
        })
        .inner;
    (recover || discard).then(|| Command::Recover(orphan.clone(), recover))
}

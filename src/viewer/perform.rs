//! What each action does, and when it can.

use std::path::{Path, PathBuf};

use egui::{Context, ViewportCommand};

use super::Viewer;
use super::actions::{Action, State, Step};
use super::chooser::Chooser;
use super::memory::Pane;
use super::model_view::Form;
use super::path_dialog::{self as dialog, PathDialog, Purpose};
use crate::finish::Finishing;
use crate::render::Film;
use crate::scanner::is_scan;
use crate::session::{Command, Origin, Pipeline, Playback, Severity};

const TURNTABLE_SIZE: [usize; 2] = [800, 600];

/// What is done with the path that a dialog asks for.
pub type Answer = fn(&mut Viewer, PathBuf);

impl Viewer {
    pub(super) fn state_of(&self, action: Action) -> State {
        let (snapshot, memory, scan) = (&self.snapshot, &self.memory, &self.snapshot.scan);
        let (is_free, is_camera) =
            (snapshot.is_alive() && snapshot.working.is_none(), snapshot.camera.is_some());
        let is_enabled = match action {
            Action::Save => is_free && scan.frames > 0,
            Action::Go(Step::Finish | Step::Export) => snapshot.is_alive() && scan.frames > 0,
            Action::Turntable => !scan.parts.is_empty() && self.pictures.progress().is_none(),
            Action::Record | Action::Forward => snapshot.has_frames(),
            Action::Play => snapshot.has_frames() || (is_free && !is_camera && scan.moment.is_some()),
            Action::Back => !is_camera && scan.moment.is_some_and(|moment| moment.index > 0),
            Action::Reset => snapshot.is_alive(),
            Action::Undo => snapshot.can_undo,
            Action::Draw(Form::Raycast) => !scan.is_preview,
            _ => true,
        };
        let is_on = match action {
            Action::Choose => Some(self.chooser.is_some()),
            Action::Go(step) => Some(step == self.step && self.chooser.is_none()),
            Action::Draw(form) => Some(form == self.form()),
            Action::Shade(shading) => Some(shading == memory.shading),
            Action::View(mode) => Some(mode == self.view.rig.mode),
            Action::Toggle(pane) => Some(memory.open.contains(&pane)),
            Action::Play => Some(snapshot.playback == Playback::Paused).filter(|&waits| waits),
            _ => None,
        };
        let name = match (action, snapshot.playback) {
            (Action::Play, Playback::Playing) => Some("Pause"),
            (Action::Play, _) if is_camera => Some("Start"),
            (Action::Play, Playback::Finished) => Some("Replay"),
            (Action::Record, _) => snapshot.recording.map(|_| "Stop recording"),
            (Action::Theme, _) => memory.is_light.then_some("Dark theme"),
            _ => None,
        };
        State { is_enabled, is_on, name }
    }

    pub(super) fn perform(&mut self, action: Action, context: &Context) {
        match action {
            Action::Choose => self.chooser = Some(Chooser::new(context)),
            Action::Go(step) => self.go(step),
            Action::Open => self.ask(&dialog::OPEN, "", |viewer, path| viewer.open(&path)),
            Action::Save => self.ask(&dialog::SAVE, "dlscan", |viewer, path| {
                viewer.saved_to = Some(path.clone());
                viewer.commands.push(Command::Save(path));
            }),
            Action::Record if self.snapshot.recording.is_some() => self.commands.push(Command::Record(None)),
            Action::Record => self.ask(&dialog::RECORD, "mcap", |viewer, path| {
                viewer.commands.push(Command::Record(Some(path)))
            }),
            Action::Screenshot => {
                self.ask(&dialog::SCREENSHOT, "png", |viewer, path| viewer.pictures.screenshot(path))
            }
            Action::Turntable => self.ask(&dialog::TURNTABLE, "gif", Self::film),
            Action::Play if self.snapshot.playback == Playback::Playing => self.commands.push(Command::Pause),
            Action::Play => {
                self.go(Step::Scan);
                self.commands.push(Command::Play);
            }
            Action::Back => self
                .commands
                .extend(self.snapshot.scan.moment.map(|now| Command::Seek(now.index.saturating_sub(1)))),
            Action::Forward => self.commands.push(Command::Step),
            Action::Reset => self.start_over(Command::Reset),
            Action::Undo => self.start_over(Command::Undo),
            Action::Draw(form) => self.memory.form = form,
            Action::Shade(shading) => self.memory.shading = shading,
            Action::View(mode) => self.view.rig.mode = mode,
            Action::Fit => self.view.fit(),
            Action::Toggle(pane) => self.toggle(pane),
            Action::Theme => self.memory.is_light ^= true,
            Action::FullScreen => {
                let is_full = context.input(|input| input.viewport().fullscreen == Some(true));
                context.send_viewport_cmd(ViewportCommand::Fullscreen(!is_full));
            }
            Action::Help => self.shows_help = true,
            Action::Quit => context.send_viewport_cmd(ViewportCommand::Close),
        }
        context.request_repaint();
    }

    pub(super) fn toggle(&mut self, pane: Pane) {
        if !self.memory.open.remove(&pane) {
            self.memory.open.insert(pane);
            self.just_opened = Some(pane);
        }
    }

    pub(super) fn ask(&mut self, purpose: &'static Purpose, extension: &'static str, answer: Answer) {
        (self.dialog, self.answer, self.chooser) = (Some(PathDialog::new(purpose, extension)), answer, None);
    }

    fn go(&mut self, step: Step) {
        match (std::mem::replace(&mut self.step, step), step) {
            (Step::Scan, Step::Scan) => {}
            (Step::Scan, _) => self.commands.push(Command::Preview(self.finish.finishing())),
            (_, Step::Scan) if self.snapshot.scan.is_preview => {
                self.commands.push(Command::Preview(Finishing::default()))
            }
            _ => {}
        }
        self.finish.is_measuring &= step == Step::Finish;
    }

    /// For a command that puts another scan on screen.
    pub(super) fn start_over(&mut self, command: Command) {
        (self.step, self.finish) = (Step::Scan, Default::default());
        self.view.rig.is_steered = false;
        self.commands.push(command);
    }

    /// A source, or a saved scan.
    pub(super) fn open(&mut self, name: &Path) {
        self.chooser = None;
        self.messages.dismiss();
        let (is_scan, source) = (is_scan(name), if is_scan(name) { Path::new("demo") } else { name });
        if !is_scan {
            self.settings.suit(name);
        }
        let (origin, config) = (Origin::named(source, None), self.settings.config.clone());
        if self.snapshot.playback == Playback::Failed {
            match Pipeline::start(origin, config, self.graphics.waker()) {
                Ok(pipeline) => {
                    (self.pipeline, self.shown, self.messages) =
                        (pipeline, Default::default(), Default::default())
                }
                Err(error) => self.messages.tell(Severity::Error, error.to_string()),
            }
        } else if !is_scan {
            self.start_over(Command::Load(Some(origin), config.into()));
        }
        if is_scan {
            self.start_over(Command::Open(name.into()));
        }
    }

    fn film(&mut self, path: PathBuf) {
        let (rig, parts) = (&self.view.rig, self.snapshot.scan.parts.clone());
        let film = Film {
            parts,
            size: TURNTABLE_SIZE,
            orbit: rig.as_orbit(),
            ground: rig.ground,
            look: self.look(),
        };
        self.pictures.turntable(film, self.graphics.renderer.clone(), path);
    }
}

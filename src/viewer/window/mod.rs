//! The window. In each frame it takes the latest snapshot, shows its parts, and does what they ask for.

mod buttons;
mod link;
mod pictures;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use egui::{CentralPanel, Context, Theme, Ui, ViewportCommand};

use super::actions::{Action, Actions, Requests};
use super::choices::{Pane, Step, Viewpoint};
use super::dialogs::{Answer, Dialogs, Picker, Purpose};
use super::memory::{Memory, MemoryFile};
use super::panels::Panels;
use super::theme;
use super::view::{Graphics, Scene, Stage};
use crate::export::Format;
use crate::export::drawing::PlanFormat;
use crate::render::Film;
use crate::scan_file::is_scan;
use crate::session::{Command, Origin, Playback, Request, Severity, Shown};
use crate::{Config, interrupt};
use buttons::Situation;
use link::Link;
use pictures::Pictures;

const TURNTABLE_SIZE: [usize; 2] = [800, 600];

/// What the window uses of the user's desktop. The default uses nothing.
#[derive(Default)]
pub struct Desktop {
    /// Where the settings are saved.
    pub config_file: Option<PathBuf>,
    /// Where the layout is saved.
    pub memory_file: Option<PathBuf>,
    /// Without a picker, paths are typed.
    pub picker: Option<Picker>,
}

pub struct Viewer {
    link: Link,
    graphics: Graphics,
    step: Step,
    is_fitted_to_screen: bool,
    memory: Memory,
    memory_file: Option<MemoryFile>,
    /// A save that is under way, to be listed among the recent files when it is done.
    saving_to: Option<PathBuf>,
    pictures: Pictures,
    panels: Panels,
    stage: Stage,
    dialogs: Dialogs,
}

impl eframe::App for Viewer {
    /// This runs even while the window is hidden.
    fn logic(&mut self, context: &Context, _frame: &mut eframe::Frame) {
        if interrupt::has_come() {
            // Nobody may be there to ask, so the scanner thread autosaves what is unsaved as it ends.
            self.dialogs.quit_without_asking();
            context.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        if !self.is_fitted_to_screen {
            self.is_fitted_to_screen = theme::fit_to_screen(ui.ctx());
        }
        self.listen(ui);
        let mut requests =
            Requests { actions: self.actions(ui), commands: Vec::new(), shown: Shown::default() };
        self.show(ui, &mut requests);
        let answer = self.dialogs.show(ui, &self.link.snapshot, &self.memory.recent, &mut requests);

        self.link.commands.extend(requests.commands);
        if let Some(answer) = answer {
            self.use_path(answer);
        }
        for action in requests.actions.into_taken() {
            self.perform(action, ui.ctx());
        }
        ui.ctx().set_theme(if self.memory.is_light { Theme::Light } else { Theme::Dark });
        self.send_commands();
        self.link.send_shown(requests.shown);
        self.remember(ui);
    }
}

impl Viewer {
    pub fn new(
        creation: &eframe::CreationContext,
        origin: Origin,
        config: Config,
        desktop: Desktop,
    ) -> anyhow::Result<Self> {
        let graphics = Graphics::new(creation)?;
        interrupt::wake_with(graphics.waker());
        theme::install(&creation.egui_ctx);
        let memory_file = desktop.memory_file.map(MemoryFile::open);
        let mut dialogs = Dialogs::new(&creation.egui_ctx, desktop.picker);
        if origin.is_backdrop {
            dialogs.choose_first_source();
        }
        Ok(Self {
            panels: Panels::new(config.clone(), desktop.config_file, &origin.name),
            link: Link::start(origin, config, &graphics)?,
            graphics,
            step: Step::Scan,
            is_fitted_to_screen: false,
            memory: memory_file.as_ref().map(|file| file.contents().clone()).unwrap_or_default(),
            memory_file,
            saving_to: None,
            pictures: Pictures::default(),
            stage: Stage::default(),
            dialogs,
        })
    }

    /// Goes on with a saved scan, from the source that the window was opened on.
    pub fn resume(&mut self, scan: PathBuf) {
        self.dialogs.close_chooser();
        self.link.commands.push(Command::Resume(scan));
        self.send_commands();
    }

    /// Takes in all that has happened since the last frame.
    fn listen(&mut self, ui: &Ui) {
        let before = self.link.refresh();
        let snapshot = &self.link.snapshot;
        if before.source_name != snapshot.source_name {
            self.memory.note_opened(&snapshot.source_name);
            let title = format!("Depthloom: {}", snapshot.source_name.display());
            ui.ctx().send_viewport_cmd(ViewportCommand::Title(title));
        }
        let reopens_edits = before.source_name != snapshot.source_name && snapshot.scan.has_recipe;
        if let Some(path) = &self.saving_to
            && snapshot.working.is_none()
            && path.exists()
        {
            self.memory.note_opened(path);
            self.saving_to = None;
        }
        if let Some(config) = &snapshot.config {
            self.panels.follow_settings(&config.settings);
        }
        if let Some(outcome) = self.pictures.poll(ui.ctx()) {
            self.panels.messages.report(outcome);
        }
        if reopens_edits {
            self.go(Step::Finish);
        }
        let camera = self.dialogs.camera_to_open();
        let dropped = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        if let Some(name) = dropped.or(camera) {
            self.open(&name);
        }
    }

    fn actions(&self, ui: &Ui) -> Actions {
        let situation = Situation {
            snapshot: &self.link.snapshot,
            memory: &self.memory,
            step: self.step,
            viewpoint: self.stage.view.rig.viewpoint,
            is_choosing_source: self.dialogs.is_choosing_source(),
            is_filming: self.pictures.progress().is_some(),
            shows_plan: self.panels.finish.shows_plan,
        };
        let mut actions = Actions::new(|action| situation.state_of(action));
        actions.read_keys(ui, Stage::id());
        actions
    }

    fn show(&mut self, ui: &mut Ui, requests: &mut Requests) {
        let snapshot = &self.link.snapshot;
        let work =
            snapshot.working.as_ref().or(self.pictures.progress()).or(snapshot.scan.editing.baking.as_ref());
        let scene = Scene {
            snapshot,
            graphics: &self.graphics,
            step: self.step,
            form: self.memory.form.possible_for(&snapshot.scan),
            look: self.panels.overlays.look(&self.memory, &snapshot.scan),
            shows_given_path: self.panels.overlays.shows_given_path,
            shows_plan: self.panels.finish.shows_plan,
            units: self.panels.settings.config.settings.measure.units,
            progress: work.map(|progress| &**progress),
        };
        self.panels.show(ui, &scene, &mut self.memory, requests);

        // The overlays panel may just have changed these.
        let look = self.panels.overlays.look(&self.memory, &snapshot.scan);
        let scene = Scene { look, shows_given_path: self.panels.overlays.shows_given_path, ..scene };
        let tool = self.panels.finish.tool;
        CentralPanel::no_frame()
            .show(ui, |ui| self.stage.show(ui, &scene, tool, &mut self.panels.inputs.images, requests));
    }

    fn perform(&mut self, action: Action, context: &Context) {
        let snapshot = &self.link.snapshot;
        match action {
            Action::ChooseSource => self.dialogs.choose_source(),
            Action::Go(step) => self.go(step),
            Action::Open => self.dialogs.ask(Purpose::Open),
            Action::OpenFolder => self.dialogs.ask(Purpose::OpenFolder),
            Action::Save => self.dialogs.ask(Purpose::Save),
            Action::Record if snapshot.recording.is_some() => self.link.commands.push(Command::Record(None)),
            Action::Record => self.dialogs.ask(Purpose::Record),
            Action::Screenshot => self.dialogs.ask(Purpose::Screenshot),
            Action::Turntable => self.dialogs.ask(Purpose::Turntable),
            Action::ExportModel => {
                self.dialogs.ask(Purpose::ExportModel { extension: self.panels.export.extension() })
            }
            Action::ExportResults => self.dialogs.ask(Purpose::ExportResults),
            Action::Play if snapshot.playback == Playback::Playing => self.link.commands.push(Command::Pause),
            Action::Play => self.link.commands.push(Command::Play),
            Action::Back => {
                if let Some(moment) = snapshot.scan.moment {
                    self.link.commands.push(Command::Seek(moment.index.saturating_sub(1)));
                }
            }
            Action::Forward => self.link.commands.push(Command::Step),
            Action::Reset => self.start_over(Command::Reset),
            Action::Undo if self.step == Step::Scan => self.start_over(Command::Undo),
            Action::Undo => self.link.commands.push(Command::Edit(Request::Undo)),
            Action::Redo => self.link.commands.push(Command::Edit(Request::Redo)),
            Action::Use(units) => self.link.commands.push(self.panels.settings.choose_units(units)),
            Action::Restart => {
                self.start_over(Command::Load(None, self.panels.settings.config.clone().into()))
            }
            Action::Draw(form) => self.memory.form = form,
            Action::Shade(shading) => self.memory.shading = shading,
            Action::View(viewpoint) => self.stage.view.rig.viewpoint = viewpoint,
            Action::Plan => self.panels.finish.show_plan(!self.panels.finish.shows_plan),
            Action::Fit if self.panels.finish.shows_plan => self.stage.plan.fit(),
            Action::Fit => self.stage.view.rig.fit(),
            Action::Join => self.dialogs.ask(Purpose::Join),
            Action::Toggle(pane) => self.toggle(pane),
            Action::Theme => self.memory.is_light = !self.memory.is_light,
            Action::FullScreen => {
                let is_full = context.input(|input| input.viewport().fullscreen == Some(true));
                context.send_viewport_cmd(ViewportCommand::Fullscreen(!is_full));
            }
            Action::Help => self.dialogs.show_help(),
            Action::Quit => context.send_viewport_cmd(ViewportCommand::Close),
        }
        context.request_repaint();
    }

    /// Does what a path was asked for.
    fn use_path(&mut self, Answer { purpose, path }: Answer) {
        match purpose {
            Purpose::Open | Purpose::OpenFolder => self.open(&path),
            Purpose::Save => {
                self.saving_to = Some(path.clone());
                self.link.commands.push(Command::Save(path));
            }
            Purpose::Record => self.link.commands.push(Command::Record(Some(path))),
            Purpose::Screenshot => self.pictures.screenshot(path),
            Purpose::Turntable => self.film_turntable(path),
            Purpose::Join => self.link.commands.push(Command::Join(path)),
            Purpose::ExportModel { .. } if PlanFormat::of(&path).is_ok() => {
                self.link.commands.push(Command::ExportPlan(path, self.panels.export.plan_options()));
            }
            Purpose::ExportModel { .. } => match Format::of(&path) {
                Ok(format) => self
                    .link
                    .commands
                    .push(Command::ExportModel(path, self.panels.export.options(format).into())),
                Err(error) => self.panels.messages.report(Err(error)),
            },
            Purpose::ExportResults => self.link.commands.push(Command::ExportResults(path)),
        }
    }

    fn toggle(&mut self, pane: Pane) {
        if self.memory.is_open(pane) {
            self.memory.open.remove(&pane);
        } else {
            self.memory.open.insert(pane);
            self.panels.scroll_to(pane);
        }
    }

    fn go(&mut self, step: Step) {
        let leaves_scan = self.step == Step::Scan && step != Step::Scan;
        let returns_to_scan = self.step != Step::Scan && step == Step::Scan;
        if leaves_scan {
            self.stage.view.rig.viewpoint = Viewpoint::Orbit;
            self.link.commands.push(Command::Edit(Request::Open));
        } else if returns_to_scan {
            self.link.commands.push(Command::Edit(Request::Close));
        }
        if step != Step::Finish && self.panels.finish.tool.take().is_some() {
            self.link.commands.push(Command::Edit(Request::DropPicks));
        }
        self.step = step;
    }

    /// Sends a command that puts another scan on screen, and forgets what belonged to this one.
    fn start_over(&mut self, command: Command) {
        self.go(Step::Scan);
        self.panels.forget_finishing();
        self.stage.view.rig.is_steered = false;
        self.stage.plan.fit();
        self.link.commands.push(command);
    }

    /// Opens a source or a saved scan.
    fn open(&mut self, name: &Path) {
        self.dialogs.close_chooser();
        self.panels.messages.dismiss();
        let has_failed = self.link.snapshot.playback == Playback::Failed;
        if is_scan(name) {
            if has_failed {
                // A pipeline needs a source to start on, even if a saved scan then takes its place.
                self.restart_pipeline(Origin::named(Path::new("demo"), None));
            }
            self.start_over(Command::Open(name.into()));
            return;
        }
        self.panels.settings.adapt_to(name);
        let origin = Origin::named(name, None);
        if has_failed {
            self.restart_pipeline(origin);
        } else {
            self.start_over(Command::Load(Some(origin), self.panels.settings.config.clone().into()));
        }
    }

    fn restart_pipeline(&mut self, origin: Origin) {
        match self.link.restart(origin, self.panels.settings.config.clone(), &self.graphics) {
            // The new pipeline numbers its messages from 1 again.
            Ok(()) => self.panels.messages = Default::default(),
            Err(error) => self.panels.messages.tell(Severity::Error, &error.to_string()),
        }
    }

    fn film_turntable(&mut self, path: PathBuf) {
        let scan = &self.link.snapshot.scan;
        let rig = &self.stage.view.rig;
        let film = Film {
            parts: scan.parts.clone(),
            size: TURNTABLE_SIZE,
            orbit: rig.as_orbit(),
            ground: rig.ground,
            look: self.panels.overlays.look(&self.memory, scan),
        };
        self.pictures.turntable(film, self.graphics.renderer.clone(), path);
    }

    fn send_commands(&mut self) {
        if !self.link.send_commands() {
            self.panels.messages.tell(Severity::Warning, "The scanner is busy. Try that again in a moment.");
        }
    }

    /// Saves the layout if it has changed, but not in the middle of a drag.
    fn remember(&mut self, ui: &Ui) {
        if ui.input(|input| input.pointer.any_down()) {
            return;
        }
        let Some(file) = &mut self.memory_file else { return };
        if let Err(error) = file.update(&self.memory) {
            let text = format!("The window's layout will not be remembered: {error}");
            self.panels.messages.tell(Severity::Warning, &text);
            self.memory_file = None;
        }
    }
}

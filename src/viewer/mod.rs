//! The window. It draws the pipeline's latest snapshot and sends it commands; one file a panel.

mod actions;
mod advice;
mod camera_controls;
mod chooser;
mod finish_panel;
mod inputs;
mod kiosk;
mod launch;
mod marks;
mod memory;
mod messages;
mod model_view;
mod overlays;
mod path_dialog;
mod perform;
mod pictures;
mod plots;
mod rig;
mod safety;
mod settings_panel;
mod side;
mod stage;
mod status;
mod surf_panel;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod top_bar;
mod way_back;

use std::path::PathBuf;

use egui::{Align2, CentralPanel, Panel, ScrollArea, Theme, Ui};

use crate::Config;
use crate::render::Look;
use crate::session::{Command, Origin, Pace, Pipeline, Severity, Shown, Snapshot};
use actions::{Actions, Step};
use chooser::{Choice, Chooser};
pub use launch::{run, run_kiosk};
use memory::{Memory, Pane};
use model_view::{Form, Graphics};
use path_dialog::PathDialog;

/// Where the user's settings and the window's layout are saved.
#[derive(Default)]
struct Files {
    config: Option<PathBuf>,
    memory: Option<PathBuf>,
}

struct Viewer {
    pipeline: Pipeline,
    snapshot: Snapshot,
    /// What the scanner was last told is on screen.
    shown: Shown,
    /// To be sent at the end of this frame.
    commands: Vec<Command>,
    graphics: Graphics,
    step: Step,
    pace: Pace,
    memory: Memory,
    /// Its file, and what that holds.
    stored: Option<(PathBuf, Memory)>,
    just_opened: Option<Pane>,
    /// A save that is under way, to be listed among the recent files.
    saved_to: Option<PathBuf>,
    chooser: Option<Chooser>,
    /// Nothing has been chosen yet, so a camera that is found is opened.
    takes_camera: bool,
    dialog: Option<PathDialog>,
    answer: perform::Answer,
    shows_help: bool,
    quitting: safety::Quitting,
    messages: messages::Messages,
    advice: advice::Held,
    pictures: pictures::Pictures,
    view: model_view::ModelView,
    raycast: model_view::RaycastView,
    overlays: overlays::Overlays,
    finish: finish_panel::FinishPanel,
    inputs: inputs::Inputs,
    surf: surf_panel::SurfPanel,
    settings: settings_panel::SettingsPanel,
    way_back: way_back::WayBack,
}

impl Viewer {
    fn new(
        creation: &eframe::CreationContext,
        origin: Origin,
        config: Config,
        files: Files,
    ) -> anyhow::Result<Self> {
        let (context, graphics) = (&creation.egui_ctx, Graphics::new(creation)?);
        theme::install(context);
        let memory = files.memory.as_deref().and_then(Memory::load).unwrap_or_default();
        Ok(Self {
            chooser: origin.is_backdrop.then(|| Chooser::new(context)),
            takes_camera: origin.is_backdrop,
            settings: settings_panel::SettingsPanel::new(config.clone(), files.config, &origin.name),
            pipeline: Pipeline::start(origin, config.clone(), graphics.waker())?,
            snapshot: Snapshot::default(),
            shown: Shown::default(),
            commands: Vec::new(),
            step: Step::Scan,
            pace: Pace::default(),
            stored: files.memory.map(|file| (file, memory.clone())),
            just_opened: None,
            saved_to: None,
            dialog: None,
            answer: |_, _| (),
            shows_help: false,
            quitting: Default::default(),
            messages: Default::default(),
            advice: Default::default(),
            pictures: Default::default(),
            view: Default::default(),
            raycast: Default::default(),
            finish: Default::default(),
            inputs: Default::default(),
            way_back: Default::default(),
            overlays: Default::default(),
            surf: surf_panel::SurfPanel::new(&config.settings.features),
            memory,
            graphics,
        })
    }

    /// A finished model has no voxels to raycast.
    fn form(&self) -> Form {
        if self.snapshot.scan.is_preview && self.memory.form == Form::Raycast {
            Form::Mesh
        } else {
            self.memory.form
        }
    }

    fn look(&self) -> Look {
        let scan = &self.snapshot.scan;
        self.overlays
            .apply(Look::plain(self.memory.shading, self.memory.is_light, scan.voxel_m.unwrap_or(0.01)), scan)
    }

    fn listen(&mut self, ui: &Ui) {
        let before = std::mem::replace(&mut self.snapshot, self.pipeline.latest());
        if before.source_name != self.snapshot.source_name {
            self.memory.note_opened(&self.snapshot.source_name);
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Title(format!(
                "Depthloom: {}",
                self.snapshot.source_name.display()
            )));
        }
        if let Some(path) = self.saved_to.take_if(|path| self.snapshot.working.is_none() && path.exists()) {
            self.memory.note_opened(&path);
        }
        if let Some(config) = &self.snapshot.config {
            self.overlays.suit(&config.settings);
            self.inputs.set_range(&config.settings.sensor);
            self.surf.is_enabled = config.settings.features.enabled;
        }
        self.pictures.poll(ui.ctx()).into_iter().for_each(|outcome| self.messages.report(outcome));
        self.takes_camera &= self.chooser.is_some();
        let camera = self.chooser.as_mut().and_then(Chooser::newly_found).filter(|_| self.takes_camera);
        let dropped = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        dropped.or(camera).iter().for_each(|name| self.open(name));
    }

    fn panels(&mut self, ui: &mut Ui, actions: &mut Actions, shown: &mut Shown) {
        Panel::top("top").show(ui, |ui| top_bar::show(ui, actions));
        self.commands.extend(safety::offer_recovery(ui, &self.snapshot));
        Panel::bottom("playback").show(ui, |ui| {
            self.commands.extend(timeline::show(ui, &self.snapshot, actions, &mut self.pace));
            status::show(ui, &self.snapshot);
        });
        self.messages.show(ui, &self.snapshot);
        if self.has_side() {
            let panel = Panel::right("side")
                .default_size(self.memory.side_width)
                .size_range(280.0..=(0.5 * ui.available_width()).max(280.0));
            let side = panel.show(ui, |ui| {
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.side(ui, actions, shown))
            });
            self.memory.side_width = side.response.rect.width();
        }
        if self.memory.open.contains(&Pane::Surf) {
            shown.features = Some(self.surf.options);
            let panel = Panel::bottom("surf").resizable(true).default_size(self.memory.surf_height);
            let panel = panel.size_range(160.0..=(ui.available_height() - 160.0).max(160.0));
            self.memory.surf_height = panel
                .show(ui, |ui| self.surf.show(ui, self.snapshot.scan.features.as_ref()))
                .response
                .rect
                .height();
        }
        if let Some(progress) = self.snapshot.working.as_ref().or(self.pictures.progress()) {
            stage::float(ui, ui.available_rect_before_wrap(), Align2::CENTER_TOP, 56.0, |ui| {
                messages::show_progress(ui, progress)
            });
        }
        CentralPanel::no_frame().show(ui, |ui| self.stage(ui, actions, shown));
    }

    fn dialogs(&mut self, ui: &Ui, actions: &mut Actions) {
        self.commands.extend(self.quitting.show(ui, &self.snapshot));
        self.shows_help = self.shows_help && actions::help_sheet(ui);
        match self
            .chooser
            .as_mut()
            .map(|chooser| chooser.show(ui, &self.memory.recent, self.snapshot.scan.is_unsaved, actions))
        {
            Some(Choice::Source(name)) => self.open(&name),
            Some(Choice::Closed) => self.chooser = None,
            Some(Choice::Undecided) | None => {}
        }
        PathDialog::show(&mut self.dialog, ui).into_iter().for_each(|path| (self.answer)(self, path));
    }

    fn send(&mut self, shown: Shown) {
        if !self.commands.drain(..).all(|command| self.pipeline.send(command)) {
            self.messages.tell(Severity::Warning, "The scanner is busy. Try that again in a moment.".into());
        }
        // The newest wish is enough, so these never fill the queue of a scanner that is busy.
        if shown != self.shown && self.pipeline.is_listening() && self.pipeline.send(Command::Show(shown)) {
            self.shown = shown;
        }
    }

    fn remember(&mut self, ui: &Ui) {
        let is_settled = !ui.input(|input| input.pointer.any_down());
        if let Some((file, stored)) =
            self.stored.as_mut().filter(|(_, stored)| is_settled && *stored != self.memory)
        {
            *stored = self.memory.clone();
            if let Err(error) = stored.save(file) {
                self.messages
                    .tell(Severity::Warning, format!("The window's layout will not be remembered: {error}"));
                self.stored = None;
            }
        }
    }
}

impl eframe::App for Viewer {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        self.listen(ui);
        let is_open = |pane| self.memory.open.contains(&pane);
        let (stages, errors, overlay) =
            (is_open(Pane::Performance), is_open(Pane::Tracking), self.overlays.chosen.unwrap_or_default());
        let (mut actions, mut shown) = (
            Actions::new(ui, |action| self.state_of(action)),
            Shown { stages, errors, overlay, ..Shown::default() },
        );
        self.finish.min_weight = self.overlays.min_weight;
        self.panels(ui, &mut actions, &mut shown);
        self.dialogs(ui, &mut actions);
        actions.taken.into_iter().for_each(|action| self.perform(action, ui.ctx()));
        ui.ctx().set_theme(if self.memory.is_light { Theme::Light } else { Theme::Dark });
        self.send(Shown { pace: self.pace, ..shown });
        self.remember(ui);
    }
}

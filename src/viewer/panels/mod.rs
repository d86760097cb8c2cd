//! The panels around the 3D view, one to a file. Each is given what it shows, and pushes what it asks for.
//!
//! A new panel is a file here and a call in `Panels::show`. One that the user opens and hides is called from
//! `Panels::pane` instead, and has a `Pane`, listed in `SIDE_PANES`, in the top bar and in the table of actions.

mod camera;
mod export;
mod finish;
mod inputs;
mod messages;
mod overlays;
mod performance;
mod plot;
mod recovery;
mod settings;
mod status;
mod surf;
mod timeline;
mod top_bar;
mod tracking;

use std::path::{Path, PathBuf};

use egui::{Align, Button, Layout, Panel, RichText, ScrollArea, Ui};

use super::actions::{Action, Actions, Requests};
use super::choices::{Pane, Step};
use super::memory::Memory;
use super::view::Scene;
use crate::Config;
use crate::config::Settings;
use export::ExportPanel;
use finish::FinishPanel;
use inputs::InputsPanel;
use messages::Messages;
pub use messages::sentence;
use overlays::OverlaysPanel;
use settings::SettingsPanel;
use surf::SurfPanel;
use timeline::Timeline;

/// The panes beside the model, from the top down, with their titles.
const SIDE_PANES: [(Pane, &str); 5] = [
    (Pane::Settings, "Settings"),
    (Pane::Overlays, "Overlays"),
    (Pane::Tracking, "Tracking"),
    (Pane::Performance, "Performance"),
    (Pane::Inputs, "Inputs"),
];
const MIN_SIDE_WIDTH: f32 = 280.0;
/// The SURF panel is at least this high, and leaves at least this much to the model.
const MIN_HEIGHT: f32 = 160.0;

/// The panels that keep state from frame to frame.
pub struct Panels {
    pub messages: Messages,
    pub settings: SettingsPanel,
    pub overlays: OverlaysPanel,
    pub inputs: InputsPanel,
    pub finish: FinishPanel,
    pub export: ExportPanel,
    surf: SurfPanel,
    timeline: Timeline,
    /// A pane that has just been opened, and is still to be scrolled into view.
    just_opened: Option<Pane>,
}

impl Panels {
    pub fn new(config: Config, config_file: Option<PathBuf>, source: &Path) -> Self {
        Self {
            surf: SurfPanel::new(&config.settings.features),
            settings: SettingsPanel::new(config, config_file, source),
            messages: Messages::default(),
            overlays: OverlaysPanel::default(),
            inputs: InputsPanel::default(),
            finish: FinishPanel::default(),
            export: ExportPanel::default(),
            timeline: Timeline::default(),
            just_opened: None,
        }
    }

    /// Takes note of the settings that the scan runs with.
    pub fn follow_settings(&mut self, settings: &Settings) {
        self.overlays.follow_settings(settings);
        self.inputs.images.set_range(&settings.sensor);
        self.surf.is_enabled = settings.features.enabled;
    }

    pub fn forget_finishing(&mut self) {
        self.finish = FinishPanel::default();
        self.export = ExportPanel::default();
    }

    pub fn scroll_to(&mut self, pane: Pane) {
        self.just_opened = Some(pane);
    }

    /// Shows the panels along the edges of `ui`, and leaves the middle free.
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, memory: &mut Memory, requests: &mut Requests) {
        let snapshot = scene.snapshot;
        self.overlays.follow_recipe(&snapshot.scan);
        Panel::top("top").show(ui, |ui| top_bar::show(ui, &mut requests.actions));
        recovery::show(ui, snapshot, &mut requests.commands);
        Panel::bottom("playback").show(ui, |ui| {
            if scene.step == Step::Scan {
                self.timeline.show(ui, snapshot, requests);
            }
            status::show(ui, snapshot);
        });
        self.messages.show(ui, snapshot);

        let has_open_pane = SIDE_PANES.iter().any(|&(pane, _)| memory.is_open(pane));
        if has_open_pane || scene.step != Step::Scan || snapshot.camera.is_some() {
            let max_width = (0.5 * ui.available_width()).max(MIN_SIDE_WIDTH);
            let panel =
                Panel::right("side").default_size(memory.side_width).size_range(MIN_SIDE_WIDTH..=max_width);
            let side = panel.show(ui, |ui| {
                ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| self.side(ui, scene, memory, requests));
            });
            memory.side_width = side.response.rect.width();
        }
        if memory.is_open(Pane::Surf) {
            let max_height = (ui.available_height() - MIN_HEIGHT).max(MIN_HEIGHT);
            let panel = Panel::bottom("surf")
                .resizable(true)
                .default_size(memory.surf_height)
                .size_range(MIN_HEIGHT..=max_height);
            let surf = panel.show(ui, |ui| self.pane(ui, Pane::Surf, scene, requests));
            memory.surf_height = surf.response.rect.height();
        }
        // The overlay stays on the model while its panel is hidden.
        requests.shown.overlay = self.overlays.overlay();
    }

    /// Shows the step's own panel, then the open panes, then a live camera's controls.
    fn side(&mut self, ui: &mut Ui, scene: &Scene, memory: &Memory, requests: &mut Requests) {
        match scene.step {
            Step::Scan => {}
            Step::Finish => {
                ui.horizontal(|ui| title(ui, "Finish"));
                self.finish.show(ui, scene, requests);
                ui.separator();
            }
            Step::Export => {
                ui.horizontal(|ui| title(ui, "Export"));
                self.export.show(ui, scene, &mut requests.actions);
                ui.separator();
            }
        }
        for (pane, name) in SIDE_PANES {
            // The camera's images have no part in finishing.
            if !memory.is_open(pane) || (pane == Pane::Inputs && scene.step != Step::Scan) {
                continue;
            }
            let shown = ui.push_id(name, |ui| {
                title_with_cross(ui, pane, name, &mut requests.actions);
                self.pane(ui, pane, scene, requests);
            });
            if self.just_opened == Some(pane) {
                self.just_opened = None;
                shown.response.scroll_to_me(Some(Align::Min));
            }
            ui.separator();
        }
        if let Some(camera) = &scene.snapshot.camera {
            camera::show(ui, camera);
        }
    }

    fn pane(&mut self, ui: &mut Ui, pane: Pane, scene: &Scene, requests: &mut Requests) {
        let scan = &scene.snapshot.scan;
        match pane {
            Pane::Overlays => self.overlays.show(ui, scan, requests),
            Pane::Inputs => self.inputs.show(ui, scene, &mut requests.shown),
            Pane::Surf => self.surf.show(ui, scan, &mut requests.shown),
            Pane::Tracking => tracking::show(ui, scan, &mut requests.shown),
            Pane::Performance => performance::show(ui, scan, &mut requests.shown),
            Pane::Settings => self.settings.show(ui, scene.snapshot, &mut self.messages, requests),
        }
    }
}

fn title(ui: &mut Ui, name: &str) {
    ui.label(RichText::new(name.to_uppercase()).size(12.0).extra_letter_spacing(1.0).weak());
}

fn title_with_cross(ui: &mut Ui, pane: Pane, name: &str, actions: &mut Actions) {
    ui.horizontal(|ui| {
        title(ui, name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let cross = ui.add(Button::new("×").frame_when_inactive(false));
            if cross.accessible_name(format!("Hide {name}")).clicked() {
                actions.take(Action::Toggle(pane));
            }
        });
    });
}

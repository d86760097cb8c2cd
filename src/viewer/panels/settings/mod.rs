//! Every key of `config.toml`: the everyday ones first, and the rest folded away.

mod editor;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use egui::{Button, CollapsingHeader, Ui};

use super::messages::Messages;
use crate::config::Key;
use crate::geometry::Units;
use crate::session::{Command, Snapshot};
use crate::source::demo;
use crate::viewer::actions::{Action, Requests};
use crate::{Config, Result};
use editor::{Change, Editor, plain_name, section};

/// The keys that are not folded away, with their labels.
const EVERYDAY: [(&str, &str); 6] = [
    ("volume.voxel_m", "Voxel size"),
    ("sensor.max_depth_m", "Range"),
    ("source.colour", "Scan in colour"),
    ("object.enabled", "Scan one object, in a box"),
    ("evidence.ignore_moving", "Ignore people passing"),
    ("mapping.loop_closure", "Close loops"),
];

pub struct SettingsPanel {
    /// The settings that the next scan starts with.
    pub config: Config,
    keys: Vec<Key>,
    file: Option<PathBuf>,
    /// Only the keys that were edited here are saved, so that a flag given for one run does not stick.
    edited: BTreeSet<String>,
    /// The `key=value` settings that the source needs, which are not the user's choice.
    source_needs: &'static [&'static str],
    editor: Editor,
    /// Why the last change was refused.
    problem: Option<String>,
}

impl SettingsPanel {
    pub fn new(config: Config, file: Option<PathBuf>, source: &Path) -> Self {
        Self {
            config,
            keys: Key::all(),
            file,
            edited: BTreeSet::new(),
            source_needs: demo::settings_for(source),
            editor: Editor::default(),
            problem: None,
        }
    }

    /// Takes on the settings that another source needs, and gives back to the user those that the last one needed.
    pub fn adapt_to(&mut self, source: &Path) {
        self.problem = self.swap_needs(demo::settings_for(source)).err().map(|error| error.to_string());
    }

    fn swap_needs(&mut self, needs: &'static [&'static str]) -> Result<()> {
        let saved = self.file.as_ref().and_then(|file| Config::load(file).ok()).unwrap_or_default();
        let old_needs = std::mem::replace(&mut self.source_needs, needs);
        self.config.copy(&saved, old_needs.iter().filter_map(|need| need.split('=').next()))?;
        self.config.set(needs)
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        snapshot: &Snapshot,
        messages: &mut Messages,
        requests: &mut Requests,
    ) {
        for (name, label) in EVERYDAY {
            if let Some(key) = self.keys.iter().find(|key| key.name == name) {
                self.editor.row(ui, &self.config, key, label);
            }
        }
        let wants_restart = self.footer(ui, snapshot, messages);
        CollapsingHeader::new("Expert").show_unindented(ui, |ui| self.all_sections(ui));

        if let Some(change) = self.editor.take_change() {
            self.apply(change);
            requests.commands.push(Command::Adjust(self.config.clone().into()));
        } else if wants_restart {
            requests.actions.take(Action::Restart);
        }
    }

    /// Returns the command that tells the scanner.
    pub fn choose_units(&mut self, units: Units) -> Command {
        let value = if units == Units::Metric { "metric" } else { "imperial" };
        self.apply(Change { key: "measure.units".into(), value: value.into() });
        Command::Adjust(self.config.clone().into())
    }

    fn all_sections(&mut self, ui: &mut Ui) {
        for keys in self.keys.chunk_by(|a, b| section(a) == section(b)) {
            CollapsingHeader::new(section(&keys[0])).show(ui, |ui| {
                for key in keys {
                    self.editor.row(ui, &self.config, key, &plain_name(key));
                }
            });
        }
    }

    fn apply(&mut self, Change { key, value }: Change) {
        match self.config.set([format!("{key}={value}")]) {
            Ok(()) => {
                self.problem = None;
                self.edited.insert(key);
            }
            Err(error) => self.problem = Some(error.to_string()),
        }
    }

    /// The keys that have changed, and that cannot act until the scan restarts.
    fn waiting_keys(&self, snapshot: &Snapshot) -> Vec<&str> {
        let Some(running) = &snapshot.config else { return Vec::new() };
        self.keys
            .iter()
            .filter(|key| !key.is_live() && running.value(&key.name) != self.config.value(&key.name))
            .map(|key| key.name.as_str())
            .collect()
    }

    /// Returns whether the user asked to restart the scan.
    fn footer(&mut self, ui: &mut Ui, snapshot: &Snapshot, messages: &mut Messages) -> bool {
        if let Some(problem) = &self.problem {
            ui.colored_label(ui.visuals().error_fg_color, problem);
        }
        let waiting = self.waiting_keys(snapshot);
        let needs_restart = !waiting.is_empty();
        if needs_restart {
            let text = format!("Takes effect when the scan restarts: {}", waiting.join(", "));
            ui.colored_label(ui.visuals().warn_fg_color, text);
        }
        let row = ui.horizontal(|ui| {
            let restart = ui
                .add_enabled(needs_restart, Button::new("Restart the scan"))
                .on_hover_text("Undo brings this one back");
            self.save_button(ui, messages);
            restart.clicked()
        });
        row.inner
    }

    fn save_button(&mut self, ui: &mut Ui, messages: &mut Messages) {
        let Some(file) = &self.file else { return };
        let button = ui.add_enabled(!self.edited.is_empty(), Button::new("Save settings"));
        if !button.on_hover_text(format!("Writes your changes to {}", file.display())).clicked() {
            return;
        }
        match self.config.save_keys(file, self.edited.iter().map(String::as_str)) {
            Ok(()) => {
                self.edited.clear();
                messages.report(Ok(format!("Saved the settings to {}", file.display())));
            }
            Err(error) => messages.report(Err(error)),
        }
    }
}

//! Every key of `config.toml`: the everyday ones first, and the rest folded away.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use egui::{Align, Button, CollapsingHeader, DragValue, Layout, Response, TextEdit, Ui};
use toml::Value;

use super::messages::Messages;
use crate::Config;
use crate::config::Key;
use crate::session::{Command, Snapshot};
use crate::source::demo;

const EVERYDAY: [(&str, &str); 6] = [
    ("volume.voxel_m", "Voxel size"),
    ("sensor.max_depth_m", "Range"),
    ("source.colour", "Scan in colour"),
    ("object.enabled", "Scan one object, in a box"),
    ("evidence.ignore_moving", "Ignore people passing"),
    ("mapping.loop_closure", "Close loops"),
];
const UNITS: [(&str, &str); 5] =
    [("_per_m", " /m"), ("_m", " m"), ("_s", " s"), ("_mb", " MiB"), ("_us", " µs")];

pub struct SettingsPanel {
    /// What the next scan starts with.
    pub config: Config,
    keys: Vec<Key>,
    file: Option<PathBuf>,
    /// Only these are saved, so that a flag given for one run does not stick.
    edited: BTreeSet<String>,
    /// What the source needs, which is not the user's choice.
    needs: &'static [&'static str],
    /// The key whose text is being typed, and that text.
    typing: Option<(String, String)>,
    problem: Option<String>,
}

impl SettingsPanel {
    pub fn new(config: Config, file: Option<PathBuf>, source: &Path) -> Self {
        Self {
            config,
            keys: Key::all(),
            file,
            edited: BTreeSet::new(),
            needs: demo::settings_for(source),
            typing: None,
            problem: None,
        }
    }

    /// Takes on what another source needs.
    pub fn suit(&mut self, source: &Path) {
        let own = self.file.as_ref().and_then(|file| Config::load(file).ok()).unwrap_or_default();
        let before = std::mem::replace(&mut self.needs, demo::settings_for(source));
        let restored = self.config.copy(&own, before.iter().filter_map(|need| need.split('=').next()));
        self.problem =
            restored.and_then(|()| self.config.set(self.needs)).err().map(|error| error.to_string());
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, messages: &mut Messages) -> Option<Command> {
        let (keys, mut change) = (std::mem::take(&mut self.keys), None);
        let running = snapshot.config.as_deref().unwrap_or(&self.config);
        let waiting: Vec<_> = keys
            .iter()
            .filter(|key| !key.is_live() && running.value(&key.name) != self.config.value(&key.name))
            .map(|key| key.name.as_str())
            .collect();
        for (key, label) in EVERYDAY
            .iter()
            .filter_map(|(name, label)| Some((keys.iter().find(|key| key.name == *name)?, label)))
        {
            change = self.row(ui, key, label).or(change);
        }
        let restarts = self.footer(ui, &waiting, messages);
        CollapsingHeader::new("Expert").show_unindented(ui, |ui| {
            for own in keys.chunk_by(|a, b| section(a) == section(b)) {
                CollapsingHeader::new(section(&own[0])).show(ui, |ui| {
                    own.iter().for_each(|key| change = self.row(ui, key, &words(key)).or(change.take()));
                });
            }
        });
        self.keys = keys;
        if let Some((name, value)) = change {
            self.problem = self.config.set([format!("{name}={value}")]).err().map(|error| error.to_string());
            self.edited.extend(self.problem.is_none().then_some(name));
            return Some(Command::Adjust(self.config.clone().into()));
        }
        restarts.then(|| Command::Load(None, self.config.clone().into()))
    }

    /// Returns whether to restart the scan.
    fn footer(&mut self, ui: &mut Ui, waiting: &[&str], messages: &mut Messages) -> bool {
        self.problem.iter().for_each(|problem| _ = ui.colored_label(ui.visuals().error_fg_color, problem));
        if !waiting.is_empty() {
            ui.colored_label(
                ui.visuals().warn_fg_color,
                format!("Takes effect when the scan restarts: {}", waiting.join(", ")),
            );
        }
        let row = ui.horizontal(|ui| {
            let restart = ui
                .add_enabled(!waiting.is_empty(), Button::new("Restart the scan"))
                .on_hover_text("Undo brings this one back");
            if let Some(file) = &self.file {
                let save = ui.add_enabled(!self.edited.is_empty(), Button::new("Save settings"));
                if save.on_hover_text(format!("Writes your changes to {}", file.display())).clicked() {
                    let saved = self.config.save_keys(file, self.edited.iter().map(String::as_str));
                    messages.report(
                        saved
                            .map(|()| self.edited.clear())
                            .map(|()| format!("Saved the settings to {}", file.display())),
                    );
                }
            }
            restart.clicked()
        });
        row.inner
    }

    /// Returns the key's name and its new value, as it would be typed.
    fn row(&mut self, ui: &mut Ui, key: &Key, label: &str) -> Option<(String, String)> {
        let value = self.config.value(&key.name)?.clone();
        let when = if key.is_live() { "Acts at once." } else { "Needs a restart of the scan." };
        let hint = format!("{}\n{when} The key is {}.", key.about, key.name);
        let row = ui.horizontal(|ui| {
            if let Value::Boolean(mut is_on) = value {
                return ui
                    .checkbox(&mut is_on, label)
                    .on_hover_text(&hint)
                    .changed()
                    .then(|| is_on.to_string());
            }
            let label = ui.label(label).on_hover_text(&hint);
            let (response, new) =
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.editor(ui, key, &value)).inner;
            response.labelled_by(label.id).on_hover_text(&hint);
            new
        });
        row.inner.map(|value| (key.name.clone(), value))
    }

    fn editor(&mut self, ui: &mut Ui, key: &Key, value: &Value) -> (Response, Option<String>) {
        if let (Some(mut number), Some([least, most])) =
            (value.as_float().or(value.as_integer().map(|whole| whole as f64)), key.range)
        {
            let speed = if number > 0.0 { number / 100.0 } else { 0.1 };
            let field = DragValue::new(&mut number)
                .range(least..=most)
                .speed(speed)
                .suffix(unit(key).map_or("", |unit| unit.1));
            let response = ui
                .add(field.max_decimals(if value.is_integer() { 0 } else { 5 }).update_while_editing(false));
            let new = response
                .changed()
                .then(|| if value.is_integer() { format!("{number:.0}") } else { format!("{number:?}") });
            return (response, new);
        }
        let typing = self.typing.take_if(|(name, _)| *name == key.name);
        let mut text = typing.map_or_else(
            || value.as_str().map_or_else(|| value.to_string(), String::from),
            |typing| typing.1,
        );
        let response =
            ui.add(TextEdit::singleline(&mut text).desired_width(ui.available_width().min(130.0) - 8.0));
        let written = if value.is_str() { Value::from(text.as_str()).to_string() } else { text.clone() };
        self.typing = response.has_focus().then(|| (key.name.clone(), text)).or(self.typing.take());
        let new = (response.lost_focus() && written != value.to_string()).then_some(written);
        (response, new)
    }
}

fn section(key: &Key) -> &str {
    key.name.split('.').next().unwrap_or_default()
}

fn unit(key: &Key) -> Option<&'static (&'static str, &'static str)> {
    UNITS.iter().find(|(end, _)| key.name.ends_with(end))
}

fn words(key: &Key) -> String {
    key.name[section(key).len() + 1..key.name.len() - unit(key).map_or(0, |unit| unit.0.len())]
        .replace('_', " ")
}

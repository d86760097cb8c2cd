//! The row that edits one setting: a checkbox, a number or a text field.

use egui::{Align, DragValue, Layout, Response, TextEdit, Ui};
use toml::Value;

use crate::Config;
use crate::config::Key;

struct Unit {
    /// The ending of a key's name that stands for the unit.
    ending: &'static str,
    symbol: &'static str,
}

const UNITS: [Unit; 5] = [
    Unit { ending: "_per_m", symbol: " /m" },
    Unit { ending: "_m", symbol: " m" },
    Unit { ending: "_s", symbol: " s" },
    Unit { ending: "_mb", symbol: " MiB" },
    Unit { ending: "_us", symbol: " µs" },
];

pub struct Change {
    pub key: String,
    /// The new value, written as in `config.toml`.
    pub value: String,
}

/// The text in a field that has the focus. It becomes a change when the field loses the focus.
struct Draft {
    key: String,
    text: String,
}

#[derive(Default)]
pub struct Editor {
    draft: Option<Draft>,
    change: Option<Change>,
}

impl Editor {
    /// Returns the change that the user made in this frame's rows.
    pub fn take_change(&mut self) -> Option<Change> {
        self.change.take()
    }

    pub fn row(&mut self, ui: &mut Ui, config: &Config, key: &Key, label: &str) {
        let Some(value) = config.value(&key.name) else { return };
        let when = if key.is_live() { "Acts at once." } else { "Needs a restart of the scan." };
        let hint = format!("{}\n{when} The key is {}.", key.about, key.name);
        ui.horizontal(|ui| {
            if let Some(mut is_on) = value.as_bool() {
                if ui.checkbox(&mut is_on, label).on_hover_text(&hint).changed() {
                    self.set(key, is_on.to_string());
                }
            } else {
                let label = ui.label(label).on_hover_text(&hint);
                let field =
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.field(ui, key, value));
                field.inner.labelled_by(label.id).on_hover_text(&hint);
            }
        });
    }

    fn set(&mut self, key: &Key, value: String) {
        self.change = Some(Change { key: key.name.clone(), value });
    }

    fn field(&mut self, ui: &mut Ui, key: &Key, value: &Value) -> Response {
        let mut number = match *value {
            Value::Float(number) => number,
            Value::Integer(whole) => whole as f64,
            _ => return self.text_field(ui, key, value),
        };
        let Some([least, most]) = key.range else { return self.text_field(ui, key, value) };
        let speed = if number > 0.0 { number / 100.0 } else { 0.1 };
        let field = DragValue::new(&mut number)
            .range(least..=most)
            .speed(speed)
            .suffix(unit(key).map_or("", |unit| unit.symbol))
            .max_decimals(if value.is_integer() { 0 } else { 5 })
            .update_while_editing(false);
        let response = ui.add(field);
        if response.changed() {
            self.set(key, if value.is_integer() { format!("{number:.0}") } else { format!("{number:?}") });
        }
        response
    }

    fn text_field(&mut self, ui: &mut Ui, key: &Key, value: &Value) -> Response {
        let own_draft = self.draft.take_if(|draft| draft.key == key.name);
        let mut text = match (own_draft, value) {
            (Some(draft), _) => draft.text,
            (None, Value::String(text)) => text.clone(),
            (None, other) => other.to_string(),
        };
        let response =
            ui.add(TextEdit::singleline(&mut text).desired_width(ui.available_width().min(130.0) - 8.0));
        // A string is shown bare, and needs its quotes back.
        let written = if value.is_str() { Value::from(text.as_str()).to_string() } else { text.clone() };
        if response.has_focus() {
            self.draft = Some(Draft { key: key.name.clone(), text });
        }
        if response.lost_focus() && written != value.to_string() {
            self.set(key, written);
        }
        response
    }
}

pub fn section(key: &Key) -> &str {
    key.name.split('.').next().unwrap_or_default()
}

/// The key's name in words, without its section or its unit.
pub fn plain_name(key: &Key) -> String {
    let start = section(key).len() + 1;
    let end = key.name.len() - unit(key).map_or(0, |unit| unit.ending.len());
    key.name[start..end].replace('_', " ")
}

fn unit(key: &Key) -> Option<&'static Unit> {
    UNITS.iter().find(|unit| key.name.ends_with(unit.ending))
}

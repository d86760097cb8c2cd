//! Notes, warnings and errors, shown until they are dismissed.

use egui::{Align, Label, Layout, Panel, RichText, Ui};

use crate::session::{Severity, Snapshot};
use crate::{Error, Result};

const MAX_SHOWN: usize = 3;

struct Line {
    severity: Severity,
    text: String,
}

#[derive(Default)]
pub struct Messages {
    lines: Vec<Line>,
    /// The number of the last message that was taken from the scanner.
    last_taken: usize,
}

/// Gives `text` a capital, unless it starts with something other than a plain word, such as a file's name.
pub fn sentence(text: &str) -> String {
    let first = text.split(' ').next().unwrap_or_default();
    let is_word = !first.is_empty() && first.bytes().all(|letter| letter.is_ascii_lowercase());
    if is_word { text[..1].to_uppercase() + &text[1..] } else { text.into() }
}

impl Messages {
    pub fn tell(&mut self, severity: Severity, text: &str) {
        // A note is outdated by whatever follows it, except a text in lower case, as the engine's warnings are.
        if !text.starts_with(char::is_lowercase) {
            self.lines.retain(|line| line.severity != Severity::Note);
        }
        let text = sentence(text);
        self.lines.retain(|line| line.text != text);
        self.lines.push(Line { severity, text });
        self.lines.drain(..self.lines.len().saturating_sub(MAX_SHOWN));
    }

    /// Tells how a piece of work went.
    pub fn report(&mut self, outcome: Result<String>) {
        match outcome {
            Ok(text) => self.tell(Severity::Note, &text),
            Err(Error::Cancelled) => self.tell(Severity::Note, "Cancelled"),
            Err(error) => self.tell(Severity::Error, &error.to_string()),
        }
    }

    pub fn dismiss(&mut self) {
        self.lines.clear();
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        for message in &snapshot.messages {
            if message.number > self.last_taken {
                self.last_taken = message.number;
                self.tell(message.severity, &message.text);
            }
        }
        if self.lines.is_empty() {
            return;
        }
        Panel::bottom("messages").show(ui, |ui| {
            ui.add_space(4.0);
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                if ui.button("Dismiss").clicked() {
                    self.dismiss();
                }
                ui.vertical(|ui| self.show_lines(ui));
            });
        });
    }

    fn show_lines(&self, ui: &mut Ui) {
        ui.add_space(3.0);
        for line in &self.lines {
            let colour = match line.severity {
                Severity::Note => ui.visuals().text_color(),
                Severity::Warning => ui.visuals().warn_fg_color,
                Severity::Error => ui.visuals().error_fg_color,
            };
            ui.add(Label::new(RichText::new(&line.text).color(colour)).selectable(true));
        }
    }
}

#[cfg(test)]
mod tests;

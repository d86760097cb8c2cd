//! Notes, warnings and errors, shown until they are dismissed, and the progress of long work.

use egui::{Align, Layout, Panel, ProgressBar, Ui};

use crate::progress::Progress;
use crate::session::{Severity, Snapshot};
use crate::{Error, Result};

const MAX_SHOWN: usize = 3;

#[derive(Default)]
pub struct Messages {
    lines: Vec<(Severity, String)>,
    /// The number of the scanner's last message that was taken.
    heard: usize,
}

/// With a capital, unless it starts with a file's name.
pub fn sentence(text: &str) -> String {
    let is_word = text
        .split(' ')
        .next()
        .is_some_and(|first| !first.is_empty() && first.bytes().all(|letter| letter.is_ascii_lowercase()));
    if is_word { text[..1].to_uppercase() + &text[1..] } else { text.into() }
}

impl Messages {
    pub fn tell(&mut self, severity: Severity, text: String) {
        // A note is outdated by whatever follows it.
        self.lines.retain(|line| {
            line.1 != sentence(&text) && (line.0 != Severity::Note || text.starts_with(char::is_lowercase))
        });
        self.lines.push((severity, sentence(&text)));
        self.lines.drain(..self.lines.len().saturating_sub(MAX_SHOWN));
    }

    pub fn report(&mut self, outcome: Result<String>) {
        match outcome {
            Ok(text) => self.tell(Severity::Note, text),
            Err(Error::Cancelled) => self.tell(Severity::Note, "Cancelled".into()),
            Err(error) => self.tell(Severity::Error, error.to_string()),
        }
    }

    pub fn dismiss(&mut self) {
        self.lines.clear();
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        for message in
            &snapshot.messages[snapshot.messages.partition_point(|message| message.number <= self.heard)..]
        {
            self.heard = message.number;
            self.tell(message.severity, message.text.clone());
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
                ui.vertical(|ui| {
                    ui.add_space(3.0);
                    for (severity, text) in &self.lines {
                        let colour = match severity {
                            Severity::Note => ui.visuals().text_color(),
                            Severity::Warning => ui.visuals().warn_fg_color,
                            Severity::Error => ui.visuals().error_fg_color,
                        };
                        ui.add(egui::Label::new(egui::RichText::new(text).color(colour)).selectable(true));
                    }
                });
            });
        });
    }
}

pub fn show_progress(ui: &mut Ui, progress: &Progress) {
    ui.ctx().request_repaint_after_secs(0.1);
    ui.horizontal(|ui| {
        ui.add_space(6.0);
        let label = ui.label(progress.what);
        ui.add(ProgressBar::new(progress.share()).desired_width(200.0).desired_height(10.0))
            .labelled_by(label.id);
        if ui.button("Cancel").clicked() {
            progress.cancel();
        }
    });
}

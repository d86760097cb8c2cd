//! Notes, warnings and errors, shown until they are dismissed.

use egui::{Align, Layout, Panel, Ui};

use crate::pipeline::{Severity, Snapshot};

const MAX_SHOWN: usize = 3;

#[derive(Default)]
pub struct Messages {
    /// The number of the last message that was dismissed.
    dismissed: usize,
    refused: bool,
}

impl Messages {
    pub fn scanner_is_busy(&mut self) {
        self.refused = true;
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        let fresh = snapshot.messages.iter().filter(|message| message.number > self.dismissed);
        let mut lines: Vec<_> = fresh.map(|message| (message.severity, message.text.as_str())).collect();
        lines.extend(
            self.refused.then_some((Severity::Warning, "The scanner is busy. Try that again in a moment.")),
        );
        if lines.is_empty() {
            return;
        }
        Panel::bottom("messages").show(ui, |ui| {
            ui.add_space(4.0);
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                if ui.button("Dismiss").clicked() {
                    (self.dismissed, self.refused) =
                        (snapshot.messages.last().map_or(0, |last| last.number), false);
                }
                ui.vertical(|ui| {
                    for &(severity, text) in &lines[lines.len().saturating_sub(MAX_SHOWN)..] {
                        let colour = match severity {
                            Severity::Note => ui.visuals().strong_text_color(),
                            Severity::Warning => ui.visuals().warn_fg_color,
                            Severity::Error => ui.visuals().error_fg_color,
                        };
                        ui.colored_label(colour, text);
                    }
                });
            });
        });
    }
}

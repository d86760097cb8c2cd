//! The day's counts, and how the camera, the device, the server and the disk are doing.

use egui::{Grid, Label, RichText, Ui};

use crate::stand::links::now_s;
use crate::stand::pulse::Handover;
use crate::stand::texts::{Texts, with_number};
use crate::viewer::kiosk::paint::WARNING;
use crate::viewer::kiosk::station::Station;

/// With less free space than this, the disk may not last the day.
const LOW_DISK_BYTES: u64 = 2_000_000_000;

pub fn show(ui: &mut Ui, visitors: &Station, state: &Handover, free_bytes: Option<u64>, texts: &Texts) {
    let words = &texts.operator;
    let counts = &state.counts;
    let is_ready = visitors.is_ready();
    let frame_time = visitors
        .frame_ms
        .map(|time_ms| with_number(&texts.technical.milliseconds, format_args!("{time_ms:.1}")));
    let free_space = free_bytes.map(|bytes| format!("{:.1} GB", bytes as f64 / 1e9));
    let rows = [
        (&words.open_for, Some(texts.with_time("{time}", now_s() - counts.opened_s)), false),
        (&words.finished, Some(counts.finished.to_string()), false),
        (&words.started_over, Some(counts.started_over.to_string()), false),
        (&words.links, Some(counts.links.to_string()), false),
        (&words.not_saved, Some(counts.not_saved.to_string()), counts.not_saved > 0),
        (&words.restarts, Some(counts.restarts.to_string()), counts.restarts > 0),
        (&words.camera, Some(if is_ready { &words.ready } else { &words.missing }.clone()), !is_ready),
        (&words.device, Some(visitors.snapshot.device.clone()), false),
        (&words.frame_time, frame_time, false),
        (&words.sharing, Some(state.base_url.as_ref().unwrap_or(&words.off).clone()), false),
        (&words.free_space, free_space, free_bytes.is_some_and(|bytes| bytes < LOW_DISK_BYTES)),
        (
            &words.last_trouble,
            Some(state.trouble.as_ref().unwrap_or(&words.none).clone()),
            state.trouble.is_some(),
        ),
    ];
    ui.heading(&words.health);
    Grid::new("health").num_columns(2).striped(true).show(ui, |ui| {
        for (name, value, is_bad) in rows {
            ui.label(name);
            let value = RichText::new(value.unwrap_or_else(|| "–".into()));
            ui.add(Label::new(if is_bad { value.color(WARNING) } else { value }).truncate());
            ui.end_row();
        }
    });
}

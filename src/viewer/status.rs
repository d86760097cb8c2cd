//! The status bar: tracking state, progress, frame rate and device.

use std::sync::atomic::Ordering::Relaxed;

use egui::{Align, Color32, Label, Layout, Sense, Ui, vec2};

use super::theme::grade_colour;
use crate::Grade;
use crate::map::Outline;
use crate::scanner::Effort;
use crate::session::{Playback, Snapshot};

pub fn show(ui: &mut Ui, snapshot: &Snapshot) {
    let (scan, visuals) = (&snapshot.scan, ui.visuals());
    let (colour, state) = match (snapshot.playback, scan.moment.map(|moment| moment.grade)) {
        (Playback::Failed, _) => (visuals.error_fg_color, "Stopped"),
        _ if snapshot.camera.as_ref().is_some_and(|camera| camera.away.load(Relaxed)) => {
            (visuals.warn_fg_color, "Waiting for the camera")
        }
        (Playback::Paused, None) if snapshot.camera.is_some() => (Color32::GRAY, "Preview"),
        (Playback::Opening | Playback::Playing, None) => (Color32::GRAY, "Starting"),
        (_, None) => (Color32::GRAY, "Ready"),
        (_, Some(Grade::Lost)) if scan.outline.path.is_empty() => {
            (visuals.warn_fg_color, "Waiting for depth")
        }
        (_, Some(grade @ Grade::Good)) => (grade_colour(ui, grade), "Tracking good"),
        (_, Some(grade @ Grade::Poor)) => (grade_colour(ui, grade), "Tracking poor"),
        (_, Some(grade @ Grade::Lost)) => (grade_colour(ui, grade), "Tracking lost"),
    };
    ui.horizontal(|ui| {
        let (dot, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
        ui.painter().circle_filled(dot.center(), 5.0, colour);
        ui.label(state);
        for fact in facts(snapshot) {
            ui.add_space(10.0);
            ui.weak(fact);
        }
        ui.add_space(10.0);
        let device = Label::new(egui::RichText::new(&snapshot.device).weak()).truncate();
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(device));
    });
}

fn facts(snapshot: &Snapshot) -> Vec<String> {
    let scan = &snapshot.scan;
    let frame = match (scan.moment, snapshot.frame_count) {
        (None, _) if scan.frames > 0 => format!("{} frames", scan.frames),
        (moment, Some(count)) => format!("Frame {} of {count}", moment.map_or(0, |moment| moment.index + 1)),
        _ => format!("Frame {}", scan.frames),
    };
    let playback = match snapshot.playback {
        _ if snapshot.is_behind && snapshot.playback != Playback::Playing => {
            Some("Drawing the model…".into())
        }
        _ if scan.is_review => Some("Looking back: the model is not changed".into()),
        Playback::Playing => Some(format!("{:.0} frames/s", scan.frames_per_second)),
        Playback::Paused => Some("Paused".into()),
        Playback::Finished => Some("Finished".into()),
        Playback::Opening | Playback::Failed => None,
    };
    let dropped = snapshot.camera.as_ref().map_or(0, |camera| camera.dropped.load(Relaxed));
    let (Outline { loops, other_fragments, .. }, [used, _, budget]) =
        (&*scan.outline, scan.device_bytes.map(|bytes| bytes >> 20));
    let counts = [
        ("Skipped", scan.skipped),
        ("Dropped", dropped),
        ("Loops", loops.len()),
        ("Unjoined fragments", *other_fragments),
    ];
    let mut facts = vec![frame];
    facts.extend(playback);
    facts.extend(
        counts.iter().filter(|(_, count)| *count > 0).map(|(name, count)| format!("{name}: {count}")),
    );
    facts.extend(match scan.effort {
        Effort::Full => None,
        Effort::Reduced => Some("To keep up: tracking at half size".into()),
        Effort::Least => Some("To keep up: tracking at half size, fusing every second frame".into()),
    });
    facts.extend(scan.is_correcting.then(|| "Correcting the model…".into()));
    facts.extend(snapshot.recording.map(|tally| format!("Recording: {} frames", tally.written)));
    facts.extend((budget > 0).then(|| format!("Voxels: {used} of {budget} MiB")));
    facts
}

//! The status bar: tracking state, progress, frame rate and device.

use std::sync::atomic::Ordering::Relaxed;

use egui::{Align, Color32, Label, Layout, RichText, Sense, Ui, vec2};

use crate::Grade;
use crate::odometry::Effort;
use crate::session::{Playback, Snapshot};
use crate::viewer::theme::tracking_colour;

/// The state of the scan in a word or two, with the colour of the dot beside it.
struct State {
    name: &'static str,
    colour: Color32,
}

pub fn show(ui: &mut Ui, snapshot: &Snapshot) {
    let state = state(ui, snapshot);
    ui.horizontal(|ui| {
        let (dot, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
        ui.painter().circle_filled(dot.center(), 5.0, state.colour);
        ui.label(state.name);
        for fact in facts(snapshot) {
            ui.add_space(10.0);
            ui.weak(fact);
        }
        ui.add_space(10.0);
        let device = Label::new(RichText::new(&snapshot.device).weak()).truncate();
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(device));
    });
}

fn state(ui: &Ui, snapshot: &Snapshot) -> State {
    if snapshot.playback == Playback::Failed {
        return State { name: "Stopped", colour: ui.visuals().error_fg_color };
    }
    if snapshot.camera.as_ref().is_some_and(|camera| camera.away.load(Relaxed)) {
        return State { name: "Waiting for the camera", colour: ui.visuals().warn_fg_color };
    }
    let Some(moment) = snapshot.scan.moment else {
        let name = match snapshot.playback {
            Playback::Paused if snapshot.camera.is_some() => "Preview",
            Playback::Opening | Playback::Playing => "Starting",
            _ => "Ready",
        };
        return State { name, colour: Color32::GRAY };
    };
    if moment.grade == Grade::Lost && snapshot.scan.outline.path.is_empty() {
        return State { name: "Waiting for depth", colour: ui.visuals().warn_fg_color };
    }
    let name = match moment.grade {
        Grade::Good if moment.is_uncertain => "Tracking uncertain",
        Grade::Good => "Tracking good",
        Grade::Poor => "Tracking poor",
        Grade::Lost => "Tracking lost",
    };
    State { name, colour: tracking_colour(ui, &moment) }
}

fn facts(snapshot: &Snapshot) -> Vec<String> {
    let scan = &snapshot.scan;
    let mut facts = vec![position(snapshot)];
    if let Some(playback) = playback(snapshot) {
        facts.push(playback);
    }
    let counts = [
        ("Skipped", scan.skipped),
        ("Dropped", snapshot.camera.as_ref().map_or(0, |camera| camera.dropped.load(Relaxed))),
        ("Loops", scan.outline.loops.len()),
        ("Parts not joined", scan.outline.other_fragments),
    ];
    for (name, count) in counts {
        if count > 0 {
            facts.push(format!("{name}: {count}"));
        }
    }
    match scan.effort {
        Effort::Full => {}
        Effort::Reduced => facts.push("To keep up: tracking at half size".into()),
        Effort::Least => facts.push("To keep up: tracking at half size, fusing every second frame".into()),
    }
    if scan.is_correcting {
        facts.push("Correcting the model…".into());
    }
    if let Some(tally) = snapshot.recording {
        facts.push(format!("Recording: {} frames", tally.written));
    }
    let used_mib = scan.device_memory.used_bytes >> 20;
    let budget_mib = scan.device_memory.budget_bytes >> 20;
    if budget_mib > 0 {
        facts.push(format!("Model memory: {used_mib} of {budget_mib} MiB"));
    }
    facts
}

fn position(snapshot: &Snapshot) -> String {
    let scan = &snapshot.scan;
    if scan.moment.is_none() && scan.frames > 0 {
        format!("{} frames", scan.frames)
    } else if let Some(count) = snapshot.frame_count {
        format!("Frame {} of {count}", scan.moment.map_or(0, |moment| moment.index + 1))
    } else {
        format!("Frame {}", scan.frames)
    }
}

fn playback(snapshot: &Snapshot) -> Option<String> {
    if snapshot.is_behind && snapshot.playback != Playback::Playing {
        return Some("Drawing the model…".into());
    }
    if snapshot.scan.is_review {
        return Some("Looking back: the model is not changed".into());
    }
    match snapshot.playback {
        Playback::Playing => Some(format!("{:.0} frames/s", snapshot.scan.frames_per_second)),
        Playback::Paused => Some("Paused".into()),
        Playback::Finished => Some("Finished".into()),
        Playback::Opening | Playback::Failed => None,
    }
}

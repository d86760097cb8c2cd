//! The status bar: tracking state, progress, frame rate and device.

use std::sync::atomic::Ordering::Relaxed;

use egui::{Align, Color32, Label, Layout, Sense, Ui, vec2};

use crate::Grade;
use crate::mapping::Outline;
use crate::pipeline::{Playback, Snapshot};

pub fn show(ui: &mut Ui, snapshot: &Snapshot) {
    let (scan, visuals) = (&snapshot.scan, ui.visuals());
    let (colour, state) = match (snapshot.playback, scan.grade) {
        (Playback::Failed, _) => (visuals.error_fg_color, "Stopped"),
        _ if snapshot.camera.as_ref().is_some_and(|camera| camera.away.load(Relaxed)) => {
            (visuals.warn_fg_color, "Waiting for the camera")
        }
        (Playback::Paused, None) if snapshot.camera.is_some() => {
            (Color32::GRAY, "Preview: press Start to scan")
        }
        (Playback::Opening | Playback::Playing, None) => (Color32::GRAY, "Starting"),
        (_, None) => (Color32::GRAY, "Ready"),
        (_, Some(Grade::Good)) if scan.fit.open_directions > 0 => {
            (visuals.warn_fg_color, "Tracking good, but this view has little shape")
        }
        (_, Some(Grade::Good)) => (Color32::from_rgb(90, 200, 120), "Tracking good"),
        (_, Some(Grade::Poor)) => (visuals.warn_fg_color, "Tracking poor: slow down"),
        (_, Some(Grade::Lost)) if scan.outline.path.is_empty() => {
            (visuals.warn_fg_color, "Waiting for depth")
        }
        (_, Some(Grade::Lost)) => (visuals.error_fg_color, "Tracking lost: go back to the view shown"),
    };
    ui.add_space(2.0);
    ui.horizontal(|ui| {
        let (dot, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
        ui.painter().circle_filled(dot.center(), 5.0, colour);
        let (agreement, residual_mm) = (100.0 * scan.fit.agreement, 1e3 * scan.fit.residual_m);
        ui.colored_label(colour, state)
            .on_hover_text(format!("{agreement:.0}% of the view fits the model, to {residual_mm:.1} mm"));

        let seen = scan.frames + scan.skipped;
        let mut facts = vec![
            snapshot.frame_count.map_or(format!("Frame {seen}"), |count| format!("Frame {seen} of {count}")),
        ];
        facts.extend((scan.skipped > 0).then(|| format!("{} skipped", scan.skipped)));
        let dropped = snapshot.camera.as_ref().map_or(0, |camera| camera.dropped.load(Relaxed));
        facts.extend((dropped > 0).then(|| format!("{dropped} dropped")));
        let Outline { loops, other_fragments, .. } = &*scan.outline;
        facts.extend((!loops.is_empty()).then(|| format!("Loops: {}", loops.len())));
        facts.extend((*other_fragments > 0).then(|| format!("Unjoined fragments: {other_fragments}")));
        facts.extend(scan.is_correcting.then(|| "Correcting the model…".into()));
        facts.extend(snapshot.recording.map(|tally| format!("Recording: {} frames", tally.written)));
        facts.extend(match snapshot.playback {
            _ if snapshot.working.is_some() => snapshot.working.map(String::from),
_ if snapshot.is_behind && snapshot.playback != Playback::Playing => Some("Drawing the model…".into()),
            Playback::Playing => Some(format!("{:.0} frames/s", scan.frames_per_second)),
            Playback::Paused => Some("Paused".into()),
            Playback::Finished => Some("Finished".into()),
            Playback::Opening | Playback::Failed => None,
        });
        facts.push(format!("{:.1} ms a frame", scan.frame_ms));
        for fact in facts {
            ui.separator();
            ui.label(fact);
        }
        let [used, budget, host, disk] = [scan.device_bytes[0], scan.device_bytes[2], scan.stored.memory_bytes as u64, scan.stored.disk_bytes].map(|bytes| bytes >> 20);
        ui.separator();
        ui.label(format!("Device {used} of {budget} MiB · host {host} · disk {disk}"))
            .on_hover_text("Voxels on the device against their budget; then kept frames and paged-out voxels, in memory and spilled");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(Label::new(&snapshot.device).truncate())
        });
    });
}

//! What the user should do now, in plain words.

use std::sync::atomic::Ordering::Relaxed;

use egui::Ui;

use crate::session::{Playback, Snapshot};
use crate::{Frame, Grade};

/// In radians a second: 3 degrees a frame, where colour starts to blur.
const FAST_TURN: f64 = 1.6;
/// Most depth cameras see nothing nearer than 0.2 to 0.5 m. Too near shows as a hole with a near rim.
const NEAR_M: f32 = 0.55;
/// Long enough to read.
const HOLD_S: f64 = 1.5;

/// From the middle of the image.
fn about_range(frame: &Frame) -> Option<&'static str> {
    let [width, height] = frame.depth.size();
    let grid = (5..15).flat_map(|y| (5..15).map(move |x| y * height / 20 * width + x * width / 20));
    let depths: Vec<f32> = grid.filter_map(|at| frame.depth_m(at)).collect();
    match (depths.len(), depths.iter().filter(|&&depth_m| depth_m < NEAR_M).count()) {
        (0..50, 3..) => Some("Too close: move back a little"),
        (0..5, _) => Some("No depth: too close, or too far away"),
        _ => None,
    }
}

pub fn of(snapshot: &Snapshot) -> Option<&'static str> {
    let scan = &snapshot.scan;
    if snapshot.camera.as_ref().is_some_and(|camera| camera.away.load(Relaxed)) {
        return Some("Plug the camera back in");
    }
    let is_scanning = snapshot.playback == Playback::Playing && !scan.is_review;
    let range =
        scan.input.as_ref().filter(|_| is_scanning || snapshot.camera.is_some()).and_then(about_range);
    range.or_else(|| match scan.moment.filter(|_| is_scanning)? {
        moment if moment.grade == Grade::Lost => {
            scan.way_back.as_ref().map(|_| "Lost: go back to the view shown")
        }
        moment if moment.grade == Grade::Poor || scan.turn_rate > FAST_TURN => Some("Slow down"),
        moment => (moment.fit.open_directions > 0).then_some("Point at something with more shape"),
    })
}

/// Keeps advice from flickering.
#[derive(Default)]
pub struct Held(Option<(&'static str, f64)>);

impl Held {
    pub fn update(&mut self, ui: &Ui, snapshot: &Snapshot) -> Option<&'static str> {
        let (now_s, fresh) = (ui.input(|input| input.time), of(snapshot));
        self.0.take_if(|(_, since_s)| now_s - *since_s > HOLD_S);
        self.0 = self.0.or(fresh.map(|advice| (advice, now_s)));
        let (advice, _) = self.0?;
        if fresh != Some(advice) {
            ui.ctx().request_repaint_after_secs(0.25);
        }
        Some(advice)
    }
}

#[cfg(test)]
mod tests;

//! What the user should do now, in plain words.

use std::sync::atomic::Ordering::Relaxed;

use egui::Ui;

use crate::session::{Playback, ScanState, Snapshot};
use crate::source::live::Kind;
use crate::{Frame, Grade};

/// Colour starts to blur at this rate of turn, in radians a second, which is 3 degrees a frame.
const FAST_TURN: f64 = 1.6;
/// Most depth cameras see nothing nearer than 0.2 to 0.5 m. Too near shows as a hole with a near rim.
const NEAR_M: f32 = 0.55;
/// Advice stays for this long, so that it can be read.
const HOLD_S: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tip {
    CheckBridge,
    PlugIn,
    TooClose,
    NoDepth,
    Lost,
    SlowDown,
    MoreShape,
}

impl Tip {
    pub fn text(self) -> &'static str {
        match self {
            Self::CheckBridge => "Check the bridge and the network",
            Self::PlugIn => "Plug the camera back in",
            Self::TooClose => "Too close: move back a little",
            Self::NoDepth => "No depth: too close, or too far away",
            Self::Lost => "Lost: go back to the view shown",
            Self::SlowDown => "Slow down",
            Self::MoreShape => "Point at something with more shape",
        }
    }
}

/// The advice on screen, which is held so that it does not flicker.
#[derive(Default)]
pub struct Advice {
    tip: Option<Tip>,
    since_s: f64,
}

impl Advice {
    pub fn update(&mut self, ui: &Ui, snapshot: &Snapshot) -> Option<Tip> {
        let now_s = ui.input(|input| input.time);
        let fresh = advice_for(snapshot);
        if self.tip.is_none() || now_s - self.since_s > HOLD_S {
            self.tip = fresh;
            self.since_s = now_s;
        }
        if self.tip != fresh {
            ui.ctx().request_repaint_after_secs(0.25);
        }
        self.tip
    }
}

fn advice_for(snapshot: &Snapshot) -> Option<Tip> {
    let scan = &snapshot.scan;
    if let Some(camera) = snapshot.camera.as_ref().filter(|camera| camera.away.load(Relaxed)) {
        let is_bridge = camera.attached.kind == Kind::Bridge;
        return Some(if is_bridge { Tip::CheckBridge } else { Tip::PlugIn });
    }
    let is_scanning = snapshot.playback == Playback::Playing && !scan.is_review;
    if (is_scanning || snapshot.camera.is_some())
        && let Some(advice) = scan.input.as_ref().and_then(about_range)
    {
        return Some(advice);
    }
    if is_scanning { about_tracking(scan) } else { None }
}

/// Judges the range from 100 samples in the middle of the image.
fn about_range(frame: &Frame) -> Option<Tip> {
    let [width, height] = frame.depth.size();
    let grid = (5..15).flat_map(|y| (5..15).map(move |x| y * height / 20 * width + x * width / 20));
    let depths_m: Vec<f32> = grid.filter_map(|index| frame.depth_m(index)).collect();
    let near = depths_m.iter().filter(|&&depth_m| depth_m < NEAR_M).count();
    if depths_m.len() < 50 && near >= 3 {
        Some(Tip::TooClose)
    } else if depths_m.len() < 5 {
        Some(Tip::NoDepth)
    } else {
        None
    }
}

fn about_tracking(scan: &ScanState) -> Option<Tip> {
    let moment = scan.moment?;
    if moment.grade == Grade::Lost {
        scan.way_back.is_some().then_some(Tip::Lost)
    } else if moment.grade == Grade::Poor || scan.turn_rate > FAST_TURN {
        Some(Tip::SlowDown)
    } else if moment.is_uncertain {
        Some(Tip::MoreShape)
    } else {
        None
    }
}

#[cfg(test)]
mod tests;

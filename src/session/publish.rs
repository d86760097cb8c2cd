//! Copying the state of a scan into the snapshot.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::Duration;

use super::open_scan::OpenScan;
use super::scans::Scans;
use super::snapshot::{ScanState, Severity, Snapshot};
use crate::Frame;

const NEW_FRAGMENT: &str = "This place is new, so a fragment of its own was started. What you scanned before is \
                            kept, and joins it when they overlap";

/// The source, the settings and the state of the scan on screen. `reviewed` is the frame that the user has gone
/// back to, if any.
pub fn scans(snapshot: &mut Snapshot, scans: &Scans, reviewed: Option<usize>) {
    let scan = &scans.current;
    snapshot.device = scan.scanner.gpu().device.name.clone();
    snapshot.config = Some(Arc::new(scan.scanner.config().clone()));
    snapshot.source_name = scan.origin.name.clone();
    snapshot.frame_count = scan.source.frame_count();
    snapshot.camera = scan.source.camera().cloned();
    snapshot.can_undo = scans.can_undo();
    snapshot.hides_unsaved = scans.hides_unsaved();
    scan_state(&mut snapshot.scan, scan, reviewed);
}

pub fn scan_state(state: &mut ScanState, scan: &OpenScan, reviewed: Option<usize>) {
    state.is_unsaved = scan.is_unsaved;
    state.history = scan.history().clone();
    state.moment = scan.moment(reviewed);
    state.is_review = reviewed.is_some();
    state.world_from_camera = scan.pose_at(reviewed);

    let scanner = &scan.scanner;
    state.frames = scanner.frames();
    state.has_recipe = !scanner.recipe().steps.is_empty();
    state.voxel_m = Some(scanner.voxel_m());
    state.is_correcting = scanner.is_correcting();
    state.stored = scanner.stored();
    state.turn_rate = scanner.odometry().turn_rate();
    state.effort = scanner.odometry().effort();
    state.device_memory = scanner.model().device_memory();
    state.object = scanner.model().object();
    state.outline = Arc::new(scanner.map().outline());
    let given_path = scanner.given_path();
    state.given_path =
        Arc::new(given_path.iter().map(|pose| pose.translation.vector.cast().into()).collect());
}

/// The state after `frame` was scanned, with a message if it started a fragment or joined two.
pub fn scanned_frame(snapshot: &mut Snapshot, scan: &OpenScan, frame: Frame, way_back: Option<Frame>) {
    let state = &mut snapshot.scan;
    state.input = Some(frame);
    state.moving = scan.scanner.odometry().moving().cloned();
    state.way_back = way_back;
    let fragments_before = state.outline.other_fragments;
    scan_state(state, scan, None);
    match state.outline.other_fragments.cmp(&fragments_before) {
        Ordering::Greater => snapshot.tell(Severity::Warning, NEW_FRAGMENT.into()),
        Ordering::Less => snapshot.tell(Severity::Note, "Two fragments overlapped, and are joined".into()),
        Ordering::Equal => {}
    }
}

/// A running mean that starts from the first value.
fn smoothed(old: f32, new: f32) -> f32 {
    if old > 0.0 { 0.9 * old + 0.1 * new } else { new }
}

/// Takes a frame's time, and the `interval` since the frame before, into the rates that are shown.
pub fn rates(state: &mut ScanState, frame_ms: f32, interval: Option<Duration>) {
    state.frame_ms = smoothed(state.frame_ms, frame_ms);
    if let Some(interval) = interval {
        let before_s = if state.frames_per_second > 0.0 { 1.0 / state.frames_per_second } else { 0.0 };
        state.frames_per_second = 1.0 / smoothed(before_s, interval.as_secs_f32());
    }
}

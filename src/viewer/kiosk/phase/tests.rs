use std::path::Path;

use super::*;
use crate::Config;
use crate::session::Origin;

/// Returns a station that looks ready. It never starts a pipeline.
fn ready_station() -> Station {
    let mut station = Station::new(Origin::named(Path::new("demo"), None), Config::default());
    station.snapshot.playback = Playback::Paused;
    station
}

fn after(phase: Phase, elapsed_s: f64, visitors: &Station) -> Situation<'_> {
    Situation {
        phase,
        elapsed_s,
        settings: &visitors.config().settings.kiosk,
        visitors,
        sitter: None,
        needs_scanner: true,
        packed_s: Some(elapsed_s),
    }
}

#[test]
fn a_second_press_does_not_skip_the_showcase() {
    let visitors = ready_station();
    assert_eq!(after(Phase::Showcase, 1.0, &visitors).next_phase(true), None);
    assert_eq!(after(Phase::Showcase, 2.5, &visitors).next_phase(true), Some(Phase::Countdown));
}

#[test]
fn a_scan_does_not_start_until_the_last_visitors_model_is_cleared() {
    let mut visitors = ready_station();
    let over_s = visitors.config().settings.kiosk.countdown_s + 1.0;
    assert_eq!(after(Phase::Countdown, over_s, &visitors).next_phase(false), Some(Phase::Scan));
    visitors.snapshot.scan.frames = 1;
    assert_eq!(after(Phase::Countdown, over_s, &visitors).next_phase(false), None);
    assert_eq!(
        after(Phase::Countdown, over_s + MAX_WAIT_S, &visitors).next_phase(false),
        Some(Phase::Attract)
    );
}

#[test]
fn the_showcase_waits_for_the_link_and_then_shows_it_for_its_whole_time() {
    let visitors = ready_station();
    let next = |packed_s, is_pressed| {
        Situation { packed_s, ..after(Phase::Showcase, 40.0, &visitors) }.next_phase(is_pressed)
    };
    assert_eq!(next(None, true), None);
    assert_eq!(next(Some(14.0), false), None);
    assert_eq!(next(Some(15.0), false), Some(Phase::Attract));
}

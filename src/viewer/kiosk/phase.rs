//! The phases of the kiosk's cycle, and when one gives way to the next.

use super::sitter::Sitter;
use super::station::Station;
use crate::config::KioskSettings;
use crate::session::Playback;
use crate::stand::seat::Hint;

/// The showcase ignores keys for this long, so that a key that is pressed twice does not skip the result.
const MIN_SHOWCASE_S: f64 = 2.0;
/// Clearing or finishing a model takes seconds. Much longer means that something is wrong.
const MAX_WAIT_S: f64 = 180.0;
/// The countdown starts when a sitter has been still for this long.
pub const STILL_S: f64 = 1.5;
/// The outline waits for at least this long for someone to sit, and at most this long for them to sit well.
const SEATING_S: [f64; 2] = [6.0, 30.0];
/// These are the limits of a scan where `kiosk.scan_s` is 0.
const USUAL_SCAN_S: f64 = 20.0;
const PORTRAIT_SCAN_S: f64 = 60.0;
/// A sitter who has not turned for this long has stopped. With less of the ring than this share, nothing is made.
const MAX_IDLE_S: f64 = 10.0;
const LEAST_TURN_SHARE: f32 = 0.15;
const START_OVER_S: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Attract,
    /// A sitter is guided into the outline.
    Seating,
    Countdown,
    Scan,
    /// The sitter walked off, or never turned.
    StartOver,
    Finishing,
    Showcase,
}

/// Where the cycle stands in one frame.
pub struct Situation<'a> {
    pub phase: Phase,
    /// The time since the phase began.
    pub elapsed_s: f64,
    pub settings: &'a KioskSettings,
    pub visitors: &'a Station,
    /// There is one only where visitors scan themselves.
    pub sitter: Option<&'a Sitter>,
    /// The time since the visitor's files were made, which is `None` until they are.
    pub packed_s: Option<f64>,
    pub needs_scanner: bool,
}

impl Situation<'_> {
    /// Returns the phase to enter, if this one is over. `is_pressed` says that a key or a button was just pressed.
    pub fn next_phase(&self, is_pressed: bool) -> Option<Phase> {
        let &Self { phase, elapsed_s, settings, visitors, .. } = self;
        let scan = &visitors.snapshot.scan;
        let is_ready = visitors.is_ready();
        if phase != Phase::Attract && self.needs_scanner && !visitors.snapshot.is_alive() {
            return Some(Phase::Attract);
        }
        match phase {
            Phase::Attract if !is_ready => None,
            Phase::Attract if is_pressed => Some(self.first_phase()),
            Phase::Attract => self.start_by_itself(),
            Phase::Seating | Phase::Countdown if !is_ready => Some(Phase::Attract),
            // The key is for whoever does not fit the outline.
            Phase::Seating if is_pressed => Some(Phase::Countdown),
            Phase::Seating => self.after_seating(),
            Phase::Countdown | Phase::Scan if self.sitter.is_some_and(Sitter::has_walked_off) => {
                Some(Phase::StartOver)
            }
            Phase::Countdown if elapsed_s > settings.countdown_s + MAX_WAIT_S => Some(Phase::Attract),
            Phase::Countdown => {
                (elapsed_s >= settings.countdown_s && scan.frames == 0).then_some(Phase::Scan)
            }
            Phase::Scan => self.after_scan(),
            Phase::StartOver => (elapsed_s >= START_OVER_S).then_some(Phase::Attract),
            Phase::Finishing => match &scan.keepsake {
                Some(keepsake) if keepsake.surface.triangles().is_empty() => Some(Phase::Attract),
                Some(_) if scan.is_preview() => Some(Phase::Showcase),
                _ => (elapsed_s > MAX_WAIT_S).then_some(Phase::Attract),
            },
            Phase::Showcase => match self.packed_s {
                None => (elapsed_s > MAX_WAIT_S).then_some(Phase::Attract),
                Some(shown_s) if is_pressed && is_ready && shown_s > MIN_SHOWCASE_S => {
                    Some(self.first_phase())
                }
                Some(shown_s) => (shown_s >= settings.showcase_s).then_some(Phase::Attract),
            },
        }
    }

    /// A recording cannot follow a hint, so only a camera's sitter is waited for.
    fn needs_guiding(&self) -> bool {
        self.visitors.snapshot.camera.is_some() && self.sitter.is_some_and(|sitter| sitter.hint != Hint::Good)
    }

    fn first_phase(&self) -> Phase {
        if self.needs_guiding() { Phase::Seating } else { Phase::Countdown }
    }

    fn start_by_itself(&self) -> Option<Phase> {
        let has_sat_down = |sitter: &Sitter| {
            sitter.is_new
                && (sitter.hint == Hint::Good || (sitter.hint != Hint::Empty && self.needs_guiding()))
        };
        if self.settings.auto_start && self.sitter.is_some_and(has_sat_down) {
            return Some(Phase::Seating);
        }
        let is_due = self.settings.attract_s > 0.0 && self.elapsed_s >= self.settings.attract_s;
        (is_due && !self.needs_guiding()).then_some(Phase::Countdown)
    }

    fn after_seating(&self) -> Option<Phase> {
        let sitter = self.sitter?;
        let [least_s, most_s] = SEATING_S;
        if sitter.still_s().min(self.elapsed_s) >= STILL_S {
            return Some(Phase::Countdown);
        }
        (self.elapsed_s > if sitter.hint == Hint::Empty { least_s } else { most_s }).then_some(Phase::Attract)
    }

    /// The longest that a scan lasts.
    pub fn scan_s(&self) -> f64 {
        let usual_s = if self.sitter.is_some() { PORTRAIT_SCAN_S } else { USUAL_SCAN_S };
        if self.settings.scan_s > 0.0 { self.settings.scan_s } else { usual_s }
    }

    fn after_scan(&self) -> Option<Phase> {
        let snapshot = &self.visitors.snapshot;
        // What was scanned before a cable was pulled is still shown.
        let mut is_over = self.elapsed_s >= self.scan_s()
            || !self.visitors.is_ready()
            || snapshot.playback == Playback::Finished;
        if let Some(sitter) = self.sitter {
            let has_stopped = self.visitors.snapshot.camera.is_some() && sitter.idle_s() > MAX_IDLE_S;
            let never_turned = has_stopped && sitter.best_share < LEAST_TURN_SHARE;
            is_over |= sitter.turn.share() >= 1.0 || has_stopped;
            if sitter.is_away() {
                // It is not known yet whether the sitter has left, unless no more frames will come to tell.
                let has_ended = !self.visitors.is_ready() || snapshot.playback == Playback::Finished;
                return has_ended.then_some(Phase::StartOver);
            }
            if never_turned {
                return Some(Phase::StartOver);
            }
        }
        let next = if snapshot.scan.outline.path.is_empty() { Phase::Attract } else { Phase::Finishing };
        is_over.then_some(next)
    }
}

#[cfg(test)]
mod tests;

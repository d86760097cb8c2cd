//! The phases of the kiosk's cycle, and when one gives way to the next.

use super::station::Station;
use crate::config::KioskSettings;
use crate::session::Playback;

/// The showcase ignores keys for this long, so that a key that is pressed twice does not skip the result.
const MIN_SHOWCASE_S: f64 = 2.0;
/// Clearing or finishing a model takes a second or two. Much longer means that something is wrong.
const MAX_WAIT_S: f64 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Attract,
    Countdown,
    Scan,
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
}

impl Situation<'_> {
    /// Returns the phase to enter, if this one is over. `is_pressed` says that a key or a button was just pressed.
    pub fn next_phase(&self, is_pressed: bool) -> Option<Phase> {
        let &Self { phase, elapsed_s, settings, visitors } = self;
        let snapshot = &visitors.snapshot;
        let scan = &snapshot.scan;
        let is_ready = visitors.is_ready();
        if phase != Phase::Attract && !snapshot.is_alive() {
            return Some(Phase::Attract);
        }
        match phase {
            Phase::Attract => {
                let is_due = settings.attract_s > 0.0 && elapsed_s >= settings.attract_s;
                (is_ready && (is_pressed || is_due)).then_some(Phase::Countdown)
            }
            Phase::Countdown if !is_ready || elapsed_s > settings.countdown_s + MAX_WAIT_S => {
                Some(Phase::Attract)
            }
            Phase::Countdown => {
                (elapsed_s >= settings.countdown_s && scan.frames == 0).then_some(Phase::Scan)
            }
            Phase::Scan
                if elapsed_s < settings.scan_s && is_ready && snapshot.playback != Playback::Finished =>
            {
                None
            }
            Phase::Scan if scan.outline.path.is_empty() => Some(Phase::Attract),
            // What was scanned before a cable was pulled is still shown.
            Phase::Scan => Some(Phase::Finishing),
            Phase::Finishing if !scan.is_preview() => (elapsed_s > MAX_WAIT_S).then_some(Phase::Attract),
            Phase::Finishing if scan.parts.is_empty() => Some(Phase::Attract),
            Phase::Finishing => Some(Phase::Showcase),
            Phase::Showcase if is_pressed && is_ready && elapsed_s > MIN_SHOWCASE_S => Some(Phase::Countdown),
            Phase::Showcase => (elapsed_s >= settings.showcase_s).then_some(Phase::Attract),
        }
    }
}

#[cfg(test)]
mod tests;

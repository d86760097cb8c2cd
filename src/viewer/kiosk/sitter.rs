//! Following one sitter through a turn at the kiosk: sitting down, holding still, turning, and leaving.

use crate::config::ObjectSettings;
use crate::session::ScanState;
use crate::stand::seat::{Hint, Seat, best_distance_m};
use crate::stand::turn::Turn;

/// A hint counts once it has lasted this long, so that neither noise nor a passer-by changes it.
const SETTLING_S: f64 = 0.4;
/// A sitter has walked off after being out of the seat for this long.
const GONE_S: f64 = 1.0;
/// Whoever is too near or to the side for this long is standing, not leaning.
const STANDING_S: f64 = 3.0;
/// The ring must grow by this share to count as growing.
const PROGRESS_SHARE: f32 = 0.02;

/// The times are on egui's clock.
#[derive(Clone, Default)]
pub struct Sitter {
    pub best_m: f32,
    pub hint: Hint,
    pub turn: Turn,
    /// The seat has changed since the last visitor was let go, so whoever is there now is new.
    pub is_new: bool,
    /// The most of the ring that any one fragment of the scan has had.
    pub best_share: f32,
    /// The next change of the hint makes the sitter a new one.
    awaits_change: bool,
    now_s: f64,
    seat: Seat,
    hint_since_s: f64,
    /// The seat as it was when the sitter last moved.
    rest: Seat,
    rest_since_s: f64,
    /// Where the chest was when the turn began, and since when it has not been there.
    start_m: Option<f32>,
    away_since_s: Option<f64>,
    progress: f32,
    progress_since_s: f64,
}

impl Sitter {
    pub fn new(object: &ObjectSettings) -> Self {
        Self { best_m: best_distance_m(object), is_new: true, ..Self::default() }
    }

    pub fn watch(&mut self, scan: &ScanState, now_s: f64) {
        self.now_s = now_s;
        // There is no frame for a moment after a scan is cleared.
        if let Some(frame) = &scan.input {
            self.see(Seat::in_view(frame, self.best_m));
        }
        self.turn = scan
            .object
            .map_or_else(Turn::default, |object| Turn::of(&scan.outline.path, &object.centre.cast()));
        self.best_share = self.best_share.max(self.turn.share());
        // The ring starts again with a new fragment, which is no sign that the sitter has stopped.
        if (self.turn.share() - self.progress).abs() > PROGRESS_SHARE {
            self.progress = self.turn.share();
            self.progress_since_s = now_s;
        }
    }

    fn see(&mut self, seat: Seat) {
        if seat.hint != self.seat.hint {
            self.hint_since_s = self.now_s;
        }
        if seat.hint != self.hint && self.now_s - self.hint_since_s >= SETTLING_S {
            self.is_new |= matches!(self.hint, Hint::Empty | Hint::Closer) || self.awaits_change;
            self.awaits_change = false;
            self.hint = seat.hint;
        }
        // A sitter who leans forward for a moment is the same one. Someone who stood at the screen may have hidden the next.
        if matches!(self.hint, Hint::Further | Hint::Middle) && self.now_s - self.hint_since_s > STANDING_S {
            self.awaits_change = true;
        }
        if seat.has_moved_since(&self.rest) {
            self.rest = seat.clone();
            self.rest_since_s = self.now_s;
        }
        let is_away = self.start_m.is_some_and(|start_m| seat.is_left_by(start_m));
        self.away_since_s = if is_away { self.away_since_s.or(Some(self.now_s)) } else { None };
        self.seat = seat;
    }

    /// A sitter who is in place must now stay there. One who has just pressed a key may still be on the way.
    pub fn count_down(&mut self) {
        self.start_m = self.seat.chest_m.filter(|_| self.hint == Hint::Good);
    }

    /// Nobody sat well. The outline comes back when something changes.
    pub fn give_up(&mut self) {
        self.is_new = false;
        self.awaits_change = true;
    }

    /// From now on, whoever is in the seat must stay there.
    pub fn begin(&mut self) {
        self.start_m = self.start_m.or(self.seat.chest_m);
        self.is_new = false;
        self.best_share = 0.0;
        self.progress = 0.0;
        self.progress_since_s = self.now_s;
    }

    /// Whoever is in the seat has had their turn.
    pub fn let_go(&mut self) {
        self.end_turn();
        self.is_new = false;
    }

    pub fn end_turn(&mut self) {
        self.start_m = None;
        self.away_since_s = None;
    }

    /// How long the sitter has been still in the right place.
    pub fn still_s(&self) -> f64 {
        if self.hint == Hint::Good && self.rest.hint == Hint::Good {
            self.now_s - self.rest_since_s
        } else {
            0.0
        }
    }

    pub fn is_away(&self) -> bool {
        self.away_since_s.is_some()
    }

    pub fn has_walked_off(&self) -> bool {
        self.away_since_s.is_some_and(|since_s| self.now_s - since_s >= GONE_S)
    }

    /// How long the ring has not grown.
    pub fn idle_s(&self) -> f64 {
        self.now_s - self.progress_since_s
    }
}

//! The PIN that guards the operator's screen. It keeps visitors' fingers out, and is no defence of the machine.

/// After this many wrong tries in a row, none is heard for this long.
const TRIES: usize = 3;
const WAIT_S: f64 = 30.0;

#[derive(Default)]
pub struct Lock {
    wrong_tries: usize,
    barred_until_s: f64,
}

impl Lock {
    /// How long until the next try is heard.
    pub fn wait_s(&self, now_s: f64) -> f64 {
        (self.barred_until_s - now_s).max(0.0)
    }

    pub fn opens(&mut self, typed: &str, pin: &str, now_s: f64) -> bool {
        if self.wait_s(now_s) > 0.0 {
            return false;
        }
        let is_right = typed.trim() == pin.trim();
        self.wrong_tries = if is_right { 0 } else { self.wrong_tries + 1 };
        if self.wrong_tries >= TRIES {
            self.barred_until_s = now_s + WAIT_S;
        }
        is_right
    }
}

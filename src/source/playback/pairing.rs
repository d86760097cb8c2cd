//! Finding the colour image that goes with a depth image.

/// The automatic limit on the time between a depth image and its colour image is at least this.
const MIN_AUTOMATIC_GAP_S: f64 = 0.025;
/// The automatic limit is at most this. The camera's motion over the gap is made up for, but only as well as it
/// is predicted.
const MAX_AUTOMATIC_GAP_S: f64 = 0.125;

/// Returns the limit for a colour stream of `rate_hz`. It lets any two streams pair, but not across a missing
/// image.
pub fn automatic_gap_s(rate_hz: Option<f64>) -> f64 {
    match rate_hz {
        Some(rate_hz) => (0.75 / rate_hz).clamp(MIN_AUTOMATIC_GAP_S, MAX_AUTOMATIC_GAP_S),
        None => MAX_AUTOMATIC_GAP_S,
    }
}

/// Returns the index of the stamp nearest to `stamp_s` among `count` that ascend. Stamps may be costly to read,
/// so it walks there from the index `guess`.
pub fn nearest(count: usize, stamp_of: impl Fn(usize) -> f64, stamp_s: f64, guess: usize) -> Option<usize> {
    let last = count.checked_sub(1)?;
    let gap = |index: usize| (stamp_of(index) - stamp_s).abs();
    let mut at = guess.min(last);
    while stamp_of(at) > stamp_s && at > 0 && gap(at - 1) <= gap(at) {
        at -= 1;
    }
    while stamp_of(at) < stamp_s && at < last && (gap(at + 1) < gap(at) || stamp_of(at + 1) == stamp_of(at)) {
        at += 1;
    }
    Some(at)
}

#[cfg(test)]
mod tests;

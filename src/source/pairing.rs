//! Finding the colour image that goes with a depth image.

/// The least and the most that the automatic limit on the gap can be. The camera's motion over the gap is made
/// up for, but only as well as it is predicted.
const AUTOMATIC_GAP_S: [f64; 2] = [0.025, 0.125];

/// The limit for a colour stream of `rate_hz`. It lets any two streams pair, but not across a missing image.
pub fn automatic_gap_s(rate_hz: Option<f64>) -> f64 {
    rate_hz
        .map_or(AUTOMATIC_GAP_S[1], |rate_hz| (0.75 / rate_hz).clamp(AUTOMATIC_GAP_S[0], AUTOMATIC_GAP_S[1]))
}

/// The index of the stamp nearest to `stamp_s` among `count` that ascend. Stamps may be costly to read, so it
/// walks there from the guess `start`.
pub fn nearest(count: usize, stamp_of: impl Fn(usize) -> f64, stamp_s: f64, start: usize) -> Option<usize> {
    let mut at = start.min(count.checked_sub(1)?);
    let gap = |index: usize| (stamp_of(index) - stamp_s).abs();
    while stamp_of(at) > stamp_s && at > 0 && gap(at - 1) <= gap(at) {
        at -= 1;
    }
    while stamp_of(at) < stamp_s
        && at + 1 < count
        && (gap(at + 1) < gap(at) || stamp_of(at + 1) == stamp_of(at))
    {
        at += 1;
    }
    Some(at)
}

#[cfg(test)]
mod tests;

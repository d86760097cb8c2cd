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
mod tests {
    use super::*;

    #[test]
    fn walking_from_any_guess_equals_a_search_of_every_stamp() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..3000 {
            // Coarse, so that some are equal.
            let mut stamps: Vec<f64> =
                (0..random.usize(0..12)).map(|_| f64::from(random.u8(..20)) / 20.0).collect();
            stamps.sort_by(f64::total_cmp);
            let stamp = random.f64() * 1.4 - 0.2;
            let best = stamps.iter().copied().min_by(|a, b| (a - stamp).abs().total_cmp(&(b - stamp).abs()));
            assert_eq!(
                nearest(stamps.len(), |index| stamps[index], stamp, random.usize(..14))
                    .map(|index| stamps[index]),
                best
            );
        }
    }
}

//! Choosing among the sizes and rates that a camera offers.

/// What the D400's stereo matcher is tuned for, and about what a scanner can use.
const IDEAL_DEPTH_PIXELS: f64 = 848.0 * 480.0;
const IDEAL_COLOUR_PIXELS: f64 = 960.0 * 540.0;
const IDEAL_RATE_HZ: usize = 30;
/// What USB 2 carries in practice. Both streams take two bytes a pixel on the wire.
const USB2_BYTES_PER_S: usize = 30_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    pub size: [usize; 2],
    pub rate_hz: usize,
}

impl Mode {
    fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// In octaves of area.
    fn distance_from(&self, pixels: f64) -> f64 {
        (self.pixels() as f64 / pixels).log2().abs()
    }
}

/// Pairs of a depth mode and a colour mode at the same rate, best first. Those with no colour come last.
pub fn ranked(depth: &[Mode], colour: &[Mode], is_usb2: bool) -> Vec<(Mode, Option<Mode>)> {
    let with_partners = |depth: &Mode| {
        let (depth, partners) = (*depth, colour.iter().copied().map(Some).chain([None]));
        partners
            .filter(move |colour| colour.is_none_or(|colour| colour.rate_hz == depth.rate_hz))
            .map(move |colour| (depth, colour))
    };
    let cost = |(depth, colour): &(Mode, Option<Mode>)| {
        let bytes_per_s = 2 * (depth.pixels() + colour.map_or(0, |colour| colour.pixels())) * depth.rate_hz;
        // Tracking needs the rate more than the size; a higher rate only shortens the exposure.
        let rate = (depth.rate_hz as f64 / IDEAL_RATE_HZ as f64).log2();
        let sizes = depth.distance_from(IDEAL_DEPTH_PIXELS)
            + colour.map_or(0.0, |colour| 0.2 * colour.distance_from(IDEAL_COLOUR_PIXELS));
        (
            is_usb2 && bytes_per_s > USB2_BYTES_PER_S,
            colour.is_none(),
            ((sizes + rate.max(-3.0 * rate)) * 1e3) as u64,
        )
    };
    let mut pairs: Vec<_> = depth.iter().flat_map(with_partners).collect();
    pairs.sort_by_key(cost);
    pairs
}

#[cfg(test)]
mod tests;

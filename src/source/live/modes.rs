//! Choosing among the sizes and rates that a camera offers.

/// The D400's stereo matcher is tuned for this size, which is also about what a scanner can use.
const IDEAL_DEPTH_PIXELS: f64 = 848.0 * 480.0;
const IDEAL_COLOUR_PIXELS: f64 = 960.0 * 540.0;
const IDEAL_RATE_HZ: usize = 30;
/// Both streams take this many bytes a pixel on the wire.
const BYTES_PER_PIXEL: usize = 2;
/// USB 2 carries this much in practice.
const USB2_BYTES_PER_S: usize = 30_000_000;

/// What restricts the pairs of modes that a camera can stream.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// Its images go uncompressed through USB 2.
    pub is_on_usb2: bool,
    /// One sensor makes both images, as on a D405.
    pub needs_equal_sizes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    pub size: [usize; 2],
    pub rate_hz: usize,
}

impl Mode {
    fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// How far the mode's area is from `pixels`, in octaves.
    fn distance_from(&self, pixels: f64) -> f64 {
        (self.pixels() as f64 / pixels).log2().abs()
    }
}

/// A depth mode, and perhaps a colour mode at the same rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModePair {
    pub depth: Mode,
    pub colour: Option<Mode>,
}

/// What counts against a pair of modes. Each field outweighs all those after it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    overloads_cable: bool,
    lacks_colour: bool,
    /// This is in thousandths of an octave.
    distance_from_ideal: u64,
}

impl ModePair {
    fn cost(&self, limits: Limits) -> Cost {
        let Self { depth, colour } = self;
        let pixels = depth.pixels() + colour.map_or(0, |colour| colour.pixels());
        let size_distance = depth.distance_from(IDEAL_DEPTH_PIXELS)
            + colour.map_or(0.0, |colour| 0.2 * colour.distance_from(IDEAL_COLOUR_PIXELS));
        // Tracking needs the rate more than the size, but a higher rate only shortens the exposure.
        let octaves_faster = (depth.rate_hz as f64 / IDEAL_RATE_HZ as f64).log2();
        let rate_distance = octaves_faster.max(-3.0 * octaves_faster);
        Cost {
            overloads_cable: limits.is_on_usb2 && BYTES_PER_PIXEL * pixels * depth.rate_hz > USB2_BYTES_PER_S,
            lacks_colour: colour.is_none(),
            distance_from_ideal: ((size_distance + rate_distance) * 1e3) as u64,
        }
    }
}

/// Every pair that can be made of the modes, with the best first.
pub fn ranked(depth_modes: &[Mode], colour_modes: &[Mode], limits: Limits) -> Vec<ModePair> {
    let mut pairs = Vec::new();
    for &depth in depth_modes {
        for &colour in colour_modes {
            if colour.rate_hz == depth.rate_hz && (colour.size == depth.size || !limits.needs_equal_sizes) {
                pairs.push(ModePair { depth, colour: Some(colour) });
            }
        }
        pairs.push(ModePair { depth, colour: None });
    }
    pairs.sort_by_key(|pair| pair.cost(limits));
    pairs
}

#[cfg(test)]
mod tests;

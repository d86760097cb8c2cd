//! Pairing depth and colour whose stamps disagree with the order in which they arrived.
//!
//! Either one stream is slow to arrive and the stamps are right, or the two have different clocks and the order of
//! arrival is right. The times cannot tell which, but the images can: their edges meet under the right pairing.

use super::fitting::Remarks;
use super::reader::FrameReader;
use super::registration;
use crate::Frame;

/// A smaller disagreement is under two frames, and is ordinary.
const MIN_CHECKED_OFFSET_S: f64 = 0.05;
/// One stream often arrives up to this much later than the other.
const USUAL_DELAY_S: f64 = 0.25;
/// A delay longer than this is less likely than a second clock.
const MAX_LIKELY_DELAY_S: f64 = 0.5;
/// A pairing is clearly the right one if its edges agree by this much more, in standard deviations.
const CLEAR_LEAD: f32 = 0.2;

/// Chooses how `reader` pairs, given that colour's stamps are `offset_s` ahead of those of the depth that arrived
/// with it. `by_stamps` is its sample so far; the result is its sample under the chosen pairing.
pub fn reconcile(
    reader: &mut FrameReader,
    offset_s: f64,
    by_stamps: Vec<Frame>,
    remarks: &mut Remarks,
) -> Vec<Frame> {
    let Some(camera) = reader.calibration().colour else { return by_stamps };
    if offset_s.abs() < MIN_CHECKED_OFFSET_S {
        return by_stamps;
    }
    reader.set_colour_offset_s(offset_s);
    let by_arrival = reader.sample();
    // Both are scored on the same frames. Without enough outlines in those, neither leads.
    let both = by_stamps.iter().zip(&by_arrival).filter(|(a, b)| a.colour.is_some() && b.colour.is_some());
    let (stamped, arrived): (Vec<Frame>, Vec<Frame>) = both.map(|(a, b)| (a.clone(), b.clone())).unzip();
    let arrivals_lead = registration::agreement(&arrived, &camera)
        .zip(registration::agreement(&stamped, &camera))
        .map_or(0.0, |(arrived, stamped)| arrived - stamped);

    let is_clear = arrivals_lead.abs() > CLEAR_LEAD;
    let uses_arrival = if is_clear { arrivals_lead > 0.0 } else { offset_s.abs() > MAX_LIKELY_DELAY_S };
    let fact = format!(
        "colour is stamped {:.2} s {} than the depth that was recorded with it",
        offset_s.abs(),
        if offset_s > 0.0 { "later" } else { "earlier" }
    );
    let pairing = if uses_arrival { "in the order of recording" } else { "by their stamps" };
    if is_clear && uses_arrival {
        remarks.notes.push(format!("{fact}; they are paired {pairing}, under which their edges meet"));
    } else if !is_clear && offset_s.abs() > USUAL_DELAY_S {
        remarks.warnings.push(format!(
            "{fact}, and the images do not show which is right. They are paired {pairing}; if the model's colour \
             is smeared, use --depth-only"
        ));
    }
    if uses_arrival {
        return by_arrival;
    }
    reader.set_colour_offset_s(0.0);
    by_stamps
}

#[cfg(test)]
mod tests;

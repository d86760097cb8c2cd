//! Telling whose view a PrimeSense's depth is in.
//!
//! OpenNI states the infrared camera's field of view, even for depth that it has moved into the colour camera's. Taken
//! at its word, that makes a model 8% too narrow.

use std::ops::Range;

use crate::geometry::{Depth, Intrinsics};
use crate::source::contents::Known;

/// As shares of the image's width, these are the focal lengths of the infrared cameras and the usual one of the colour
/// cameras.
const INFRARED_FOCAL: Range<f64> = 560.0 / 640.0..595.0 / 640.0;
const COLOUR_FOCAL: f64 = 525.0 / 640.0;
/// The colour camera sees wider, so depth that was moved into its view has empty margins. In TUM's recordings they take
/// 4 to 7% of the rows and of the columns, where unregistered depth lacks no row and 1.3% of the columns.
const REGISTERED_MARGINS: Range<f64> = 0.03..0.15;
/// A row or a column is empty if it has depth in less than this share of its pixels.
const MAX_STRAY_SHARE: f64 = 0.02;

/// `is_registered` is what the file says, if it does. `sample` is read only if it does not.
pub fn true_camera(
    stated: Intrinsics,
    is_registered: Option<bool>,
    sample: impl Iterator<Item = Depth>,
) -> Known<Intrinsics> {
    if !INFRARED_FOCAL.contains(&(stated.fx / stated.width as f64)) || stated.check().is_err() {
        return Known::stated(stated);
    }
    let scale = COLOUR_FOCAL * stated.width as f64 / stated.fx;
    let colour = Intrinsics { fx: stated.fx * scale, fy: stated.fy * scale, ..stated };
    let Intrinsics { fx, fy, cx, cy, .. } = colour;
    match is_registered.or_else(|| margins_tell(stated.size(), sample)) {
        Some(false) => Known::stated(stated),
        Some(true) => Known::assumed(
            colour,
            format!(
                "its depth was registered to colour, but it states the infrared camera's focal length of {:.0} pixels, so \
                 the colour camera's usual {fx:.0} is used; --intrinsics sets another",
                stated.fx
            ),
        ),
        None => Known::assumed(
            stated,
            format!(
                "it does not show whether its depth was registered to colour. If it was, give --intrinsics \
                 {fx:.0},{fy:.0},{cx},{cy}, or the model is {:.0}% too narrow",
                100.0 * (1.0 - scale)
            ),
        ),
    }
}

/// Whether the depth is registered, unless the scene itself leaves the margins empty.
fn margins_tell([width, height]: [usize; 2], sample: impl Iterator<Item = Depth>) -> Option<bool> {
    let mut columns = vec![0; width];
    let mut rows = vec![0; height];
    let mut frames = 0;
    for depth in sample.filter(|depth| depth.size() == [width, height]) {
        let Depth::Units(image) = depth else { continue };
        frames += 1;
        for (at, _) in image.pixels.iter().enumerate().filter(|(_, units)| **units != 0) {
            columns[at % width] += 1;
            rows[at / width] += 1;
        }
    }
    let margins = [margin_share(&columns, frames * height), margin_share(&rows, frames * width)];
    if margins.iter().any(|&share| share < REGISTERED_MARGINS.start) {
        Some(false)
    } else if margins.iter().all(|share| REGISTERED_MARGINS.contains(share)) {
        Some(true)
    } else {
        None
    }
}

/// The share of the lines that are empty at the two ends. Each count is out of `pixels`.
fn margin_share(counts: &[usize], pixels: usize) -> f64 {
    let is_empty = |count: &&usize| **count as f64 <= MAX_STRAY_SHARE * pixels as f64;
    let empty = counts.iter().take_while(is_empty).count() + counts.iter().rev().take_while(is_empty).count();
    empty as f64 / counts.len() as f64
}

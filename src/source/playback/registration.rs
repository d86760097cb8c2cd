//! Finding the colour camera of a recording that does not describe it.
//!
//! Such colour is usually registered to depth, but raw Kinect data (7-Scenes) is not, and lies tens of pixels
//! off. An object's outline in depth is nearly always an edge in colour too, so this searches for the zoom,
//! shift and sideways offset that put the one on the other. It is fitted on half of the frames, and believed
//! only if it is far better than no correction on the other half.

mod edges;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use nalgebra::{Point3, Translation3};

use crate::geometry::{ColourCamera, Frame, Intrinsics};
use edges::FrameEdges;

/// Colour is shrunk to about this width. The lengths below are in its pixels.
const WIDTH: usize = 320;
/// Fewer outline points than this, in either half of the frames, prove nothing.
const MIN_POINTS: usize = 300;
/// Scores are mean edge strengths in standard deviations: about 0 by chance, and 1 where outlines match.
const MIN_SCORE: f32 = 0.6;
/// The uncorrected score must be below this share of the corrected one.
const MAX_UNCORRECTED_SHARE: f32 = 0.4;
/// Smaller corrections are within what the delay between the two images causes.
const MIN_CORRECTION_PX: f32 = 5.0;
/// The offset is measured by parallax against this inverse depth, so that it does not trade off with the shift.
const PIVOT_PER_M: f32 = 0.6;

/// How the real colour camera differs from the assumed one.
#[derive(Clone, Copy, Default)]
struct Correction {
    log_zoom: f32,
    shift_x_px: f32,
    shift_y_px: f32,
    /// The colour camera sits this far to the side of the depth camera.
    offset_m: f32,
}

/// Each step of the coarse search moves an outline by two or three pixels.
const STEP: Correction = Correction { log_zoom: 0.025, shift_x_px: 2.5, shift_y_px: 2.5, offset_m: 0.025 };

/// How many steps a search goes to either side of its centre.
struct Reach {
    zoom: RangeInclusive<i8>,
    shift: RangeInclusive<i8>,
    offset: RangeInclusive<i8>,
}

/// The zoom goes from a lens three quarters as long as the depth camera's to one 1.7 times as long, as a D435 has.
const COARSE: Reach = Reach { zoom: -12..=22, shift: -6..=6, offset: -1..=1 };
const FINE: Reach = Reach { zoom: -1..=1, shift: -1..=1, offset: -1..=1 };
/// Each round of the fine search takes steps of this share of `STEP`.
const FINE_STEP_SCALES: [f32; 5] = [0.5, 0.5, 0.25, 0.25, 0.125];

/// Returns the colour camera that `frames` show, if it is clearly not the `assumed` one.
pub fn estimate(frames: &[Frame], assumed: &ColourCamera) -> Option<ColourCamera> {
    let factor = (assumed.intrinsics.width / WIDTH).max(1);
    let small = assumed.intrinsics.shrunk(factor);
    let every_other = |first: usize| -> Vec<FrameEdges> {
        let half = frames.iter().skip(first).step_by(2);
        half.filter_map(|frame| FrameEdges::of(frame, small.size(), factor)).collect()
    };
    let fitted = every_other(0);
    let held_out = every_other(1);
    if point_count(&fitted) < MIN_POINTS || point_count(&held_out) < MIN_POINTS {
        return None;
    }
    let uncorrected = score(&held_out, &small, &Correction::default());
    if uncorrected > MIN_SCORE {
        return None;
    }

    let coarse = best_of(&fitted, &small, grid(Correction::default(), 1.0, &COARSE));
    let corrected = score(&held_out, &small, &refined(&fitted, &small, coarse));
    let all: Vec<FrameEdges> = fitted.into_iter().chain(held_out).collect();
    let correction = refined(&all, &small, coarse);
    let zoom_px = correction.log_zoom * small.width as f32 / 3.0;
    let correction_px = zoom_px.hypot(correction.shift_x_px.hypot(correction.shift_y_px));
    if corrected < MIN_SCORE
        || uncorrected > MAX_UNCORRECTED_SHARE * corrected
        || correction_px < MIN_CORRECTION_PX
    {
        return None;
    }
    Some(corrected_camera(assumed, &correction, factor))
}

/// Measures how well the depth's outlines meet the colour's edges, if `frames` have enough outlines to tell.
pub fn agreement(frames: &[Frame], camera: &ColourCamera) -> Option<f32> {
    let factor = (camera.intrinsics.width / WIDTH).max(1);
    let small = camera.intrinsics.shrunk(factor);
    let mut edges: Vec<FrameEdges> =
        frames.iter().filter_map(|frame| FrameEdges::of(frame, small.size(), factor)).collect();
    for point in edges.iter_mut().flat_map(|frame| &mut frame.outline) {
        let [x, y] = point.ray.map(f64::from);
        let seen = camera.colour_from_depth * (Point3::new(x, y, 1.0) / f64::from(point.inverse_depth_per_m));
        point.ray = camera.distortion.apply([seen.x / seen.z, seen.y / seen.z]).map(|value| value as f32);
    }
    if point_count(&edges) < MIN_POINTS {
        return None;
    }
    Some(score(&edges, &small, &Correction::default()))
}

/// Applies a correction that was found on images shrunk by `factor`.
fn corrected_camera(assumed: &ColourCamera, correction: &Correction, factor: usize) -> ColourCamera {
    let old = assumed.intrinsics;
    let zoom = f64::from(correction.log_zoom.exp());
    let offset_m = f64::from(correction.offset_m);
    let parallax_px = old.fx * zoom * offset_m * f64::from(PIVOT_PER_M);
    let intrinsics = Intrinsics {
        fx: old.fx * zoom,
        fy: old.fy * zoom,
        cx: old.cx + f64::from(correction.shift_x_px) * factor as f64 - parallax_px,
        cy: old.cy + f64::from(correction.shift_y_px) * factor as f64,
        ..old
    };
    ColourCamera {
        intrinsics,
        colour_from_depth: Translation3::new(offset_m, 0.0, 0.0).into(),
        estimated: true,
        ..*assumed
    }
}

fn point_count(frames: &[FrameEdges]) -> usize {
    frames.iter().map(|frame| frame.outline.len()).sum()
}

/// Lists the corrections around `centre`, in steps of `scale` times `STEP`.
fn grid(centre: Correction, scale: f32, reach: &Reach) -> Vec<Correction> {
    let mut candidates = Vec::new();
    for zoom in reach.zoom.clone().map(f32::from) {
        for x in reach.shift.clone().map(f32::from) {
            for y in reach.shift.clone().map(f32::from) {
                for offset in reach.offset.clone().map(f32::from) {
                    candidates.push(Correction {
                        log_zoom: centre.log_zoom + STEP.log_zoom * scale * zoom,
                        shift_x_px: centre.shift_x_px + STEP.shift_x_px * scale * x,
                        shift_y_px: centre.shift_y_px + STEP.shift_y_px * scale * y,
                        offset_m: centre.offset_m + STEP.offset_m * scale * offset,
                    });
                }
            }
        }
    }
    candidates
}

fn best_of(frames: &[FrameEdges], camera: &Intrinsics, candidates: Vec<Correction>) -> Correction {
    let scored = candidates.into_iter().map(|correction| (score(frames, camera, &correction), correction));
    let (_, best) = scored.max_by(|(a, _), (b, _)| a.total_cmp(b)).unwrap_or_default();
    best
}

fn refined(frames: &[FrameEdges], camera: &Intrinsics, start: Correction) -> Correction {
    let mut best = start;
    for scale in FINE_STEP_SCALES {
        best = best_of(frames, camera, grid(best, scale, &FINE));
    }
    best
}

/// Measures how strong the colour's edges are where the corrected camera sees the depth's outlines.
fn score(frames: &[FrameEdges], camera: &Intrinsics, correction: &Correction) -> f32 {
    let zoom = correction.log_zoom.exp();
    let fx = camera.fx as f32 * zoom;
    let fy = camera.fy as f32 * zoom;
    // The halves make the casts below round to the nearest pixel.
    let cx = camera.cx as f32 + correction.shift_x_px + 0.5;
    let cy = camera.cy as f32 + correction.shift_y_px + 0.5;
    let mut sum = 0.0;
    let mut in_view = 0;
    for frame in frames {
        for point in &frame.outline {
            let [x, y] = point.ray;
            let u = fx * (x + correction.offset_m * (point.inverse_depth_per_m - PIVOT_PER_M)) + cx;
            let v = fy * y + cy;
            if u >= 0.0 && v >= 0.0 && u < camera.width as f32 && v < camera.height as f32 {
                sum += frame.strength(point.direction)[v as usize * camera.width + u as usize];
                in_view += 1;
            }
        }
    }
    // The fewer points are in view, the likelier a high mean is by chance.
    sum / (in_view as f32 * point_count(frames) as f32).sqrt().max(1.0)
}

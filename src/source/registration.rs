//! Finding the colour camera of a recording that does not describe it.
//!
//! Such colour is usually registered to depth, but raw Kinect data (7-Scenes) is not, and lies tens of pixels
//! off. An object's outline in depth is nearly always an edge in colour too, so this searches for the zoom,
//! shift and sideways offset that put the one on the other. It is fitted on half of the frames, and believed
//! only if it is far better than no correction on the other half.

use nalgebra::Translation3;

use crate::geometry::{ColourCamera, Frame, Image, Intrinsics};

/// Colour is shrunk to about this width. The lengths below are in its pixels.
const WIDTH: usize = 320;
/// Fewer outline points than this, in either half, prove nothing.
const MIN_POINTS: usize = 300;
const MAX_POINTS_PER_FRAME: usize = 300;
/// Scores are mean edge strengths in standard deviations: about 0 by chance, and 1 where outlines match.
const MIN_SCORE: f32 = 0.6;
/// The uncorrected score must be below this share of the corrected one.
const MAX_UNCORRECTED_SHARE: f32 = 0.4;
/// Smaller corrections are within what the delay between the two images causes.
const MIN_CORRECTION_PX: f32 = 5.0;
/// The offset is measured by parallax against this inverse depth, so that it does not trade off with the shift.
const PIVOT_PER_M: f32 = 0.6;

/// A point on the near side of a jump in depth.
struct Outline {
    /// Its ray, with z = 1.
    ray: [f32; 2],
    per_depth_m: f32,
    /// 0 if the jump is along a row, 1 if along a column.
    axis: usize,
}

struct Evidence {
    outlines: Vec<Outline>,
    /// Edge strength along rows, and along columns.
    edges: [Image<f32>; 2],
}

/// The logarithm of the zoom, the shift in x and y in pixels, and the sideways offset in metres.
type Correction = [f32; 4];
/// The steps of the first search, each of which moves an outline by two or three pixels.
const STEPS: Correction = [0.025, 2.5, 2.5, 0.025];

/// The colour camera that `frames` show, if it is clearly not the `assumed` one.
pub fn estimate(frames: &[Frame], assumed: &ColourCamera) -> Option<ColourCamera> {
    let factor = (assumed.intrinsics.width / WIDTH).max(1);
    let small = assumed.intrinsics.shrunk(factor);
    let gather = |frame: &Frame| {
        Some(Evidence {
            outlines: outlines(frame),
            edges: edges(&frame.colour.as_ref()?.image, &small, factor),
        })
    };
    let [fitted, held_out]: [Vec<Evidence>; 2] =
        [0, 1].map(|half| frames.iter().skip(half).step_by(2).filter_map(gather).collect());
    let enough =
        |half: &[Evidence]| half.iter().map(|frame| frame.outlines.len()).sum::<usize>() >= MIN_POINTS;
    if !enough(&fitted) || !enough(&held_out) {
        return None;
    }
    let uncorrected = score(&held_out, &small, &[0.0; 4]);
    if uncorrected > MIN_SCORE {
        return None;
    }

    // From a lens three quarters as long as the depth camera's to one 1.7 times as long, as a D435 has.
    let first = best_of(&fitted, &small, grid([0.0; 4], STEPS, [-12..=22, -6..=6, -6..=6, -1..=1]));
    let corrected = score(&held_out, &small, &refined(&fitted, &small, first));
    let all: Vec<Evidence> = fitted.into_iter().chain(held_out).collect();
    let [log_zoom, shift_x, shift_y, offset_m] = refined(&all, &small, first);
    let correction_px = (log_zoom * small.width as f32 / 3.0).hypot(shift_x.hypot(shift_y));
    if corrected < MIN_SCORE
        || uncorrected > MAX_UNCORRECTED_SHARE * corrected
        || correction_px < MIN_CORRECTION_PX
    {
        return None;
    }
    let (zoom, offset_m, old) = (f64::from(log_zoom.exp()), f64::from(offset_m), assumed.intrinsics);
    let intrinsics = Intrinsics {
        fx: old.fx * zoom,
        fy: old.fy * zoom,
        cx: old.cx + f64::from(shift_x) * factor as f64 - old.fx * zoom * offset_m * f64::from(PIVOT_PER_M),
        cy: old.cy + f64::from(shift_y) * factor as f64,
        ..old
    };
    Some(ColourCamera {
        intrinsics,
        colour_from_depth: Translation3::new(offset_m, 0.0, 0.0).into(),
        estimated: true,
        ..*assumed
    })
}

fn grid(centre: Correction, steps: Correction, ranges: [std::ops::RangeInclusive<i8>; 4]) -> Vec<Correction> {
    ranges.into_iter().enumerate().fold(vec![centre], |so_far, (index, range)| {
        let moved = |mut correction: Correction, count: i8| {
            correction[index] += steps[index] * f32::from(count);
            correction
        };
        so_far
            .iter()
            .flat_map(|&correction| range.clone().map(move |count| moved(correction, count)))
            .collect()
    })
}

fn best_of(evidence: &[Evidence], camera: &Intrinsics, candidates: Vec<Correction>) -> Correction {
    let scored = candidates.into_iter().map(|correction| (score(evidence, camera, &correction), correction));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}

fn refined(evidence: &[Evidence], camera: &Intrinsics, start: Correction) -> Correction {
    [0.5, 0.5, 0.25, 0.25, 0.125].iter().fold(start, |best, share| {
        best_of(
            evidence,
            camera,
            grid(best, STEPS.map(|step| step * share), [-1..=1, -1..=1, -1..=1, -1..=1]),
        )
    })
}

fn score(
    evidence: &[Evidence],
    camera: &Intrinsics,
    &[log_zoom, shift_x, shift_y, offset_m]: &Correction,
) -> f32 {
    let [fx, fy] = [camera.fx, camera.fy].map(|focal| focal as f32 * log_zoom.exp());
    let (cx, cy) = (camera.cx as f32 + shift_x + 0.5, camera.cy as f32 + shift_y + 0.5);
    let (mut sum, mut seen, mut all) = (0.0, 0, 0);
    for Evidence { outlines, edges } in evidence {
        all += outlines.len();
        for Outline { ray: [x, y], per_depth_m, axis } in outlines {
            let (u, v) = (fx * (x + offset_m * (per_depth_m - PIVOT_PER_M)) + cx, fy * y + cy);
            if u >= 0.0 && v >= 0.0 && u < camera.width as f32 && v < camera.height as f32 {
                sum += edges[*axis].pixels[v as usize * camera.width + u as usize];
                seen += 1;
            }
        }
    }
    // The fewer points are in view, the likelier a high mean is by chance.
    sum / (seen as f32 * all as f32).sqrt().max(1.0)
}

/// Walks some rows and columns, stepping over the shadow of missing depth that lies beside an outline.
fn outlines(frame: &Frame) -> Vec<Outline> {
    let (camera, mut found) = (&frame.calibration.depth, Vec::new());
    let (size, spacing, max_shadow) = (camera.size(), camera.width / 80 + 1, camera.width / 26 + 2);
    for axis in 0..2 {
        for line in (0..size[1 - axis]).step_by(spacing) {
            let pixel =
                |along: usize| if axis == 0 { line * size[0] + along } else { along * size[0] + line };
            let valid: Vec<_> =
                (0..size[axis]).filter_map(|along| Some((along, frame.depth_m(pixel(along))?))).collect();
            for &[(before, z0), (after, z1)] in valid.array_windows() {
                let near = z0.min(z1);
                if after - before < max_shadow && (z0 - z1).abs() > near * (0.05 + 0.02 * near) {
                    let along = if z0 < z1 { before as f64 + 0.5 } else { after as f64 - 0.5 };
                    let ray = if axis == 0 {
                        camera.ray(along, line as f64)
                    } else {
                        camera.ray(line as f64, along)
                    };
                    found.push(Outline { ray: [ray.x as f32, ray.y as f32], per_depth_m: 1.0 / near, axis });
                }
            }
        }
    }
    let step = found.len() / MAX_POINTS_PER_FRAME + 1;
    found.into_iter().step_by(step).collect()
}

/// How much stronger the gradient is than round about, in standard deviations.
fn edges(colour: &Image<[u8; 3]>, small: &Intrinsics, factor: usize) -> [Image<f32>; 2] {
    let (size, mut grey) = (small.size(), vec![0.0; small.pixels()]);
    for (row, y) in colour.pixels.chunks(colour.size[0]).zip(0..size[1] * factor) {
        for (square, sum) in row.chunks(factor).zip(&mut grey[y / factor * size[0]..][..size[0]]) {
            *sum += square.as_flattened().iter().map(|&level| f32::from(level)).sum::<f32>();
        }
    }
    [1, size[0]].map(|step| {
        let at = |index: usize| grey[index.min(grey.len() - 1)];
        // The root keeps a few very strong edges from deciding everything.
        let strength: Vec<f32> =
            (0..grey.len()).map(|i| (at(i + step) - at(i.saturating_sub(step))).abs().sqrt()).collect();
        let mut pixels = box_blur(&strength, size, 1);
        pixels.iter_mut().zip(box_blur(&strength, size, 7)).for_each(|(near, around)| *near -= around);
        let spread =
            (pixels.iter().map(|value| value * value).sum::<f32>() / pixels.len() as f32).sqrt().max(1e-3);
        Image { size, pixels: pixels.into_iter().map(|value| value / spread).collect() }
    })
}

fn box_blur(values: &[f32], [width, height]: [usize; 2], radius: usize) -> Vec<f32> {
    // Blurs the rows and transposes, so that twice does both directions.
    let pass = |values: &[f32], width: usize, height: usize| {
        let mut out = vec![0.0; values.len()];
        for (y, row) in values.chunks(width).enumerate() {
            for x in 0..width {
                let window = &row[x.saturating_sub(radius)..width.min(x + radius + 1)];
                out[x * height + y] = window.iter().sum::<f32>() / window.len() as f32;
            }
        }
        out
    };
    pass(&pass(values, width, height), height, width)
}

#[cfg(test)]
mod tests;

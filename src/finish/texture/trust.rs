//! How surely each pixel of a view shows the mesh, and not a passer-by, or the far side of an edge.

use nalgebra::{Point3, Vector2};

use super::grid::Grid;
use crate::Result;
use crate::geometry::{Image, Intrinsics, Pose};
use crate::packed::PackedFrame;

/// The measured depth agrees with the mesh within this share of the depth, and this distance more.
const DEPTH_TOLERANCE: f32 = 0.025;
const DEPTH_SLACK_M: f32 = 0.01;
/// Two neighbouring pixels are on different surfaces if their depths differ by more than this share.
const EDGE_SHARE: f32 = 0.04;
/// A small error of pose paints a thing's colour on what is behind it, which shows more than the reverse.
const BEFORE_EDGE: f32 = 0.7;
const BEHIND_EDGE: f32 = 0.4;
/// A pixel with no depth gets at most this, and only if depth within `HOLE_REACH` pixels agrees with the mesh.
const UNMEASURED: f32 = 0.7;
const HOLE_REACH: usize = 12;
/// Doubt reaches this many pixels, but leaves a pixel this share of its own trust, so thin things keep their colour.
const DOUBT_REACH: usize = 2;
const LEAST_SHARE: f32 = 0.3;
/// Trust fades to nothing over this many pixels at the sides of the photograph.
const SIDE_FADE: f32 = 12.0;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Agrees,
    Differs,
    Unmeasured,
    NoMesh,
}

/// `depth_m` is the mesh as `lens` sees it. The result is out of 255.
pub fn of_view(
    frame: &PackedFrame,
    lens: &Intrinsics,
    depth_from_view: &Pose,
    depth_m: &Image<f32>,
    lens_warp: &Grid<2>,
) -> Result<Vec<u8>> {
    let verdicts = verdicts(frame, lens, depth_from_view, depth_m)?;
    let agreeing = filtered(&verdicts.map(|verdict| f32::from(verdict == Verdict::Agrees)), HOLE_REACH, mean);
    let of_verdict = |(verdict, agreeing): (&Verdict, &f32)| match verdict {
        Verdict::Agrees => 1.0,
        Verdict::Differs => 0.0,
        Verdict::Unmeasured => UNMEASURED * (3.0 * agreeing).min(1.0),
        Verdict::NoMesh => BEFORE_EDGE,
    };
    let size = depth_m.size;
    let mut own =
        Image { size, pixels: verdicts.pixels.iter().zip(&agreeing.pixels).map(of_verdict).collect() };
    doubt_edges(&mut own, depth_m);

    let mut trust = filtered(&own, DOUBT_REACH, least);
    for (trust, own) in trust.pixels.iter_mut().zip(&own.pixels) {
        *trust = trust.max(LEAST_SHARE * own);
    }
    let trust = filtered(&trust, 1, mean);
    let last = Vector2::from(size).cast::<f32>().add_scalar(-1.0);
    let faded = |(index, trust): (usize, &f32)| {
        let ideal = Vector2::new((index % size[0]) as f32, (index / size[0]) as f32);
        let real = ideal + lens_warp.at(ideal);
        let from_side = ideal.inf(&real).inf(&(last - ideal.sup(&real))).min();
        (255.0 * trust * (from_side / SIDE_FADE).clamp(0.0, 1.0)) as u8
    };
    Ok(trust.pixels.iter().enumerate().map(faded).collect())
}

/// Compares the mesh at each pixel with what the depth camera measured there.
fn verdicts(
    frame: &PackedFrame,
    lens: &Intrinsics,
    depth_from_view: &Pose,
    depth_m: &Image<f32>,
) -> Result<Image<Verdict>> {
    let measured = frame.unpack_rectified_depth()?;
    let camera = &frame.calibration.depth;
    let moving = frame.moving.as_ref().map(|mask| (mask.squares(camera.size()), mask.spacing()));
    let verdict_at = |(index, &drawn_m): (usize, &f32)| {
        if drawn_m.is_infinite() {
            return Verdict::NoMesh;
        }
        let ray = lens.ray((index % lens.width) as f64, (index / lens.width) as f64);
        let point = depth_from_view * Point3::from(ray * f64::from(drawn_m));
        let [x, y] = frame.calibration.depth_distortion.apply([point.x / point.z, point.y / point.z]);
        let [u, v] = camera.project(&[x, y, 1.0].into()).map(|at| at + 0.5);
        if !(0.0..camera.width as f64).contains(&u) || !(0.0..camera.height as f64).contains(&v) {
            return Verdict::Unmeasured;
        }
        let column = u as usize;
        let row = v as usize;
        if let Some((squares, spacing)) = &moving
            && squares.pixels[row / spacing * squares.size[0] + column / spacing]
        {
            return Verdict::Differs;
        }
        let Some(measured_m) = measured.depth_m(row * camera.width + column) else {
            return Verdict::Unmeasured;
        };
        let expected_m = point.z as f32;
        let agrees = (measured_m - expected_m).abs() < DEPTH_TOLERANCE * expected_m + DEPTH_SLACK_M;
        if agrees { Verdict::Agrees } else { Verdict::Differs }
    };
    Ok(Image { size: depth_m.size, pixels: depth_m.pixels.iter().enumerate().map(verdict_at).collect() })
}

/// Lowers the trust on both sides of each step in the mesh's depth.
fn doubt_edges(trust: &mut Image<f32>, depth_m: &Image<f32>) {
    let width = depth_m.size[0];
    for index in 0..depth_m.pixels.len() - width {
        for other in [index + 1, index + width] {
            let is_nearer = depth_m.pixels[index] < depth_m.pixels[other];
            let [near, far] = if is_nearer { [index, other] } else { [other, index] };
            let far_m = depth_m.pixels[far];
            if far_m.is_finite() && far_m > (1.0 + EDGE_SHARE) * depth_m.pixels[near] {
                trust.pixels[near] = trust.pixels[near].min(BEFORE_EDGE);
                trust.pixels[far] = trust.pixels[far].min(BEHIND_EDGE);
            }
        }
    }
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

fn least(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::MAX, f32::min)
}

/// Applies `summary` to the pixels within `reach` along each row, and then along each column.
fn filtered(image: &Image<f32>, reach: usize, summary: impl Fn(&[f32]) -> f32) -> Image<f32> {
    let along_rows_and_turned = |image: &Image<f32>| {
        let [width, height] = image.size;
        let mut pixels = vec![0.0; width * height];
        for (y, row) in image.pixels.chunks(width).enumerate() {
            for x in 0..width {
                pixels[x * height + y] = summary(&row[x.saturating_sub(reach)..width.min(x + reach + 1)]);
            }
        }
        Image { size: [height, width], pixels }
    };
    along_rows_and_turned(&along_rows_and_turned(image))
}

//! Turning a frame into what a camera would have taken that is exactly as calibrated, and reads all rows at once.

use std::sync::Arc;

use crate::geometry::optics::Exposure;
use crate::geometry::{Calibration, Colour, Depth, Frame, Image, Pose};

/// The pixels of a square this wide move together. Neighbouring squares differ by far less than a pixel.
const CELL: usize = 8;
/// How far a pixel moves depends a little on its depth. This is taken where that is not at hand.
const USUAL_DEPTH_M: f64 = 1.5;

/// Makes each cell of a new image from the pixels at an offset. `cell_at` gives that offset for the cell's middle,
/// and how to change a pixel. What comes from outside the image is `outside`, or else the pixel at the edge.
fn warped<T: Copy, F: Fn(T) -> T>(
    image: &Image<T>,
    outside: Option<T>,
    cell_at: impl Fn([usize; 2]) -> ([f64; 2], F),
) -> Image<T> {
    let [width, height] = image.size;
    let mut pixels = image.pixels.clone();
    for top in (0..height).step_by(CELL) {
        for left in (0..width).step_by(CELL) {
            let (offset, change) =
                cell_at([(left + CELL / 2).min(width - 1), (top + CELL / 2).min(height - 1)]);
            let [right, down] = offset.map(|pixels| pixels.round() as i16 as isize);
            let columns = left..width.min(left + CELL);
            let from_left = left.checked_add_signed(right).filter(|from| from + columns.len() <= width);
            for y in top..height.min(top + CELL) {
                if let Some(from_left) = from_left
                    && let Some(from_y) = y.checked_add_signed(down).filter(|&from| from < height)
                {
                    let from = &image.pixels[from_y * width + from_left..];
                    for (pixel, &source) in pixels[y * width..][columns.clone()].iter_mut().zip(from) {
                        *pixel = change(source);
                    }
                    continue;
                }
                for x in columns.clone() {
                    let from_x = x.saturating_add_signed(right).min(width - 1);
                    let from_y = y.saturating_add_signed(down).min(height - 1);
                    let is_inside =
                        from_x as isize == x as isize + right && from_y as isize == y as isize + down;
                    pixels[y * width + x] = match outside {
                        Some(outside) if !is_inside => outside,
                        _ => change(image.pixels[from_y * width + from_x]),
                    };
                }
            }
        }
    }
    Image { size: image.size, pixels }
}

/// The offset of a depth cell, and the function that corrects a depth there, in the image's own units.
fn depth_cell(
    frame: &Frame,
    exposure: &Exposure,
    [x, y]: [usize; 2],
) -> ([f64; 2], impl Fn(f32) -> f32 + use<>) {
    let Calibration { depth: camera, depth_unit_m, .. } = *frame.calibration;
    let depth_m = frame.depth_m(y * camera.width + x).map_or(USUAL_DEPTH_M, f64::from);
    let ray = exposure.depth_ray(&camera, &(camera.ray(x as f64, y as f64) * depth_m));
    let [from_x, from_y] = camera.project(&ray.push(1.0));
    // The true depth is a quadratic of the measured one, so three values give it.
    let [at_0, at_1, at_2] = [0.0, 1.0, 2.0].map(|depth_m| exposure.point(&camera, &ray, depth_m).z);
    let square = (at_2 - 2.0 * at_1 + at_0) / 2.0;
    let [a, b, c] =
        [at_0 / depth_unit_m, at_1 - at_0 - square, square * depth_unit_m].map(|term| term as f32);
    ([from_x - x as f64, from_y - y as f64], move |units: f32| a + units * (b + units * c))
}

fn rectified_depth(frame: &Frame, exposure: &Exposure) -> Depth {
    match &*frame.depth {
        Depth::Units(image) => Depth::Units(warped(image, Some(0), |middle| {
            let (offset, correct) = depth_cell(frame, exposure, middle);
            let is_measured = |units: u16| units != 0 && units != u16::MAX;
            (
                offset,
                move |units| if is_measured(units) { (correct(f32::from(units)) + 0.5) as u16 } else { 0 },
            )
        })),
        Depth::Floats(image) => Depth::Floats(warped(image, Some(0.0), |middle| {
            let (offset, correct) = depth_cell(frame, exposure, middle);
            (offset, move |units: f32| if units > 0.0 { correct(units) } else { 0.0 })
        })),
    }
}

/// The colour camera's motion by `later_from_now` is left in the image, since whatever reads it allows for that.
fn rectified_colour(frame: &Frame, exposure: &Exposure, later_from_now: &Pose) -> Option<Colour> {
    let colour = frame.colour.as_ref()?;
    let camera = frame.calibration.colour?;
    let depth_from_colour = (camera.colour_from_depth * later_from_now).inverse();
    let offset_at = |[x, y]: [usize; 2]| {
        let ray = camera.intrinsics.ray(x as f64, y as f64);
        let point = depth_from_colour.transform_point(&(ray * USUAL_DEPTH_M).into());
        let really = exposure.colour_sight(&frame.calibration, &point.coords)?.pixel;
        let [ray_x, ray_y] = camera.distortion.apply([ray.x, ray.y]);
        let [stated_x, stated_y] = camera.intrinsics.project(&[ray_x, ray_y, 1.0].into());
        Some([really.x - stated_x, really.y - stated_y])
    };
    let image = warped(&colour.image, None, |middle| (offset_at(middle).unwrap_or_default(), |rgb| rgb));
    Some(Colour { stamp_s: colour.stamp_s, image })
}

pub fn rectified(frame: &Frame, exposure: &Exposure, later_from_now: &Pose) -> Frame {
    Frame {
        depth: Arc::new(rectified_depth(frame, exposure)),
        colour: rectified_colour(frame, exposure, later_from_now).map(Arc::new),
        ..frame.clone()
    }
}

//! Motion blur.

use nalgebra::Vector3;

use crate::geometry::{Image, Intrinsics};

/// Each pixel becomes the mean of this many, along its path during the exposure.
const TAPS: u32 = 8;

/// Smears an image as a small `turn` of the camera during the exposure would.
pub fn blurred(sharp: &Image<[u8; 3]>, camera: &Intrinsics, turn: &Vector3<f64>) -> Image<[u8; 3]> {
    let [width, height] = sharp.size;
    let mut pixels = Vec::with_capacity(width * height);
    for y in 0..height {
        for x in 0..width {
            let from = [x as f64, y as f64];
            let ray = camera.ray(from[0], from[1]);
            let to = camera.project(&(ray + turn.cross(&ray)));
            pixels.push(mean_along(sharp, from, to));
        }
    }
    Image { size: sharp.size, pixels }
}

/// The mean colour on a line that is centred on `from`, and has the length and direction of the step to `to`.
fn mean_along(image: &Image<[u8; 3]>, from: [f64; 2], to: [f64; 2]) -> [u8; 3] {
    // Starting at half the divisor rounds the mean to the nearest level.
    let mut sum = [TAPS / 2; 3];
    for tap in 0..TAPS {
        let share = (f64::from(tap) + 0.5) / f64::from(TAPS) - 0.5;
        let at = |axis: usize| {
            ((from[axis] + (to[axis] - from[axis]) * share + 0.5) as usize).min(image.size[axis] - 1)
        };
        let colour = image.pixels[at(1) * image.size[0] + at(0)];
        sum = [0, 1, 2].map(|channel| sum[channel] + u32::from(colour[channel]));
    }
    sum.map(|total| (total / TAPS) as u8)
}

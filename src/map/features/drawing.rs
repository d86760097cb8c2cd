//! Keypoints drawn onto their image.

use std::f32::consts::TAU;

use super::Keypoint;
use crate::geometry::Image;

/// These two colours differ under any kind of colour vision.
const SKY_BLUE: [u8; 3] = [86, 180, 233];
const ORANGE: [u8; 3] = [255, 165, 0];

/// Returns sky blue for a dark blob, and orange for a light one.
pub fn sign_colour(keypoint: &Keypoint) -> [u8; 3] {
    if keypoint.laplacian > 0 { SKY_BLUE } else { ORANGE }
}

/// Draws a circle for each keypoint's scale, and a radius for its angle.
pub fn draw(image: &mut Image<[u8; 3]>, keypoints: &[Keypoint]) {
    for keypoint in keypoints {
        let radius = keypoint.radius();
        let steps = (8.0 * radius) as usize + 1;
        for step in 0..steps {
            let share = step as f32 / steps as f32;
            plot(image, keypoint, TAU * share, radius);
            plot(image, keypoint, keypoint.angle.to_radians(), radius * share);
        }
    }
}

/// Colours the pixel at an `angle`, in radians, and a `distance` from a keypoint, if that is in the image.
fn plot(image: &mut Image<[u8; 3]>, keypoint: &Keypoint, angle: f32, distance: f32) {
    let [width, height] = image.size;
    let x = keypoint.x + distance * angle.cos() + 0.5;
    let y = keypoint.y + distance * angle.sin() + 0.5;
    if (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y) {
        image.pixels[y as usize * width + x as usize] = sign_colour(keypoint);
    }
}

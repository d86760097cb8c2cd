//! Keypoints drawn onto their image.

use std::f32::consts::TAU;

use super::Keypoint;
use crate::geometry::Image;

/// Sky blue for a dark blob and orange for a light one, which differ under any kind of colour vision.
pub fn sign_colour(keypoint: &Keypoint) -> [u8; 3] {
    if keypoint.laplacian > 0 { [86, 180, 233] } else { [255, 165, 0] }
}

/// A circle for each keypoint's scale, and a radius for its angle.
pub fn draw(image: &mut Image<[u8; 3]>, keypoints: &[Keypoint]) {
    let [width, height] = image.size;
    for keypoint in keypoints {
        let (radius, steps) = (keypoint.radius(), (8.0 * keypoint.radius()) as usize + 1);
        for share in (0..steps).map(|step| step as f32 / steps as f32) {
            for (angle, distance) in [(TAU * share, radius), (keypoint.angle.to_radians(), radius * share)] {
                let (x, y) =
                    (keypoint.x + distance * angle.cos() + 0.5, keypoint.y + distance * angle.sin() + 0.5);
                if (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y) {
                    image.pixels[y as usize * width + x as usize] = sign_colour(keypoint);
                }
            }
        }
    }
}

//! Finding what size of image a phone's camera matrix is for, where the app does not say.

use crate::geometry::Intrinsics;

/// ARKit's images have one of these longer sides.
const USUAL_SIDES: [usize; 7] = [1920, 1440, 1280, 960, 640, 3840, 4032];
/// A phone's principal point is within this fraction of the image's extent from its middle.
const CENTRE_TOLERANCE: f64 = 0.06;

/// Returns the size that has the principal point in its middle. That is the colour images' unless they are missing
/// or were resized.
pub fn full_size(
    camera: &Intrinsics,
    depth_size: [usize; 2],
    colour_size: Option<[usize; 2]>,
) -> Option<[usize; 2]> {
    if camera.width > 0 && camera.height > 0 {
        return Some(camera.size());
    }
    let offset = |size: &[usize; 2]| {
        let along = |centre: f64, extent: usize| ((centre + 0.5) / extent as f64 - 0.5).abs();
        along(camera.cx, size[0]).max(along(camera.cy, size[1]))
    };
    let is_centred = |size: &[usize; 2]| offset(size) < CENTRE_TOLERANCE;
    let longer = depth_size[0].max(depth_size[1]);
    let usual = USUAL_SIDES.into_iter().map(|side| depth_size.map(|extent| extent * side / longer));
    let nearest = usual.chain([depth_size]).min_by(|a, b| offset(a).total_cmp(&offset(b)));
    colour_size.filter(is_centred).or(nearest.filter(is_centred))
}

/// Whether images of these sizes can show the same view.
pub fn is_same_shape(a: [usize; 2], b: [usize; 2]) -> bool {
    let aspect = |[width, height]: [usize; 2]| width as f64 / height as f64;
    (aspect(a) / aspect(b) - 1.0).abs() < 0.02
}

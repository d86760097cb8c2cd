use std::sync::Arc;

use super::*;
use crate::finish::tests::{SHEET_COLOUR, sheet};
use crate::geometry::{Calibration, Colour, Depth, Frame, Image, Intrinsics, Pose};

const SIZE: [usize; 2] = [200, 200];
const NEARER_COLOUR: [u8; 3] = [0, 0, 255];

/// A photo of a wall 1 m away in the sheet's colour. Something nearer covers the columns from `covered_from` on.
/// The point (x, y, 1) falls on the pixel (50 + 200 x, 50 + 200 y).
fn photo(covered_from: usize) -> Photo {
    let is_covered = (0..SIZE[0] * SIZE[1]).map(|index| index % SIZE[0] >= covered_from);
    let covered = Image { size: SIZE, pixels: is_covered.collect() };
    let depth = Depth::Units(covered.map(|is_covered| if is_covered { 500 } else { 1000 }));
    let image = covered.map(|is_covered| if is_covered { NEARER_COLOUR } else { SHEET_COLOUR });
    let camera = Intrinsics::new(SIZE, [200.0, 200.0, 50.0, 50.0]);
    let mut frame = Frame::of_depth(0.0, Arc::new(Calibration::registered(camera, 0.001, Some(SIZE))), depth);
    frame.colour = Some(Arc::new(Colour { stamp_s: 0.0, image }));
    Photo { frame, camera_from_world: Pose::identity(), later_from_now: Pose::identity(), sharpness: 1.0 }
}

#[test]
fn what_hides_a_surface_is_not_painted_onto_it() {
    let mesh = sheet(41, |_| 1.0);
    let (textured, texture) = mesh.textured(|| Ok([Ok(photo(91))].into_iter())).unwrap();
    assert_eq!(textured.triangles.len(), mesh.triangles.len());
    assert_eq!(texture.coordinates.len(), textured.points.len());

    let [width, height] = texture.atlas.size;
    assert!(width * height > 40 * 80, "the visible half is cut from the photo: {width}x{height}");
    for (point, [u, v]) in textured.points.iter().zip(texture.coordinates) {
        let texel = texture.atlas.pixels[(v * height as f32) as usize * width + (u * width as f32) as usize];
        assert_eq!(texel, SHEET_COLOUR, "at {:?}", point.position);
    }
}

#[test]
fn a_dark_photo_is_brightened_to_the_colour_of_the_model() {
    let dark_photo = || {
        let mut photo = photo(SIZE[0]);
        let colour = Arc::make_mut(photo.frame.colour.as_mut().unwrap());
        colour.image = colour.image.map(|_| [150, 75, 10]);
        photo
    };
    let (_, texture) = sheet(41, |_| 1.0).textured(|| Ok([Ok(dark_photo())].into_iter())).unwrap();
    let texel = texture.atlas.pixels[0];
    for (found, expected) in texel.into_iter().zip(SHEET_COLOUR) {
        assert!(found.abs_diff(expected) <= 1, "{texel:?}");
    }
}

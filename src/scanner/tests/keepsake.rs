//! What a visitor to the kiosk gets.

use nalgebra::Vector3;

use crate::Scanner;
use crate::config::PORTRAIT_SETTINGS;
use crate::finish::Shaped;
use crate::scanner::keepsake::Keepsake;
use crate::source::demo::{Demo, Paint, Solid, sitter};
use crate::testing::config;

/// The mouth is red as the turn begins, and blue from a moment later.
fn changing_face(time_s: f64) -> Vec<Solid> {
    let mut solids = sitter(time_s);
    let is_mouth = |solid: &&mut Solid| matches!(solid.paint, Paint::Plain([160, 70, 70]));
    for mouth in solids.iter_mut().filter(is_mouth) {
        mouth.half.y *= 3.0;
        mouth.paint = Paint::Plain(if time_s < 0.5 { [220, 20, 20] } else { [20, 20, 220] });
    }
    solids
}

/// How many of the model's points have a strong red in the texture, and how many a strong blue.
fn red_and_blue(Keepsake { surface, texture, .. }: &Keepsake, near: &Vector3<f32>) -> [usize; 2] {
    let texture = texture.as_ref().unwrap();
    let [width, height] = texture.atlas.size;
    let mut counts = [0; 2];
    for (_, [u, v]) in
        surface.points.iter().zip(&texture.coordinates).filter(|(point, _)| (point.at() - near).norm() < 0.04)
    {
        let [red, green, blue] =
            texture.atlas.pixels[(v * height as f32) as usize * width + (u * width as f32) as usize];
        counts[0] += usize::from(red > 130 && green < 80 && blue < 80);
        counts[1] += usize::from(blue > 130 && green < 80 && red < 80);
    }
    counts
}

#[test]
fn a_sitter_is_closed_and_has_the_face_of_the_first_views() {
    let config = config(&[&PORTRAIT_SETTINGS[..], &["source.stride=5"]].concat());
    let demo = Demo { actors: changing_face, ..Demo::named("portrait").unwrap().sized([320, 240], 560) };
    let mut scanner = Scanner::new(&config).unwrap();
    for frame in demo.source(&config).frames().unwrap() {
        scanner.process(&frame.unwrap()).unwrap();
    }
    scanner.finish().unwrap();
    let keepsake = scanner.keepsake(true).unwrap();
    let mouth = demo.truth_from_scan(&scanner).cast().inverse_transform_point(&[0.0, -1.252, -0.095].into());
    let mouth = (keepsake.placed_from_scan * mouth).coords;
    let [red, blue] = red_and_blue(&keepsake, &mouth);
    assert!(red > 10, "{red} points are red");
    assert_eq!(blue, 0);
    let [_, blue_from_all_views] = red_and_blue(&scanner.keepsake(false).unwrap(), &mouth);
    assert!(blue_from_all_views > 0, "this sitter would come out right anyway");

    let surface = (*keepsake.solid.unwrap()).clone();
    let lowest = surface.extent().unwrap().most.y;
    let on_base = |triangle: &&[u32; 3]| {
        triangle.iter().all(|&corner| surface.points[corner as usize].at().y > lowest - 1e-3)
    };
    let base_m2: f32 = surface
        .triangles
        .iter()
        .filter(on_base)
        .map(|triangle| surface.face_vector(triangle).norm() / 2.0)
        .sum();
    assert!(base_m2 > 0.05, "the base has {base_m2} m2");
    let volume_m3 =
        Shaped { surface, placed_from_scan: keepsake.placed_from_scan, warnings: Vec::new() }.volume_m3();
    assert!(volume_m3.is_some_and(|volume_m3| (0.025..0.06).contains(&volume_m3)), "{volume_m3:?}");
}

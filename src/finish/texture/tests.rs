use std::sync::Arc;

use nalgebra::{Point3, Vector2, Vector3};

use super::grid::{Grid, Measurement, Stiffness};
use super::*;
use crate::finish::tests::sheet;
use crate::geometry::{Calibration, Colour, Depth, Frame, Image, Intrinsics, Pose};
use crate::packed::Packer;
use crate::store::Store;
use crate::testing::settings;

const SIZE: [usize; 2] = [320, 240];
const INTRUDER: [u8; 3] = [0, 0, 255];

/// The wall's true colour, with detail down to 8 mm.
fn pattern(at: &Vector3<f32>) -> Vector3<f32> {
    let wave = |x: f32, y: f32| (x * at.x + y * at.y).sin();
    let level = 120.0
        + 22.0 * (wave(70.0, 31.0) + wave(-90.0, 160.0))
        + 18.0 * (wave(380.0, 120.0) + wave(-150.0, 350.0));
    Vector3::new(level, 0.8 * level, 0.5 * level)
}

/// A square of 40 cm, 1 m away, whose own colours are too coarse for the pattern.
fn wall() -> Surface {
    let mut mesh = sheet(41, |_| 1.0);
    for point in &mut mesh.points {
        point.colour = [120, 96, 60, 255];
    }
    mesh
}

/// How a photograph of the wall is spoilt.
#[derive(Clone, Copy)]
struct Taking {
    x_m: f64,
    /// The camera was really this far from where it is thought to have been.
    error_m: [f64; 2],
    gain: f32,
    blur_m: f32,
    /// Something blue covers the wall's left half, at this depth in millimetres.
    intruder_mm: Option<u16>,
}

const PLAIN: Taking = Taking { x_m: 0.2, error_m: [0.0; 2], gain: 1.0, blur_m: 0.0, intruder_mm: None };

fn photo(taking: Taking) -> Photo {
    let camera = Intrinsics::new(SIZE, [450.0, 450.0, 159.5, 119.5]);
    let believed = Pose::translation(taking.x_m, 0.2, 0.0);
    let real = believed * Pose::translation(taking.error_m[0], taking.error_m[1], 0.0);
    let on_wall = |index: usize| {
        (real * Point3::from(camera.ray((index % SIZE[0]) as f64, (index / SIZE[0]) as f64))).coords.cast()
    };
    let points =
        Image { size: SIZE, pixels: (0..camera.pixels()).map(on_wall).collect::<Vec<Vector3<f32>>>() };
    let intruder_mm = |at: Vector3<f32>| taking.intruder_mm.filter(|_| at.x < 0.2);
    let colour = |at: Vector3<f32>| {
        let smeared: Vector3<f32> =
            (-3..=3).map(|step| pattern(&(at + Vector3::x() * (step as f32 * taking.blur_m / 6.0)))).sum();
        if intruder_mm(at).is_some() {
            INTRUDER
        } else {
            (smeared * (taking.gain / 7.0)).map(|level| level.round() as u8).into()
        }
    };
    let calibration = Arc::new(Calibration::registered(camera, 0.001, Some(SIZE)));
    let mut frame =
        Frame::of_depth(0.0, calibration, Depth::Units(points.map(|at| intruder_mm(at).unwrap_or(1000))));
    frame.colour = Some(Arc::new(Colour { stamp_s: 0.0, image: points.map(colour) }));
    let frame = Packer::start(&Store::new(100))
        .unwrap()
        .pack(&frame, settings().sensor, Pose::identity(), None)
        .unwrap();
    Photo { frame, camera_from_world: believed.inverse(), sharpness: 1.0, leads: false }
}

/// The middle of each triangle, and the texture's colour there.
fn baked(mesh: &Surface, takings: &[Taking]) -> Vec<(Vector3<f32>, Vector3<f32>)> {
    let photos: Vec<Photo> = takings.iter().copied().map(photo).collect();
    let Textured { surface, texture } = mesh.textured(&photos, MAX_ATLAS_SIDE).unwrap();
    assert_eq!(surface.triangles.len(), mesh.triangles.len());
    let size = texture.atlas.size;
    let atlas = photo::Scaled::new((*texture.atlas).clone(), size, 1, size);
    let read = |triangle: &[u32; 3]| {
        let share: Vector2<f32> =
            triangle.iter().map(|&at| Vector2::from(texture.coordinates[at as usize]) / 3.0).sum();
        (
            surface.middle_of(triangle),
            atlas.bilinear(share.component_mul(&Vector2::from(size).cast()).add_scalar(-0.5)),
        )
    };
    surface.triangles.iter().map(read).collect()
}

/// The mean error of the red level.
fn error_levels(samples: &[(Vector3<f32>, Vector3<f32>)]) -> f32 {
    samples.iter().map(|(at, colour)| (colour.x - pattern(at).x).abs()).sum::<f32>() / samples.len() as f32
}

#[test]
fn photographs_with_wrong_poses_and_exposures_are_brought_to_agree() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut takings = Vec::new();
        for x_m in [0.1, 0.3] {
            // The errors cancel, so the consensus is where the truth is.
            let (sine, cosine) = (6.3 * random.f64()).sin_cos();
            let gain = 1.1 + 0.1 * random.f32();
            takings.push(Taking { x_m, error_m: [0.004 * sine, 0.004 * cosine], gain, ..PLAIN });
            takings.push(Taking {
                x_m,
                error_m: [-0.004 * sine, -0.004 * cosine],
                gain: 1.0 / gain,
                ..PLAIN
            });
        }
        let alone = error_levels(&baked(&wall(), &takings[..1]));
        let together = error_levels(&baked(&wall(), &takings));
        assert!(alone > 15.0, "seed {seed}: one photograph is off by only {alone} levels");
        assert!(together < 3.5, "seed {seed}: all are off by {together} levels");
    }
}

#[test]
fn the_sharp_photograph_is_preferred_to_several_blurred_ones() {
    let blurred = Taking { blur_m: 0.016, ..PLAIN };
    let error = error_levels(&baked(&wall(), &[blurred, blurred, PLAIN, blurred]));
    let blurred_error = error_levels(&baked(&wall(), &[blurred]));
    assert!(3.0 * error < blurred_error, "{error} levels, against {blurred_error} with no sharp one");
}

#[test]
fn a_passer_by_is_left_out_by_its_depth_or_by_its_colour_alone() {
    for intruder_mm in [500, 1000] {
        let samples = baked(&wall(), &[Taking { intruder_mm: Some(intruder_mm), ..PLAIN }, PLAIN, PLAIN]);
        let error = error_levels(&samples);
        assert!(error < 4.0, "at {intruder_mm} mm: {error} levels");
        for (at, colour) in samples {
            assert!(colour.z < colour.x, "at {intruder_mm} mm, {at} is {colour}");
        }
    }
}

#[test]
fn what_no_photograph_shows_keeps_its_colour_in_the_light_of_the_rest() {
    let samples = baked(&wall(), &[Taking { intruder_mm: Some(500), gain: 1.25, ..PLAIN }]);
    let hidden: Vec<_> = samples.iter().filter(|(at, _)| at.x < 0.15).map(|(_, colour)| colour).collect();
    let mean = hidden.iter().copied().sum::<Vector3<f32>>() / hidden.len() as f32;
    assert!((mean - Vector3::new(150.0, 120.0, 75.0)).amax() < 10.0, "{mean}");
}

#[test]
fn an_atlas_keeps_to_its_size_and_no_mesh_or_no_photograph_is_no_failure() {
    let size = wall().textured(&[photo(PLAIN)], 64).unwrap().texture.atlas.size;
    assert!((48..=64).contains(&size[0].max(size[1])), "{size:?}");
    assert_eq!(Surface::default().textured(&[photo(PLAIN)], 64).unwrap().surface, Surface::default());
    for (_, colour) in baked(&wall(), &[]) {
        assert!((colour - Vector3::new(120.0, 96.0, 60.0)).amax() < 0.6, "{colour}");
    }
}

#[test]
fn a_field_is_carried_smoothly_across_where_nothing_was_measured() {
    let mut grid = Grid::<1>::zero([100, 40], 10);
    let measurement = |(x, value): (f32, f32), y: u8| Measurement {
        pixel: Vector2::new(x, f32::from(y)),
        information: [[1.0]].into(),
        pull: [value].into(),
        weight: 1.0,
    };
    let sides =
        [(0.0, 2.0), (100.0, 12.0)].into_iter().flat_map(|side| (0..=40).map(move |y| measurement(side, y)));
    grid.fit(sides, Stiffness { to_neighbour: 0.001, to_zero: 0.0 });
    let between = grid.at(Vector2::new(35.0, 17.0)).x;
    assert!((between - 5.5).abs() < 0.05, "{between}");
}

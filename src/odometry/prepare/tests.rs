use std::sync::Arc;

use nalgebra::Vector2;

use super::*;
use crate::Scanner;
use crate::geometry::{ColourCamera, Image};
use crate::source::demo::{Demo, Paint, Scene, Solid, looking};
use crate::testing::*;

struct Sample {
    depth_m: f32,
    cosine: f32,
    colour: [u8; 3],
    weight: u8,
}

fn unpack([depth, colour]: [u32; 2]) -> Sample {
    let [red, green, blue, weight] = colour.to_le_bytes();
    Sample {
        depth_m: f32::from_bits(depth & !255),
        cosine: (depth & 255) as f32 / 255.0,
        colour: [red, green, blue],
        weight,
    }
}

/// Reads a plane back, without the padding of its rows.
fn pixels_of<T: bytemuck::Pod>(prepared: &Prepared, buffer: &Buffer<T>) -> Vec<T> {
    let all = buffer.read(prepared.stride * prepared.camera.height).unwrap();
    all.chunks(prepared.stride).flat_map(|row| &row[..prepared.camera.width]).copied().collect()
}

fn samples_of(gpu: &Gpu, frame: &Frame) -> Vec<Sample> {
    let prepared = prepared(gpu, frame).prepared;
    pixels_of(&prepared, &prepared.samples).into_iter().map(unpack).collect()
}

#[test]
fn a_slanted_wall_gives_its_depth_slant_and_colour_at_an_odd_size() {
    let pose = looking([0.0; 3], [25.0, 10.0, 0.0]);
    let frame = wall(Paint::Bricks, still).sized([171, 93], 1).exact().frame_from(&pose);
    let camera = frame.calibration.depth;
    for gpu in gpus() {
        for (index, Sample { depth_m, cosine, colour, weight }) in
            samples_of(&gpu, &frame).into_iter().enumerate()
        {
            assert!((depth_m - frame.depth_m(index).unwrap()).abs() < 1e-4, "pixel {index}: {depth_m} m");
            assert_eq!(colour, frame.colour.as_ref().unwrap().image.pixels[index], "pixel {index}");
            let ray = pose.rotation * camera.ray((index % 171) as f64, (index / 171) as f64).normalize();
            assert!((f64::from(cosine) - ray.z).abs() < 0.06, "pixel {index}: {cosine} for {}", ray.z);
            assert!(weight > 0, "pixel {index}");
        }
    }
}

#[test]
fn smoothing_lowers_noise_and_keeps_a_step_sharp() {
    let noisy = wall(Paint::Bricks, still).frame_from(&still(0.0));
    let frame = with_depth(&noisy, |x, _, units| if x < 160 { units } else { units + 300 });
    let error_m = |index: usize, depth_m: f32| (depth_m - if index % 320 < 160 { 1.2 } else { 1.5 }).abs();
    let before_m = median((0..320 * 240).map(|index| error_m(index, frame.depth_m(index).unwrap())));
    for gpu in gpus() {
        let prepared = prepared(&gpu, &frame).prepared;
        let shades = pixels_of(&prepared, &prepared.shades).into_iter().enumerate();
        let errors_m: Vec<f32> = shades.map(|(index, [depth_m, _])| error_m(index, depth_m)).collect();
        for (index, &error_m) in errors_m.iter().enumerate() {
            assert!(error_m < 0.006, "pixel {index}: {error_m} m");
        }
        let after_m = median(errors_m);
        assert!(after_m < before_m / 3.0, "from {before_m} m to {after_m} m");
    }
}

#[test]
fn invalid_and_flying_pixels_are_dropped_and_far_ones_weigh_less() {
    let plain = Frame { colour: None, ..wall(Paint::Bricks, still).frame_from(&still(0.0)) };
    let frame = with_depth(&plain, |x, y, _| match (x, y) {
        (_, 0..4) => [0, u16::MAX, 50, 4500][y],
        (..100, _) => 700,
        (100, _) => 1500,
        _ => 2500,
    });
    for gpu in gpus() {
        let samples = samples_of(&gpu, &frame);
        for (index, sample) in samples.iter().enumerate() {
            assert_eq!(
                sample.depth_m == 0.0,
                index < 3 * 320 || (index >= 4 * 320 && index % 320 == 100),
                "pixel {index}"
            );
            // Depth beyond the range is negated, so that it only clears.
            assert_eq!(sample.depth_m < 0.0, index / 320 == 3, "pixel {index}");
            assert_eq!(sample.colour, [0; 3], "pixel {index}");
        }
        let near = samples[120 * 320 + 90].weight;
        let far = samples[120 * 320 + 160].weight;
        assert!(near > 240, "{near}");
        assert!(far < near / 10, "{far} against {near}");
    }
}

/// Returns what a camera with this lens would record of what a pinhole camera saw.
fn through_lens<T: Copy + Default>(ideal: &Image<T>, camera: &Intrinsics, lens: &Distortion) -> Image<T> {
    let mut pixels = Vec::new();
    for index in 0..camera.pixels() {
        let seen = camera.ray((index % camera.width) as f64, (index / camera.width) as f64).xy();
        let mut ray = seen;
        for _ in 0..30 {
            ray = ray + seen - Vector2::from(lens.apply(ray.into()));
        }
        let [u, v] = camera.project(&ray.push(1.0)).map(f64::round);
        let inside = u >= 0.0 && v >= 0.0 && u < camera.width as f64 && v < camera.height as f64;
        pixels.push(if inside { ideal.pixels[v as usize * camera.width + u as usize] } else { T::default() });
    }
    Image { size: ideal.size, pixels }
}

#[test]
fn distorted_depth_is_straightened_in_units_and_in_floats() {
    let pose = looking([0.0; 3], [30.0, 0.0, 0.0]);
    let ideal = wall(Paint::Bricks, still).sized([171, 93], 1).exact().frame_from(&pose);
    let lens = Distortion::Brown([-0.2, 0.05, 0.002, -0.003, 0.0, 0.0, 0.0, 0.0]);
    let straight = Image { size: [171, 93], pixels: ideal.depth.units().to_vec() };
    let bent = through_lens(&straight, &ideal.calibration.depth, &lens);
    let mut floats = bent.map(f32::from);
    floats.pixels[171 * 46 + 85..][..3].copy_from_slice(&[f32::NAN, f32::INFINITY, -1.0]);
    let calibration = Arc::new(Calibration { depth_distortion: lens, ..*ideal.calibration });
    for gpu in gpus() {
        for (depth, holes) in [(Depth::Units(bent.clone()), 0), (Depth::Floats(floats.clone()), 3)] {
            let frame = Frame { depth: depth.into(), calibration: calibration.clone(), ..ideal.clone() };
            let samples = samples_of(&gpu, &frame);
            let middle_row = &samples[171 * 46..][5..166];
            assert_eq!(middle_row.iter().filter(|sample| sample.depth_m == 0.0).count(), holes);
            for (at, sample) in samples.iter().enumerate().filter(|(_, sample)| sample.depth_m != 0.0) {
                // One pixel of this wall is up to 16 mm deeper than the next; left bent, it is off by 70 mm.
                let error_m = (sample.depth_m - ideal.depth_m(at).unwrap()).abs();
                assert!(error_m < 0.017, "pixel {at}: {error_m} m");
            }
        }
    }
}

const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;

/// A wall that is red left of x = -0.4 and blue right of it, behind a green board.
fn board_before_wall() -> Scene {
    let solids = vec![
        Solid::block([-2.4, -2.0, 1.255], [4.0, 4.0, 0.1], Paint::Plain([200, 0, 0])),
        Solid::block([1.6, -2.0, 1.255], [4.0, 4.0, 0.1], Paint::Plain([0, 0, 200])),
        Solid::block([0.15, -0.15, 0.615], [0.2, 0.3, 0.02], Paint::Plain([0, 200, 0])),
    ];
    Scene::new(solids, [0.0, 0.0, -3.0])
}

/// Returns the one channel that a point of that scene has, unless the point is within 5 mm of an edge.
fn channel_at([x, y, z]: [f32; 3]) -> Option<usize> {
    if z > 1.0 && (x + 0.4).abs() > 0.005 {
        Some(if x < -0.4 { RED } else { BLUE })
    } else if z < 0.61 && (x - 0.15).abs() < 0.095 && y.abs() < 0.145 {
        Some(GREEN)
    } else {
        None
    }
}

#[test]
fn an_offset_distorted_colour_camera_puts_edges_in_place_and_paints_nothing_hidden() {
    let mut demo = Demo::new(board_before_wall(), still, 1).exact();
    demo.calibration.depth = Intrinsics::new([848, 480], [425.0, 425.0, 421.0, 238.0]);
    let intrinsics = Intrinsics::new([1280, 720], [910.0, 912.0, 645.0, 365.0]);
    let colour_from_depth = Pose::new([0.05, 0.002, 0.001].into(), [0.01, -0.02, 0.005].into());
    let lenses = [
        Distortion::Brown([0.15, -0.05, 0.003, -0.002, 0.01, 0.0, 0.0, 0.0]),
        Distortion::Fisheye([0.45, 0.05, 0.0, 0.0]),
        Distortion::None,
    ];
    for (gpu, distortion) in gpus().into_iter().zip(lenses) {
        demo.calibration.colour =
            Some(ColourCamera { intrinsics, distortion, colour_from_depth, estimated: false });
        let mut frame = demo.frame_from(&still(0.0));
        let colour = Arc::make_mut(frame.colour.as_mut().unwrap());
        colour.image = through_lens(&colour.image, &intrinsics, &distortion);

        let mut scanner = Scanner::on(gpu, &config(&[])).unwrap();
        scanner.process(&frame).unwrap();
        let mut points = scanner.mesh().unwrap().points;
        points.retain(|point| point.at().x.abs() < 0.6 && point.at().y.abs() < 0.35);
        let mut coloured = [0; 3];
        let mut hidden = 0;
        for point in points {
            let [red, green, blue, alpha] = point.colour;
            if alpha == 0 {
                hidden += 1;
            } else if let Some(expected) = channel_at(point.position) {
                let lit = [red, green, blue].map(|level| level > 20);
                assert_eq!(
                    lit,
                    [RED, GREEN, BLUE].map(|channel| channel == expected),
                    "{distortion:?}: {point:?}"
                );
                coloured[expected] += 1;
            }
        }
        assert!(coloured.iter().all(|&count| count > 400), "{distortion:?}: {coloured:?}");
        // The board hides a strip of wall 5 cm by 60 cm from the colour camera.
        assert!((150..600).contains(&hidden), "{distortion:?}: {hidden} points are hidden");
    }
}

#[test]
fn a_mask_replaces_the_one_before_and_comes_off_without_a_trace() {
    let frame = room([67, 49], 1).all_frames().remove(0);
    let mut random = fastrand::Rng::with_seed(3);
    let [first, second] = [(); 2].map(|()| {
        Mask::new(&Image { size: [17, 13], pixels: (0..17 * 13).map(|_| random.u8(..9) == 0).collect() }, 4)
    });
    let bits = |Preparer { prepared, .. }: &Preparer| {
        let shades = pixels_of(prepared, &prepared.shades).into_iter().map(|shade| shade.map(f32::to_bits));
        shades.chain(pixels_of(prepared, &prepared.samples)).collect::<Vec<_>>()
    };
    for gpu in gpus() {
        let [plain, mut masked, mut changed] = [(); 3].map(|()| prepared(&gpu, &frame));
        masked.hide(&second).unwrap();
        assert!(bits(&masked) != bits(&plain), "the mask hides nothing");
        changed.hide(&first).unwrap();
        changed.hide(&second).unwrap();
        assert!(bits(&changed) == bits(&masked), "the first mask has left a trace");
        changed.reveal().unwrap();
        assert!(bits(&changed) == bits(&plain), "the second mask has left a trace");
    }
}

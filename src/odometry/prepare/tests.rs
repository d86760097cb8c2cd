use super::*;
use crate::geometry::Image;
use crate::source::demo::{Demo, Paint, Scene, Solid, looking};
use crate::testing::*;

/// Depth, cosine, colour and weight.
fn unpack([depth, colour]: [u32; 2]) -> (f32, f32, [u8; 3], u8) {
    let [red, green, blue, weight] = colour.to_le_bytes();
    (f32::from_bits(depth & !255), (depth & 255) as f32 / 255.0, [red, green, blue], weight)
}

fn rows<T: bytemuck::Pod>(prepared: &Prepared, buffer: &Buffer<T>) -> Vec<T> {
    let all = buffer.read(prepared.stride * prepared.camera.height).unwrap();
    all.chunks(prepared.stride).flat_map(|row| &row[..prepared.camera.width]).copied().collect()
}

#[test]
fn a_slanted_wall_gives_its_depth_slant_and_colour_at_an_odd_size() {
    let pose = looking([0.0; 3], [25.0, 10.0, 0.0]);
    let frame = wall(Paint::Bricks, still).sized([171, 93], 1).exact().frame_from(&pose);
    for gpu in gpus() {
        let prepared = prepared(&gpu, &frame).prepared;
        for (index, sample) in rows(&prepared, &prepared.samples).into_iter().enumerate() {
            let (depth_m, cosine, colour, weight) = unpack(sample);
            assert!((depth_m - frame.depth_m(index).unwrap()).abs() < 1e-4, "pixel {index}");
            assert_eq!(colour, frame.colour.as_ref().unwrap().image.pixels[index]);
            let ray =
                pose.rotation * prepared.camera.ray((index % 171) as f64, (index / 171) as f64).normalize();
            assert!((f64::from(cosine) - ray.z).abs() < 0.06, "pixel {index}: {cosine} for {}", ray.z);
            assert!(weight > 0);
        }
    }
}

#[test]
fn smoothing_lowers_noise_and_keeps_a_step_sharp() {
    let noisy = wall(Paint::Bricks, still).frame_from(&still(0.0));
    let frame = with_depth(&noisy, |x, _, units| if x < 160 { units } else { units + 300 });
    let truth_m = |index: usize| if index % 320 < 160 { 1.2 } else { 1.5 };
    let before = median((0..320 * 240).map(|index| (frame.depth_m(index).unwrap() - truth_m(index)).abs()));
    for gpu in gpus() {
        let prepared = prepared(&gpu, &frame).prepared;
        let shades = rows(&prepared, &prepared.shades);
        let errors = || shades.iter().enumerate().map(|(index, shade)| (shade[0] - truth_m(index)).abs());
        assert!(median(errors()) < before / 3.0);
        assert!(errors().all(|error| error < 0.006));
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
        let prepared = prepared(&gpu, &frame).prepared;
        let samples: Vec<_> = rows(&prepared, &prepared.samples).into_iter().map(unpack).collect();
        for (index, sample) in samples.iter().enumerate() {
            assert_eq!(sample.0 == 0.0, index < 4 * 320 || index % 320 == 100, "pixel {index}");
            assert_eq!(sample.2, [0; 3]);
        }
        let (near, far) = (samples[120 * 320 + 90].3, samples[120 * 320 + 160].3);
        assert!(near > 240 && far < near / 10, "{near} {far}");
    }
}

/// What a camera with this lens would record of what a pinhole camera saw.
fn through_lens<T: Copy + Default>(ideal: &Image<T>, camera: &Intrinsics, lens: &Distortion) -> Image<T> {
    let pixel = |index: usize| {
        let seen = camera.ray((index % camera.width) as f64, (index / camera.width) as f64).xy();
        let ray =
            (0..30).fold(seen, |guess, _| guess + seen - nalgebra::Vector2::from(lens.apply(guess.into())));
        let [u, v] = camera.project(&ray.push(1.0)).map(f64::round);
        let inside = u >= 0.0 && v >= 0.0 && u < camera.width as f64 && v < camera.height as f64;
        if inside { ideal.pixels[v as usize * camera.width + u as usize] } else { T::default() }
    };
    Image { size: ideal.size, pixels: (0..camera.pixels()).map(pixel).collect() }
}

#[test]
fn distorted_depth_is_straightened_in_units_and_in_floats() {
    let ideal = wall(Paint::Bricks, still)
        .sized([171, 93], 1)
        .exact()
        .frame_from(&looking([0.0; 3], [30.0, 0.0, 0.0]));
    let lens = Distortion::Brown([-0.2, 0.05, 0.002, -0.003, 0.0, 0.0, 0.0, 0.0]);
    let bent = through_lens(
        &Image { size: [171, 93], pixels: ideal.depth.units().to_vec() },
        &ideal.calibration.depth,
        &lens,
    );
    let mut floats = bent.map(f32::from);
    floats.pixels[171 * 46 + 85..][..3].copy_from_slice(&[f32::NAN, f32::INFINITY, -1.0]);
    let calibration = std::sync::Arc::new(Calibration { depth_distortion: lens, ..*ideal.calibration });
    for gpu in gpus() {
        for (depth, holes) in [(Depth::Units(bent.clone()), 0), (Depth::Floats(floats.clone()), 3)] {
            let prepared = prepared(
                &gpu,
                &Frame { depth: depth.into(), calibration: calibration.clone(), ..ideal.clone() },
            )
            .prepared;
            let depths: Vec<f32> =
                rows(&prepared, &prepared.samples).into_iter().map(|sample| unpack(sample).0).collect();
            assert_eq!(depths[171 * 46..][5..166].iter().filter(|&&z| z == 0.0).count(), holes);
            // One pixel of this wall is up to 16 mm deeper than the next; left bent, it is off by 70 mm.
            assert!(
                depths
                    .iter()
                    .enumerate()
                    .all(|(at, &z)| z == 0.0 || (z - ideal.depth_m(at).unwrap()).abs() < 0.017)
            );
        }
    }
}

#[test]
fn an_offset_distorted_colour_camera_puts_edges_in_place_and_paints_nothing_hidden() {
    // A wall that is red left of x = -0.4 and blue right of it, behind a green board.
    let [red, green, blue] = [[200, 0, 0], [0, 200, 0], [0, 0, 200]].map(Paint::Plain);
    let solids = vec![
        Solid::block([-2.4, -2.0, 1.255], [4.0, 4.0, 0.1], red),
        Solid::block([1.6, -2.0, 1.255], [4.0, 4.0, 0.1], blue),
        Solid::block([0.15, -0.15, 0.615], [0.2, 0.3, 0.02], green),
    ];
    let mut demo = Demo::new(Scene::new(solids, [0.0, 0.0, -3.0]), still, 1).exact();
    demo.calibration.depth = Intrinsics::new([848, 480], [425.0, 425.0, 421.0, 238.0]);
    let lenses = [
        Distortion::Brown([0.15, -0.05, 0.003, -0.002, 0.01, 0.0, 0.0, 0.0]),
        Distortion::Fisheye([0.45, 0.05, 0.0, 0.0]),
        Distortion::None,
    ];
    for (gpu, distortion) in gpus().into_iter().zip(lenses) {
        let intrinsics = Intrinsics::new([1280, 720], [910.0, 912.0, 645.0, 365.0]);
        let colour_from_depth = Pose::new([0.05, 0.002, 0.001].into(), [0.01, -0.02, 0.005].into());
        demo.calibration.colour =
            Some(ColourCamera { intrinsics, distortion, colour_from_depth, estimated: false });
        let mut frame = demo.frame_from(&still(0.0));
        let colour = std::sync::Arc::make_mut(frame.colour.as_mut().unwrap());
        colour.image = through_lens(&colour.image, &intrinsics, &distortion);

        let mut scanner = crate::Scanner::on(gpu, &config(&[])).unwrap();
        scanner.process(&frame).unwrap();
        let (mut coloured, mut hidden) = ([0; 3], 0);
        for point in scanner
            .mesh()
            .unwrap()
            .points
            .iter()
            .filter(|point| point.position[0].abs() < 0.6 && point.position[1].abs() < 0.35)
        {
            let [x, _, z] = point.position;
            let expected = if z < 1.0 {
                1
            } else if x < -0.4 {
                0
            } else {
                2
            };
            if point.colour[3] == 0 {
                hidden += 1;
            } else if (z > 1.0 && (x + 0.4).abs() > 0.005)
                || (z < 0.61 && (x - 0.15).abs() < 0.095 && point.position[1].abs() < 0.145)
            {
                assert!(
                    (0..3).all(|channel| (point.colour[channel] > 20) == (channel == expected)),
                    "{distortion:?}: {point:?}"
                );
                coloured[expected] += 1;
            }
        }
        // The board hides a strip of wall 5 cm by 60 cm from the colour camera.
        assert!(
            coloured.iter().all(|&count| count > 400) && (150..600).contains(&hidden),
            "{coloured:?} {hidden}"
        );
    }
}

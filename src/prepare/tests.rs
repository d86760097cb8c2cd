use super::*;
use crate::source::demo::{Paint, looking};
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

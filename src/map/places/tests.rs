use super::*;
use crate::geometry::Intrinsics;

/// The place `seed`, seen with up to `noise` in its descriptors and as many millimetres in its depth.
fn view(seed: u64, noise: i8) -> Appearance {
    let mut random = Rng::with_seed(seed);
    let mut jitter = Rng::with_seed(!seed);
    let [a, b, c, d] = std::array::from_fn(|_| random.f32() * 6.0);
    let depth =
        |at: usize| 2.0 + (a * (at % 40) as f32 / 20.0 + b).sin() * (c * (at / 40) as f32 / 15.0 + d).sin();
    let pixels = (0..1200).map(|at| [depth(at) + 1e-3 * f32::from(jitter.i8(-noise..=noise)), 0.5]).collect();
    let mut landmarks = Vec::new();
    for _ in 0..50 {
        let value = |at: usize| random.i8(-30..30) + 40 * i8::from(at % 4 > 1) + jitter.i8(-noise..=noise);
        landmarks.push(Landmark {
            pixel: [0.0; 2],
            point: [0.0; 3],
            laplacian: 1,
            descriptor: std::array::from_fn(value),
        });
    }
    let camera = Intrinsics::new([40, 30], [30.0, 30.0, 20.0, 15.0]);
    Appearance { thumbnail: Thumbnail { camera, pixels, colour_is_estimated: false }, landmarks }
}

#[test]
fn a_place_is_found_among_thousands_through_lists_of_bounded_length() {
    let mut places = Places::default();
    for seed in 0..3000 {
        places.add(&view(seed, 0), Blob::default());
    }
    assert_eq!(places.lists.values().map(Vec::len).max(), Some(MAX_FERN_LIST));
    for seed in (0..3000).step_by(97) {
        assert_eq!(places.by_landmarks(&view(seed, 8)).unwrap()[0], seed as usize);
        let by_shape = &places.by_shape(&view(seed, 30))[..3];
        assert!(by_shape.contains(&(seed as usize)), "{seed} is not in {by_shape:?}");
    }
}

use super::*;
use crate::geometry::Intrinsics;

/// Place `seed`, seen with the noise `noise`.
fn view(seed: u64, noise: i8) -> Sketch {
    let (mut random, mut jitter) = (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(!seed));
    let [a, b, c, d] = [(); 4].map(|()| random.f32() * 6.0);
    let depth =
        |at: usize| 2.0 + (a * (at % 40) as f32 / 20.0 + b).sin() * (c * (at / 40) as f32 / 15.0 + d).sin();
    let pixels = (0..1200).map(|at| [depth(at) + 1e-3 * f32::from(jitter.i8(-noise..=noise)), 0.5]).collect();
    let landmark = |_| Landmark {
        pixel: [0.0; 2],
        point: [0.0; 3],
        laplacian: 1,
        descriptor: std::array::from_fn(|at| {
            random.i8(-30..30) + 40 * i8::from(at % 4 > 1) + jitter.i8(-noise..=noise)
        }),
    };
    let thumbnail = Thumbnail {
        camera: Intrinsics::new([40, 30], [30.0, 30.0, 20.0, 15.0]),
        pixels,
        colour_is_estimated: false,
    };
    Sketch { thumbnail, landmarks: (0..50).map(landmark).collect() }
}

#[test]
fn a_place_is_found_among_thousands_through_lists_of_bounded_length() {
    let mut places = Places::default();
    (0..3000).for_each(|seed| places.add(&view(seed, 0), Blob::default()));
    assert_eq!(places.lists.values().map(Vec::len).max(), Some(MAX_FERN_LIST));
    for seed in (0..3000).step_by(97) {
        assert_eq!(places.by_landmarks(&view(seed, 8))[0], seed as usize);
        assert!(places.by_shape(&view(seed, 30))[..3].contains(&(seed as usize)), "{seed}");
    }
}

#[test]
fn sketches_survive_as_bytes_and_no_bytes_panic() {
    let (sketch, bytes) = (view(1, 0), view(1, 0).to_bytes());
    let back = Sketch::from_bytes(&bytes).unwrap();
    let gaps = back.thumbnail.pixels.as_flattened().iter().zip(sketch.thumbnail.pixels.as_flattened());
    assert!(back.landmarks == sketch.landmarks && gaps.into_iter().all(|(a, b)| (a - b).abs() < 6e-4));
    assert!((0..4848).step_by(7).all(|length| Sketch::from_bytes(&bytes[..length]).is_none()));
    assert_eq!(Sketch::from_bytes(&[0x7f; 9000]), None);
}

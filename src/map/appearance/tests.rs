use super::*;

#[test]
fn an_appearance_survives_as_the_documented_bytes_and_no_bytes_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let camera = Intrinsics::new([40, 30], [30.0, 30.0, 20.0, 15.0]);
    let pixels = (0..1200).map(|_| [5.0 * random.f32(), random.f32()]).collect();
    let landmark = Landmark { pixel: [1.0, 2.0], point: [3.0, 4.0, 5.0], laplacian: -1, descriptor: [7; 64] };
    let appearance = Appearance {
        thumbnail: Thumbnail { camera, pixels, colour_is_estimated: true },
        landmarks: vec![landmark],
    };
    let bytes = appearance.to_bytes();
    let floats = [1f32, 2.0, 3.0, 4.0, 5.0].map(f32::to_le_bytes);
    assert_eq!(bytes[56 + 4800..], [floats.as_flattened(), &[0xff; 4], &[7; 64]].concat());

    let back = Appearance::from_bytes(&bytes).unwrap();
    assert_eq!(back.landmarks, appearance.landmarks);
    assert_eq!(back.thumbnail.camera, camera);
    assert!(back.thumbnail.colour_is_estimated);
    for (a, b) in back.thumbnail.pixels.as_flattened().iter().zip(appearance.thumbnail.pixels.as_flattened())
    {
        assert!((a - b).abs() < 6e-4, "{b} came back as {a}");
    }
    for length in (0..4848).step_by(7) {
        assert_eq!(Appearance::from_bytes(&bytes[..length]), None);
    }
    assert_eq!(Appearance::from_bytes(&[0x7f; 9000]), None);
}

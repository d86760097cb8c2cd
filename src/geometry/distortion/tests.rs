use super::*;

/// The expected values are from OpenCV 5: `projectPoints` and `fisheye.distortPoints`.
#[test]
fn both_models_agree_with_opencv() {
    let brown =
        Distortion::named("rational_polynomial", &[0.5, -0.2, 0.01, -0.02, 0.03, 0.8, 0.1, -0.05]).unwrap();
    let fisheye = Distortion::named("equidistant", &[0.1, -0.05, 0.02, -0.01]).unwrap();
    for (lens, [x, y]) in [(brown, [0.476025411, -0.319083607]), (fisheye, [0.536654228, -0.357769485])] {
        let [u, v] = lens.apply([0.6, -0.4]);
        assert!((u - x).abs() < 1e-8, "{lens:?}: {u}, not {x}");
        assert!((v - y).abs() < 1e-8, "{lens:?}: {v}, not {y}");
        let (model, coefficients) = lens.in_ros();
        assert_eq!(Distortion::named(model, coefficients), Ok(lens));
    }
    assert_eq!(Distortion::named("Inverse Brown Conrady", &[0.0; 5]), Ok(Distortion::None));
    let message = Distortion::named("Ftheta", &[0.9]).unwrap_err();
    assert!(message.contains("Ftheta"), "{message}");
}

#[test]
fn a_barrel_is_valid_up_to_where_it_folds() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..100 {
        let k1 = -0.05 - random.f64();
        let radius = Distortion::named("plumb_bob", &[k1]).unwrap().valid_radius();
        assert!((radius - (-1.0 / (3.0 * k1)).sqrt()).abs() < 0.011, "{k1}: {radius}");
    }
}

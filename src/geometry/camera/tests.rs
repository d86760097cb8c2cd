use super::*;

#[test]
fn rays_project_back_and_shrunk_pixels_look_through_the_middle_of_their_square() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let size = [random.usize(16..2000), random.usize(16..2000)];
        let camera = Intrinsics::new(size, [(); 4].map(|()| 100.0 + 900.0 * random.f64()));
        let x = random.f64() * 100.0;
        let y = random.f64() * 100.0;
        let factor = random.usize(1..9);
        let [u, v] = camera.project(&(camera.ray(x, y) * 2.5));
        assert!((u - x).abs() < 1e-9, "{x} came back as {u}");
        assert!((v - y).abs() < 1e-9, "{y} came back as {v}");
        let middle = |at: f64| at * factor as f64 + (factor as f64 - 1.0) / 2.0;
        assert!((camera.shrunk(factor).ray(x, y) - camera.ray(middle(x), middle(y))).norm() < 1e-9);
    }
}

#[test]
fn impossible_cameras_are_refused() {
    assert!(Intrinsics::new([640, 480], [525.0, 525.0, 319.5, 239.5]).check().is_ok());
    for numbers in [[0.8, 1.1, 0.5, 0.5], [f64::NAN, 525.0, 320.0, 240.0], [1400.0, 1400.0, 960.0, 540.0]] {
        assert!(Intrinsics::new([640, 480], numbers).check().is_err(), "{numbers:?}");
    }
    assert!(check_image_size(0, 1).is_err());
    assert!(check_image_size(usize::MAX, usize::MAX).is_err());
}

use super::*;

const STEP: f64 = 1e-6;

fn calibration() -> Calibration {
    Calibration::registered(Intrinsics::new([640, 480], [520.0, 515.0, 318.0, 243.0]), 1e-3, Some([640, 480]))
}

fn moving(random: &mut fastrand::Rng) -> Exposure {
    Exposure { velocity: Twist::from_fn(|_, _| random.f64() - 0.5), ..Exposure::default() }
}

fn changed(exposure: &Exposure, parameter: usize) -> Exposure {
    let mut changed = *exposure;
    changed.optics[parameter] += STEP;
    changed
}

#[test]
fn the_slopes_are_those_of_finite_differences() {
    let mut random = fastrand::Rng::with_seed(7);
    let calibration = calibration();
    let camera = &calibration.depth;
    for _ in 0..50 {
        let exposure = moving(&mut random);
        let ray = Vector2::from_fn(|_, _| 0.8 * (random.f64() - 0.5));
        let depth_m = 0.5 + 3.0 * random.f64();
        let direction = Vector3::from_fn(|_, _| random.f64() - 0.5);
        let point = exposure.point(camera, &ray, depth_m);
        for (parameter, slope) in exposure.point_slopes(camera, &ray, depth_m, &direction).iter().enumerate()
        {
            let moved = changed(&exposure, parameter).point(camera, &ray, depth_m) - point;
            assert!((direction.dot(&moved) / STEP - slope).abs() < 1e-4, "parameter {parameter}");
        }

        let sight = exposure.colour_sight(&calibration, &point).unwrap();
        for (parameter, slope) in (DEPTH_PARAMETERS..).zip(sight.by_optics()) {
            let moved = changed(&exposure, parameter).colour_sight(&calibration, &point).unwrap().pixel;
            assert!(((moved - sight.pixel) / STEP - slope).norm() < 0.01, "parameter {parameter}");
        }
        let moved = exposure.colour_sight(&calibration, &(point + direction * STEP)).unwrap().pixel;
        assert!(((moved - sight.pixel) / STEP - sight.by_point * direction).norm() < 0.01);
    }
}

#[test]
fn a_point_is_found_again_at_its_own_pixel() {
    let mut random = fastrand::Rng::with_seed(8);
    let camera = calibration().depth;
    for _ in 0..100 {
        let optics = std::array::from_fn(|_| 0.03 * (random.f64() - 0.5));
        let exposure = Exposure { optics, ..moving(&mut random) };
        let ray = Vector2::from_fn(|_, _| 0.8 * (random.f64() - 0.5));
        let point = exposure.point(&camera, &ray, 0.5 + 3.0 * random.f64());
        let pixels = (exposure.depth_ray(&camera, &point) - ray).norm() * camera.fx;
        assert!(pixels < 0.6, "{pixels}");
    }
}

use super::*;

/// A hand's sway, about all three axes.
fn orientation(stamp_s: f64) -> UnitQuaternion<f64> {
    let angles = Vector3::new((2.1 * stamp_s).sin(), (3.3 * stamp_s).sin(), (1.2 * stamp_s).cos());
    UnitQuaternion::from_scaled_axis(0.3 * angles)
}

fn rate(stamp_s: f64) -> Vector3<f64> {
    (orientation(stamp_s - 1e-5).inverse() * orientation(stamp_s + 1e-5)).scaled_axis() / 2e-5
}

/// Ten seconds of frames at 30 Hz, with readings at 210 Hz that `misread` makes from their times.
fn after_a_scan(misread: impl Fn(f64) -> Vector3<f64>) -> Gyro {
    let mut gyro = Gyro::default();
    for frame in 0..=300 {
        let stamp_s = f64::from(frame) / 30.0;
        let times = (-7..=7).map(|reading| stamp_s + f64::from(reading) / 210.0);
        gyro.hear(&times.map(|stamp_s| Reading { stamp_s, value: misread(stamp_s) }).collect::<Vec<_>>());
        gyro.compare(
            stamp_s,
            Turn { rotation: orientation(stamp_s), covariance: Matrix3::identity() * 4e-6 },
        );
    }
    gyro
}

#[test]
fn the_bias_and_the_delay_are_learnt() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..10 {
        let bias = Vector3::from_fn(|_, _| 0.06 * (random.f64() - 0.5));
        let delay_s = 0.04 * (random.f64() - 0.5);
        let gyro = after_a_scan(|stamp_s| rate(stamp_s - delay_s) + bias);
        assert!((gyro.errors.xyz() - bias).norm() < 0.002, "{} for {bias}", gyro.errors);
        assert!((gyro.errors[3] - delay_s).abs() < 0.001, "{} for {delay_s}", gyro.errors);
        let truth = orientation(9.0).inverse() * orientation(10.0);
        assert!(gyro.turn(9.0, 10.0).unwrap().rotation.angle_to(&truth) < 0.003);
        assert_eq!(gyro.warning(), None);
    }
}

#[test]
fn a_gyro_in_other_axes_or_units_is_set_aside() {
    let misreadings: [fn(f64) -> Vector3<f64>; 3] =
        [|at| rate(at).yxz(), |at| -rate(at), |at| rate(at).map(f64::to_degrees)];
    for misread in misreadings {
        let gyro = after_a_scan(misread);
        assert!(gyro.warning().is_some());
        assert!(gyro.turn(9.9, 10.0).is_none());
    }
}

#[test]
fn no_turn_is_given_beyond_the_readings_or_across_a_gap() {
    let mut gyro = Gyro::default();
    assert!(gyro.turn(0.0, 0.1).is_none());
    gyro.hear(&[0.0, 0.05, 0.1, 0.5, 0.55].map(|stamp_s| Reading { stamp_s, value: Vector3::z() }));
    assert!((gyro.turn(0.0, 0.1).unwrap().rotation.angle() - 0.1).abs() < 1e-12);
    assert!(gyro.turn(0.1, 0.5).is_none());
    assert!(gyro.turn(0.5, 0.7).is_none());
}

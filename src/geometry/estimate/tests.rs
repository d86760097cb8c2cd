use super::*;

fn random_twist(random: &mut fastrand::Rng, size: f64) -> Twist {
    Twist::from_fn(|_, _| size * (2.0 * random.f64() - 1.0))
}

#[test]
fn the_logarithm_undoes_the_exponential_and_half_a_twist_twice_is_the_whole() {
    let mut random = fastrand::Rng::with_seed(1);
    for size in [1e-7, 1e-4, 0.01, 1.0] {
        for _ in 0..50 {
            let twist = random_twist(&mut random, size);
            assert!((twist_of(&motion_of(&twist)) - twist).norm() < 1e-7 * size + 1e-12, "{twist}");
            let half = motion_of(&(twist / 2.0));
            assert!(twist_of(&(half * half).inv_mul(&motion_of(&twist))).norm() < 1e-9, "{twist}");
        }
    }
}

#[test]
fn the_adjoint_carries_a_twist_through_a_pose() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..100 {
        let pose = motion_of(&random_twist(&mut random, 1.5));
        let twist = random_twist(&mut random, 0.5);
        let carried = twist_of(&(pose * motion_of(&twist) * pose.inverse()));
        assert!((adjoint(&pose) * twist - carried).norm() < 1e-9);
    }
}

#[test]
fn a_wrong_turn_becomes_a_wrong_place_further_on() {
    let start = Estimate { pose: Pose::identity(), covariance: variances(0.0, 0.01f64.powi(2)) };
    let end = start.then(&Estimate::exact(Pose::translation(0.0, 0.0, 10.0)));
    assert!((end.position_sigma_m() - 0.1 * 2f64.sqrt()).abs() < 1e-12);
    assert!((end.turn_sigma() - start.turn_sigma()).abs() < 1e-12);
}

#[test]
fn an_update_weighs_each_direction_and_leaves_the_unmeasured_to_the_prior() {
    let prior = Estimate { pose: Pose::translation(1.0, 1.0, 1.0), covariance: variances(1.0, 1.0) };
    let information = Matrix6::from_diagonal(&Twist::new(0.0, 1.0, 3.0, 0.0, 0.0, 0.0));
    let measured = Measurement { pose: Pose::identity(), information };
    let after = prior.updated(&measured);
    assert!((after.pose.translation.vector - Vector3::new(1.0, 0.5, 0.25)).norm() < 1e-12);
    assert!((after.covariance.diagonal() - Twist::new(1.0, 0.5, 0.25, 1.0, 1.0, 1.0)).norm() < 1e-12);
    assert!((prior.sigmas_to(&measured) - 1.25f64.sqrt()).abs() < 1e-12);
}

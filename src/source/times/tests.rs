use super::Times;

#[test]
fn missing_and_wild_stamps_follow_from_their_neighbours() {
    let stated =
        [None, Some(11.0), Some(12.0), Some(9e9), Some(14.0), Some(15.0), Some(0.0), Some(17.0), None];
    let times = Times::mended(&stated);
    assert_eq!(times.stamps_s, [10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 17.0, 18.0]);
    assert!(times.note.unwrap().contains("4 frames"));
}

#[test]
fn stamps_that_are_all_the_same_give_the_nominal_rate() {
    let times = Times::mended(&[Some(0.0); 3]);
    assert_eq!(times.stamps_s, [0.0, 1.0 / 30.0, 2.0 / 30.0]);
    assert!(times.assumed.is_some());
}

#[test]
fn any_stamps_give_finite_times_that_never_go_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut stamp = |index: usize| match random.u8(..8) {
            0 => None,
            1 => Some(random.choice([f64::NAN, f64::INFINITY, -1e308, 0.0]).unwrap()),
            2 => Some(random.f64() * 100.0),
            _ => Some(index as f64),
        };
        let stated: Vec<Option<f64>> = (0..12).map(&mut stamp).collect();
        let stamps_s = Times::mended(&stated).stamps_s;
        assert_eq!(stamps_s.len(), stated.len());
        assert!(stamps_s.iter().all(|stamp_s| stamp_s.is_finite()), "{stated:?}");
        assert!(stamps_s.is_sorted_by(|a, b| a < b), "{stated:?} gave {stamps_s:?}");
    }
}

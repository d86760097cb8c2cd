use super::*;

#[test]
fn walking_from_any_guess_equals_a_search_of_every_stamp() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..3000 {
        // The stamps are coarse, so that some are equal.
        let mut stamps: Vec<f64> =
            (0..random.usize(0..12)).map(|_| f64::from(random.u8(..20)) / 20.0).collect();
        stamps.sort_by(f64::total_cmp);
        let stamp = random.f64() * 1.4 - 0.2;
        let best = stamps.iter().copied().min_by(|a, b| (a - stamp).abs().total_cmp(&(b - stamp).abs()));
        let found = nearest(stamps.len(), |index| stamps[index], stamp, random.usize(..14));
        assert_eq!(found.map(|index| stamps[index]), best, "{stamp} among {stamps:?}");
    }
}

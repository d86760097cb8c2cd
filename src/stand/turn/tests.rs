use super::*;

#[test]
fn the_ring_counts_each_direction_once_whichever_way_the_sitter_turns() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..50 {
        let centre = Vector3::from_fn(|_, _| 4.0 * random.f32() - 2.0);
        let start = TAU * random.f32();
        let sign = if random.bool() { 1.0 } else { -1.0 };
        let back = random.i16(0..90);
        let forth = random.i16(0..330);
        let degrees = (-back..=0).rev().chain(-back..=forth).chain((0..forth).rev());
        let position = |degrees: i16| {
            let angle = start + sign * f32::from(degrees).to_radians();
            (centre + Vector3::new(angle.sin(), 0.1, angle.cos())).into()
        };
        let share = Turn::of(&degrees.map(position).collect::<Vec<_>>(), &centre).share();
        let expected = (f32::from(back + forth) / (360.0 * WHOLE_SHARE)).min(1.0);
        assert!((share - expected).abs() < 1e-3, "{back} degrees back and {forth} on gave {share}");
    }
    assert_eq!(Turn::of(&[], &Vector3::zeros()).share(), 0.0);
}

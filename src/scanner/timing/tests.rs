use super::*;

#[test]
fn quantiles_interpolate() {
    assert_eq!(Spread::of(&[4.0, 1.0, 3.0, 12.0]), Spread { mean: 5.0, median: 3.5, p99: 11.76 });
    assert_eq!(Spread::of(&[]), Spread::default());
}

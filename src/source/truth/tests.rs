use super::*;

#[test]
fn the_nearest_row_is_found_in_any_order_and_among_bad_lines() {
    let mut lines: Vec<String> =
        (0..50).map(|row| format!("{} {row} 0 0 0 0 0 1", f64::from(row) / 100.0)).collect();
    lines.extend(["# a comment", "", "0.1 nan 0 0 0 0 0 1", "0.2 9"].map(String::from));
    fastrand::Rng::with_seed(1).shuffle(&mut lines);
    let truth = Truth::parse(&lines.join("\n"));
    for row in (0..50).map(f64::from) {
        assert_eq!(truth.at(row / 100.0 - 0.004).unwrap().x, row);
    }
    assert_eq!(truth.at(0.6), None);
    assert_eq!(truth.at(-0.1), None);
}

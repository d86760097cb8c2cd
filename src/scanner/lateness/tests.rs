use super::*;

#[test]
fn a_slow_frame_makes_those_after_it_late_until_they_have_made_up_for_it() {
    let mut lateness = Lateness::default();
    let mut were_late = Vec::new();
    for (number, taken_s) in (0u8..).zip([0.5, 2.25, 0.5, 0.5, 0.5, 100.0, 0.25, 0.25, 0.25, 0.25]) {
        lateness.begin_frame(f64::from(number));
        were_late.push(u8::from(lateness.is_late()));
        lateness.end_frame(taken_s);
    }
    assert_eq!(were_late, [0, 0, 1, 1, 1, 0, 1, 1, 1, 0]);
}

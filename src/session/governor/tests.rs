use super::*;

/// The effort after a thousand frames with a stall now and then, and how often it changed.
fn settled(load_at_full_effort: f32, mut effort: Effort) -> (Effort, usize) {
    let mut governor = Governor::default();
    let mut changes = 0;
    for frame in 1..1000 {
        let load =
            if frame % 200 == 0 { 50.0 } else { load_at_full_effort * [1.0, 0.5, 0.35][effort as usize] };
        if let Some(new) = governor.judge(load, effort) {
            effort = new;
            changes += 1;
        }
    }
    (effort, changes)
}

#[test]
fn it_settles_on_the_most_that_the_device_can_do() {
    assert_eq!(settled(0.7, Effort::Full), (Effort::Full, 0));
    assert_eq!(settled(1.2, Effort::Full), (Effort::Reduced, 1));
    assert_eq!(settled(3.0, Effort::Full), (Effort::Least, 2));
    assert_eq!(settled(0.2, Effort::Least), (Effort::Full, 2));
}

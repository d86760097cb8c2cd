use super::*;

#[test]
fn it_settles_on_the_most_that_the_device_can_do() {
    let settled = |full_load: f32, mut effort| {
        let (mut governor, mut changes) = (Governor::default(), 0);
        for frame in 1..1000 {
            let load = if frame % 200 == 0 { 50.0 } else { full_load * [1.0, 0.5, 0.35][effort as usize] };
            governor.judge(load, effort).into_iter().for_each(|new| (effort, changes) = (new, changes + 1));
        }
        (effort, changes)
    };
    assert_eq!(
        [0.7, 1.2, 3.0].map(|load| settled(load, Effort::Full)),
        [(Effort::Full, 0), (Effort::Reduced, 1), (Effort::Least, 2)]
    );
    assert_eq!(settled(0.2, Effort::Least), (Effort::Full, 2));
}

use super::*;
use crate::geometry::{Calibration, Intrinsics};
use crate::source::demo::{Demo, Paint, sitter};
use crate::testing::{sitter_frame, still, wall};

fn seat(time_s: f64, shift_m: [f32; 2]) -> Seat {
    Seat::in_view(&sitter_frame(time_s, Some(shift_m)), 1.0)
}

#[test]
fn a_sitter_is_told_which_way_to_move() {
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..12 {
        let mut between = |least: f32, most: f32| least + (most - least) * random.f32();
        for (shift_m, hint) in [
            ([between(-0.08, 0.08), between(-0.12, 0.12)], Hint::Good),
            ([between(-0.1, 0.1), between(0.25, 0.7)], Hint::Closer),
            ([between(-0.1, 0.1), between(-0.45, -0.25)], Hint::Further),
            ([between(0.2, 0.3) * between(-1.0, 1.0).signum(), between(-0.1, 0.1)], Hint::Middle),
            ([between(-0.1, 0.1), between(0.9, 1.2)], Hint::Empty),
        ] {
            assert_eq!(seat(0.0, shift_m).hint, hint, "{shift_m:?}");
        }
    }
}

#[test]
fn neither_a_stool_nor_a_wall_is_a_sitter() {
    assert_eq!(Seat::in_view(&sitter_frame(0.0, None), 1.0).hint, Hint::Empty);
    assert_eq!(Seat::in_view(&wall(Paint::Bricks, still).all_frames()[0], 1.0).hint, Hint::Empty);
    let room = Demo::named("room").unwrap().sized([160, 120], 1);
    assert_eq!(Seat::in_view(&room.all_frames()[0], 1.0).hint, Hint::Empty);
}

#[test]
fn swaying_is_still_and_turning_is_not_leaving() {
    let first = seat(0.0, [0.0; 2]);
    assert!(!seat(0.0, [0.008, 0.012]).has_moved_since(&first));
    assert!(seat(0.0, [0.0, 0.06]).has_moved_since(&first));
    assert!(seat(0.0, [0.09, 0.0]).has_moved_since(&first));
    let chest_m = first.chest_m.unwrap();
    for second in 0..18 {
        assert!(!seat(second.into(), [0.0; 2]).is_left_by(chest_m), "after {second} s");
    }
    assert!(seat(0.0, [0.0, 0.6]).is_left_by(chest_m));
}

#[test]
fn a_friend_beside_the_stool_is_not_part_of_the_sitter() {
    let mut demo = Demo::named("portrait").unwrap();
    demo.calibration =
        Calibration::registered(Intrinsics::new([160, 90], [80.0, 80.0, 79.5, 44.5]), 0.001, None);
    let friend = sitter(0.0).into_iter().map(|solid| solid.placed(0.0, [0.75, 0.0]));
    demo.scene = demo.scene.with(friend.chain(sitter(0.0)).collect()).into();
    assert_eq!(Seat::in_view(&demo.frame_from(&demo.true_pose(0)), 1.0).hint, Hint::Good);
}

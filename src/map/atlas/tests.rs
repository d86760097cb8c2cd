use super::*;
use crate::packed::Packer;
use crate::store::Store;
use crate::testing::{room, settings};

/// Nine steps of a metre along x, of which 0, 4 and 8 are keyframes.
fn straight_path() -> Atlas {
    let frame = room([8, 6], 1).all_frames().remove(0);
    let frame = Packer::start(&Store::new(1))
        .unwrap()
        .pack(&frame, settings().sensor, Pose::identity(), None)
        .unwrap();
    let mut atlas = Atlas::default();
    for index in 0..9usize {
        let pose = Pose::translation(index as f64, 0.0, 0.0);
        let keyframe = index / 4;
        atlas.path.push(Step { stamp_s: index as f64, pose, keyframe });
        if index % 4 == 0 {
            let parent = keyframe.checked_sub(1);
            let follows = parent.is_some();
            atlas.kept.push(KeptFrame { step: index, repeats: 1, frame: frame.clone() });
            let keyframe = Keyframe {
                fragment: 0,
                pose,
                parent,
                follows,
                is_upright: false,
                kept: keyframe,
                depth_m: 1.0,
            };
            atlas.keyframes.push(keyframe);
        }
    }
    atlas
}

fn heights_after_raising_the_second_keyframe(mut atlas: Atlas) -> Vec<f64> {
    let solution =
        [Pose::identity(), Pose::translation(4.0, 1.0, 0.0)].map(|pose| Solved { fragment: 0, pose });
    atlas.apply(&atlas.correction(&solution));
    assert_eq!(atlas.keyframes[2].pose, atlas.path[8].pose);
    atlas.path.iter().map(|step| step.pose.translation.y).collect()
}

#[test]
fn steps_blend_the_shifts_of_their_keyframes_and_later_keyframes_move_with_their_parents() {
    let heights = heights_after_raising_the_second_keyframe(straight_path());
    assert_eq!(heights, [0.0, 0.25, 0.5, 0.75, 1.0, 1.0, 1.0, 1.0, 1.0]);
}

#[test]
fn nothing_is_blended_across_a_break_in_tracking() {
    let mut atlas = straight_path();
    atlas.keyframes[1].follows = false;
    assert_eq!(heights_after_raising_the_second_keyframe(atlas)[..5], [0.0, 0.0, 0.0, 0.0, 1.0]);
}

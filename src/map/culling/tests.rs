use super::*;
use crate::geometry::Pose;
use crate::map::atlas::{KeptFrame, Keyframe, Step};
use crate::packed::{PackedFrame, Packer};
use crate::store::Store;
use crate::testing::{random_pose, room, settings};

fn any_frame() -> PackedFrame {
    let frame = room([8, 6], 1).all_frames().remove(0);
    Packer::start(&Store::new(1)).unwrap().pack(&frame, settings().sensor, Pose::identity(), None).unwrap()
}

fn keep(atlas: &mut Atlas, frame: &PackedFrame, pose: Pose, keyframe: usize) {
    atlas.kept.push(KeptFrame { step: atlas.path.len(), repeats: 1, frame: frame.clone() });
    atlas.path.push(Step { stamp_s: atlas.path.len() as f64, pose, keyframe });
}

fn add_keyframe(atlas: &mut Atlas, frame: &PackedFrame, pose: Pose, fragment: usize) {
    let kept = atlas.kept.len();
    keep(atlas, frame, pose, atlas.keyframes.len());
    let keyframe =
        Keyframe { fragment, pose, parent: None, follows: false, is_upright: false, kept, depth_m: 1.0 };
    atlas.keyframes.push(keyframe);
}

#[test]
fn a_view_is_known_once_enough_keyframes_of_its_own_fragment_have_it() {
    let frame = any_frame();
    let mut atlas = Atlas::default();
    for index in 0..ENOUGH_KEYFRAMES {
        assert_eq!(known_view(&atlas, 0.2), None);
        add_keyframe(&mut atlas, &frame, Pose::translation(0.01 * index as f64, 0.0, 0.0), 0);
    }
    keep(&mut atlas, &frame, Pose::translation(0.011, 0.05, 0.0), 0);
    assert_eq!(known_view(&atlas, 0.2), Some(1));
    keep(&mut atlas, &frame, Pose::translation(0.0, 0.3, 0.0), 0);
    assert_eq!(known_view(&atlas, 0.2), None);
    add_keyframe(&mut atlas, &frame, Pose::identity(), ENOUGH_KEYFRAMES);
    assert_eq!(known_view(&atlas, 0.2), None);
}

#[test]
fn thinning_bounds_the_kept_frames_and_spares_the_newest_a_lone_view_and_every_keyframe() {
    let frame = any_frame();
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut atlas = Atlas::default();
        add_keyframe(&mut atlas, &frame, Pose::identity(), 0);
        keep(&mut atlas, &frame, Pose::translation(0.5, 0.0, 0.0), 0);
        let mut keyframe_steps = vec![0];
        for round in 0..3 * MAX_KEPT {
            if round % 20 == 3 {
                keyframe_steps.push(atlas.path.len());
                add_keyframe(&mut atlas, &frame, Pose::identity(), 0);
            }
            keep(&mut atlas, &frame, random_pose(&mut random, 0.05, 0.05), 0);
            let weight = |atlas: &Atlas| atlas.kept.iter().map(|kept| kept.repeats).sum::<usize>();
            let before = weight(&atlas);
            thin_kept(&mut atlas, 0);
            let is_capped = atlas.kept.iter().any(|kept| kept.repeats == MAX_REPEATS);
            assert!(weight(&atlas) == before || is_capped, "seed {seed}, round {round}");
            assert_eq!(atlas.kept.last().unwrap().step, atlas.path.len() - 1);
        }
        assert_eq!(atlas.kept.len(), MAX_KEPT + keyframe_steps.len());
        assert_eq!(atlas.kept[1].step, 1);
        let steps: Vec<usize> = (0..atlas.keyframes.len()).map(|keyframe| atlas.step_of(keyframe)).collect();
        assert_eq!(steps, keyframe_steps);
    }
}

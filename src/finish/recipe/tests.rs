use super::*;
use crate::finish::{Kind, Region};
use crate::map::Keyframe;
use crate::testing::random_pose;

/// The fragments 0 and 2, of which the first is the larger.
fn atlas() -> Atlas {
    let keyframe = |fragment: usize| Keyframe {
        fragment,
        pose: Pose::identity(),
        parent: None,
        follows: false,
        is_upright: false,
        kept: 0,
        depth_m: 1.0,
    };
    Atlas { keyframes: [0, 0, 2].map(keyframe).into(), ..Atlas::default() }
}

fn distance_from(at: Vector3<f32>) -> Edit {
    Edit::Measure(Measurement { name: "a".into(), kind: Kind::Distance, points: vec![at, at + Vector3::x()] })
}

fn any_edit(random: &mut fastrand::Rng) -> Edit {
    let at = Vector3::from_fn(|_, _| random.f32());
    match random.u8(..8) {
        0 => Edit::Choose(vec![(Choice::Smooth, random.bool().then_some(9.0))]),
        1 => Edit::Fragment(random.usize(..3)),
        2 => Edit::Origin(at),
        3 => Edit::Cut(Cut { region: Region::Piece(at), keeps: random.bool() }),
        4 => Edit::Rename(random.usize(..20), "b".into()),
        5 => Edit::Forget(random.usize(..20)),
        6 => Edit::DeleteFragment { fragment: random.usize(..3), keyframes: 1 },
        _ => distance_from(at),
    }
}

#[test]
fn undo_and_redo_go_through_every_earlier_state() {
    let atlas = atlas();
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut recipe = Recipe::default();
        let mut states = vec![recipe.choices(&atlas, None)];
        let mut at = 0;
        for _ in 0..300 {
            match random.u8(..5) {
                0 | 1 => {
                    recipe.add(any_edit(&mut random), &atlas);
                    at += 1;
                    states.truncate(at);
                    states.push(recipe.choices(&atlas, None));
                }
                2 | 3 => {
                    recipe.undo();
                    at = at.saturating_sub(1);
                }
                _ => {
                    recipe.redo();
                    at = (at + 1).min(states.len() - 1);
                }
            }
            assert_eq!(recipe.choices(&atlas, None), states[at], "seed {seed}");
            assert_eq!([recipe.can_undo(), recipe.can_redo()], [at > 0, at + 1 < states.len()]);
        }
    }
}

#[test]
fn an_edit_belongs_to_its_fragment_and_moves_with_it_when_that_is_joined() {
    let mut atlas = atlas();
    let mut recipe = Recipe::default();
    let at = Vector3::new(1.0, 2.0, 3.0);
    for edit in [Edit::Fragment(2), distance_from(at), Edit::Choose(vec![(Choice::Solid, Some(1.0))])] {
        recipe.add(edit, &atlas);
    }
    let of_other = recipe.choices(&atlas, Some(0));
    assert_eq!(of_other.measurements.len(), 0);
    assert!(of_other.finishing.solid);

    let pose = random_pose(&mut fastrand::Rng::with_seed(1), 3.0, 3.0);
    atlas.keyframes[2] = Keyframe { fragment: 0, pose, ..atlas.keyframes[2] };
    let joined = recipe.choices(&atlas, None);
    assert_eq!(joined.fragment, Some(0));
    let error_m = (joined.measurements[&1].points[0] - moved_point(&pose.cast(), &at)).norm();
    assert!(error_m < 1e-5, "{error_m} m");
}

#[test]
fn the_last_fragment_cannot_be_deleted_and_a_deleted_one_comes_back_when_it_grows() {
    let mut atlas = atlas();
    let mut recipe = Recipe::default();
    for fragment in [0, 2] {
        recipe.add(Edit::DeleteFragment { fragment, keyframes: atlas.keyframes_in(fragment) }, &atlas);
        assert_eq!(recipe.fragment(&atlas), Some(2));
    }
    atlas.keyframes.push(atlas.keyframes[1]);
    assert_eq!(recipe.fragment(&atlas), Some(0));
}

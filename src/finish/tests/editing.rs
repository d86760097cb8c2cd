//! Cuts, and placing.

use nalgebra::Vector2;

use super::*;
use crate::finish::cuts::winds_around;
use crate::finish::placing::Placing;
use crate::geometry::{Plane, moved_point};

const BALL: Vector3<f32> = Vector3::new(0.2, 0.12, 0.15);

/// A floor at y = 0.3 and a wall at z = 0.3, with a ball in the air before them.
fn corner() -> Surface {
    let scene = contoured(40, |at| ((at - BALL).norm() - 0.05).min(0.303 - at.y).min(0.303 - at.z));
    let is_seen: Vec<bool> =
        scene.points.iter().map(|point| block(point.at(), [0.02; 3], [0.38; 3]) < 0.0).collect();
    keeping(scene, &is_seen)
}

/// How many points are on the ball, the floor and the wall, away from where those meet.
fn census(mesh: &Surface) -> [usize; 3] {
    let count =
        |is_on: fn(Vector3<f32>) -> bool| mesh.points.iter().filter(|point| is_on(point.at())).count();
    [
        count(|at| (at - BALL).norm() < 0.06),
        count(|at| at.y > 0.29 && at.z < 0.27),
        count(|at| at.z > 0.29 && at.y < 0.27),
    ]
}

#[test]
fn each_kind_of_cut_deletes_or_keeps_just_its_part_wherever_the_scan_lies() {
    let scene = corner();
    let whole = census(&scene);
    let around_ball =
        (0..20).map(|step| Vector2::new((step as f32 / 3.0).cos(), (step as f32 / 3.0).sin()) * 0.2);
    let from_the_side = Isometry3::look_at_lh(&[-0.2, 0.12, 0.15].into(), &BALL.into(), &Vector3::y());
    let cases = [
        (Region::Piece(BALL + Vector3::x() * 0.05), [true, false, false]),
        (Region::Flat(Plane { at: [0.1, 0.1, 0.303].into(), normal: -Vector3::z() }), [false, false, true]),
        (
            Region::Lasso { view_from_world: from_the_side, outline: around_ball.collect() },
            [true, false, false],
        ),
        (Region::Below(Plane { at: [0.0, 0.285, 0.0].into(), normal: -Vector3::y() }), [false, true, false]),
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for (region, is_picked) in cases {
        for keeps in [false, true] {
            let motion: Isometry3<f32> = random_pose(&mut random, 3.0, 3.0).cast();
            let cut = Cut { region: region.clone(), keeps }.moved(&motion);
            let left = cut.apply(scene.clone().moved(&motion), 0.01).moved(&motion.inverse());
            for (part, count) in census(&left).into_iter().enumerate() {
                let expected = if is_picked[part] == keeps { whole[part] } else { 0 };
                assert!(
                    count.abs_diff(expected) * 20 < whole[part],
                    "{region:?}, {keeps}: part {part} has {count} of {expected}"
                );
            }
        }
    }
}

#[test]
fn a_click_on_surface_that_has_gone_changes_nothing() {
    let cut = Cut { region: Region::Piece(Vector3::repeat(5.0)), keeps: true };
    assert_eq!(cut.apply(corner(), 0.01), corner());
}

#[test]
fn a_lasso_holds_the_same_points_in_either_direction_and_however_often_it_goes_round() {
    let mut random = fastrand::Rng::with_seed(6);
    for turns in [-2.0, -1.0, 1.0, 1.3] {
        let corner = |step: i32| {
            let (sine, cosine) = (turns * std::f32::consts::TAU * step as f32 / 200.0).sin_cos();
            Vector2::new(cosine, sine)
        };
        let outline: Vec<_> = (0..200).map(corner).collect();
        for _ in 0..200 {
            let point = Vector2::from_fn(|_, _| 3.0 * random.f32() - 1.5);
            if (point.norm() - 1.0).abs() > 0.01 {
                assert_eq!(winds_around(&outline, &point), point.norm() < 1.0, "{point} after {turns} turns");
            }
        }
    }
}

#[test]
fn up_the_front_and_the_origin_go_where_they_were_pointed_out() {
    let mut random = fastrand::Rng::with_seed(7);
    for case in 0..50 {
        let upside_down = Isometry3::rotation(Vector3::x() * std::f32::consts::PI);
        let scan_from_truth: Isometry3<f32> =
            if case == 0 { upside_down } else { random_pose(&mut random, 3.0, 3.1).cast() };
        let placing = Placing {
            up: Some(Plane { at: [1.0, 0.0, 2.0].into(), normal: -Vector3::y() }.moved(&scan_from_truth)),
            front: Some(scan_from_truth * Vector3::new(0.0, 0.4, -1.0)),
            origin: Some(moved_point(&scan_from_truth, &Vector3::zeros())),
        };
        let error = placing.motion(Isometry3::identity()) * scan_from_truth;
        assert!(error.rotation.angle() < 2e-3, "case {case}: {error}");
        assert!(error.translation.vector.norm() < 1e-4, "case {case}: {error}");
    }
}

#[test]
fn a_turned_crop_box_keeps_to_its_part_of_the_model_and_cuts_a_solid_flat() {
    let world_from_box = Isometry3::new(BALL, Vector3::y() * 0.6);
    let extent = Extent { least: Vector3::repeat(-0.07), most: [0.02, 0.07, 0.07].into() };
    let placing = Placing { front: Some(Vector3::x()), origin: Some(BALL), up: None };
    let finishing = Finishing {
        crop_box: Some(CropBox { world_from_box, extent }),
        placing,
        solid: true,
        ..Default::default()
    };
    let Shaped { surface, placed_from_scan, .. } = shaped(&corner(), &finishing, 0.01);
    let in_box = surface.moved(&(placed_from_scan * world_from_box).inverse()).extent().unwrap();
    assert!((in_box.least.x + 0.05).abs() < 0.003, "{in_box:?}");
    assert!((in_box.most.x - 0.02).abs() < 0.001, "{in_box:?}");
}

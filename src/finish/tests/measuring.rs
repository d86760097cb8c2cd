//! Snapping, and the values of measurements.

use super::*;
use crate::geometry::moved_point;

const LEAST: [f32; 3] = [0.052, 0.067, 0.043];
const MOST: [f32; 3] = [0.457, 0.381, 0.334];

/// Clicks from outside, towards `target`.
fn spot(mesh: &Surface, target: Vector3<f32>, direction: Vector3<f32>) -> Spot {
    let surface = hit([mesh].into_iter(), [target - direction, direction]).unwrap();
    Surroundings::of(mesh, surface.at, 0.03, 0.01).spot()
}

fn value(kind: Kind, spots: &[Spot]) -> f64 {
    Measurement::through(String::new(), kind, spots).unwrap().value(None).unwrap()
}

#[test]
fn clicks_near_the_rounded_corners_edges_and_faces_of_a_box_measure_its_true_size() {
    let rounded =
        contoured(50, |at| block(at, LEAST.map(|side| side + 0.012), MOST.map(|side| side - 0.012)) - 0.012);
    let size = (Vector3::from(MOST) - Vector3::from(LEAST)).cast::<f64>();
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..10 {
        let motion: Isometry3<f32> = random_pose(&mut random, 3.0, 3.0).cast();
        let mesh = rounded.clone().moved(&motion);
        let mut click = |[x, y]: [f32; 2], is_front: bool| {
            let mut miss = || 0.008 * (random.f32() - 0.5);
            let target = Vector3::new(x + miss(), y + miss(), if is_front { LEAST[2] } else { MOST[2] });
            spot(
                &mesh,
                moved_point(&motion, &target),
                motion * Vector3::z() * if is_front { 1.0 } else { -1.0 },
            )
        };
        let corners =
            [[0.067, 0.082], [0.442, 0.082], [0.442, 0.366], [0.067, 0.366]].map(|near| click(near, true));
        assert_eq!(corners.map(|corner| corner.snap), [Snap::Corner; 4]);
        let cases = [
            (value(Kind::Distance, &[click([0.15, 0.2], true), click([0.35, 0.3], false)]), size.z, 5e-4),
            (value(Kind::Distance, &[click([0.067, 0.15], true), click([0.442, 0.3], true)]), size.x, 5e-4),
            (value(Kind::Distance, &[click([0.15, 0.2], true), click([0.35, 0.2], true)]), 0.2, 0.01),
            (value(Kind::Distance, &[corners[0], corners[2]]), size.xy().norm(), 1e-3),
            (value(Kind::Path, &corners), 2.0 * size.x + size.y, 2e-3),
            (value(Kind::Angle, &corners[..3]), 90.0, 0.2),
            (value(Kind::Area, &corners), size.x * size.y, 5e-4),
        ];
        for (index, (measured, expected, tolerance)) in cases.into_iter().enumerate() {
            assert!((measured - expected).abs() < tolerance, "case {index} is {measured}, not {expected}");
        }
        assert!((mesh.volume_m3() / size.product() - 1.0).abs() < 0.01, "{} m3", mesh.volume_m3());
    }
}

#[test]
fn a_ball_has_nothing_to_snap_to_and_a_ray_can_miss_it() {
    let ball = contoured(50, |at| at.add_scalar(-0.25).norm() - 0.22);
    let found = spot(&ball, Vector3::new(0.3, 0.21, 0.0), Vector3::z());
    assert_eq!(found.snap, Snap::None);
    assert!((found.at.add_scalar(-0.25).norm() - 0.22).abs() < 5e-4, "{found:?}");
    assert_eq!(hit([&ball].into_iter(), [Vector3::zeros(), -Vector3::z()]), None);
    assert_eq!(hit([&ball].into_iter(), [Vector3::repeat(0.25), Vector3::z()]), None, "it sees a back face");
}

#[test]
fn an_l_shaped_area_is_right_from_any_corner_and_too_few_points_are_no_measurement() {
    let corners = [[0.0, 0.0], [3.0, 0.0], [3.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]];
    let mut spots = corners.map(|[x, z]| Spot { at: [x, 5.0, z].into(), snap: Snap::None });
    for _ in 0..6 {
        spots.rotate_left(1);
        assert_eq!(value(Kind::Area, &spots), 4.0);
    }
    assert_eq!(Measurement::through(String::new(), Kind::Area, &spots[..2]), None);
}

mod editing;
mod measuring;
mod printing;

use nalgebra::{Isometry3, Vector3};

use super::clean::{cropped, keeping, without_pieces_under};
use super::decimate::{decimated, thinned_in_pieces};
use super::holes::{is_closed, with_holes_filled};
use super::*;
use crate::geometry::{Extent, Surface, SurfacePoint};
use crate::testing::{config, gpu, median, random_pose, room, scanned};

pub const SHEET_COLOUR: [u8; 3] = [200, 100, 10];

/// A square of `side` by `side` points 1 cm apart, facing -z. `depth_m` gives the z of the point at an index.
pub fn sheet(side: u32, depth_m: impl Fn(u32) -> f32) -> Surface {
    let [red, green, blue] = SHEET_COLOUR;
    let point = |at: u32| SurfacePoint {
        position: [(at % side) as f32 * 0.01, (at / side) as f32 * 0.01, depth_m(at)],
        normal: [0, 0, -127, 0],
        colour: [red, green, blue, 255],
        weight: 1.0,
    };
    let cells = (0..side * (side - 1)).filter(|at| at % side != side - 1);
    let triangles =
        cells.flat_map(|at| [[at, at + side, at + 1], [at + 1, at + side, at + side + 1]]).collect();
    Surface { points: (0..side * side).map(point).collect(), triangles }
}

/// A flat sheet with only the points whose indices `keep` accepts.
fn partial_sheet(side: u32, keep: impl FnMut(u32) -> bool) -> Surface {
    let keep: Vec<bool> = (0..side * side).map(keep).collect();
    keeping(sheet(side, |_| 1.0), &keep)
}

/// The area as seen along z, in which a triangle that faces away counts as negative.
fn area_m2(surface: &Surface) -> f32 {
    surface.triangles.iter().map(|triangle| -surface.face_vector(triangle).z / 2.0).sum()
}

#[track_caller]
fn assert_area(surface: &Surface, expected_m2: f32, tolerance_m2: f32) {
    let found_m2 = area_m2(surface);
    assert!((found_m2 - expected_m2).abs() < tolerance_m2, "{found_m2} m2, not {expected_m2}");
}

/// The surface of the shape where `distance_m` is negative, within the cube from 0 to `side` centimetres.
fn contoured(side: usize, distance_m: impl Fn(Vector3<f32>) -> f32) -> Surface {
    let size = Vector3::repeat(side + 1);
    let sample = |cell: field::Cell| field::Sample {
        cell,
        value: 100.0 * distance_m(cell.cast() / 100.0),
        weight: 1.0,
    };
    let mut field = field::Field::from_samples(size, field::cells(size).map(sample));
    field.clip(Vector3::repeat(0.5), Vector3::repeat(side as f32 - 0.5));
    let mut mesh = field.contour();
    for point in &mut mesh.points {
        *point = SurfacePoint {
            position: (point.at() / 100.0).into(),
            colour: [9, 9, 9, 255],
            weight: 1.0,
            ..*point
        };
    }
    mesh.set_normals_from_faces();
    mesh
}

/// The distance from a box.
fn block(at: Vector3<f32>, least: [f32; 3], most: [f32; 3]) -> f32 {
    let beyond = (Vector3::from(least) - at).sup(&(at - Vector3::from(most)));
    beyond.sup(&Vector3::zeros()).norm() + beyond.max().min(0.0)
}

fn shaped(surface: &Surface, finishing: &Finishing, voxel_m: f32) -> Shaped {
    let setting = Setting { gpu: &gpu(), voxel_m, up: -Vector3::y(), is_gravity: false, is_object: false };
    finishing.apply(surface.clone(), &setting).unwrap()
}

fn finished(surface: &Surface, finishing: Finishing) -> Surface {
    shaped(surface, &finishing, 0.01).surface
}

#[test]
fn small_holes_are_filled_and_large_ones_and_the_outer_boundary_are_not() {
    let mut random = fastrand::Rng::with_seed(15);
    let in_square =
        |at: u32, from: u32, to: u32| (from..to).contains(&(at % 60)) && (from..to).contains(&(at / 60));
    let in_large_hole = |at: u32| in_square(at, 35, 55);
    let expected_m2 = area_m2(&partial_sheet(60, |at| !in_large_hole(at)));
    for _ in 0..20 {
        let mut is_small_hole = |at: u32| in_square(at, 3, 30) && random.u8(..40) == 0;
        let holed = partial_sheet(60, |at| !in_large_hole(at) && !is_small_hole(at));
        assert!(area_m2(&holed) < expected_m2 - 1e-3, "{} of {expected_m2} m2", area_m2(&holed));
        assert_area(&with_holes_filled(holed, 0.15), expected_m2, 1e-4);
    }
    assert_eq!(with_holes_filled(sheet(4, |_| 1.0), 1.0).triangles.len(), 18);
}

#[test]
fn a_mesh_is_not_closed_with_a_triangle_missing_turned_or_doubled() {
    let ball = contoured(8, |at| at.add_scalar(-0.04).norm() - 0.025);
    assert!(is_closed(&ball));
    let harms: [fn(&mut Vec<[u32; 3]>); 3] =
        [|all| all.truncate(all.len() - 1), |all| all[5].reverse(), |all| all.push(all[5])];
    for harm in harms {
        let mut harmed = ball.clone();
        harm(&mut harmed.triangles);
        assert!(!is_closed(&harmed));
    }
}

#[test]
fn cropping_keeps_what_is_in_the_box() {
    let extent = Extent { least: [0.095, -1.0, 0.0].into(), most: [0.305, 1.0, 2.0].into() };
    assert_area(&cropped(sheet(41, |_| 1.0), &extent), 0.2 * 0.4, 1e-5);
}

#[test]
fn points_with_little_weight_are_removed() {
    let mut mesh = sheet(41, |_| 1.0);
    for (at, point) in mesh.points.iter_mut().enumerate() {
        point.weight = (at % 41) as f32;
    }
    assert_area(
        &finished(&mesh, Finishing { min_weight: Some(10.0), ..Default::default() }),
        0.3 * 0.4,
        1e-5,
    );
}

#[test]
fn a_small_piece_is_removed_and_a_large_one_is_kept() {
    let split = partial_sheet(41, |at| at % 41 != 5);
    assert_area(&without_pieces_under(split, 0.02), 0.34 * 0.4, 1e-5);
}

#[test]
fn a_closed_mesh_that_is_thinned_in_pieces_gets_no_crack() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..4 {
        let radius_m = 0.2 + 0.08 * random.f32();
        let ball = contoured(60, |at| (at - Vector3::repeat(0.3)).norm() - radius_m);
        let total = ball.triangles.len();
        let thinned = thinned_in_pieces(ball, total / 2, total / random.usize(2..6)).unwrap();
        assert!(thinned.triangles.len() <= total / 2 + 5, "{} of {total} are left", thinned.triangles.len());
        assert!(is_closed(&thinned));
    }
}

#[test]
fn decimation_reaches_its_count_and_keeps_the_area() {
    let few = decimated(sheet(41, |at| 1.0 + 0.02 * (at as f32 / 200.0).sin()), 200).unwrap();
    assert!((100..=200).contains(&few.triangles.len()), "{} triangles", few.triangles.len());
    assert_area(&few, 0.16, 1e-3);
}

#[test]
fn neighbours_remove_outliers_smooth_noise_and_give_normals() {
    let noise_m = |at: u32| 0.004 * (fastrand::Rng::with_seed(at.into()).f32() - 0.5);
    let error_m = |at: u32| if at % 499 == 7 { 0.2 } else { noise_m(at) };
    let cloud = Surface { triangles: Vec::new(), ..sheet(50, |at| 0.005 * (at % 50) as f32 + error_m(at)) };
    let off_plane_m = |point: &SurfacePoint| (point.position[2] - 0.5 * point.position[0]).abs();

    let clean =
        finished(&cloud, Finishing { outlier_sigmas: Some(3.0), normals: Some(32), ..Default::default() });
    assert_eq!(clean.points.len(), 2495);
    for point in &clean.points {
        assert!(off_plane_m(point) < 0.0021, "{point:?}");
        assert!(Vector3::from(point.normal()).dot(&Vector3::new(0.447, 0.0, -0.894)) > 0.99, "{point:?}");
    }

    let smooth = finished(&clean, Finishing { smooth: Some(16), ..Default::default() });
    let before_m = median(clean.points.iter().map(off_plane_m));
    let after_m = median(smooth.points.iter().map(off_plane_m));
    assert!(after_m < before_m / 3.0, "from {before_m} to {after_m} m");
}

#[test]
fn fitting_normals_moves_no_point() {
    let rough = sheet(20, |at| 1.0 + 0.002 * (at % 3) as f32);
    let refitted = finished(&rough, Finishing { normals: Some(16), ..Default::default() });
    assert_eq!(refitted.positions(), rough.positions());
}

#[test]
fn a_scanned_room_is_levelled_and_closed_into_a_solid() {
    let demo = room([160, 120], 5);
    let mut scanner = scanned(&demo.all_frames(), &config(&["volume.voxel_m=0.03"]));
    let mesh = scanner.mesh().unwrap().moved(&demo.truth_from_scan(&scanner).cast());

    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..10 {
        let tilt: Isometry3<f32> = random_pose(&mut random, 2.0, 0.55).cast();
        let error = mesh.clone().moved(&tilt).levelling(&-Vector3::y(), false).unwrap() * tilt;
        assert!(error.rotation.angle() < 0.02, "{error}");
        assert!(error.translation.y.abs() < 0.01, "{error}");
    }

    for triangles in [None, Some(3000)] {
        let finishing = Finishing { solid: true, triangles, ..Default::default() };
        let solid = shaped(&mesh, &finishing, 0.03).surface;
        assert!(is_closed(&solid), "with {triangles:?} triangles");
        assert!(solid.volume_m3() > 0.5, "{} m3", solid.volume_m3());
        if let Some(count) = triangles {
            assert!(solid.triangles.len() <= count, "{} triangles", solid.triangles.len());
        }
    }
}

#[test]
fn a_wall_is_not_taken_for_the_floor() {
    assert_eq!(sheet(20, |_| 1.0).levelling(&-Vector3::y(), true), None);
}

#[test]
fn a_solid_keeps_the_scanned_face_in_place() {
    let solid = finished(&sheet(31, |_| 1.0), Finishing { solid: true, ..Default::default() });
    let extent = Extent::of(solid.points.iter().map(SurfacePoint::at)).unwrap();
    assert!((extent.least.z - 1.0).abs() < 1e-3, "{extent:?}");
    let filled_share = solid.volume_m3() as f32 / extent.size().product();
    assert!((filled_share - 1.0).abs() < 0.05, "{filled_share}");
    for point in &solid.points {
        assert_eq!(point.colour(), SHEET_COLOUR);
    }
}

#[test]
fn the_normals_of_a_solid_point_outwards() {
    let solid = finished(&sheet(31, |_| 1.0), Finishing { solid: true, ..Default::default() });
    let extent = Extent::of(solid.points.iter().map(SurfacePoint::at)).unwrap();
    let middle = (extent.least + extent.most) / 2.0;
    for point in &solid.points {
        assert!(Vector3::from(point.normal()).dot(&(point.at() - middle)) > 0.0, "{point:?}");
    }
}

#[test]
fn an_empty_surface_stays_empty() {
    let every_step = Finishing {
        outlier_sigmas: Some(1.0),
        smooth: Some(9),
        fill_holes_m: Some(1.0),
        solid: true,
        triangles: Some(9),
        ..Default::default()
    };
    assert_eq!(finished(&Surface::default(), every_step), Surface::default());
}

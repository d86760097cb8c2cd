use std::collections::HashSet;

use super::*;
use crate::gpu::Buffer;
use crate::odometry::Raycaster;
use crate::source::demo::{Demo, Paint, Scene, Solid, looking};
use crate::testing::*;
use crate::{Frame, Surface};

const RED: [u8; 3] = [200, 40, 30];

fn fused(gpu: &Gpu, assignments: &[&str], views: &[(Frame, Pose)]) -> Volume {
    let settings = config(assignments).settings;
    let mut volume = Volume::new(gpu, &settings, &Store::new(1)).unwrap();
    fuse(&mut volume, views);
    volume
}

fn fuse(volume: &mut Volume, views: &[(Frame, Pose)]) {
    let Some(first) = views.first() else { return };
    let mut preparer = prepared(&volume.gpu, &first.0);
    for (frame, pose) in views {
        preparer.prepare(frame, &Pose::identity()).unwrap();
        volume.integrate(&preparer.prepared, pose, 1).unwrap();
    }
}

/// A ball of radius 0.25 m at the origin, seen from 1 m away on every side.
fn ball_views() -> Vec<(Frame, Pose)> {
    let scene = Scene::new(vec![Solid::ball([0.0, -0.25, 0.0], 0.5, Paint::Plain(RED))], [0.0, 2.0, 0.0]);
    let demo = Demo::new(scene, still, 1).sized([301, 243], 1).exact();
    let angles = (0..6).flat_map(|i| [-55.0, 0.0, 55.0].map(|pitch| [f64::from(i) * 60.0, pitch, 0.0]));
    let poses = angles.map(|angles| looking([0.0; 3], angles) * Pose::translation(0.0, 0.0, -1.0));
    poses.map(|pose| (demo.frame_from(&pose), pose)).collect()
}

fn flat(depth_mm: u16, colour: [u8; 3], pose: Pose) -> (Frame, Pose) {
    let mut frame = with_depth(&wall(Paint::Bricks, still).frame_from(&still(0.0)), |_, _, _| depth_mm);
    std::sync::Arc::make_mut(frame.colour.as_mut().unwrap()).image.pixels.fill(colour);
    (frame, pose)
}

fn positions(surface: &Surface) -> impl Iterator<Item = Vector3<f32>> {
    surface.points.iter().map(|point| point.position.into())
}

#[test]
fn a_ball_becomes_a_closed_outward_mesh_of_the_right_size_and_colour() {
    let views = ball_views();
    for gpu in gpus() {
        let mut volume = fused(&gpu, &[], &views);
        let mesh = volume.mesh().unwrap();
        for (point, position) in mesh.points.iter().zip(positions(&mesh)) {
            assert!((position.norm() - 0.25).abs() < 0.002, "{position}");
            assert!(Vector3::from(point.normal()).dot(&position.normalize()) > 0.98);
            let [red, green, _] = point.colour().map(f32::from);
            assert!((red / green - 5.0).abs() < 0.6, "{point:?}");
        }
        let sides: HashSet<_> =
            mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        assert_eq!(sides.len(), 3 * mesh.triangles.len());
        assert!(sides.iter().all(|&(a, b)| sides.contains(&(b, a))), "the mesh has a hole");
        assert_eq!(2 * mesh.points.len(), mesh.triangles.len() + 4, "Euler's formula for one sphere");
        let corners =
            |triangle: &[u32; 3]| triangle.map(|index| Vector3::from(mesh.points[index as usize].position));
        let enclosed: f32 =
            mesh.triangles.iter().map(corners).map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0).sum();
        assert!((enclosed / (4.0 / 3.0 * std::f32::consts::PI * 0.25f32.powi(3)) - 1.0).abs() < 0.01);
        assert_eq!(volume.cloud().unwrap().points.len(), mesh.points.len());
    }
}

#[test]
fn raycasts_from_a_new_pose_match_the_analytic_ball() {
    let (views, pose) =
        (ball_views(), looking([0.0; 3], [100.0, 20.0, 30.0]) * Pose::translation(0.05, 0.0, -0.8));
    let camera = views[0].0.calibration.depth;
    for gpu in gpus() {
        let mut volume = fused(&gpu, &[], &views);
        let maps = Buffer::zeroed(&gpu, 7 * camera.pixels()).unwrap();
        // Right for some pixels, near for more, and wrong for the rest.
        let seen = Buffer::from_slice(&gpu, &vec![[0.58, 0.0]; camera.pixels()]).unwrap();
        volume.raycast_maps(&camera, &pose, Some(&seen), &maps).unwrap();
        let (maps, view) = (maps.read(maps.len()).unwrap(), volume.view(&camera, &pose).unwrap());
        let centre = pose.inverse().translation.vector;
        for (index, pixel) in view.pixels.iter().enumerate() {
            let ray = camera.ray((index % camera.width) as f64, (index / camera.width) as f64);
            let miss_m = centre.cross(&ray.normalize()).norm();
            let read = |first: usize| {
                Vector3::from_fn(|axis, _| f64::from(maps[(first + axis) * camera.pixels() + index]))
            };
            let (point, normal) = (read(0), read(3));
            if miss_m > 0.255 {
                assert_eq!((point.z, pixel.depth_m), (0.0, 0.0));
            } else if miss_m < 0.235 {
                let outward = (point - centre).normalize();
                assert!(((point - centre).norm() - 0.25).abs() < 0.002, "pixel {index}: {point}");
                assert!((point - ray * f64::from(pixel.depth_m)).norm() < 0.002);
                assert!(normal.dot(&outward) > 0.95);
                assert!(
                    Vector3::from_fn(|axis, _| f64::from(pixel.normal[axis]) / 127.0).dot(&(pose * outward))
                        > 0.97
                );
                assert!(pixel.weight > 1.0 && pixel.colour[0] > 4 * pixel.colour[1]);
                assert!((0.1..0.4).contains(&maps[6 * camera.pixels() + index]));
            }
        }
    }
}

#[test]
fn normals_at_points_follow_the_field_and_leave_unseen_points_alone() {
    let (gpu, mut random) = (gpu(), fastrand::Rng::with_seed(7));
    let volume = fused(&gpu, &[], &ball_views());
    let point = |position: Vector3<f32>| crate::SurfacePoint {
        position: position.into(),
        normal: [1, 2, 3, 0],
        colour: [0; 4],
        weight: 0.0,
    };
    let mut points: Vec<_> =
        (0..301).map(|_| point(Vector3::from_fn(|_, _| random.f32() - 0.5).normalize() * 0.255)).collect();
    points.push(point(Vector3::repeat(-7.0)));
    let buffer = Buffer::from_slice(&gpu, &points).unwrap();
    volume.normals_at(&buffer).unwrap();
    let mut found = buffer.read(points.len()).unwrap();
    assert_eq!(found.pop(), points.pop());
    assert!(found.iter().all(|point| Vector3::from(point.normal()).dot(&Vector3::from(point.position).normalize()) > 0.98));
}

#[test]
fn weights_add_up_to_the_cap_and_means_keep_moving() {
    let (first, later) = (flat(705, [100; 3], still(0.0)), flat(709, [104; 3], still(0.0)));
    let central = |volume: &mut Volume| {
        let cloud = volume.cloud().unwrap();
        *cloud.points.iter().find(|point| point.position[..2] == [0.0, 0.0]).unwrap()
    };
    let mut volume =
        fused(&gpu(), &["volume.max_weight=20"], &[first.clone(), first, later.clone(), later.clone()]);
    let point = central(&mut volume);
    assert!((point.weight - 4.0).abs() < 0.05 && (point.position[2] - 0.707).abs() < 1e-4, "{point:?}");
    fuse(&mut volume, &vec![later; 100]);
    let point = central(&mut volume);
    assert!((point.weight - 20.0).abs() < 1e-4 && (point.position[2] - 0.709).abs() < 1e-4, "{point:?}");
    assert!(point.colour()[0] >= 103, "{point:?}");
}

#[test]
fn free_space_carves_a_surface_that_has_gone() {
    let mut volume = fused(&gpu(), &[], &[flat(600, RED, still(0.0))]);
    let near_points =
        |volume: &mut Volume| positions(&volume.mesh().unwrap()).filter(|point| point.z < 0.7).count();
    assert!(near_points(&mut volume) > 3000);
    fuse(&mut volume, &vec![flat(900, RED, still(0.0)); 6]);
    assert_eq!(near_points(&mut volume), 0);
}

#[test]
fn there_are_no_bounds_and_the_pool_grows_without_losing_anything() {
    let shifts_m = [-300.0, -40.0, 0.0, 81.92, 163.84, 500.0];
    let views = shifts_m.map(|shift| flat(3500, RED, Pose::translation(shift, -shift, 0.0)));
    let mut volume = fused(&gpu(), &[], &views);
    assert!(
        volume.blocks.count() > 1 << 14 && volume.shortest_range_m.is_none(),
        "{} blocks",
        volume.blocks.count()
    );
    let cloud = volume.cloud().unwrap();
    assert!(positions(&cloud).all(|point| (point.z - 3.5).abs() < 0.002));
    for shift in shifts_m {
        let area_m2 =
            positions(&cloud).filter(|point| (f64::from(point.x) - shift).abs() < 3.0).count() as f64 * 1e-4;
        assert!((area_m2 / (3.5 * 3.5 * 0.75 / (0.82 * 0.83)) - 1.0).abs() < 0.03, "{shift}: {area_m2}");
    }
}

/// Overlapping views along a wall, there and back.
fn wall_views() -> Vec<(Frame, Pose)> {
    let shifts = (0..8u8).chain((0..7).rev());
    shifts
        .zip(0..)
        .map(|(step, turn)| {
            flat(700 + turn, [20 * step; 3], Pose::translation(0.5 * f64::from(step), 0.0, 0.0))
        })
        .collect()
}

#[test]
fn paging_changes_nothing_and_keeps_to_the_budget_or_the_largest_allocation() {
    let views = wall_views();
    for (index, gpu) in gpus().into_iter().enumerate() {
        let mut whole = fused(&gpu, &[], &views);
        let (mut limited, small_allocations) = (gpu.clone(), index == 1);
        limited.device.max_allocation_bytes = if small_allocations { 3 << 20 } else { 128 << 20 };
        let mut paged = fused(
            &limited,
            &[if small_allocations { "volume.device_budget_mb=0" } else { "volume.device_budget_mb=2" }],
            &views,
        );
        assert!((small_allocations || paged.blocks.paged_out() > 0) && paged.shortest_range_m.is_none());
        assert!(paged.device_bytes()[1] <= if small_allocations { 6 << 20 } else { 2 << 20 });
        assert!(
            paged.blocks.count() == whole.blocks.count() && paged.mesh().unwrap() == whole.mesh().unwrap()
        );
        paged.blocks.page_out_all().unwrap();
        assert!(small_allocations || paged.device_bytes()[1] == 0);
        let view =
            |volume: &mut Volume| volume.view(&views[0].0.calibration.depth, &views[4].1).unwrap().pixels;
        assert!(
            bytemuck::cast_slice::<_, u8>(&view(&mut paged))
                == bytemuck::cast_slice::<_, u8>(&view(&mut whole))
        );
    }
}

#[test]
fn a_view_too_large_for_the_budget_shortens_the_range_which_then_recovers() {
    let (near, far) = (flat(400, RED, still(0.0)), flat(3500, RED, Pose::translation(9.0, 0.0, 0.0)));
    let mut volume = fused(&gpu(), &["volume.device_budget_mb=1"], &[near.clone(), far]);
    assert!(volume.shortest_range_m.is_some_and(|range_m| (2.8..3.5).contains(&range_m)));
    fuse(&mut volume, &vec![near; 8]);
    assert!(volume.range_m() == 4.0 && positions(&volume.cloud().unwrap()).all(|point| point.z < 0.5));
}

#[test]
fn the_live_surface_equals_the_mesh_and_renews_only_what_changed() {
    let corners = |surface: &Surface| -> Vec<_> {
        surface
            .triangles
            .iter()
            .map(|triangle| triangle.map(|at| surface.points[at as usize].position.map(f32::to_bits)))
            .collect()
    };
    let (views, mut live) = (wall_views(), LiveSurface::default());
    let mut volume = fused(&gpu(), &["volume.device_budget_mb=2"], &[]);
    for (round, views) in [&views[..8], &views[14..], &[]].into_iter().enumerate() {
        let before = live.parts.clone();
        fuse(&mut volume, views);
        if views.is_empty() {
            volume.clear().unwrap();
        }
        while live.update(&mut volume, Default::default(), 300).unwrap() {}
        let shown: HashSet<_> = live.parts.values().flat_map(|part| corners(&part.surface)).collect();
        assert!(
            shown == corners(&volume.mesh().unwrap()).into_iter().collect()
                && shown.is_empty() == views.is_empty()
        );
        let kept = live.parts.iter().filter(|(region, part)| {
            before.get(*region).is_some_and(|old| std::sync::Arc::ptr_eq(old, part))
        });
        assert!(round != 1 || (live.parts.len() / 2..live.parts.len()).contains(&kept.count()));
    }
}

#[test]
fn an_empty_volume_and_an_empty_frame_give_nothing() {
    let empty = flat(0, RED, still(0.0));
    let mut cleared = fused(&gpu(), &[], &[flat(600, RED, still(0.0))]);
    cleared.clear().unwrap();
    for mut volume in [fused(&gpu(), &[], &[]), fused(&gpu(), &[], std::slice::from_ref(&empty)), cleared] {
        assert_eq!(
            (volume.blocks.count(), volume.mesh().unwrap(), volume.cloud().unwrap()),
            Default::default()
        );
        let view = volume.view(&empty.0.calibration.depth, &empty.1).unwrap();
        assert!(view.pixels.iter().all(|pixel| pixel.depth_m == 0.0));
    }
}

mod paging;

use std::collections::HashSet;
use std::f32::consts::PI;
use std::sync::Arc;

use super::*;
use crate::Frame;
use crate::odometry::Raycaster as _;
use crate::source::demo::{Demo, Paint, Scene, Solid, looking};
use crate::testing::*;

const RED: [u8; 3] = [200, 40, 30];

/// A frame, and the pose at which it is fused.
#[derive(Clone)]
struct Shot {
    frame: Frame,
    pose: Pose,
}

fn fused(gpu: &Gpu, assignments: &[&str], shots: &[Shot]) -> Volume {
    let settings = config(assignments).settings;
    let mut volume = Volume::new(gpu, &settings, &Store::new(1)).unwrap();
    fuse(&mut volume, shots);
    volume
}

fn fuse(volume: &mut Volume, shots: &[Shot]) {
    let Some(first) = shots.first() else { return };
    let mut preparer = prepared(&volume.gpu, &first.frame);
    for Shot { frame, pose } in shots {
        preparer.prepare(frame, &Pose::identity()).unwrap();
        volume.integrate(&preparer.prepared, pose).unwrap();
    }
}

/// Shows a ball of radius 0.25 m at the origin, from 1 m away on every side.
fn ball_shots() -> Vec<Shot> {
    let scene = Scene::new(vec![Solid::ball([0.0, -0.25, 0.0], 0.5, Paint::Plain(RED))], [0.0, 2.0, 0.0]);
    let demo = Demo::new(scene, still, 1).sized([301, 243], 1).exact();
    let mut shots = Vec::new();
    for yaw in [0.0, 60.0, 120.0, 180.0, 240.0, 300.0] {
        for pitch in [-55.0, 0.0, 55.0] {
            let pose = looking([0.0; 3], [yaw, pitch, 0.0]) * Pose::translation(0.0, 0.0, -1.0);
            shots.push(Shot { frame: demo.frame_from(&pose), pose });
        }
    }
    shots
}

/// Shows a plane of one colour that faces the camera.
fn flat(depth_mm: u16, colour: [u8; 3], pose: Pose) -> Shot {
    let mut frame = with_depth(&wall(Paint::Bricks, still).frame_from(&still(0.0)), |_, _, _| depth_mm);
    Arc::make_mut(frame.colour.as_mut().unwrap()).image.pixels.fill(colour);
    Shot { frame, pose }
}

fn positions(surface: &Surface) -> impl Iterator<Item = Vector3<f32>> {
    surface.points.iter().map(SurfacePoint::at)
}

/// Returns the cosine between a point's normal and its direction from the origin.
fn outwardness(point: &SurfacePoint) -> f32 {
    Vector3::from(point.normal()).dot(&point.at().normalize())
}

fn enclosed_m3(mesh: &Surface) -> f32 {
    let corners = |triangle: &[u32; 3]| triangle.map(|index| mesh.points[index as usize].at());
    mesh.triangles.iter().map(corners).map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0).sum()
}

#[test]
fn a_ball_becomes_a_closed_outward_mesh_of_the_right_size_and_colour() {
    let shots = ball_shots();
    for gpu in gpus() {
        let mut volume = fused(&gpu, &[], &shots);
        let mesh = volume.mesh().unwrap();
        for point in &mesh.points {
            assert!((point.at().norm() - 0.25).abs() < 0.002, "{point:?}");
            assert!(outwardness(point) > 0.98, "{point:?}");
            let [red, green, _] = point.colour().map(f32::from);
            assert!((red / green - 5.0).abs() < 0.6, "{point:?}");
        }
        let sides: HashSet<_> =
            mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        assert_eq!(sides.len(), 3 * mesh.triangles.len());
        assert!(sides.iter().all(|&(a, b)| sides.contains(&(b, a))), "the mesh has a hole");
        assert_eq!(2 * mesh.points.len(), mesh.triangles.len() + 4, "Euler's formula for one sphere");
        let share = enclosed_m3(&mesh) / (4.0 / 3.0 * PI * 0.25f32.powi(3));
        assert!((share - 1.0).abs() < 0.01, "the mesh encloses {share} of the ball");
        assert_eq!(volume.cloud().unwrap().points.len(), mesh.points.len());
    }
}

#[test]
fn raycasts_from_a_new_pose_match_the_analytic_ball() {
    let shots = ball_shots();
    let pose = looking([0.0; 3], [100.0, 20.0, 30.0]) * Pose::translation(0.05, 0.0, -0.8);
    let camera = shots[0].frame.calibration.depth;
    let centre = pose.inverse().translation.vector;
    // In turn, a patch of the frame has the right depth, one that is 4 cm too far, one 4 cm too near, and a hole.
    let seen_at = |index: usize| {
        let [x, y] = [index % camera.width, index / camera.width];
        let ray = camera.ray(x as f64, y as f64);
        let inside_m = (0.25f64.powi(2) - centre.cross(&ray.normalize()).norm_squared()).max(0.0).sqrt();
        let depth_m = ((centre.dot(&ray.normalize()) - inside_m) / ray.norm()) as f32;
        [[depth_m, depth_m + 0.04, depth_m - 0.04, 0.0][(x / 5 + y / 7) % 4], 0.0]
    };
    for gpu in gpus() {
        let mut volume = fused(&gpu, &[], &shots);
        let maps = Buffer::zeroed(&gpu, Raycast::PLANES * camera.pixels()).unwrap();
        let seen = Buffer::from_slice(&gpu, &(0..camera.pixels()).map(seen_at).collect::<Vec<_>>()).unwrap();
        volume.raycast_maps(&camera, &pose, Some(&seen), &maps).unwrap();
        let maps = maps.read(maps.len()).unwrap();
        let view = volume.view(&camera, &pose).unwrap();
        for (index, pixel) in view.pixels.iter().enumerate() {
            let plane = |plane: usize| f64::from(maps[plane * camera.pixels() + index]);
            let point = Vector3::new(plane(0), plane(1), plane(2));
            let normal = Vector3::new(plane(3), plane(4), plane(5));
            let intensity = plane(6);
            let ray = camera.ray((index % camera.width) as f64, (index / camera.width) as f64);
            let miss_m = centre.cross(&ray.normalize()).norm();
            if miss_m > 0.255 {
                assert_eq!(point.z, 0.0, "pixel {index}");
                assert_eq!(pixel.depth_m, 0.0, "pixel {index}");
            } else if miss_m < 0.235 {
                let outward = (point - centre).normalize();
                assert!(((point - centre).norm() - 0.25).abs() < 0.002, "pixel {index}: {point}");
                assert!(normal.dot(&outward) > 0.95, "pixel {index}: {normal}");
                assert!((0.1..0.4).contains(&intensity), "pixel {index}: {intensity}");

                let world_normal = Vector3::from_fn(|axis, _| f64::from(pixel.normal[axis]) / 127.0);
                let [red, green, ..] = pixel.colour.map(u32::from);
                assert!((point - ray * f64::from(pixel.depth_m)).norm() < 0.002, "pixel {index}: {pixel:?}");
                assert!(world_normal.dot(&(pose * outward)) > 0.97, "pixel {index}: {pixel:?}");
                assert!(pixel.weight > 1.0, "pixel {index}: {pixel:?}");
                assert!(red > 4 * green, "pixel {index}: {pixel:?}");
            }
        }
    }
}

#[test]
fn normals_at_points_follow_the_field_and_leave_unseen_points_alone() {
    let gpu = gpu();
    let volume = fused(&gpu, &[], &ball_shots());
    let point_at = |position: Vector3<f32>| SurfacePoint {
        position: position.into(),
        normal: [1, 2, 3, 0],
        colour: [0; 4],
        weight: 0.0,
    };
    let mut random = fastrand::Rng::with_seed(7);
    let mut points: Vec<_> =
        (0..301).map(|_| point_at(Vector3::from_fn(|_, _| random.f32() - 0.5).normalize() * 0.255)).collect();
    let unseen = point_at(Vector3::repeat(-7.0));
    points.push(unseen);

    let buffer = Buffer::from_slice(&gpu, &points).unwrap();
    volume.extractor.set_normals(&volume.blocks.pool, &buffer).unwrap();
    let mut found = buffer.read(points.len()).unwrap();
    assert_eq!(found.pop(), Some(unseen));
    for point in &found {
        assert!(outwardness(point) > 0.98, "{point:?}");
    }
}

fn point_on_axis(volume: &mut Volume) -> SurfacePoint {
    volume.cloud().unwrap().points.into_iter().find(|point| point.position[..2] == [0.0, 0.0]).unwrap()
}

#[test]
fn weights_add_up_to_the_cap_and_means_keep_moving() {
    let first = flat(705, [100; 3], still(0.0));
    let later = flat(709, [104; 3], still(0.0));
    let mut volume =
        fused(&gpu(), &["volume.max_weight=20"], &[first.clone(), first, later.clone(), later.clone()]);
    let point = point_on_axis(&mut volume);
    assert!((point.weight - 4.0).abs() < 0.05, "{point:?}");
    assert!((point.at().z - 0.707).abs() < 1e-4, "{point:?}");

    fuse(&mut volume, &vec![later; 100]);
    let point = point_on_axis(&mut volume);
    assert!((point.weight - 20.0).abs() < 1e-4, "{point:?}");
    assert!((point.at().z - 0.709).abs() < 1e-4, "{point:?}");
    assert!(point.colour()[0] >= 103, "{point:?}");
}

#[test]
fn converged_blocks_take_every_second_frame_twice_unless_the_camera_has_leapt() {
    let shot = flat(705, RED, still(0.0));
    let aside = flat(0, RED, Pose::translation(9.0, 0.0, 0.0));
    let weights = |volume: &mut Volume| {
        let cloud = volume.cloud().unwrap();
        let near_axis = cloud.points.iter().filter(|point| point.at().xy().norm() < 0.1);
        near_axis.map(|point| point.weight.round() as i32).collect::<HashSet<i32>>()
    };
    for gpu in gpus() {
        let mut volume = fused(&gpu, &[], &vec![shot.clone(); 8]);
        assert_eq!(weights(&mut volume), [8].into());
        fuse(&mut volume, &vec![shot.clone(); 8]);
        assert_eq!(weights(&mut volume), [15, 16].into());
        fuse(&mut volume, &[aside.clone(), shot.clone()]);
        assert_eq!(weights(&mut volume), [16, 17].into());
    }
}

#[test]
fn free_space_carves_a_surface_that_has_gone() {
    let near_points =
        |volume: &mut Volume| positions(&volume.mesh().unwrap()).filter(|point| point.z < 0.7).count();
    let mut volume = fused(&gpu(), &[], &[flat(600, RED, still(0.0))]);
    let before = near_points(&mut volume);
    assert!(before > 3000, "{before} points");
    fuse(&mut volume, &vec![flat(900, RED, still(0.0)); 6]);
    assert_eq!(near_points(&mut volume), 0);
}

#[test]
fn an_empty_volume_and_an_empty_frame_give_nothing() {
    let gpu = gpu();
    let empty = flat(0, RED, still(0.0));
    let untouched = fused(&gpu, &[], &[]);
    let blind = fused(&gpu, &[], std::slice::from_ref(&empty));
    let mut cleared = fused(&gpu, &[], &[flat(600, RED, still(0.0))]);
    cleared.clear().unwrap();
    for (name, mut volume) in [("untouched", untouched), ("blind", blind), ("cleared", cleared)] {
        assert_eq!(volume.blocks.count(), 0, "{name}");
        assert_eq!(volume.mesh().unwrap(), Surface::default(), "{name}");
        assert_eq!(volume.cloud().unwrap(), Surface::default(), "{name}");
        let view = volume.view(&empty.frame.calibration.depth, &empty.pose).unwrap();
        assert!(view.pixels.iter().all(|pixel| pixel.depth_m == 0.0), "{name}");
    }
}

//! Checking a whole scan, of a room's corner that is ray traced on the host.

use std::sync::Arc;

use nalgebra::{Point3, Vector3};

use super::verdict::{Verdict, percent_wrong};
use crate::geometry::{Calibration, Colour, ColourCamera, Frame, Intrinsics, Pose, SurfacePoint};
use crate::gpu::Gpu;
use crate::model::evidence::Overlay;
use crate::source::demo::{Paint, Scene, Solid, looking};
use crate::{Config, Result, Scanner};

const CAMERA: Intrinsics = Intrinsics { width: 160, height: 120, fx: 140.0, fy: 141.0, cx: 79.0, cy: 60.0 };
/// The frames are this far apart, so that the evidence soon knows the free space.
const INTERVAL_S: f64 = 0.2;
const FRAMES: usize = 16;
/// With no features, every launch comes from this thread.
const SETTINGS: [&str; 3] = ["volume.voxel_m=0.02", "features.enabled=false", "refine.enabled=false"];
/// A point is on a surface if it is within half a voxel of it.
const NEAR_M: f32 = 0.01;
/// A ball of this size appears with its base here, in the last frame.
const BALL_M: f32 = 0.3;
const BALL_BASE: [f32; 3] = [0.35, 0.5, 0.6];

fn corner() -> Scene {
    let solids = vec![
        Solid::block([0.0, -0.1, 0.0], [6.0, 0.1, 6.0], Paint::Mottled([170, 120, 60], 0.3)),
        Solid::block([0.0, 0.0, 1.55], [6.0, 3.0, 0.1], Paint::Mottled([60, 130, 200], 0.3)),
        Solid::block([1.25, 0.0, 0.0], [0.1, 3.0, 6.0], Paint::Mottled([90, 190, 80], 0.3)),
    ];
    Scene::new(solids, [-1.0, 2.0, -1.0])
}

/// The camera does not move steadily, so no pose can be right by prediction alone.
fn true_pose(index: usize) -> Pose {
    let step = index as f64;
    let sway = (1.3 * step).sin();
    looking(
        [0.01 * step, 0.9 + 0.01 * sway, 0.005 * step],
        [30.0 + 0.3 * step + 1.5 * sway, 22.0 - sway, 0.5 * sway],
    )
}

fn frame_of(scene: &Scene, index: usize) -> Frame {
    frame_from(scene, &true_pose(index), index)
}

fn frame_from(scene: &Scene, pose: &Pose, index: usize) -> Frame {
    let camera = ColourCamera {
        colour_from_depth: Pose::translation(0.025, 0.0, 0.0),
        ..ColourCamera::coincident(CAMERA)
    };
    let calibration = Calibration { colour: Some(camera), ..Calibration::registered(CAMERA, 1e-4, None) };
    let stamp_s = index as f64 * INTERVAL_S;
    let image = scene.colour(&CAMERA, &(pose * camera.colour_from_depth.inverse()), 0.0, 0);
    let depth = scene.depth(&calibration, pose, 0.0, 0.0, 0);
    Frame {
        colour: Some(Arc::new(Colour { stamp_s, image })),
        ..Frame::of_depth(stamp_s, Arc::new(calibration), depth)
    }
}

/// The scan's world is that of its first camera.
fn in_scene(point: Vector3<f32>) -> Vector3<f32> {
    (true_pose(0).cast() * Point3::from(point)).coords
}

fn scanner_on(gpu: &Gpu, more_settings: &[&str]) -> Result<Scanner> {
    let mut config = Config::default();
    config.set(SETTINGS.iter().chain(more_settings))?;
    Scanner::on(gpu.clone(), &config)
}

pub fn scan(gpu: &Gpu) -> Result<Vec<Verdict>> {
    let mut scanner = scanner_on(gpu, &[])?;
    let scene = corner();
    let mut verdicts = vec![tracking(&mut scanner, &scene)?];
    verdicts.extend(raycast(&mut scanner, &scene)?);
    verdicts.push(mesh(&mut scanner, &scene)?);
    verdicts.push(evidence(&mut scanner, &scene)?);
    verdicts.push(motion(&mut scanner, &scene)?);
    verdicts.push(paging(&mut scanner)?);
    verdicts.push(arrival(gpu, &scene)?);
    verdicts.push(approach(gpu, &scene)?);
    Ok(verdicts)
}

fn tracking(scanner: &mut Scanner, scene: &Scene) -> Result<Verdict> {
    let mut worst_mm: f64 = 0.0;
    for index in 0..FRAMES {
        scanner.process(&frame_of(scene, index))?;
        let Some(found) = scanner.pose() else {
            return Ok(Verdict::failure("tracking", format!("frame {index} was lost")));
        };
        let error = true_pose(index).inv_mul(&(true_pose(0) * found.world_from_camera));
        // A turn counts by how far it moves a point that is a metre away.
        worst_mm = worst_mm.max(1e3 * (error.translation.vector.norm() + error.rotation.angle()));
    }
    Ok(Verdict::within("tracking", worst_mm, 5.0, "mm off the true path"))
}

fn raycast(scanner: &mut Scanner, scene: &Scene) -> Result<[Verdict; 2]> {
    let pose = true_pose(FRAMES / 2);
    let view = scanner.render(&CAMERA, &true_pose(0).inv_mul(&pose), Overlay::Weight)?;
    let truth = frame_of(scene, FRAMES / 2);
    let colours = scene.colour(&CAMERA, &pose, 0.0, 0).pixels;
    let is_at_depth =
        |index: usize| truth.depth_m(index).is_some_and(|z| (view.pixels[index].depth_m - z).abs() < NEAR_M);
    let is_coloured = |index: usize| {
        colours[index].iter().zip(view.pixels[index].colour).all(|(level, own)| level.abs_diff(own) <= 12)
    };
    let pixels = || 0..CAMERA.pixels();
    Ok([
        Verdict::within(
            "raycast",
            percent_wrong(pixels().map(is_at_depth)),
            5.0,
            "% of pixels at a wrong depth",
        ),
        Verdict::within(
            "colour",
            percent_wrong(pixels().map(is_coloured)),
            10.0,
            "% of pixels of a wrong colour",
        ),
    ])
}

/// The mesh has the faces that the first frame saw, and each vertex lies on one and faces away from it.
fn mesh(scanner: &mut Scanner, scene: &Scene) -> Result<Verdict> {
    let mesh = scanner.mesh()?;
    let is_right = |point: &SurfacePoint| {
        let lifted = point.at() + 4.0 * NEAR_M * Vector3::from(point.normal());
        scene.distance(&in_scene(point.at())).abs() < NEAR_M
            && scene.distance(&in_scene(lifted)) > 2.0 * NEAR_M
    };
    let is_covered = |seen: Vector3<f32>| {
        mesh.triangles()
            .iter()
            .any(|&[first, ..]| (mesh.points()[first as usize].at() - seen).norm() < 5.0 * NEAR_M)
    };
    let wrong = percent_wrong(mesh.points().iter().map(is_right));
    let missing = percent_wrong(seen_first(scene).into_iter().map(is_covered));
    Ok(Verdict::within("mesh", wrong + missing, 5.0, "% wrong or missing"))
}

/// Points that the first frame saw, away from its border.
fn seen_first(scene: &Scene) -> Vec<Vector3<f32>> {
    let frame = frame_of(scene, 0);
    let point = |index: usize| {
        let [x, y] = [40 + 12 * (index % 8), 24 + 12 * (index / 8)];
        Some(CAMERA.ray(x as f64, y as f64).cast() * frame.depth_m(y * CAMERA.width + x)?)
    };
    (0..56).filter_map(point).collect()
}

/// A cell on a surface is likelier to be occupied than not, and one half way there is all but empty.
fn evidence(scanner: &mut Scanner, scene: &Scene) -> Result<Verdict> {
    let mut outcomes = Vec::new();
    for seen in seen_first(scene) {
        let mut most_near: f32 = 0.0;
        // A surface can lie on the border between two cells.
        for share in [0.99, 1.0, 1.01] {
            most_near = most_near.max(scanner.cell_at(seen * share)?.map_or(0.0, |cell| cell.occupancy()));
        }
        outcomes.push(most_near > 0.5);
        outcomes.push(scanner.cell_at(seen * 0.5)?.is_some_and(|cell| cell.occupancy() < 0.05));
    }
    Ok(Verdict::within("evidence", percent_wrong(outcomes.into_iter()), 5.0, "% of cells wrong"))
}

/// A ball that appears in free space is masked, and stays out of the model.
fn motion(scanner: &mut Scanner, scene: &Scene) -> Result<Verdict> {
    let empty = frame_of(scene, FRAMES);
    let with_ball =
        frame_of(&scene.with(vec![Solid::ball(BALL_BASE, BALL_M, Paint::Plain([200, 40, 40]))]), FRAMES);
    scanner.process(&with_ball)?;
    let Some(mask) = scanner.odometry().moving().cloned() else {
        return Ok(Verdict::failure("motion", "a ball that appeared was not noticed".into()));
    };
    let masked = mask.squares(CAMERA.size()).stretched(CAMERA.size()).pixels;
    let view = scanner.render(&CAMERA, &true_pose(0).inv_mul(&true_pose(FRAMES)), Overlay::Weight)?;
    let on_ball = (0..CAMERA.pixels()).filter(|&index| with_ball.depth_m(index) != empty.depth_m(index));
    let is_left_out = |index: usize| {
        masked[index] && empty.depth_m(index).is_some_and(|z| (view.pixels[index].depth_m - z).abs() < NEAR_M)
    };
    Ok(Verdict::within("motion", percent_wrong(on_ball.map(is_left_out)), 10.0, "% of a moving ball missed"))
}

/// The model is the same after half of it has left the device and come back.
fn paging(scanner: &mut Scanner) -> Result<Verdict> {
    let before = scanner.cloud()?;
    scanner.model.voxel_blocks().page_out_half()?;
    let after = scanner.cloud()?;
    let is_same = |index: usize| {
        after.points().get(index).map(SurfacePoint::position) == Some(before.points()[index].position())
    };
    Ok(Verdict::within(
        "paging",
        percent_wrong((0..before.points().len()).map(is_same)),
        0.0,
        "% of points changed",
    ))
}

/// A board that appears close to the wall in a new scan is known only by the earlier images that saw through it.
fn arrival(gpu: &Gpu, scene: &Scene) -> Result<Verdict> {
    let mut scanner = scanner_on(gpu, &[])?;
    let with_board =
        scene.with(vec![Solid::block([0.55, 0.25, 1.39], [0.6, 0.6, 0.01], Paint::Plain([200, 40, 40]))]);
    for (index, scene) in [scene, scene, &with_board].into_iter().enumerate() {
        scanner.process(&frame_of(scene, index))?;
    }
    let [empty, last] = [scene, &with_board].map(|scene| frame_of(scene, 2));
    let masked =
        scanner.odometry().moving().map(|mask| mask.squares(CAMERA.size()).stretched(CAMERA.size()).pixels);
    let on_board = (0..CAMERA.pixels()).filter(|&index| last.depth_m(index) != empty.depth_m(index));
    let is_masked = |index: usize| masked.as_ref().is_some_and(|masked| masked[index]);
    Ok(Verdict::within("arrival", percent_wrong(on_board.map(is_masked)), 10.0, "% of a new board missed"))
}

/// Space that was seen empty from afar, in coarse cells, is still known to be so from near, in fine ones.
fn approach(gpu: &Gpu, scene: &Scene) -> Result<Verdict> {
    let mut scanner = scanner_on(gpu, &["source.use_poses=fixed"])?;
    // The evidence takes every third frame.
    let distant_frames = 9;
    for index in 0..=distant_frames {
        let pose = looking([0.0, 1.0, if index < distant_frames { -1.2 } else { 0.0 }], [0.0; 3]);
        scanner.process(&Frame { given_pose: Some(pose), ..frame_from(scene, &pose, index) })?;
    }
    let empty_s = scanner.cell_at(Vector3::new(0.02, -1.02, 0.62))?.map_or(0.0, |cell| cell.empty_s);
    let forgotten = 1.0 - f64::from(empty_s) / (distant_frames as f64 * INTERVAL_S);
    Ok(Verdict::within("free space", 100.0 * forgotten.abs(), 40.0, "% of the time seen empty forgotten"))
}

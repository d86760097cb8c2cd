//! What the 3D view draws, and how it is steered.

use egui::{MouseWheelSource, MouseWheelUnit, Shape, TouchPhase};
use nalgebra::Vector3;

use super::*;
use crate::geometry::{StampedPose, encode_trajectory};
use crate::render::Orbit;

/// Checks the share of the model's pixels that pass `test`, in each of the two views.
#[track_caller]
fn assert_share(window: &mut Window, test: fn(&[i32; 3]) -> bool, is_expected: impl Fn(f32) -> bool) {
    for label in ["Model view", "Raycast view"] {
        let pixels = model_pixels(window, label);
        assert!(pixels.len() > 20_000, "{label} shows {} pixels", pixels.len());
        let share = pixels.iter().filter(|pixel| test(pixel)).count() as f32 / pixels.len() as f32;
        assert!(is_expected(share), "the share in {label} is {share}");
    }
}

fn is_reddish(&[red, green, blue]: &[i32; 3]) -> bool {
    red > green + 30 && red > blue + 30
}

fn is_grey([red, _, blue]: &[i32; 3]) -> bool {
    (red - blue).abs() < 14
}

/// Coloured by its normal, a surface that faces up is green, as the floor should be.
fn faces_up(&[_, green, _]: &[i32; 3]) -> bool {
    green > 220
}

fn is_on_the_colour_map(pixel: &[i32; 3]) -> bool {
    let is_near =
        |colour: egui::Color32| (0..3).all(|channel| (i32::from(colour[channel]) - pixel[channel]).abs() < 8);
    (0..=100u8).any(|step| is_near(theme::mapped(f32::from(step) / 100.0)))
}

fn orbit(window: &Window) -> Orbit {
    window.state().stage.view.rig.orbit
}

/// An overlay's values take the place of the points' weights.
fn overlay_values(snapshot: &Snapshot) -> impl Iterator<Item = f32> {
    snapshot.scan.parts.iter().flat_map(|part| &part.surface.points).map(|point| point.weight)
}

#[test]
fn shading_and_the_weight_overlay_change_both_views() {
    let mut window = finished(6);
    assert_share(&mut window, is_reddish, |share| share > 0.15);
    click(&mut window, "Shaded");
    assert_share(&mut window, is_grey, |share| share > 0.95);
    click(&mut window, "Normals");
    assert_share(&mut window, faces_up, |share| share > 0.15);

    choose_overlay(&mut window, "Voxel weight");
    window.get_by_label("Weight, in close frontal views");
    for (opacity, expected) in [(1.0, 0.85..=1.0), (0.0, 0.0..=0.05)] {
        window.get_by_role_and_label(Role::Slider, "Opacity").set_value_accesskit(opacity);
        window.run_steps(3);
        assert_share(&mut window, is_on_the_colour_map, |share| expected.contains(&share));
    }

    let as_mesh = model_pixels(&mut window, "Model view");
    for form in ["Point cloud", "Raycast"] {
        click(&mut window, form);
        if form == "Raycast" {
            wait_for(&mut window, |snapshot| snapshot.scan.raycast.as_ref().unwrap().camera.width > 800);
        }
        let pixels = model_pixels(&mut window, "Model view");
        let ratio = pixels.len() as f32 / as_mesh.len() as f32;
        assert!((ratio - 1.0).abs() < 0.15, "{form} covers {ratio} times what the mesh does");
        assert!(pixels != as_mesh, "{form} is drawn just as the mesh is");
    }
}

#[test]
fn the_pointer_orbits_pans_and_zooms_the_cloud() {
    let mut window = finished(3);
    let from = window.get_by_label("Model view").rect().center();
    let to = from + vec2(90.0, 0.0);
    let start = orbit(&window);

    drag(&mut window, PointerButton::Primary, from, to);
    window.run_steps(2);
    let turned = orbit(&window);
    assert!(turned.yaw > start.yaw + 0.3, "the yaw went from {} to {}", start.yaw, turned.yaw);

    drag(&mut window, PointerButton::Secondary, from, to);
    window.run_steps(2);
    let panned = orbit(&window);
    assert_eq!(panned.yaw, turned.yaw);
    let moved_m = (panned.target - turned.target).norm();
    assert!(moved_m > 0.1, "the target moved {moved_m} m");

    window.event(Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        phase: TouchPhase::Move,
        delta: vec2(0.0, 120.0),
        modifiers: Modifiers::NONE,
        source: MouseWheelSource::Wheel,
    });
    window.run_steps(6);
    let distance_m = orbit(&window).distance_m;
    assert!(distance_m < 0.8 * panned.distance_m, "from {} m to {distance_m} m", panned.distance_m);
}

#[test]
fn a_lost_scan_shows_the_view_to_return_to() {
    let mut demo = room([160, 120], 8);
    demo.path = std::sync::Arc::new(|time_s| {
        let turn_deg = if time_s < 0.1 { 0.0 } else { 95.0 };
        crate::source::demo::looking([0.0, 1.4, -0.6], [turn_deg, 20.0, 0.0])
    });
    let mut window = window_on(move |config| Ok(demo.source(config)));
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Finished);
    window.get_by_label("Go back to this view");
    window.get_by_label_contains("Tracking lost");
}

#[test]
fn evidence_overlays_show_their_numbers_and_the_weight_threshold_hides_surface() {
    let mut window = finished(12);
    choose_overlay(&mut window, "Needs another look");
    wait_for(&mut window, |snapshot| snapshot.scan.guidance.is_some() && is_settled(snapshot));
    let guidance = latest(&window).scan.guidance.unwrap();
    assert!((0.1..0.95).contains(&guidance.coverage), "the coverage is {}", guidance.coverage);
    assert!(guidance.next_view.is_some());
    window.get_by_label(&format!("Coverage {:.0}%", 100.0 * guidance.coverage));

    choose_overlay(&mut window, "Occupancy");
    wait_for(&mut window, |snapshot| snapshot.scan.guidance.is_none() && is_settled(snapshot));
    for occupancy in overlay_values(latest(&window)) {
        assert!(occupancy <= 0.9951, "an occupancy is {occupancy}");
    }
    window.event(Event::PointerMoved(window.get_by_label("Model view").rect().center()));
    wait_for(&mut window, |snapshot| snapshot.scan.pointed.is_some());
    window.run_steps(8);
    window.get_by_label_contains("Mean intensity");

    window.event(Event::PointerGone);
    choose_overlay(&mut window, "Voxel weight");
    wait_for(&mut window, |snapshot| {
        overlay_values(snapshot).all(|weight| weight > 0.0) && is_settled(snapshot)
    });
    let before = model_pixels(&mut window, "Model view").len();
    window.get_by_role_and_label(Role::Slider, "Least weight").set_value_accesskit(1.0);
    window.run_steps(3);
    let after = model_pixels(&mut window, "Model view").len();
    assert!(after < before / 2, "{after} of {before} pixels are left");
    wait_for(&mut window, |snapshot| snapshot.scan.editing.choices.finishing.min_weight == Some(1.0));
}

#[test]
fn a_given_path_is_drawn_until_it_is_hidden() {
    const FRAMES: usize = 6;
    assert!(finished(2).query_by_label("Given path").is_none());

    let demo = room([160, 120], FRAMES);
    let stamped =
        |index: usize| StampedPose { stamp_s: index as f64 / 30.0, world_from_camera: demo.true_pose(index) };
    let mut file = tempfile::NamedTempFile::new().unwrap();
    encode_trajectory(&(0..FRAMES).map(stamped).collect::<Vec<_>>(), &mut file).unwrap();
    let poses = format!("source.poses={}", file.path().display());
    let settings = [NO_AUTOSAVE[0], NO_AUTOSAVE[1], &poses];
    let mut window = window_of(room_origin(FRAMES), &settings, Desktop::default());
    wait_for(&mut window, is_done);
    let scan = &latest(&window).scan;
    assert_eq!(scan.given_path.len(), FRAMES);
    for (&given, &estimated) in scan.given_path.iter().zip(&scan.outline.path) {
        let apart_m = (Vector3::from(given) - Vector3::from(estimated)).norm();
        assert!(apart_m < 0.02, "the paths are {apart_m} m apart");
    }

    let lines = |window: &Window| {
        let shapes = window.output().shapes.iter().map(|clipped| &clipped.shape);
        shapes
            .filter(|shape| matches!(shape, Shape::LineSegment { stroke, .. } if stroke.color == theme::GIVEN_PATH))
            .count()
    };
    click(&mut window, "Follow");
    window.run_steps(20);
    assert!(lines(&window) >= FRAMES - 1, "there are {} lines", lines(&window));
    click(&mut window, "Given path");
    assert_eq!(lines(&window), 0);
}

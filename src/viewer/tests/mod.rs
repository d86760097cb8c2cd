//! Drives the real window, with the real scanner behind it, through its accessibility tree.

mod flow;

use std::path::Path;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::Source;
use crate::session::Playback;
use crate::source::live::fake::Fake;
use crate::testing::{config, room};
use crate::threads::locked;

pub type Window = Harness<'static, Viewer>;

pub fn window_on(open: impl Fn(&Config) -> crate::Result<Source> + Send + Sync + 'static) -> Window {
    window_with(open, &["viewer.autosave_s=0", "viewer.autosave_folder=no such folder"])
}

fn window_with(
    open: impl Fn(&Config) -> crate::Result<Source> + Send + Sync + 'static,
    settings: &[&str],
) -> Window {
    let config = config(&[&["volume.voxel_m=0.02"], settings].concat());
    window_of(Origin::new("test", open), config, Files::default())
}

fn window_of(origin: Origin, config: Config, files: Files) -> Window {
    let build = |context: &mut eframe::CreationContext| Viewer::new(context, origin, config, files).unwrap();
    Harness::builder().with_size([1220.0, 760.0]).wgpu().build_eframe(build)
}

fn window(frames: usize) -> Window {
    window_on(move |config| Ok(room([160, 120], frames).source(config)))
}

#[track_caller]
pub fn wait_for(window: &mut Window, reached: impl Fn(&Snapshot) -> bool) {
    // Only so that a hang fails the test rather than stalling the suite.
    let deadline = Instant::now() + Duration::from_secs(90);
    while !reached(&window.state().snapshot) {
        assert!(Instant::now() < deadline, "stuck: {:?}", window.state().snapshot.messages);
        std::thread::sleep(Duration::from_millis(20));
        window.step();
    }
    window.run_steps(2);
}

pub fn click(window: &mut Window, label: &str) {
    window.get_by_label(label).click();
    window.run_steps(3);
}

fn answer_dialog(window: &mut Window, button: &str, path: &Path) {
    click(window, &format!("{button}…"));
    window.get_by_role(Role::TextInput).type_text(path.to_str().unwrap());
    window.key_press(Key::Enter);
    window.run_steps(3);
}

fn choose_overlay(window: &mut Window, name: &str) {
    window.get_by_role_and_label(Role::ComboBox, "Overlay").click();
    window.run_steps(3);
    click(window, name);
}

fn finished(frames: usize) -> Window {
    let mut window = window(frames);
    wait_for(&mut window, |snapshot| {
        snapshot.playback == Playback::Finished
            && !snapshot.scan.parts.is_empty()
            && !snapshot.is_behind
            && snapshot.scan.raycast.is_some()
    });
    window.run_steps(10);
    window
}

/// The colours of the model in a view.
fn model_pixels(window: &mut Window, label: &str) -> Vec<[i32; 3]> {
    let (rect, image) = (window.get_by_label(label).rect(), window.render().unwrap());
    // Clear of the cards that float over the larger view.
    let rect = rect.shrink2(vec2(4.0, if rect.height() > 300.0 { 92.0 } else { 4.0 }));
    let inside = image.enumerate_pixels().filter(|(x, y, _)| rect.contains(egui::pos2(*x as f32, *y as f32)));
    inside
        .filter(|(.., pixel)| pixel.0[..3].iter().any(|&level| level > 82))
        .map(|(.., pixel)| [0, 1, 2].map(|i| i32::from(pixel[i])))
        .collect()
}

/// The share of the model's pixels, in each of the two views, that pass `test`.
fn shares(window: &mut Window, test: fn(&[i32; 3]) -> bool) -> [f32; 2] {
    ["Model view", "Raycast view"].map(|label| {
        let pixels = model_pixels(window, label);
        assert!(pixels.len() > 20_000, "{label} shows {} pixels", pixels.len());
        pixels.iter().filter(|pixel| test(pixel)).count() as f32 / pixels.len() as f32
    })
}

#[test]
fn pause_step_play_and_reset_control_the_scan() {
    let mut window = window(100_000);
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 2);
    window.get_by_label("Tracking good");
    window.get_by_label_contains("frames/s");
    window.get_by_label(&crate::testing::gpu().device.name);
    click(&mut window, "Pause");
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Paused);
    let paused_at = window.state().snapshot.scan.frames;
    click(&mut window, "Step");
    wait_for(&mut window, |snapshot| snapshot.scan.frames > paused_at);
    window.get_by_label(&format!("Frame {} of 100000", paused_at + 1));

    click(&mut window, "Reset");
    wait_for(&mut window, |snapshot| snapshot.scan.frames == 0);
    assert!(
        window.state().snapshot.scan.parts.is_empty() && model_pixels(&mut window, "Model view").is_empty()
    );
    window.key_press(Key::Space);
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 2);
    window.get_by_label("Pause");
}

#[test]
fn shading_and_the_weight_overlay_change_both_views() {
    let mut window = finished(6);
    let reddish = |[red, green, blue]: &[i32; 3]| *red > green + 30 && *red > blue + 30;
    let grey = |[red, _, blue]: &[i32; 3]| (red - blue).abs() < 14;
    let on_the_map = |pixel: &[i32; 3]| {
        let near = |colour: egui::Color32| (0..3).all(|i| (i32::from(colour[i]) - pixel[i]).abs() < 8);
        (0..=100u8).any(|step| near(theme::mapped(f32::from(step) / 100.0)))
    };
    assert!(shares(&mut window, reddish).iter().all(|&share| share > 0.15));
    click(&mut window, "Shaded");
    assert!(shares(&mut window, grey).iter().all(|&share| share > 0.95));
    click(&mut window, "Normals");
    assert!(
        shares(&mut window, |pixel| pixel[1] > 220).iter().all(|&share| share > 0.15),
        "the floor faces up"
    );

    choose_overlay(&mut window, "Voxel weight");
    window.get_by_label("Weight, in close frontal views");
    for (opacity, expected) in [(1.0, 0.85..=1.0), (0.0, 0.0..=0.05)] {
        window.get_by_role_and_label(Role::Slider, "Opacity").set_value_accesskit(opacity);
        window.run_steps(3);
        let shares = shares(&mut window, on_the_map);
        assert!(shares.iter().all(|share| expected.contains(share)), "{opacity}: {shares:?}");
    }
    let as_mesh = model_pixels(&mut window, "Model view").len() as f32;
    for form in ["Point cloud", "Raycast"] {
        click(&mut window, form);
        wait_for(&mut window, |snapshot| {
            form != "Raycast" || snapshot.scan.raycast.as_ref().unwrap().camera.width > 800
        });
        assert!(
            (model_pixels(&mut window, "Model view").len() as f32 / as_mesh - 1.0).abs() < 0.15,
            "{form}"
        );
    }
}

#[test]
fn the_pointer_orbits_pans_and_zooms_the_cloud() {
    let mut window = finished(3);
    let (pos, start) = (window.get_by_label("Model view").rect().center(), window.state().view.rig.orbit);
    let mut drag = |button| {
        let press = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE };
        let end = pos + vec2(90.0, 0.0);
        [Event::PointerMoved(pos), press(pos, true), Event::PointerMoved(end), press(end, false)]
            .into_iter()
            .for_each(|event| window.event(event));
        window.run_steps(2);
        window.state().view.rig.orbit
    };
    let (turned, panned) = (drag(PointerButton::Primary), drag(PointerButton::Secondary));
    assert!(turned.yaw > start.yaw + 0.3 && panned.yaw == turned.yaw);
    assert!((panned.target - turned.target).norm() > 0.1);
    let (unit, phase) = (MouseWheelUnit::Point, egui::TouchPhase::Move);
    window.event(Event::MouseWheel {
        unit,
        phase,
        delta: vec2(0.0, 120.0),
        modifiers: Modifiers::NONE,
        source: egui::MouseWheelSource::Wheel,
    });
    window.run_steps(6);
    assert!(window.state().view.rig.orbit.distance_m < 0.8 * panned.distance_m);
}

#[test]
fn export_writes_into_the_typed_folder() {
    let (mut window, folder) = (finished(3), tempfile::tempdir().unwrap());
    click(&mut window, "4  Export");
    answer_dialog(&mut window, "Trajectory and report", &folder.path().join("my scan"));
    wait_for(&mut window, |snapshot| !snapshot.messages.is_empty());
    window.get_by_label_contains("Exported");
    assert_eq!(
        std::fs::read_to_string(folder.path().join("my scan/trajectory.txt")).unwrap().lines().count(),
        3
    );
    click(&mut window, "Dismiss");
    assert!(window.query_by_label_contains("Exported").is_none());
}

#[test]
fn a_failure_shows_in_the_window() {
    let mut window = window_on(|config| Source::open("no such folder", config));
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Failed);
    window.get_by_label_contains("Cannot open no such folder");
    window.get_by_label("Stopped");
    window.state_mut().settings.config.set(["source.frames=2"]).unwrap();
    click(&mut window, "1  Source");
    click(&mut window, "room");
    wait_for(&mut window, |snapshot| snapshot.scan.frames == 2);
}

#[test]
fn a_camera_previews_takes_controls_records_and_outlasts_its_cable() {
    let (camera, folder) = (Fake::new(), tempfile::tempdir().unwrap());
    let (state, path) = (camera.state.clone(), folder.path().join("a.mcap"));
    let mut window = window_on(move |config| camera.open("", config));
    wait_for(&mut window, |snapshot| snapshot.scan.input.is_some());
    window.get_by_label_contains("press Start");
    click(&mut window, "Emitter");
    wait_for(&mut window, |_| locked(&state).controls.as_ref().is_some_and(|controls| !controls.emitter));

    answer_dialog(&mut window, "Record", &path);
    wait_for(&mut window, |snapshot| snapshot.recording.is_some_and(|tally| tally.written > 3));
    assert_eq!(window.state().snapshot.scan.frames, 0);
    click(&mut window, "Start");
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 2);

    locked(&state).unplugged = true;
    wait_for(&mut window, |snapshot| !snapshot.messages.is_empty());
    window.get_by_label("Waiting for the camera");
    let before = window.state().snapshot.scan.outline.path.len();
    locked(&state).unplugged = false;
    wait_for(&mut window, |snapshot| snapshot.scan.outline.path.len() > before + 5);
    click(&mut window, "Stop recording");
    wait_for(&mut window, |snapshot| snapshot.recording.is_none());
    window.get_by_label_contains("Recorded");
    let recorded = Source::open(&path, &Config::default()).unwrap();
    assert!(recorded.frame_count() > Some(before + 5) && recorded.notes().is_empty());
}

#[test]
fn the_surf_panel_shows_matches_and_its_controls_act_at_once() {
    let mut window = window_on(|config| Ok(room([320, 240], 8).source(config)));
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Finished);
    click(&mut window, "SURF");
    wait_for(&mut window, |snapshot| snapshot.scan.features.is_some());
    let first = window.state().snapshot.scan.features.clone().unwrap();
    let inliers = first.matches.iter().filter(|(_, agrees)| *agrees).count();
    assert!(
        inliers > 30
            && inliers < first.matches.len()
            && first.keyframe.is_some()
            && !first.landmarks.is_empty()
    );
    window.get_by_label(&format!("{inliers} inliers"));

    window.get_by_role_and_label(Role::Slider, "Threshold").set_value_accesskit(2000.0);
    click(&mut window, "Upright");
    wait_for(&mut window, |snapshot| {
        let keypoints = &snapshot.scan.features.as_ref().unwrap().keypoints;
        keypoints.len() < first.keypoints.len() / 2
            && keypoints.iter().all(|keypoint| keypoint.angle == 270.0)
    });
    click(&mut window, "SURF");
    wait_for(&mut window, |snapshot| snapshot.scan.features.is_none());
}

#[test]
fn a_lost_scan_shows_the_view_to_return_to() {
    let mut demo = room([160, 120], 8);
    demo.path = |time_s| {
        crate::source::demo::looking([0.0, 1.4, -0.6], [if time_s < 0.1 { 0.0 } else { 95.0 }, 20.0, 0.0])
    };
    let mut window = window_on(move |config| Ok(demo.source(config)));
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Finished);
    window.get_by_label("Go back to this view");
    window.get_by_label_contains("Tracking lost");
}

fn triangles(snapshot: &Snapshot) -> usize {
    snapshot.scan.parts.iter().map(|part| part.surface.triangles.len()).sum()
}

fn settled(snapshot: &Snapshot) -> bool {
    !snapshot.is_behind && snapshot.working.is_none() && triangles(snapshot) > 0
}

#[test]
fn a_reset_is_undone_and_the_recording_goes_on_where_it_was() {
    let mut window = window(100_000);
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 4);
    click(&mut window, "Pause");
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Paused && settled(snapshot));
    let (frames, before) = (window.state().snapshot.scan.frames, triangles(&window.state().snapshot));
    for _ in 0..2 {
        click(&mut window, "Reset");
        wait_for(&mut window, |snapshot| snapshot.scan.frames == 0);
    }
    click(&mut window, "Undo");
    wait_for(&mut window, |snapshot| snapshot.scan.frames == frames && settled(snapshot));
    assert_eq!(triangles(&window.state().snapshot), before);
    click(&mut window, "Step");
    wait_for(&mut window, |snapshot| snapshot.scan.frames > frames);
    assert_eq!(window.state().snapshot.scan.input.as_ref().unwrap().stamp_s, frames as f64 / 30.0);
}

#[test]
fn an_unsaved_scan_is_recovered_and_quitting_asks_first() {
    let folder = tempfile::tempdir().unwrap();
    let (setting, saves) = (format!("viewer.autosave_folder={}", folder.path().display()), || {
        folder.path().read_dir().unwrap().flatten()
    });
    let start = || {
        window_with(|config| Ok(room([160, 120], 3).source(config)), &[&setting, "viewer.autosave_s=0.01"])
    };
    let mut first = start();
    wait_for(&mut first, |_| saves().any(|file| file.path().extension().is_some_and(|own| own == "dlscan")));
    let mut beside = start();
    wait_for(&mut beside, |snapshot| snapshot.playback == Playback::Finished);
    assert_eq!(beside.state().snapshot.recoverable, None, "a running viewer's autosave is its own");

    let root = beside.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default();
    root.events.push(egui::ViewportEvent::Close);
    beside.run_steps(3);
    click(&mut beside, "Quit without saving");
    drop((first, beside));

    let mut next = start();
    wait_for(&mut next, |snapshot| snapshot.playback == Playback::Finished);
    click(&mut next, "Recover it");
    wait_for(&mut next, |snapshot| snapshot.recoverable.is_none() && settled(snapshot));
    assert!(next.state().snapshot.scan.is_unsaved && next.state().snapshot.can_undo);
    answer_dialog(&mut next, "Save", &folder.path().join("kept.dlscan"));
    wait_for(&mut next, |snapshot| !snapshot.scan.is_unsaved);
    next.input_mut()
        .viewports
        .entry(egui::ViewportId::ROOT)
        .or_default()
        .events
        .push(egui::ViewportEvent::Close);
    next.run_steps(3);
    next.get_by_label("The scan from before this one was not saved.");
    click(&mut next, "Quit without saving");
    drop(next);
    assert_eq!(saves().map(|file| file.file_name()).collect::<Vec<_>>(), ["kept.dlscan"]);
}

#[test]
fn evidence_overlays_show_their_numbers_and_the_weight_threshold_hides_surface() {
    let mut window = finished(12);
    choose_overlay(&mut window, "Needs another look");
    wait_for(&mut window, |snapshot| snapshot.scan.guidance.is_some() && settled(snapshot));
    let guidance = window.state().snapshot.scan.guidance.unwrap();
    assert!((0.1..0.95).contains(&guidance.coverage) && guidance.next_view.is_some());
    window.get_by_label(&format!("Coverage {:.0}%", 100.0 * guidance.coverage));

    choose_overlay(&mut window, "Occupancy");
    wait_for(&mut window, |snapshot| snapshot.scan.guidance.is_none() && settled(snapshot));
    assert!(
        window
            .state()
            .snapshot
            .scan
            .parts
            .iter()
            .flat_map(|part| &part.surface.points)
            .all(|point| point.weight <= 0.9951)
    );
    window.event(Event::PointerMoved(window.get_by_label("Model view").rect().center()));
    wait_for(&mut window, |snapshot| snapshot.scan.pointed.is_some());
    window.run_steps(8);
    window.get_by_label_contains("Mean intensity");

    window.event(Event::PointerGone);
    choose_overlay(&mut window, "Voxel weight");
    wait_for(&mut window, |snapshot| {
        snapshot.scan.parts.iter().flat_map(|part| &part.surface.points).all(|point| point.weight > 0.0)
            && settled(snapshot)
    });
    let before = model_pixels(&mut window, "Model view").len();
    window.get_by_role_and_label(Role::Slider, "Least weight").set_value_accesskit(1.0);
    window.run_steps(3);
    assert!(model_pixels(&mut window, "Model view").len() < before / 2);
}

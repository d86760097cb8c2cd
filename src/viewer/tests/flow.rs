//! Whole journeys through the window.

use super::*;
use crate::source::recorder::Recorder;
use egui_kittest::kittest::NodeT;

fn click_at(window: &mut Window, pos: egui::Pos2) {
    let press = |pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    [Event::PointerMoved(pos), press(true), press(false)].into_iter().for_each(|event| window.event(event));
}

fn window_in(folder: &Path, is_backdrop: bool) -> Window {
    let origin =
        Origin { is_backdrop, ..Origin::new("demo", |config| Ok(room([160, 120], 12).source(config))) };
    let files = Files { config: Some(folder.join("config.toml")), memory: Some(folder.join("window.json")) };
    window_of(
        origin,
        config(&["volume.voxel_m=0.02", "viewer.autosave_s=0", "viewer.autosave_folder=none"]),
        files,
    )
}

fn is_done(snapshot: &Snapshot) -> bool {
    snapshot.playback == Playback::Finished && settled(snapshot)
}

#[test]
fn a_recording_is_opened_scanned_inspected_measured_cropped_exported_saved_and_reopened() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, mut window) = (folder.path(), window_in(folder.path(), true));
    let recorder = Recorder::create(&folder.join("desk.mcap")).unwrap();
    room([320, 240], 6).all_frames().iter().for_each(|frame| _ = recorder.feeder.push(frame));
    recorder.finish().unwrap();
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 0);
    window.get_by_label("What would you like to scan?");
    window.key_press(Key::Escape);
    window.run_steps(2);
    answer_dialog(&mut window, "Open", &folder.join("desk.mcap"));
    wait_for(&mut window, |snapshot| snapshot.frame_count == Some(6) && is_done(snapshot));
    let whole = triangles(&window.state().snapshot);

    choose_overlay(&mut window, "Needs another look");
    wait_for(&mut window, |snapshot| snapshot.scan.guidance.is_some());
    choose_overlay(&mut window, "None");
    window.key_press(Key::S);
    wait_for(&mut window, |snapshot| {
        snapshot.scan.features.as_ref().is_some_and(|view| view.matches.len() > 30)
    });
    window.key_press(Key::S);
    click(&mut window, "3  Finish");
    click(&mut window, "Measure");
    for (count, shift) in [(1, -60.0), (2, 60.0)] {
        let pos = window.get_by_label("Model view").rect().center() + vec2(shift, -30.0);
        click_at(&mut window, pos);
        wait_for(&mut window, |snapshot| snapshot.scan.picks.len() == count);
    }
    let picks = window.state().snapshot.scan.picks.clone();
    window.get_by_label(&format!("Distance {:.3} m", (picks[0] - picks[1]).norm()));

    click(&mut window, "Crop");
    window.get_by_role_and_label(Role::Slider, "Right").set_value_accesskit(0.0);
    wait_for(&mut window, |snapshot| snapshot.scan.is_preview && triangles(snapshot) < whole * 2 / 3);
    let cropped = triangles(&window.state().snapshot);
    click(&mut window, "4  Export");
    click(&mut window, "STL");
    answer_dialog(&mut window, "Export model", &folder.join("half"));
    wait_for(&mut window, |snapshot| {
        snapshot.messages.iter().any(|message| message.text.starts_with("Exported"))
    });
    assert_eq!(folder.join("half.stl").metadata().unwrap().len() as usize, 84 + 50 * cropped);

    answer_dialog(&mut window, "Save", &folder.join("mine"));
    wait_for(&mut window, |snapshot| !snapshot.scan.is_unsaved && snapshot.working.is_none());
    drop(window);
    let mut window = window_in(folder, true);
    window.run_steps(3);
    window.get_by_label("desk.mcap");
    click(&mut window, "mine.dlscan");
    wait_for(&mut window, |snapshot| snapshot.source_name.ends_with("mine.dlscan") && settled(snapshot));
    assert_eq!(triangles(&window.state().snapshot), whole);
}

#[test]
fn settings_act_or_wait_for_a_restart_and_are_saved_and_the_layout_is_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = window_in(folder.path(), false);
    wait_for(&mut window, is_done);
    let before = triangles(&window.state().snapshot);
    for label in ["Settings", "Hide Inputs", "Ignore people passing"] {
        click(&mut window, label);
    }
    wait_for(&mut window, |snapshot| !snapshot.config.as_ref().unwrap().settings.evidence.ignore_moving);
    assert!(window.query_by_label_contains("when the scan restarts").is_none());
    window.get_by_role_and_label(Role::SpinButton, "Voxel size").set_value_accesskit(0.04);
    window.run_steps(3);
    window.get_by_label("Takes effect when the scan restarts: volume.voxel_m");
    click(&mut window, "Restart the scan");
    wait_for(&mut window, |snapshot| snapshot.scan.voxel_m == Some(0.04) && is_done(snapshot));
    assert!(3 * triangles(&window.state().snapshot) < before);
    click(&mut window, "Save settings");
    let saved = std::fs::read_to_string(folder.path().join("config.toml")).unwrap();
    assert_eq!(saved, "[evidence]\nignore_moving = false\n\n[volume]\nvoxel_m = 0.04\n");
    assert_eq!(window_in(folder.path(), false).state().memory.open, [Pane::Overlays, Pane::Settings].into());
}

#[test]
fn the_timeline_scrubs_and_loops_and_every_control_has_a_name() {
    let mut window = finished(12);
    let bar = window.get_by_label("Timeline").rect();
    click_at(&mut window, bar.lerp_inside(vec2(0.3, 0.5)));
    wait_for(&mut window, |snapshot| snapshot.scan.is_review);
    window.get_by_label("Frame 4 of 12");
    window.key_press(Key::Comma);
    wait_for(&mut window, |snapshot| snapshot.scan.moment.unwrap().index == 2);
    for label in ["First person", "Tracking", "Performance", "Settings", "Expert", "kiosk", "source"] {
        window.get_all_by_label(label).next().unwrap().click_accesskit();
        window.run_steps(3);
    }
    wait_for(&mut window, |snapshot| snapshot.scan.errors.len() == 12);
    window.get_by_label_contains("Error against ground truth: 0.");
    let roles =
        [Role::Button, Role::CheckBox, Role::ComboBox, Role::Slider, Role::SpinButton, Role::TextInput];
    let controls: Vec<_> = roles
        .into_iter()
        .flat_map(|role| window.query_all_by_role(role))
        .map(|node| node.accesskit_node())
        .collect();
    assert!(
        controls.len() > 60 && controls.iter().all(|node| node.label().is_some_and(|name| !name.is_empty()))
    );

    click(&mut window, "Loop");
    click(&mut window, "Play");
    wait_for(&mut window, |snapshot| (1..12).contains(&snapshot.scan.frames));
}

#[test]
fn the_window_answers_while_the_scanner_is_stalled() {
    let (mut window, (release, stall)) = (finished(3), crossbeam_channel::bounded::<()>(0));
    let stalled = Origin::new("stalled", move |config| {
        stall.recv().map_or_else(|_| Ok(room([80, 60], 2).source(config)), |()| unreachable!())
    });
    window.state_mut().commands.push(Command::Load(Some(stalled), Config::default().into()));
    wait_for(&mut window, |snapshot| snapshot.working.is_some());
    let yaw = window.state().view.rig.orbit.yaw;
    window.key_press(Key::ArrowRight);
    click(&mut window, "Help");
    window.get_by_label("Shortcuts");
    window.key_press(Key::Escape);
    window.run_steps(3);
    click(&mut window, "Cancel");
    assert!(window.state().view.rig.orbit.yaw > yaw);
    drop(release);
    wait_for(&mut window, |snapshot| !snapshot.messages.is_empty());
    window.get_by_label("Cancelled");
    assert_eq!(window.state().snapshot.scan.frames, 3);
}

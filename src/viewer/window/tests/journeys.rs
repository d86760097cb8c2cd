//! Whole journeys through the window.

use super::*;
use crate::source::recorder::Recorder;

/// Returns a window that keeps its settings and its layout in `folder`.
fn window_in(folder: &Path, origin: Origin) -> Window {
    let desktop = Desktop {
        config_file: Some(folder.join("config.toml")),
        memory_file: Some(folder.join("window.json")),
        picker: None,
    };
    window_of(origin, &NO_AUTOSAVE, desktop)
}

/// This is what plays when the window is opened with no source.
fn backdrop() -> Origin {
    Origin { is_backdrop: true, ..room_origin(12) }
}

#[test]
fn a_recording_is_opened_scanned_inspected_saved_and_reopened() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mut window = window_in(folder, backdrop());
    let recorder = Recorder::create(&folder.join("desk.mcap")).unwrap();
    for frame in room([320, 240], 6).all_frames() {
        recorder.feeder.push(&frame);
    }
    recorder.finish().unwrap();
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 0);
    window.get_by_label("What would you like to scan?");
    window.key_press(Key::Escape);
    window.run_steps(2);
    answer_dialog(&mut window, "Open", &folder.join("desk.mcap"));
    wait_for(&mut window, |snapshot| snapshot.frame_count == Some(6) && is_done(snapshot));
    let whole = triangles(latest(&window));

    choose_overlay(&mut window, "Needs another look");
    wait_for(&mut window, |snapshot| snapshot.scan.guidance.is_some());
    choose_overlay(&mut window, "None");
    window.key_press(Key::S);
    wait_for(&mut window, |snapshot| {
        snapshot.scan.features.as_ref().is_some_and(|view| view.matches.len() > 30)
    });
    window.key_press(Key::S);
    answer_dialog(&mut window, "Save", &folder.join("mine"));
    wait_for(&mut window, |snapshot| !snapshot.scan.is_unsaved && snapshot.working.is_none());
    drop(window);
    let mut window = window_in(folder, backdrop());
    window.run_steps(3);
    window.get_by_label("desk.mcap");
    click(&mut window, "mine.dlscan");
    wait_for(&mut window, |snapshot| snapshot.source_name.ends_with("mine.dlscan") && is_settled(snapshot));
    assert_eq!(triangles(latest(&window)), whole);
}

#[test]
fn settings_act_or_wait_for_a_restart_and_are_saved_and_the_layout_is_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = window_in(folder.path(), room_origin(12));
    wait_for(&mut window, is_done);
    let before = triangles(latest(&window));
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
    let after = triangles(latest(&window));
    assert!(3 * after < before, "{before} triangles became {after}");
    click(&mut window, "Save settings");
    let saved = std::fs::read_to_string(folder.path().join("config.toml")).unwrap();
    assert_eq!(saved, "[evidence]\nignore_moving = false\n\n[volume]\nvoxel_m = 0.04\n");
    let reopened = window_in(folder.path(), room_origin(12));
    assert_eq!(reopened.state().memory.open, [Pane::Overlays, Pane::Settings].into());
}

#[test]
fn an_address_that_is_typed_in_the_chooser_is_opened_as_a_bridge() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = window_in(folder.path(), backdrop());
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 0);
    window.get_by_label("Address of a bridge").focus();
    window.run_steps(2);
    // This is refused before anything is connected to.
    window.get_by_label("Address of a bridge").type_text(" 127.0.0.1:no ");
    window.run_steps(2);
    // The button moves when the search for cameras ends, so it is not clicked by its place.
    window.get_by_label("Connect").click_accesskit();
    wait_for(&mut window, |snapshot| {
        snapshot
            .messages
            .iter()
            .any(|message| message.text.starts_with("ws://127.0.0.1:no: this is no address"))
    });
}

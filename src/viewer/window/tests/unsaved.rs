//! Work that is not saved survives a crash, and quitting asks about it.

use std::ffi::OsString;

use egui::{ViewportEvent, ViewportId};

use super::*;

fn names_in(folder: &Path) -> Vec<OsString> {
    folder.read_dir().unwrap().flatten().map(|file| file.file_name()).collect()
}

fn ask_to_close(window: &mut Window) {
    window.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    window.run_steps(3);
}

fn is_closing(window: &Window) -> bool {
    window.output().viewport_output[&ViewportId::ROOT].commands.contains(&ViewportCommand::Close)
}

#[test]
fn an_unsaved_scan_is_recovered_and_quitting_asks_first() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let setting = format!("viewer.autosave_folder={}", folder.display());
    let start = || window_of(room_origin(3), &[&setting, "viewer.autosave_s=0.01"], Desktop::default());
    let mut first = start();
    wait_for(&mut first, |_| names_in(folder).iter().any(|name| name.to_string_lossy().ends_with(".dlscan")));
    let mut beside = start();
    wait_for(&mut beside, |snapshot| snapshot.playback == Playback::Finished);
    assert_eq!(latest(&beside).recoverable, None, "a running viewer's autosave is its own");

    ask_to_close(&mut beside);
    click(&mut beside, "Quit without saving");
    drop(first);
    drop(beside);

    let mut next = start();
    wait_for(&mut next, |snapshot| snapshot.playback == Playback::Finished);
    click(&mut next, "Recover it");
    wait_for(&mut next, |snapshot| snapshot.recoverable.is_none() && is_settled(snapshot));
    assert!(latest(&next).scan.is_unsaved);
    assert!(latest(&next).can_undo);
    answer_dialog(&mut next, "Save", &folder.join("kept.dlscan"));
    wait_for(&mut next, |snapshot| !snapshot.scan.is_unsaved);
    ask_to_close(&mut next);
    next.get_by_label("The scan from before this one was not saved.");
    click(&mut next, "Quit without saving");
    drop(next);
    assert_eq!(names_in(folder), ["kept.dlscan"]);
}

#[test]
fn save_and_quit_closes_the_window_only_if_the_save_succeeds() {
    let mut window = finished(3);
    let folder = tempfile::tempdir().unwrap();
    let not_a_folder = folder.path().join("file");
    std::fs::write(&not_a_folder, "").unwrap();

    ask_to_close(&mut window);
    answer_dialog(&mut window, "Save and quit", &not_a_folder.join("mine.dlscan"));
    wait_for(&mut window, |snapshot| {
        snapshot.messages.iter().any(|message| message.severity == Severity::Error)
    });
    assert!(!is_closing(&window));

    ask_to_close(&mut window);
    answer_dialog(&mut window, "Save and quit", &folder.path().join("mine.dlscan"));
    wait_for(&mut window, |snapshot| {
        snapshot.messages.iter().any(|message| message.text.starts_with("Saved"))
    });
    assert!(folder.path().join("mine.dlscan").exists());
    assert!(is_closing(&window));
}

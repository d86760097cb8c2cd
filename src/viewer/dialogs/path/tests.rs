//! A stand-in takes the place of the desktop's dialog, and answers when a test tells it to.

use std::time::{Duration, Instant};

use crossbeam_channel::{Sender, bounded};
use egui::{Event, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::viewer::dialogs::native::QUICKEST_CANCEL;

struct Asking {
    dialog: Option<PathDialog>,
    outcome: Outcome,
    stand_in: Sender<Option<PathBuf>>,
}

type Window = Harness<'static, Asking>;

fn ask(purpose: Purpose) -> Window {
    let (stand_in, answers) = bounded(1);
    let picker: Picker = Box::new(move |_, _| {
        let answers = answers.clone();
        Box::pin(async move { answers.recv().ok().flatten() })
    });
    let show = |ui: &mut Ui, asking: &mut Asking| {
        if let Some(dialog) = &mut asking.dialog
            && asking.outcome == Outcome::Undecided
        {
            asking.outcome = dialog.show(ui);
        }
    };
    let mut window =
        Harness::new_ui_state(show, Asking { dialog: None, outcome: Outcome::Undecided, stand_in });
    window.input_mut().focused = true;
    window.state_mut().dialog = Some(PathDialog::new(&window.ctx, purpose, Some(&picker)));
    window
}

/// Makes the stand-in answer, and runs the window until it has heard.
fn answer(window: &mut Window, path: Option<PathBuf>) {
    window.state().stand_in.send(path).unwrap();
    let deadline = Instant::now() + Duration::from_secs(30);
    while window.state().outcome == Outcome::Undecided
        && window.state().dialog.as_ref().unwrap().native.is_some()
    {
        assert!(Instant::now() < deadline, "the answer never came");
        window.step();
    }
    window.run_steps(3);
}

#[track_caller]
fn assert_takes_typed_path(window: &mut Window) {
    window.get_by_role(Role::TextInput).type_text("mine");
    window.key_press(Key::Enter);
    window.run_steps(3);
    assert_eq!(window.state().outcome, Outcome::Chosen("mine.dlscan".into()));
}

#[test]
fn a_picked_path_is_used_at_once_and_given_its_extension() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = ask(Purpose::Save);
    answer(&mut window, Some(folder.path().join("mine")));
    assert_eq!(window.state().outcome, Outcome::Chosen(folder.path().join("mine.dlscan")));
}

#[test]
fn someone_who_cancels_is_not_asked_again() {
    let mut window = ask(Purpose::Save);
    window.event(Event::WindowFocused(false));
    window.step();
    std::thread::sleep(QUICKEST_CANCEL);
    window.event(Event::WindowFocused(true));
    answer(&mut window, None);
    assert_eq!(window.state().outcome, Outcome::Cancelled);
}

#[test]
#[cfg(not(any(windows, target_os = "macos")))]
fn a_desktop_that_fails_at_once_gets_a_text_field_even_if_the_window_has_no_focus() {
    let mut window = ask(Purpose::Save);
    window.event(Event::WindowFocused(false));
    answer(&mut window, None);
    assert_takes_typed_path(&mut window);
}

#[test]
#[cfg(not(any(windows, target_os = "macos")))]
fn a_desktop_that_fails_slowly_gets_a_text_field() {
    let mut window = ask(Purpose::Save);
    window.step();
    std::thread::sleep(QUICKEST_CANCEL);
    answer(&mut window, None);
    assert_takes_typed_path(&mut window);
}

#[test]
fn a_path_can_be_typed_while_the_desktop_does_not_answer() {
    let mut window = ask(Purpose::Save);
    window.run_steps(3);
    window.get_by_label("Type a path").click();
    window.run_steps(3);
    assert_takes_typed_path(&mut window);
}

#[test]
fn replacing_is_confirmed_once_and_only_once() {
    let folder = tempfile::tempdir().unwrap();
    let scan = folder.path().join("mine.dlscan");
    std::fs::write(&scan, "").unwrap();
    std::fs::write(folder.path().join("mesh.ply"), "").unwrap();

    let mut named_in_full = ask(Purpose::Save);
    answer(&mut named_in_full, Some(scan.clone()));
    assert_eq!(named_in_full.state().outcome, Outcome::Chosen(scan.clone()));

    let mut no_extension = ask(Purpose::Save);
    answer(&mut no_extension, Some(folder.path().join("mine")));
    no_extension.get_by_label("This replaces that file.");
    no_extension.get_by_label("Save").click();
    no_extension.run_steps(3);
    assert_eq!(no_extension.state().outcome, Outcome::Chosen(scan));

    let mut results = ask(Purpose::ExportResults);
    answer(&mut results, Some(folder.path().to_owned()));
    results.get_by_label("This replaces the results in that folder.");
}

#[test]
fn the_suggested_name_is_not_taken() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scan-1.dlscan"), "").unwrap();
    assert_eq!(Purpose::Save.suggested_name(folder.path()), Some("scan-2.dlscan".into()));
}

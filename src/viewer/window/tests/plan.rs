//! The Plan view.

use super::editing::{export, stroke};
use super::*;
use crate::finish::plan::Place;
use crate::source::demo::looking;
use crate::testing::scanned;

fn on_screen(window: &Window, at: Place) -> Pos2 {
    window.state().stage.plan.on_screen(&at).unwrap()
}

fn wait_for_edits(window: &mut Window, count: usize) {
    wait_for(window, |snapshot| snapshot.scan.editing.choices.plan.len() == count);
}

fn type_at(window: &mut Window, tool: &str, at: Place, field: &str, text: &str) {
    click(window, tool);
    let at = on_screen(window, at);
    click_at(window, at);
    window.run_steps(6);
    window.get_by_role_and_label(Role::TextInput, field).type_text(text);
    window.key_press(Key::Enter);
    window.run_steps(3);
}

#[test]
fn a_plan_is_named_divided_undone_taped_and_saved_and_is_the_commands_plan() {
    let folder = tempfile::tempdir().unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    let mut demo = room([160, 120], 75);
    demo.path = std::sync::Arc::new(|time_s| looking([0.0, 1.4, 0.0], [48.0 * time_s - 60.0, 18.0, 0.0]));
    let mut window = window_on(move |config| Ok(demo.source(config)));
    wait_for(&mut window, is_done);
    click(&mut window, "3  Finish");
    click(&mut window, "Floor plan");
    wait_for(&mut window, |snapshot| {
        snapshot.scan.plan.is_some() && !snapshot.scan.is_planning && is_settled(snapshot)
    });
    let room = latest(&window).scan.plan.as_deref().unwrap().as_ref().unwrap().rooms[0].clone();
    let wall = room.walls.iter().max_by(|a, b| a.length_m().total_cmp(&b.length_m())).unwrap();

    type_at(&mut window, "Name a room", room.middle(), "Name", "Küche");
    wait_for_edits(&mut window, 1);
    click(&mut window, "Add wall");
    let ends = [-0.5, 0.0, 0.5].map(|along_m| on_screen(&window, room.middle() + Place::y() * along_m));
    stroke(&mut window, &ends);
    wait_for_edits(&mut window, 2);
    click(&mut window, "Undo");
    wait_for_edits(&mut window, 1);
    type_at(
        &mut window,
        "Correct the scale with a tape",
        (wall.from + wall.to) / 2.0,
        "Taped length",
        "4,5 m",
    );
    wait_for_edits(&mut window, 2);

    click(&mut window, "Go on to Export");
    export(&mut window, "Plan as SVG", &folder.join("a.svg"));
    let scan = folder.join("mine.dlscan");
    answer_dialog(&mut window, "Save", &scan);
    wait_for(&mut window, |snapshot| !snapshot.scan.is_unsaved && snapshot.working.is_none());
    let commanded = folder.join("commanded/a.svg");
    crate::cli::run_words(
        ["depthloom", "--config", "config.toml", "plan", scan.to_str().unwrap(), commanded.to_str().unwrap()]
            .into_iter(),
    )
    .unwrap();
    let drawing = std::fs::read_to_string(commanded).unwrap();
    assert!(drawing.contains("Küche") && drawing.contains("4.500 m") && !drawing.contains("Room 2"));
    assert!(drawing == std::fs::read_to_string(folder.join("a.svg")).unwrap());
}

#[test]
fn a_saved_scan_is_joined_to_the_open_one_and_is_not_changed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap().join("later.dlscan");
    scanned(&room([160, 120], 20).all_frames()[12..], &crate::Config::default()).save(&path).unwrap();
    let before = std::fs::read(&path).unwrap();
    let mut window = finished(10);
    window.key_press_modifiers(egui::Modifiers::COMMAND, Key::J);
    window.run_steps(6);
    let field = window.get_all_by_role(Role::TextInput).find(|field| field.is_focused());
    field.unwrap().type_text(path.to_str().unwrap());
    window.key_press(Key::Enter);
    wait_for(&mut window, |snapshot| snapshot.scan.frames == 18 && is_settled(snapshot));
    let snapshot = latest(&window);
    assert_eq!(snapshot.scan.outline.path.len(), 18);
    assert!(snapshot.scan.is_unsaved);
    assert!(snapshot.can_undo);
    assert!(std::fs::read(&path).unwrap() == before, "the saved scan was changed");
}

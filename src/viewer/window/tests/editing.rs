//! Finish and Export, by hand.

use super::*;
use crate::finish::Kind;
use crate::geometry::Units;

fn view_point(window: &Window, [right, down]: [f32; 2]) -> Pos2 {
    window.get_by_label("Model view").rect().center() + vec2(right, down)
}

pub fn stroke(window: &mut Window, points: &[Pos2]) {
    let button = |pos, pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    window.event(Event::PointerMoved(points[0]));
    window.event(button(points[0], true));
    for &point in &points[1..] {
        window.event(Event::PointerMoved(point));
    }
    window.event(button(points[points.len() - 1], false));
    window.run_steps(2);
}

/// Waits until the model has fewer triangles than `before`, and returns how many.
#[track_caller]
fn wait_for_fewer(window: &mut Window, before: usize) -> usize {
    wait_for(window, |snapshot| is_settled(snapshot) && triangles(snapshot) < before);
    triangles(latest(window))
}

fn is_textured(snapshot: &Snapshot) -> bool {
    snapshot.scan.parts.first().is_some_and(|part| part.texture.is_some())
}

pub fn export(window: &mut Window, format: &str, path: &Path) {
    click(window, format);
    answer_dialog(window, "Export", path);
    let place = path.display().to_string();
    wait_for(window, |snapshot| snapshot.messages.iter().any(|message| message.text.ends_with(&place)));
}

fn in_finish() -> Window {
    let mut window = window(6);
    wait_for(&mut window, is_done);
    click(&mut window, "3  Finish");
    wait_for(&mut window, |snapshot| snapshot.scan.editing.handled == 1 && is_settled(snapshot));
    // The view must come to rest, so that a place on screen stays the same place on the model.
    window.run_steps(20);
    window
}

#[test]
fn a_scan_is_cropped_cut_measured_undone_saved_and_reopened_and_exports_what_the_command_does() {
    let folder = tempfile::tempdir().unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    let mut window = in_finish();
    let whole = triangles(latest(&window));

    click(&mut window, "Crop box");
    let handle = window.get_by_label("Crop right").rect().center();
    stroke(&mut window, &[handle, handle - vec2(40.0, 0.0), handle - vec2(160.0, 0.0)]);
    let cropped = wait_for_fewer(&mut window, whole);
    click(&mut window, "Lasso");
    let outline = [[-200.0, -200.0], [-100.0, -200.0], [-100.0, 100.0], [-200.0, 100.0]]
        .map(|at| view_point(&window, at));
    stroke(&mut window, &outline);
    let cut = wait_for_fewer(&mut window, cropped);

    click(&mut window, "Measure");
    click(&mut window, "Distance");
    window.run_steps(20);
    for at in [[20.0, -40.0], [90.0, 20.0]] {
        let at = view_point(&window, at);
        click_at(&mut window, at);
        window.run_steps(8);
    }
    wait_for(&mut window, |snapshot| snapshot.scan.editing.choices.measurements.len() == 1);
    let distance = latest(&window).scan.editing.choices.measurements[&2].clone();
    assert_eq!(distance.kind, Kind::Distance);
    window.get_by_label(&distance.text(None, Units::Metric));
    window.get_by_label("Name of Distance 1").focus();
    window.run_steps(2);
    window.key_press_modifiers(Modifiers::COMMAND, Key::A);
    window.get_by_label("Name of Distance 1").type_text("=Sofa");
    window.key_press(Key::Enter);
    wait_for(&mut window, |snapshot| snapshot.scan.editing.choices.measurements[&2].name == "=Sofa");

    click(&mut window, "Cut");
    click(&mut window, "Loose piece");
    let at = view_point(&window, [20.0, -40.0]);
    click_at(&mut window, at);
    wait_for_fewer(&mut window, cut);
    window.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    wait_for(&mut window, |snapshot| triangles(snapshot) == cut && is_settled(snapshot));
    click(&mut window, "Tidy up");
    wait_for(&mut window, is_textured);
    click(&mut window, "Go on to Export");
    export(&mut window, "GLB", &folder.join("before.glb"));
    assert!(latest(&window).scan.is_unsaved);
    let scan = folder.join("mine.dlscan");
    answer_dialog(&mut window, "Save", &scan);
    wait_for(&mut window, |snapshot| !snapshot.scan.is_unsaved && snapshot.working.is_none());
    drop(window);

    let mut window = finished(1);
    answer_dialog(&mut window, "Open", &scan);
    wait_for(&mut window, is_textured);
    assert_eq!(window.state().step, Step::Finish);
    assert!(!latest(&window).scan.is_unsaved);
    click(&mut window, "4  Export");
    let exports = [("GLB", "a.glb", ""), ("Measurements", "a.csv", ""), ("STL", "a.stl", "--print=100")];
    for (format, name, flag) in exports {
        export(&mut window, format, &folder.join(name));
        let commanded = folder.join("commanded").join(name);
        let words = [
            "depthloom",
            "--config",
            "config.toml",
            "export",
            scan.to_str().unwrap(),
            commanded.to_str().unwrap(),
            flag,
        ];
        crate::cli::run_words(words.into_iter().filter(|word| !word.is_empty())).unwrap();
        assert!(
            std::fs::read(folder.join(name)).unwrap() == std::fs::read(commanded).unwrap(),
            "{name} differs"
        );
    }
    assert!(
        std::fs::read(folder.join("a.glb")).unwrap() == std::fs::read(folder.join("before.glb")).unwrap()
    );
    let table = std::fs::read_to_string(folder.join("a.csv")).unwrap();
    assert!(table.contains(&format!("'=Sofa,distance,{:.6},m", distance.value(None).unwrap())), "{table}");

    // Undo reaches back through all that was done before the scan was saved.
    click(&mut window, "3  Finish");
    for _ in 0..5 {
        click(&mut window, "Undo");
    }
    wait_for(&mut window, |snapshot| !snapshot.scan.editing.can_undo && triangles(snapshot) == whole);
    click(&mut window, "Redo");
    wait_for(&mut window, |snapshot| triangles(snapshot) == cropped);
}

#[test]
fn the_model_is_placed_and_a_wall_deleted_by_clicks_and_sizes_follow_the_units() {
    let mut window = in_finish();
    let whole = triangles(latest(&window));
    click(&mut window, "Wall");
    let on_wall = view_point(&window, [-130.0, -130.0]);
    click_at(&mut window, on_wall);
    let left = wait_for_fewer(&mut window, whole);
    assert!((whole / 2..whole * 19 / 20).contains(&left), "{left} of {whole} triangles are left");

    click(&mut window, "Place");
    click(&mut window, "Level to the floor");
    wait_for(&mut window, |snapshot| snapshot.scan.placed_from_scan().translation.y < -1.0);
    click(&mut window, "Set origin");
    window.run_steps(20);
    let middle = view_point(&window, [0.0, 0.0]);
    click_at(&mut window, middle);
    wait_for(&mut window, |snapshot| snapshot.scan.placed_from_scan().translation.z < -1.0);

    click(&mut window, "Measure");
    click(&mut window, "Feet and inches");
    window.get_by_label_contains(" in wide, ");
    wait_for(&mut window, |snapshot| {
        snapshot.config.as_ref().unwrap().settings.measure.units == Units::Imperial
    });
    click(&mut window, "2  Scan");
    wait_for(&mut window, |snapshot| !snapshot.scan.is_preview() && triangles(snapshot) == whole);
}

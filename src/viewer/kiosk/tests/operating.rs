//! The operator's screen, and the layout for technical events.

use super::*;
use crate::stand::kept;
use crate::stand::links::{Download, Links};

fn type_pin(stand: &mut Stand, pin: &str) {
    stand.run_steps(2);
    stand.event(Event::Text(pin.into()));
    stand.step();
    stand.key_press(Key::Enter);
    stand.run_steps(3);
}

fn click(stand: &mut Stand, label: &str) {
    stand.get_all_by_label(label).next().unwrap().click();
    stand.run_steps(3);
}

#[test]
fn the_pin_guards_quitting_and_the_kept_models() {
    let folder = tempfile::tempdir().unwrap();
    let kept_folder = folder.path().join("kept");
    let places = [
        format!("kiosk.share_folder={}", folder.path().join("links").display()),
        format!("kiosk.keep_folder={}", kept_folder.display()),
    ];
    let mut stand = kiosk(Fake::new(), &[&places[0], &places[1], "kiosk.pin=0451", "kiosk.attract_s=0"]);
    stand.set_size([1280.0, 800.0].into());
    let links = Links::of(&stand.state().settings);
    for model in [1, 2] {
        links.add(&[(Download::Model, vec![model])]).unwrap();
    }
    kept::add(&kept_folder, &[3], 100).unwrap();
    run_until(&mut stand, |kiosk| kiosk.visitors.is_ready());

    stand.key_press_modifiers(OPERATORS_KEYS, Key::Q);
    for wrong in ["451", "", "0000"] {
        type_pin(&mut stand, wrong);
    }
    type_pin(&mut stand, "0451");
    stand.get_by_label_contains("Too many tries");
    assert!(!stand.state().operator.has_quit);
    stand.run_steps(620);
    assert!(!stand.state().operator.is_on_screen(), "the question is not left on screen");
    assert_eq!(stand.state().phase, Phase::Attract, "typing the PIN starts no scan");

    stand.key_press_modifiers(OPERATORS_KEYS, Key::O);
    type_pin(&mut stand, "0451");
    stand.get_by_label("Kept models (3)");
    click(&mut stand, "Delete");
    assert_eq!(links.all().len(), 2);
    click(&mut stand, "Really delete?");
    let [older] = &links.all()[..] else { panic!("there is not just one link left") };
    assert_eq!(std::fs::read(older.path_of(Download::Model)).unwrap(), [1]);
    click(&mut stand, "Delete all");
    click(&mut stand, "Really delete?");
    stand.get_by_label("Kept models (0)");
    assert_eq!(kept_folder.read_dir().unwrap().count(), 0);
    click(&mut stand, "Quit");
    assert!(stand.state().operator.has_quit);
}

#[test]
fn the_technical_layout_has_each_stage_and_its_time_in_the_chosen_language() {
    let mut stand = kiosk(Fake::new(), &["kiosk.layout=technical", "kiosk.language=es", "kiosk.scan_s=3600"]);
    run_until(&mut stand, |kiosk| {
        let scan = &kiosk.visitors.snapshot.scan;
        let has_matches = scan.features.as_ref().is_some_and(|view| !view.matches.is_empty());
        has_matches && scan.raycast.is_some() && scan.moment.is_some_and(|moment| moment.stages_ms.is_some())
    });
    stand.run_steps(12);
    for title in ["Profundidad", "Color", "Coincidencias SURF", "Peso del vóxel", "El modelo", "Seguir"] {
        stand.get_by_label(title);
    }
    assert_eq!(stand.query_all_by_label_contains(" ms").count(), 6);
    assert_eq!(stand.state().outside.handover.trouble, None);
}

#[test]
fn letters_that_the_font_lacks_are_told_of() {
    let mut looks = Looks::read(&config(&["kiosk.title=Stand 三"]).settings.kiosk).unwrap();
    let mut trouble = String::new();
    Harness::new_ui(|ui| trouble.extend(looks.take_font_warning(ui.ctx()))).step();
    assert!(trouble.contains("the font has no \"三\""), "{trouble}");
    let refusal = Looks::read(&config(&["kiosk.font=Cargo.toml"]).settings.kiosk).err().unwrap().to_string();
    assert!(refusal.contains("not a TrueType or OpenType font"), "{refusal}");
}

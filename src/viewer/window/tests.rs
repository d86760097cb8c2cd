//! Drives the real window, with the real scanner behind it, through its accessibility tree.

mod editing;
mod journeys;
mod panels;
mod plan;
mod playback;
mod unsaved;
mod view;

use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::Source;
use crate::session::Snapshot;
use crate::testing::{config, room};

type Window = Harness<'static, Viewer>;

const NO_AUTOSAVE: [&str; 2] = ["viewer.autosave_s=0", "viewer.autosave_folder=no such folder"];

fn window_of(origin: Origin, settings: &[&str], desktop: Desktop) -> Window {
    let config = config(&[&["volume.voxel_m=0.02"], settings].concat());
    let build =
        |creation: &mut eframe::CreationContext| Viewer::new(creation, origin, config, desktop).unwrap();
    Harness::builder().with_size([1220.0, 760.0]).wgpu().build_eframe(build)
}

fn window_on(open: impl Fn(&Config) -> crate::Result<Source> + Send + Sync + 'static) -> Window {
    window_of(Origin::new("test", open), &NO_AUTOSAVE, Desktop::default())
}

fn room_origin(frames: usize) -> Origin {
    Origin::new("test", move |config| Ok(room([160, 120], frames).source(config)))
}

fn window(frames: usize) -> Window {
    window_of(room_origin(frames), &NO_AUTOSAVE, Desktop::default())
}

/// Returns a window that has scanned and drawn all of a short recording.
fn finished(frames: usize) -> Window {
    let mut window = window(frames);
    wait_for(&mut window, |snapshot| is_done(snapshot) && snapshot.scan.raycast.is_some());
    window.run_steps(10);
    window
}

fn latest(window: &Window) -> &Snapshot {
    &window.state().link.snapshot
}

fn triangles(snapshot: &Snapshot) -> usize {
    snapshot.scan.parts.iter().map(|part| part.surface.triangles.len()).sum()
}

fn is_settled(snapshot: &Snapshot) -> bool {
    !snapshot.is_behind && snapshot.working.is_none() && triangles(snapshot) > 0
}

fn is_done(snapshot: &Snapshot) -> bool {
    snapshot.playback == Playback::Finished && is_settled(snapshot)
}

#[track_caller]
fn wait_for(window: &mut Window, reached: impl Fn(&Snapshot) -> bool) {
    // The deadline is only there so that a hang fails the test rather than stalling the suite.
    let deadline = Instant::now() + Duration::from_secs(90);
    while !reached(latest(window)) {
        assert!(Instant::now() < deadline, "stuck: {:?}", latest(window).messages);
        std::thread::sleep(Duration::from_millis(20));
        window.step();
    }
    window.run_steps(2);
}

fn click(window: &mut Window, label: &str) {
    window.get_by_label(label).click();
    window.run_steps(3);
}

fn drag(window: &mut Window, button: PointerButton, from: Pos2, to: Pos2) {
    let modifiers = Modifiers::NONE;
    window.event(Event::PointerMoved(from));
    window.event(Event::PointerButton { pos: from, button, pressed: true, modifiers });
    if to != from {
        window.event(Event::PointerMoved(to));
    }
    window.event(Event::PointerButton { pos: to, button, pressed: false, modifiers });
}

fn click_at(window: &mut Window, at: Pos2) {
    drag(window, PointerButton::Primary, at, at);
}

/// Clicks a button that asks for a path, and types one.
fn answer_dialog(window: &mut Window, button: &str, path: &Path) {
    click(window, &format!("{button}…"));
    let field = window.get_all_by_role(Role::TextInput).find(|field| field.is_focused());
    field.unwrap().type_text(path.to_str().unwrap());
    window.key_press(Key::Enter);
    window.run_steps(3);
}

fn choose_overlay(window: &mut Window, name: &str) {
    window.get_by_role_and_label(Role::ComboBox, "Overlay").click();
    window.run_steps(3);
    click(window, name);
}

/// Returns the colours of the pixels in a view that are brighter than its background.
fn model_pixels(window: &mut Window, label: &str) -> Vec<[i32; 3]> {
    let rect = window.get_by_label(label).rect();
    // The margin keeps clear of the cards that float over the larger view.
    let rect = rect.shrink2(vec2(4.0, if rect.height() > 300.0 { 92.0 } else { 4.0 }));
    let mut colours = Vec::new();
    for (x, y, pixel) in window.render().unwrap().enumerate_pixels() {
        let colour = [pixel[0], pixel[1], pixel[2]].map(i32::from);
        if rect.contains(egui::pos2(x as f32, y as f32)) && colour.iter().any(|&level| level > 82) {
            colours.push(colour);
        }
    }
    colours
}

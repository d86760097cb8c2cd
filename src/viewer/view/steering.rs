//! Orbiting, panning and zooming the 3D view, with the pointer or the keyboard.

use egui::{EventFilter, Key, PointerButton, Response, Ui, Vec2, vec2};

use super::rig::Rig;

/// An arrow key does as much as a drag of this length.
const KEY_DRAG_POINTS: f32 = 24.0;
const KEY_ZOOM: f32 = 1.2;
/// Scrolling this far zooms by a factor of e.
const SCROLL_POINTS: f32 = 300.0;

/// Moves `rig` by what the user did to `view` in this frame. While a tool `draws` with the first button, the others turn.
pub fn steer(ui: &Ui, view: &Response, rig: &mut Rig, draws: bool) {
    let mut drag =
        if draws && view.dragged_by(PointerButton::Primary) { Vec2::ZERO } else { view.drag_delta() };
    let mut zoom = 1.0;
    if view.has_focus() {
        // Otherwise the arrows would move the focus to another control.
        let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(view.id, arrows));
    }
    let keys_are_free = ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none());
    if view.has_focus() || keys_are_free {
        let presses = |key| ui.input(|input| input.num_presses(key)) as f32;
        let right = presses(Key::ArrowRight) - presses(Key::ArrowLeft);
        let down = presses(Key::ArrowDown) - presses(Key::ArrowUp);
        drag += KEY_DRAG_POINTS * vec2(right, down);
        zoom *= KEY_ZOOM.powf(presses(Key::Plus) - presses(Key::Minus) + presses(Key::Equals));
    }
    if view.hovered() {
        zoom *= ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / SCROLL_POINTS).exp());
    }

    if drag != Vec2::ZERO {
        let is_other_button = view.dragged() && !view.dragged_by(PointerButton::Primary);
        if (is_other_button && !draws) || ui.input(|input| input.modifiers.shift) {
            let ground = rig.ground;
            rig.steer().pan((drag / view.rect.size().min_elem()).into(), &ground);
        } else {
            rig.steer().turn(drag.into());
        }
    }
    if zoom != 1.0 {
        rig.steer().zoom(zoom);
    }
}

//! The crop box, with a handle on each side and one that turns it. The arrow keys move a handle that has the focus.

use std::sync::Arc;

use egui::{CursorIcon, EventFilter, Id, Key, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo};
use nalgebra::{Isometry3, UnitQuaternion, Vector3};

use super::bench::Bench;
use super::marks::Marks;
use crate::finish::{CropBox, Edit};
use crate::geometry::{Extent, moved_point};
use crate::model::volume::Part;
use crate::viewer::actions::Requests;

/// For each axis, the names of its low side and its high side.
const SIDES: [[&str; 2]; 3] = [["left", "right"], ["top", "bottom"], ["front", "back"]];
const HANDLE_POINTS: f32 = 22.0;
/// The box starts this far outside the model, and is never thinner than this.
const MARGIN_M: f32 = 0.01;
/// An arrow key moves a side by this share of the box, and turns it as a drag of this many points would.
const KEY_SHARE: f32 = 0.05;
const KEY_POINTS: f32 = 8.0;
const RADIANS_PER_POINT: f32 = 0.005;

#[derive(Default)]
pub struct CropHandles {
    /// The box around the whole model, for while the recipe has none.
    whole: Option<CropBox>,
    /// The parts that it was made for.
    parts: Arc<Vec<Arc<Part>>>,
    /// The box as the user has it, until the scanner has handled more than so many requests.
    draft: Option<(CropBox, usize)>,
}

impl CropHandles {
    pub fn work(&mut self, ui: &Ui, bench: &Bench, requests: &mut Requests) {
        let editing = &bench.scan.editing;
        let saved = editing.choices.finishing.crop_box;
        if saved.is_none() && !Arc::ptr_eq(&self.parts, &bench.scan.parts) {
            self.parts = bench.scan.parts.clone();
            self.whole = around_the_model(bench);
        }
        let draft = self.draft.filter(|&(_, handled)| editing.handled <= handled).map(|(draft, _)| draft);
        let Some(before) = draft.or(saved).or(self.whole) else { return };
        let mut crop = before;
        let marks = bench.marks.in_frame(&crop.world_from_box);
        marks.outline(&crop.extent);

        let mut responses = Vec::new();
        for (axis, names) in SIDES.iter().enumerate() {
            for (is_high, name) in [false, true].into_iter().zip(names) {
                responses.extend(side_handle(ui, &marks, &mut crop.extent, axis, is_high, name));
            }
        }
        responses.extend(turning_handle(ui, &marks, &mut crop));
        let is_dragged = responses.iter().any(Response::dragged);
        if is_dragged {
            let [wide, high, deep] =
                <[f32; 3]>::from(crop.extent.size()).map(|side_m| bench.units.rough_length(side_m.into()));
            marks.label(crop.extent.middle(), &format!("{wide} × {high} × {deep}"));
            self.draft = Some((crop, usize::MAX));
        } else if crop != before || self.draft.is_some_and(|(_, handled)| handled == usize::MAX) {
            self.draft = Some((crop, editing.handled));
            requests.edit(Edit::Crop(Some(crop)));
        }
    }
}

/// A level box that is square to the walls, in the scan's world.
fn around_the_model(Bench { scan, sample, .. }: &Bench) -> Option<CropBox> {
    let mut box_from_shown = Isometry3::identity();
    let is_upright = scan.is_upright();
    if !scan.editing.choices.finishing.stands_upright()
        && let Some(levelling) = sample.levelling(&-Vector3::y(), is_upright)
    {
        box_from_shown.rotation = levelling.rotation;
    }
    let points = scan.parts.iter().flat_map(|part| &part.surface.points);
    let Extent { least, most } = Extent::of(points.map(|point| moved_point(&box_from_shown, &point.at())))?;
    Some(CropBox {
        world_from_box: (box_from_shown * scan.placed_from_scan()).inverse(),
        extent: Extent { least: least.add_scalar(-MARGIN_M), most: most.add_scalar(MARGIN_M) },
    })
}

/// Returns the handle's response, and how many arrow keys were pressed on it, right or up counting as more.
fn handle(ui: &Ui, marks: &Marks, at: Vector3<f32>, name: &str) -> Option<(Response, f32)> {
    let middle = marks.on_screen(at).filter(|&middle| marks.shows(middle))?;
    let rect = Rect::from_center_size(middle, Vec2::splat(HANDLE_POINTS));
    let response = ui.interact(rect, Id::unique(name), Sense::drag()).on_hover_cursor(CursorIcon::Grab);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    let mut presses = 0.0;
    if response.has_focus() {
        let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        let count = |key| ui.input(|input| input.num_presses(key)) as f32;
        presses =
            count(Key::ArrowRight) + count(Key::ArrowUp) - count(Key::ArrowLeft) - count(Key::ArrowDown);
    }
    Some((response, presses))
}

/// A finger or a pen jumps to where it comes down, which is no drag.
fn moved(response: &Response) -> Vec2 {
    if response.drag_started() { Vec2::ZERO } else { response.drag_delta() }
}

fn is_active(response: &Response) -> bool {
    response.hovered() || response.dragged() || response.has_focus()
}

fn side_handle(
    ui: &Ui,
    marks: &Marks,
    extent: &mut Extent,
    axis: usize,
    is_high: bool,
    name: &str,
) -> Option<Response> {
    let mut at = extent.middle();
    at[axis] = if is_high { extent.most[axis] } else { extent.least[axis] };
    let (response, presses) = handle(ui, marks, at, &format!("Crop {name}"))?;
    let outwards = if is_high { 1.0 } else { -1.0 };
    marks.handle(at, Some(Vector3::ith(axis, outwards)), is_active(&response));

    // A side that faces the user hardly moves on screen, so it goes no faster than one that is seen from 20 degrees.
    let step_m = 0.01 * extent.size().max();
    let on_screen =
        |offset: Vector3<f32>| Some((marks.on_screen(at + offset * step_m)? - marks.on_screen(at)?) / step_m);
    let along = on_screen(Vector3::ith(axis, 1.0))?;
    let fastest = (0..3)
        .filter_map(|other| on_screen(Vector3::ith(other, 1.0)))
        .map(Vec2::length_sq)
        .fold(0.0, f32::max);
    let shift_m = moved(&response).dot(along) / along.length_sq().max(0.12 * fastest)
        + presses * KEY_SHARE * extent.size()[axis];
    if shift_m.is_finite() && shift_m != 0.0 {
        if is_high {
            extent.most[axis] = (at[axis] + shift_m).max(extent.least[axis] + MARGIN_M);
        } else {
            extent.least[axis] = (at[axis] + shift_m).min(extent.most[axis] - MARGIN_M);
        }
    }
    Some(response)
}

/// It sits on a top corner, and turns the box about its own upright axis.
fn turning_handle(ui: &Ui, marks: &Marks, crop: &mut CropBox) -> Option<Response> {
    let at = crop.extent.least;
    let (response, presses) = handle(ui, marks, at, "Turn the crop box")?;
    marks.handle(at, None, is_active(&response));
    let angle = -RADIANS_PER_POINT * (moved(&response).x + presses * KEY_POINTS);
    if angle != 0.0 {
        let turn = UnitQuaternion::from_axis_angle(&Vector3::y_axis(), angle);
        crop.world_from_box *= Isometry3::rotation_wrt_point(turn, crop.extent.middle().into());
        crop.world_from_box.rotation.renormalize();
    }
    Some(response)
}

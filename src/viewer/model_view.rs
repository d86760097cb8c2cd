//! The model in 3D, as points or as a mesh.

use std::collections::HashMap;
use std::sync::Arc;

use egui::{
    Align2, Color32, PointerButton, Rect, Response, Role, Sense, TextStyle, Ui, Vec2, WidgetInfo, vec2,
};
use nalgebra::Vector3;

use super::display::{Look, MainView};
use super::finish_panel::FinishPanel;
use super::marks::Marks;
use super::orbit::Orbit;
use super::renderer::{BACKGROUND, Canvas, Chunk, Renderer};
use crate::geometry::{Intrinsics, Pose};
use crate::pipeline::{Command, Pointer, ScanState};
use crate::volume::Part;

/// The model is thinned to about this many points when fitting the view to it.
const SAMPLES: usize = 2000;
const HINT: &str = "Drag to orbit · right-drag to pan · scroll to zoom · double-click to fit";

#[derive(Default)]
pub struct ModelView {
    pub orbit: Orbit,
    /// Until the user moves the view, it keeps the whole model in sight.
    steered: bool,
    /// Where the pointer rested on it in the last frame.
    pub pointer: Option<Pointer>,
    canvas: Canvas,
    parts: Arc<Vec<Arc<Part>>>,
    /// For each of the parts.
    chunks: Vec<Vec<Chunk>>,
    is_mesh: bool,
    drawn: Option<(Orbit, Look, [usize; 2])>,
}

/// Whether its box may reach into the view.
fn is_in_view(part: &Part, camera: &Intrinsics, camera_from_world: &Pose) -> bool {
    let (corners, edge) = (
        part.extent.corners().map(|at| camera_from_world.transform_point(&at.cast().into())),
        camera.ray(-2.0, -2.0),
    );
    let sides = [[1.0, 0.0, -edge.x], [-1.0, 0.0, -edge.x], [0.0, 1.0, -edge.y], [0.0, -1.0, -edge.y]];
    sides.iter().all(|&side| corners.iter().any(|corner| corner.coords.dot(&Vector3::from(side)) > 0.0))
}

impl ModelView {
    /// Uploads only the parts that are new.
    fn update(&mut self, renderer: &Renderer, scan: &ScanState, is_mesh: bool) {
        if Arc::ptr_eq(&self.parts, &scan.parts) && is_mesh == self.is_mesh {
            return;
        }
        let old = self.parts.iter().map(Arc::as_ptr).zip(std::mem::take(&mut self.chunks));
        let mut old: HashMap<_, _> = old.filter(|_| is_mesh == self.is_mesh).collect();
        let upload = |part: &Part| {
            if is_mesh {
                renderer.upload_mesh(&part.surface)
            } else {
                renderer.upload_points(&part.surface.points)
            }
        };
        self.chunks = scan
            .parts
            .iter()
            .map(|part| old.remove(&Arc::as_ptr(part)).unwrap_or_else(|| upload(part)))
            .collect();
        (self.parts, self.is_mesh, self.drawn) = (scan.parts.clone(), is_mesh, None);
        self.fit(scan);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        (kind, size): (MainView, Vec2),
        renderer: &Renderer,
        scan: &ScanState,
        look: &Look,
        finish: &FinishPanel,
    ) -> Option<Command> {
        let (rect, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("{} view", kind.name())));
        self.steer(ui, &response, scan);
        self.update(renderer, scan, kind == MainView::Mesh);

        let pixels = [size.x, size.y]
            .map(|side| ((side * ui.pixels_per_point()).round() as usize).clamp(1, renderer.max_side()));
        if self.drawn.replace((self.orbit, *look, pixels)) != self.drawn {
            let (camera, pose) = (Orbit::camera(pixels), self.orbit.world_from_camera());
            let in_view = self
                .parts
                .iter()
                .zip(&self.chunks)
                .filter(|(part, _)| is_in_view(part, &camera, &pose.inverse()));
            let chunks: Vec<&Chunk> = in_view.flat_map(|(_, chunks)| chunks).collect();
            renderer.draw_surface(&mut self.canvas, &chunks, &camera, &pose, look);
        }
        ui.painter().rect_filled(rect, 0.0, BACKGROUND);
        self.canvas.paint(ui, rect);
        self.paint_hint(ui, rect);

        let marks = Marks::new(ui, rect, &self.orbit);
        let resting = response.hover_pos().filter(|_| look.overlay_opacity > 0.0 && !response.dragged());
        self.pointer = resting.map(|at| Pointer::Along(marks.ray_through(at)));
        if let Some(cell) = scan.pointed.filter(|_| resting.is_some()) {
            response.clone().on_hover_text_at_pointer(super::overlays::describe(&cell));
        }
        if !scan.is_preview {
            marks.scan(scan);
        }
        finish.export.finishing.crop.iter().for_each(|extent| marks.outline(extent));
        finish.is_measuring.then(|| marks.measurement(&scan.picks))?;
        response
            .interact_pointer_pos()
            .filter(|_| response.clicked())
            .map(|at| Command::Pick(marks.ray_through(at)))
    }

    fn paint_hint(&self, ui: &Ui, rect: Rect) {
        if !self.steered && rect.width() > 480.0 {
            let (at, font) = (rect.center_bottom() - vec2(0.0, 10.0), TextStyle::Body.resolve(ui.style()));
            let hint = ui.painter().layout_no_wrap(HINT.into(), font, Color32::GRAY);
            let place = Align2::CENTER_BOTTOM.anchor_size(at, hint.size());
            ui.painter().rect_filled(place.expand(4.0), 4.0, BACKGROUND);
            ui.painter().galley(place.min, hint, Color32::GRAY);
        }
    }

    fn steer(&mut self, ui: &Ui, response: &Response, scan: &ScanState) {
        let before = self.orbit;
        if response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift) {
            self.orbit.turn(response.drag_delta());
        } else if response.dragged() {
            self.orbit.pan(response.drag_delta(), response.rect.size());
        }
        if response.hovered() {
            // Taken, so that a panel around the view does not scroll as well.
            let zoom = ui.input_mut(|input| {
                input.zoom_delta() * (std::mem::take(&mut input.smooth_scroll_delta).y / 300.0).exp()
            });
            self.orbit.zoom(zoom);
        }
        self.steered |= self.orbit != before;
        if response.double_clicked() {
            self.steered = false;
            self.fit(scan);
        }
    }

    fn fit(&mut self, scan: &ScanState) {
        if self.steered {
            return;
        }
        let count: usize = self.parts.iter().map(|part| part.surface.points.len()).sum();
        let some = self.parts.iter().flat_map(|part| &part.surface.points).step_by(count / SAMPLES + 1);
        let mut points: Vec<Vector3<f64>> = some.map(|point| point.at().cast()).collect();
        // Enough times over that the camera is not taken for a stray point.
        let copies = if scan.is_preview { 0 } else { points.len() / 12 };
        points.extend(scan.world_from_camera.iter().flat_map(|pose| vec![pose.translation.vector; copies]));
        self.orbit.fit(&points);
    }
}

//! The point cloud in 3D, with the camera and its path.

use std::sync::Arc;

use egui::{
    Align2, Color32, PointerButton, Pos2, Rect, Response, Role, Sense, Stroke, TextStyle, Ui, Vec2,
    WidgetInfo, vec2,
};
use nalgebra::{Point3, Vector3};

use super::display::Look;
use super::orbit::Orbit;
use super::renderer::{BACKGROUND, Canvas, Chunk, Renderer};
use crate::Surface;
use crate::pipeline::ScanState;

const PATH: Stroke = Stroke { width: 1.5, color: Color32::from_rgb(255, 170, 60) };
const CAMERA: Stroke = Stroke { width: 2.0, color: Color32::from_rgb(90, 210, 255) };
const LOOP: Stroke = Stroke { width: 2.5, color: Color32::from_rgb(255, 90, 220) };
const LANDMARK: Color32 = Color32::from_rgb(255, 245, 90);
const CAMERA_DEPTH_M: f64 = 0.2;
/// The path is thinned to about this many lines, and the cloud to this many points when fitting the view to it.
const SAMPLES: usize = 2000;
const HINT: &str = "Drag to orbit · right-drag to pan · scroll to zoom · double-click to fit";

#[derive(Default)]
pub struct CloudView {
    pub orbit: Orbit,
    /// Until the user moves the view, it keeps the whole model in sight.
    steered: bool,
    canvas: Canvas,
    cloud: Option<Arc<Surface>>,
    chunks: Vec<Chunk>,
    drawn: Option<(Orbit, Look, [usize; 2])>,
}

impl CloudView {
    pub fn show(&mut self, ui: &mut Ui, size: Vec2, renderer: &Renderer, scan: &ScanState, look: &Look) {
        let (rect, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Point cloud view"));
        self.steer(ui, &response, scan);
        if self.cloud.as_ref().map(Arc::as_ptr) != scan.cloud.as_ref().map(Arc::as_ptr) {
            self.chunks =
                scan.cloud.as_ref().map(|cloud| renderer.upload_points(&cloud.points)).unwrap_or_default();
            (self.cloud, self.drawn) = (scan.cloud.clone(), None);
            self.fit(scan);
        }

        let pixels = [size.x, size.y]
            .map(|side| ((side * ui.pixels_per_point()).round() as usize).clamp(1, renderer.max_side()));
        if self.drawn.replace((self.orbit, *look, pixels)) != self.drawn {
            renderer.draw_points(
                &mut self.canvas,
                &self.chunks,
                &Orbit::camera(pixels),
                &self.orbit.world_from_camera(),
                look,
            );
        }
        ui.painter().rect_filled(rect, 0.0, BACKGROUND);
        self.canvas.paint(ui, rect);
        self.paint_camera_and_path(ui, rect, scan);
        if !self.steered && size.x > 480.0 {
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
        if let Some(cloud) = self.cloud.as_ref().filter(|_| !self.steered) {
            let some = cloud.points.iter().step_by(cloud.points.len() / SAMPLES + 1);
            let mut points: Vec<_> = some.map(|point| Vector3::from(point.position).cast()).collect();
            // Enough times over that the camera is not taken for a stray point.
            let copies = points.len() / 12;
            points
                .extend(scan.world_from_camera.iter().flat_map(|pose| vec![pose.translation.vector; copies]));
            self.orbit.fit(&points);
        }
    }

    fn paint_camera_and_path(&self, ui: &Ui, rect: Rect, scan: &ScanState) {
        let (painter, view_from_world) = (ui.painter_at(rect), self.orbit.world_from_camera().inverse());
        let lens = Orbit::camera([rect.width() as usize, rect.height() as usize]);
        let on_screen = |point: Point3<f64>| -> Option<Pos2> {
            let seen = (view_from_world * point).coords;
            let [x, y] = lens.project(&seen);
            (seen.z > 0.02).then(|| rect.min + vec2(x as f32, y as f32))
        };
        let line = |from: Point3<f64>, to: Point3<f64>, stroke: Stroke| {
            if let (Some(from), Some(to)) = (on_screen(from), on_screen(to)) {
                painter.line_segment([from, to], stroke);
            }
        };
        let some = scan
            .outline
            .path
            .iter()
            .step_by(scan.outline.path.len() / SAMPLES + 1)
            .chain(scan.outline.path.last());
        let path: Vec<Point3<f64>> = some.map(|&point| Point3::from(point).cast()).collect();
        path.windows(2).for_each(|pair| line(pair[0], pair[1], PATH));
        for [from, to] in scan.outline.loops.iter().map(|ends| ends.map(|end| Point3::from(end).cast())) {
            line(from, to, LOOP);
            [from, to]
                .into_iter()
                .filter_map(on_screen)
                .for_each(|at| _ = painter.circle_stroke(at, 5.0, LOOP));
        }
        let landmarks = scan.features.iter().flat_map(|view| &view.landmarks);
        for at in landmarks.filter_map(|&point| on_screen(Point3::from(point).cast())) {
            painter.rect_filled(Rect::from_center_size(at, Vec2::splat(2.0)), 0.0, LANDMARK);
        }

        let (Some(pose), Some(frame)) = (&scan.world_from_camera, &scan.input) else { return };
        let (camera, [width, height]) =
            (&frame.calibration.depth, frame.depth.size().map(|side| side as f64));
        let corners = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
        let corners = corners.map(|[x, y]| pose * Point3::from(camera.ray(x, y) * CAMERA_DEPTH_M));
        for (index, &corner) in corners.iter().enumerate() {
            line(pose * Point3::origin(), corner, CAMERA);
            line(corner, corners[(index + 1) % 4], CAMERA);
        }
    }
}

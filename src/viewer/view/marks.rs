//! Lines and points drawn over the 3D view: the camera, its path, loops, landmarks, boxes and measurements.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, Ui, Vec2, vec2};
use nalgebra::{Isometry3, Point3, Vector2, Vector3};

use crate::geometry::{Extent, Intrinsics, Pose};
use crate::render::Shot;
use crate::session::ScanState;
use crate::viewer::theme;

const PATH: Stroke = Stroke { width: 1.5, color: theme::PATH };
/// This is wider than the estimated path and lies under it, so that both show where they agree.
const GIVEN_PATH: Stroke = Stroke { width: 3.5, color: theme::GIVEN_PATH };
const CAMERA: Stroke = Stroke { width: 2.0, color: Color32::from_rgb(90, 210, 255) };
const LOOP: Stroke = Stroke { width: 2.5, color: theme::LOOP };
const LANDMARK: Color32 = Color32::from_rgb(255, 245, 90);
const TAPE: Stroke = Stroke { width: 2.0, color: Color32::from_rgb(255, 211, 77) };
const TAPE_EDGE: Stroke = Stroke { width: 4.5, color: Color32::from_rgb(22, 24, 30) };
const FRUSTUM_DEPTH_M: f64 = 0.2;
/// Marks are clipped at this distance in front of the view.
const NEAR_M: f64 = 0.02;
/// The path is thinned to about this many lines.
const PATH_LINES: usize = 2000;

#[derive(Clone)]
pub struct Marks {
    painter: Painter,
    rect: Rect,
    /// The view's intrinsics, in egui's points.
    lens: Intrinsics,
    view_from_world: Pose,
    /// Boxes and measurements are drawn with this.
    guide: Stroke,
    /// This colour sets a guide off from the model.
    halo: Color32,
}

fn point(at: impl Into<Point3<f32>>) -> Point3<f64> {
    at.into().cast()
}

/// Moves one end of a line towards the other until it is in front of the near plane.
fn clipped(end: Point3<f64>, other: Point3<f64>) -> Point3<f64> {
    if end.z < NEAR_M { end.lerp(&other, (NEAR_M - end.z) / (other.z - end.z)) } else { end }
}

impl Marks {
    pub fn new(ui: &Ui, rect: Rect, shot: &Shot) -> Self {
        let size = [rect.width(), rect.height()].map(|side| side.round().max(1.0) as usize);
        Self {
            painter: ui.painter_at(rect),
            rect,
            lens: shot.camera.resized(size),
            view_from_world: shot.world_from_camera.inverse(),
            guide: Stroke::new(1.5, ui.visuals().text_color()),
            halo: ui.visuals().panel_fill,
        }
    }

    /// Returns the origin and the direction, in the world, of the ray through a place on screen.
    pub fn ray_through(&self, at: Pos2) -> [Vector3<f32>; 2] {
        let world_from_view = self.view_from_world.inverse();
        let direction = self.slope_at(at).push(1.0).cast::<f64>().normalize();
        [world_from_view.translation.vector.cast(), (world_from_view * direction).cast()]
    }

    /// The same marks, for points that are given in another frame.
    pub fn in_frame(&self, world_from_frame: &Isometry3<f32>) -> Self {
        Self { view_from_world: self.view_from_world * world_from_frame.cast(), ..self.clone() }
    }

    pub fn view_from_world(&self) -> Pose {
        self.view_from_world
    }

    /// The x and y, at a depth of 1, of the ray through a place on screen.
    pub fn slope_at(&self, at: Pos2) -> Vector2<f32> {
        let at = at - self.rect.min;
        self.lens.ray(f64::from(at.x) - 0.5, f64::from(at.y) - 0.5).xy().cast()
    }

    /// The angle that so many `points` on screen cover.
    pub fn angle_of(&self, points: f32) -> f32 {
        points / self.lens.fx as f32
    }

    pub fn shows(&self, at: Pos2) -> bool {
        self.rect.contains(at)
    }

    /// Marks the middle of the view, which is where the keyboard picks.
    pub fn crosshair(&self) {
        self.painter.circle(self.rect.center(), 3.0, self.halo, self.guide);
        self.painter.circle_stroke(self.rect.center(), 10.0, self.guide);
    }

    pub fn outline(&self, extent: &Extent) {
        let corners = extent.corners().map(point);
        // A corner's index has one bit for each axis, so an edge joins corners that differ in one bit.
        for corner in 0..8 {
            for axis_bit in [1, 2, 4] {
                if corner & axis_bit == 0 {
                    self.line(corners[corner], corners[corner | axis_bit], self.guide);
                }
            }
        }
    }

    /// A line of a measurement, with a dot at each end.
    pub fn tape(&self, ends: [Vector3<f32>; 2]) {
        for stroke in [TAPE_EDGE, TAPE] {
            self.line(point(ends[0]), point(ends[1]), stroke);
            for at in ends.into_iter().filter_map(|end| self.on_screen(end)) {
                self.painter.circle_filled(at, 2.5 + stroke.width / 2.0, stroke.color);
            }
        }
    }

    pub fn label(&self, at: Vector3<f32>, text: &str) {
        let Some(middle) = self.on_screen(at) else { return };
        let text = self.painter.layout_no_wrap(text.into(), FontId::proportional(15.0), self.guide.color);
        let place = Align2::CENTER_BOTTOM.anchor_size(middle - vec2(0.0, 10.0), text.size());
        self.painter.rect_filled(place.expand(3.0), 3.0, self.halo);
        self.painter.galley(place.min, text, self.guide.color);
    }

    /// A handle with an arrow the way that it `pulls`, or with a ring if it turns.
    pub fn handle(&self, at: Vector3<f32>, pulls: Option<Vector3<f32>>, is_active: bool) {
        let Some(middle) = self.on_screen(at) else { return };
        let white = Stroke::new(1.5, Color32::WHITE);
        if let Some(ahead) = pulls.and_then(|direction| self.on_screen(at + 0.01 * direction)) {
            for stroke in [TAPE_EDGE, white] {
                self.painter.arrow(middle, (ahead - middle).normalized() * 26.0, stroke);
            }
        }
        self.painter.circle(middle, if is_active { 11.0 } else { 8.5 }, theme::ACCENT, white);
        if pulls.is_none() {
            self.painter.circle_stroke(middle, 4.0, white);
        }
    }

    pub fn lasso(&self, corners: &[Pos2]) {
        for stroke in [TAPE_EDGE, TAPE] {
            self.painter.add(Shape::closed_line(corners.to_vec(), stroke));
        }
    }

    /// The origin, with the ways up and to the front.
    pub fn axes(&self, length_m: f32) {
        for (direction, name) in [(-Vector3::y(), "Up"), (-Vector3::z(), "Front")] {
            self.line(Point3::origin(), point(direction * length_m), CAMERA);
            self.label(direction * length_m, name);
        }
    }

    pub fn given_path(&self, scan: &ScanState) {
        self.path(&scan.given_path, GIVEN_PATH);
    }

    pub fn scan_from_outside(&self, scan: &ScanState) {
        self.path(&scan.outline.path, PATH);
        self.scan_from_sensor(scan);
        self.frustum(scan);
    }

    /// Leaves out the sensor and its path, which would be in the way of a view through the sensor.
    pub fn scan_from_sensor(&self, scan: &ScanState) {
        self.loops(scan);
        self.landmarks(scan);
        self.next_view(scan);
        if let Some(object) = &scan.object {
            let half = object.size_m * 0.5;
            self.outline(&Extent {
                least: (object.centre - half).cast(),
                most: (object.centre + half).cast(),
            });
        }
    }

    fn path(&self, path: &[[f32; 3]], stroke: Stroke) {
        let thinned = path.iter().step_by(path.len() / PATH_LINES + 1).chain(path.last());
        let points: Vec<_> = thinned.map(|&at| point(at)).collect();
        for pair in points.windows(2) {
            self.line(pair[0], pair[1], stroke);
        }
    }

    fn loops(&self, scan: &ScanState) {
        for ends in &scan.outline.loops {
            let [from, to] = ends.map(point);
            self.line(from, to, LOOP);
            for &end in ends {
                if let Some(at) = self.on_screen(end) {
                    self.painter.circle_stroke(at, 5.0, LOOP);
                }
            }
        }
    }

    fn landmarks(&self, scan: &ScanState) {
        let Some(features) = &scan.features else { return };
        for &landmark in &features.landmarks {
            if let Some(at) = self.on_screen(landmark) {
                self.painter.rect_filled(Rect::from_center_size(at, Vec2::splat(2.0)), 0.0, LANDMARK);
            }
        }
    }

    fn next_view(&self, scan: &ScanState) {
        let Some([camera, target]) = scan.guidance.and_then(|guidance| guidance.next_view) else { return };
        let Some(tail) = self.on_screen(camera) else { return };
        let Some(head) = self.on_screen(target) else { return };
        self.painter.arrow(tail, head - tail, Stroke::new(7.0, self.halo));
        self.painter.arrow(tail, head - tail, Stroke::new(3.5, self.guide.color));
        self.painter.circle(tail, 6.0, self.guide.color, Stroke::new(2.0, self.halo));
    }

    fn frustum(&self, scan: &ScanState) {
        let Some(world_from_camera) = &scan.world_from_camera else { return };
        let Some(frame) = &scan.input else { return };
        let lens = &frame.calibration.depth;
        let [width, height] = frame.depth.size().map(|side| side as f64);
        let corners = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]]
            .map(|[x, y]| world_from_camera * Point3::from(lens.ray(x, y) * FRUSTUM_DEPTH_M));
        for (index, &corner) in corners.iter().enumerate() {
            self.line(world_from_camera * Point3::origin(), corner, CAMERA);
            self.line(corner, corners[(index + 1) % 4], CAMERA);
        }
    }

    fn project(&self, in_view: Point3<f64>) -> Pos2 {
        let [x, y] = self.lens.project(&in_view.coords);
        self.rect.min + vec2(x as f32 + 0.5, y as f32 + 0.5)
    }

    pub fn on_screen(&self, in_world: impl Into<Point3<f32>>) -> Option<Pos2> {
        let in_view = self.view_from_world * point(in_world);
        if in_view.z > NEAR_M { Some(self.project(in_view)) } else { None }
    }

    /// Draws a line between two points of the world.
    fn line(&self, from: Point3<f64>, to: Point3<f64>, stroke: Stroke) {
        let from = self.view_from_world * from;
        let to = self.view_from_world * to;
        if from.z.max(to.z) > NEAR_M {
            self.painter
                .line_segment([self.project(clipped(from, to)), self.project(clipped(to, from))], stroke);
        }
    }
}

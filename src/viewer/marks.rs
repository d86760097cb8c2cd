//! Lines and points drawn over the 3D view: the camera, its path, loops, landmarks, boxes and a measurement.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, Ui, Vec2, vec2};
use nalgebra::{Point3, Vector3};

use crate::geometry::Extent;
use crate::geometry::{Intrinsics, Pose};
use crate::render::Shot;
use crate::session::ScanState;

const PATH: Stroke = Stroke { width: 1.5, color: Color32::from_rgb(255, 170, 60) };
const CAMERA: Stroke = Stroke { width: 2.0, color: Color32::from_rgb(90, 210, 255) };
pub const LOOP: Stroke = Stroke { width: 2.5, color: Color32::from_rgb(255, 90, 220) };
const LANDMARK: Color32 = Color32::from_rgb(255, 245, 90);
const CAMERA_DEPTH_M: f64 = 0.2;
const NEAR_M: f64 = 0.02;
/// The path is thinned to about this many lines.
const PATH_LINES: usize = 2000;

pub struct Marks {
    painter: Painter,
    rect: Rect,
    lens: Intrinsics,
    view_from_world: Pose,
    /// For boxes and measurements, and what sets those off from the model.
    guide: Stroke,
    halo: Color32,
}

fn point(at: impl Into<Point3<f32>>) -> Point3<f64> {
    at.into().cast()
}

impl Marks {
    pub fn new(ui: &Ui, rect: Rect, shot: &Shot) -> Self {
        Self {
            painter: ui.painter_at(rect),
            rect,
            lens: shot
                .camera
                .resized([rect.width(), rect.height()].map(|side| side.round().max(1.0) as usize)),
            view_from_world: shot.world_from_camera.inverse(),
            guide: Stroke::new(1.5, ui.visuals().text_color()),
            halo: ui.visuals().panel_fill,
        }
    }

    /// Where the keyboard picks.
    pub fn crosshair(&self) {
        self.painter.circle(self.rect.center(), 3.0, self.halo, self.guide);
        self.painter.circle_stroke(self.rect.center(), 10.0, self.guide);
    }

    /// Its origin and direction in the world.
    pub fn ray_through(&self, at: Pos2) -> [Vector3<f32>; 2] {
        let (pose, at) = (self.view_from_world.inverse(), at - self.rect.min);
        [
            pose.translation.vector,
            pose * self.lens.ray(f64::from(at.x) - 0.5, f64::from(at.y) - 0.5).normalize(),
        ]
        .map(Vector3::cast)
    }

    fn project(&self, seen: Point3<f64>) -> Pos2 {
        let [x, y] = self.lens.project(&seen.coords);
        self.rect.min + vec2(x as f32 + 0.5, y as f32 + 0.5)
    }

    fn on_screen(&self, at: Point3<f64>) -> Option<Pos2> {
        Some(self.view_from_world * at).filter(|seen| seen.z > NEAR_M).map(|seen| self.project(seen))
    }

    fn line(&self, ends: [Point3<f64>; 2], stroke: Stroke) {
        let [a, b] = ends.map(|end| self.view_from_world * end);
        let clipped = |own: Point3<f64>, other: Point3<f64>| {
            if own.z < NEAR_M { own.lerp(&other, (NEAR_M - own.z) / (other.z - own.z)) } else { own }
        };
        if a.z.max(b.z) > NEAR_M {
            self.painter.line_segment([clipped(a, b), clipped(b, a)].map(|end| self.project(end)), stroke);
        }
    }

    pub fn outline(&self, extent: &Extent) {
        let corners = extent.corners().map(point);
        for (from, axis) in
            (0..24).map(|edge| (edge / 3, 1 << (edge % 3))).filter(|(from, axis)| from & axis == 0)
        {
            self.line([corners[from], corners[from | axis]], self.guide);
        }
    }

    pub fn measurement(&self, picks: &[Vector3<f32>]) {
        picks
            .iter()
            .filter_map(|&pick| self.on_screen(point(pick)))
            .for_each(|at| _ = self.painter.circle(at, 4.0, self.halo, self.guide));
        let &[from, to] = picks else { return };
        self.line([point(from), point(to)], Stroke::new(4.0, self.halo));
        self.line([point(from), point(to)], self.guide);
        if let Some(middle) = self.on_screen(point((from + to) / 2.0)) {
            let text = self.painter.layout_no_wrap(
                format!("{:.3} m", (to - from).norm()),
                FontId::proportional(16.0),
                self.guide.color,
            );
            let place = Align2::CENTER_BOTTOM.anchor_size(middle - vec2(0.0, 8.0), text.size());
            self.painter.rect_filled(place.expand(3.0), 3.0, self.halo);
            self.painter.galley(place.min, text, self.guide.color);
        }
    }

    /// The path and the sensor are left out unless they are seen `from_outside`.
    pub fn scan(&self, scan: &ScanState, from_outside: bool) {
        let path = if from_outside { &scan.outline.path[..] } else { &[] };
        let some: Vec<_> = path
            .iter()
            .step_by(path.len() / PATH_LINES + 1)
            .chain(path.last())
            .map(|&at| point(at))
            .collect();
        some.windows(2).for_each(|pair| self.line([pair[0], pair[1]], PATH));
        for ends in scan.outline.loops.iter().map(|ends| ends.map(point)) {
            self.line(ends, LOOP);
            ends.into_iter()
                .filter_map(|end| self.on_screen(end))
                .for_each(|at| _ = self.painter.circle_stroke(at, 5.0, LOOP));
        }
        for at in
            scan.features.iter().flat_map(|view| &view.landmarks).filter_map(|&at| self.on_screen(point(at)))
        {
            self.painter.rect_filled(Rect::from_center_size(at, Vec2::splat(2.0)), 0.0, LANDMARK);
        }
        let next_view = scan.guidance.and_then(|guidance| guidance.next_view);
        if let Some([Some(tail), Some(head)]) =
            next_view.map(|ends| ends.map(|end| self.on_screen(point(end))))
        {
            self.painter.arrow(tail, head - tail, Stroke::new(7.0, self.halo));
            self.painter.arrow(tail, head - tail, Stroke::new(3.5, self.guide.color));
            self.painter.circle(tail, 6.0, self.guide.color, Stroke::new(2.0, self.halo));
        }
        if let Some(object) = &scan.object {
            let [least, most] = [-0.5, 0.5].map(|side| (object.centre + object.size_m * side).cast());
            self.outline(&Extent { least, most });
        }

        let (Some(pose), Some(frame), true) = (&scan.world_from_camera, &scan.input, from_outside) else {
            return;
        };
        let (camera, [width, height]) =
            (&frame.calibration.depth, frame.depth.size().map(|side| side as f64));
        let corners = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
        let corners = corners.map(|[x, y]| pose * Point3::from(camera.ray(x, y) * CAMERA_DEPTH_M));
        for (index, &corner) in corners.iter().enumerate() {
            self.line([pose * Point3::origin(), corner], CAMERA);
            self.line([corner, corners[(index + 1) % 4]], CAMERA);
        }
    }
}

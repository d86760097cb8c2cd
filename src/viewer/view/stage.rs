//! The middle of the window: the model, or a camera's preview, with all that is drawn over it.

use egui::{CursorIcon, Id, Rect, Response, RichText, Role, Sense, StrokeKind, Ui, WidgetInfo};

use super::advice::Advice;
use super::canvas::Graphics;
use super::cards;
use super::frame_images::FrameImages;
use super::marks::Marks;
use super::model::{ModelView, Painted};
use super::steering::steer;
use super::way_back::WayBack;
use crate::geometry::Extent;
use crate::model::evidence::Cell;
use crate::progress::Progress;
use crate::render::Look;
use crate::session::{Command, Playback, ScanState, Snapshot};
use crate::viewer::actions::Requests;
use crate::viewer::choices::{Form, Step, Viewpoint};
use crate::viewer::theme;

/// What the window shows in one frame, and how.
pub struct Scene<'a> {
    pub snapshot: &'a Snapshot,
    pub graphics: &'a Graphics,
    pub step: Step,
    pub form: Form,
    pub look: Look,
    pub shows_given_path: bool,
    /// The long work that is under way, if there is any.
    pub progress: Option<&'a Progress>,
}

/// The finishing tools that show in the 3D view.
pub struct Tools {
    pub crop: Option<Extent>,
    pub is_measuring: bool,
}

#[derive(Default)]
pub struct Stage {
    pub view: ModelView,
    advice: Advice,
    way_back: WayBack,
}

impl Stage {
    pub fn id() -> Id {
        Id::unique("stage")
    }

    /// Until a camera's scan starts, `preview` shows its images in place of the model.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        tools: &Tools,
        preview: &mut FrameImages,
        requests: &mut Requests,
    ) {
        let snapshot = scene.snapshot;
        let rect = ui.available_rect_before_wrap();
        if let Some(progress) = scene.progress {
            cards::progress(ui, rect, progress);
        }
        if is_camera_preview(snapshot) {
            // Two 4:3 images side by side are 3/8 as high as they are wide.
            ui.add_space((rect.height() - 0.375 * rect.width()).max(0.0) / 2.0);
            if let Some(frame) = &snapshot.scan.input {
                preview.show_both(ui, frame, None);
            }
        } else {
            self.model(ui, rect, scene, tools, requests);
            cards::view_buttons(ui, rect, &mut requests.actions);
            cards::grid_scale(ui, rect, &self.view.rig);
        }
        if let Some(advice) = self.advice.update(ui, snapshot) {
            cards::banner(ui, rect, RichText::new(advice).size(22.0).color(ui.visuals().warn_fg_color));
        } else if scene.step == Step::Scan
            && let Some(prompt) = prompt(snapshot)
        {
            cards::banner(ui, rect, RichText::new(prompt).size(15.0));
        }
        self.way_back.show(ui, rect, &snapshot.scan);
    }

    fn model(&mut self, ui: &Ui, rect: Rect, scene: &Scene, tools: &Tools, requests: &mut Requests) {
        let scan = &scene.snapshot.scan;
        let response = ui.interact(rect, Self::id(), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Model view"));
        steer(ui, &response, &mut self.view.rig);
        if response.double_clicked() && !tools.is_measuring {
            self.view.rig.fit();
        }

        let Painted { marks, wanted_raycast } =
            self.view.paint(ui, rect, scene.graphics, scan, scene.form, scene.look);
        requests.shown.surface = true;
        if wanted_raycast.is_some() {
            requests.shown.raycast = wanted_raycast;
        }
        if scene.step == Step::Scan && !scan.is_preview {
            match self.view.rig.viewpoint {
                Viewpoint::FirstPerson => marks.scan_from_sensor(scan),
                Viewpoint::Orbit | Viewpoint::Follow => {
                    if scene.shows_given_path {
                        marks.given_path(scan);
                    }
                    marks.scan_from_outside(scan);
                }
            }
        }
        if scene.look.overlay_opacity > 0.0
            && !response.dragged()
            && let Some(at) = response.hover_pos()
        {
            requests.shown.pointer = Some(marks.ray_through(at));
            if let Some(cell) = &scan.pointed {
                response.clone().on_hover_text_at_pointer(describe(cell));
            }
        }
        if scene.step != Step::Scan
            && let Some(crop) = &tools.crop
        {
            marks.outline(crop);
        }
        if tools.is_measuring {
            measure(&response, &marks, scan, &mut requests.commands);
        }
        if response.has_focus() {
            ui.painter().rect_stroke(rect, 0.0, (2.0, theme::ACCENT), StrokeKind::Inside);
        }
    }
}

fn is_camera_preview(snapshot: &Snapshot) -> bool {
    snapshot.camera.is_some() && snapshot.scan.frames == 0
}

/// Says what comes next, while nothing is being scanned.
fn prompt(snapshot: &Snapshot) -> Option<&'static str> {
    match snapshot.playback {
        Playback::Paused if is_camera_preview(snapshot) => Some("Aim the camera, then press Start"),
        Playback::Finished if snapshot.scan.frames > 0 => {
            Some("The scan is complete. Go on to Finish, or to Export")
        }
        Playback::Opening => Some("Starting…"),
        _ => None,
    }
}

/// Draws the measurement so far, and picks a point where the user clicks. The keyboard picks in the middle.
fn measure(view: &Response, marks: &Marks, scan: &ScanState, commands: &mut Vec<Command>) {
    marks.measurement(&scan.picks);
    if view.has_focus() {
        marks.crosshair();
    }
    view.clone().on_hover_cursor(CursorIcon::Crosshair);
    if view.clicked() {
        let at = view.interact_pointer_pos().unwrap_or(view.rect.center());
        commands.push(Command::Pick(marks.ray_through(at)));
    }
}

/// The tooltip for the evidence cell under the pointer.
fn describe(cell: &Cell) -> String {
    let Cell { rays, length_m, intensity, visibility, pre, post, surprise, .. } = cell;
    let [theta, phi] = cell.view_direction();
    let spread = cell.spread();
    let occupancy = cell.occupancy();
    format!(
        "{rays} rays, {length_m:.2} m in all\n\
         Mean intensity {intensity:.2}\n\
         Visibility {visibility:.2}, pre {pre:.2}, post {post:.2}\n\
         Theta {theta:.0}°, phi {phi:.0}°, spread {spread:.0}°\n\
         Occupancy {occupancy:.3}\n\
         Surprise {surprise:.1} bits"
    )
}

//! The middle of the window: the model, or a camera's preview, with all that is drawn over it.

use egui::{Id, Rect, RichText, Role, Sense, StrokeKind, Ui, WidgetInfo};

use super::advice::Advice;
use super::bench::Bench;
use super::canvas::Graphics;
use super::cards;
use super::frame_images::FrameImages;
use super::model::{ModelView, Painted};
use super::plan::PlanView;
use super::steering::steer;
use super::tools::{Tool, Tools};
use super::way_back::WayBack;
use crate::geometry::Units;
use crate::model::evidence::Cell;
use crate::progress::Progress;
use crate::render::Look;
use crate::session::{Playback, Snapshot};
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
    pub shows_plan: bool,
    pub units: Units,
    /// The long work that is under way, if there is any.
    pub progress: Option<&'a Progress>,
}

#[derive(Default)]
pub struct Stage {
    pub view: ModelView,
    pub plan: PlanView,
    tools: Tools,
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
        tool: Option<Tool>,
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
        } else if scene.shows_plan {
            let plan_tool = if let Some(Tool::Plan(tool)) = tool { Some(tool) } else { None };
            self.plan.show(ui, rect, &snapshot.scan, scene.units, plan_tool, requests);
            if scene.step != Step::Scan
                || snapshot.playback != Playback::Playing
                || snapshot.scan.plan.as_deref().is_none_or(Result::is_err)
            {
                return;
            }
        } else {
            self.model(ui, rect, scene, tool, requests);
            cards::view_buttons(ui, rect, &mut requests.actions);
            cards::grid_scale(ui, rect, &self.view.rig, scene.units);
        }
        if scene.step != Step::Scan {
            if let Some(tool) = tool {
                cards::banner(ui, rect, RichText::new(tool.instruction()).size(15.0));
            }
            return;
        }
        if let Some(advice) = self.advice.update(ui, snapshot) {
            cards::banner(
                ui,
                rect,
                RichText::new(advice.text()).size(22.0).color(ui.visuals().warn_fg_color),
            );
        } else if snapshot.playback == Playback::Finished && snapshot.scan.frames > 0 {
            cards::next_step(ui, rect, &mut requests.actions);
        } else if let Some(prompt) = prompt(snapshot) {
            cards::banner(ui, rect, RichText::new(prompt).size(15.0));
        }
        self.way_back.show(ui, rect, &snapshot.scan);
    }

    fn model(&mut self, ui: &Ui, rect: Rect, scene: &Scene, tool: Option<Tool>, requests: &mut Requests) {
        let scan = &scene.snapshot.scan;
        let response = ui.interact(rect, Self::id(), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Model view"));
        steer(ui, &response, &mut self.view.rig, matches!(tool, Some(Tool::Lasso { .. })));
        if tool.is_some() {
            // A view that followed every cut would move the model from under the pointer.
            self.view.rig.is_steered = true;
        }
        if response.double_clicked() && tool.is_none() {
            self.view.rig.fit();
        }

        let Painted { marks, wanted_raycast } =
            self.view.paint(ui, rect, scene.graphics, scan, scene.form, scene.look);
        requests.shown.surface = true;
        if wanted_raycast.is_some() {
            requests.shown.raycast = wanted_raycast;
        }
        if scene.step == Step::Scan && !scan.is_preview() {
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
        if scene.step != Step::Scan {
            if scan.editing.choices.finishing.placing != Default::default() {
                marks.axes(0.3 * self.view.rig.ground.radius_m as f32);
            }
            let marks = &marks.in_frame(&scan.placed_from_scan());
            let bench =
                Bench { view: &response, marks, scan, sample: self.view.sample(), units: scene.units };
            self.tools.work(ui, tool, &bench, requests);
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
        Playback::Paused if snapshot.camera.is_some() => Some("Press Start to scan more, or go on to Finish"),
        Playback::Opening => Some("Starting…"),
        _ => None,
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

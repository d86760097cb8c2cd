//! Choosing what to scan: a camera, a file or a demo scene.

use std::path::{Path, PathBuf};

use crossbeam_channel::{Receiver, bounded};
use egui::{
    Align2, Button, Color32, Context, Frame, Id, Key, Modal, RichText, ScrollArea, Stroke, TextEdit, Ui, vec2,
};

use super::outcome::Outcome;
use crate::session::ScanState;
use crate::source::{demo, live};
use crate::threads::guarded;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::panels::sentence;
use crate::viewer::theme;

enum Cameras {
    Searching(Receiver<Cameras>),
    Found(Vec<live::Attached>),
    Missing { reason: String },
}

impl Cameras {
    /// The search can take seconds, so it has its own thread, and nothing waits for it.
    fn start_search(context: &Context) -> Self {
        let (sender, receiver) = bounded(1);
        let context = context.clone();
        let started = std::thread::Builder::new().spawn(move || {
            let _ = sender.send(Self::search());
            context.request_repaint();
        });
        match started {
            Ok(_) => Self::Searching(receiver),
            Err(error) => Self::Missing { reason: error.to_string() },
        }
    }

    fn search() -> Self {
        let search = || {
            let driver = live::driver()?;
            let cameras = driver.attached();
            Ok(if cameras.is_empty() {
                Self::Missing { reason: driver.why_none() }
            } else {
                Self::Found(cameras)
            })
        };
        guarded("camera search", search).unwrap_or_else(|error| Self::Missing { reason: error.to_string() })
    }
}

pub struct Chooser {
    cameras: Cameras,
    opens_first_camera: bool,
    /// This is what has been typed as a bridge's address.
    address: String,
}

impl Chooser {
    pub fn new(context: &Context) -> Self {
        Self { cameras: Cameras::start_search(context), opens_first_camera: false, address: String::new() }
    }

    pub fn opening_first_camera(self) -> Self {
        Self { opens_first_camera: true, ..self }
    }

    /// Takes the search's result, if it has just come. Returns the camera to open without asking, if there is one.
    pub fn poll_search(&mut self) -> Option<PathBuf> {
        let Cameras::Searching(result) = &self.cameras else { return None };
        self.cameras = result.try_recv().ok()?;
        match &self.cameras {
            Cameras::Found(cameras) if self.opens_first_camera => cameras.first().map(source_name),
            _ => None,
        }
    }

    pub fn show(&mut self, ui: &Ui, scan: &ScanState, recent: &[PathBuf], actions: &mut Actions) -> Outcome {
        let id = Id::unique("chooser");
        let height = ui.ctx().content_rect().height() - 190.0;
        // The chooser keeps to the side, so that the model grows in plain view.
        let area = Modal::default_area(id).anchor(Align2::RIGHT_TOP, vec2(-8.0, 48.0));
        let modal = Modal::new(id).area(area).backdrop_color(Color32::from_black_alpha(16));
        let mut chosen = None;
        let modal = modal.show(ui.ctx(), |ui| {
            ui.set_width(330.0);
            ui.heading("What would you like to scan?");
            ScrollArea::vertical().min_scrolled_height(height).max_height(height).show(ui, |ui| {
                chosen = self.sources(ui, scan, recent, actions);
            });
            ui.button("Close").on_hover_text("Carry on with what is on screen (Esc)").clicked()
        });
        match chosen {
            Some(name) => Outcome::Chosen(name),
            None if modal.inner || modal.should_close() => Outcome::Cancelled,
            None => Outcome::Undecided,
        }
    }

    /// Lists every source, and returns the one that was clicked.
    fn sources(
        &mut self,
        ui: &mut Ui,
        scan: &ScanState,
        recent: &[PathBuf],
        actions: &mut Actions,
    ) -> Option<PathBuf> {
        if scan.is_unsaved {
            let warning = "This scan is not saved. Undo brings it back, until you replace another.";
            ui.colored_label(ui.visuals().warn_fg_color, warning);
        }
        ui.spacing_mut().item_spacing.y = 3.0;

        heading(ui, "Cameras");
        let mut chosen = self.cameras(ui).or(self.bridge(ui));

        heading(ui, "Recordings and saved scans");
        drop_zone(ui, actions);
        for path in recent {
            let folder = path.parent().map(last_name).unwrap_or_default();
            if entry(ui, &last_name(path), &folder) {
                chosen = Some(path.clone());
            }
        }

        heading(ui, "Demo scenes");
        for (name, about) in demo::SCENES {
            if entry(ui, name, about) {
                chosen = Some(format!("demo:{name}").into());
            }
        }
        chosen
    }

    fn bridge(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let row = ui.horizontal(|ui| {
            let field = TextEdit::singleline(&mut self.address)
                .hint_text("ws://robot.local:8765")
                .desired_width(240.0);
            let field = ui
                .add(field)
                .accessible_name("Address of a bridge")
                .on_hover_text("A ROS camera behind a Foxglove bridge");
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let is_clicked =
                ui.add_enabled(!self.address.trim().is_empty(), Button::new("Connect")).clicked();
            is_entered || is_clicked
        });
        let address = self.address.trim();
        if !row.inner || address.is_empty() {
            return None;
        }
        Some(if address.contains("://") { address.into() } else { format!("ws://{address}").into() })
    }

    fn cameras(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let mut chosen = None;
        match &self.cameras {
            Cameras::Searching(_) => {
                ui.weak("Looking…");
            }
            Cameras::Found(cameras) => {
                for camera in cameras {
                    if entry(ui, &camera.name, &camera.serial) {
                        chosen = Some(source_name(camera));
                    }
                }
            }
            Cameras::Missing { reason } => {
                ui.weak(sentence(reason));
                if ui.button("Look again").clicked() {
                    self.cameras = Cameras::start_search(ui.ctx());
                }
            }
        }
        chosen
    }
}

fn source_name(camera: &live::Attached) -> PathBuf {
    format!("camera:{}", camera.serial).into()
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(text).size(15.0).strong());
}

/// Returns whether it was clicked.
fn entry(ui: &mut Ui, name: &str, about: &str) -> bool {
    let button = Button::new(name)
        .right_text(RichText::new(about).weak())
        .truncate()
        .min_size(vec2(ui.available_width(), 25.0));
    ui.add(button).accessible_name(name).clicked()
}

fn drop_zone(ui: &mut Ui, actions: &mut Actions) {
    let is_hovered = ui.input(|input| !input.raw.hovered_files.is_empty());
    let edge = if is_hovered { Stroke::new(2.0, theme::ACCENT) } else { ui.visuals().window_stroke };
    Frame::group(ui.style()).stroke(edge).inner_margin(10.0).show(ui, |ui| {
        ui.vertical_centered(|ui| ui.weak("Drop a file or a folder here, or"));
        ui.columns_const(|[left, right]| {
            left.vertical_centered_justified(|ui| actions.button(ui, Action::Open));
            right.vertical_centered_justified(|ui| actions.button(ui, Action::OpenFolder));
        });
    });
}

//! Choosing what to scan: a camera, a file or a demo scene.

use std::path::PathBuf;

use crossbeam_channel::{Receiver, bounded};
use egui::{Button, Color32, Context, Id, Modal, RichText, ScrollArea, Ui, vec2};

use super::actions::{Action, Actions};
use crate::source::{demo, live};
use crate::threads::guarded;

/// The cameras, or why there are none.
type Found = Result<Vec<live::Attached>, String>;

pub struct Chooser {
    search: Receiver<Found>,
    cameras: Option<Found>,
}

pub enum Choice {
    Undecided,
    Closed,
    Source(PathBuf),
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(text).size(15.0).strong());
}

fn entry(ui: &mut Ui, name: &str, about: &str) -> bool {
    let button = Button::new(name)
        .right_text(RichText::new(about).weak())
        .truncate()
        .min_size(vec2(ui.available_width(), 25.0));
    ui.add(button).accessible_name(name).clicked()
}

impl Chooser {
    /// The search for cameras can take seconds, and nothing waits for it.
    pub fn new(context: &Context) -> Self {
        let ((sender, search), context) = (bounded(1), context.clone());
        let find = move || {
            let found = guarded("camera search", || Ok(live::driver()?.attached()))
                .map_err(|error| error.to_string());
            let _ = sender
                .send(found.and_then(|all| if all.is_empty() { Err(live::why_none()) } else { Ok(all) }));
            context.request_repaint();
        };
        Self {
            search,
            cameras: std::thread::Builder::new().spawn(find).err().map(|error| Err(error.to_string())),
        }
    }

    /// The first camera, at the moment that the search finds one.
    pub fn newly_found(&mut self) -> Option<PathBuf> {
        let first = self.cameras.insert(self.search.try_recv().ok()?).as_ref().ok()?.first()?;
        Some(format!("camera:{}", first.serial).into())
    }

    pub fn show(&mut self, ui: &Ui, recent: &[PathBuf], is_unsaved: bool, actions: &mut Actions) -> Choice {
        let mut chosen = None;
        // At the side, so that the model grows in plain view.
        let (id, height) = (Id::unique("chooser"), ui.ctx().content_rect().height() - 190.0);
        let area = Modal::default_area(id).anchor(egui::Align2::RIGHT_TOP, vec2(-8.0, 48.0));
        let modal =
            Modal::new(id).area(area).backdrop_color(Color32::from_black_alpha(16)).show(ui.ctx(), |ui| {
                ui.set_width(330.0);
                ui.heading("What would you like to scan?");
                ScrollArea::vertical().min_scrolled_height(height).max_height(height).show(ui, |ui| {
                    if is_unsaved {
                        ui.colored_label(
                            ui.visuals().warn_fg_color,
                            "This scan is not saved. Undo brings it back, until you replace another.",
                        );
                    }
                    ui.spacing_mut().item_spacing.y = 3.0;
                    chosen = self.cameras(ui).or(files(ui, recent, actions));
                    heading(ui, "Demo scenes");
                    for (name, about) in demo::SCENES {
                        chosen =
                            entry(ui, name, about).then(|| format!("demo:{name}").into()).or(chosen.take());
                    }
                });
                ui.button("Close").on_hover_text("Carry on with what is on screen (Esc)").clicked()
            });
        chosen.map_or(
            if modal.inner || modal.should_close() { Choice::Closed } else { Choice::Undecided },
            Choice::Source,
        )
    }

    fn cameras(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        heading(ui, "Cameras");
        match &self.cameras {
            None => _ = ui.weak("Looking…"),
            Some(Ok(all)) => {
                return all
                    .iter()
                    .filter(|one| entry(ui, &one.name, &one.serial))
                    .last()
                    .map(|one| format!("camera:{}", one.serial).into());
            }
            Some(Err(why)) => {
                ui.weak(super::messages::sentence(why));
                if ui.button("Look again").clicked() {
                    *self = Self::new(ui.ctx());
                }
            }
        }
        None
    }
}

fn files(ui: &mut Ui, recent: &[PathBuf], actions: &mut Actions) -> Option<PathBuf> {
    heading(ui, "Recordings and saved scans");
    let edge = if ui.input(|input| input.raw.hovered_files.is_empty()) {
        ui.visuals().window_stroke
    } else {
        (2.0, super::theme::ACCENT).into()
    };
    egui::Frame::group(ui.style()).stroke(edge).inner_margin(10.0).show(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.weak("Drop a file or a folder here, or");
            actions.button(ui, Action::Open);
        });
    });
    let name = |path: Option<&std::path::Path>| {
        path.and_then(|path| path.file_name()).unwrap_or_default().to_string_lossy().into_owned()
    };
    recent.iter().filter(|path| entry(ui, &name(Some(path)), &name(path.parent()))).last().cloned()
}

//! The links and the copies that the stand holds, the newest first, each with Delete.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Button, Image, ScrollArea, TextureHandle, Ui, Vec2};

use crate::config::KioskSettings;
use crate::stand::kept::{self, Visitor};
use crate::stand::links::{Download, Link, Links, now_s};
use crate::stand::texts::Texts;
use crate::viewer::kiosk::paint::{self, WARNING};
use crate::viewer::view::colour_texture;
use crate::{Result, images};

/// The folders are read again after this long, since links expire and visitors delete them.
const STALE_S: f64 = 2.0;
const DELETING_A_FRAME: Duration = Duration::from_millis(500);
const THUMBNAIL_SIDE: usize = 120;

enum Model {
    Link(Link),
    Copy(Visitor),
}

impl Model {
    /// A file that is this model's alone. A link's is its picture.
    fn path(&self) -> PathBuf {
        match self {
            Self::Link(link) => link.path_of(Download::Picture),
            Self::Copy(visitor) => visitor.path.clone(),
        }
    }

    fn delete(&self, links: &Links) -> Result<()> {
        match self {
            Self::Link(link) => links.delete(link),
            Self::Copy(visitor) => visitor.delete(),
        }
    }
}

#[derive(Default)]
pub struct Models {
    /// The room on the disk that new models go to.
    pub free_bytes: Option<u64>,
    all: Vec<Model>,
    /// These are still to be deleted.
    doomed: Vec<Model>,
    read_s: Option<f64>,
    thumbnails: HashMap<PathBuf, Option<TextureHandle>>,
    /// The Delete that was clicked once, and waits for a second click. An empty path stands for all.
    armed: Option<PathBuf>,
    trouble: Option<String>,
}

impl Models {
    pub fn show(&mut self, ui: &mut Ui, settings: &KioskSettings, texts: &Texts) {
        let words = &texts.operator;
        let links = Links::of(settings);
        let clock_s = ui.input(|input| input.time);
        if !self.is_deleting() && self.read_s.is_none_or(|read_s| clock_s - read_s > STALE_S) {
            self.read(&links, Path::new(&settings.keep_folder));
            self.read_s = Some(clock_s);
        }
        let mut doomed = 0..0;
        ui.horizontal(|ui| {
            ui.heading(format!("{} ({})", words.models, self.all.len() + self.doomed.len()));
            if !self.all.is_empty() && self.is_confirmed(ui, PathBuf::new(), &words.delete_all, texts) {
                doomed = 0..self.all.len();
            }
        });
        if let Some(trouble) = &self.trouble {
            ui.colored_label(WARNING, trouble);
        }
        let height = 9.0 * paint::unit(ui);
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, height, self.all.len(), |ui, rows| {
            for index in rows {
                ui.horizontal(|ui| {
                    ui.set_height(height);
                    if self.row(ui, index, height, texts) {
                        doomed = index..index + 1;
                    }
                });
            }
        });
        self.doomed.extend(self.all.drain(doomed));
        self.delete_some(&links);
    }

    /// A day's models take seconds to delete, so they go over several frames.
    fn delete_some(&mut self, links: &Links) {
        let started = Instant::now();
        // Copies go first, since deleting a link takes its copy with it.
        while started.elapsed() < DELETING_A_FRAME
            && let Some(model) = self.doomed.pop()
        {
            if let Err(error) = model.delete(links) {
                self.trouble = Some(error.to_string());
            }
            self.read_s = None;
        }
    }

    pub fn is_deleting(&self) -> bool {
        !self.doomed.is_empty()
    }

    fn read(&mut self, links: &Links, keep_folder: &Path) {
        self.all = links.all().into_iter().rev().map(Model::Link).collect();
        self.all.extend(kept::visitors(keep_folder).into_iter().rev().map(Model::Copy));
        let free_in = |folder: &Path| folder.ancestors().find_map(|there| fs4::available_space(there).ok());
        self.free_bytes = [&links.folder, keep_folder].into_iter().filter_map(free_in).min();
    }

    /// Returns whether the model is to be deleted.
    fn row(&mut self, ui: &mut Ui, index: usize, height: f32, texts: &Texts) -> bool {
        let path = self.all[index].path();
        let (place, _) = ui.allocate_exact_size(Vec2::splat(height), egui::Sense::hover());
        let name = match &self.all[index] {
            Model::Link(link) => {
                if let Some(texture) =
                    self.thumbnails.entry(path.clone()).or_insert_with(|| thumbnail(ui, &path))
                {
                    Image::new(&*texture).paint_at(ui, place);
                }
                texts.with_time(&texts.operator.link_age, now_s() - link.record.made_s)
            }
            Model::Copy(_) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        };
        let is_doomed = self.is_confirmed(ui, path, &texts.operator.delete, texts);
        ui.label(name);
        is_doomed
    }

    /// A button that asks once more. Returns true at the second click.
    fn is_confirmed(&mut self, ui: &mut Ui, what: PathBuf, label: &str, texts: &Texts) -> bool {
        let is_asking = self.armed.as_ref() == Some(&what);
        let is_clicked = ui
            .add(
                Button::new(if is_asking { &texts.operator.confirm_delete } else { label })
                    .selected(is_asking),
            )
            .clicked();
        if is_clicked {
            self.armed = if is_asking { None } else { Some(what) };
        }
        is_clicked && is_asking
    }
}

fn thumbnail(ui: &Ui, picture: &Path) -> Option<TextureHandle> {
    let image = images::read(picture, images::decode_colour).ok()?;
    Some(colour_texture(ui, &image.shrunk((image.size[0].min(image.size[1]) / THUMBNAIL_SIDE).max(1))))
}

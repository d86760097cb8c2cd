//! Saving a screenshot or a turntable, off the window's thread.

use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};
use egui::Context;

use crate::geometry::Image;
use crate::progress::Progress;
use crate::render::{Film, Renderer};
use crate::threads::Worker;
use crate::{Error, Result, files, images};

/// Frames to wait, so that the dialog is not in the picture.
const SCREENSHOT_DELAY: usize = 3;

pub struct Pictures {
    outcomes: (Sender<Result<String>>, Receiver<Result<String>>),
    screenshot: Option<(PathBuf, usize)>,
    filming: Option<(Arc<Progress>, Worker)>,
}

impl Default for Pictures {
    fn default() -> Self {
        Self { outcomes: bounded(8), screenshot: None, filming: None }
    }
}

impl Drop for Pictures {
    fn drop(&mut self) {
        self.progress().iter().for_each(|progress| progress.cancel());
    }
}

fn saved(path: PathBuf) -> String {
    format!("Saved {}", files::in_full(&path).display())
}

impl Pictures {
    pub fn progress(&self) -> Option<&Arc<Progress>> {
        self.filming.as_ref().map(|(progress, _)| progress)
    }

    pub fn screenshot(&mut self, path: PathBuf) {
        self.screenshot = Some((path, SCREENSHOT_DELAY));
    }

    pub fn turntable(&mut self, film: Film, renderer: Renderer, path: PathBuf) {
        let (progress, sender) = (Progress::new("Drawing the turntable…"), self.outcomes.0.clone());
        let watched = progress.clone();
        match Worker::spawn("turntable", move || {
            _ = sender.try_send(watched.watch(|| film.write(&renderer, &path)).map(|_| saved(path)))
        }) {
            Ok(worker) => self.filming = Some((progress, worker)),
            Err(error) => _ = self.outcomes.0.try_send(Err(error)),
        }
    }

    /// Returns how a piece of work went, once it is done.
    pub fn poll(&mut self, context: &Context) -> Option<Result<String>> {
        self.filming.take_if(|(_, worker)| worker.is_finished());
        if let Some((path, _)) = self.screenshot.take_if(|(_, frames)| *frames == 0) {
            let (sender, wake) = (self.outcomes.0.clone(), context.clone());
            context.request_screenshot(move |shot| {
                let image = Image {
                    size: shot.resolution(),
                    pixels: shot.pixels().iter().map(|pixel| [pixel.r(), pixel.g(), pixel.b()]).collect(),
                };
                let _ = sender.try_send(write_png(&image, path));
                wake.request_repaint();
            });
            context.request_repaint_after_secs(0.2);
        } else if let Some((_, frames)) = &mut self.screenshot {
            *frames -= 1;
            context.request_repaint();
        }
        self.outcomes.1.try_recv().ok()
    }
}

fn write_png(image: &Image<[u8; 3]>, path: PathBuf) -> Result<String> {
    if !matches!(Film::is_animation(&path), Ok(false)) {
        return Err(Error::input(path, "a screenshot is a PNG image. End its name in .png"));
    }
    files::prepare_folder(files::folder_of(&path))?;
    files::write_atomically(&path, |out| images::encode_png(image, out)).map(|()| saved(path))
}

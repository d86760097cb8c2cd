//! Saving a screenshot or a turntable, off the window's thread.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};
use egui::Context;

use crate::geometry::Image;
use crate::progress::Progress;
use crate::render::{Film, Renderer};
use crate::threads::Worker;
use crate::{Error, Result, files, images};

/// A screenshot waits for this many frames, so that the dialog is not in the picture.
const SCREENSHOT_DELAY: usize = 3;

struct Screenshot {
    path: PathBuf,
    frames_to_wait: usize,
}

struct Filming {
    progress: Arc<Progress>,
    worker: Worker,
}

pub struct Pictures {
    /// Each piece of work sends its message for the user here when it ends.
    sender: Sender<Result<String>>,
    outcomes: Receiver<Result<String>>,
    screenshot: Option<Screenshot>,
    filming: Option<Filming>,
}

impl Default for Pictures {
    fn default() -> Self {
        let (sender, outcomes) = bounded(8);
        Self { sender, outcomes, screenshot: None, filming: None }
    }
}

impl Drop for Pictures {
    fn drop(&mut self) {
        if let Some(progress) = self.progress() {
            progress.cancel();
        }
    }
}

impl Pictures {
    /// The progress of the turntable, while one is being drawn.
    pub fn progress(&self) -> Option<&Arc<Progress>> {
        self.filming.as_ref().map(|filming| &filming.progress)
    }

    pub fn screenshot(&mut self, path: PathBuf) {
        self.screenshot = Some(Screenshot { path, frames_to_wait: SCREENSHOT_DELAY });
    }

    pub fn turntable(&mut self, film: Film, renderer: Renderer, path: PathBuf) {
        let progress = Progress::new("Drawing the turntable…");
        let watched = progress.clone();
        let sender = self.sender.clone();
        let work = move || {
            let _ = sender.try_send(watched.watch(|| write_turntable(&film, &renderer, &path)));
        };
        match Worker::spawn("turntable", work) {
            Ok(worker) => self.filming = Some(Filming { progress, worker }),
            Err(error) => {
                let _ = self.sender.try_send(Err(error));
            }
        }
    }

    /// Call this once a frame. It returns how a piece of work went, once that is done.
    pub fn poll(&mut self, context: &Context) -> Option<Result<String>> {
        if self.filming.as_ref().is_some_and(|filming| filming.worker.is_finished()) {
            self.filming = None;
        }
        if let Some(Screenshot { path, frames_to_wait }) = self.screenshot.take() {
            if frames_to_wait == 0 {
                self.request_screenshot(context, path);
            } else {
                self.screenshot = Some(Screenshot { path, frames_to_wait: frames_to_wait - 1 });
                context.request_repaint();
            }
        }
        self.outcomes.try_recv().ok()
    }

    fn request_screenshot(&self, context: &Context, path: PathBuf) {
        let sender = self.sender.clone();
        let window = context.clone();
        context.request_screenshot(move |shot| {
            let pixels = shot.pixels().iter().map(|pixel| [pixel.r(), pixel.g(), pixel.b()]).collect();
            let _ = sender.try_send(write_png(&Image { size: shot.resolution(), pixels }, &path));
            window.request_repaint();
        });
        context.request_repaint_after_secs(0.2);
    }
}

fn write_turntable(film: &Film, renderer: &Renderer, path: &Path) -> Result<String> {
    film.write(renderer, path)?;
    Ok(saved_message(path))
}

fn write_png(image: &Image<[u8; 3]>, path: &Path) -> Result<String> {
    if !matches!(Film::is_animation(path), Ok(false)) {
        return Err(Error::input(path, "a screenshot is a PNG image. End its name in .png"));
    }
    crate::outputs::refuse_input(path)?;
    files::prepare_folder(files::folder_of(path))?;
    files::write_atomically(path, |out| images::encode_png(image, out))?;
    Ok(saved_message(path))
}

fn saved_message(path: &Path) -> String {
    format!("Saved {}", files::in_full(path).display())
}

//! A model as a picture, or as an animation that goes once round it.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::look::Look;
use super::model::Model;
use super::orbit::{Ground, Orbit};
use super::picture::Picture;
use super::renderer::Renderer;
use super::shot::Shot;
use crate::geometry::Image;
use crate::model::volume::Part;
use crate::{Error, Result, files, images, outputs, progress};

/// A turn takes 6 s. A GIF counts time in hundredths of a second.
const TURN_HUNDREDTHS: usize = 600;
const FRAMES: usize = 120;
/// Each frame's palette is learnt from one pixel in this many.
const PALETTE_STEP: i32 = 10;

pub struct Film {
    pub parts: Arc<Vec<Arc<Part>>>,
    pub size: [usize; 2],
    pub orbit: Orbit,
    pub ground: Ground,
    pub look: Look,
}

impl Film {
    /// Whether `path` asks for an animation rather than a picture.
    pub fn is_animation(path: &Path) -> Result<bool> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "png" => Ok(false),
            "gif" => Ok(true),
            _ => Err(Error::Setting(format!(
                "{}: name a .png file for a picture, or a .gif for a turntable",
                path.display()
            ))),
        }
    }

    /// Writes the picture or the animation that `path` asks for. Returns the median time to draw a frame and
    /// read it back.
    pub fn write(&self, renderer: &Renderer, path: &Path) -> Result<Duration> {
        let max_side = renderer.max_side();
        if self.size.iter().any(|&side| side > max_side) {
            return Err(Error::Device(format!("the graphics device draws at most {max_side} pixels a side")));
        }
        let is_animation = Self::is_animation(path)?;
        outputs::refuse_input(path)?;
        if self.parts.is_empty() && outputs::holds_anything(path) {
            return Err(outputs::would_be_emptied(path));
        }
        let mut turntable = Turntable::new(self, renderer);
        files::prepare_folder(files::folder_of(path))?;
        files::write_atomically(path, |out| {
            if is_animation { turntable.encode_gif(FRAMES, out) } else { turntable.encode_png(out) }
        })?;
        Ok(turntable.median_frame_time())
    }

    /// The picture as a PNG file or, with a number of `frames`, the animation as a GIF file.
    pub fn encode(&self, renderer: &Renderer, frames: Option<usize>) -> Result<Vec<u8>> {
        let mut turntable = Turntable::new(self, renderer);
        let mut bytes = Vec::new();
        let outcome = match frames {
            Some(frames) => turntable.encode_gif(frames, &mut bytes),
            None => turntable.encode_png(&mut bytes),
        };
        outcome.map_err(|error| Error::Device(error.to_string()))?;
        Ok(bytes)
    }

    /// The view after this `share` of the turn.
    fn shot(&self, share: f64) -> Shot {
        let yaw = self.orbit.yaw + std::f64::consts::TAU * share;
        let eye = Orbit { yaw, ..self.orbit }.eye(&self.ground);
        Shot {
            camera: eye.camera(self.size),
            world_from_camera: eye.world_from_camera(),
            ground: self.ground,
            look: self.look,
        }
    }
}

/// A film's model on the graphics device, from which its frames are drawn.
struct Turntable<'a> {
    film: &'a Film,
    renderer: &'a Renderer,
    picture: Picture,
    model: Model,
    frame_times: Vec<Duration>,
}

impl<'a> Turntable<'a> {
    fn new(film: &'a Film, renderer: &'a Renderer) -> Self {
        let is_smooth = true;
        let is_mesh = true;
        let picture = Picture::new(renderer, film.size, is_smooth);
        let mut model = Model::default();
        model.update(renderer, &film.parts, is_mesh);
        Self { film, renderer, picture, model, frame_times: Vec::new() }
    }

    fn frame(&mut self, index: usize, frames: usize) -> Result<Image<[u8; 3]>> {
        let shot = self.film.shot(index as f64 / frames as f64);
        let started = Instant::now();
        let chunks = self.model.chunks_in_view(&shot);
        self.renderer.draw(&self.picture, &chunks, &shot);
        progress::reached(index, frames)?;
        let image = self.picture.read(self.renderer)?;
        self.frame_times.push(started.elapsed());
        Ok(image)
    }

    fn encode_png(&mut self, out: &mut dyn Write) -> io::Result<()> {
        images::encode_png(&self.frame(0, 1).map_err(io::Error::other)?, out)
    }

    fn encode_gif(&mut self, frames: usize, out: &mut dyn Write) -> io::Result<()> {
        let [width, height] = self.film.size.map(|side| side as u16);
        let mut encoder = gif::Encoder::new(out, width, height, &[]).map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        for index in 0..frames {
            let image = self.frame(index, frames).map_err(io::Error::other)?;
            let mut frame =
                gif::Frame::from_rgb_speed(width, height, image.pixels.as_flattened(), PALETTE_STEP);
            frame.delay = (TURN_HUNDREDTHS / frames) as u16;
            encoder.write_frame(&frame).map_err(io::Error::other)?;
        }
        encoder.into_inner().map_err(io::Error::other)?;
        Ok(())
    }

    /// At least one frame must have been drawn.
    fn median_frame_time(mut self) -> Duration {
        self.frame_times.sort_unstable();
        self.frame_times[self.frame_times.len() / 2]
    }
}

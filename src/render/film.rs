//! A model as a picture, or as an animation that goes once round it.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Ground, Look, Model, Orbit, Picture, Renderer, Shot};
use crate::model::volume::Part;
use crate::{Error, Result, files, images, progress};

/// A turn takes 6 s. A GIF counts time in hundredths of a second.
const FRAMES: usize = 120;
const FRAME_HUNDREDTHS: u16 = 5;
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

    /// Returns the median time to draw a frame and read it back.
    pub fn write(&self, renderer: &Renderer, path: &Path) -> Result<Duration> {
        let Self { parts, size, orbit, ground, look } = self;
        if size.iter().any(|&side| side > renderer.max_side()) {
            return Err(Error::Device(format!(
                "the graphics device draws at most {} pixels a side",
                renderer.max_side()
            )));
        }
        let (is_animation, picture, mut model, mut times) =
            (Self::is_animation(path)?, Picture::new(renderer, *size, true), Model::default(), Vec::new());
        model.update(renderer, parts, true);
        let mut frame = |index: usize| {
            let yaw = orbit.yaw + std::f64::consts::TAU * index as f64 / FRAMES as f64;
            let (eye, started) = (Orbit { yaw, ..*orbit }.eye(ground), Instant::now());
            let shot = Shot {
                camera: eye.camera(*size),
                world_from_camera: eye.world_from_camera(),
                ground: *ground,
                look: *look,
            };
            renderer.draw(&picture, &model.chunks_in_view(&shot.camera, &shot.world_from_camera), &shot);
            let image = progress::reached(index, FRAMES).and_then(|()| picture.read(renderer));
            times.push(started.elapsed());
            image.map_err(io::Error::other)
        };
        files::prepare_folder(files::folder_of(path))?;
        files::write_atomically(path, |out| {
            if !is_animation {
                return images::encode_png(&frame(0)?, out);
            }
            let [width, height] = size.map(|side| side as u16);
            let mut encoder = gif::Encoder::new(out, width, height, &[]).map_err(io::Error::other)?;
            encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
            for index in 0..FRAMES {
                let own = gif::Frame::from_rgb_speed(
                    width,
                    height,
                    frame(index)?.pixels.as_flattened(),
                    PALETTE_STEP,
                );
                encoder
                    .write_frame(&gif::Frame { delay: FRAME_HUNDREDTHS, ..own })
                    .map_err(io::Error::other)?;
            }
            encoder.into_inner().map(drop).map_err(io::Error::other)
        })?;
        times.sort_unstable();
        Ok(times[times.len() / 2])
    }
}

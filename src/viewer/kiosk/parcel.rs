//! Making a visitor's files on a thread of their own, while the model is on show.

use std::path::Path;
use std::sync::Arc;

use crossbeam_channel::{Receiver, bounded};

use crate::config::KioskSettings;
use crate::export::{Handout, encode_glb, encode_stl};
use crate::finish::on_the_bed;
use crate::model::volume::Part;
use crate::render::{Film, Ground, Look, Orbit, Renderer, Shading};
use crate::scanner::keepsake::Keepsake;
use crate::stand::links::{Download, Links};
use crate::stand::{kept, log};
use crate::threads::{detached, guarded};
use crate::{Error, Result, Surface};

/// A bust of this height prints in a few hours, and a slicer can scale it.
const PRINT_HEIGHT_MM: f32 = 80.0;
const PICTURE_SIDE: usize = 1080;
const FILM_SIDE: usize = 400;
const FILM_FRAMES: usize = 50;
/// A sitter is seen from nearly eye level, and a room from above.
pub const SITTER_PITCH: f64 = 0.1;

pub struct Contents {
    pub keepsake: Arc<Keepsake>,
    /// The model for a printer, which is there only if there is to be a link.
    pub solid: Option<Arc<Surface>>,
    pub pitch: f64,
    pub voxel_m: f32,
}

/// Its thread is never waited for, since a graphics driver that hangs there must not take the window with it.
pub struct Parcel {
    outcome: Receiver<Result<Option<String>>>,
}

impl Parcel {
    pub fn start(contents: Contents, settings: KioskSettings, renderer: Renderer) -> Result<Self> {
        let (sender, outcome) = bounded(1);
        detached("parcel", move || {
            // The kiosk may have gone on without it.
            let _ = sender.send(guarded("parcel", || contents.write(&settings, &renderer)));
        })?;
        Ok(Self { outcome })
    }

    /// Once the work has ended, this gives the token of the link, if one was wanted.
    pub fn outcome(&self) -> Option<Result<Option<String>>> {
        self.outcome.try_recv().ok()
    }
}

impl Contents {
    fn write(&self, settings: &KioskSettings, renderer: &Renderer) -> Result<Option<String>> {
        let Keepsake { surface, texture, .. } = &*self.keepsake;
        let model = encode_glb(&Handout { texture: texture.as_ref(), ..Handout::of(surface) })?;
        let keep_copy = || {
            if settings.keep_folder.is_empty() {
                return Ok(());
            }
            kept::add(Path::new(&settings.keep_folder), &model, settings.keep_mb << 20)
        };
        let Some(solid) = &self.solid else {
            keep_copy()?;
            return Ok(None);
        };

        let mut downloads = vec![(Download::Model, model.clone())];
        if !solid.triangles().is_empty() {
            let mut bytes = Vec::new();
            let failed = Error::io("write", Download::Print.name().as_ref());
            encode_stl(&on_the_bed(Surface::clone(solid), PRINT_HEIGHT_MM), &mut bytes).map_err(failed)?;
            downloads.push((Download::Print, bytes));
        }
        let mut film = self.film();
        downloads.push((Download::Picture, film.encode(renderer, None)?));
        film.size = [FILM_SIDE; 2];
        downloads.push((Download::Film, film.encode(renderer, Some(FILM_FRAMES))?));
        let link = Links::of(settings).add(&downloads)?;
        // The copy comes last, so that there is none which its visitor has no link to delete.
        if let Err(error) = keep_copy() {
            log(&error.to_string());
        }
        Ok(Some(link.token))
    }

    fn film(&self) -> Film {
        let Keepsake { surface, texture, is_upright, .. } = &*self.keepsake;
        let parts = Part::split(surface, texture.as_ref());
        let sample = Part::sample(&parts);
        let mut ground = Ground::default();
        ground.put_under(&sample, *is_upright);
        let mut orbit = Orbit { pitch: self.pitch, ..Orbit::default() };
        orbit.fit(&sample);
        // A square has no room to the sides for a wide model to spread into.
        orbit.distance_m *= 1.1;
        let look = Look::plain(Shading::Colour, false, self.voxel_m);
        Film { parts: parts.into(), size: [PICTURE_SIDE; 2], orbit, ground, look }
    }
}

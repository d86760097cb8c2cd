//! `depthloom render`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use super::console::warn_of;
use super::finishing::Flags;
use crate::finish::MAX_ATLAS_SIDE;
use crate::model::volume::Part;
use crate::render::{Film, Ground, Look, Orbit, Renderer, Shading};
use crate::scanner::exporting::{Export, Finished};
use crate::threads::guarded;
use crate::{Config, Scanner, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dlscan file
    pub scan: PathBuf,
    /// The .png picture or .gif turntable to write
    file: PathBuf,
    /// In pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "960x720", value_parser = size)]
    size: [usize; 2],
    /// How the surface is coloured
    #[arg(long, default_value = "colour")]
    shading: Shading,
    /// On a light background
    #[arg(long)]
    light: bool,
    #[command(flatten)]
    finishing: Flags,
}

fn size(text: &str) -> Result<[usize; 2], &'static str> {
    let side = |word: &str| word.trim().parse().ok().filter(|side| (16..=8000).contains(side));
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("give two numbers from 16 to 8000, as in 1280x720")
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let &Arguments { ref scan, ref file, size, shading, light, ref finishing } = arguments;
    Film::is_animation(file)?;
    files::refuse_same(scan, file)?;
    let renderer = guarded("renderer", Renderer::without_window)?;
    let mut scanner = Scanner::open(scan, config)?;
    let mut export = Export { choices: finishing.saved_choices(&scanner)?, ..Export::default() };
    finishing.add_to(&mut export.choices);
    export.choices.texture &= shading == Shading::Colour;
    let Finished { shaped, baked } = export.finished(&mut scanner, MAX_ATLAS_SIDE, None)?;
    warn_of(&shaped.warnings);
    let parts = match &baked {
        Some(baked) => Part::split(&baked.textured.surface, Some(&baked.textured.texture)),
        None => Part::split(&shaped.surface, None),
    };
    let mut ground = Ground::default();
    let mut orbit = Orbit::default();
    let sample = Part::sample(&parts);
    ground.put_under(&sample, scanner.stands_upright(&export.choices));
    orbit.fit(&sample);
    let look = Look::plain(shading, light, config.settings.volume.voxel_m);
    let film = Film { parts: parts.into(), size, orbit, ground, look };
    let median_ms = guarded("renderer", || film.write(&renderer, file))?.as_secs_f64() * 1e3;
    Ok(writeln!(
        stdout(),
        "{} triangles; {median_ms:.1} ms a frame (median); written to {}",
        shaped.surface.triangles.len(),
        file.display()
    )?)
}

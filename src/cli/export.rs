//! `depthloom export`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use nalgebra::Vector3;

use super::console::warn_of;
use crate::finish::{Finishing, MAX_NEIGHBOURS};
use crate::geometry::Extent;
use crate::scanner::finishing::Export;
use crate::{Config, Scanner, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dlscan file. With --voxel, its frames are fused again at that size
    pub scan: PathBuf,
    /// The .ply, .obj, .stl or .glb file to write
    file: PathBuf,
    /// Points without triangles
    #[arg(long)]
    cloud: bool,
    /// Bake a texture from the colour images (.obj and .glb)
    #[arg(long)]
    texture: bool,
    /// Give each point its weight, observations and occupancy (.ply)
    #[arg(long)]
    attributes: bool,
    /// Leave out surface with less weight, in close frontal views
    #[arg(long, value_name = "WEIGHT", value_parser = positive)]
    min_weight: Option<f32>,
    /// Put the floor at height 0 and square the walls with the axes
    #[arg(long)]
    level: bool,
    /// Keep what is between two corners, in the metres and axes of a .ply export (y is down)
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = corners, allow_hyphen_values = true)]
    crop: Option<Extent>,
    /// Remove points whose neighbours are this many sigmas further away than usual [alone: 3]
    #[arg(long, value_name = "SIGMAS", value_parser = positive, num_args = 0..=1, default_missing_value = "3")]
    remove_outliers: Option<f32>,
    /// Remove pieces with less area [alone: 0.01]
    #[arg(long, value_name = "SQUARE_METRES", value_parser = positive, num_args = 0..=1, default_missing_value = "0.01")]
    remove_pieces: Option<f32>,
    /// Move each point onto the plane of its K nearest [alone: 16]
    #[arg(long, value_name = "K", value_parser = neighbours, num_args = 0..=1, default_missing_value = "16")]
    smooth: Option<usize>,
    /// Take each normal from the plane of the K nearest points [alone: 16]
    #[arg(long, value_name = "K", value_parser = neighbours, num_args = 0..=1, default_missing_value = "16")]
    normals: Option<usize>,
    /// Close holes up to this wide [alone: 0.1]
    #[arg(long, value_name = "METRES", value_parser = positive, num_args = 0..=1, default_missing_value = "0.1")]
    fill_holes: Option<f32>,
    /// Close the model into a watertight solid, for printing
    #[arg(long)]
    solid: bool,
    /// Decimate to at most N triangles
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(4..))]
    triangles: Option<u32>,
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite() && *value > 0.0).ok_or("give a number above 0")
}

fn neighbours(text: &str) -> Result<usize, String> {
    text.parse()
        .ok()
        .filter(|count| (3..=MAX_NEIGHBOURS).contains(count))
        .ok_or(format!("give 3 to {MAX_NEIGHBOURS} neighbours"))
}

fn corners(text: &str) -> Result<Extent, &'static str> {
    const EXPECTED: &str = "give six numbers with commas between them";
    let mut numbers = Vec::new();
    for word in text.split(',') {
        match word.trim().parse::<f32>() {
            Ok(number) if !number.is_nan() => numbers.push(number),
            _ => return Err(EXPECTED),
        }
    }
    if numbers.len() != 6 {
        return Err(EXPECTED);
    }
    Extent::of(numbers.chunks(3).map(Vector3::from_row_slice)).ok_or(EXPECTED)
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let Arguments { scan, file, .. } = arguments;
    let finishing = Finishing {
        level: arguments.level,
        min_weight: arguments.min_weight,
        crop: arguments.crop,
        outlier_sigmas: arguments.remove_outliers.map(f64::from),
        min_piece_m2: arguments.remove_pieces,
        smooth: arguments.smooth,
        normals: arguments.normals,
        fill_holes_m: arguments.fill_holes,
        solid: arguments.solid,
        triangles: arguments.triangles.map(|count| count as usize),
    };
    let export = Export {
        finishing,
        cloud: arguments.cloud,
        texture: arguments.texture,
        attributes: arguments.attributes,
    };
    export.format(file)?;
    files::refuse_same(scan, file)?;
    export.refuse_inputs(file)?;
    files::prepare_folder(files::folder_of(file))?;
    let mut scanner = Scanner::open(scan, config)?;
    let finished = export.write(&mut scanner, file)?;
    warn_of(&scanner.warnings());
    warn_of(&finished.warnings);
    Ok(writeln!(stdout(), "{}; written to {}", finished.surface.summary(), file.display())?)
}

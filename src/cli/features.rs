//! `depthloom features`.

use std::io::{BufWriter, Write, stdout};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::geometry::Image;
use crate::gpu::{Gpu, choose_device};
use crate::map::features::{Keypoint, Options, Surf, draw};
use crate::{Config, Error, Result, files, images, outputs};

#[derive(clap::Args)]
pub struct Arguments {
    /// A PNG or JPEG image
    image: PathBuf,
    /// The least determinant of the Hessian, on OpenCV's scale [default: 100]
    #[arg(long)]
    threshold: Option<f64>,
    /// Doublings of the filter's size [default: 4]
    #[arg(long)]
    octaves: Option<u32>,
    /// Filter sizes searched in each octave [default: 3]
    #[arg(long)]
    layers: Option<u32>,
    /// Descriptors of 128 values in place of 64
    #[arg(long)]
    extended: bool,
    /// Leave out the orientation
    #[arg(long)]
    upright: bool,
    /// An image of the same size that is black where no keypoint may lie
    #[arg(long, value_name = "IMAGE")]
    mask: Option<PathBuf>,
    /// Print the keypoints with their descriptors as JSON
    #[arg(long)]
    json: bool,
    /// Write the image with the keypoints drawn on it
    #[arg(long, value_name = "OUT.png")]
    draw: Option<PathBuf>,
}

#[derive(Serialize)]
struct Described<'a> {
    #[serde(flatten)]
    keypoint: &'a Keypoint,
    descriptor: &'a [f32],
}

#[derive(Serialize)]
struct Listing<'a> {
    keypoints: Vec<Described<'a>>,
}

/// Returns true where a keypoint may lie.
fn read_mask(path: &Path, size: [usize; 2]) -> Result<Image<bool>> {
    let mask = images::read(path, images::decode_colour)?;
    if mask.size != size {
        let [width, height] = size;
        return Err(Error::input(path, format!("a mask must have the image's size, {width}x{height}")));
    }
    Ok(mask.map(|rgb| rgb != [0; 3]))
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let &Arguments { threshold, octaves, layers, extended, upright, .. } = arguments;
    let flags = [
        threshold.map(|value| format!("features.threshold={value:?}")),
        octaves.map(|count| format!("features.octaves={count}")),
        layers.map(|count| format!("features.layers={count}")),
    ];
    let mut config = config.clone();
    config.set(flags.into_iter().flatten())?;
    if let Some(out) = &arguments.draw {
        files::refuse_same(&arguments.image, out)?;
        if let Some(mask) = &arguments.mask {
            files::refuse_same(mask, out)?;
        }
        outputs::refuse_input(out)?;
    }
    let mut image = images::read(&arguments.image, images::decode_colour)?;
    let mask = match &arguments.mask {
        Some(path) => Some(read_mask(path, image.size)?),
        None => None,
    };
    let options = Options { extended, upright, ..(&config.settings.features).into() };
    let gpu = Gpu::open(choose_device(&config.settings.device.name)?)?;
    let features = Surf::new(&gpu)?.find(&image, mask.as_ref(), &options)?;

    if let Some(path) = &arguments.draw {
        draw(&mut image, &features.keypoints);
        files::write_atomically(path, |out| images::encode_png(&image, out))?;
    }
    let mut out = BufWriter::new(stdout().lock());
    if arguments.json {
        let keypoints =
            features.iter().map(|(keypoint, descriptor)| Described { keypoint, descriptor }).collect();
        writeln!(out, "{}", serde_json::to_string(&Listing { keypoints })?)?;
    } else {
        writeln!(out, "# {} keypoints\n# x y size angle response laplacian", features.keypoints.len())?;
        for Keypoint { x, y, size, angle, response, laplacian } in features.keypoints {
            writeln!(out, "{x:.2} {y:.2} {size} {angle:.1} {response:.1} {laplacian}")?;
        }
    }
    Ok(out.flush()?)
}

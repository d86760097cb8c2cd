//! `depthloom features`.

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

use serde::Serialize;

use crate::gpu::{Gpu, choose_device};
use crate::map::features::{Keypoint, Options, Surf, draw};
use crate::{Config, Error, files, images};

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

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let (mut config, &Arguments { threshold, octaves, layers, extended, upright, .. }) =
        (config.clone(), arguments);
    let flags = [
        threshold.map(|value| format!("features.threshold={value:?}")),
        octaves.map(|count| format!("features.octaves={count}")),
        layers.map(|count| format!("features.layers={count}")),
    ];
    config.set(flags.into_iter().flatten())?;
    if let Some(out) = &arguments.draw {
        [&arguments.image]
            .into_iter()
            .chain(&arguments.mask)
            .try_for_each(|input| files::refuse_same(input, out))?;
    }
    let mut image = images::read(&arguments.image, images::decode_colour)?;
    let read_mask = |path: &PathBuf| {
        let (mask, [width, height]) = (images::read(path, images::decode_colour)?, image.size);
        let wrong_size =
            || Error::input(path, format!("a mask must have the image's size, {width}x{height}"));
        (mask.size == image.size).then(|| mask.map(|rgb| rgb != [0; 3])).ok_or_else(wrong_size)
    };
    let mask = arguments.mask.as_ref().map(read_mask).transpose()?;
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

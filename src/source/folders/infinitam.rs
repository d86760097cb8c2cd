//! InfiniTAM's folders: numbered images beside or below a `calib.txt`, which says how their values become depth.

use std::path::{Path, PathBuf};

use nalgebra::Vector3;

use super::folder::Folder;
use super::image_folder;
use super::lines::{data_lines, fields, number};
use crate::config::SourceSettings;
use crate::geometry::{ColourCamera, Depth, Distortion, Image, Intrinsics, pose_from_columns};
use crate::source::contents::{Contents, Known, Streams};
use crate::{Error, Result, files};

/// The file has a size and four intrinsics for colour and for depth, a 3x4 pose, and two terms of the depth's model.
const NUMBERS: usize = 26;
const MAX_CALIBRATION_BYTES: u64 = 4096;
/// A Kinect counts disparity in eighths of a pixel.
const STEPS_IN_A_PIXEL: f64 = 8.0;
/// InfiniTAM takes larger values than this for holes.
const MAX_VALUE: u16 = 32000;

struct CalibrationFile {
    path: PathBuf,
    numbers: [f64; NUMBERS],
    is_affine: bool,
}

/// How an image's value gives metres.
#[derive(Clone, Copy)]
enum Model {
    /// Depth is `gain_m / (at_infinity - value)`.
    Disparity {
        at_infinity: f64,
        gain_m: f64,
    },
    Affine {
        unit_m: f64,
        offset_m: f64,
    },
}

pub fn holds_a_recording(path: &Path) -> bool {
    find_calibration(path).is_some() && image_folder::holds_images(path)
}

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    let file =
        find_calibration(path).ok_or_else(|| Error::input(path, "calib.txt is missing. Restore it"))?;
    let refused = |problem| Error::input(&file.path, format!("{problem}. Correct it"));
    let camera = |at: usize| {
        let size = [file.numbers[at] as usize, file.numbers[at + 1] as usize];
        Intrinsics::new(size, std::array::from_fn(|offset| file.numbers[at + 2 + offset]))
    };
    let depth_camera = camera(6);
    let [.., a, b, c, x, d, e, f, y, g, h, i, z, _, _] = file.numbers;
    let depth_from_colour = pose_from_columns([a, d, g, b, e, h, c, f, i], [x, y, z])
        .ok_or_else(|| refused("the 3x4 matrix between its cameras is not a rigid motion"))?;
    let model = model(&file, depth_camera.fx).ok_or_else(|| refused("its last two numbers give no depth"))?;

    let mut contents = image_folder::open(path, settings)?;
    contents.format = "InfiniTAM folder";
    contents.depth_camera = Ok(Known::stated(depth_camera));
    contents.depth_distortion = Distortion::None;
    contents.colour_camera = Some(ColourCamera {
        colour_from_depth: depth_from_colour.inverse(),
        ..ColourCamera::coincident(camera(0))
    });
    match model {
        // The user's scale says that the images hold plain depth.
        _ if settings.depth_scale != 0.0 => {}
        Model::Affine { unit_m, offset_m: 0.0 } => contents.depth_unit_m = Known::stated(unit_m),
        _ => {
            contents.depth_unit_m = Known::stated(1.0);
            contents.streams = Box::new(Converted { images: contents.streams, model });
        }
    }
    Ok(contents)
}

/// The user may give `Frames`, with the calibration one level up.
fn find_calibration(path: &Path) -> Option<CalibrationFile> {
    let in_folder = |path: &Path| {
        let folder = Folder::read(path).ok()?;
        let named = folder
            .entries()
            .iter()
            .filter(|entry| entry.name.contains("calib") && entry.name.ends_with(".txt"));
        named.into_iter().find_map(|entry| read_calibration(&entry.path))
    };
    let full = path.canonicalize().ok()?;
    let is_frames = full.file_name().is_some_and(|name| name.eq_ignore_ascii_case("frames"));
    in_folder(path).or_else(|| in_folder(full.parent().filter(|_| is_frames)?))
}

fn read_calibration(path: &Path) -> Option<CalibrationFile> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_CALIBRATION_BYTES)?;
    let text = files::read_text(path).ok()?.to_lowercase();
    let mut words: Vec<&str> = data_lines(&text).flat_map(|line| fields(line.text)).collect();
    let is_affine = words.contains(&"affine");
    words.retain(|word| !["affine", "kinect"].contains(word));
    // A title may stand above the numbers.
    let numbers = words.into_iter().map(number).skip_while(Option::is_none);
    let numbers = numbers.collect::<Option<Vec<f64>>>()?.try_into().ok()?;
    Some(CalibrationFile { path: path.to_owned(), numbers, is_affine })
}

fn model(file: &CalibrationFile, focal_length: f64) -> Option<Model> {
    let [.., first, second] = file.numbers;
    if first == 0.0 && second == 0.0 {
        return Some(Model::Affine { unit_m: 0.001, offset_m: 0.0 });
    }
    if file.is_affine {
        return (1e-9..=1.0).contains(&first).then_some(Model::Affine { unit_m: first, offset_m: second });
    }
    let gain_m = STEPS_IN_A_PIXEL * second * focal_length;
    (gain_m != 0.0).then_some(Model::Disparity { at_infinity: first, gain_m })
}

impl Model {
    /// A hole gives 0.
    fn metres(self, value: u16) -> f32 {
        let metres = match self {
            _ if value == 0 || value > MAX_VALUE => 0.0,
            Self::Disparity { at_infinity, gain_m } => gain_m / (at_infinity - f64::from(value)),
            Self::Affine { unit_m, offset_m } => f64::from(value) * unit_m + offset_m,
        };
        metres.max(0.0) as f32
    }
}

/// A folder's images, with their values turned into metres.
struct Converted {
    images: Box<dyn Streams>,
    model: Model,
}

impl Streams for Converted {
    fn depth(&self, index: usize) -> Result<Depth> {
        Ok(match self.images.depth(index)? {
            Depth::Units(values) => Depth::Floats(values.map(|value| self.model.metres(value))),
            metres => metres,
        })
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        self.images.colour(index)
    }

    fn depth_file(&self, index: usize) -> Option<&Path> {
        self.images.depth_file(index)
    }

    fn true_position(&self, index: usize) -> Option<Vector3<f64>> {
        self.images.true_position(index)
    }

    fn assumed_times(&self) -> Option<String> {
        self.images.assumed_times()
    }
}

#[cfg(test)]
mod tests;

//! Opening a bag, from its files to its `Contents`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bag::{Bag, Part, Topic};
use super::player::Player;
use super::rig::Rig;
use super::standard::ESTIMATED_KEY;
use super::{realsense, standard, topics};
use crate::config::SourceSettings;
use crate::geometry::{ColourCamera, Distortion, Intrinsics, Pose};
use crate::source::bytes::Parsed;
use crate::source::contents::{Contents, Known, Stream};
use crate::{Error, Result};

/// A kind of file that holds ROS messages.
pub struct Container {
    /// `info` prints this as the format.
    pub name: &'static str,
    /// `info` prints this instead if librealsense wrote the file.
    pub realsense_name: &'static str,
    pub magic: &'static [u8],
    /// Whether a folder may hold one recording as several such files.
    pub can_be_split: bool,
    /// Lists a file's topics and messages. The outer error is the system's, and ends the opening. The inner one
    /// says why the file's contents are of no use, and the bag's other files are still read.
    pub read_index: fn(&Path) -> Result<Parsed<Part>>,
}

pub struct BagFile {
    pub path: PathBuf,
    pub container: &'static Container,
}

/// Opens a recording that is a single file.
pub fn open_file(path: &Path, container: &'static Container, settings: &SourceSettings) -> Result<Contents> {
    open_files(path, &[BagFile { path: path.to_owned(), container }], settings)
}

/// Opens the recording `name`, which is made of one or more `files`.
pub fn open_files(name: &Path, files: &[BagFile], settings: &SourceSettings) -> Result<Contents> {
    let mut warnings = Vec::new();
    let bag = read_indexes(files, &mut warnings)?;
    let container = files[0].container;
    let format = if realsense::is_realsense(&bag) { container.realsense_name } else { container.name };
    let (contents, _) = open_bag(name, format, bag, settings, warnings)?;
    Ok(contents)
}

/// Chooses a bag's topics, and reads their calibration. `warnings` are those about its files.
pub fn open_bag(
    name: &Path,
    format: &'static str,
    bag: Bag,
    settings: &SourceSettings,
    mut warnings: Vec<String>,
) -> Result<(Contents, Rig)> {
    let mut notes = Vec::new();
    let bag = Arc::new(bag);
    // Damage is the likelier cause of whatever is missing, so an error starts with the warnings about that.
    let damage: String = warnings.iter().map(|warning| format!("{warning}; ")).collect();
    let refusal = |problem: String| Error::input(name, format!("{damage}{problem}"));

    let choice = topics::depth(&bag, &settings.depth_topic).map_err(refusal)?;
    let depth = choice.topic;
    if choice.is_one_of_several {
        notes.push(format!("of several depth topics, using {}; --depth-topic picks another", depth.name));
    }
    let colour = if settings.colour {
        topics::colour(&bag, &settings.colour_topic, depth).map_err(refusal)?
    } else {
        None
    };

    let rig = if realsense::is_realsense(&bag) {
        realsense::rig(&bag, depth, colour)
    } else {
        standard::rig(&bag, depth, colour, &mut notes)
    };
    let colour_camera = colour_camera(&rig, colour, &mut notes);
    if bag.has_salvaged() {
        warnings.push(format!(
            "{} has its only calibration in a damaged chunk. That is used, but may be wrong: check it with \
             `depthloom info`",
            name.display()
        ));
    }

    let player = Player::new(name, bag.clone(), depth.clone(), colour.cloned().unwrap_or_default(), &rig);
    notes.extend(player.stamps_note());
    warnings.extend(player.clocks_warning());
    let remedy = intrinsics_remedy(colour_camera.as_ref());
    let depth_lens = rig.depth.clone().map_err(|problem| refusal(format!("{problem}. {remedy}")));
    let contents = Contents {
        format,
        depth: player.listing(Stream::Depth),
        colour: player.listing(Stream::Colour),
        streams: Box::new(player),
        depth_distortion: depth_lens.as_ref().map_or(Distortion::None, |lens| lens.distortion),
        depth_camera: depth_lens.map(|lens| Known::stated(lens.intrinsics)),
        depth_unit_m: rig.depth_unit_m.clone(),
        colour_camera,
        notes,
        warnings,
        lost_frames: 0,
    };
    Ok((contents, rig))
}

/// Says how to give the intrinsics that a bag lacks. Those of its colour camera may be the ones.
fn intrinsics_remedy(colour: Option<&ColourCamera>) -> String {
    let remedy = "Give --intrinsics fx,fy,cx,cy in the depth image's pixels";
    let Some(colour) = colour else { return remedy.into() };
    let Intrinsics { width, height, fx, fy, cx, cy } = colour.intrinsics;
    format!("{remedy}. If depth is aligned to colour, and {width}x{height}, they are {fx},{fy},{cx},{cy}")
}

/// Reads the index of each file. What is wrong with a bag that still gives something goes into `warnings`.
fn read_indexes(files: &[BagFile], warnings: &mut Vec<String>) -> Result<Bag> {
    let mut bag = Bag::default();
    for BagFile { path, container } in files {
        match (container.read_index)(path)? {
            Ok(part) => {
                warnings.extend(part.damage.warnings(path));
                bag.add(part.store, part.topics);
            }
            Err(problem) if files.len() == 1 => return Err(Error::input(path, problem)),
            Err(problem) => warnings.push(format!("{} is left out: {problem}", path.display())),
        }
    }
    Ok(bag)
}

/// Returns the colour camera if the bag describes it. What has to be assumed goes into `notes`.
fn colour_camera(rig: &Rig, topic: Option<&Topic>, notes: &mut Vec<String>) -> Option<ColourCamera> {
    let lens = match rig.colour.as_ref()? {
        Ok(lens) => lens,
        Err(problem) => {
            notes.push(format!("colour is taken to be registered to depth, since {problem}"));
            return None;
        }
    };
    if rig.colour_from_depth.is_none() {
        notes.push(
            "no transform joins the depth and colour cameras, so they are taken to be in one place".into(),
        );
    }
    Some(ColourCamera {
        intrinsics: lens.intrinsics,
        distortion: lens.distortion,
        colour_from_depth: rig.colour_from_depth.unwrap_or_else(Pose::identity),
        estimated: topic.is_some_and(|topic| topic.metadata.contains_key(ESTIMATED_KEY)),
    })
}

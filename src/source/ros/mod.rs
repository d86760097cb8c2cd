//! ROS 1 bags, ROS 2 bags in MCAP and SQLite, and librealsense's recordings, which use the same containers.

mod bag;
mod choice;
mod chunked;
mod images;
mod mcap;
mod messages;
mod realsense;
mod ros1;
mod sqlite;
mod standard;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use nalgebra::Vector3;

use super::bytes::{Parsed, SharedFile};
use super::recording::{Contents, Known, Listing, Stream, Streams};
use crate::config::SourceSettings;
use crate::geometry::{ColourCamera, Depth, Distortion, Image, Intrinsics, Pose, down_from};
use crate::{Error, Result};
use bag::{Bag, Topic};
use images::Picture;
pub use messages::CDR_PREFIX;
pub use standard::{ESTIMATED_KEY, UNIT_KEY};

/// If images that were recorded together are stamped further apart than this, their clocks differ.
const MAX_CLOCK_GAP_S: f64 = 1.0;
const MAX_IMU_GAP_NS: u64 = 200_000_000;

#[derive(Clone, Copy)]
pub enum Container {
    Ros1,
    Mcap,
    Sqlite,
}

impl Container {
    pub fn starting_with(head: &[u8]) -> Option<Self> {
        let magics = [(ros1::MAGIC, Self::Ros1), (mcap::MAGIC, Self::Mcap), (sqlite::MAGIC, Self::Sqlite)];
        magics.into_iter().find(|(magic, _)| head.starts_with(magic)).map(|(_, container)| container)
    }
}

type Lens = (Intrinsics, Distortion);

/// What a bag says about its cameras.
struct Rig {
    depth: Parsed<Lens>,
    depth_unit_m: Known<f64>,
    /// Depth in metres is turned back into whole units of this size.
    requantise_m: Option<f64>,
    colour: Option<Parsed<Lens>>,
    colour_from_depth: Option<Pose>,
    /// The accelerometer's topic, and its frame from the depth camera's.
    imu: Option<(String, Pose)>,
}

struct Images {
    topic: Topic,
    /// The stamps in the messages, as far as they have been read.
    stamps_s: Vec<OnceLock<Option<f64>>>,
}

struct Player {
    name: PathBuf,
    bag: Bag,
    depth: Images,
    colour: Images,
    requantise_m: Option<f64>,
    imu: Option<(String, Pose)>,
    trust_stamps: bool,
}

impl Player {
    fn decode<T>(&self, topic: &Topic, index: usize, decode: impl Fn(&Picture) -> Parsed<T>) -> Result<T> {
        let decoded = self.bag.read(topic, index).and_then(|message| decode(&Picture::of(topic, &message)?));
        decoded.map_err(|problem| {
            Error::input(&self.name, format!("image {index} of {}: {problem}", topic.name))
        })
    }

    /// Whether the messages' own stamps advance, and are on one clock for both streams.
    fn stamps_are_usable(&self) -> bool {
        let (depth, last) = (&self.depth.topic, self.depth.topic.entries.len() - 1);
        let stamp = |index| self.own_stamp_s(Stream::Depth, index);
        let stands_still = last > 0 && stamp(0).is_some() && stamp(0) == stamp(last);
        let apart = self.colour.topic.nearest(depth.entries[last / 2].time_ns).and_then(|index| {
            let recorded_s = self.colour.topic.entries[index].time_s() - depth.entries[last / 2].time_s();
            let stamped_s = self.own_stamp_s(Stream::Colour, index)? - stamp(last / 2)?;
            Some(stamped_s.abs() - recorded_s.abs() > MAX_CLOCK_GAP_S)
        });
        !stands_still && apart != Some(true)
    }
}

impl Streams for Player {
    fn depth(&self, index: usize) -> Result<Depth> {
        Ok(match (self.decode(&self.depth.topic, index, |picture| picture.depth())?, self.requantise_m) {
            // The cast turns NaN into 0 and infinity into 65535, as the recorder wrote them.
            (Depth::Floats(metres), Some(unit_m)) => {
                Depth::Units(metres.map(|z| (f64::from(z) / unit_m + 0.5) as u16))
            }
            (depth, _) => depth,
        })
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        self.decode(&self.colour.topic, index, |picture| picture.colour())
    }

    fn own_stamp_s(&self, stream: Stream, index: usize) -> Option<f64> {
        let Images { topic, stamps_s } = if stream == Stream::Depth { &self.depth } else { &self.colour };
        let in_header = || Some(self.bag.read(topic, index).ok()?.fields().header().ok()?.stamp_s);
        let read = || realsense::stamp_in_metadata(&self.bag, topic, index).or_else(in_header);
        if self.trust_stamps { *stamps_s[index].get_or_init(read) } else { None }
    }

    fn down(&self, index: usize) -> Option<Vector3<f64>> {
        let ((name, imu_from_depth), time_ns) = (self.imu.as_ref()?, self.depth.topic.entries[index].time_ns);
        let topic = self.bag.topics.get(name)?;
        let nearest = topic
            .nearest(time_ns)
            .filter(|&at| topic.entries[at].time_ns.abs_diff(time_ns) < MAX_IMU_GAP_NS)?;
        down_from(
            &imu_from_depth
                .inverse_transform_vector(&self.bag.read(topic, nearest).ok()?.acceleration().ok()?.1),
        )
    }
}

/// Reads the index of each file. What is wrong with one that still gives something goes into `warnings`.
fn load(files: &[(PathBuf, Container)], warnings: &mut Vec<String>) -> Result<Bag> {
    let mut bag = Bag::default();
    for (path, container) in files {
        let part = match container {
            Container::Ros1 => chunked::open(SharedFile::open(path)?, ros1::MAGIC.len() as u64, ros1::record),
            Container::Mcap => chunked::open(SharedFile::open(path)?, mcap::MAGIC.len() as u64, mcap::record),
            Container::Sqlite => sqlite::open(path),
        };
        match part {
            Ok(part) => {
                warnings.extend(part.damage.map(|cause| super::cut_off(path, &cause)));
                bag.add(part.store, part.topics);
            }
            Err(problem) if files.len() == 1 => return Err(Error::input(path, problem)),
            Err(problem) => warnings.push(format!("{} is left out: {problem}", path.display())),
        }
    }
    Ok(bag)
}

/// Opens the recording `name`, which is made of `files`.
pub fn open(name: &Path, files: &[(PathBuf, Container)], settings: &SourceSettings) -> Result<Contents> {
    let mut warnings = Vec::new();
    let bag = load(files, &mut warnings)?;
    // Damage is the likelier cause of whatever is missing.
    let refuse = |problem: String| {
        Error::input(name, warnings.iter().cloned().chain([problem]).collect::<Vec<_>>().join("; "))
    };
    let (depth, had_choice) = choice::depth(&bag, &settings.depth_topic).map_err(refuse)?;
    let colour = if settings.colour {
        choice::colour(&bag, &settings.colour_topic, depth).map_err(refuse)?
    } else {
        None
    };
    let is_realsense = realsense::is_realsense(&bag);
    let rig =
        if is_realsense { realsense::rig(&bag, depth, colour) } else { standard::rig(&bag, depth, colour) };
    let depth_lens = rig.depth.map_err(|problem| refuse(format!("{problem}. Give --intrinsics fx,fy,cx,cy")));
    warnings.extend(
        had_choice
            .then(|| format!("of several depth topics, using {}; --depth-topic picks another", depth.name)),
    );

    let colour_camera = match rig.colour {
        Some(Ok((intrinsics, distortion))) => {
            warnings.extend(rig.colour_from_depth.is_none().then(|| {
                "no transform joins the depth and colour cameras, so they are taken to be in one place".into()
            }));
            let estimated = colour.is_some_and(|topic| topic.metadata.contains_key(ESTIMATED_KEY));
            Some(ColourCamera {
                intrinsics,
                distortion,
                colour_from_depth: rig.colour_from_depth.unwrap_or_else(Pose::identity),
                estimated,
            })
        }
        Some(Err(problem)) => {
            warnings.push(format!("colour is taken to be registered to depth, since {problem}"));
            None
        }
        None => None,
    };
    let [depth, colour] = [depth.clone(), colour.cloned().unwrap_or_default()]
        .map(|topic| Images { stamps_s: vec![OnceLock::new(); topic.entries.len()], topic });
    let listing = |Images { topic, .. }: &Images| Listing {
        name: topic.name.clone(),
        stamps_s: topic.entries.iter().map(|entry| entry.time_s()).collect(),
    };
    let mut player = Player {
        name: name.to_owned(),
        bag,
        depth,
        colour,
        requantise_m: rig.requantise_m,
        imu: rig.imu,
        trust_stamps: true,
    };
    if !player.stamps_are_usable() {
        player.trust_stamps = false;
        warnings.push(
            "the images' stamps are missing or on different clocks, so the times of recording are used"
                .into(),
        );
    }
    Ok(Contents {
        format: match (files[0].1, is_realsense) {
            (Container::Ros1, true) => "RealSense bag",
            (Container::Sqlite, true) => "RealSense db3",
            (Container::Ros1, false) => "ROS 1 bag",
            (Container::Sqlite, false) => "ROS 2 SQLite bag",
            (Container::Mcap, _) => "MCAP",
        },
        depth: listing(&player.depth),
        colour: listing(&player.colour),
        streams: Box::new(player),
        depth_distortion: depth_lens.as_ref().map_or(Distortion::None, |lens| lens.1),
        depth_camera: depth_lens.map(|lens| Known::stated(lens.0)),
        depth_unit_m: rig.depth_unit_m,
        colour_camera,
        warnings,
    })
}

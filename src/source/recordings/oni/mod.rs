//! OpenNI's `.oni` recordings. They are read without OpenNI, whose player can hang or crash on a damaged file.

mod packing;
mod records;
#[cfg(test)]
mod tests;
mod viewpoint;

use std::path::{Path, PathBuf};

use super::plain_frames::damaged_frame;
use crate::config::SourceSettings;
use crate::geometry::{ColourCamera, Depth, Distortion, Image, Intrinsics, SensorKind, check_image_size};
use crate::source::bytes::{Bytes, Parsed, SharedFile};
use crate::source::contents::{Contents, Known, Listing, Streams};
use crate::source::times::Times;
use crate::{Error, Result, images};
use records::{COLOUR, DEPTH, Node, Stored};

pub const MAGIC: &[u8] = b"NI10";
const SAMPLE_FRAMES: usize = 12;

pub fn open(path: &Path, _settings: &SourceSettings) -> Result<Contents> {
    let (player, warnings) = Player::open(path)?;
    let layout = player.depth.frames[0].layout;
    let unit_m = layout.depth_unit_m().map_err(|problem| Error::input(path, problem))?;
    let [depth_times, colour_times] = [&player.depth, &player.colour].map(times);
    Ok(Contents {
        format: "OpenNI recording",
        depth: Listing { name: "depth".into(), stamps_s: depth_times.stamps_s },
        colour: Listing { name: "colour".into(), stamps_s: colour_times.stamps_s },
        depth_camera: player.depth_camera(),
        depth_distortion: Distortion::None,
        depth_unit_m: Known::stated(unit_m),
        colour_camera: player.colour_camera(),
        notes: depth_times.note.into_iter().chain(depth_times.assumed).collect(),
        warnings,
        lost_frames: 0,
        streams: Box::new(player),
    })
}

/// Fails unless the file is fit for OpenNI's own player, which checks nothing. Returns its depth camera.
pub fn check_for_playing(path: &Path) -> Result<Known<Intrinsics>> {
    let (player, warnings) = Player::open(path)?;
    let is_whole = warnings.is_empty()
        && (0..player.depth.frames.len()).all(|index| player.depth(index).is_ok())
        && (0..player.colour.frames.len()).all(|index| player.colour(index).is_ok());
    if is_whole {
        return player.depth_camera();
    }
    Err(Error::input(
        path,
        "it is damaged or cut off, so OpenNI cannot play it. Leave out `camera:` to use what is whole",
    ))
}

fn times(node: &Node) -> Times {
    let stated_s: Vec<Option<f64>> =
        node.frames.iter().map(|frame| Some(frame.stamp_us as f64 / 1e6)).collect();
    Times::mended(&stated_s)
}

struct Player {
    path: PathBuf,
    file: SharedFile,
    /// This has at least one frame.
    depth: Node,
    colour: Node,
}

impl Player {
    /// Also returns warnings about damage.
    fn open(path: &Path) -> Result<(Self, Vec<String>)> {
        let file = SharedFile::open(path)?;
        let (mut nodes, damage) = records::walk(&file)
            .map_err(|problem| Error::input(path, format!("it is cut off ({problem}). Copy it again")))?;
        let mut first_of = |kind: u32| {
            let index = nodes.iter().position(|node| node.kind == kind && !node.frames.is_empty())?;
            Some(nodes.remove(index))
        };
        let warnings = damage.warnings(path);
        let Some(depth) = first_of(DEPTH) else {
            let cause = if warnings.is_empty() {
                "Record it again, with the depth stream"
            } else {
                "It is damaged or cut off"
            };
            return Err(Error::input(path, format!("it has no depth frames. {cause}")));
        };
        let colour = first_of(COLOUR).unwrap_or_default();
        Ok((Self { path: path.to_owned(), file, depth, colour }, warnings))
    }

    fn depth_camera(&self) -> Result<Known<Intrinsics>> {
        let Some(fields_of_view) = self.depth.fields_of_view else {
            return Err(Error::input(
                &self.path,
                "it does not state its field of view. Give --intrinsics fx,fy,cx,cy",
            ));
        };
        let count = self.depth.frames.len();
        let sample =
            (0..count).step_by(count.div_ceil(SAMPLE_FRAMES)).filter_map(|index| self.depth(index).ok());
        let stated = self.depth.frames[0].layout.camera(fields_of_view);
        Ok(viewpoint::true_camera(stated, self.depth.is_registered, sample))
    }

    /// A PrimeSense gives depth's field of view for its colour too, which says nothing.
    fn colour_camera(&self) -> Option<ColourCamera> {
        let fields_of_view =
            self.colour.fields_of_view.filter(|own| Some(*own) != self.depth.fields_of_view)?;
        Some(ColourCamera::coincident(self.colour.frames.first()?.layout.camera(fields_of_view)))
    }

    fn read_depth(&self, Stored { bytes, layout, .. }: &Stored) -> Parsed<Depth> {
        let data = self.file.range(bytes)?;
        if layout.format != self.depth.frames[0].layout.format {
            return Err("its depth is in another unit than the first frame's".into());
        }
        let has_table = match &self.depth.codec {
            b"NONE" => return layout.depth(&data, 0),
            b"16zT" => true,
            b"16zP" => false,
            other => return Err(unknown_codec(other)),
        };
        let size = layout.stored_size();
        check_image_size(size[0], size[1])?;
        let pixels = packing::unpack(&data, size[0] * size[1], has_table)?;
        layout.restored(Image { size, pixels }).map(Depth::Units)
    }

    fn read_colour(&self, Stored { bytes, layout, .. }: &Stored) -> Parsed<Image<[u8; 3]>> {
        let data = self.file.range(bytes)?;
        match &self.colour.codec {
            b"NONE" => layout.colour(&data, 0),
            b"JPEG" => layout.restored(images::decode_colour(&data)?),
            other => Err(unknown_codec(other)),
        }
    }
}

fn unknown_codec(name: &[u8; 4]) -> String {
    format!("it is packed as {}, which is not supported", name.escape_ascii())
}

impl Streams for Player {
    fn depth(&self, index: usize) -> Result<Depth> {
        self.read_depth(&self.depth.frames[index])
            .map_err(|problem| damaged_frame(&self.path, index, &problem))
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        self.read_colour(&self.colour.frames[index])
            .map_err(|problem| damaged_frame(&self.path, index, &problem))
    }

    fn sensor(&self) -> Option<SensorKind> {
        Some(SensorKind::StructuredLight)
    }
}

//! OpenEXR images, as depth. Only a file's first flat layer is read.

use std::io::Cursor;

use exr::error::Error;
use exr::meta::{BlockDescription, MetaData};
use exr::prelude::{AnyChannel, FlatSamples, ReadChannels, ReadLayers};

use super::errors::{damaged, not_depth, unsupported};
use super::samples::{float_depth, integer_depth};
use crate::geometry::{Depth, check_image_size};

pub const MAGIC: &[u8] = b"\x76\x2f\x31\x01";
/// A layer's channels may have this many samples in all, which is four channels of the largest image.
const MAX_SAMPLES: usize = 1 << 26;
/// Depth is in the first of these channels that is there. Writers with no depth channel use grey or red.
const DEPTH_CHANNELS: [&str; 4] = ["z", "depth", "y", "r"];

fn explain(error: Error) -> String {
    match error {
        Error::NotSupported(what) => unsupported(what),
        other => damaged(other),
    }
}

pub fn decode_depth(bytes: &[u8]) -> Result<Depth, String> {
    check_limits(bytes)?;
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let image = reader.first_valid_layer().all_attributes().non_parallel().from_buffered(Cursor::new(bytes));
    let layer = image.map_err(explain)?.layer_data;
    let size = [layer.size.width(), layer.size.height()];
    let channel = depth_channel(&layer.channel_data.list)
        .ok_or_else(|| not_depth("this image has several channels, and none is called Z, depth, Y or R"))?;
    if channel.sample_data.len() != size[0] * size[1] {
        return Err(unsupported("a subsampled channel"));
    }
    match &channel.sample_data {
        FlatSamples::U32(values) => integer_depth(size, values),
        floats => Ok(float_depth(size, floats.values_as_f32())),
    }
}

fn check_limits(bytes: &[u8]) -> Result<(), String> {
    for header in MetaData::read_from_buffered(bytes, false).map_err(explain)?.headers {
        check_image_size(header.layer_size.width(), header.layer_size.height())?;
        if let BlockDescription::Tiles(tiles) = header.blocks {
            check_image_size(tiles.tile_size.width(), tiles.tile_size.height())?;
        }
        if header.layer_size.area().saturating_mul(header.channels.list.len()) > MAX_SAMPLES {
            return Err(format!(
                "its channels are past the limit of {MAX_SAMPLES} samples. Save depth alone"
            ));
        }
    }
    Ok(())
}

fn depth_channel(channels: &[AnyChannel<FlatSamples>]) -> Option<&AnyChannel<FlatSamples>> {
    if let [only] = channels {
        return Some(only);
    }
    // A renderer puts its pass's name first, as in `ViewLayer.Depth.Z`.
    let has_word = |channel: &AnyChannel<FlatSamples>, word: &str| {
        channel.name.to_string().split('.').any(|part| part.eq_ignore_ascii_case(word))
    };
    let of_depth_pass = channels.iter().find(|channel| has_word(channel, "depth") && !has_word(channel, "a"));
    of_depth_pass.or_else(|| {
        DEPTH_CHANNELS
            .iter()
            .find_map(|name| channels.iter().find(|channel| channel.name.eq_case_insensitive(name)))
    })
}

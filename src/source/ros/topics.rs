//! Choosing a bag's depth topic, its colour topic, and the `camera_info` of each.

use std::cmp::Reverse;

use super::bag::{Bag, IMAGE_KINDS, Topic};
use super::images::ImageMessage;
use crate::source::bytes::Parsed;

/// These words are in the names of a depth camera's other image topics.
const OTHER_STREAMS: &[&str] = &["infra", "/ir/", "/ir_", "confidence", "disparity", "fisheye", "amplitude"];
const COLOUR: &[&str] = &["color", "colour", "rgb"];

pub struct DepthChoice<'a> {
    pub topic: &'a Topic,
    /// This is true if the user named no topic, and the bag has several with depth.
    pub is_one_of_several: bool,
}

/// Returns the topic `wanted` or, if that is empty, the likeliest depth topic.
pub fn depth<'a>(bag: &'a Bag, wanted: &str) -> Parsed<DepthChoice<'a>> {
    if !wanted.is_empty() {
        return Ok(DepthChoice { topic: named(bag, wanted)?, is_one_of_several: false });
    }
    // A topic counts by its name too, so that depth in a wrong encoding is refused for that reason.
    let possible: Vec<Candidate> = candidates(bag)
        .filter(|candidate| candidate.is_encoded_as_depth() || candidate.is_named_depth())
        .collect();
    let ranks: Vec<DepthRank> = possible.iter().map(|candidate| depth_rank(bag, candidate)).collect();
    let (best, _) = possible.iter().zip(&ranks).min_by_key(|(_, rank)| *rank).ok_or_else(|| {
        format!("no depth topic was found; name it with --depth-topic. {}", what_it_has(bag))
    })?;
    let count = ranks.iter().filter(|rank| !rank.is_unreadable).count();
    Ok(DepthChoice { topic: best.topic, is_one_of_several: count > 1 })
}

/// Returns the topic `wanted` or, if that is empty, the colour topic nearest by name to `depth`.
pub fn colour<'a>(bag: &'a Bag, wanted: &str, depth: &Topic) -> Parsed<Option<&'a Topic>> {
    if !wanted.is_empty() {
        return named(bag, wanted).map(Some);
    }
    let is_twin = |topic: &Topic| without_transport(topic) == without_transport(depth);
    let possible = candidates(bag).filter(|candidate| !is_twin(candidate.topic) && candidate.may_be_colour());
    let best = possible.min_by_key(|candidate| colour_rank(bag, candidate, depth));
    Ok(best.map(|candidate| candidate.topic))
}

/// Finds the colour camera's `camera_info` nearest by name to `depth`, for a bag that lacks its images.
pub fn colour_info<'a>(bag: &'a Bag, depth: &Topic) -> Option<&'a Topic> {
    let possible =
        bag.of_kind(&["CameraInfo"]).filter(|info| name_has(info, COLOUR) && !name_has(info, &["depth"]));
    possible.max_by_key(|info| shared_parts(&info.name, &depth.name))
}

/// Whether a depth topic's name says that it was resampled to the colour camera.
pub fn is_named_aligned(depth: &Topic) -> bool {
    name_has(depth, &["aligned", "registered", "to_rgb", "to_color"])
        && !name_has(depth, &["unaligned", "unregistered"])
}

/// `image_transport` publishes each image topic again under its name, once for each way of compressing it.
fn without_transport(topic: &Topic) -> &str {
    let transports = ["/compressed", "/compressedDepth"];
    transports.iter().find_map(|transport| topic.name.strip_suffix(transport)).unwrap_or(&topic.name)
}

/// Finds the `camera_info` in the deepest namespace that holds the image topic.
pub fn camera_info_beside<'a>(bag: &'a Bag, image: &Topic) -> Option<&'a Topic> {
    let shared = |info: &Topic| shared_parts(&info.name, &image.name);
    let agrees_on_depth = |info: &Topic| info.name.contains("depth") == image.name.contains("depth");
    bag.of_kind(&["CameraInfo"])
        .filter(|info| shared(info) + 1 >= info.name.split('/').count())
        .max_by_key(|info| (shared(info), agrees_on_depth(info)))
}

/// An image topic that may be the depth or the colour.
struct Candidate<'a> {
    topic: &'a Topic,
    /// The encoding is in lower case, and empty if it cannot be read.
    encoding: String,
}

impl Candidate<'_> {
    fn is_encoded_as_depth(&self) -> bool {
        ["16uc1", "32fc1", "mono16", "z16"].iter().any(|name| self.encoding.starts_with(name))
            || self.encoding.contains("depth")
    }

    fn is_named_depth(&self) -> bool {
        name_has(self.topic, &["depth"])
    }

    fn is_named_colour(&self) -> bool {
        name_has(self.topic, COLOUR)
    }

    fn is_compressed(&self) -> bool {
        self.topic.kind != "Image"
    }

    /// Whether `pixels` can decode any of the images that are tried. A name or an encoding may promise what the
    /// messages do not hold.
    fn gives<T>(&self, bag: &Bag, pixels: fn(&ImageMessage) -> Parsed<T>) -> bool {
        bag.first(self.topic, |message| pixels(&ImageMessage::decode(self.topic, message)?)).is_ok()
    }

    fn may_be_colour(&self) -> bool {
        if self.is_encoded_as_depth() {
            return false;
        }
        let is_grey = self.encoding.starts_with("mono") || self.encoding.starts_with("8uc1");
        self.is_named_colour() || !(is_grey || self.is_named_depth())
    }
}

/// Whether an image topic is, by its name, neither depth nor colour.
pub fn is_other_stream(topic: &Topic) -> bool {
    name_has(topic, OTHER_STREAMS)
}

fn candidates(bag: &Bag) -> impl Iterator<Item = Candidate<'_>> {
    bag.of_kind(IMAGE_KINDS).filter(|topic| !is_other_stream(topic)).map(|topic| {
        let encoding =
            bag.first(topic, |message| Ok(ImageMessage::decode(topic, message)?.encoding().to_lowercase()));
        Candidate { topic, encoding: encoding.unwrap_or_default() }
    })
}

/// What speaks against a topic as the depth, with the weightiest first. The least rank wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DepthRank {
    has_other_encoding: bool,
    has_other_name: bool,
    is_unreadable: bool,
    lacks_camera_info: bool,
    /// The sensor's own depth has a wider view than one that was resampled to the colour camera.
    is_resampled: bool,
    is_compressed: bool,
}

fn depth_rank(bag: &Bag, candidate: &Candidate) -> DepthRank {
    let is_readable = candidate.gives(bag, |image| image.depth());
    let is_resampled = is_named_aligned(candidate.topic);
    DepthRank {
        // A compressed image's format may be just `png`.
        has_other_encoding: !is_readable && !candidate.is_encoded_as_depth(),
        is_unreadable: !is_readable,
        has_other_name: !candidate.is_named_depth(),
        lacks_camera_info: camera_info_beside(bag, candidate.topic).is_none() && !is_resampled,
        is_resampled,
        is_compressed: candidate.is_compressed(),
    }
}

/// What speaks against a topic as the colour, with the weightiest first. The least rank wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ColourRank {
    is_bayer: bool,
    is_named_depth: bool,
    parts_shared_with_depth: Reverse<usize>,
    is_unreadable: bool,
    has_other_name: bool,
    is_mono: bool,
    is_compressed: bool,
}

fn colour_rank(bag: &Bag, candidate: &Candidate, depth: &Topic) -> ColourRank {
    ColourRank {
        is_bayer: candidate.encoding.starts_with("bayer"),
        is_named_depth: candidate.is_named_depth(),
        parts_shared_with_depth: Reverse(shared_parts(&candidate.topic.name, &depth.name)),
        is_unreadable: !candidate.gives(bag, |image| image.colour()),
        has_other_name: !candidate.is_named_colour(),
        is_mono: candidate.encoding.starts_with("mono"),
        is_compressed: candidate.is_compressed(),
    }
}

fn name_has(topic: &Topic, words: &[&str]) -> bool {
    let name = topic.name.to_lowercase();
    words.iter().any(|word| name.contains(word))
}

/// Counts the leading parts that two topics' names have in common.
fn shared_parts(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

fn named<'a>(bag: &'a Bag, name: &str) -> Parsed<&'a Topic> {
    let found = bag.of_kind(IMAGE_KINDS).find(|topic| topic.is_called(name));
    found.ok_or_else(|| format!("it has no image topic {name}. {}", what_it_has(bag)))
}

/// Lists the bag's image topics in a sentence, or says why it has none.
fn what_it_has(bag: &Bag) -> String {
    let images: Vec<&str> = bag.of_kind(IMAGE_KINDS).map(|topic| topic.name.as_str()).collect();
    if !images.is_empty() {
        return format!("Its image topics are: {}", images.join(", "));
    }
    match bag.topics().find(|topic| topic.serialisation.is_none()) {
        Some(topic) => format!("{} is not in ROS's serialisation, and no other is supported", topic.name),
        None => "It has no image topics; point clouds are not supported".into(),
    }
}

//! Which topics are the depth and the colour.

use super::bag::{Bag, Topic};
use super::images::{KINDS, Picture};
use crate::source::bytes::Parsed;

/// Words in the names of a depth camera's other image topics.
const OTHER_STREAMS: &[&str] = &["infra", "/ir/", "/ir_", "confidence", "disparity", "fisheye", "amplitude"];

fn has(topic: &Topic, words: &[&str]) -> bool {
    let name = topic.name.to_lowercase();
    words.iter().any(|word| name.contains(word))
}

/// How many leading parts of two topics' names are the same.
pub fn shared_parts(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

/// Each image topic, with its encoding in lower case; empty if that cannot be read.
fn pictures(bag: &Bag) -> impl Iterator<Item = (&Topic, String)> {
    let encoding =
        |topic| bag.first(topic, |message| Ok(Picture::of(topic, message)?.encoding.to_lowercase()));
    bag.of_kind(KINDS)
        .filter(|topic| !has(topic, OTHER_STREAMS))
        .map(move |topic| (topic, encoding(topic).unwrap_or_default()))
}

fn is_depth(encoding: &str) -> bool {
    ["16uc1", "32fc1", "mono16", "z16"].iter().any(|name| encoding.starts_with(name))
        || encoding.contains("depth")
}

fn listed(bag: &Bag) -> String {
    let images: Vec<_> = bag.of_kind(KINDS).map(|topic| topic.name.as_str()).collect();
    if !images.is_empty() {
        return format!("Its image topics are: {}", images.join(", "));
    }
    match bag.topics.values().find(|topic| topic.wire.is_none()) {
        Some(topic) => format!("{} is not in ROS's serialisation, and no other is supported", topic.name),
        None => "It has no image topics; point clouds are not supported".into(),
    }
}

fn named<'a>(bag: &'a Bag, name: &str) -> Parsed<&'a Topic> {
    let found = bag.of_kind(KINDS).find(|topic| topic.name.trim_matches('/') == name.trim_matches('/'));
    found.ok_or_else(|| format!("it has no image topic {name}. {}", listed(bag)))
}

/// The topic `wanted` or, if that is empty, the likeliest; and whether there was a choice.
pub fn depth<'a>(bag: &'a Bag, wanted: &str) -> Parsed<(&'a Topic, bool)> {
    if !wanted.is_empty() {
        return Ok((named(bag, wanted)?, false));
    }
    // By name too, so that depth in a wrong encoding is refused for that reason.
    let possible: Vec<_> =
        pictures(bag).filter(|(topic, encoding)| is_depth(encoding) || has(topic, &["depth"])).collect();
    // The sensor's own depth has a wider view than one that was resampled to the colour camera.
    let best = possible.iter().min_by_key(|(topic, encoding)| {
        let resampled = has(topic, &["aligned", "registered", "to_rgb"]);
        (
            !is_depth(encoding),
            !has(topic, &["depth"]),
            super::standard::info_topic(bag, topic).is_none(),
            resampled,
            topic.kind != "Image",
        )
    });
    let (topic, _) =
        best.ok_or_else(|| format!("no depth topic was found; name it with --depth-topic. {}", listed(bag)))?;
    Ok((topic, possible.iter().filter(|(_, encoding)| is_depth(encoding)).count() > 1))
}

/// The topic `wanted` or, if that is empty, the colour topic nearest by name to `depth`.
pub fn colour<'a>(bag: &'a Bag, wanted: &str, depth: &Topic) -> Parsed<Option<&'a Topic>> {
    if !wanted.is_empty() {
        return named(bag, wanted).map(Some);
    }
    let says_colour = |topic: &Topic| has(topic, &["color", "colour", "rgb"]);
    let possible = pictures(bag).filter(|(topic, encoding)| {
        let is_grey = encoding.starts_with("mono") || encoding.starts_with("8uc1");
        topic.name != depth.name
            && !is_depth(encoding)
            && (says_colour(topic) || !(is_grey || has(topic, &["depth"])))
    });
    let best = possible.min_by_key(|(topic, encoding)| {
        let nearness = std::cmp::Reverse(shared_parts(&topic.name, &depth.name));
        (
            encoding.starts_with("bayer"),
            has(topic, &["depth"]),
            nearness,
            !says_colour(topic),
            encoding.starts_with("mono"),
            topic.kind != "Image",
        )
    });
    Ok(best.map(|(topic, _)| topic))
}

//! Telling from a name whether a file, a folder or a key is about depth or about colour.

use crate::source::contents::Stream;

const COLOUR_WORDS: [&str; 3] = ["color", "colour", "rgb"];

/// The name must be in lower case. One with both words, such as `aligned_depth_to_color`, is about depth.
pub fn stream_named(name: &str) -> Option<Stream> {
    if name.contains("depth") {
        Some(Stream::Depth)
    } else if names_colour(name) {
        Some(Stream::Colour)
    } else {
        None
    }
}

/// Whether a lower-case name has a word for colour. "RGB-D" is about both streams, and does not count.
pub fn names_colour(name: &str) -> bool {
    let name = name.replace("rgbd", "").replace("rgb-d", "");
    COLOUR_WORDS.iter().any(|word| name.contains(word))
}

/// Whether one of `words` stands alone in a name, with no letter beside it.
pub fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|character: char| !character.is_alphabetic()).any(|word| words.contains(&word))
}

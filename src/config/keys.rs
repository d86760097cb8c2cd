//! The settings as a list of keys, with what `config.toml` says about each.

use toml::Value;

use super::check;

pub const DEFAULTS: &str = include_str!("../../config.toml");

/// Settings whose names start with one of these act on a scan under way, or do not concern it.
const LIVE: [&str; 9] = [
    "finish.",
    "measure.",
    "tracking.",
    "refine.",
    "camera.",
    "viewer.",
    "kiosk.",
    "evidence.ignore_moving",
    "mapping.fragment_wait_s",
];

/// A value for a key, which has not been checked yet.
pub struct Assignment {
    /// The name has the form `section.key`.
    pub name: String,
    pub value: Value,
}

/// A key of `config.toml`.
pub struct Key {
    /// The name has the form `section.key`.
    pub name: String,
    /// This is the comment above the key. Keys that follow one another with no comment between share one.
    pub about: String,
    /// A number has a least and a greatest value.
    pub range: Option<[f64; 2]>,
}

impl Key {
    /// Every key, in the order of the file.
    pub fn all() -> Vec<Self> {
        let mut keys = Vec::new();
        let mut section = "";
        let mut about = String::new();
        let mut comment_has_ended = false;
        for line in DEFAULTS.lines() {
            if let Some(heading) = line.strip_prefix('[') {
                section = heading.trim_end_matches(']');
                comment_has_ended = true;
            } else if let Some(comment) = line.strip_prefix('#') {
                if comment_has_ended {
                    about = comment.trim().into();
                    comment_has_ended = false;
                } else {
                    about += comment;
                }
            } else if let Some((key, _)) = line.split_once(" =") {
                let name = format!("{section}.{key}");
                let range = check::range_of(&name).map(|range| [*range.start(), *range.end()]);
                keys.push(Self { name, about: about.clone(), range });
                comment_has_ended = true;
            }
        }
        keys
    }

    /// Whether the key can change without the scan starting again.
    pub fn is_live(&self) -> bool {
        LIVE.iter().any(|start| self.name.starts_with(start))
    }
}

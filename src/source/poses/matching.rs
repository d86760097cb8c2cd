//! Deciding which of a list's poses belongs to which frame, and whether enough frames have one.

use std::path::Path;

use super::folder::number_in_name;
use super::list::{Key, PoseList};
use crate::geometry::Pose;
use crate::source::bytes::Parsed;

/// Frames without a pose get a warning, and not only a note, if they are more than this share.
const WARNED_SHARE: f64 = 0.05;
/// No more than this share of the frames may lie outside the poses' times.
const MAX_UNSPANNED_SHARE: f64 = 0.5;
/// The share is smaller where only the poses place the frames.
const MAX_UNSPANNED_SHARE_IF_FIXED: f64 = 0.25;

/// What is known of all the frames of a recording.
pub struct Frames<'a> {
    pub stamps_s: Vec<f64>,
    /// This is false if the stamps were made from the frames' order.
    pub has_times: bool,
    /// This is empty unless each frame has a file.
    pub files: Vec<&'a Path>,
    /// These are the indices of the frames that the settings choose. There is at least one.
    pub played: Vec<usize>,
}

/// A list, and how a frame finds its pose in it.
pub struct Matched {
    pub list: PoseList,
    /// Each frame's stamp in the list, unless that is its time.
    keys: Option<Vec<f64>>,
    pub note: Option<String>,
    pub warning: Option<String>,
}

impl Matched {
    pub fn pose(&self, index: usize, stamp_s: f64) -> Option<Pose> {
        self.list.at(self.key(index, stamp_s))
    }

    fn key(&self, index: usize, stamp_s: f64) -> f64 {
        self.keys.as_ref().map_or(stamp_s, |keys| keys[index])
    }
}

/// With `is_fixed`, nothing but these poses will place the frames.
pub fn match_to(list: PoseList, frames: &Frames, is_fixed: bool) -> Parsed<Matched> {
    let keys = keys(&list, frames);
    let mut matched = Matched { list, keys, note: None, warning: None };
    let Matched { list, .. } = &matched;
    let played: Vec<f64> =
        frames.played.iter().map(|&index| matched.key(index, frames.stamps_s[index])).collect();
    let count = played.len();
    let unspanned = played.iter().filter(|&&key| !list.spans(key)).count();
    let missing = played.iter().filter(|&&key| list.at(key).is_none()).count();
    let total = frames.stamps_s.len();

    // ICL-NUIM's numbered poses lack the first frame's.
    let spare = usize::from(list.key == Key::Number && count > 1);
    if matched.keys.is_some() && unspanned > spare {
        return Err(too_few(list, total, [played[0], played[count - 1]]));
    }
    let spans = format!(
        "the poses run from {:.3} to {:.3} s, and the frames from {:.3} to {:.3} s",
        list.span[0],
        list.span[1],
        played[0],
        played[count - 1]
    );
    if missing == count && matched.keys.is_some() {
        return Err(
            "none of the chosen frames has a pose in it. Choose others with --start and --frames".into()
        );
    }
    if missing == count {
        return Err(format!(
            "no frame has a pose: {spans}. If they are on different clocks, shift the poses' times; or, with one \
             pose for each frame, remove the times"
        ));
    }
    let max_share = if is_fixed { MAX_UNSPANNED_SHARE_IF_FIXED } else { MAX_UNSPANNED_SHARE };
    if unspanned > 2 && unspanned as f64 > max_share * count as f64 {
        return Err(format!(
            "it has poses for {} frames, fewer than the {count} to scan: {spans}. Choose those with --start and \
             --frames, or leave out --poses",
            count - missing
        ));
    }
    if list.key == Key::Order && list.rows > total {
        matched.warning = Some(format!(
            "there are {} poses without times for {total} frames. The first {total} are used, in their order",
            list.rows
        ));
    } else if missing > 0 {
        let why = if matched.keys.is_none() && unspanned > 0 { format!(": {spans}") } else { String::new() };
        let remark = Some(format!("{missing} of the {count} frames have no given pose{why}"));
        if missing as f64 > WARNED_SHARE * count as f64 {
            matched.warning = remark;
        } else {
            matched.note = remark;
        }
    }
    Ok(matched)
}

fn too_few(list: &PoseList, total: usize, [first, last]: [f64; 2]) -> String {
    let remedy = "Give one for each frame, or give each a time, or choose frames with --start and --frames";
    if list.rows < total {
        return format!("it has {} poses, fewer than the {total} frames. {remedy}", list.rows);
    }
    let [from, to] = list.span;
    format!("its poses are numbered {from} to {to}, but the frames {first} to {last}. {remedy}")
}

/// Returns each frame's stamp in the list, or `None` if the frames' times serve.
fn keys(list: &PoseList, frames: &Frames) -> Option<Vec<f64>> {
    let total = frames.stamps_s.len();
    let places = || (0..total).map(|place| place as f64).collect();
    let is_one_each = list.poses.len() == total;
    let in_order = || list.poses.iter().map(|pose| pose.stamp_s).collect();
    match list.key {
        Key::Order => Some(places()),
        Key::Time if !frames.has_times && is_one_each => Some(in_order()),
        Key::Time => None,
        Key::Number if frames.has_times && are_seconds(list, frames) => None,
        Key::Number => {
            let is_count = |number: &f64| number.fract() == 0.0 && *number < f64::from(u32::MAX) / 8.0;
            let named: Option<Vec<f64>> =
                frames.files.iter().map(|file| number_in_name(file).filter(is_count)).collect();
            let named = named.filter(|numbers| numbers.len() == total && numbers.is_sorted_by(|a, b| a < b));
            let numbers: Vec<f64> = named.unwrap_or_else(places);
            if is_one_each && !numbers.iter().all(|&number| list.spans(number)) {
                Some(in_order())
            } else {
                Some(numbers)
            }
        }
    }
}

/// Whole numbers are seconds, and do not count frames, if they start and end about when the frames do.
fn are_seconds(list: &PoseList, frames: &Frames) -> bool {
    let ends_s = [frames.stamps_s[0], frames.stamps_s[frames.stamps_s.len() - 1]];
    let slack_s = 2.0 + (ends_s[1] - ends_s[0]) / 4.0;
    list.rows != frames.stamps_s.len()
        && list.span.iter().zip(ends_s).all(|(end, end_s)| (end - end_s).abs() < slack_s)
}

//! Choosing the poses that a recording's frames are given.

use std::path::Path;

use super::fitting::Remarks;
use super::reader::{FrameReader, Given};
use crate::config::{SourceSettings, UsePoses};
use crate::source::contents::Interpretation;
use crate::source::poses::check::{self, Pair, Verdict};
use crate::source::poses::{self, Form, Matched};
use crate::threads::guarded;
use crate::{Error, Frame, Result};

/// A less likely interpretation of a topic is taken if it fits the depth this many times as well.
const MIN_GAIN: f64 = 1.05;

/// Poses that are matched to the frames, and the pairs of frames that test them.
struct Tested {
    matched: Matched,
    pairs: Vec<Pair>,
    notes: Vec<String>,
}

/// Gives `reader` the poses that the settings ask for. Returns where they are from, if it has any.
pub fn settle(
    name: &Path,
    reader: &mut FrameReader,
    played: Vec<usize>,
    settings: &SourceSettings,
    remarks: &mut Remarks,
) -> Result<Option<String>> {
    let is_fixed = settings.use_poses == UsePoses::Fixed;
    if settings.use_poses == UsePoses::None {
        reader.set_given(Given::None);
        return Ok(None);
    }
    if settings.poses.is_empty() {
        let has_own = played.iter().any(|&index| reader.given_pose(index).is_some());
        if is_fixed && !has_own {
            return Err(Error::input(
                name,
                "--use-poses fixed needs poses, and this has none of its own. Give --poses FILE, or a bag's topic",
            ));
        }
        return Ok(has_own.then(|| "the recording's own".into()));
    }
    let form = Form::parse(&settings.pose_form)?;
    let path = Path::new(&settings.poses);
    let frames = reader.frames(played);
    let mut best: Option<Tested> = None;
    for Interpretation { list, notes } in read(path, reader, settings)? {
        let matched =
            poses::match_to(list, &frames, is_fixed).map_err(|problem| Error::input(path, problem))?;
        let pairs = pairs(reader, &matched, &frames.stamps_s);
        if best
            .as_ref()
            .is_none_or(|best| check::score(&pairs, form) > MIN_GAIN * check::score(&best.pairs, form))
        {
            best = Some(Tested { matched, pairs, notes });
        }
    }
    let Some(Tested { mut matched, pairs, notes }) = best else { return Ok(None) };
    remarks.notes.extend(notes);
    remarks.notes.extend(matched.note.take());
    remarks.warnings.extend(matched.warning.take());

    let verdict = check::judge(&pairs, form);
    remarks.warnings.extend(warning(&verdict, settings));
    // Steps that are known to be misread would only lead the tracking astray.
    if matches!(verdict, Verdict::FitAs(_)) && !is_fixed {
        reader.set_given(Given::None);
        return Ok(None);
    }
    matched.list.convert(|pose| form.to_ours(pose));
    reader.set_given(Given::Listed(matched));
    Ok(Some(settings.poses.clone()))
}

/// A name that is no file's may be a topic's.
fn read(path: &Path, reader: &FrameReader, settings: &SourceSettings) -> Result<Vec<Interpretation>> {
    if !path.exists() {
        let found = guarded("reader", || reader.streams().poses_in_topic(&settings.poses))?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(vec![Interpretation { list: poses::read(path)?, notes: Vec::new() }])
}

/// Reads the pairs of frames on which the poses are tested, and leaves out those that are bad.
fn pairs(reader: &FrameReader, matched: &Matched, stamps_s: &[f64]) -> Vec<Pair> {
    let posed: Vec<_> = stamps_s
        .iter()
        .enumerate()
        .map(|(index, &stamp_s)| (stamp_s, matched.pose(index, stamp_s)))
        .collect();
    let frame = |index: usize| {
        let frame = guarded("decoder", || reader.depth_alone(index)).ok()?;
        Some(Frame { given_pose: matched.pose(index, frame.stamp_s), ..frame })
    };
    let pair = |[first, second]: [usize; 2]| Pair::new(&frame(first)?, frame(second)?);
    check::choose_pairs(&posed).into_iter().filter_map(pair).collect()
}

fn warning(verdict: &Verdict, settings: &SourceSettings) -> Option<String> {
    let finding = format!("the depth contradicts the poses in {}", settings.poses);
    let form = match verdict {
        Verdict::Uncontradicted => return None,
        Verdict::Contradicted => {
            return Some(format!(
                "{finding}. They may be of another recording, on another clock, or of a sensor that is turned \
                 against the camera; or the depth's unit or intrinsics are wrong. --use-poses none ignores them"
            ));
        }
        Verdict::FitAs(form) => *form,
    };
    let outcome =
        if settings.use_poses == UsePoses::Fixed { "the model will be wrong" } else { "they are ignored" };
    if form == Form::OURS {
        return Some(format!("{finding}, so {outcome}. They fit as they are written: leave out --pose-form"));
    }
    let causes: Vec<String> = form.departures().into_iter().map(|(_, meaning)| meaning).collect();
    Some(format!(
        "{finding}, so {outcome}. They seem to be {}: give --pose-form {form}",
        causes.join(", and ")
    ))
}

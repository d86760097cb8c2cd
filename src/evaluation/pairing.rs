//! Finding the true pose that belongs to each estimated one.

use crate::geometry::{Pose, StampedPose};
use crate::source::NOMINAL_RATE_HZ;
use crate::source::poses::{Key, PoseList};

/// Poses further apart in time than this are no pair, as in the TUM benchmark.
pub const MAX_GAP_S: f64 = 0.02;
/// Fewer positions than this do not fix an alignment.
const MIN_PAIRS: usize = 3;
/// A time is a frame's number over the nominal rate if it is within this many frames of that.
const ROUNDING_FRAMES: f64 = 0.002;

#[derive(Clone, Copy)]
pub struct Pair {
    /// The estimated pose's stamp.
    pub stamp: f64,
    pub estimate: Pose,
    pub truth: Pose,
}

/// Both lists on one clock, and at least `MIN_PAIRS` pairs in order of time.
pub struct Paired {
    pub trajectory: Vec<StampedPose>,
    pub truth: Vec<StampedPose>,
    pub pairs: Vec<Pair>,
    /// The stamps are seconds, and do not count frames.
    pub has_times: bool,
    /// This says what was assumed, if the stamps alone did not pair the poses.
    pub note: Option<String>,
}

pub fn pair(mut trajectory: PoseList, mut truth: PoseList) -> Result<Paired, String> {
    for (name, list) in [("trajectory", &trajectory), ("truth", &truth)] {
        let count = list.poses.len();
        if count < MIN_PAIRS {
            return Err(format!(
                "the {name} has too few poses: {count}, where an alignment needs {MIN_PAIRS}"
            ));
        }
    }
    let has_times = trajectory.key == Key::Time || truth.key == Key::Time;
    let note = match (trajectory.key, truth.key) {
        (Key::Time, Key::Time) => None,
        (Key::Number, Key::Number) => {
            Some("both have whole numbers for stamps, so equal ones were paired".into())
        }
        (Key::Time, _) | (Key::Number, Key::Order) => take_stamps(&mut truth, "truth", &trajectory)?,
        _ => take_stamps(&mut trajectory, "trajectory", &truth)?,
    };
    let pair_of = |pose: &StampedPose| {
        let partner = nearest(&truth.poses, |pose| pose.stamp_s, pose.stamp_s, MAX_GAP_S)?;
        Some(Pair { stamp: pose.stamp_s, estimate: pose.world_from_camera, truth: partner.world_from_camera })
    };
    let pairs: Vec<Pair> = trajectory.poses.iter().filter_map(pair_of).collect();
    if pairs.len() < MIN_PAIRS {
        return Err(too_few(ends(&trajectory), ends(&truth), pairs.len()));
    }
    Ok(Paired { trajectory: trajectory.poses, truth: truth.poses, pairs, has_times, note })
}

/// The item nearest to `stamp`, if it is within `max_gap`. The items' stamps ascend.
pub fn nearest<T>(items: &[T], stamp_of: impl Fn(&T) -> f64, stamp: f64, max_gap: f64) -> Option<&T> {
    let gap = |item: &T| (stamp_of(item) - stamp).abs();
    let after = items.partition_point(|item| stamp_of(item) < stamp);
    let neighbours = items.iter().skip(after.saturating_sub(1)).take(2);
    neighbours.min_by(|a, b| gap(a).total_cmp(&gap(b))).filter(|item| gap(item) <= max_gap)
}

fn ends(list: &PoseList) -> [f64; 2] {
    [list.poses[0].stamp_s, list.poses[list.poses.len() - 1].stamp_s]
}

/// Puts a list that has no times on the clock of the `other`. Returns a note on how.
fn take_stamps(list: &mut PoseList, name: &str, other: &PoseList) -> Result<Option<String>, String> {
    if list.key == Key::Order && other.key == Key::Order && list.rows == other.rows {
        return Ok(None);
    }
    if list.key == Key::Number && are_seconds(list, other) {
        return Ok(None);
    }
    if list.poses.len() == other.poses.len() {
        for (pose, partner) in list.poses.iter_mut().zip(&other.poses) {
            pose.stamp_s = partner.stamp_s;
        }
        return Ok(Some(format!("the {name} has no times, so the poses were paired in their order")));
    }
    // Numbers with gaps might be the frames' places or their files' names, and there is no telling which.
    let counts_every_frame = list.span[1] - list.span[0] == (list.rows - 1) as f64;
    let is_nominal = |pose: &StampedPose| {
        let frame = pose.stamp_s * NOMINAL_RATE_HZ;
        (frame - frame.round()).abs() < ROUNDING_FRAMES
    };
    if counts_every_frame && other.key == Key::Time && other.poses.iter().all(is_nominal) {
        for pose in &mut list.poses {
            pose.stamp_s /= NOMINAL_RATE_HZ;
        }
        return Ok(Some(format!(
            "the {name} has no times, so its pose n was taken to be at n/{NOMINAL_RATE_HZ} s, as a scan stamps \
             frames that have none"
        )));
    }
    Err(format!(
        "the {name} has no times, and its {} poses cannot be paired in order with {}. Put a time before each pose",
        list.poses.len(),
        other.poses.len()
    ))
}

/// Whole numbers are seconds if they lie about within the times of the other poses. Counts of frames go far beyond.
fn are_seconds(numbered: &PoseList, timed: &PoseList) -> bool {
    let [first_s, last_s] = timed.span;
    let slack_s = 1.0 + (last_s - first_s) / 4.0;
    numbered.span.iter().all(|end| (first_s - slack_s..last_s + slack_s).contains(end))
}

fn too_few([first, last]: [f64; 2], [true_first, true_last]: [f64; 2], pairs: usize) -> String {
    let spans = format!(
        "The trajectory runs from {first:.3} to {last:.3}, and the truth from {true_first:.3} to {true_last:.3}"
    );
    if last < true_first || true_last < first {
        return format!(
            "they do not overlap in time. {spans}. Check that they are of one recording, and on one clock"
        );
    }
    format!(
        "only {pairs} of the poses have a true pose within {} ms, where an alignment needs {MIN_PAIRS}. {spans}. \
         Give the truth at the frames' times",
        MAX_GAP_S * 1e3
    )
}

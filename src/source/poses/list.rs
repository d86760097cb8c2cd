//! Poses in order, and the pose at a time between them.

use crate::geometry::{Pose, StampedPose};
use crate::source::folders::stamps;

/// A time this near to a pose's is that pose's own, rounded.
const SAME_TIME_S: f64 = 0.005;
/// A gap between poses is bridged if it is no longer than this, or than `MAX_GAP_STEPS` of the usual steps.
const MAX_GAP_S: f64 = 0.25;
const MAX_GAP_STEPS: f64 = 2.5;
/// Between numbered poses, one that is missing is a gap.
const MAX_NUMBERED_GAP_STEPS: f64 = 1.5;

/// What the stamps of a list's poses are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// Times in seconds.
    Time,
    /// Whole numbers from a column or from the files' names, which most likely count frames.
    Number,
    /// The file has no stamps, so these are the rows' places, from 0.
    Order,
}

/// At least one pose, with stamps that ascend strictly.
#[derive(Clone, Debug, PartialEq)]
pub struct PoseList {
    pub poses: Vec<StampedPose>,
    pub key: Key,
    /// The first and last stamps. These count the rows that mark a frame as having no pose.
    pub span: [f64; 2],
    /// How many rows there are, with those.
    pub rows: usize,
    max_gap: f64,
}

impl PoseList {
    /// Of rows with one stamp, the first is kept. Returns `None` if no row has a pose.
    pub fn new(mut rows: Vec<(f64, Option<Pose>)>, key: Key) -> Option<Self> {
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        rows.dedup_by_key(|row| row.0);
        let all_stamps: Vec<f64> = rows.iter().map(|row| row.0).collect();
        let step = stamps::usual_step(&all_stamps).unwrap_or(0.0);
        let max_gap = match key {
            Key::Time => MAX_GAP_S.max(MAX_GAP_STEPS * step),
            Key::Number | Key::Order => MAX_NUMBERED_GAP_STEPS * step,
        };
        let stamped =
            |&(stamp_s, pose): &(f64, Option<Pose>)| Some(StampedPose { stamp_s, world_from_camera: pose? });
        let poses: Vec<StampedPose> = rows.iter().filter_map(stamped).collect();
        if poses.is_empty() {
            return None;
        }
        Some(Self { poses, key, span: [rows[0].0, rows[rows.len() - 1].0], rows: rows.len(), max_gap })
    }

    /// Replaces each pose by what `change` makes of it.
    pub fn convert(&mut self, change: impl Fn(&Pose) -> Pose) {
        for pose in &mut self.poses {
            pose.world_from_camera = change(&pose.world_from_camera);
        }
    }

    pub fn spans(&self, stamp: f64) -> bool {
        (self.span[0] - SAME_TIME_S..=self.span[1] + SAME_TIME_S).contains(&stamp)
    }

    /// Interpolates the pose at `stamp`. There is none outside the list's span, or in a long gap.
    pub fn at(&self, stamp: f64) -> Option<Pose> {
        let next = self.poses.partition_point(|pose| pose.stamp_s < stamp);
        let before = self.poses[..next].last();
        let after = self.poses.get(next);
        if let (Some(before), Some(after)) = (before, after)
            && after.stamp_s - before.stamp_s <= self.max_gap
        {
            let share = (stamp - before.stamp_s) / (after.stamp_s - before.stamp_s);
            return Some(between(&before.world_from_camera, &after.world_from_camera, share));
        }
        let same = after.into_iter().chain(before).find(|pose| (pose.stamp_s - stamp).abs() <= SAME_TIME_S);
        same.map(|pose| pose.world_from_camera)
    }
}

fn between(from: &Pose, to: &Pose, share: f64) -> Pose {
    let position = from.translation.vector.lerp(&to.translation.vector, share);
    let turn = (from.rotation.inverse() * to.rotation).powf(share);
    Pose::from_parts(position.into(), from.rotation * turn)
}

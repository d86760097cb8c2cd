//! What became of each frame, and what the steps since the last keyframe add up to.

use nalgebra::Matrix6;

use crate::geometry::Pose;
use crate::geometry::estimate::Estimate;
use crate::odometry::{Grade, Placed, View};

/// A position that is known no better than this is not known at all.
const MAX_SIGMA_M: f64 = 100.0;

/// One frame that the scan was given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub stamp_s: f64,
    pub grade: Grade,
    /// Its index in the path, if it counts as tracked.
    pub step: Option<usize>,
    /// One sigma of its position, against the model near it.
    pub sigma_m: f32,
    pub is_uncertain: bool,
    /// Its pose by the source, in the source's own world.
    pub given: Option<Pose>,
}

/// A scan from a file of version 1 has no entries for its earlier frames.
#[derive(Clone, Default)]
pub struct Journal {
    pub entries: Vec<Entry>,
}

impl Journal {
    /// Notes a frame, after which the path has so many `steps`.
    pub fn add(&mut self, view: &View, placed: &Placed, steps: usize) {
        self.entries.push(Entry {
            stamp_s: view.frame.stamp_s,
            grade: placed.grade,
            step: None,
            sigma_m: placed.estimate().position_sigma_m().min(MAX_SIGMA_M) as f32,
            is_uncertain: placed.is_uncertain,
            given: view.frame.given_pose,
        });
        let new_steps = if placed.starts_fragment() { 1 } else { placed.confirmed.len() };
        for (entry, step) in self.entries.iter_mut().rev().zip((0..steps).rev()).take(new_steps) {
            entry.step = Some(step);
        }
    }

    /// How many tracked frames were uncertain.
    pub fn uncertain(&self) -> usize {
        self.entries.iter().filter(|entry| entry.is_uncertain && entry.step.is_some()).count()
    }
}

/// The way from the last keyframe to the camera.
#[derive(Clone, Copy)]
pub struct Leg {
    /// The motion by the given poses, if every step had one.
    pub given: Option<Estimate>,
    /// The covariance at the end of the worst uncertain stretch, if there was any.
    pub slide: Option<Matrix6<f64>>,
}

impl Leg {
    pub const BROKEN: Self = Self { given: None, slide: None };

    pub fn at_keyframe() -> Self {
        Self { given: Some(Estimate::exact(Pose::identity())), slide: None }
    }

    pub fn extend(&mut self, placed: &Placed) {
        if placed.confirmed.is_empty() {
            return;
        }
        self.given = self.given.zip(placed.given_step).map(|(so_far, step)| so_far.then(&step));
        // The covariance grows through an uncertain stretch, so its largest is the whole stretch's.
        if placed.is_uncertain && self.slide.is_none_or(|slide| placed.covariance.trace() > slide.trace()) {
            self.slide = Some(placed.covariance);
        }
    }
}

//! Placing a frame: by tracking, by recognising it when that fails, or by starting a fragment with it.

use std::sync::Arc;

use super::alignment::{Fit, Grade, Raycaster};
use super::finding::Finder;
use super::placed::{Continuity, Placed};
use super::prior::{Basis, Hints, Prior, later_from_now};
use super::search::{Recall, Surroundings};
use super::stages::{Effort, StageCache};
use super::starting::Sight;
use super::track::Track;
use super::view::{Limits, Observation, View};
use crate::Result;
use crate::config::Settings;
use crate::geometry::{Frame, Mask, Pose, StampedPose};
use crate::gpu::Gpu;
use crate::schedule::Schedule;

/// Each tracked frame moves the usual depth by this share of the way to its own.
const USUAL_DEPTH_GAIN: f32 = 0.1;

pub struct Odometry {
    stages: StageCache,
    hints: Hints,
    /// This is `None` until a frame has started the first fragment.
    track: Option<Track>,
    /// How well the last frame fitted the model.
    fit: Fit,
    /// The last frame was tracked, but its step was not fixed in every direction.
    is_uncertain: bool,
    /// The last frame had a colour image.
    had_colour: bool,
    /// How far away the scene has lately been, or 0 before any frame.
    usual_depth_m: f32,
    /// What was moving in the last frame.
    moving: Option<Arc<Mask>>,
    /// How often tracking came back after being lost.
    recoveries: usize,
}

impl Odometry {
    pub fn new(gpu: &Gpu, settings: &Settings) -> Self {
        let stages = StageCache::new(gpu, settings);
        Self {
            stages,
            hints: Hints::new(settings),
            track: None,
            fit: Fit::default(),
            is_uncertain: false,
            had_colour: false,
            usual_depth_m: 0.0,
            moving: None,
            recoveries: 0,
        }
    }

    /// Takes up a scan whose last pose was `last`, or starts anew. The camera is lost until a frame is recognised.
    pub fn resume(&mut self, last: Option<StampedPose>, recoveries: usize) {
        self.track = last.map(Track::lost_at);
        self.hints = Hints::new(self.stages.settings());
        self.fit = Fit::default();
        self.is_uncertain = false;
        self.usual_depth_m = 0.0;
        self.moving = None;
        self.recoveries = recoveries;
    }

    /// Makes the kernels and buffers for frames like this one, unless they are there already.
    pub fn adapt_to(&mut self, frame: &Frame, model: &mut impl Raycaster) -> Result<()> {
        if !self.stages.adapt_to(frame) {
            self.stages.for_frame(frame)?;
            self.look_afresh(model)?;
        }
        Ok(())
    }

    pub fn prior(&mut self, frame: &Frame) -> Prior {
        self.hints.prior(frame, self.track.as_ref())
    }

    /// Uploads the scan's frame `number`, and keeps the depth that is within `limits`.
    pub fn prepare(&mut self, frame: &Frame, number: usize, prior: &Prior, limits: Limits) -> Result<View> {
        let sensor = self.stages.sensor();
        let stages = self.stages.for_frame(frame)?;
        stages.preparer.limit(limits.range_m, limits.object.as_ref(), &prior.estimate.pose);
        stages.preparer.prepare(frame, &prior.later_from_now)?;
        Ok(View {
            frame: frame.clone(),
            number,
            images: stages.preparer.prepared.clone(),
            limits,
            sensor,
            later_from_now: prior.later_from_now,
            moving: None,
            thumbnail: stages.tracker.thumbnail_reader(),
        })
    }

    /// Finds the view's pose, and masks what is moving in it.
    pub fn place(
        &mut self,
        view: &mut View,
        prior: &Prior,
        model: &mut impl Surroundings,
        map: &mut impl Recall,
        schedule: Schedule,
    ) -> Result<Placed> {
        let mut placed = self.find_pose(view, prior, model, map, schedule)?;
        placed.is_only_tracked = self.stages.effort() == Effort::Least && view.number % 2 == 1;
        self.is_uncertain = placed.is_uncertain;
        self.had_colour = view.frame.colour.is_some();
        if placed.starts_fragment() || !placed.confirmed.is_empty() {
            self.hints.tracked(&view.frame, placed.world_from_camera);
        }
        Ok(placed)
    }

    fn find_pose(
        &mut self,
        view: &mut View,
        prior: &Prior,
        model: &mut impl Surroundings,
        map: &mut impl Recall,
        schedule: Schedule,
    ) -> Result<Placed> {
        let settings = self.stages.settings();
        let has_no_box = settings.object.enabled && prior.is_first && view.limits.object.is_none();
        let sight = Sight::of(view, &prior.estimate.pose);
        let can_start = !has_no_box && sight.has_depth && !sight.is_blocked(self.usual_depth_m);
        let fragment_wait_s = settings.mapping.fragment_wait_s;
        let last_mask = self.moving.take();

        let stages = self.stages.for_frame(&view.frame)?;
        stages.tracker.take_frame(&view.images)?;
        let lacks_its_pose = self.hints.are_fixed() && view.frame.given_pose.is_none();
        let has_no_anchor = self.hints.are_fixed() && prior.basis != Basis::FixedPose;
        let Some(track) = self.track.as_mut().filter(|_| !has_no_anchor) else {
            if can_start && !lacks_its_pose {
                self.usual_depth_m = sight.depth_m;
                return Ok(self.start_fragment(&view.frame));
            }
            self.track = self.track.as_ref().map(|track| Track::lost_at(track.last_known()));
            return Ok(Placed::at(prior.estimate.pose, Grade::Lost, Continuity::Continues));
        };

        let was_lost = track.is_lost();
        let finder = Finder {
            stages,
            view,
            prior,
            track,
            model,
            map,
            schedule,
            follows_colourless: !self.had_colour,
            last_mask: last_mask.as_deref(),
        };
        let found = finder.find(can_start)?;
        self.moving = view.moving.clone();
        self.fit = found.attempt.fit;
        let verdict = track.judge(&found.attempt);
        if let Some(seen) = &found.convincing {
            self.hints.compare(&view.frame, prior, seen);
        }

        if verdict.grade == Grade::Good {
            self.usual_depth_m += USUAL_DEPTH_GAIN * (sight.depth_m - self.usual_depth_m);
        }

        let gives_up = found.is_elsewhere || track.searched_s() >= fragment_wait_s;
        if verdict.grade == Grade::Lost && gives_up && can_start {
            return Ok(self.start_fragment(&view.frame));
        }
        let mut continuity = Continuity::Continues;
        if was_lost && !track.is_lost() {
            continuity = Continuity::Recovers;
            self.recoveries += 1;
        } else if found.attempt.has_jumped && !track.is_lost() {
            continuity = Continuity::Recovers;
        }
        Ok(Placed {
            covariance: track.estimate().covariance,
            is_uncertain: found.attempt.posterior.is_uncertain && verdict.grade != Grade::Lost,
            given_step: (prior.basis == Basis::GivenStep).then_some(prior.step),
            confirmed: verdict.confirmed,
            ..Placed::at(track.motion().pose, verdict.grade, continuity)
        })
    }

    fn start_fragment(&mut self, frame: &Frame) -> Placed {
        let world_from_camera = self.hints.first_pose(frame);
        self.hints.leave_world();
        self.track = Some(Track::starting_at(StampedPose { stamp_s: frame.stamp_s, world_from_camera }));
        Placed::at(world_from_camera, Grade::Good, Continuity::StartsFragment)
    }

    /// Moves the camera into a corrected world.
    pub fn shift(&mut self, new_from_old: &Pose) {
        if let Some(track) = &mut self.track {
            track.shift(new_from_old);
        }
        self.hints.shift(new_from_old);
    }

    /// Raycasts the model that the next frame is aligned to, after the frame that was `placed`.
    pub fn look_at(&mut self, model: &mut impl Raycaster, placed: &Placed) -> Result<()> {
        let (Some(stages), Some(track)) = (self.stages.last_used(), &self.track) else { return Ok(()) };
        if placed.is_fit_to_fuse() {
            stages.tracker.look_from_frame(model, &track.motion().pose)
        } else if placed.grade == Grade::Good {
            // The frame was left out to save time. The model has not changed, so the last raycast still serves.
            Ok(())
        } else {
            stages.tracker.look_from(model, &track.motion().pose)
        }
    }

    /// Raycasts a model that has changed between two frames.
    pub fn look_afresh(&mut self, model: &mut impl Raycaster) -> Result<()> {
        let (Some(stages), Some(track)) = (self.stages.last_used(), &self.track) else { return Ok(()) };
        stages.tracker.look_from(model, &track.motion().pose)
    }

    /// An observation of any frame for the viewer, with the thumbnail of the last frame that was scanned.
    pub fn observation_of(
        &mut self,
        frame: &Frame,
        moving: Option<Arc<Mask>>,
    ) -> Result<Option<Observation>> {
        let later_from_now = later_from_now(frame, self.track.as_ref());
        let Some(stages) = self.stages.last_used() else { return Ok(None) };
        let thumbnail = stages.tracker.thumbnail_reader().read()?;
        Ok(Some(Observation { frame: frame.clone(), later_from_now, moving, thumbnail }))
    }

    /// Where the camera is or, while it is lost, where it is being looked for.
    pub fn world_from_camera(&self) -> Option<Pose> {
        Some(self.track.as_ref()?.motion().pose)
    }

    /// The last frame's pose, if it was tracked.
    pub fn tracked_pose(&self) -> Option<StampedPose> {
        self.track.as_ref().filter(|track| !track.is_lost()).map(Track::last_known)
    }

    /// How fast the camera is turning, in radians a second.
    pub fn turn_rate(&self) -> f64 {
        const MOMENT_S: f64 = 0.01;
        self.track.as_ref().map_or(0.0, |track| track.motion().over(MOMENT_S).rotation.angle() / MOMENT_S)
    }

    pub fn fit(&self) -> Fit {
        self.fit
    }

    pub fn is_uncertain(&self) -> bool {
        self.is_uncertain
    }

    /// What the user should know about the given poses and the gyro.
    pub fn warnings(&self) -> Vec<String> {
        self.hints.warnings()
    }

    pub fn moving(&self) -> Option<&Arc<Mask>> {
        self.moving.as_ref()
    }

    pub fn recoveries(&self) -> usize {
        self.recoveries
    }

    pub fn effort(&self) -> Effort {
        self.stages.effort()
    }

    pub fn set_effort(&mut self, effort: Effort) {
        self.stages.set_effort(effort);
    }

    pub fn set_settings(&mut self, settings: &Settings) {
        self.stages.set_settings(settings);
    }

    /// The width of the image that the last frame was tracked at.
    #[cfg(test)]
    pub fn tracked_width(&mut self) -> Option<usize> {
        Some(self.stages.last_used()?.tracker.camera().width)
    }
}

//! Placing a frame: by tracking, by recognising it when that fails, or by starting a fragment with it.

use std::sync::Arc;

use super::alignment::{Fit, Grade, Raycaster};
use super::placed::{Continuity, Placed};
use super::prior::{Prior, upright};
use super::search::{Recall, Search, Surroundings, first_convincing, without_what_moves};
use super::stages::{Effort, StageCache};
use super::track::{Attempt, Track};
use super::view::{Limits, Observation, View};
use crate::Result;
use crate::config::Settings;
use crate::geometry::{Frame, Mask, Pose, StampedPose};
use crate::gpu::Gpu;
use crate::schedule::Schedule;

/// A fragment is started only from a frame with depth in this share of its pixels, so that it can be tracked.
const MIN_STARTING_SHARE: f64 = 0.05;

pub struct Odometry {
    stages: StageCache,
    /// This is `None` until a frame has started the first fragment.
    track: Option<Track>,
    /// How well the last frame fitted the model.
    fit: Fit,
    /// What was moving in the last frame.
    moving: Option<Arc<Mask>>,
    /// How often tracking came back after being lost.
    recoveries: usize,
}

impl Odometry {
    pub fn new(gpu: &Gpu, settings: &Settings) -> Self {
        let stages = StageCache::new(gpu, settings);
        Self { stages, track: None, fit: Fit::default(), moving: None, recoveries: 0 }
    }

    /// Takes up a scan whose last pose was `last`, or starts anew. The camera is lost until a frame is recognised.
    pub fn resume(&mut self, last: Option<StampedPose>, recoveries: usize) {
        self.track = last.map(Track::lost_at);
        self.fit = Fit::default();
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

    pub fn prior(&self, frame: &Frame) -> Prior {
        Prior::new(frame, self.track.as_ref().map(Track::motion))
    }

    /// Uploads the scan's frame `number`, and keeps the depth that is within `limits`.
    pub fn prepare(&mut self, frame: &Frame, number: usize, prior: &Prior, limits: Limits) -> Result<View> {
        let sensor = self.stages.sensor();
        let stages = self.stages.for_frame(frame)?;
        stages.preparer.limit(limits.range_m, limits.object.as_ref(), &prior.world_from_camera);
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
        let settings = self.stages.settings();
        let has_no_box = settings.object.enabled && prior.is_first && view.limits.object.is_none();
        let range_m = settings.sensor.min_depth_m..=settings.sensor.max_depth_m;
        let can_start = |frame: &Frame| !has_no_box && has_enough_depth(frame, &range_m);
        let fragment_wait_s = settings.mapping.fragment_wait_s;
        let is_only_tracked = self.stages.effort() == Effort::Least && view.number % 2 == 1;
        let was_moving = self.moving.take().is_some();

        let stages = self.stages.for_frame(&view.frame)?;
        stages.tracker.take_frame(&view.images)?;
        let Some(track) = &mut self.track else {
            if can_start(&view.frame) {
                return Ok(self.start_fragment(&view.frame, is_only_tracked));
            }
            return Ok(Placed {
                world_from_camera: prior.world_from_camera,
                grade: Grade::Lost,
                continuity: Continuity::Continues,
                confirmed: Vec::new(),
                is_only_tracked,
            });
        };

        let whole = stages.tracker.align(&prior.world_from_camera)?;
        let alignment = without_what_moves(stages, view, whole, was_moving, model)?;
        self.moving = view.moving.clone();
        let has_depth = alignment.fit.grade() == Grade::Good || can_start(&view.frame);
        let mut attempt = Attempt { stamp_s: view.frame.stamp_s, alignment, is_recognised: false, has_depth };

        let was_lost = track.is_lost();
        let mut is_elsewhere = false;
        if has_depth && track.needs_second_opinion(&alignment.fit) {
            let is_lost = was_lost || alignment.fit.grade() == Grade::Lost;
            let search = if is_lost { Search::Everywhere } else { Search::LastKeyframe };
            let candidates = map.candidates(view, search, schedule)?;
            if let Some(better) = first_convincing(stages, view, &candidates.poses, &alignment, model)? {
                attempt.alignment = better;
                attempt.is_recognised = true;
            }
            is_elsewhere = candidates.is_elsewhere;
        }

        let verdict = track.judge(&attempt);
        self.fit = attempt.alignment.fit;
        let gives_up = is_elsewhere || track.searched_s() >= fragment_wait_s;
        if verdict.grade == Grade::Lost && gives_up && can_start(&view.frame) {
            return Ok(self.start_fragment(&view.frame, is_only_tracked));
        }
        let mut continuity = Continuity::Continues;
        if was_lost && !track.is_lost() {
            continuity = Continuity::Recovers;
            self.recoveries += 1;
        }
        Ok(Placed {
            world_from_camera: track.motion().pose,
            grade: verdict.grade,
            continuity,
            confirmed: verdict.confirmed,
            is_only_tracked,
        })
    }

    fn start_fragment(&mut self, frame: &Frame, is_only_tracked: bool) -> Placed {
        let world_from_camera = upright(frame);
        self.track = Some(Track::starting_at(StampedPose { stamp_s: frame.stamp_s, world_from_camera }));
        Placed {
            world_from_camera,
            grade: Grade::Good,
            continuity: Continuity::StartsFragment,
            confirmed: Vec::new(),
            is_only_tracked,
        }
    }

    /// Moves the camera into a corrected world.
    pub fn shift(&mut self, new_from_old: &Pose) {
        if let Some(track) = &mut self.track {
            track.shift(new_from_old);
        }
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
        let later_from_now = self.prior(frame).later_from_now;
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

/// Looks at every seventh pixel.
fn has_enough_depth(frame: &Frame, range_m: &std::ops::RangeInclusive<f32>) -> bool {
    let sample = (0..frame.calibration.depth.pixels()).step_by(7);
    let usable = sample.clone().filter_map(|index| frame.depth_m(index)).filter(|z| range_m.contains(z));
    usable.count() as f64 >= MIN_STARTING_SHARE * sample.len() as f64
}

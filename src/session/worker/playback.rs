//! Moving about in a recording. Frames that were scanned are only shown again; the model stays as it is.

use std::time::{Duration, Instant};

use super::Session;
use crate::geometry::Pose;
use crate::map::best_motion;
use crate::scanner::STAGES;
use crate::session::{Moment, Playback};
use crate::source::recorder::Recorder;
use crate::threads::locked;
use crate::{Frame, Grade, Result};

/// A longer gap between a recording's stamps is not waited out.
const MAX_WAIT_S: f64 = 0.5;

impl Session<'_> {
    pub(super) fn play(&mut self) {
        (self.playing, self.last) = (true, None);
        if self.frames.is_none() && self.reviewed.is_none() && self.position > 0 {
            self.review(0);
        }
    }

    /// Pauses at the frame `index`, scanning up to it if need be.
    pub(super) fn seek(&mut self, index: usize) {
        self.pause();
        self.steps = (index + 1).saturating_sub(self.position);
        self.review(index);
    }

    pub(super) fn step(&mut self) {
        match self.reviewed {
            Some(index) => self.seek(index + 1),
            None => (self.playing, self.steps, self.last) = (false, self.steps + 1, None),
        }
    }

    fn review(&mut self, index: usize) {
        if self.source.camera().is_none() {
            self.reviewed = Some(index).filter(|index| index + 1 < self.position);
            self.showing.input_is_stale = true;
        }
    }

    /// Sets when the frame after one with this stamp is due. Returns the time since the frame before.
    pub(super) fn keep_pace(&mut self, stamp_s: f64) -> Option<Duration> {
        let now = Instant::now();
        let last = self.last.replace((stamp_s, now));
        let wait_s = last.map_or(0.0, |(before_s, _)| (stamp_s - before_s).clamp(0.0, MAX_WAIT_S));
        // A scanner that is behind does not hurry afterwards.
        self.due = (self.due + Duration::from_secs_f64(wait_s / self.shown().pace.speed)).max(now);
        last.map(|(_, then)| now - then)
    }

    /// Goes on through frames that were scanned, and shows the one that was asked for.
    pub(super) fn advance_review(&mut self) -> Result<()> {
        if let Some(index) = self.reviewed.filter(|_| self.playing && Instant::now() >= self.due) {
            self.review(index + 1);
            if self.reviewed.is_none() && self.frames.is_none() && self.shown().pace.loops {
                return self.restart();
            }
        }
        if !std::mem::take(&mut self.showing.input_is_stale) {
            return Ok(());
        }
        let Some(frame) = self
            .reviewed
            .or(self.position.checked_sub(1))
            .or(self.frames.as_ref().map(|_| 0))
            .and_then(|index| self.source.frame(index))
        else {
            return Ok(());
        };
        self.reviewed.is_some().then(|| self.keep_pace(frame.stamp_s));
        self.showing.show_input(&frame);
        self.mailbox.update(|snapshot| {
            snapshot.scan.input = Some(frame);
            self.describe(&mut snapshot.scan);
        });
        Ok(())
    }

    /// The frame on screen.
    pub(super) fn moment(&self) -> Option<Moment> {
        let history = locked(&self.history);
        let until = self
            .reviewed
            .map_or(history.len(), |index| history.partition_point(|moment| moment.index <= index));
        history[..until].last().copied()
    }

    /// Where the camera was for the frame on screen, if that is in the fragment on screen.
    pub(super) fn shown_pose(&self) -> Option<Pose> {
        let (mapping, Some(_)) = (&self.scanner.mapping, self.reviewed) else {
            return self.scanner.track.as_ref().map(|track| track.motion.pose);
        };
        let step = mapping.record.atlas.path.get(self.moment()?.steps.checked_sub(1)?)?;
        (Some(mapping.record.atlas.fragment_of(step)) == mapping.fragment()).then_some(step.pose)
    }

    pub(super) fn note_moment(&mut self, frame: &Frame, grade: Grade) {
        let (stopwatch, mut history) = (&mut self.scanner.stopwatch, locked(&self.history));
        let stages = stopwatch.stages.take();
        let time_of = |name| {
            stages
                .iter()
                .flatten()
                .find(|stage| stage.name == name)
                .map_or(0.0, |stage| stage.times_ms.iter().sum())
        };
        let index = if frame.is_live { history.len() } else { self.position - 1 };
        history.push(Moment {
            index,
            grade,
            fit: self.scanner.fit,
            steps: self.scanner.mapping.record.atlas.path.len(),
            frame_ms: stopwatch.frames_ms.last().copied().unwrap_or_default(),
            stages_ms: stages.as_ref().map(|_| STAGES.map(time_of)),
        });
    }

    /// Each tracked frame's index and its distance from the truth in metres, after the best rigid alignment.
    pub(super) fn errors(&mut self) -> Vec<[f64; 2]> {
        let (truth, mapping) = (self.truth.get_or_insert_with(|| self.source.truth()), &self.scanner.mapping);
        let (history, atlas) = (locked(&self.history).clone(), &mapping.record.atlas);
        let pair = |moment: &Moment| {
            let step = atlas
                .path
                .get(moment.steps.checked_sub(1)?)
                .filter(|step| Some(atlas.fragment_of(step)) == mapping.fragment())?;
            Some((moment.index, [truth.at(step.stamp_s)?, step.pose.translation.vector]))
        };
        let (indices, pairs): (Vec<_>, Vec<_>) =
            history.iter().filter(|moment| moment.grade != Grade::Lost).filter_map(pair).unzip();
        let Some((truth_from_scan, _)) = best_motion(&pairs) else { return Vec::new() };
        let error = |(index, [truth, own]): (usize, [nalgebra::Vector3<f64>; 2])| {
            [index as f64, (truth_from_scan.transform_point(&own.into()).coords - truth).norm()]
        };
        indices.into_iter().zip(pairs).map(error).collect()
    }

    pub(super) fn publish_playback(&self) {
        let playback = match (self.frames.is_some() || self.reviewed.is_some(), self.playing) {
            (false, _) => Playback::Finished,
            (_, true) => Playback::Playing,
            (_, false) => Playback::Paused,
        };
        let (recording, is_behind) = (self.recorder.as_ref().map(Recorder::tally), self.showing.is_behind());
        self.mailbox.update(|snapshot| {
            (snapshot.playback, snapshot.recording, snapshot.is_behind) = (playback, recording, is_behind)
        });
    }
}

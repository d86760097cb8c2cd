//! One scan with all that belongs to it, so that Reset, Open and Undo each move one thing.
//!
//! The window and the `scan` command both scan, finish, save and export through this.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nalgebra::Vector3;

use super::origin::Origin;
use crate::geometry::Pose;
use crate::map::{Step, best_motion};
use crate::odometry::Fit;
use crate::scanner::exporting::{Baked, Export, Written};
use crate::scanner::results::{Report, Run, report, write_results};
use crate::scanner::timing::{STAGES, Stage};
use crate::source::Truth;
use crate::threads::locked;
use crate::{Error, Frame, Grade, Result, Scanner, Source, files};

/// How one frame was scanned.
#[derive(Clone, Copy)]
pub struct Moment {
    /// The frame's index in the source.
    pub index: usize,
    pub grade: Grade,
    pub fit: Fit,
    /// It was tracked, but nothing fixed its step in every direction.
    pub is_uncertain: bool,
    /// The length of the path after it.
    pub steps: usize,
    pub frame_ms: f32,
    pub stages_ms: Option<[f32; STAGES.len()]>,
}

pub struct OpenScan {
    pub origin: Origin,
    pub source: Source,
    pub scanner: Scanner,
    /// It holds work that is in no saved scan.
    pub is_unsaved: bool,
    /// Its recording has been played to the end.
    pub has_ended: bool,
    /// How many frames have been taken from the source, those that could not be read included.
    position: usize,
    skipped: usize,
    /// Every frame that has been scanned. The viewer shares it.
    history: Arc<Mutex<Vec<Moment>>>,
    /// How long it has been scanning.
    pub elapsed: Duration,
    /// The true path, which is read when it is first wanted.
    truth: Option<Truth>,
}

fn stage_ms(stages: &[Stage], name: &str) -> f32 {
    let stage = stages.iter().find(|stage| stage.name == name);
    stage.and_then(|stage| stage.times_ms.last()).copied().unwrap_or(0.0)
}

impl OpenScan {
    /// The scanner may be empty, or hold a saved scan that the source goes on with.
    pub fn new(origin: Origin, source: Source, mut scanner: Scanner) -> Self {
        scanner.set_schedule(source.schedule());
        Self {
            origin,
            source,
            scanner,
            is_unsaved: false,
            has_ended: false,
            position: 0,
            skipped: 0,
            history: Arc::default(),
            elapsed: Duration::ZERO,
            truth: None,
        }
    }

    /// An empty scan of the same source, with the same settings.
    pub fn restarted(&self) -> Result<Self> {
        let scanner = Scanner::on(self.scanner.gpu().clone(), self.scanner.config())?;
        Ok(Self::new(Origin { is_silent: false, ..self.origin.clone() }, self.source.clone(), scanner))
    }

    pub fn is_live(&self) -> bool {
        self.source.camera().is_some()
    }

    /// No frame has started its model.
    pub fn is_empty(&self) -> bool {
        self.scanner.map().atlas().path.is_empty()
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn skipped(&self) -> usize {
        self.skipped
    }

    pub fn history(&self) -> &Arc<Mutex<Vec<Moment>>> {
        &self.history
    }

    /// Counts a frame that could not be read.
    pub fn skip(&mut self) {
        self.position += 1;
        self.skipped += 1;
    }

    /// Scans the source's next frame.
    pub fn process(&mut self, frame: &Frame) -> Result<Grade> {
        let index = if self.is_live() { locked(&self.history).len() } else { self.position };
        self.position += 1;
        let grade = self.scanner.process(frame)?;
        if grade == Grade::Good && !self.origin.is_backdrop {
            self.is_unsaved = true;
        }
        let stopwatch = self.scanner.stopwatch();
        locked(&self.history).push(Moment {
            index,
            grade,
            fit: self.scanner.odometry().fit(),
            is_uncertain: self.scanner.odometry().is_uncertain(),
            steps: self.scanner.map().atlas().path.len(),
            frame_ms: stopwatch.frames_ms().last().copied().unwrap_or_default(),
            stages_ms: stopwatch.stages().map(|stages| STAGES.map(|name| stage_ms(stages, name))),
        });
        Ok(grade)
    }

    /// Makes the refinement, or the last correction. Call it before saving or exporting. Returns whether it changed the model.
    pub fn finish(&mut self) -> Result<bool> {
        let before = self.scanner.corrections();
        self.scanner.finish()?;
        Ok(self.scanner.corrections() != before)
    }

    pub fn save(&mut self, path: &Path) -> Result<()> {
        files::prepare_folder(files::folder_of(path))?;
        match self.scanner.save(path) {
            Err(Error::Device(_) | Error::Thread(_)) => self.scanner.save_without_model(path)?,
            outcome => outcome?,
        }
        self.is_unsaved = false;
        Ok(())
    }

    /// Writes the trajectory, mesh, cloud and report. A scan is `interrupted` if it ended before its source did.
    pub fn write_results(&mut self, folder: &Path, interrupted: bool) -> Result<Report> {
        let run = self.run(interrupted);
        write_results(&mut self.scanner, folder, run)
    }

    /// The report alone, with no file written.
    pub fn report(&mut self, interrupted: bool) -> Result<Report> {
        let run = self.run(interrupted);
        report(&mut self.scanner, run)
    }

    fn run(&self, interrupted: bool) -> Run {
        Run {
            source: self.origin.name.clone(),
            elapsed: self.elapsed,
            skipped: self.skipped,
            dropped: self.source.dropped(),
            interrupted,
            assumed: self.source.assumed(),
            notes: self.source.plain_notes(),
            warnings: [self.source.warnings(), self.damage_warnings()].concat(),
        }
    }

    /// What could not be read of the frames so far.
    pub fn damage_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.skipped > 0 {
            warnings
                .push(format!("{} of the source's frames could not be read, and were skipped", self.skipped));
        }
        let uncoloured = self.source.damaged_colour();
        if uncoloured > 0 {
            warnings.push(format!(
                "{uncoloured} of the source's frames went without colour, since it could not be read"
            ));
        }
        warnings
    }

    /// A report's warnings but for the source's own, which were given when it was opened.
    pub fn new_warnings(&self, report: &Report) -> Vec<String> {
        let given = self.source.warnings();
        report.warnings.iter().filter(|warning| !given.contains(warning)).cloned().collect()
    }

    pub fn export(&mut self, path: &Path, export: &Export, before: Option<Arc<Baked>>) -> Result<Written> {
        files::prepare_folder(files::folder_of(path))?;
        export.write(&mut self.scanner, path, before)
    }

    /// How the source's frame `index` was scanned, or with `None`, the last frame.
    pub fn moment(&self, index: Option<usize>) -> Option<Moment> {
        let history = locked(&self.history);
        let until = match index {
            Some(index) => history.partition_point(|moment| moment.index <= index),
            None => history.len(),
        };
        history[..until].last().copied()
    }

    /// The last step of the path at that moment, if it is in the fragment that the camera is in now.
    fn step_at(&self, moment: &Moment) -> Option<&Step> {
        let atlas = self.scanner.map().atlas();
        let step = atlas.path.get(moment.steps.checked_sub(1)?)?;
        (Some(atlas.fragment_of(step)) == atlas.current_fragment()).then_some(step)
    }

    /// Where the camera was at the source's frame `index`, or with `None`, where it is now.
    pub fn pose_at(&self, index: Option<usize>) -> Option<Pose> {
        if index.is_none() {
            return self.scanner.odometry().world_from_camera();
        }
        Some(self.step_at(&self.moment(index)?)?.pose)
    }

    /// Each tracked frame's index and its distance from the truth in metres, after the best rigid alignment.
    pub fn errors(&mut self) -> Vec<[f64; 2]> {
        let truth = self.truth.take().unwrap_or_else(|| self.source.truth());
        let mut indices = Vec::new();
        let mut pairs: Vec<[Vector3<f64>; 2]> = Vec::new();
        for moment in locked(&self.history).iter().filter(|moment| moment.grade != Grade::Lost) {
            if let Some(step) = self.step_at(moment)
                && let Some(true_position) = truth.at(step.stamp_s)
            {
                indices.push(moment.index);
                pairs.push([true_position, step.pose.translation.vector]);
            }
        }
        self.truth = Some(truth);
        let Some(alignment) = best_motion(&pairs) else { return Vec::new() };
        let error = |(index, [true_position, own]): (usize, [Vector3<f64>; 2])| {
            let aligned = alignment.first_from_second.transform_point(&own.into()).coords;
            [index as f64, (aligned - true_position).norm()]
        };
        indices.into_iter().zip(pairs).map(error).collect()
    }
}

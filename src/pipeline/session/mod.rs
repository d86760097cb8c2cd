//! The scanner thread's loop: obey commands, and scan frames at the source's pace.

mod keeping;
mod showing;

use std::cmp::Ordering;
use std::path::Path;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, at, never, select_biased};

use super::autosave::Autosave;
use super::snapshot::Mailbox;
use super::{Command, Playback, Severity, Shown};
use crate::scanner::Run;
use crate::source::Captured;
use crate::source::recorder::Recorder;
use crate::threads::{guarded, locked};
use crate::{Config, Frame, Frames, Grade, Result, Scanner, Source};
use showing::Showing;

/// A longer gap between a recording's stamps is not waited out.
const MAX_WAIT_S: f64 = 0.5;
const NEW_FRAGMENT: &str = "This place is new, so a fragment of its own was started. What you scanned before is \
                            kept, and joins it when they overlap";

struct Session<'a> {
    source: Source,
    scanner: Scanner,
    mailbox: &'a Mailbox,
    /// `None` once the source has ended.
    frames: Option<Frames>,
    /// Frames taken from a recording.
    position: usize,
    recorder: Option<Recorder>,
    playing: bool,
    steps: usize,
    /// When the next frame is due.
    due: Instant,
    /// The stamp of the last frame, and when it was scanned.
    last: Option<(f64, Instant)>,
    run: Run,
    warned: bool,
    way_back: Option<Frame>,
    showing: Showing,
    is_unsaved: bool,
    autosave: Autosave,
    replaced: Option<keeping::Replaced>,
}

/// Returns when the viewer has gone.
pub fn run(source: Source, config: &Config, commands: &Receiver<Command>, mailbox: &Mailbox) -> Result<()> {
    let (scanner, autosave) = (Scanner::new(config)?, Autosave::new(&config.settings.viewer));
    let recoverable = autosave.orphan();
    mailbox.update(|snapshot| {
        (snapshot.device, snapshot.frame_count) = (scanner.gpu.device.name.clone(), source.frame_count());
        (snapshot.camera, snapshot.recoverable) = (source.camera().cloned(), recoverable);
        source.notes().into_iter().for_each(|note| snapshot.tell(Severity::Note, note));
    });
    let mut session = Session {
        frames: Some(source.frames()?),
        // A camera shows a preview until the user starts.
        playing: source.camera().is_none(),
        source,
        scanner,
        mailbox,
        position: 0,
        recorder: None,
        steps: 0,
        due: Instant::now(),
        last: None,
        run: Run::default(),
        warned: false,
        way_back: None,
        showing: Showing::new(Shown::default()),
        is_unsaved: false,
        autosave,
        replaced: None,
    };
    session.publish_playback();
    while session.turn(commands) {}
    session.stop_recording();
    if !session.is_unsaved {
        session.autosave.forget();
    }
    Ok(())
}

impl Session<'_> {
    fn is_busy(&self) -> bool {
        self.frames.is_some() && (self.playing || self.steps > 0)
    }

    /// Waits for one thing and does it. A failure to scan pauses the scan and keeps the model.
    fn turn(&mut self, commands: &Receiver<Command>) -> bool {
        let is_live = self.source.camera().is_some();
        let early = !is_live && self.is_busy() && self.playing && Instant::now() < self.due;
        let catch_up = (!self.is_busy() && self.showing.is_behind()).then(Instant::now);
        let timer = [early.then_some(self.due), catch_up, self.autosave.due]
            .into_iter()
            .flatten()
            .min()
            .map_or_else(never, at);
        let frames = self.frames.as_ref().filter(|_| is_live || (self.is_busy() && !early));
        let frames = frames.map_or_else(never, |frames| frames.receiver.clone());
        let outcome = select_biased! {
            recv(commands) -> command => {
                let Ok(command) = command else { return false };
                // A reset joins the capture thread, which ends only when no receiver is left.
                drop(frames);
                if let Err(error) = guarded("scanner", || self.obey(command)) {
                    self.tell(Severity::Error, error.to_string());
                }
                Ok(())
            },
            recv(frames) -> captured => guarded("scanner", || self.take(captured.ok())),
            recv(timer) -> _ => Ok(()),
        };
        if let Err(error) = outcome.and_then(|()| guarded("scanner", || self.refresh())) {
            self.pause();
            self.tell(Severity::Error, error.to_string());
        }
        if let Err(error) = self.autosave.poll(|| self.scanner.backup()) {
            self.tell(Severity::Warning, format!("The autosave failed: {error}"));
        }
        self.publish_playback();
        true
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Play => (self.playing, self.last) = (true, None),
            Command::Pause => self.pause(),
            Command::Step => (self.playing, self.steps, self.last) = (false, self.steps + 1, None),
            Command::Reset => self.reset()?,
            Command::Undo => self.undo()?,
            Command::Save(path) => self.save(&path)?,
            Command::Open(path) => self.open(&path, false)?,
            Command::Resume(path) => self.open(&path, true)?,
            Command::Recover(orphan, recovers) => self.answer_recovery(&orphan, recovers)?,
            Command::Abandon => (self.playing, self.steps, self.is_unsaved) = (false, 0, false),
            Command::ExportResults(folder) => self.export_results(&folder)?,
            Command::ExportModel(path, export) => self.export_model(&path, &export)?,
            Command::Preview(finishing) => self.preview(&finishing)?,
            Command::FuseAgain(voxel_m) => self.fuse_again(voxel_m)?,
            Command::Pick(ray) => self.pick(ray)?,
            Command::Record(Some(path)) => self.start_recording(&path)?,
            Command::Record(None) => self.stop_recording(),
            Command::Show(shown) => self.show(shown),
        }
        Ok(())
    }

    fn pause(&mut self) {
        (self.playing, self.steps) = (false, 0);
        self.showing.paused();
    }

    /// Tells the viewer what is being done while `work` runs.
    fn working<T>(&mut self, what: &'static str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.mailbox.update(|snapshot| snapshot.working = Some(what));
        let outcome = guarded("scanner", || work(self));
        self.mailbox.update(|snapshot| snapshot.working = None);
        outcome
    }

    fn start_recording(&mut self, path: &Path) -> Result<()> {
        self.stop_recording();
        let feeder = &self.recorder.insert(Recorder::create(path)?).feeder;
        self.source.camera().iter().for_each(|camera| *locked(&camera.recorder) = Some(feeder.clone()));
        Ok(())
    }

    fn stop_recording(&mut self) {
        self.source.camera().iter().for_each(|camera| *locked(&camera.recorder) = None);
        let Some(recorder) = self.recorder.take() else { return };
        let path = std::path::absolute(&recorder.path).unwrap_or_else(|_| recorder.path.clone());
        match recorder.finish() {
            Ok(tally) => self.tell(
                if tally.dropped > 0 { Severity::Warning } else { Severity::Note },
                tally.summary(&path),
            ),
            Err(error) => self.tell(Severity::Error, error.to_string()),
        }
    }

    fn take(&mut self, captured: Option<Captured>) -> Result<()> {
        if captured.is_none() || self.recorder.as_ref().is_some_and(Recorder::has_failed) {
            self.stop_recording();
        }
        self.position += usize::from(matches!(captured, Some(Captured::Frame(_) | Captured::Skipped(_))));
        match captured {
            Some(Captured::Frame(frame)) if !self.is_busy() => {
                self.mailbox.update(|snapshot| snapshot.scan.input = Some(frame))
            }
            Some(Captured::Frame(frame)) => {
                // A camera's capture thread feeds the recorder itself.
                if let (Some(recorder), None) = (&self.recorder, self.source.camera()) {
                    recorder.feeder.push(&frame);
                }
                self.scan(frame)?;
            }
            Some(Captured::Skipped(error)) => {
                self.run.skipped += 1;
                self.mailbox.update(|snapshot| snapshot.scan.skipped = self.run.skipped);
                self.tell(Severity::Warning, format!("Skipped a frame: {error}"));
            }
            Some(Captured::Warning(text)) => self.tell(Severity::Warning, text),
            Some(Captured::Failed(error)) => self.tell(Severity::Error, error.to_string()),
            None => {
                self.frames = None;
                self.showing.paused();
                self.finish()?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let before = self.scanner.corrections;
        self.working("Correcting the model…", |session| session.scanner.finish())?;
        if self.scanner.corrections != before {
            self.showing.model_changed();
        }
        self.mailbox.update(|snapshot| self.describe(&mut snapshot.scan));
        Ok(())
    }

    fn scan(&mut self, frame: Frame) -> Result<()> {
        let started = Instant::now();
        let last = self.last.replace((frame.stamp_s, started));
        let wait_s = last.map_or(0.0, |(stamp_s, _)| (frame.stamp_s - stamp_s).clamp(0.0, MAX_WAIT_S));
        // A scanner that is behind does not hurry afterwards.
        self.due = (self.due + Duration::from_secs_f64(wait_s)).max(started);
        self.steps = self.steps.saturating_sub(1);
        let grade = self.scanner.process(&frame)?;
        let frame = Frame { moving: self.scanner.moving.clone(), ..frame };
        let (frame_ms, interval) =
            (started.elapsed().as_secs_f32() * 1e3, last.map(|(_, then)| started - then));
        self.run.elapsed += interval.unwrap_or(started.elapsed());
        self.note_scanned(&frame, grade)?;

        self.mailbox.update(|snapshot| {
            let scan = &mut snapshot.scan;
            let smooth = |old: f32, new: f32| if old > 0.0 { 0.9 * old + 0.1 * new } else { new };
            scan.frame_ms = smooth(scan.frame_ms, frame_ms);
            if let Some(interval) = interval {
                let before_s = if scan.frames_per_second > 0.0 { 1.0 / scan.frames_per_second } else { 0.0 };
                scan.frames_per_second = 1.0 / smooth(before_s, interval.as_secs_f32());
            }
            (scan.grade, scan.input, scan.way_back) = (Some(grade), Some(frame), self.way_back.clone());
            let fragments_before = scan.outline.other_fragments;
            self.describe(scan);
            match scan.outline.other_fragments.cmp(&fragments_before) {
                Ordering::Greater => snapshot.tell(Severity::Warning, NEW_FRAGMENT.into()),
                Ordering::Less => {
                    snapshot.tell(Severity::Note, "Two fragments overlapped, and are joined".into())
                }
                Ordering::Equal => {}
            }
        });
        Ok(())
    }

    fn note_scanned(&mut self, frame: &Frame, grade: Grade) -> Result<()> {
        self.showing.model_changed();
        self.showing.input = Some(frame.clone());
        if grade == Grade::Good {
            self.is_unsaved = true;
            self.autosave.scan_changed();
        }
        self.way_back = match self.way_back.take() {
            _ if grade != Grade::Lost => None,
            None => self.scanner.mapping.last_kept_frame()?,
            known => known,
        };
        if !self.warned {
            for warning in self.scanner.warnings() {
                self.warned = true;
                self.tell(Severity::Warning, warning);
            }
        }
        Ok(())
    }

    fn publish_playback(&self) {
        let playback = match (&self.frames, self.playing) {
            (None, _) => Playback::Finished,
            (_, true) => Playback::Playing,
            (_, false) => Playback::Paused,
        };
        let (recording, is_behind) = (self.recorder.as_ref().map(Recorder::tally), self.showing.is_behind());
        self.mailbox.update(|snapshot| {
            (snapshot.playback, snapshot.recording, snapshot.is_behind) = (playback, recording, is_behind)
        });
    }

    fn tell(&self, severity: Severity, text: String) {
        self.mailbox.update(|snapshot| snapshot.tell(severity, text));
    }
}

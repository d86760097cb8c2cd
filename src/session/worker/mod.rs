//! The scanner thread's loop: obey commands, and scan frames at the source's pace.

mod keeping;
mod playback;
mod showing;

use std::cmp::Ordering;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crossbeam_channel::{Receiver, at, never, select_biased};

use super::autosave::Autosave;
use super::governor::Governor;
use super::snapshot::Mailbox;
use super::{Command, Moment, Origin, Severity, Shown};
use crate::progress::Progress;
use crate::scanner::Run;
use crate::source::recorder::Recorder;
use crate::source::{Captured, Truth};
use crate::threads::{guarded, locked};
use crate::{Config, Error, Frame, Frames, Grade, Result, Scanner, Source};
use showing::Showing;

const NEW_FRAGMENT: &str = "This place is new, so a fragment of its own was started. What you scanned before is \
                            kept, and joins it when they overlap";

struct Session<'a> {
    origin: Origin,
    source: Source,
    /// Read when it is first wanted.
    truth: Option<Truth>,
    scanner: Scanner,
    mailbox: &'a Mailbox,
    /// `None` once the source has ended.
    frames: Option<Frames>,
    /// Frames taken from a recording.
    position: usize,
    /// An earlier one of them, while that is on screen.
    reviewed: Option<usize>,
    history: Arc<Mutex<Vec<Moment>>>,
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
    governor: Governor,
    replaced: Option<keeping::Replaced>,
}

/// Returns when the viewer has gone.
pub fn run(origin: Origin, config: &Config, commands: &Receiver<Command>, mailbox: &Mailbox) -> Result<()> {
    let source = (origin.open)(config)?;
    let (scanner, autosave) = (Scanner::new(config)?, Autosave::new(&config.settings.viewer));
    let recoverable = autosave.orphan();
    mailbox.update(|snapshot| snapshot.recoverable = recoverable);
    let mut session = Session {
        frames: Some(source.frames()?),
        // A camera shows a preview until the user starts.
        playing: source.camera().is_none(),
        origin,
        source,
        truth: None,
        reviewed: None,
        history: Arc::default(),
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
        governor: Governor::default(),
        replaced: None,
    };
    session.introduce();
    session.tell_notes();
    session.publish_playback();
    while session.turn(commands) {}
    session.stop_recording();
    if !session.is_unsaved && !session.hides_unsaved() {
        session.autosave.forget();
    }
    Ok(())
}

impl Session<'_> {
    fn is_busy(&self) -> bool {
        self.frames.is_some() && self.reviewed.is_none() && (self.playing || self.steps > 0)
    }

    /// Waits for one thing and does it. A failure to scan pauses the scan and keeps the model.
    fn turn(&mut self, commands: &Receiver<Command>) -> bool {
        let is_live = self.source.camera().is_some();
        let early = !is_live && self.is_busy() && self.playing && Instant::now() < self.due;
        let catch_up = self.showing.due().filter(|_| !self.is_busy());
        let waits = early || (self.playing && self.reviewed.is_some());
        let timer = [waits.then_some(self.due), catch_up, self.autosave.wakes_at()]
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
                guarded("scanner", || self.obey(command)).unwrap_or_else(|error| self.complain(&error));
                Ok(())
            },
            recv(frames) -> captured => guarded("scanner", || self.take(captured.ok())),
            recv(timer) -> _ => Ok(()),
        };
        // What the next command would outdate is not drawn.
        let refresh = |()| if commands.is_empty() { guarded("scanner", || self.refresh()) } else { Ok(()) };
        if let Err(error) = outcome.and_then(refresh) {
            self.pause();
            self.showing.give_up();
            self.complain(&error);
        }
        if let Err(error) = self.poll_autosave() {
            self.tell(Severity::Warning, format!("The autosave failed: {error}"));
            self.set_unsaved(self.is_unsaved);
        }
        self.publish_playback();
        true
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Play => self.play(),
            Command::Pause => self.pause(),
            Command::Step => self.step(),
            Command::Seek(index) => self.seek(index),
            Command::Load(origin, config) => self.load(origin, &config)?,
            Command::Adjust(config) => self.adjust(&config)?,
            Command::Clear => self.clear()?,
            Command::Keep(folder, quota_bytes, finishing) => self.keep(&folder, quota_bytes, finishing)?,
            // Paused, so that a second click finds no new scan to put in the old one's place.
            Command::Reset => {
                self.pause();
                self.reset()?
            }
            Command::Undo => self.undo()?,
            Command::Save(path) => self.save(&path)?,
            Command::Open(path) => self.open(&path, false)?,
            Command::Resume(path) => self.open(&path, true)?,
            Command::Recover(orphan, recovers) => self.answer_recovery(&orphan, recovers)?,
            Command::Abandon => {
                (self.playing, self.steps, self.is_unsaved, self.replaced) = (false, 0, false, None)
            }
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

    fn adjust(&mut self, config: &Config) -> Result<()> {
        if config.settings.camera != self.scanner.config.settings.camera {
            self.source
                .camera()
                .iter()
                .for_each(|camera| *locked(&camera.controls) = config.settings.camera.clone());
        }
        self.autosave.adjust(&config.settings.viewer);
        self.set_unsaved(self.is_unsaved);
        self.scanner.adjust(config).map(|()| self.introduce())
    }

    fn pause(&mut self) {
        (self.playing, self.steps) = (false, 0);
        self.showing.paused();
    }

    /// Tells the viewer what is being done while `work` runs.
    fn working<T>(&mut self, what: &'static str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let progress = Progress::new(what);
        self.mailbox.update(|snapshot| snapshot.working = Some(progress.clone()));
        let outcome = progress.watch(|| work(self));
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
        let path = crate::files::in_full(&recorder.path);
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
                if self.playing
                    && self.shown().pace.loops
                    && self.source.camera().is_none()
                    && self.scanner.frames > 0
                {
                    return self.restart();
                }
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
        let (started, interval) = (Instant::now(), self.keep_pace(frame.stamp_s));
        self.scanner.stopwatch.stages = self.shown().stages.then(Vec::new);
        self.steps = self.steps.saturating_sub(1);
        let grade = self.scanner.process(&frame)?;
        let frame = Frame { moving: self.scanner.moving.clone(), ..frame };
        let frame_ms = started.elapsed().as_secs_f32() * 1e3;
        self.run.elapsed += interval.unwrap_or(started.elapsed());
        self.note_scanned(&frame, grade)?;
        let load = self
            .source
            .camera()
            .map(|camera| frame_ms / 1e3 * camera.rate_hz as f32 / camera.settings.stride as f32);
        if let Some(effort) = load.and_then(|load| self.governor.judge(load, self.scanner.effort)) {
            self.scanner.set_effort(effort);
        }

        self.mailbox.update(|snapshot| {
            let scan = &mut snapshot.scan;
            let smooth = |old: f32, new: f32| if old > 0.0 { 0.9 * old + 0.1 * new } else { new };
            scan.frame_ms = smooth(scan.frame_ms, frame_ms);
            if let Some(interval) = interval {
                let before_s = if scan.frames_per_second > 0.0 { 1.0 / scan.frames_per_second } else { 0.0 };
                scan.frames_per_second = 1.0 / smooth(before_s, interval.as_secs_f32());
            }
            (scan.input, scan.way_back) = (Some(frame), self.way_back.clone());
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
        self.showing.show_input(frame);
        self.note_moment(frame, grade);
        if grade == Grade::Good && !self.origin.is_backdrop {
            self.set_unsaved(true);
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

    fn complain(&self, error: &Error) {
        self.mailbox
            .update(|snapshot| snapshot.has_faulted |= matches!(error, Error::Device(_) | Error::Thread(_)));
        match error {
            Error::Cancelled => self.tell(Severity::Note, "Cancelled".into()),
            _ => self.tell(Severity::Error, error.to_string()),
        }
    }

    fn tell(&self, severity: Severity, text: String) {
        self.mailbox.update(|snapshot| snapshot.tell(severity, text));
    }
}

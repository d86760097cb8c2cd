//! The scanner thread's loop: obey commands, scan frames at the source's pace, and refresh what is shown.

use std::cmp::Ordering;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, at, never, select_biased};

use super::snapshot::{Mailbox, ScanState};
use super::{Command, Playback, Severity, Shown};
use crate::scanner::Run;
use crate::source::Captured;
use crate::source::recorder::Recorder;
use crate::threads::{guarded, locked};
use crate::{Config, Frame, Frames, Grade, Result, Scanner, Source};

/// A longer gap between a recording's stamps is not waited out.
const MAX_WAIT_S: f64 = 0.5;
const NEW_FRAGMENT: &str = "This place is new, so a fragment of its own was started. What you scanned before is kept, and joins it when they overlap";

/// Something that is shown, and is refreshed no more often than the scan can afford.
struct Refresh {
    stale: bool,
    not_before: Instant,
    /// It rests this many times as long as it took, and at least `min_rest`.
    rest_ratio: u32,
    min_rest: Duration,
}

impl Refresh {
    fn new(rest_ratio: u32, min_rest: Duration) -> Self {
        Self { stale: false, not_before: Instant::now(), rest_ratio, min_rest }
    }

    fn is_due(&self, busy: bool) -> bool {
        self.stale && (!busy || Instant::now() >= self.not_before)
    }

    fn run<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        (self.stale, self.not_before) =
            (false, Instant::now() + self.min_rest.max(started.elapsed() * self.rest_ratio));
        result
    }
}

struct Session<'a> {
    source: Source,
    scanner: Scanner,
    mailbox: &'a Mailbox,
    /// `None` once the source has ended.
    frames: Option<Frames>,
    recorder: Option<Recorder>,
    playing: bool,
    steps: usize,
    /// When the next frame is due.
    due: Instant,
    /// The stamp of the last frame, and when it was scanned.
    last: Option<(f64, Instant)>,
    run: Run,
    warned: bool,
    shown: Shown,
    raycast: Refresh,
    cloud: Refresh,
    features: Refresh,
    /// The last frame that was scanned.
    input: Option<Frame>,
    way_back: Option<Frame>,
}

/// Returns when the viewer has gone.
pub fn run(source: Source, config: &Config, commands: &Receiver<Command>, mailbox: &Mailbox) -> Result<()> {
    let scanner = Scanner::new(config)?;
    mailbox.update(|snapshot| {
        (snapshot.device, snapshot.frame_count) = (scanner.gpu.device.name.clone(), source.frame_count());
        snapshot.camera = source.camera().cloned();
        source.notes().into_iter().for_each(|note| snapshot.tell(Severity::Note, note));
    });
    let mut session = Session {
        frames: Some(source.frames()?),
        // A camera shows a preview until the user starts.
        playing: source.camera().is_none(),
        source,
        scanner,
        mailbox,
        recorder: None,
        steps: 0,
        due: Instant::now(),
        last: None,
        run: Run::default(),
        warned: false,
        shown: Shown::default(),
        raycast: Refresh::new(2, Duration::from_millis(10)),
        cloud: Refresh::new(6, Duration::from_millis(250)),
        features: Refresh::new(3, Duration::from_millis(30)),
        input: None,
        way_back: None,
    };
    session.publish_playback();
    while session.turn(commands) {}
    session.stop_recording();
    Ok(())
}

fn describe(scanner: &Scanner, scan: &mut ScanState) {
    (scan.fit, scan.blocks, scan.is_correcting) =
        (scanner.fit, scanner.volume.blocks(), scanner.refusion.is_some());
    scan.world_from_camera = scanner.track.as_ref().map(|track| track.motion.pose);
    scan.outline = Arc::new(scanner.mapping.outline());
}

impl Session<'_> {
    fn is_busy(&self) -> bool {
        self.frames.is_some() && (self.playing || self.steps > 0)
    }

    /// Waits for one thing and does it. A failure pauses the scan and keeps the model, which can still be exported.
    fn turn(&mut self, commands: &Receiver<Command>) -> bool {
        let is_live = self.source.camera().is_some();
        let early = !is_live && self.is_busy() && self.playing && Instant::now() < self.due;
        let timer = if early { at(self.due) } else { never() };
        let frames = self.frames.as_ref().filter(|_| is_live || (self.is_busy() && !early));
        let frames = frames.map_or_else(never, |frames| frames.receiver.clone());
        let outcome = select_biased! {
            recv(commands) -> command => match command {
                Ok(command) => {
                    // A reset joins the capture thread, which ends only when no receiver is left.
                    drop(frames);
                    guarded("scanner", || self.obey(command))
                }
                Err(_) => return false,
            },
            recv(frames) -> captured => guarded("scanner", || self.take(captured.ok())),
            recv(timer) -> _ => return true,
        };
        if let Err(error) = outcome.and_then(|()| guarded("scanner", || self.refresh())) {
            (self.playing, self.steps) = (false, 0);
            self.tell(Severity::Error, error.to_string());
        }
        self.publish_playback();
        true
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Play => (self.playing, self.last) = (true, None),
            Command::Pause => (self.playing, self.steps, self.raycast.stale) = (false, 0, true),
            Command::Step => (self.playing, self.steps, self.last) = (false, self.steps + 1, None),
            Command::Reset => self.reset()?,
            Command::Export(folder) => self.export(&folder),
            Command::Record(Some(path)) => self.start_recording(&path),
            Command::Record(None) => self.stop_recording(),
            Command::Show(shown) => {
                self.features.stale |= shown.features != self.shown.features;
                self.shown = shown;
                self.mailbox
                    .update(|snapshot| _ = snapshot.scan.features.take_if(|_| shown.features.is_none()));
            }
        }
        Ok(())
    }

    fn reset(&mut self) -> Result<()> {
        self.scanner.reset()?;
        self.source.camera().iter().for_each(|camera| camera.dropped.store(0, Relaxed));
        if self.source.camera().is_none() {
            // Time would run backwards in the file.
            self.stop_recording();
            self.frames = None;
        }
        if self.frames.is_none() {
            self.frames = Some(self.source.frames()?);
        }
        (self.steps, self.last, self.run, self.warned) = (0, None, Run::default(), false);
        (self.raycast.stale, self.cloud.stale, self.input, self.way_back) = (false, false, None, None);
        self.mailbox.update(|snapshot| snapshot.scan = ScanState::default());
        Ok(())
    }

    fn export(&mut self, folder: &Path) {
        self.mailbox.update(|snapshot| snapshot.exporting = true);
        let run = Run {
            interrupted: self.frames.is_some() && self.source.camera().is_none(),
            dropped: self.dropped(),
            ..self.run
        };
        match guarded("export", || self.finish().and_then(|()| self.scanner.write_results(folder, run))) {
            Ok(report) => {
                report.warnings.into_iter().for_each(|warning| self.tell(Severity::Warning, warning));
                let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
                self.tell(
                    Severity::Note,
                    format!("Exported {} triangles to {}", report.triangles, folder.display()),
                );
            }
            Err(error) => self.tell(Severity::Error, error.to_string()),
        }
        self.mailbox.update(|snapshot| snapshot.exporting = false);
    }

    fn dropped(&self) -> usize {
        self.source.camera().map_or(0, |camera| camera.dropped.load(Relaxed))
    }

    fn start_recording(&mut self, path: &Path) {
        self.stop_recording();
        match Recorder::create(path) {
            Ok(recorder) => {
                self.source
                    .camera()
                    .iter()
                    .for_each(|camera| *locked(&camera.recorder) = Some(recorder.feeder.clone()));
                self.recorder = Some(recorder);
            }
            Err(error) => self.tell(Severity::Error, error.to_string()),
        }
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
                self.finish()?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.mailbox.update(|snapshot| snapshot.scan.is_correcting = true);
        let outcome = self.scanner.finish();
        (self.raycast.stale, self.cloud.stale) = (true, true);
        self.mailbox.update(|snapshot| describe(&self.scanner, &mut snapshot.scan));
        outcome
    }

    fn scan(&mut self, frame: Frame) -> Result<()> {
        let started = Instant::now();
        let last = self.last.replace((frame.stamp_s, started));
        let wait_s = last.map_or(0.0, |(stamp_s, _)| (frame.stamp_s - stamp_s).clamp(0.0, MAX_WAIT_S));
        // A scanner that is behind does not hurry afterwards.
        self.due = (self.due + Duration::from_secs_f64(wait_s)).max(started);
        self.steps = self.steps.saturating_sub(1);
        let grade = self.scanner.process(&frame)?;
        let interval = last.map(|(_, then)| started - then);
        self.run.elapsed += interval.unwrap_or(started.elapsed());
        (self.raycast.stale, self.cloud.stale, self.features.stale) = (true, true, true);
        self.input = Some(frame.clone());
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

        let scanner = &self.scanner;
        self.mailbox.update(|snapshot| {
            let scan = &mut snapshot.scan;
            let smooth = |old: f32, new: f32| if old > 0.0 { 0.9 * old + 0.1 * new } else { new };
            scan.frames = scanner.stopwatch.frames_ms.len();
            scan.frame_ms = smooth(scan.frame_ms, scanner.stopwatch.frames_ms[scan.frames - 1]);
            if let Some(interval) = interval {
                let before_s = if scan.frames_per_second > 0.0 { 1.0 / scan.frames_per_second } else { 0.0 };
                scan.frames_per_second = 1.0 / smooth(before_s, interval.as_secs_f32());
            }
            (scan.grade, scan.input, scan.way_back) = (Some(grade), Some(frame), self.way_back.clone());
            let fragments_before = scan.outline.other_fragments;
            describe(scanner, scan);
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

    /// While frames are coming, only for a viewer that is looking, and on a CPU device at the smaller size.
    fn refresh(&mut self) -> Result<()> {
        let busy = self.is_busy();
        let raycast = self.shown.raycast && self.raycast.is_due(busy);
        let cloud = self.shown.cloud && self.cloud.is_due(busy);
        let features = self.shown.features.zip(self.input.as_ref()).filter(|_| self.features.is_due(busy));
        if !(raycast || cloud || features.is_some()) || (busy && !self.mailbox.was_taken()) {
            return Ok(());
        }
        if let Some((options, frame)) = features {
            let view = self.features.run(|| self.scanner.feature_view(frame, &options))?.map(Arc::new);
            self.mailbox.update(|snapshot| snapshot.scan.features = view);
        }
        if raycast {
            let full_size = !busy || !self.scanner.gpu.device.is_cpu;
            let view = self.raycast.run(|| self.scanner.view(full_size))?.map(Arc::new);
            self.mailbox.update(|snapshot| snapshot.scan.raycast = view);
        }
        if cloud {
            let cloud = Arc::new(self.cloud.run(|| self.scanner.volume.cloud())?);
            self.mailbox.update(|snapshot| snapshot.scan.cloud = Some(cloud));
        }
        Ok(())
    }

    fn publish_playback(&self) {
        let playback = match (&self.frames, self.playing) {
            (None, _) => Playback::Finished,
            (_, true) => Playback::Playing,
            (_, false) => Playback::Paused,
        };
        let recording = self.recorder.as_ref().map(Recorder::tally);
        self.mailbox.update(|snapshot| (snapshot.playback, snapshot.recording) = (playback, recording));
    }

    fn tell(&self, severity: Severity, text: String) {
        self.mailbox.update(|snapshot| snapshot.tell(severity, text));
    }
}

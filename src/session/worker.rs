//! The scanner thread's loop: obey commands, and scan frames at the source's pace.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crossbeam_channel::{Receiver, at, never, select_biased};
use nalgebra::Vector3;

use super::autosave::Autosave;
use super::command::{Command, Shown};
use super::governor::Governor;
use super::open_scan::OpenScan;
use super::origin::Origin;
use super::player::Player;
use super::recording::Recording;
use super::scans::{Leaving, Scans};
use super::showing::Showing;
use super::snapshot::{Mailbox, ScanState, Severity};
use super::{publish, visitors};
use crate::finish::Finishing;
use crate::scanner::finishing::Export;
use crate::scanner::timing::milliseconds_since;
use crate::source::Captured;
use crate::threads::{guarded, locked};
use crate::{Config, Error, Frame, Grade, Result, Scanner, files, interrupt, progress};

/// Whose settings a saved scan is opened with.
#[derive(Clone, Copy, PartialEq)]
enum SettingsOf {
    Scan,
    Viewer,
}

struct Worker<'a> {
    scans: Scans,
    player: Player,
    showing: Showing,
    recording: Recording,
    governor: Governor,
    mailbox: &'a Mailbox,
    /// The scanner's warnings about the scan on screen that the user has been given, without their digits.
    warned: HashSet<String>,
    /// While tracking is lost, this is a frame from just before.
    way_back: Option<Frame>,
}

/// Returns when the viewer has gone.
pub fn run(origin: Origin, config: &Config, commands: &Receiver<Command>, mailbox: &Mailbox) -> Result<()> {
    let source = (origin.open)(config)?;
    let scans = Scans::new(OpenScan::new(origin, source, Scanner::new(config)?));
    let recoverable = scans.autosave.orphan();
    mailbox.update(|snapshot| snapshot.recoverable = recoverable);
    let mut worker = Worker {
        player: Player::new(&scans.current)?,
        scans,
        showing: Showing::new(Shown::default()),
        recording: Recording::default(),
        governor: Governor::default(),
        mailbox,
        warned: HashSet::new(),
        way_back: None,
    };
    worker.introduce();
    worker.tell_notes();
    worker.publish_playback();
    while worker.turn(commands) {}
    worker.stop_recording();
    if !worker.scans.has_unsaved() {
        worker.scans.autosave.forget();
    } else if interrupt::has_come() && worker.scans.autosave.is_on() {
        worker.scans.rescue()?;
    }
    Ok(())
}

/// The loop, and scanning.
impl Worker<'_> {
    /// Waits for one thing and does it. Returns false when the viewer has gone.
    fn turn(&mut self, commands: &Receiver<Command>) -> bool {
        let (frames, frame_due) = self.player.awaited(&self.scans.current);
        let drawing_due = if self.player.is_scanning() { None } else { self.showing.due() };
        let soonest = [frame_due, drawing_due, self.scans.autosave.wakes_at()].into_iter().flatten().min();
        let timer = soonest.map_or_else(never, at);
        let mut outcome = Ok(());
        select_biased! {
            recv(commands) -> command => {
                let Ok(command) = command else { return false };
                // A reset joins the capture thread, which ends only when no receiver is left.
                drop(frames);
                if let Err(error) = guarded("scanner", || self.obey(command)) {
                    self.mailbox.complain(&error);
                }
            },
            recv(frames) -> captured => outcome = guarded("scanner", || self.take(captured.ok())),
            recv(timer) -> _ => {},
        }
        // What the next command would outdate is not drawn.
        if outcome.is_ok() && commands.is_empty() {
            outcome = guarded("scanner", || self.refresh());
        }
        // A failure to scan or draw pauses the scan, and keeps the model.
        if let Err(error) = outcome {
            self.pause();
            self.showing.give_up();
            self.mailbox.complain(&error);
        }
        if let Err(error) = self.scans.poll_autosave() {
            self.mailbox.tell(Severity::Warning, format!("The autosave failed: {error}"));
            self.scans.plan_autosave();
        }
        self.publish_playback();
        true
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        let scan = &self.scans.current;
        match command {
            Command::Play => self.player.play(scan),
            Command::Pause => self.pause(),
            Command::Step => self.player.step(scan),
            Command::Seek(index) => {
                self.player.seek(index, scan);
                self.showing.paused();
            }
            Command::Load(origin, config) => self.load(origin, &config)?,
            Command::Adjust(config) => self.adjust(&config)?,
            Command::Clear => self.clear()?,
            Command::Keep(folder, quota_bytes, finishing) => {
                self.keep_visitor(&folder, quota_bytes, finishing)?
            }
            Command::Reset => {
                // It pauses, so that a second click finds no new scan to put in the old one's place.
                self.pause();
                self.reset()?;
            }
            Command::Undo => self.undo()?,
            Command::Save(path) => self.save(&path)?,
            Command::Open(path) => self.open(&path, SettingsOf::Scan)?,
            Command::Resume(path) => self.open(&path, SettingsOf::Viewer)?,
            Command::Recover(orphan, true) => self.recover(&orphan)?,
            Command::Recover(orphan, false) => self.discard(&orphan),
            Command::Abandon => {
                self.player.pause();
                self.scans.abandon();
            }
            Command::ExportResults(folder) => self.export_results(&folder)?,
            Command::ExportModel(path, export) => self.export_model(&path, &export)?,
            Command::Preview(finishing) => self.preview(finishing)?,
            Command::FuseAgain(voxel_m) => self.fuse_again(voxel_m)?,
            Command::Pick(ray) => self.pick(ray)?,
            Command::Record(Some(path)) => self.recording.start(&path, &scan.source, self.mailbox)?,
            Command::Record(None) => self.stop_recording(),
            Command::Show(shown) => self.showing.show(shown, self.mailbox),
        }
        Ok(())
    }

    /// Takes what the capture thread has sent, or with `None`, the source's end.
    fn take(&mut self, captured: Option<Captured>) -> Result<()> {
        if captured.is_none() || self.recording.has_failed() {
            self.stop_recording();
        }
        match captured {
            Some(Captured::Frame(frame)) if self.player.is_scanning() => self.scan(frame)?,
            Some(Captured::Frame(preview)) => self.mailbox.update(|snapshot| {
                snapshot.scan.input = Some(preview);
                snapshot.scan.moving = None;
            }),
            Some(Captured::Skipped(error)) => {
                self.scans.current.skip();
                self.mailbox.update(|snapshot| snapshot.scan.skipped = self.scans.current.skipped());
                self.mailbox.tell(Severity::Warning, format!("Skipped a frame: {error}"));
            }
            Some(Captured::Warning(text)) => self.mailbox.tell(Severity::Warning, text),
            Some(Captured::Failed(error)) => self.mailbox.tell(Severity::Error, error.to_string()),
            None => self.reach_the_end()?,
        }
        Ok(())
    }

    fn scan(&mut self, frame: Frame) -> Result<()> {
        let shown = self.showing.shown();
        let scan = &mut self.scans.current;
        self.recording.add(&frame, &scan.source);
        let started = Instant::now();
        let interval = self.player.take_frame(frame.stamp_s, shown.pace.speed);
        scan.scanner.time_stages(shown.stages);
        let grade = scan.process(&frame)?;
        let frame_ms = milliseconds_since(started);
        scan.elapsed += interval.unwrap_or(started.elapsed());

        if let Some(camera) = scan.source.camera() {
            let load = frame_ms / 1e3 * camera.rate_hz as f32 / camera.settings.stride as f32;
            if let Some(effort) = self.governor.judge(load, scan.scanner.odometry().effort()) {
                scan.scanner.set_effort(effort);
            }
        }
        if grade != Grade::Lost {
            self.way_back = None;
        } else if self.way_back.is_none()
            && let Some(last_kept) = scan.scanner.map().atlas().kept.last()
        {
            self.way_back = Some(last_kept.frame.unpack()?);
        }
        for warning in scan.scanner.warnings() {
            // A warning's figures can change from frame to frame, and it is still the same warning.
            if self.warned.insert(warning.replace(|c: char| c.is_ascii_digit(), "")) {
                self.mailbox.tell(Severity::Warning, warning);
            }
        }
        self.showing.model_changed();
        self.showing.show_input(&frame, scan.scanner.odometry().moving().cloned());
        if grade == Grade::Good {
            self.scans.plan_autosave();
        }
        self.mailbox.update(|snapshot| {
            publish::rates(&mut snapshot.scan, frame_ms, interval);
            publish::scanned_frame(snapshot, &self.scans.current, frame, self.way_back.clone());
        });
        Ok(())
    }

    fn reach_the_end(&mut self) -> Result<()> {
        self.player.close();
        self.showing.paused();
        let scan = &mut self.scans.current;
        scan.has_ended = !scan.is_live();
        let loops = self.player.is_playing() && self.showing.shown().pace.loops;
        if loops && !scan.is_live() && scan.scanner.frames() > 0 { self.restart() } else { self.finish() }
    }

    /// Shows the frame that was asked for, and brings the rest of the snapshot up to date.
    fn refresh(&mut self) -> Result<()> {
        let pace = self.showing.shown().pace;
        if self.player.advance_review(&self.scans.current) && pace.loops {
            self.restart()?;
        }
        let scan = &mut self.scans.current;
        let reviewed = self.player.reviewed();
        if let Some(frame) = self.player.take_frame_to_show(scan).and_then(|index| scan.source.frame(index)) {
            if reviewed.is_some() {
                self.player.keep_pace(frame.stamp_s, pace.speed);
            }
            self.showing.show_input(&frame, None);
            self.mailbox.update(|snapshot| {
                snapshot.scan.input = Some(frame);
                snapshot.scan.moving = None;
                publish::scan_state(&mut snapshot.scan, scan, reviewed);
            });
        }
        let pose = scan.pose_at(reviewed);
        self.showing.refresh(scan, pose, self.player.is_scanning(), self.mailbox)
    }

    fn pause(&mut self) {
        self.player.pause();
        self.showing.paused();
    }

    fn stop_recording(&mut self) {
        self.recording.stop(&self.scans.current.source, self.mailbox);
    }

    fn adjust(&mut self, config: &Config) -> Result<()> {
        let scan = &mut self.scans.current;
        if let Some(camera) = scan.source.camera()
            && config.settings.camera != scan.scanner.config().settings.camera
        {
            *locked(&camera.controls) = config.settings.camera.clone();
        }
        scan.scanner.adjust(config)?;
        self.scans.autosave.adjust(&config.settings.viewer);
        self.scans_changed();
        Ok(())
    }

    /// Call it after anything but a frame has changed a scan, or which scan is on screen.
    fn scans_changed(&mut self) {
        self.scans.plan_autosave();
        self.introduce();
    }

    fn introduce(&self) {
        self.mailbox.update(|snapshot| publish::scans(snapshot, &self.scans, self.player.reviewed()));
    }

    fn tell_notes(&self) {
        let source = &self.scans.current.source;
        for note in source.plain_notes() {
            self.mailbox.tell(Severity::Note, note);
        }
        self.mailbox.warn_of(source.warnings());
    }

    fn publish_playback(&self) {
        self.mailbox.update(|snapshot| {
            snapshot.playback = self.player.playback();
            snapshot.recording = self.recording.tally();
            snapshot.is_behind = self.showing.is_behind();
        });
    }
}

/// Changing the scan that is on screen.
impl Worker<'_> {
    /// Puts `new` on screen, and returns the old scan. A recording goes to where `new` has got to.
    fn exchange(&mut self, new: OpenScan) -> Result<OpenScan> {
        let is_same_camera = new.is_live() && new.source.is(&self.scans.current.source);
        if !is_same_camera {
            // Time would jump in a file that is being recorded.
            self.stop_recording();
            self.player.close();
        }
        self.player.open(&new)?;
        if let Some(camera) = new.source.camera() {
            camera.dropped.store(0, Relaxed);
        }
        self.player.forget_scan();
        self.showing = Showing::new(self.showing.shown());
        if !new.is_empty() {
            self.showing.model_changed();
        }
        self.warned.clear();
        self.way_back = None;
        let old = self.scans.exchange(new);
        self.mailbox.update(|snapshot| {
            snapshot.scan = ScanState::default();
            // The new scan must never be seen with the old one's playback.
            snapshot.playback = self.player.playback();
        });
        self.scans_changed();
        Ok(old)
    }

    /// Puts `new` on screen, and keeps the old scan for Undo.
    fn replace(&mut self, new: OpenScan, why: Leaving) -> Result<()> {
        self.make_room(why)?;
        let old = self.exchange(new)?;
        let outcome = self.scans.put_aside(old, why);
        self.scans_changed();
        outcome
    }

    fn make_room(&mut self, why: Leaving) -> Result<()> {
        if let Some(orphan) = self.scans.make_room(why)? {
            self.mailbox.update(|snapshot| snapshot.recoverable = Some(orphan));
        }
        Ok(())
    }

    fn reset(&mut self) -> Result<()> {
        self.replace(self.scans.current.restarted()?, Leaving::Reset)
    }

    /// Starts a looping recording again. A scan of the recording alone can be made again, so it is not kept.
    fn restart(&mut self) -> Result<()> {
        let scan = &self.scans.current;
        let has_other_frames = scan.scanner.frames() > scan.position();
        if has_other_frames {
            return self.reset();
        }
        self.exchange(scan.restarted()?)?;
        Ok(())
    }

    fn clear(&mut self) -> Result<()> {
        self.player.set_playing(false);
        drop(self.scans.take_put_aside());
        self.exchange(self.scans.current.restarted()?)?;
        Ok(())
    }

    /// Starts a scan of `origin`, or with `None`, of the same source.
    fn load(&mut self, origin: Option<Origin>, config: &Config) -> Result<()> {
        // If this is refused, the camera has not been closed yet.
        self.make_room(Leaving::Replaced)?;
        let old = &self.scans.current;
        let origin = origin.unwrap_or_else(|| Origin { is_silent: false, ..old.origin.clone() });
        // A camera can be open only once.
        if old.is_live() {
            self.player.close();
        }
        let opened = self.mailbox.working("Opening…", || {
            let source = (origin.open)(config)?;
            let scanner = Scanner::new(config)?;
            // Opening cannot be stopped half way, so this is where a cancellation is heard.
            progress::reached(1, 1)?;
            Ok(OpenScan::new(origin, source, scanner))
        });
        if opened.is_err() && old.is_live() {
            self.player.open(old)?;
        }
        let new = opened?;
        self.player.set_playing(!new.is_live());
        self.replace(new, Leaving::Replaced)?;
        self.tell_notes();
        Ok(())
    }

    /// Undoing again brings the other scan back.
    fn undo(&mut self) -> Result<()> {
        self.pause();
        let Some(mut scan) = self.scans.take_put_aside() else { return Ok(()) };
        scan.scanner.adjust(self.scans.current.scanner.config())?;
        self.replace(scan, Leaving::Replaced)
    }

    fn open(&mut self, path: &Path, settings: SettingsOf) -> Result<()> {
        self.pause();
        let old = &self.scans.current;
        let mut config = old.scanner.config().clone();
        if settings == SettingsOf::Scan {
            config.adopt_scan(path)?;
        }
        let mut scanner = self.mailbox.working("Opening…", || Scanner::open(path, &config))?;
        scanner.adjust(old.scanner.config())?;
        // A demo has no part in anyone's scan, unless it was named to go on with.
        let is_silent = old.source.is_demo() && (old.origin.is_backdrop || settings == SettingsOf::Scan);
        let origin = Origin { name: path.to_owned(), is_backdrop: false, is_silent, ..old.origin.clone() };
        self.replace(OpenScan::new(origin, old.source.clone(), scanner), Leaving::Replaced)
    }

    fn recover(&mut self, orphan: &Path) -> Result<()> {
        self.open(orphan, SettingsOf::Scan)?;
        self.scans.autosave.adopt(orphan)?;
        self.scans.current.is_unsaved = true;
        self.scans_changed();
        // No other is offered now, since recovering that would take this one's place on the disk.
        self.mailbox.update(|snapshot| snapshot.recoverable = None);
        Ok(())
    }

    fn discard(&mut self, orphan: &Path) {
        Autosave::discard(orphan);
        let next = self.scans.autosave.orphan();
        self.mailbox.update(|snapshot| snapshot.recoverable = next);
    }
}

/// Finishing, saving and exporting, with progress and messages for the viewer.
impl Worker<'_> {
    fn finish(&mut self) -> Result<()> {
        if self.mailbox.working("Refining the model…", || self.scans.current.finish())? {
            self.showing.model_changed();
        }
        self.introduce();
        Ok(())
    }

    fn save(&mut self, path: &Path) -> Result<()> {
        match self.finish() {
            Ok(()) => {}
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            // The kept frames are whole, so the scan is worth saving as it is.
            Err(error) => {
                self.mailbox.tell(Severity::Warning, format!("The last correction failed: {error}"))
            }
        }
        self.mailbox.working("Saving…", || self.scans.save(path))?;
        self.scans_changed();
        self.mailbox.tell(Severity::Note, format!("Saved the scan to {}", files::in_full(path).display()));
        Ok(())
    }

    fn export_results(&mut self, folder: &Path) -> Result<()> {
        self.finish()?;
        let scan = &mut self.scans.current;
        let interrupted = self.player.has_frames_left() && !scan.is_live();
        let report = self.mailbox.working("Exporting…", || scan.write_results(folder, interrupted))?;
        self.mailbox.warn_of(scan.new_warnings(&report));
        let folder = files::in_full(folder);
        self.mailbox
            .tell(Severity::Note, format!("Exported {} triangles to {}", report.triangles, folder.display()));
        Ok(())
    }

    fn export_model(&mut self, path: &Path, export: &Export) -> Result<()> {
        self.finish()?;
        let finished = self.mailbox.working("Exporting…", || self.scans.current.export(path, export))?;
        self.mailbox.warn_of(finished.warnings);
        let path = files::in_full(path);
        self.mailbox
            .tell(Severity::Note, format!("Exported {} to {}", finished.surface.summary(), path.display()));
        Ok(())
    }

    /// The folder is trimmed even if writing fails, as it does on a full disk.
    fn keep_visitor(&mut self, folder: &Path, quota_bytes: u64, finishing: Finishing) -> Result<()> {
        let written = self
            .scans
            .current
            .export(&visitors::next_name(folder), &Export { finishing, ..Export::default() });
        visitors::trim(folder, quota_bytes)?;
        written?;
        Ok(())
    }

    fn fuse_again(&mut self, voxel_m: f32) -> Result<()> {
        self.mailbox.working("Fusing again…", || self.scans.current.scanner.fuse_again(voxel_m))?;
        self.scans.current.is_unsaved = true;
        self.showing.model_changed();
        self.scans_changed();
        Ok(())
    }

    /// Pauses, and shows the model as it would be exported.
    fn preview(&mut self, finishing: Finishing) -> Result<()> {
        self.pause();
        self.finish()?;
        self.mailbox.update(|snapshot| snapshot.scan.picks.clear());
        self.showing.model_changed();
        if finishing != Finishing::default() {
            let export = Export { finishing, ..Export::default() };
            let finished =
                self.mailbox.working("Finishing…", || export.finished(&mut self.scans.current.scanner))?;
            self.mailbox.warn_of(finished.warnings);
            self.showing.show_preview(&finished.surface);
        }
        Ok(())
    }

    /// A third pick starts a new measurement.
    fn pick(&mut self, ray: [Vector3<f32>; 2]) -> Result<()> {
        let Some(point) = self.showing.pick(&self.scans.current.scanner, ray)? else { return Ok(()) };
        self.mailbox.update(|snapshot| {
            let picks = &mut snapshot.scan.picks;
            if picks.len() == 2 {
                picks.clear();
            }
            picks.push(point);
        });
        Ok(())
    }
}

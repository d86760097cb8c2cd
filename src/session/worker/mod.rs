//! The scanner thread's loop: obey commands, and scan frames at the source's pace.

mod changing;
mod results;
mod state;

use std::collections::HashSet;
use std::time::Instant;

use crossbeam_channel::{Receiver, at, never, select_biased};

use super::command::{Command, Shown};
use super::editor::Editor;
use super::governor::Governor;
use super::open_scan::OpenScan;
use super::origin::Origin;
use super::planning::Planning;
use super::player::Player;
use super::publish;
use super::recording::Recording;
use super::scans::Scans;
use super::showing::Showing;
use super::snapshot::{Mailbox, Severity};
use crate::scanner::timing::milliseconds_since;
use crate::source::Captured;
use crate::threads::guarded;
use crate::{Config, Frame, Grade, Result, Scanner, interrupt};
use changing::SettingsOf;
use state::Worker;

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
        editor: Editor::default(),
        planning: Planning::default(),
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
        let soonest = [
            frame_due,
            drawing_due,
            self.editor.wakes_at(),
            self.planning.wakes_at(),
            self.scans.autosave.wakes_at(),
        ]
        .into_iter()
        .flatten()
        .min();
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
            Command::ExportModel(path, export) => self.export_model(&path, *export)?,
            Command::ExportPlan(path, export) => self.export_plan(&path, &export)?,
            Command::Join(path) => self.join(Some(&path), None)?,
            Command::Keepsake { has_face } => self.make_keepsake(has_face)?,
            Command::CloseKeepsake => self.close_keepsake()?,
            Command::FuseAgain(voxel_m) => self.fuse_again(voxel_m)?,
            Command::Edit(request) => self.edit(request)?,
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
        self.editor.refresh(&mut scan.scanner, &mut self.showing, self.mailbox);
        let atlas = scan.scanner.map().atlas();
        let planned = match (self.showing.shown().plan, self.editor.is_open()) {
            (false, _) => None,
            (true, true) => scan.scanner.recipe().fragment(atlas),
            (true, false) => atlas.current_fragment(),
        };
        self.planning.refresh(&scan.scanner, planned, self.player.is_scanning(), self.mailbox)?;
        let pose = scan.pose_at(reviewed);
        self.showing.refresh(scan, pose, self.player.is_scanning(), self.mailbox)
    }
}

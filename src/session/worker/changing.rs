//! Changing the scan that is on screen.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use super::state::Worker;
use crate::map::PickedJoin;
use crate::scanner::joining::Joining;
use crate::session::autosave::Autosave;
use crate::session::open_scan::OpenScan;
use crate::session::origin::Origin;
use crate::session::planning::Planning;
use crate::session::scans::Leaving;
use crate::session::showing::Showing;
use crate::session::snapshot::{ScanState, Severity};
use crate::{Config, Result, Scanner, progress};

/// Whose settings a saved scan is opened with.
#[derive(Clone, Copy, PartialEq)]
pub enum SettingsOf {
    Scan,
    Viewer,
}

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
        self.editor.start_over();
        self.planning = Planning::default();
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

    pub(super) fn reset(&mut self) -> Result<()> {
        self.replace(self.scans.current.restarted()?, Leaving::Reset)
    }

    /// Starts a looping recording again. A scan of the recording alone can be made again, so it is not kept.
    pub(super) fn restart(&mut self) -> Result<()> {
        let scan = &self.scans.current;
        let has_other_frames = scan.scanner.frames() > scan.position();
        if !scan.scanner.recipe().steps.is_empty() {
            return self.replace(scan.restarted()?, Leaving::Replaced);
        }
        if has_other_frames {
            return self.reset();
        }
        self.exchange(scan.restarted()?)?;
        Ok(())
    }

    pub(super) fn clear(&mut self) -> Result<()> {
        self.player.set_playing(false);
        drop(self.scans.take_put_aside());
        self.exchange(self.scans.current.restarted()?)?;
        Ok(())
    }

    /// Starts a scan of `origin`, or with `None`, of the same source.
    pub(super) fn load(&mut self, origin: Option<Origin>, config: &Config) -> Result<()> {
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
    pub(super) fn undo(&mut self) -> Result<()> {
        self.pause();
        let Some(mut scan) = self.scans.take_put_aside() else { return Ok(()) };
        scan.scanner.adjust(self.scans.current.scanner.config())?;
        self.replace(scan, Leaving::Replaced)
    }

    pub(super) fn open(&mut self, path: &Path, settings: SettingsOf) -> Result<()> {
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

    /// Puts the joined scan on screen, and keeps this one for Undo. `other` is a saved scan to add to it.
    pub(super) fn join(&mut self, other: Option<&Path>, picked: Option<&PickedJoin>) -> Result<()> {
        self.pause();
        let old = &mut self.scans.current;
        let scanner = self.mailbox.working("Joining…", || {
            let mut joining = Joining::of_scanner(&mut old.scanner)?;
            if let Some(path) = other {
                joining.add_file(path)?;
            }
            joining.finish(picked)
        })?;
        let parts = scanner.map().atlas().fragments().len();
        let origin = Origin { is_backdrop: false, is_silent: !old.is_live(), ..old.origin.clone() };
        let mut joined = OpenScan::new(origin, old.source.clone(), scanner);
        joined.is_unsaved = true;
        self.replace(joined, Leaving::Replaced)?;
        if parts > 1 {
            let text = format!(
                "{parts} parts share no view, and stay apart. To join two of them, use Join by three points, under Finish"
            );
            self.mailbox.tell(Severity::Warning, text);
        } else {
            self.mailbox
                .tell(Severity::Note, "The scans are joined. Under Scan, Undo brings back what was here");
        }
        Ok(())
    }

    pub(super) fn recover(&mut self, orphan: &Path) -> Result<()> {
        self.open(orphan, SettingsOf::Scan)?;
        self.scans.autosave.adopt(orphan)?;
        self.scans.current.is_unsaved = true;
        self.scans_changed();
        // No other is offered now, since recovering that would take this one's place on the disk.
        self.mailbox.update(|snapshot| snapshot.recoverable = None);
        Ok(())
    }

    pub(super) fn discard(&mut self, orphan: &Path) {
        Autosave::discard(orphan);
        let next = self.scans.autosave.orphan();
        self.mailbox.update(|snapshot| snapshot.recoverable = next);
    }
}

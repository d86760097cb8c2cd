//! Not losing a scan: saving, opening, exporting, and undoing a reset.

use std::mem::swap;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::Session;
use super::showing::Showing;
use crate::finish::Finishing;
use crate::scanner::{Export, Run, refuse_other_file};
use crate::session::autosave::Autosave;
use crate::session::{Moment, Origin, ScanState, Severity, visitors};
use crate::{Config, Error, Result, Scanner, Source, files};

/// A scan that is not the one on screen.
pub struct Replaced {
    origin: Origin,
    source: Source,
    scanner: Scanner,
    history: Arc<Mutex<Vec<Moment>>>,
    run: Run,
    position: usize,
    is_unsaved: bool,
    /// The user cleared it, as opposed to opening something else.
    was_reset: bool,
}

impl Session<'_> {
    fn fresh(&self, scanner: Scanner) -> Replaced {
        let (origin, source) = (Origin { is_silent: false, ..self.origin.clone() }, self.source.clone());
        Replaced {
            origin,
            source,
            scanner,
            history: Arc::default(),
            run: Run::default(),
            position: 0,
            is_unsaved: false,
            was_reset: false,
        }
    }

    /// Puts `new` in the scan's place, and returns the old one. A recording goes to its position.
    fn exchange(&mut self, mut new: Replaced) -> Result<Replaced> {
        if self.source.camera().is_none() || !self.source.is(&new.source) {
            // Time would jump in the file.
            self.stop_recording();
            self.frames = None;
        }
        if self.frames.is_none() && !new.origin.is_silent {
            self.frames = Some(new.source.frames_from(new.position)?);
        }
        new.source.camera().iter().for_each(|camera| camera.dropped.store(0, Relaxed));
        swap(&mut self.origin, &mut new.origin);
        swap(&mut self.source, &mut new.source);
        swap(&mut self.scanner, &mut new.scanner);
        swap(&mut self.history, &mut new.history);
        swap(&mut self.run, &mut new.run);
        swap(&mut self.position, &mut new.position);
        swap(&mut self.is_unsaved, &mut new.is_unsaved);
        (self.steps, self.last, self.warned, self.way_back) = (0, None, false, None);
        (self.reviewed, self.truth, self.showing) = (None, None, Showing::new(self.shown()));
        if self.scanner.track.is_some() {
            self.showing.model_changed();
        }
        self.showing.input_is_stale = true;
        self.autosave.due = None;
        self.set_unsaved(self.is_unsaved);
        self.mailbox.update(|snapshot| snapshot.scan = ScanState::default());
        self.introduce();
        Ok(new)
    }

    /// Keeps the old scan for undoing.
    fn replace(&mut self, new: Replaced, was_reset: bool) -> Result<()> {
        let mut old = Replaced { was_reset, ..self.exchange(new)? };
        // A second press of Reset must not cost the scan that the first one put aside.
        if old.scanner.track.is_none() || old.origin.is_backdrop {
            return Ok(());
        }
        let moved = old.scanner.volume.blocks.page_out_all();
        self.replaced = Some(old);
        self.set_unsaved(self.is_unsaved);
        self.introduce();
        moved
    }

    /// Tells the viewer of the source and the scanner.
    pub(super) fn introduce(&self) {
        self.mailbox.update(|snapshot| {
            (snapshot.device, snapshot.config) =
                (self.scanner.gpu.device.name.clone(), Some(self.scanner.config.clone().into()));
            (snapshot.source_name, snapshot.frame_count) =
                (self.origin.name.clone(), self.source.frame_count());
            (snapshot.camera, snapshot.can_undo) = (self.source.camera().cloned(), self.replaced.is_some());
            snapshot.hides_unsaved = self.hides_unsaved();
            self.describe(&mut snapshot.scan);
        });
    }

    /// The scan that Undo brings back is work that would be missed.
    pub(super) fn hides_unsaved(&self) -> bool {
        self.replaced.as_ref().is_some_and(|old| old.is_unsaved && !old.was_reset)
    }

    /// It holds the scan on screen, unless only the hidden one is unsaved.
    pub(super) fn poll_autosave(&mut self) -> Result<()> {
        let is_hidden = !self.is_unsaved && self.hides_unsaved();
        let scanner =
            self.replaced.as_mut().filter(|_| is_hidden).map_or(&mut self.scanner, |old| &mut old.scanner);
        self.autosave.poll(|| scanner.backup())
    }

    pub(super) fn tell_notes(&self) {
        self.source.notes().into_iter().for_each(|note| self.tell(Severity::Note, note));
    }

    fn empty(&self) -> Result<Replaced> {
        Scanner::on(self.scanner.gpu.clone(), &self.scanner.config).map(|scanner| self.fresh(scanner))
    }

    pub(super) fn reset(&mut self) -> Result<()> {
        self.replace(self.empty()?, true)
    }

    /// For a loop. A scan of the recording alone can be made again, so it is not kept.
    pub(super) fn restart(&mut self) -> Result<()> {
        if self.scanner.frames > self.position {
            self.reset()
        } else {
            self.exchange(self.empty()?).map(drop)
        }
    }

    pub(super) fn clear(&mut self) -> Result<()> {
        (self.playing, self.replaced) = (false, None);
        self.exchange(self.empty()?).map(drop)
    }

    pub(super) fn load(&mut self, origin: Option<Origin>, config: &Config) -> Result<()> {
        let (origin, had_camera) = (
            origin.unwrap_or_else(|| Origin { is_silent: false, ..self.origin.clone() }),
            self.source.camera().is_some(),
        );
        // A camera can be open only once.
        self.frames.take_if(|_| had_camera);
        let opened = self.working("Opening…", |_| {
            let opened = ((origin.open)(config)?, Scanner::new(config)?);
            crate::progress::reached(1, 1).map(|()| opened)
        });
        if opened.is_err() && had_camera {
            self.frames = Some(self.source.frames()?);
        }
        let (source, scanner) = opened?;
        self.playing = source.camera().is_none();
        self.replace(Replaced { origin, source, ..self.fresh(scanner) }, false).map(|()| self.tell_notes())
    }

    /// Undoing again brings the other scan back.
    pub(super) fn undo(&mut self) -> Result<()> {
        self.pause();
        let Some(mut replaced) = self.replaced.take() else { return Ok(()) };
        replaced.scanner.adjust(&self.scanner.config)?;
        self.replace(replaced, false)
    }

    pub(super) fn open(&mut self, path: &Path, keeps_settings: bool) -> Result<()> {
        self.pause();
        let mut config = self.scanner.config.clone();
        if !keeps_settings {
            config.adopt_scan(path)?;
        }
        let mut scanner = self.working("Opening…", |_| Scanner::open(path, &config))?;
        scanner.adjust(&self.scanner.config)?;
        // A demo has no part in anyone's scan, unless it was named to go on with.
        let is_silent = self.source.is_demo() && (self.origin.is_backdrop || !keeps_settings);
        let origin = Origin { name: path.to_owned(), is_backdrop: false, is_silent, ..self.origin.clone() };
        self.replace(Replaced { origin, ..self.fresh(scanner) }, false)
    }

    pub(super) fn answer_recovery(&mut self, orphan: &Path, recovers: bool) -> Result<()> {
        if recovers {
            self.open(orphan, false)?;
            self.autosave.adopt(orphan)?;
            self.set_unsaved(true);
        } else {
            Autosave::discard(orphan);
        }
        // Recovering another would take this one's place on the disk.
        let next = self.autosave.orphan().filter(|_| !recovers);
        self.mailbox.update(|snapshot| snapshot.recoverable = next);
        Ok(())
    }

    pub(super) fn set_unsaved(&mut self, is_unsaved: bool) {
        self.is_unsaved = is_unsaved;
        if is_unsaved || self.hides_unsaved() {
            self.autosave.scan_changed();
        }
        self.mailbox.update(|snapshot| snapshot.scan.is_unsaved = is_unsaved);
    }

    pub(super) fn save(&mut self, path: &Path) -> Result<()> {
        files::prepare_folder(files::folder_of(path))?;
        match self.finish().and_then(|()| self.working("Saving…", |session| session.scanner.save(path))) {
            // The kept frames are on the host, and opening fuses them again.
            Err(Error::Device(_)) => {
                refuse_other_file(path).and_then(|()| self.scanner.backup().write(path))?
            }
            outcome => outcome?,
        }
        self.autosave.forget();
        self.set_unsaved(false);
        self.tell(Severity::Note, format!("Saved the scan to {}", files::in_full(path).display()));
        Ok(())
    }

    pub(super) fn export_results(&mut self, folder: &Path) -> Result<()> {
        let dropped = self.source.camera().map_or(0, |camera| camera.dropped.load(Relaxed));
        let run =
            Run { interrupted: self.frames.is_some() && self.source.camera().is_none(), dropped, ..self.run };
        self.finish()?;
        let report = self.working("Exporting…", |session| session.scanner.write_results(folder, run))?;
        report.warnings.into_iter().for_each(|warning| self.tell(Severity::Warning, warning));
        self.tell(
            Severity::Note,
            format!("Exported {} triangles to {}", report.triangles, files::in_full(folder).display()),
        );
        Ok(())
    }

    pub(super) fn export_model(&mut self, path: &Path, export: &Export) -> Result<()> {
        files::prepare_folder(files::folder_of(path))?;
        self.finish()?;
        let finished = self.working("Exporting…", |session| session.scanner.export(path, export))?;
        finished.warnings.into_iter().for_each(|warning| self.tell(Severity::Warning, warning));
        self.tell(
            Severity::Note,
            format!("Exported {} to {}", finished.surface.summary(), files::in_full(path).display()),
        );
        Ok(())
    }

    pub(super) fn keep(&mut self, folder: &Path, quota_bytes: u64, finishing: Finishing) -> Result<()> {
        files::prepare_folder(folder)?;
        let written =
            self.scanner.export(&visitors::next_name(folder), &Export { finishing, ..Export::default() });
        visitors::trim(folder, quota_bytes).and(written.map(drop))
    }

    pub(super) fn fuse_again(&mut self, voxel_m: f32) -> Result<()> {
        self.working("Fusing again…", |session| session.scanner.fuse_again(voxel_m))?;
        self.set_unsaved(true);
        self.showing.model_changed();
        self.introduce();
        Ok(())
    }
}

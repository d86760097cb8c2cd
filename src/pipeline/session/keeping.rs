//! Not losing a scan: saving, opening, exporting, and undoing a reset.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use super::Session;
use super::showing::Showing;
use crate::pipeline::autosave::Autosave;
use crate::pipeline::{ScanState, Severity};
use crate::scanner::{Export, Run};
use crate::{Result, Scanner, files};

/// The scan that was last replaced.
pub struct Replaced {
    scanner: Scanner,
    run: Run,
    position: usize,
    is_unsaved: bool,
}

fn in_full(path: &Path) -> String {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).display().to_string()
}

impl Session<'_> {
    /// Puts `new` in the scan's place. A recording goes to its position.
    fn replace(&mut self, mut new: Replaced) -> Result<()> {
        if self.source.camera().is_none() {
            // Time would jump in the file.
            self.stop_recording();
            self.frames = None;
        }
        if self.frames.is_none() {
            self.frames = Some(self.source.frames_from(new.position)?);
        }
        self.source.camera().iter().for_each(|camera| camera.dropped.store(0, Relaxed));
        self.scanner.volume.blocks.step_aside()?;
        std::mem::swap(&mut self.scanner, &mut new.scanner);
        std::mem::swap(&mut self.run, &mut new.run);
        std::mem::swap(&mut self.position, &mut new.position);
        std::mem::swap(&mut self.is_unsaved, &mut new.is_unsaved);
        // A second press of Reset must not cost the scan that the first one put aside.
        if new.scanner.track.is_some() {
            self.replaced = Some(new);
        }
        (self.steps, self.last, self.warned, self.way_back) = (0, None, false, None);
        self.showing = Showing::new(self.showing.shown);
        if self.scanner.track.is_some() {
            self.showing.model_changed();
        }
        if self.is_unsaved {
            self.autosave.scan_changed();
        }
        self.mailbox.update(|snapshot| {
            (snapshot.scan, snapshot.can_undo) = (ScanState::default(), self.replaced.is_some());
            self.describe(&mut snapshot.scan);
        });
        Ok(())
    }

    pub(super) fn reset(&mut self) -> Result<()> {
        let scanner = Scanner::on(self.scanner.gpu.clone(), &self.scanner.config)?;
        self.replace(Replaced { scanner, run: Run::default(), position: 0, is_unsaved: false })
    }

    /// Undoing again brings the other scan back.
    pub(super) fn undo(&mut self) -> Result<()> {
        self.pause();
        self.replaced.take().map_or(Ok(()), |replaced| self.replace(replaced))
    }

    pub(super) fn open(&mut self, path: &Path, keeps_settings: bool) -> Result<()> {
        self.pause();
        let mut config = self.scanner.config.clone();
        if !keeps_settings {
            config.adopt_scan(path)?;
        }
        let scanner = self.working("Opening…", |_| Scanner::open(path, &config))?;
        self.replace(Replaced { scanner, run: Run::default(), position: 0, is_unsaved: false })?;
        // The demo plays only because nothing else was named, and has no part in anyone's scan.
        self.frames.take_if(|_| self.source.is_demo());
        Ok(())
    }

    pub(super) fn answer_recovery(&mut self, orphan: &Path, recovers: bool) -> Result<()> {
        if recovers {
            self.open(orphan, false)?;
            self.autosave.adopt(orphan)?;
            self.set_unsaved(true);
        } else {
            Autosave::discard(orphan);
        }
        let next = self.autosave.orphan();
        self.mailbox.update(|snapshot| snapshot.recoverable = next);
        Ok(())
    }

    fn set_unsaved(&mut self, is_unsaved: bool) {
        self.is_unsaved = is_unsaved;
        self.mailbox.update(|snapshot| snapshot.scan.is_unsaved = is_unsaved);
    }

    pub(super) fn save(&mut self, path: &Path) -> Result<()> {
        files::prepare_folder(files::folder_of(path))?;
        self.finish()?;
        self.working("Saving…", |session| session.scanner.save(path))?;
        self.autosave.forget();
        self.set_unsaved(false);
        self.tell(Severity::Note, format!("Saved the scan to {}", in_full(path)));
        Ok(())
    }

    pub(super) fn export_results(&mut self, folder: &Path) -> Result<()> {
        let dropped = self.source.camera().map_or(0, |camera| camera.dropped.load(Relaxed));
        let run =
            Run { interrupted: self.frames.is_some() && self.source.camera().is_none(), dropped, ..self.run };
        self.finish()?;
        let report = self.working("Exporting…", |session| session.scanner.write_results(folder, run))?;
        report.warnings.into_iter().for_each(|warning| self.tell(Severity::Warning, warning));
        self.tell(Severity::Note, format!("Exported {} triangles to {}", report.triangles, in_full(folder)));
        Ok(())
    }

    pub(super) fn export_model(&mut self, path: &Path, export: &Export) -> Result<()> {
        files::prepare_folder(files::folder_of(path))?;
        self.finish()?;
        let finished = self.working("Exporting…", |session| session.scanner.export(path, export))?;
        finished.warnings.into_iter().for_each(|warning| self.tell(Severity::Warning, warning));
        self.tell(Severity::Note, format!("Exported {} to {}", finished.surface.summary(), in_full(path)));
        Ok(())
    }

    pub(super) fn fuse_again(&mut self, voxel_m: f32) -> Result<()> {
        self.working("Fusing again…", |session| session.scanner.fuse_again(voxel_m))?;
        self.is_unsaved = true;
        self.showing.model_changed();
        self.mailbox.update(|snapshot| self.describe(&mut snapshot.scan));
        Ok(())
    }
}

//! Finishing, saving and exporting, with progress and messages for the viewer.

use std::path::Path;
use std::sync::Arc;

use super::state::Worker;
use crate::export::Format;
use crate::model::volume::Part;
use crate::scanner::exporting::{Export, Written};
use crate::scanner::keepsake::Keepsake;
use crate::scanner::planning::PlanExport;
use crate::session::editor::{Preview, Request};
use crate::session::snapshot::Severity;
use crate::{Error, Result, files};

fn or_empty<T: Default>(made: Result<T>) -> (T, Result<()>) {
    match made {
        Ok(value) => (value, Ok(())),
        Err(error) => (T::default(), Err(error)),
    }
}

impl Worker<'_> {
    pub(super) fn finish(&mut self) -> Result<()> {
        if self.mailbox.working("Refining the model…", || self.scans.current.finish())? {
            self.showing.model_changed();
        }
        self.introduce();
        Ok(())
    }

    pub(super) fn save(&mut self, path: &Path) -> Result<()> {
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
        self.mailbox.warn_of(Vec::from_iter(self.scans.current.scanner.photographs_warning()));
        self.mailbox.tell(Severity::Note, format!("Saved the scan to {}", files::in_full(path).display()));
        Ok(())
    }

    pub(super) fn export_results(&mut self, folder: &Path) -> Result<()> {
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

    pub(super) fn export_model(&mut self, path: &Path, mut export: Export) -> Result<()> {
        self.finish()?;
        let scan = &mut self.scans.current;
        export.choices = scan.scanner.choices();
        export.suit_to(Format::of(path)?);
        let before = self.editor.lend_texture(&scan.scanner);
        self.editor.publish(&scan.scanner, self.mailbox);
        let written = self.mailbox.working("Exporting…", || scan.export(path, &export, before))?;
        if let Some(baked) = written.baked.clone() {
            self.editor.keep_texture(&scan.scanner, baked);
        }
        self.mailbox.warn_of(Vec::from_iter(scan.scanner.photographs_warning()));
        self.tell_of_export(written, path);
        Ok(())
    }

    pub(super) fn export_plan(&mut self, path: &Path, export: &PlanExport) -> Result<()> {
        self.finish()?;
        files::prepare_folder(files::folder_of(path))?;
        let scanner = &mut self.scans.current.scanner;
        let choices = scanner.choices();
        let written =
            self.mailbox.working("Drawing the plan…", || export.write(scanner, &choices, path))?;
        self.tell_of_export(written, path);
        Ok(())
    }

    fn tell_of_export(&self, Written { summary, warnings, .. }: Written, path: &Path) {
        self.mailbox.warn_of(warnings);
        self.mailbox
            .tell(Severity::Note, format!("Exported {summary} to {}", files::in_full(path).display()));
    }

    pub(super) fn fuse_again(&mut self, voxel_m: f32) -> Result<()> {
        self.mailbox.working("Rebuilding the model…", || self.scans.current.scanner.fuse_again(voxel_m))?;
        self.scans.current.is_unsaved = true;
        self.showing.model_changed();
        self.scans_changed();
        Ok(())
    }

    /// A failure leaves an empty keepsake, so that the kiosk does not wait for one.
    pub(super) fn make_keepsake(&mut self, has_face: bool) -> Result<()> {
        self.pause();
        let made = match self.finish() {
            Ok(()) => self.mailbox.working("Finishing…", || self.scans.current.scanner.keepsake(has_face)),
            Err(error) => Err(error),
        };
        let (keepsake, outcome) = or_empty(made);
        let Keepsake { placed_from_scan, is_upright, .. } = keepsake;
        let parts = Part::split(&keepsake.surface, keepsake.texture.as_ref());
        self.showing.show_preview(parts, Preview { placed_from_scan, is_upright, volume_m3: None });
        self.mailbox.update(|snapshot| {
            snapshot.scan.solid.clone_from(&keepsake.solid);
            snapshot.scan.keepsake = Some(Arc::new(keepsake));
        });
        outcome
    }

    pub(super) fn close_keepsake(&mut self) -> Result<()> {
        let made = self.mailbox.working("Closing…", || self.scans.current.scanner.room_for_printing());
        let (solid, outcome) = or_empty(made);
        self.mailbox.update(|snapshot| snapshot.scan.solid = Some(Arc::new(solid)));
        outcome
    }

    pub(super) fn edit(&mut self, request: Request) -> Result<()> {
        // The editor opens even if the refinement is cancelled, since the window has gone on to Finish.
        let mut refined = Ok(());
        if matches!(request, Request::Open) {
            self.pause();
            refined = self.finish();
        }
        let handled = self.editor.handle(request, &mut self.scans.current, &mut self.showing, self.mailbox);
        self.editor.publish(&self.scans.current.scanner, self.mailbox);
        self.scans_changed();
        refined.and(handled)?;
        match self.editor.take_picked_join() {
            Some(picked) => self.join(None, Some(&picked)),
            None => Ok(()),
        }
    }
}

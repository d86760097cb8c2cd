//! Not losing a scan: the one on screen, the one that Undo brings back, and the autosave of whichever needs it.

use std::path::{Path, PathBuf};

use super::autosave::Autosave;
use super::open_scan::OpenScan;
use crate::{Error, Result};

/// Why a scan left the screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaving {
    /// The user cleared it, so it is not counted as work that would be missed.
    Reset,
    /// Something else was opened in its place.
    Replaced,
}

struct PutAside {
    scan: OpenScan,
    why: Leaving,
}

pub struct Scans {
    pub current: OpenScan,
    pub autosave: Autosave,
    put_aside: Option<PutAside>,
}

impl Scans {
    pub fn new(current: OpenScan) -> Self {
        let autosave = Autosave::new(&current.scanner.config().settings.viewer);
        Self { current, autosave, put_aside: None }
    }

    /// Puts `new` on screen, and returns the scan that was there.
    pub fn exchange(&mut self, new: OpenScan) -> OpenScan {
        self.autosave.cancel();
        std::mem::replace(&mut self.current, new)
    }

    /// Whether a scan that leaves the screen takes the place of the one that Undo brings back.
    fn displaces(&self, scan: &OpenScan, why: Leaving) -> bool {
        // A second press of Reset must not cost the scan that the first one put aside.
        if scan.is_empty() || scan.origin.is_backdrop {
            return false;
        }
        // A saved scan can be opened again, so work that would be missed has the better claim.
        scan.is_unsaved || why == Leaving::Reset || !self.hides_unsaved()
    }

    /// Call it before the scan on screen leaves. If that would push unsaved work out of Undo's reach, the work goes
    /// to the autosave folder, and its path there is returned.
    pub fn make_room(&mut self, why: Leaving) -> Result<Option<PathBuf>> {
        let is_at_risk = self.hides_unsaved() && self.displaces(&self.current, why);
        let (true, Some(old)) = (is_at_risk, &mut self.put_aside) else { return Ok(None) };
        if !self.autosave.is_on() {
            return Err(Error::Setting(
                "the scan from before this one is not saved, and would be lost, since viewer.autosave_s is 0. Press \
                 Undo to bring it back, and then Save or Reset it"
                    .into(),
            ));
        }
        let orphan = self.autosave.leave_orphan(&mut old.scan.scanner)?;
        self.put_aside = None;
        Ok(Some(orphan))
    }

    /// Keeps a scan that has left the screen for Undo, unless the one that is there has a better claim.
    pub fn put_aside(&mut self, scan: OpenScan, why: Leaving) -> Result<()> {
        if !self.displaces(&scan, why) {
            return Ok(());
        }
        self.put_aside.insert(PutAside { scan, why }).scan.scanner.page_out()
    }

    /// Puts all that is unsaved on offer for the next start, for when there is no asking the user.
    pub fn rescue(&mut self) -> Result<()> {
        if self.current.is_unsaved {
            self.autosave.leave_orphan(&mut self.current.scanner)?;
        }
        if self.hides_unsaved()
            && let Some(old) = &mut self.put_aside
        {
            self.autosave.leave_orphan(&mut old.scan.scanner)?;
        }
        self.autosave.forget();
        Ok(())
    }

    pub fn take_put_aside(&mut self) -> Option<OpenScan> {
        Some(self.put_aside.take()?.scan)
    }

    pub fn can_undo(&self) -> bool {
        self.put_aside.is_some()
    }

    /// Whether the scan that Undo brings back is work that would be missed.
    pub fn hides_unsaved(&self) -> bool {
        self.put_aside.as_ref().is_some_and(|old| old.scan.is_unsaved && old.why != Leaving::Reset)
    }

    pub fn has_unsaved(&self) -> bool {
        self.current.is_unsaved || self.hides_unsaved()
    }

    /// Call it after any change to a scan.
    pub fn plan_autosave(&mut self) {
        if self.has_unsaved() {
            self.autosave.scan_changed();
        }
    }

    /// The autosave holds the scan on screen, unless only the hidden one is unsaved.
    pub fn poll_autosave(&mut self) -> Result<()> {
        let saves_hidden = !self.current.is_unsaved && self.hides_unsaved();
        match &mut self.put_aside {
            Some(old) if saves_hidden => self.autosave.poll(&mut old.scan.scanner),
            _ => self.autosave.poll(&mut self.current.scanner),
        }
    }

    pub fn save(&mut self, path: &Path) -> Result<()> {
        self.current.save(path)?;
        self.autosave.forget();
        Ok(())
    }

    /// The user is quitting, and wants neither scan.
    pub fn abandon(&mut self) {
        self.current.is_unsaved = false;
        self.put_aside = None;
    }
}

//! Not losing a scan: the one on screen, the one that Undo brings back, and the autosave of whichever needs it.

use std::path::Path;

use super::autosave::Autosave;
use super::open_scan::OpenScan;
use crate::Result;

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

    /// Keeps a scan for Undo, in place of the last one.
    pub fn put_aside(&mut self, scan: OpenScan, why: Leaving) -> Result<()> {
        // A second press of Reset must not cost the scan that the first one put aside.
        if scan.is_empty() || scan.origin.is_backdrop {
            return Ok(());
        }
        self.put_aside.insert(PutAside { scan, why }).scan.scanner.page_out()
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

//! All that the scanner thread holds, and telling the viewer of it.

use std::collections::HashSet;

use crate::session::editor::Editor;
use crate::session::governor::Governor;
use crate::session::planning::Planning;
use crate::session::player::Player;
use crate::session::publish;
use crate::session::recording::Recording;
use crate::session::scans::Scans;
use crate::session::showing::Showing;
use crate::session::snapshot::{Mailbox, Severity};
use crate::threads::locked;
use crate::{Config, Frame, Result};

pub struct Worker<'a> {
    pub scans: Scans,
    pub player: Player,
    pub showing: Showing,
    pub editor: Editor,
    pub planning: Planning,
    pub recording: Recording,
    pub governor: Governor,
    pub mailbox: &'a Mailbox,
    /// The scanner's warnings about the scan on screen that the user has been given, without their digits.
    pub warned: HashSet<String>,
    /// While tracking is lost, this is a frame from just before.
    pub way_back: Option<Frame>,
}

impl Worker<'_> {
    pub fn pause(&mut self) {
        self.player.pause();
        self.showing.paused();
    }

    pub fn stop_recording(&mut self) {
        self.recording.stop(&self.scans.current.source, self.mailbox);
    }

    pub fn adjust(&mut self, config: &Config) -> Result<()> {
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
    pub fn scans_changed(&mut self) {
        self.scans.plan_autosave();
        self.introduce();
    }

    pub fn introduce(&self) {
        self.mailbox.update(|snapshot| publish::scans(snapshot, &self.scans, self.player.reviewed()));
    }

    pub fn tell_notes(&self) {
        let source = &self.scans.current.source;
        for note in source.plain_notes() {
            self.mailbox.tell(Severity::Note, note);
        }
        self.mailbox.warn_of(source.warnings());
    }

    pub fn publish_playback(&self) {
        self.mailbox.update(|snapshot| {
            snapshot.playback = self.player.playback();
            snapshot.recording = self.recording.tally();
            snapshot.is_behind = self.showing.is_behind();
        });
    }
}

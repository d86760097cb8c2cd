//! Saving the scan in the background, and finding what a crashed viewer left.
//!
//! A running viewer holds a lock on a file beside its autosave. The system frees that lock when the process ends,
//! however it ends.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, bounded};
use tempfile::NamedTempFile;

use crate::config::ViewerSettings;
use crate::threads::{Worker, guarded};
use crate::{Error, Result, Scanner, files, scan_file};

/// Between saves, it rests at least this many times as long as the last one took.
const REST_RATIO: u32 = 10;
/// How often to look whether a save has ended.
const POLL: Duration = Duration::from_secs(1);

/// A save waits up to this long for a moment when the mapping thread is idle, so that no frame waits for that.
const MAX_DELAY: Duration = Duration::from_secs(5);
const DELAY_POLL: Duration = Duration::from_millis(20);

/// A save that is under way.
struct Writing {
    /// How long it took, once it has ended.
    outcome: Receiver<Result<Duration>>,
    _worker: Worker,
}

#[derive(Default)]
pub struct Autosave {
    folder: PathBuf,
    /// Zero turns autosaving off.
    interval: Duration,
    /// How long to wait after the next change. It is the interval, unless saving is slow.
    rest: Duration,
    /// When to save, if the scan has changed since the last time.
    due: Option<Instant>,
    /// How long the save that is due has been put off.
    delay: Duration,
    /// The first save makes this file, and is named after it.
    lock: Option<NamedTempFile>,
    writing: Option<Writing>,
}

fn lock_of(save: &Path) -> PathBuf {
    save.with_extension("lock")
}

fn save_of(lock: &NamedTempFile) -> PathBuf {
    lock.path().with_extension("dlscan")
}

fn is_orphan(path: &Path) -> bool {
    let is_save = path.extension().is_some_and(|extension| extension == "dlscan");
    is_save && File::open(lock_of(path)).is_ok_and(|lock| lock.try_lock().is_ok())
}

impl Autosave {
    pub fn new(settings: &ViewerSettings) -> Self {
        let mut autosave = Self::default();
        autosave.adjust(settings);
        autosave
    }

    /// A change of folder does not move a file that has been saved already.
    pub fn adjust(&mut self, settings: &ViewerSettings) {
        self.folder = if settings.autosave_folder.is_empty() {
            dirs::data_local_dir().unwrap_or_else(std::env::temp_dir).join("depthloom/autosave")
        } else {
            settings.autosave_folder.clone().into()
        };
        self.interval = Duration::from_secs_f64(settings.autosave_s);
        self.rest = self.interval;
    }

    /// The newest autosave whose viewer has gone.
    pub fn orphan(&self) -> Option<PathBuf> {
        let paths = self.folder.read_dir().ok()?.flatten().map(|entry| entry.path());
        paths
            .filter(|path| is_orphan(path))
            .max_by_key(|path| path.metadata().and_then(|file| file.modified()).ok())
    }

    /// An orphan that cannot be deleted is offered again.
    pub fn discard(orphan: &Path) {
        if std::fs::remove_file(orphan).is_ok() {
            let _ = std::fs::remove_file(lock_of(orphan));
        }
    }

    /// Makes a recovered autosave this viewer's own, so that the scan is on disk at every moment.
    pub fn adopt(&mut self, orphan: &Path) -> Result<()> {
        self.writing = None;
        std::fs::rename(orphan, self.path()?).map_err(Error::io("move", orphan))?;
        let _ = std::fs::remove_file(lock_of(orphan));
        Ok(())
    }

    fn path(&mut self) -> Result<PathBuf> {
        if let Some(lock) = &self.lock {
            return Ok(save_of(lock));
        }
        Ok(save_of(self.lock.insert(self.new_lock()?)))
    }

    fn new_lock(&self) -> Result<NamedTempFile> {
        files::prepare_folder(&self.folder)?;
        let failed = Error::io("write in", &self.folder);
        let lock = tempfile::Builder::new()
            .prefix("scan-")
            .suffix(".lock")
            .tempfile_in(&self.folder)
            .map_err(&failed)?;
        lock.as_file().lock().map_err(&failed)?;
        Ok(lock)
    }

    pub fn scan_changed(&mut self) {
        if self.due.is_none() && !self.interval.is_zero() {
            self.due = Some(Instant::now() + self.rest);
        }
    }

    /// Drops a save that is due but has not begun.
    pub fn cancel(&mut self) {
        self.due = None;
    }

    /// When to poll next: for a save that is due, or to hear how one went.
    pub fn wakes_at(&self) -> Option<Instant> {
        if self.writing.is_none() {
            return self.due;
        }
        let soon = Instant::now() + POLL;
        Some(self.due.map_or(soon, |due| due.min(soon)))
    }

    /// Starts a save if one is due. Returns the failure of this one or of the last.
    pub fn poll(&mut self, scanner: &mut Scanner) -> Result<()> {
        if let Some(writing) = &self.writing
            && let Ok(outcome) = writing.outcome.try_recv()
        {
            self.writing = None;
            self.rest = self.interval.max(REST_RATIO * outcome?);
        }
        if self.due.is_none_or(|due| due > Instant::now()) {
            return Ok(());
        }
        if !scanner.map().is_idle() && self.delay < MAX_DELAY {
            let next = Instant::now() + DELAY_POLL;
            self.delay += self.due.replace(next).map_or(DELAY_POLL, |due| next - due);
            return Ok(());
        }
        self.delay = Duration::ZERO;
        self.due = None;
        if self.writing.is_some() {
            self.scan_changed();
            return Ok(());
        }
        let path = self.path()?;
        let scan = scanner.saved();
        let (sender, outcome) = bounded(1);
        let started = Instant::now();
        let worker = Worker::spawn_helper("autosave", move || {
            let written = guarded("autosave", || scan_file::write(&path, &scan, None));
            // If the viewer is closing, nobody is left to hear.
            let _ = sender.send(written.map(|()| started.elapsed()));
        })?;
        self.writing = Some(Writing { outcome, _worker: worker });
        Ok(())
    }

    pub fn is_on(&self) -> bool {
        !self.interval.is_zero()
    }

    /// Saves a scan at once, as an orphan, which is on offer from then on. Returns its path.
    pub fn leave_orphan(&self, scanner: &mut Scanner) -> Result<PathBuf> {
        let mut lock = self.new_lock()?;
        let path = save_of(&lock);
        scan_file::write(&path, &scanner.saved(), None)?;
        lock.disable_cleanup(true);
        Ok(path)
    }

    /// Deletes the autosave, when the scan is saved elsewhere or the user has let it go.
    pub fn forget(&mut self) {
        self.writing = None;
        self.due = None;
        if let Some(lock) = &self.lock {
            let _ = std::fs::remove_file(save_of(lock));
        }
    }
}

impl Drop for Autosave {
    /// A save that was not forgotten keeps its lock file, and so stays on offer.
    fn drop(&mut self) {
        self.writing = None;
        if let Some(lock) = &mut self.lock {
            lock.disable_cleanup(save_of(lock).exists());
        }
    }
}

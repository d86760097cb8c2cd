//! Saving the scan in the background, and finding what a crashed viewer left.
//!
//! A running viewer holds a lock on a file beside its autosave. The system frees that lock when the process ends,
//! however it ends.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, bounded};

use crate::config::ViewerSettings;
use crate::scanner::Backup;
use crate::threads::{Worker, guarded};
use crate::{Error, Result, files};

/// It rests at least this many times as long as the last save took.
const REST_RATIO: u32 = 10;

pub struct Autosave {
    folder: PathBuf,
    interval: Duration,
    /// When to save, if the scan has changed since the last time.
    pub due: Option<Instant>,
    rest: Duration,
    /// Made by the first save.
    lock: Option<tempfile::NamedTempFile>,
    writing: Option<(Receiver<Result<Duration>>, Worker)>,
}

impl Autosave {
    pub fn new(settings: &ViewerSettings) -> Self {
        let (folder, interval) = (PathBuf::new(), Duration::ZERO);
        let mut autosave = Self { folder, interval, due: None, rest: interval, lock: None, writing: None };
        autosave.adjust(settings);
        autosave
    }

    /// Once it has saved, it keeps its file.
    pub fn adjust(&mut self, settings: &ViewerSettings) {
        let usual = || dirs::data_local_dir().unwrap_or_else(std::env::temp_dir).join("depthloom/autosave");
        self.folder = if settings.autosave_folder.is_empty() {
            usual()
        } else {
            settings.autosave_folder.clone().into()
        };
        self.interval = Duration::from_secs_f64(settings.autosave_s);
        self.rest = self.interval;
    }

    /// The newest autosave whose viewer has gone.
    pub fn orphan(&self) -> Option<PathBuf> {
        let all = self.folder.read_dir().ok()?.flatten().map(|entry| entry.path());
        let saves = all.filter(|path| {
            path.extension().is_some_and(|own| own == "dlscan") && path.with_extension("lock").exists()
        });
        let abandoned = saves
            .filter(|path| File::open(path.with_extension("lock")).is_ok_and(|lock| lock.try_lock().is_ok()));
        abandoned.max_by_key(|path| path.metadata().and_then(|file| file.modified()).ok())
    }

    pub fn discard(orphan: &Path) {
        // One that stays is offered again.
        let _ =
            std::fs::remove_file(orphan).and_then(|()| std::fs::remove_file(orphan.with_extension("lock")));
    }

    /// Makes a recovered autosave this viewer's own, so that the scan is on disk at every moment.
    pub fn adopt(&mut self, orphan: &Path) -> Result<()> {
        self.writing = None;
        std::fs::rename(orphan, self.path()?).map_err(Error::io("move", orphan))?;
        let _ = std::fs::remove_file(orphan.with_extension("lock"));
        Ok(())
    }

    fn path(&mut self) -> Result<PathBuf> {
        let lock = match self.lock.take() {
            Some(lock) => lock,
            None => {
                files::prepare_folder(&self.folder)?;
                let lock = tempfile::Builder::new().prefix("scan-").suffix(".lock").tempfile_in(&self.folder);
                lock.and_then(|lock| lock.as_file().lock().map(|()| lock))
                    .map_err(Error::io("write in", &self.folder))?
            }
        };
        Ok(self.lock.insert(lock).path().with_extension("dlscan"))
    }

    pub fn scan_changed(&mut self) {
        self.due = self.due.or_else(|| (!self.interval.is_zero()).then(|| Instant::now() + self.rest));
    }

    /// When to poll next: for a save that is due, or to hear how one went.
    pub fn wakes_at(&self) -> Option<Instant> {
        self.writing
            .as_ref()
            .map(|_| Instant::now() + Duration::from_secs(1))
            .into_iter()
            .chain(self.due)
            .min()
    }

    /// Starts a save if one is due. Returns the failure of this one or of the last.
    pub fn poll(&mut self, backup: impl FnOnce() -> Backup) -> Result<()> {
        if let Some((outcome, _)) = self.writing.take_if(|(outcome, _)| !outcome.is_empty()) {
            self.rest = self.interval.max(REST_RATIO * outcome.recv().unwrap_or(Ok(Duration::ZERO))?);
        }
        if self.due.take_if(|due| *due <= Instant::now()).is_none() {
            return Ok(());
        } else if self.writing.is_some() {
            self.scan_changed();
            return Ok(());
        }
        let (path, backup, (sender, outcome), started) = (self.path()?, backup(), bounded(1), Instant::now());
        let write =
            move || _ = sender.send(guarded("autosave", || backup.write(&path)).map(|()| started.elapsed()));
        self.writing = Some((outcome, Worker::spawn("autosave", write)?));
        Ok(())
    }

    /// For when the scan is saved elsewhere, or the user has let it go.
    pub fn forget(&mut self) {
        (self.writing, self.due) = (None, None);
        self.lock.iter().for_each(|lock| _ = std::fs::remove_file(lock.path().with_extension("dlscan")));
    }
}

impl Drop for Autosave {
    /// A save that was not forgotten stays on offer.
    fn drop(&mut self) {
        self.writing = None;
        self.lock
            .iter_mut()
            .for_each(|lock| lock.disable_cleanup(lock.path().with_extension("dlscan").exists()));
    }
}

//! Recording frames to an MCAP file on a thread of its own.
//!
//! Unlike other files, a recording is written in place, so that what has been written survives a crash. Each
//! frame is a chunk that goes to the system at once, and the queue holds under half a second. An existing file
//! is never touched.

mod messages;
mod schemas;
#[cfg(test)]
mod tests;
mod writer;

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};

use crate::threads::{Worker, guarded};
use crate::{Error, Frame, Result, files};
use writer::Writer;

const QUEUED_FRAMES: usize = 12;
/// The file is forced to the disk this often, against a power cut.
const SYNC_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Progress {
    written: AtomicUsize,
    dropped: AtomicUsize,
    failure: OnceLock<String>,
}

impl Progress {
    fn tally(&self) -> Tally {
        Tally { written: self.written.load(Relaxed), dropped: self.dropped.load(Relaxed) }
    }
}

/// Gives frames to a recorder, from any thread. The recorder cannot finish while one is left.
#[derive(Clone)]
pub struct Feeder {
    frames: Sender<Frame>,
    progress: Arc<Progress>,
}

impl Feeder {
    /// Waits for room in the queue. It returns false if the recording has failed.
    pub fn push(&self, frame: &Frame) -> bool {
        self.frames.send(frame.clone()).is_ok()
    }

    /// This never waits: a frame that the disk is too slow for is dropped and counted.
    pub fn offer(&self, frame: &Frame) {
        if let Err(TrySendError::Full(_)) = self.frames.try_send(frame.clone()) {
            self.progress.dropped.fetch_add(1, Relaxed);
        }
    }
}

/// A recording that is being written. Dropping it completes the file.
pub struct Recorder {
    pub feeder: Feeder,
    pub path: PathBuf,
    writer: Worker,
}

/// How many frames a recording has, and how many it had to drop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tally {
    pub written: usize,
    pub dropped: usize,
}

impl Tally {
    pub fn summary(&self, path: &Path) -> String {
        match *self {
            Self { written: 0, .. } => "No frame came, so nothing was recorded".into(),
            Self { written, dropped: 0 } => format!("Recorded {written} frames to {}", path.display()),
            Self { written, dropped } => format!(
                "Recorded {written} frames to {}; the disk or the processor was too slow for {dropped} more",
                path.display()
            ),
        }
    }
}

impl Recorder {
    pub fn create(path: &Path) -> Result<Self> {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mcap")) {
            return Err(Error::Setting(format!(
                "{}: recordings are MCAP files, so end the name with .mcap",
                path.display()
            )));
        }
        files::prepare_folder(files::folder_of(path))?;
        let file = File::create_new(path).map_err(Error::io("create", path))?;
        let same_file = file.try_clone().map_err(Error::io("create", path))?;
        Self::start(path, file, move || same_file.sync_data())
    }

    /// Starts the thread that writes to `out`. It calls `sync` to force what it has written to the disk.
    fn start(
        path: &Path,
        out: impl Write + Seek + Send + 'static,
        sync: impl Fn() -> std::io::Result<()> + Send + 'static,
    ) -> Result<Self> {
        let (frames, queue) = bounded(QUEUED_FRAMES);
        let feeder = Feeder { frames, progress: Arc::default() };
        let progress = feeder.progress.clone();
        let name = path.to_owned();
        let writer = Worker::spawn("recorder", move || {
            let written = guarded("recorder", || {
                write_all(out, sync, &queue, &progress).map_err(Error::io("write", &name))
            });
            if let Err(error) = written {
                progress.failure.get_or_init(|| error.to_string());
            }
        })?;
        Ok(Self { feeder, path: path.to_owned(), writer })
    }

    pub fn tally(&self) -> Tally {
        self.feeder.progress.tally()
    }

    pub fn has_failed(&self) -> bool {
        self.feeder.progress.failure.get().is_some()
    }

    /// Writes the frames still queued, and the file's index.
    pub fn finish(self) -> Result<Tally> {
        let Self { feeder: Feeder { frames, progress }, path, writer } = self;
        // The thread ends once the queue is closed and empty, and dropping its handle waits for that.
        drop(frames);
        drop(writer);
        let tally = progress.tally();
        if tally.written == 0 {
            // This recorder made the file, which holds nothing. Failing to remove it does no harm.
            let _ = std::fs::remove_file(&path);
        }
        match progress.failure.get() {
            Some(cause) => Err(Error::Recording(format!(
                "{cause}. The recording has ended, and its {} frames are kept",
                tally.written
            ))),
            None => Ok(tally),
        }
    }
}

fn write_all(
    out: impl Write + Seek,
    sync: impl Fn() -> std::io::Result<()>,
    queue: &Receiver<Frame>,
    progress: &Progress,
) -> std::io::Result<()> {
    let Ok(first) = queue.recv() else { return Ok(()) };
    let mut writer = Writer::new(out, &first)?;
    let mut synced = Instant::now();
    for frame in std::iter::once(first).chain(queue) {
        writer.write(&frame)?;
        progress.written.fetch_add(1, Relaxed);
        if synced.elapsed() > SYNC_INTERVAL {
            sync()?;
            synced = Instant::now();
        }
    }
    writer.finish()?;
    sync()
}

//! The desktop's own file dialog, which is awaited on a thread of its own so that the window keeps drawing.
//!
//! On Linux, rfd asks the XDG desktop portal, and failing that runs zenity. If there is neither, it returns `None`,
//! just as it does when the user cancels. The two are told apart by their signs: a dialog that was cancelled has
//! taken the focus from the window, and has lasted long enough for someone to see it.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, TryRecvError, bounded};
use egui::{Context, Event, InputState};
use rfd::{AsyncFileDialog, FileHandle};

use super::purpose::Purpose;

/// Nobody sees a dialog open and cancels it in less time than this.
pub const QUICKEST_CANCEL: Duration = Duration::from_millis(500);
/// On these systems there is always a dialog, so no answer always means that it was cancelled.
const IS_BUILT_IN: bool = cfg!(any(windows, target_os = "macos"));

/// The answer of a dialog that is open.
pub type Pending = Pin<Box<dyn Future<Output = Option<PathBuf>> + Send>>;

/// Opens a dialog in a folder, and returns at once. Tests put their own in place of the desktop's.
pub type Picker = Box<dyn Fn(Purpose, &Path) -> Pending>;

pub fn desktop_picker(window: &eframe::CreationContext) -> Picker {
    let dialog = AsyncFileDialog::new().set_parent(window);
    Box::new(move |purpose, folder| open(dialog.clone(), purpose, folder))
}

fn open(dialog: AsyncFileDialog, purpose: Purpose, folder: &Path) -> Pending {
    let mut dialog = dialog.set_title(purpose.title()).set_directory(folder);
    match purpose {
        Purpose::Open => path_of(dialog.pick_file()),
        Purpose::OpenFolder | Purpose::ExportResults => path_of(dialog.pick_folder()),
        _ => {
            if let Some(extension) = purpose.extension() {
                dialog = dialog.add_filter(extension.to_uppercase(), &[extension]);
            }
            if let Some(name) = purpose.suggested_name(folder) {
                dialog = dialog.set_file_name(name.to_string_lossy());
            }
            path_of(dialog.save_file())
        }
    }
}

fn path_of(answer: impl Future<Output = Option<FileHandle>> + Send + 'static) -> Pending {
    Box::pin(async { answer.await.map(PathBuf::from) })
}

pub enum Status {
    Open,
    Picked(PathBuf),
    Cancelled,
    /// No dialog appeared.
    Unavailable,
}

struct Reply {
    path: Option<PathBuf>,
    took: Duration,
}

/// A dialog that has been asked for. rfd cannot close one, so dropping this only discards its answer.
pub struct NativeDialog {
    reply: Receiver<Reply>,
    window_lost_focus: bool,
}

impl NativeDialog {
    pub fn open(context: &Context, picker: &Picker, purpose: Purpose, folder: &Path) -> Self {
        let started = Instant::now();
        let pending = picker(purpose, folder);
        let (sender, reply) = bounded(1);
        let context = context.clone();
        // The thread is never joined, since the user may quit with the dialog open. If it cannot start, the sender
        // is dropped, which `poll` reports.
        let _ = std::thread::Builder::new().name("file dialog".into()).spawn(move || {
            let path = pollster::block_on(pending);
            let _ = sender.send(Reply { path, took: started.elapsed() });
            context.request_repaint();
        });
        Self { reply, window_lost_focus: false }
    }

    /// Call this once a frame.
    pub fn poll(&mut self, context: &Context) -> Status {
        if context.input(has_lost_focus) {
            self.window_lost_focus = true;
        }
        match self.reply.try_recv() {
            Ok(Reply { path: Some(path), .. }) => Status::Picked(path),
            Ok(Reply { took, .. }) if IS_BUILT_IN || (self.window_lost_focus && took >= QUICKEST_CANCEL) => {
                Status::Cancelled
            }
            Ok(_) | Err(TryRecvError::Disconnected) => Status::Unavailable,
            Err(TryRecvError::Empty) => Status::Open,
        }
    }
}

/// A window that is covered may draw no frame until it has the focus again, so the events count too.
fn has_lost_focus(input: &InputState) -> bool {
    !input.focused || input.events.contains(&Event::WindowFocused(false))
}

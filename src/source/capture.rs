//! The capture thread: frames in order, decoded ahead of the scanner, through a bounded channel.

use std::sync::{Arc, OnceLock};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::captured::Captured;
use super::live::Camera;
use super::playback::{Decoded, Recording};
use crate::gpu::Gpu;
use crate::threads::{InOrder, Worker, guarded, spare_cores};
use crate::{Frame, Result};

/// This many frames wait for the scanner, besides two for each decoder.
pub const QUEUED_FRAMES: usize = 4;
/// A camera's frames wait in a shorter queue, so that the scan is never far behind.
pub const QUEUED_LIVE_FRAMES: usize = 2;

/// An iterator over a source's frames. A frame that cannot be read is an `Err`, and the next one follows.
/// Dropping it stops its threads.
pub struct Frames {
    pub(crate) receiver: Receiver<Captured>,
    /// The device that the frames are for, once that is known.
    device: Arc<OnceLock<Gpu>>,
    /// Dropping this sender stops a live capture. That thread holds a receiver of the frames itself, so it would
    /// not notice that `receiver` has gone.
    _wanted: Option<Sender<()>>,
    _capture: Worker,
}

impl Frames {
    /// Plays `recording` from frame `first`, dropping nothing.
    pub(crate) fn play(recording: Arc<Recording>, first: usize) -> Result<Self> {
        let (sender, receiver) = bounded(QUEUED_FRAMES);
        let device = Arc::<OnceLock<Gpu>>::default();
        let own_device = device.clone();
        let capture = Worker::spawn("capture", move || {
            let decode = || decode_in_order(recording, first, &own_device, &sender);
            if let Err(error) = guarded("capture thread", decode) {
                // If the scanner has gone there is no one left to tell.
                let _ = sender.send(Captured::Failed(error));
            }
        })?;
        Ok(Self { receiver, device, _wanted: None, _capture: capture })
    }

    pub(crate) fn live(camera: Arc<Camera>) -> Result<Self> {
        let (sender, receiver) = bounded(QUEUED_LIVE_FRAMES);
        let (wanted, still_wanted) = bounded(0);
        let own_receiver = receiver.clone();
        let capture = Worker::spawn("capture", move || {
            let streamed = guarded("capture thread", || camera.stream(&sender, &own_receiver, &still_wanted));
            if let Err(error) = streamed {
                // While this thread holds a receiver, sending to a full queue that no one reads would never end.
                drop(own_receiver);
                let _ = sender.send(Captured::Failed(error));
            }
        })?;
        Ok(Self { receiver, device: Arc::default(), _wanted: Some(wanted), _capture: capture })
    }

    /// From now on, a recording's frames are pinned for this device before they are delivered. A camera's are not,
    /// since the scanner is idle when they come.
    pub(crate) fn pin_for(&self, gpu: &Gpu) {
        self.device.get_or_init(|| gpu.clone());
    }
}

impl Iterator for Frames {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.receiver.recv().ok()? {
                Captured::Frame(frame) => return Some(Ok(frame)),
                Captured::Skipped(error) | Captured::Failed(error) => return Some(Err(error)),
                Captured::Warning(_) => {}
            }
        }
    }
}

fn decode_in_order(
    recording: Arc<Recording>,
    first: usize,
    device: &OnceLock<Gpu>,
    sender: &Sender<Captured>,
) -> Result<()> {
    let count = recording.len().saturating_sub(first);
    let decoded_from = recording.clone();
    let decode = move |index| decoded_from.frame(first + index);
    for decoded in InOrder::start("decoder", count, spare_cores(), decode)? {
        if let (Some(gpu), Ok(Decoded { frame, .. })) = (device.get(), &decoded) {
            // The scanner copies a frame that is not pinned, and reports it if that fails too.
            let _ = gpu.pin(frame);
        }
        if !send(decoded, sender) {
            return Ok(());
        }
    }
    for error in recording.losses() {
        if sender.send(Captured::Skipped(error)).is_err() {
            break;
        }
    }
    Ok(())
}

/// Sends a frame, or the reason why there is none. Returns false once the scanner has gone.
fn send(decoded: Result<Decoded>, sender: &Sender<Captured>) -> bool {
    match decoded {
        Ok(Decoded { frame, colour_error }) => {
            if let Some(error) = colour_error
                && sender.send(Captured::Warning(format!("a frame goes without colour: {error}"))).is_err()
            {
                return false;
            }
            sender.send(Captured::Frame(frame)).is_ok()
        }
        Err(error) => sender.send(Captured::Skipped(error)).is_ok(),
    }
}

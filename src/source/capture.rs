//! The capture thread: frames in order, decoded ahead of the scanner, through a bounded channel.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};

use super::live::Camera;
use super::recording::Recording;
use crate::threads::{InOrder, Worker, guarded, spare_cores};
use crate::{Error, Frame, Result};

/// Frames that wait for the scanner, besides two for each decoder.
const QUEUED_FRAMES: usize = 4;
/// A camera's frames wait in a shorter queue, so that the scan is never far behind.
const QUEUED_LIVE_FRAMES: usize = 2;

/// What the capture thread sends. The channel closes after the last one.
pub enum Captured {
    Frame(Frame),
    /// A frame could not be read; more may follow.
    Skipped(Error),
    /// Something that the user should know, which costs no frame.
    Warning(String),
    /// Nothing more will come.
    Failed(Error),
}

/// An iterator over a source's frames. A frame that cannot be read is an `Err`, and the next one follows.
/// Dropping it stops its threads.
pub struct Frames {
    pub(crate) receiver: Receiver<Captured>,
    /// Closing it stops a live capture, which holds a receiver of its own and so would not notice.
    _wanted: Option<Sender<()>>,
    _capture: Worker,
}

impl Frames {
    /// Plays `recording` from frame `first`, dropping nothing.
    pub(crate) fn play(recording: Arc<Recording>, first: usize) -> Result<Self> {
        let (sender, receiver) = bounded(QUEUED_FRAMES);
        let capture = Worker::spawn("capture", move || {
            if let Err(error) = guarded("capture thread", || decode_in_order(recording, first, &sender)) {
                // If the scanner has gone there is no one left to tell.
                let _ = sender.send(Captured::Failed(error));
            }
        })?;
        Ok(Self { receiver, _wanted: None, _capture: capture })
    }

    pub(crate) fn live(camera: Arc<Camera>) -> Result<Self> {
        let ((sender, receiver), (wanted, still_wanted)) = (bounded(QUEUED_LIVE_FRAMES), bounded(0));
        let own_receiver = receiver.clone();
        let capture = Worker::spawn("capture", move || {
            if let Err(error) =
                guarded("capture thread", || camera.stream(&sender, &own_receiver, &still_wanted))
            {
                drop(own_receiver);
                let _ = sender.send(Captured::Failed(error));
            }
        })?;
        Ok(Self { receiver, _wanted: Some(wanted), _capture: capture })
    }
}

fn decode_in_order(recording: Arc<Recording>, first: usize, sender: &Sender<Captured>) -> Result<()> {
    let count = recording.len().saturating_sub(first);
    for result in
        InOrder::start("decoder", count, spare_cores(), move |index| recording.frame(first + index))?
    {
        let (warning, item) = match result {
            Ok(decoded) => (decoded.colour_error, Captured::Frame(decoded.frame)),
            Err(error) => (None, Captured::Skipped(error)),
        };
        let warning = warning.map(|error| Captured::Warning(format!("a frame goes without colour: {error}")));
        if warning.into_iter().chain([item]).any(|item| sender.send(item).is_err()) {
            break;
        }
    }
    Ok(())
}

impl Iterator for Frames {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Self::Item> {
        self.receiver.iter().find_map(|captured| match captured {
            Captured::Frame(frame) => Some(Ok(frame)),
            Captured::Skipped(error) | Captured::Failed(error) => Some(Err(error)),
            Captured::Warning(_) => None,
        })
    }
}

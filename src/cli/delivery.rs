//! Giving decoded frames to a scanner as a capture thread would, for a benchmark.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use crate::source::{QUEUED_FRAMES, QUEUED_LIVE_FRAMES};
use crate::{Error, Frame, Result, Scanner, Schedule};

/// A longer gap between two stamps is not waited out.
const MAX_INTERVAL_S: f64 = 1.0;

/// Where a frame is when the scanner gets it.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    /// This is where a recording's frames are.
    Pinned,
    Ordinary,
}

pub struct Delivery {
    /// This includes the wait for the mapping thread at the end.
    pub elapsed: Duration,
    pub dropped: usize,
}

/// Sends the frames at the times of their stamps. As from a camera, the oldest is dropped from a queue that is full.
/// Returns how many were.
fn play_live<'a>(frames: &'a [Frame], sender: Sender<&'a Frame>, queue: Receiver<&'a Frame>) -> usize {
    let mut due = Instant::now();
    let mut dropped = 0;
    for (index, frame) in frames.iter().enumerate() {
        let interval_s = frame.stamp_s - frames[index.saturating_sub(1)].stamp_s;
        due += Duration::try_from_secs_f64(interval_s.min(MAX_INTERVAL_S)).unwrap_or_default();
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        if sender.is_full() && queue.try_recv().is_ok() {
            dropped += 1;
        }
        // There is room now, and this thread holds a receiver itself.
        let _ = sender.try_send(frame);
    }
    dropped
}

pub fn scan(scanner: &mut Scanner, frames: &[Frame], schedule: Schedule, memory: Memory) -> Result<Delivery> {
    let gpu = scanner.gpu().clone();
    let started = Instant::now();
    let is_live = schedule == Schedule::Live;
    let (sender, queue) = bounded(if is_live { QUEUED_LIVE_FRAMES } else { QUEUED_FRAMES });
    std::thread::scope(|scope| {
        let capture = if is_live {
            let queue = queue.clone();
            scope.spawn(move || Ok(play_live(frames, sender, queue)))
        } else {
            scope.spawn(move || -> Result<usize> {
                for frame in frames {
                    if memory == Memory::Pinned {
                        gpu.pin(frame)?;
                    }
                    if sender.send(frame).is_err() {
                        break;
                    }
                }
                Ok(0)
            })
        };
        for frame in queue {
            scanner.process(frame)?;
        }
        scanner.wait_for_map()?;
        let dropped =
            capture.join().map_err(|_| Error::Thread("the capture thread has stopped".into()))??;
        Ok(Delivery { elapsed: started.elapsed(), dropped })
    })
}

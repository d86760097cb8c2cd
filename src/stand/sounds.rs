//! The sounds that guide a sitter whose back is to the screen.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::f32::consts::TAU;
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, bounded};
use maudio::audio::sample_rate::SampleRate;
use maudio::device::device_builder::{DeviceBuilder, DeviceBuilderOps};

use super::terminal::log;
use crate::Result;
use crate::threads::{detached, locked};

const RATE_HZ: f32 = 48_000.0;
const LOUDNESS: f32 = 0.5;
/// A note swells over this long, or it would click.
const ATTACK_S: f32 = 0.008;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    Start,
    TooFast,
    Done,
    StartOver,
}

impl Cue {
    /// Each note is a pitch in hertz and a length in seconds. Good news rises, and bad news is low or falls.
    fn notes(self) -> &'static [[f32; 2]] {
        match self {
            Self::Start => &[[659.0, 0.14], [988.0, 0.4]],
            Self::TooFast => &[[311.0, 0.12], [311.0, 0.12], [311.0, 0.12]],
            Self::Done => &[[523.0, 0.13], [659.0, 0.13], [784.0, 0.13], [1047.0, 0.6]],
            Self::StartOver => &[[494.0, 0.2], [370.0, 0.45]],
        }
    }

    fn samples(self) -> VecDeque<f32> {
        let mut samples = VecDeque::new();
        for &[hertz, length_s] in self.notes() {
            for index in 0..(length_s * RATE_HZ) as usize {
                let time_s = index as f32 / RATE_HZ;
                let envelope = (time_s / ATTACK_S).min(1.0) * (1.0 - time_s / length_s);
                // The overtone carries through a hall's noise, and out of a laptop's speakers.
                let wave = (TAU * hertz * time_s).sin() + 0.3 * (2.0 * TAU * hertz * time_s).sin();
                samples.push_back(LOUDNESS * envelope * wave);
            }
        }
        samples
    }
}

/// The sound card has a thread of its own, so that it can neither delay nor stop the kiosk.
pub fn start() -> Result<Sender<Cue>> {
    let (sender, cues) = bounded(4);
    detached("sounds", move || {
        if let Err(error) = play_all(&cues) {
            log(&format!("there will be no sounds: {error}"));
        }
    })?;
    Ok(sender)
}

fn play_all(cues: &Receiver<Cue>) -> maudio::MaResult<()> {
    let queue = Arc::new(Mutex::new(VecDeque::new()));
    let playing = queue.clone();
    let mut device =
        DeviceBuilder::playback().f32().playback_channels(1).sample_rate(SampleRate::Sr48000).with_callback(
            move |_, out| {
                let mut samples = locked(&playing);
                out.fill_with(|| samples.pop_front().unwrap_or(0.0));
            },
        )?;
    device.device_start()?;
    for cue in cues {
        let samples = cue.samples();
        *locked(&queue) = samples;
    }
    Ok(())
}

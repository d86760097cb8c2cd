//! `depthloom record`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use super::console::{SOURCE_HELP, say};
use super::feed::{self, Fed, Feed};
use crate::source::recorder::{Recorder, Tally};
use crate::{Config, Error, Result, Source, interrupt};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,
    /// The new .mcap file. One that exists is never overwritten
    file: PathBuf,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    interrupt::catch()?;
    let source = feed::open(&arguments.source, config)?;
    let recorder = Recorder::create(&arguments.file)?;
    say(&format!("recording to {}", arguments.file.display()));
    let recorded = record_frames(&source, &recorder);
    // If the recorder has stopped, its own error says why.
    let tally = recorder.finish()?;
    let skipped = recorded?;
    let mut summary = Tally { dropped: source.dropped(), ..tally }.summary(&arguments.file);
    if skipped > 0 {
        summary += &format!("; {skipped} could not be read");
    }
    Ok(writeln!(stdout(), "{summary}")?)
}

/// Returns how many frames could not be read.
fn record_frames(source: &Source, recorder: &Recorder) -> Result<usize> {
    let mut feed = Feed::start(source)?;
    let mut skipped = 0;
    while let Some(fed) = feed.take()? {
        match fed {
            Fed::Frame(frame) => {
                let is_running = recorder.feeder.push(&frame);
                if !is_running {
                    return Err(Error::Recording("the recorder has stopped".into()));
                }
            }
            Fed::Skipped => skipped += 1,
        }
    }
    Ok(skipped)
}

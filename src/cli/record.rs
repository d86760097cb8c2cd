//! `depthloom record`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use super::{SOURCE_HELP, feed, say};
use crate::source::recorder::{Recorder, Tally};
use crate::{Config, Error};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,
    /// The new .mcap file. One that exists is never overwritten
    file: PathBuf,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    feed::catch_interrupt()?;
    let source = feed::open(&arguments.source, config)?;
    let recorder = Recorder::create(&arguments.file)?;
    say(&format!("recording to {}", arguments.file.display()));
    let (run, outcome) = feed::feed(&source, |frame| {
        if recorder.feeder.push(frame) {
            Ok("")
        } else {
            Err(Error::Recording("the recorder has stopped".into()))
        }
    });
    // The recorder's own error says why it stopped.
    let tally = recorder.finish()?;
    outcome?;
    let skipped =
        if run.skipped > 0 { format!("; {} could not be read", run.skipped) } else { String::new() };
    Ok(writeln!(stdout(), "{}{skipped}", Tally { dropped: run.dropped, ..tally }.summary(&arguments.file))?)
}

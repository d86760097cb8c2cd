//! `depthloom scan`.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context;

use super::{SOURCE_HELP, feed, say};
use crate::scanner::Run;
use crate::threads::guarded;
use crate::{Config, Grade, Scanner, files};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,
    /// The folder for trajectory.txt, mesh.ply, cloud.ply and report.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let started = Instant::now();
    feed::catch_interrupt()?;
    let source = feed::open(&arguments.source, config)?;
    let mut scanner = Scanner::new(config)?;
    // Before the scan, so that a folder which cannot be written costs no work.
    files::prepare_folder(&arguments.out)?;
    say(&format!("scanning on {}", scanner.gpu.device.name));

    let (run, outcome) = feed::feed(&source, |frame| {
        Ok(match guarded("scanner", || scanner.process(frame))? {
            Grade::Good => "",
            Grade::Poor => "tracking is poor",
            Grade::Lost => "tracking is lost",
        })
    });
    if run.interrupted {
        say("interrupted: writing what there is");
    }
    let outcome = outcome.and(guarded("scanner", || scanner.finish()));
    let run = Run { elapsed: started.elapsed(), interrupted: run.interrupted || outcome.is_err(), ..run };
    let written = scanner.write_results(&arguments.out, run);
    let saved = if written.is_ok() {
        "the scan stopped early, and what there is was written"
    } else {
        "the scan failed"
    };
    outcome.context(saved)?;
    let report = written?;
    report.warnings.iter().for_each(|warning| say(&format!("warning: {warning}")));
    writeln!(
        stdout(),
        "{} of {} frames tracked, {} skipped; {} triangles; {:.2} ms a frame (median); written to {}",
        report.tracked,
        report.frames,
        report.skipped,
        report.triangles,
        report.frame_ms.median,
        arguments.out.display()
    )?;
    Ok(())
}

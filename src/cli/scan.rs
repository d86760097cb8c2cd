//! `depthloom scan`.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context;

use super::{SOURCE_HELP, feed, say};
use crate::scanner::{Run, refuse_other_file, result_files};
use crate::threads::guarded;
use crate::{Config, Grade, Scanner, files};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = SOURCE_HELP)]
    pub source: PathBuf,
    /// The folder for trajectory.txt, mesh.ply, cloud.ply and report.json
    #[arg(long, value_name = "DIR", required_unless_present = "save")]
    out: Option<PathBuf>,
    /// Save the whole scan, to export it or go on with it later
    #[arg(long, value_name = "FILE.dlscan")]
    save: Option<PathBuf>,
    /// Go on with a saved scan
    #[arg(long, value_name = "FILE.dlscan")]
    pub resume: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let started = Instant::now();
    feed::catch_interrupt()?;
    let source = feed::open(&arguments.source, config)?;
    let mut scanner =
        arguments.resume.as_ref().map_or_else(|| Scanner::new(config), |path| Scanner::open(path, config))?;
    // Before the scan, so that a folder which cannot be written costs no work.
    arguments
        .out
        .as_deref()
        .into_iter()
        .chain(arguments.save.as_deref().map(files::folder_of))
        .try_for_each(files::prepare_folder)?;
    arguments.save.iter().try_for_each(|path| refuse_other_file(path))?;
    for output in arguments.out.iter().flat_map(|out| result_files(out)) {
        files::refuse_same(&arguments.source, &output)?;
        arguments.resume.iter().try_for_each(|scan| files::refuse_same(scan, &output))?;
    }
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
    // Each is tried whatever became of the other.
    let report = arguments.out.as_ref().map(|out| scanner.write_results(out, run)).transpose();
    let saved = arguments.save.as_ref().map(|path| scanner.save(path)).transpose();
    let is_written = report.is_ok() && saved.is_ok();
    outcome.context(if is_written {
        "the scan stopped early, and what there is was written"
    } else {
        "the scan failed"
    })?;
    let (report, mut out) = (saved.and(report)?, stdout());
    let warnings = report.as_ref().map_or_else(|| scanner.warnings(), |report| report.warnings.clone());
    warnings.iter().for_each(|warning| say(&format!("warning: {warning}")));
    write!(
        out,
        "{} of {} frames tracked, {} skipped",
        scanner.trajectory().len(),
        scanner.frames,
        run.skipped
    )?;
    if let Some((report, folder)) = report.zip(arguments.out.as_ref()) {
        let (triangles, median_ms) = (report.triangles, report.frame_ms.median);
        write!(
            out,
            "; {triangles} triangles; {median_ms:.2} ms a frame (median); written to {}",
            folder.display()
        )?;
    }
    arguments.save.iter().try_for_each(|path| write!(out, "; saved to {}", path.display()))?;
    Ok(writeln!(out)?)
}

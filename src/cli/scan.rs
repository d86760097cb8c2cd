//! `depthloom scan`.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context;

use super::console::{SOURCE_HELP, say, warn_of};
use super::feed::{self, Fed, Feed};
use crate::scan_file::refuse_other_file;
use crate::scanner::results::{EMPTY_MODEL, Report, result_files};
use crate::session::{OpenScan, Origin};
use crate::threads::guarded;
use crate::{Config, Grade, Result, Scanner, files, interrupt, outputs};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = SOURCE_HELP)]
    pub source: PathBuf,
    /// The folder for trajectory.txt, mesh.ply, cloud.ply and report.json
    #[arg(long, value_name = "DIR", required_unless_present_any = ["save", "json"])]
    out: Option<PathBuf>,
    /// Save the whole scan, to export it or go on with it later
    #[arg(long, value_name = "FILE.dlscan")]
    save: Option<PathBuf>,
    /// Go on with a saved scan
    #[arg(long, value_name = "FILE.dlscan")]
    pub resume: Option<PathBuf>,
    /// Print the report as JSON, in place of the summary
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let started = Instant::now();
    interrupt::catch()?;
    let source = feed::open(&arguments.source, config)?;
    let scanner = match &arguments.resume {
        Some(path) => Scanner::open(path, config)?,
        None => Scanner::new(config)?,
    };
    check_outputs(arguments, config)?;
    say(&format!("scanning on {}", scanner.gpu().device.name));
    let mut scan = OpenScan::new(Origin::named(&arguments.source, None), source, scanner);

    // Each step is tried whatever became of those before it, so that a failure loses as little as it can.
    let scanned = scan_frames(&mut scan);
    let finished = guarded("scanner", || scan.finish());
    let is_whole = matches!(scanned, Ok(Ending::SourceEnded)) && finished.is_ok();
    // The saved scan comes first, since the other files can be made from it.
    let mut saved = Ok(());
    if let Some(path) = &arguments.save {
        saved = scan.save(path);
    }
    let mut report = Ok(None);
    scan.elapsed = started.elapsed();
    if let Some(folder) = &arguments.out {
        report = scan.write_results(folder, !is_whole).map(Some);
    } else if arguments.json {
        report = scan.report(!is_whole).map(Some);
    }

    let has_files = arguments.out.is_some() || arguments.save.is_some();
    let is_written = has_files && report.is_ok() && saved.is_ok();
    let what_happened =
        if is_written { "the scan stopped early, and what there is was written" } else { "the scan failed" };
    scanned.context(what_happened)?;
    finished.context(what_happened)?;
    let report = match (saved, report, &arguments.save) {
        (Err(unsaved), Err(unwritten), _) => {
            say(&format!("error: {unsaved}"));
            return Err(unwritten.into());
        }
        (Ok(()), Err(unwritten), Some(path)) => {
            return Err(unwritten)
                .context(format!("the scan is saved in {}, but its results are not", path.display()));
        }
        (Err(error), Ok(_), _) | (Ok(()), Err(error), None) => return Err(error.into()),
        (Ok(()), Ok(report), _) => report,
    };
    print_summary(arguments, &scan, report.as_ref())
}

/// This comes before the scan, so that a place which cannot be written costs no work.
fn check_outputs(arguments: &Arguments, config: &Config) -> Result<()> {
    if let Some(folder) = &arguments.out {
        files::prepare_folder(folder)?;
        for output in result_files(folder, 1) {
            files::refuse_same(&arguments.source, &output)?;
            files::refuse_same(config.settings.source.poses.as_ref(), &output)?;
            if let Some(resumed) = &arguments.resume {
                files::refuse_same(resumed, &output)?;
            }
            outputs::refuse_input(&output)?;
        }
    }
    if let Some(path) = &arguments.save {
        files::prepare_folder(files::folder_of(path))?;
        refuse_other_file(path)?;
    }
    Ok(())
}

enum Ending {
    SourceEnded,
    Interrupted,
}

fn scan_frames(scan: &mut OpenScan) -> Result<Ending> {
    let mut feed = Feed::start(&scan.source)?;
    feed.pin_for(scan.scanner.gpu());
    while let Some(fed) = feed.take()? {
        let Fed::Frame(frame) = fed else {
            scan.skip();
            continue;
        };
        let grade = guarded("scanner", || scan.process(&frame))?;
        feed.set_status(match grade {
            Grade::Good => "",
            Grade::Poor => "tracking is poor",
            Grade::Lost => "tracking is lost",
        });
    }
    if !feed.is_interrupted() {
        return Ok(Ending::SourceEnded);
    }
    // This takes the progress bar off the line.
    drop(feed);
    say("interrupted: writing what there is");
    Ok(Ending::Interrupted)
}

fn print_summary(arguments: &Arguments, scan: &OpenScan, report: Option<&Report>) -> anyhow::Result<()> {
    match report {
        Some(report) => warn_of(&scan.new_warnings(report)),
        None if scan.is_empty() => warn_of(&[EMPTY_MODEL.into()]),
        None => warn_of(
            &[
                scan.scanner.warnings(),
                Vec::from_iter(scan.scanner.uncertainty_warning()),
                scan.damage_warnings(),
            ]
            .concat(),
        ),
    }
    let mut out = stdout();
    if arguments.json
        && let Some(report) = report
    {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(report)?)?);
    }
    let tracked = scan.scanner.trajectory().len();
    write!(out, "{tracked} of {} frames tracked, {} skipped", scan.scanner.frames(), scan.skipped())?;
    if let (Some(report), Some(folder)) = (report, &arguments.out) {
        write!(out, "; {} triangles; {:.2} ms a frame (median)", report.triangles, report.frame_ms.median)?;
        write!(out, "; written to {}", folder.display())?;
    }
    if let Some(path) = &arguments.save {
        write!(out, "; saved to {}", path.display())?;
    }
    Ok(writeln!(out)?)
}

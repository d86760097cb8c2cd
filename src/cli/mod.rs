//! The command line, one file a subcommand. Results go to stdout; progress and messages go to stderr.

mod bench;
mod console;
mod delivery;
mod devices;
mod eval;
mod export;
mod features;
mod feed;
mod finishing;
mod info;
mod join;
mod manual;
mod options;
mod plan;
mod record;
mod render;
mod scan;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::config::PORTRAIT_SETTINGS;
use crate::stand::pulse::Handover;
use crate::stand::supervisor;
use crate::{Error, viewer};
use console::{SOURCE_HELP, say};
use options::Options;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[arg(help = format!("{SOURCE_HELP}, or a saved scan, to open in the viewer [default: the camera if there is one, else demo]"))]
    source: Option<PathBuf>,
    /// Open this saved scan, and go on with it from SOURCE
    #[arg(long, value_name = "FILE.dlscan")]
    resume: Option<PathBuf>,
    /// Run full screen and unattended, as [kiosk] in the settings says. Ctrl-Shift-O is for the operator, and Ctrl-Shift-Q quits
    #[arg(long, conflicts_with = "resume")]
    kiosk: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Scan without a window, and write the trajectory, mesh, cloud and report
    Scan(scan::Arguments),
    /// Write a saved scan as a model, a web page or a file to print
    Export(export::Arguments),
    /// Make one scan from several saved ones
    Join(join::Arguments),
    /// Draw the floor plan of a saved scan
    Plan(plan::Arguments),
    /// Draw a saved scan as a picture, or as a turntable animation
    Render(render::Arguments),
    /// Record a camera, or convert any source, to MCAP
    Record(record::Arguments),
    /// Show what a source holds, and what was assumed about it
    Info(info::Arguments),
    /// Measure a trajectory against the true one
    Eval(eval::Arguments),
    /// Find an image's SURF keypoints and descriptors
    Features(features::Arguments),
    /// List the OpenCL devices, best first, and the cameras, or check that they work
    Devices(devices::Arguments),
    /// Measure the time of a frame and of each stage
    Bench(bench::Arguments),
    /// Write the man pages and shell completions
    Manual(manual::Arguments),
}

/// Runs the `depthloom` command on the process's arguments. The status is 0 if it is done, 1 if it
/// failed, and 2 for wrong usage.
pub fn run_command_line() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    // A bare I/O error is from printing. Its reader, such as `head`, has all that it wants, or its terminal has gone.
    if let Some(printing) = error.downcast_ref::<io::Error>()
        && (printing.kind() == io::ErrorKind::BrokenPipe || crate::interrupt::has_come())
    {
        return ExitCode::SUCCESS;
    }
    say(&format!("error: {error:#}"));
    ExitCode::from(if matches!(error.downcast_ref(), Some(Error::Setting(_))) { 2 } else { 1 })
}

#[cfg(test)]
pub fn run_words<'a>(words: impl Iterator<Item = &'a str>) -> anyhow::Result<()> {
    run(Arguments::try_parse_from(words)?)
}

fn run(Arguments { command, mut source, mut resume, kiosk, options }: Arguments) -> anyhow::Result<()> {
    if command.is_some() && (source.is_some() || resume.is_some()) {
        return Err(
            Error::Setting("give the source and --resume after the command, not before it".into()).into()
        );
    }
    if command.is_some() && kiosk {
        return Err(Error::Setting("--kiosk takes a source, not a command".into()).into());
    }
    if resume.is_none() && !kiosk && source.as_deref().is_some_and(crate::scan_file::is_scan) {
        resume = source.take();
    }
    // A fault in the settings must not count against a device.
    if let Some(Command::Devices(devices::Arguments { check_here: Some(index), .. })) = &command {
        return devices::device_here(index);
    }
    let (named, scan) = match &command {
        Some(Command::Scan(scan)) => (Some(&scan.source), scan.resume.as_ref()),
        Some(Command::Export(export)) => (None, Some(&export.scan)),
        Some(Command::Render(render)) => (None, Some(&render.scan)),
        Some(Command::Plan(plan)) => (None, Some(&plan.scan)),
        Some(Command::Join(join)) => (None, join.scans.first()),
        Some(Command::Bench(bench)) => (Some(&bench.source), None),
        _ => (source.as_ref(), resume.as_ref()),
    };
    let config_with = |needs| options.config(named.map(PathBuf::as_path), scan.map(PathBuf::as_path), needs);
    let config = config_with(&[])?;
    match command {
        Some(Command::Export(arguments)) => export::run(&arguments, &config),
        Some(Command::Scan(arguments)) => scan::run(&arguments, &config),
        Some(Command::Render(arguments)) => render::run(&arguments, &config),
        Some(Command::Plan(arguments)) => plan::run(&arguments, &config),
        Some(Command::Join(arguments)) => join::run(&arguments, &config),
        Some(Command::Record(arguments)) => record::run(&arguments, &config),
        Some(Command::Info(arguments)) => info::run(&arguments, &config),
        Some(Command::Eval(arguments)) => eval::run(&arguments, &config),
        Some(Command::Features(arguments)) => features::run(&arguments, &config),
        Some(Command::Manual(arguments)) => manual::run(&arguments, Arguments::command()),
        Some(Command::Devices(arguments)) => devices::run(&arguments, &config),
        Some(Command::Bench(arguments)) => bench::run(&arguments, &config),
        None if kiosk => {
            let Some(handover) = Handover::received() else {
                std::process::exit(supervisor::run(&config)?);
            };
            let mut config = config;
            config.set(&handover.settings)?;
            let mut visitors =
                config_with(if config.settings.kiosk.portrait { &PORTRAIT_SETTINGS } else { &[] })?;
            visitors.set(&handover.settings)?;
            let attract = options.config(Some(config.settings.kiosk.attract.as_ref()), None, &[])?;
            viewer::run_kiosk(source, visitors, attract, handover)
        }
        None => {
            crate::interrupt::catch()?;
            viewer::run(source, resume, config, options.config_file())
        }
    }
}

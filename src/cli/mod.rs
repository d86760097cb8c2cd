//! The command line, one file a subcommand. Results go to stdout; progress and messages go to stderr.

mod bench;
mod devices;
mod export;
mod features;
mod feed;
mod info;
mod options;
mod record;
mod scan;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::Error;
use options::Options;

const SOURCE_HELP: &str = "A recording, `camera`, `camera:SERIAL`, `demo` or `demo:SCENE`";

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
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Scan without a window, and write the trajectory, mesh, cloud and report
    Scan(scan::Arguments),
    /// Write a saved scan as a mesh or a cloud, finished if you like
    Export(export::Arguments),
    /// Record a camera, or convert any source, to MCAP
    Record(record::Arguments),
    /// Show what a source holds, and what was assumed about it
    Info(info::Arguments),
    /// Find an image's SURF keypoints and descriptors
    Features(features::Arguments),
    /// List the OpenCL devices, best first, and the cameras
    Devices,
    /// Measure the time of a frame and of each stage
    Bench(bench::Arguments),
}

/// Runs the `depthloom` command on the process's arguments. The status is 0 if it is done, 1 if it
/// failed, and 2 for wrong usage.
pub fn run_command_line() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    // The reader of our output, such as `head`, has all that it wants.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    say(&format!("error: {error:#}"));
    ExitCode::from(if matches!(error.downcast_ref(), Some(Error::Setting(_))) { 2 } else { 1 })
}

fn run(Arguments { command, mut source, mut resume, options }: Arguments) -> anyhow::Result<()> {
    if command.is_some() && (source.is_some() || resume.is_some()) {
        return Err(
            Error::Setting("give the source and --resume after the command, not before it".into()).into()
        );
    }
    resume = resume.or_else(|| source.take_if(|path| crate::scanner::is_scan(path)));
    let config = match &command {
        Some(Command::Scan(scan)) => options.config(Some(&scan.source), scan.resume.as_deref()),
        Some(Command::Export(export)) => options.config(None, Some(&export.scan)),
        Some(Command::Bench(bench)) => options.config(Some(&bench.source), None),
        _ => options.config(source.as_deref(), resume.as_deref()),
    }?;
    match command {
        Some(Command::Export(arguments)) => export::run(&arguments, &config),
        Some(Command::Scan(arguments)) => scan::run(&arguments, &config),
        Some(Command::Record(arguments)) => record::run(&arguments, &config),
        Some(Command::Info(arguments)) => info::run(&arguments, &config),
        Some(Command::Features(arguments)) => features::run(&arguments, &config),
        Some(Command::Devices) => devices::run(&config),
        Some(Command::Bench(arguments)) => bench::run(&arguments, &config),
        None => crate::viewer::run(&source.unwrap_or_else(default_source), resume, &config),
    }
}

fn default_source() -> PathBuf {
    let has_camera = crate::source::camera::driver().is_ok_and(|driver| !driver.attached().is_empty());
    if has_camera { "camera" } else { "demo" }.into()
}

/// A line on stderr. Unlike `eprintln!`, it does not panic when that is closed.
fn say(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}

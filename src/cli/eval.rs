//! `depthloom eval`.

use std::io::{self, Write, stdout};
use std::path::{Path, PathBuf};

use super::console::{say, warn_of};
use crate::evaluation::{Figures, evaluate, plot};
use crate::source::poses::Form;
use crate::{Config, Error, Result, files, outputs};

#[derive(clap::Args)]
pub struct Arguments {
    /// The estimated poses, such as the trajectory.txt of a scan
    trajectory: PathBuf,
    /// The true poses, in any file or folder that --poses takes. --pose-form says how they are written
    truth: PathBuf,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Draw both paths from above, and the error over time
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let Arguments { trajectory, truth, json, plot: picture } = arguments;
    if let Some(path) = picture {
        check_picture(path, [trajectory, truth])?;
    }
    let evaluation = evaluate(trajectory, truth, Form::parse(&config.settings.source.pose_form)?)?;
    let figures = &evaluation.figures;
    for note in &figures.notes {
        say(&format!("note: {note}"));
    }
    warn_of(&figures.warnings);
    if let Some(path) = picture {
        files::prepare_folder(files::folder_of(path))?;
        let names = [trajectory, truth].map(|input| input.display().to_string());
        files::write_atomically(path, |out| plot::encode(&evaluation, &names, out))?;
    }
    if *json {
        return Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(figures)?)?);
    }
    Ok(print_summary(figures)?)
}

fn check_picture(path: &Path, inputs: [&Path; 2]) -> Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
        return Err(Error::Setting(format!("--plot writes SVG, so {} must end in .svg", path.display())));
    }
    for input in inputs {
        files::refuse_same(input, path)?;
    }
    outputs::refuse_input(path)
}

fn print_summary(figures: &Figures) -> io::Result<()> {
    let Figures { poses, paired, length_m, .. } = figures;
    let mut out = stdout();
    writeln!(out, "{paired} of {poses} poses paired, along {length_m:.2} m")?;
    let [rmse, median, most] =
        [figures.ate_rmse_m, figures.ate_median_m, figures.ate_max_m].map(|m| 100.0 * m);
    writeln!(out, "absolute error (ATE): {rmse:.2} cm RMSE, {median:.2} cm median, {most:.2} cm at most")?;
    let (Some(shift_m), Some(degrees)) = (figures.rpe_m, figures.rpe_deg) else {
        return writeln!(out, "relative error (RPE): no two poses are about a second apart");
    };
    let interval = figures.rpe_interval_s.map_or("a step".into(), |seconds| format!("{seconds:.2} s"));
    writeln!(
        out,
        "relative error (RPE): {:.2} cm and {degrees:.2} degrees RMSE over {interval}",
        100.0 * shift_m
    )
}

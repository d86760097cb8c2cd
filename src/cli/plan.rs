//! `depthloom plan`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use super::console::warn_of;
use crate::export::drawing::SCALES;
use crate::scanner::planning::PlanExport;
use crate::{Config, Scanner, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dlscan file
    pub scan: PathBuf,
    /// The .pdf, .svg, .dxf or .json file to write
    file: PathBuf,
    /// Draw at 1 to N [default: what fits A3 or Tabloid paper]
    #[arg(long, value_name = "N", value_parser = scale)]
    scale: Option<u32>,
    /// Put the model, seen from above, beneath the drawing (.pdf and .svg)
    #[arg(long)]
    underlay: bool,
    /// The drawing's title [default: the file's name]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// Ignore the corrections that were saved with the scan
    #[arg(long)]
    raw: bool,
    /// Take the N-th largest of the fragments that are not joined
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    fragment: Option<u32>,
}

fn scale(text: &str) -> Result<u32, String> {
    let text = text.replace(' ', "");
    let number = text.strip_prefix("1:").or(text.strip_prefix("1/")).unwrap_or(&text).parse().ok();
    number.filter(|number| SCALES.contains(number)).ok_or(format!(
        "give a scale from 1:{} to 1:{}, such as 50",
        SCALES.start(),
        SCALES.end()
    ))
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let Arguments { scan, file, .. } = arguments;
    let export =
        PlanExport { title: arguments.title.clone(), scale: arguments.scale, underlay: arguments.underlay };
    files::refuse_same(scan, file)?;
    export.format(file)?;
    files::prepare_folder(files::folder_of(file))?;
    let mut scanner = Scanner::open(scan, config)?;
    let choices = scanner.choices_for(arguments.fragment.map(|number| number as usize), arguments.raw)?;
    let written = export.write(&mut scanner, &choices, file)?;
    warn_of(&written.warnings);
    Ok(writeln!(stdout(), "{}; written to {}", written.summary, file.display())?)
}

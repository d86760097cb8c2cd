//! `depthloom export`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use super::console::warn_of;
use super::finishing::Flags;
use crate::finish::HEIGHTS_MM;
use crate::scanner::exporting::Export;
use crate::{Config, Scanner, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dlscan file. With --voxel, its frames are fused again at that size
    pub scan: PathBuf,
    /// A model (.glb, .obj, .ply, .stl, .3mf), a cloud (.e57, .las), a web page (.html), the measurements (.csv) or the trajectory (.txt)
    file: PathBuf,
    /// Points without triangles
    #[arg(long)]
    cloud: bool,
    /// Give each point its weight, observations and occupancy (.ply)
    #[arg(long)]
    attributes: bool,
    /// One closed shell of this height, upright on a flat base (.stl, or .3mf with colour)
    #[arg(long, value_name = "HEIGHT_MM", value_parser = height_mm)]
    print: Option<f32>,
    /// The title of a page or a 3MF file [default: the file's name]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    #[command(flatten)]
    finishing: Flags,
}

fn height_mm(text: &str) -> Result<f32, String> {
    let number = text.trim().to_lowercase().trim_end_matches("mm").trim_end().parse();
    let wanted =
        format!("give the height in millimetres, from {} to {}", HEIGHTS_MM.start(), HEIGHTS_MM.end());
    number.ok().filter(|height_mm| HEIGHTS_MM.contains(height_mm)).ok_or(wanted)
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let Arguments { scan, file, finishing, .. } = arguments;
    let mut export = Export {
        cloud: arguments.cloud,
        attributes: arguments.attributes,
        print_height_mm: arguments.print,
        title: arguments.title.clone(),
        ..Export::default()
    };
    // The flags alone are checked first, so that a mistake in them costs no wait.
    finishing.add_to(&mut export.choices);
    let format = export.format(file)?;
    files::refuse_same(scan, file)?;
    export.refuse_inputs(file)?;
    files::prepare_folder(files::folder_of(file))?;

    let mut scanner = Scanner::open(scan, config)?;
    export.choices = finishing.saved_choices(&scanner)?;
    export.suit_to(format);
    finishing.add_to(&mut export.choices);
    let written = export.write(&mut scanner, file, None)?;
    warn_of(&scanner.warnings());
    warn_of(&written.warnings);
    Ok(writeln!(stdout(), "{}; written to {}", written.summary, file.display())?)
}

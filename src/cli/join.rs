//! `depthloom join`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use nalgebra::Vector3;

use super::console::warn_of;
use crate::map::PickedJoin;
use crate::scan_file::refuse_other_file;
use crate::scanner::joining::Joining;
use crate::{Config, Error, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// Two or more .dlscan files. The result has the first one's world and settings
    #[arg(required = true, num_args = 2..)]
    pub scans: Vec<PathBuf>,
    /// The joined scan
    #[arg(long, value_name = "FILE.dlscan")]
    save: PathBuf,
    /// One place in the first scan and in the second, as in their PLY files. Give three, for two scans that are not
    /// joined without
    #[arg(long, value_name = "X,Y,Z=X,Y,Z", value_parser = pair, allow_hyphen_values = true)]
    pair: Vec<[Vector3<f32>; 2]>,
}

fn pair(text: &str) -> Result<[Vector3<f32>; 2], &'static str> {
    let point = |text: &str| {
        let numbers: Vec<f32> =
            text.split(',').map(|word| word.trim().parse().ok()).collect::<Option<_>>()?;
        <[f32; 3]>::try_from(numbers).ok().map(Vector3::from).filter(|point| point.norm() < 1e5)
    };
    let points = text.split_once('=').and_then(|(first, second)| Some([point(first)?, point(second)?]));
    points.ok_or("give two points in metres, as in 1.2,0.4,2=0.3,0.4,1.1")
}

pub fn run(Arguments { scans, save, pair }: &Arguments, config: &Config) -> anyhow::Result<()> {
    if !pair.is_empty() && (pair.len() != 3 || scans.len() != 2) {
        return Err(Error::Setting("give --pair three times, with two scans".into()).into());
    }
    for scan in scans {
        files::refuse_same(scan, save)?;
    }
    refuse_other_file(save)?;
    files::prepare_folder(files::folder_of(save))?;
    let mut joining = Joining::of_file(&scans[0], config)?;
    for scan in &scans[1..] {
        joining.add_file(scan)?;
    }
    let largest = joining.largest.clone();
    let mut picked = None;
    if let [a, b, c] = pair[..] {
        picked = Some(PickedJoin {
            fragments: [largest[0], largest[1]],
            points: [0, 1].map(|side| [a[side], b[side], c[side]]),
        });
    }
    let mut scanner = joining.finish(picked.as_ref())?;
    scanner.save(save)?;

    let atlas = scanner.map().atlas();
    let fragments = atlas.fragments();
    let mut warnings = scanner.warnings();
    let mut joined = 0;
    for (scan, &keyframe) in scans.iter().zip(&largest) {
        match fragments.iter().position(|&fragment| fragment == atlas.keyframes[keyframe].fragment) {
            Some(0) | None => joined += 1,
            Some(index) => warnings.push(format!(
                "{} shares no view with the largest part, and stays apart as fragment {}. To join it, pick three points in \
                 each: in the window under Finish, or with --pair",
                scan.display(),
                index + 1
            )),
        }
    }
    warn_of(&warnings);
    let poses = scanner.trajectory().len();
    Ok(writeln!(
        stdout(),
        "{joined} of {} scans are in one piece, with {poses} poses; saved to {}",
        scans.len(),
        save.display()
    )?)
}

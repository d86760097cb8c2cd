//! The files that a scan leaves: `trajectory.txt`, `mesh.ply`, `cloud.ply`, `frames.csv` and `report.json`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Scanner;
use super::frames_table::{self, FRAMES_FILE};
use super::timing::Spread;
use crate::export::Format;
use crate::files::Drafts;
use crate::geometry::{Surface, encode_trajectory};
use crate::model::evidence::Overlay;
use crate::model::volume::{Guidance, Wanting};
use crate::model::{Layer, Model};
use crate::outputs::{self, REPORT_FILE};
use crate::source::Assumed;
use crate::{Result, files};

pub const EMPTY_MODEL: &str =
    "the model is empty. If the source has depth, check --depth-scale and the range in [sensor]";
/// Coverage is measured on about this many of the cloud's points.
const COVERAGE_POINTS: usize = 50_000;
/// An earlier report is not believed to have had more fragments than this.
const MAX_EARLIER_FRAGMENTS: u64 = 100_000;

/// What the driver of a scan knows and the scanner does not.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The source, as the user named it.
    pub source: PathBuf,
    pub elapsed: Duration,
    /// Frames that could not be read.
    pub skipped: usize,
    /// A camera's frames that there was no time for.
    pub dropped: usize,
    /// The scan ended before its source did.
    pub interrupted: bool,
    /// What the source did not state, and why it was taken as it was.
    pub assumed: Assumed,
    /// What was said about the source that is no warning.
    pub notes: Vec<String>,
    /// Why the source's frames may be wrong or incomplete.
    pub warnings: Vec<String>,
}

/// The contents of `report.json`; `docs/files.md` describes each key.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub version: &'static str,
    pub source: String,
    pub settings: toml::Table,
    pub device: String,
    pub frames: usize,
    pub tracked: usize,
    pub uncertain: usize,
    pub skipped: usize,
    pub dropped: usize,
    pub relocalised: usize,
    pub loops: usize,
    pub keyframes: usize,
    pub fragments: usize,
    pub blocks: usize,
    pub paged_out: usize,
    pub device_mb: u64,
    pub triangles: usize,
    pub points: usize,
    pub coverage: f32,
    pub interrupted: bool,
    pub wall_s: f64,
    pub frame_ms: Spread,
    pub assumed: Assumed,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// The figures of one fragment's files.
struct Written {
    tracked: usize,
    triangles: usize,
    points: usize,
    blocks: usize,
    coverage: f32,
}

/// What is noted before the results are extracted, since that takes time and moves blocks to and from the device.
struct Beginning {
    at: Instant,
    paged_out: usize,
    device_mb: u64,
}

impl Beginning {
    fn now(scanner: &Scanner) -> Self {
        Self {
            at: Instant::now(),
            paged_out: scanner.model().paged_out(),
            device_mb: scanner.model().device_memory().allocated_bytes >> 20,
        }
    }
}

struct FragmentFiles {
    mesh: PathBuf,
    cloud: PathBuf,
    trajectory: PathBuf,
}

impl FragmentFiles {
    /// The largest fragment is number 1, and its files have no number.
    fn new(folder: &Path, number: usize) -> Self {
        let suffix = if number == 1 { String::new() } else { format!("_{number}") };
        Self {
            mesh: folder.join(format!("mesh{suffix}.ply")),
            cloud: folder.join(format!("cloud{suffix}.ply")),
            trajectory: folder.join(format!("trajectory{suffix}.txt")),
        }
    }

    fn all(self) -> [PathBuf; 3] {
        [self.mesh, self.cloud, self.trajectory]
    }
}

/// The files of a scan with so many fragments.
pub fn result_files(folder: &Path, fragments: usize) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        (1..=fragments.max(1)).flat_map(|number| FragmentFiles::new(folder, number).all()).collect();
    paths.push(folder.join(FRAMES_FILE));
    paths.push(folder.join(REPORT_FILE));
    paths
}

/// How many fragments the scan that is being replaced had, by its own report.
fn earlier_fragments(folder: &Path) -> Option<usize> {
    Some(outputs::earlier_report(folder)?["fragments"].as_u64()?.min(MAX_EARLIER_FRAGMENTS) as usize)
}

/// Refuses to let the largest fragment's files, where they are empty, replace ones that are not.
fn refuse_emptying(folder: &Path, largest: &Written) -> Result<()> {
    let FragmentFiles { mesh, cloud, trajectory } = FragmentFiles::new(folder, 1);
    if largest.triangles == 0 && Format::Ply.holds_a_model(&mesh) {
        return Err(outputs::would_be_emptied(&mesh));
    }
    if largest.points == 0 && Format::Ply.holds_a_model(&cloud) {
        return Err(outputs::would_be_emptied(&cloud));
    }
    if largest.tracked == 0 && outputs::holds_anything(&trajectory) {
        return Err(outputs::would_be_emptied(&trajectory));
    }
    Ok(())
}

/// The share of the cloud that needs no other look.
fn coverage(model: &mut Model, cloud: &Surface) -> Result<f32> {
    let mut sample: Vec<_> =
        cloud.points.iter().step_by(cloud.points.len() / COVERAGE_POINTS + 1).copied().collect();
    model.paint(&mut sample, Overlay::Need)?;
    let guidance = Guidance::new(&[Wanting::of(&sample)], &Default::default());
    Ok(guidance.map_or(0.0, |guidance| guidance.coverage))
}

/// Measures a fragment, and drafts its files if there is an `output`. With no `fragment`, they are empty.
fn extract_fragment(
    scanner: &mut Scanner,
    fragment: Option<usize>,
    mut output: Option<(FragmentFiles, &mut Drafts)>,
) -> Result<Written> {
    let poses = fragment.map_or(Vec::new(), |fragment| scanner.map().atlas().trajectory(fragment));
    scanner.with_model_of(fragment, |model| {
        let mesh = model.mesh()?;
        if let Some((files, drafts)) = &mut output {
            drafts.add(&files.mesh, |out| mesh.encode_ply(&[], &[], out))?;
        }
        let triangles = mesh.triangles.len();
        // The two together would double the peak of memory.
        drop(mesh);
        let cloud = model.cloud()?;
        let coverage = coverage(model, &cloud)?;
        if let Some((files, drafts)) = output {
            drafts.add(&files.cloud, |out| cloud.encode_ply(&[], &[], out))?;
            drafts.add(&files.trajectory, |out| encode_trajectory(&poses, out))?;
        }
        let blocks = model.block_count(Layer::Voxels);
        Ok(Written { tracked: poses.len(), triangles, points: cloud.points.len(), blocks, coverage })
    })
}

fn warnings(scanner: &Scanner, run: &Run, largest: &Written) -> Vec<String> {
    let mut warnings = scanner.warnings();
    let atlas = scanner.map().atlas();
    let fragments = atlas.fragments().len();
    if fragments > 1 {
        warnings.push(format!(
            "the scan is in {fragments} fragments that could not be joined. mesh.ply has the largest; the others, \
             each in a world of its own, are in mesh_2.ply and so on"
        ));
    }
    let frames = scanner.frames();
    if largest.triangles == 0 {
        warnings.push(EMPTY_MODEL.into());
    } else if atlas.path.len() < frames {
        warnings.push(format!("{} of {frames} frames could not be tracked", frames - atlas.path.len()));
    }
    warnings.extend(scanner.uncertainty_warning());
    if run.dropped > 0 {
        warnings.push(format!("{} of the camera's frames were dropped. Try --preset fast", run.dropped));
    }
    warnings.extend(run.warnings.iter().cloned());
    warnings
}

fn report_of(scanner: &Scanner, run: Run, beginning: &Beginning, largest: &Written) -> Report {
    Report {
        version: env!("CARGO_PKG_VERSION"),
        source: run.source.display().to_string(),
        settings: scanner.config().changes(),
        device: scanner.gpu().device.name.clone(),
        frames: scanner.frames(),
        tracked: largest.tracked,
        uncertain: scanner.map().journal().uncertain(),
        skipped: run.skipped,
        dropped: run.dropped,
        relocalised: scanner.odometry().recoveries(),
        loops: scanner.map().links().loops.len(),
        keyframes: scanner.map().atlas().keyframes.len(),
        fragments: scanner.map().atlas().fragments().len(),
        blocks: largest.blocks,
        paged_out: beginning.paged_out,
        device_mb: beginning.device_mb,
        triangles: largest.triangles,
        points: largest.points,
        coverage: (largest.coverage * 1e3).round() / 1e3,
        interrupted: run.interrupted,
        wall_s: (run.elapsed + beginning.at.elapsed()).as_millis() as f64 / 1e3,
        frame_ms: Spread::of(scanner.stopwatch().frames_ms()),
        warnings: warnings(scanner, &run, largest),
        assumed: run.assumed,
        notes: run.notes,
    }
}

/// The report that [`write_results`] would give, with no file written.
pub fn report(scanner: &mut Scanner, run: Run) -> Result<Report> {
    let beginning = Beginning::now(scanner);
    let fragment = scanner.largest_fragment();
    let largest = extract_fragment(scanner, fragment, None)?;
    Ok(report_of(scanner, run, &beginning, &largest))
}

/// Writes all the files into `folder`, or none. The report comes last, so a folder that has one is whole.
pub fn write_results(scanner: &mut Scanner, folder: &Path, run: Run) -> Result<Report> {
    let beginning = Beginning::now(scanner);
    files::prepare_folder(folder)?;
    let fragments = scanner.map().atlas().fragments();
    for path in result_files(folder, fragments.len()) {
        outputs::refuse_input(&path)?;
    }
    let mut drafts = Drafts::default();
    let output = (FragmentFiles::new(folder, 1), &mut drafts);
    let largest = extract_fragment(scanner, fragments.first().copied(), Some(output))?;
    refuse_emptying(folder, &largest)?;
    for (index, &fragment) in fragments.iter().enumerate().skip(1) {
        let output = (FragmentFiles::new(folder, index + 1), &mut drafts);
        extract_fragment(scanner, Some(fragment), Some(output))?;
    }
    for number in fragments.len().max(1) + 1..=earlier_fragments(folder).unwrap_or(0) {
        for path in FragmentFiles::new(folder, number).all() {
            drafts.remove(path);
        }
    }

    let map = scanner.map();
    drafts.add(&folder.join(FRAMES_FILE), |out| frames_table::encode(map.atlas(), map.journal(), out))?;

    let report = report_of(scanner, run, &beginning, &largest);
    drafts.add(&folder.join(REPORT_FILE), |out| {
        serde_json::to_writer_pretty(&mut *out, &report)?;
        writeln!(out)
    })?;
    drafts.commit()?;
    Ok(report)
}

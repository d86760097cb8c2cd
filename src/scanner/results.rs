//! The files that a scan leaves: `trajectory.txt`, `mesh.ply`, `cloud.ply` and `report.json`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Scanner;
use super::timing::Spread;
use crate::geometry::{Surface, write_trajectory};
use crate::model::evidence::Overlay;
use crate::model::volume::{Guidance, Wanting};
use crate::model::{Layer, Model};
use crate::{Result, files};

const REPORT_FILE: &str = "report.json";
/// Coverage is measured on about this many of the cloud's points.
const COVERAGE_POINTS: usize = 50_000;
/// An earlier report is not believed to have had more fragments than this.
const MAX_EARLIER_FRAGMENTS: u64 = 100_000;

/// What the driver of a scan knows and the scanner does not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run {
    pub elapsed: Duration,
    /// Frames that could not be read.
    pub skipped: usize,
    /// A camera's frames that there was no time for.
    pub dropped: usize,
    /// The scan ended before its source did.
    pub interrupted: bool,
}

/// The contents of `report.json`; `docs/files.md` describes each key.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub device: String,
    pub frames: usize,
    pub tracked: usize,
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

/// The largest fragment is number 1, and its files have no number.
fn fragment_files(folder: &Path, number: usize) -> [PathBuf; 3] {
    let suffix = if number == 1 { String::new() } else { format!("_{number}") };
    [format!("trajectory{suffix}.txt"), format!("mesh{suffix}.ply"), format!("cloud{suffix}.ply")]
        .map(|name| folder.join(name))
}

/// The files that every scan writes.
pub fn result_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fragment_files(folder, 1).into_iter().chain([folder.join(REPORT_FILE)])
}

/// How many fragments the scan that is being replaced had, by its own report.
fn earlier_fragments(folder: &Path) -> Option<usize> {
    let bytes = files::read(&folder.join(REPORT_FILE), 1 << 20).ok()?;
    let report: serde_json::Value = serde_json::from_slice(&bytes).ok()?;
    Some(report["fragments"].as_u64()?.min(MAX_EARLIER_FRAGMENTS) as usize)
}

/// The share of the cloud that needs no other look.
fn coverage(model: &mut Model, cloud: &Surface) -> Result<f32> {
    let mut sample: Vec<_> =
        cloud.points.iter().step_by(cloud.points.len() / COVERAGE_POINTS + 1).copied().collect();
    model.paint(&mut sample, Overlay::Need)?;
    let guidance = Guidance::new(&[Wanting::of(&sample)], &Default::default());
    Ok(guidance.map_or(0.0, |guidance| guidance.coverage))
}

/// With no `fragment`, the files are empty.
fn write_fragment(
    scanner: &mut Scanner,
    folder: &Path,
    number: usize,
    fragment: Option<usize>,
) -> Result<Written> {
    let [trajectory_path, mesh_path, cloud_path] = fragment_files(folder, number);
    let poses = fragment.map_or(Vec::new(), |fragment| scanner.map().atlas().trajectory(fragment));
    write_trajectory(&trajectory_path, &poses)?;
    scanner.with_model_of(fragment, |model| {
        let mesh = model.mesh()?;
        mesh.write_ply(mesh_path)?;
        let triangles = mesh.triangles.len();
        // The two together would double the peak of memory.
        drop(mesh);
        let cloud = model.cloud()?;
        let coverage = coverage(model, &cloud)?;
        cloud.write_ply(cloud_path)?;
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
        warnings.push(
            "the model is empty. If the source has depth, check --depth-scale and the range in [sensor]"
                .into(),
        );
    } else if atlas.path.len() < frames {
        warnings.push(format!("{} of {frames} frames could not be tracked", frames - atlas.path.len()));
    }
    if run.dropped > 0 {
        warnings.push(format!("{} of the camera's frames were dropped. Try --preset fast", run.dropped));
    }
    warnings
}

/// Writes all the files into `folder`, each atomically.
pub fn write_results(scanner: &mut Scanner, folder: &Path, run: Run) -> Result<Report> {
    let started = Instant::now();
    files::prepare_folder(folder)?;
    // These are read now, since extraction moves blocks to and from the device.
    let paged_out = scanner.model().paged_out();
    let device_mb = scanner.model().device_memory().allocated_bytes >> 20;
    let earlier_fragments = earlier_fragments(folder).unwrap_or(0);

    let fragments = scanner.map().atlas().fragments();
    let largest = write_fragment(scanner, folder, 1, fragments.first().copied())?;
    for (index, &fragment) in fragments.iter().enumerate().skip(1) {
        write_fragment(scanner, folder, index + 1, Some(fragment))?;
    }
    for number in fragments.len().max(1) + 1..=earlier_fragments {
        for stale in fragment_files(folder, number) {
            // One that the user has moved away is as good as removed.
            let _ = std::fs::remove_file(stale);
        }
    }

    let report = Report {
        device: scanner.gpu().device.name.clone(),
        frames: scanner.frames(),
        tracked: largest.tracked,
        skipped: run.skipped,
        dropped: run.dropped,
        relocalised: scanner.odometry().recoveries(),
        loops: scanner.map().links().loops.len(),
        keyframes: scanner.map().atlas().keyframes.len(),
        fragments: fragments.len(),
        blocks: largest.blocks,
        paged_out,
        device_mb,
        triangles: largest.triangles,
        points: largest.points,
        coverage: (largest.coverage * 1e3).round() / 1e3,
        interrupted: run.interrupted,
        wall_s: (run.elapsed + started.elapsed()).as_millis() as f64 / 1e3,
        frame_ms: Spread::of(scanner.stopwatch().frames_ms()),
        warnings: warnings(scanner, &run, &largest),
    };
    files::write_atomically(&folder.join(REPORT_FILE), |out| {
        serde_json::to_writer_pretty(&mut *out, &report)?;
        writeln!(out)
    })?;
    Ok(report)
}

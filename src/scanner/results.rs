//! The files that a scan leaves: `trajectory.txt`, `mesh.ply`, `cloud.ply` and `report.json`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::Spread;
use crate::geometry::write_trajectory;
use crate::model::evidence::Overlay;
use crate::model::volume::{Guidance, Wanting};
use crate::{Result, Scanner, Surface, files};

const REPORT_FILE: &str = "report.json";
const COVERAGE_POINTS: usize = 50_000;

/// What the driver of a scan knows and the scanner does not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run {
    pub elapsed: Duration,
    pub skipped: usize,
    pub dropped: usize,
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
    [("trajectory", "txt"), ("mesh", "ply"), ("cloud", "ply")]
        .map(|(stem, kind)| folder.join(format!("{stem}{suffix}.{kind}")))
}

/// Those that every scan writes.
pub fn result_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fragment_files(folder, 1).into_iter().chain([folder.join(REPORT_FILE)])
}

/// How many fragments the scan that is being replaced had, by its own report.
fn earlier_fragments(folder: &Path) -> usize {
    let report = files::read(&folder.join(REPORT_FILE), 1 << 20).ok();
    let report = report.and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    report.and_then(|report| report["fragments"].as_u64()).map_or(0, |count| count.min(100_000) as usize)
}

impl Scanner {
    /// What the user should know about the model as it stands.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let shortened = self.volume.shortest_range_m.map(|range_m| {
            format!(
                "one view did not fit in the device's memory, so the range was shortened to {range_m:.2} m. Use a \
                 larger --voxel, or raise volume.device_budget_mb"
            )
        });
        shortened.into_iter().chain(self.store.trouble()).collect()
    }

    /// Writes one fragment's trajectory, mesh and cloud. Returns their sizes.
    fn write_fragment(&mut self, folder: &Path, number: usize, fragment: Option<usize>) -> Result<Written> {
        let [trajectory, mesh, cloud] = fragment_files(folder, number);
        let poses =
            fragment.map(|fragment| self.mapping.record.atlas.trajectory(fragment)).unwrap_or_default();
        write_trajectory(&trajectory, &poses)?;
        self.with_volume(fragment, |volume| {
            let write = |path: &Path, surface: Surface| {
                surface.write_ply(path).map(|()| (surface.points.len(), surface.triangles.len()))
            };
            let ((_, triangles), points) = (write(&mesh, volume.mesh()?)?, volume.cloud()?);
            let mut some: Vec<_> =
                points.points.iter().step_by(points.points.len() / COVERAGE_POINTS + 1).copied().collect();
            volume.paint(&mut some, Overlay::Need)?;
            let coverage = Guidance::new(&[Wanting::of(&some)], &Default::default())
                .map_or(0.0, |guidance| guidance.coverage);
            let (points, _) = write(&cloud, points)?;
            Ok(Written { tracked: poses.len(), triangles, points, coverage, blocks: volume.blocks.count() })
        })
    }

    /// Writes all the files into `folder`, each atomically.
    pub(crate) fn write_results(&mut self, folder: &Path, run: Run) -> Result<Report> {
        let (started, fragments) = (std::time::Instant::now(), self.mapping.record.atlas.fragments());
        files::prepare_folder(folder)?;
        // Before extraction moves blocks about.
        let (paged_out, [_, allocated_bytes, _]) =
            (self.volume.blocks.paged_out(), self.volume.device_bytes());
        let earlier = earlier_fragments(folder);
        let Written { tracked, triangles, points, blocks, coverage } =
            self.write_fragment(folder, 1, fragments.first().copied())?;
        for (number, &fragment) in (1..).zip(&fragments).skip(1) {
            self.write_fragment(folder, number, Some(fragment))?;
        }
        for stale in (fragments.len().max(1) + 1..=earlier).flat_map(|number| fragment_files(folder, number))
        {
            // One that the user has moved away is as good as removed.
            let _ = std::fs::remove_file(stale);
        }

        let (frames, placed) = (self.frames, self.mapping.record.atlas.path.len());
        let mut warnings = self.warnings();
        warnings.extend((fragments.len() > 1).then(|| {
            format!(
                "the scan is in {} fragments that could not be joined. mesh.ply has the largest; the others, each \
                 in a world of its own, are in mesh_2.ply and so on",
                fragments.len()
            )
        }));
        if triangles == 0 {
            warnings.push(
                "the model is empty. If the source has depth, check --depth-scale and the range in [sensor]"
                    .into(),
            );
        } else if placed < frames {
            warnings.push(format!("{} of {frames} frames could not be tracked", frames - placed));
        }
        warnings.extend(
            (run.dropped > 0)
                .then(|| format!("{} of the camera's frames were dropped. Try --preset fast", run.dropped)),
        );
        let report = Report {
            device: self.gpu.device.name.clone(),
            frames,
            tracked,
            skipped: run.skipped,
            dropped: run.dropped,
            relocalised: self.recoveries,
            loops: self.mapping.record.loops.len(),
            keyframes: self.mapping.record.atlas.keyframes.len(),
            fragments: fragments.len(),
            blocks,
            paged_out,
            device_mb: allocated_bytes >> 20,
            triangles,
            points,
            coverage: (coverage * 1e3).round() / 1e3,
            interrupted: run.interrupted,
            wall_s: (run.elapsed + started.elapsed()).as_millis() as f64 / 1e3,
            frame_ms: Spread::of(&self.stopwatch.frames_ms),
            warnings,
        };
        files::write_atomically(&folder.join(REPORT_FILE), |out| {
            serde_json::to_writer_pretty(&mut *out, &report)?;
            writeln!(out)
        })?;
        Ok(report)
    }
}

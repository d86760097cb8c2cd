//! The files that a scan leaves: `trajectory.txt`, `mesh.ply`, `cloud.ply` and `report.json`.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::Spread;
use crate::geometry::write_trajectory;
use crate::{Result, Scanner, files};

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
    pub blocks: usize,
    pub paged_out: usize,
    pub triangles: usize,
    pub points: usize,
    pub interrupted: bool,
    pub wall_s: f64,
    pub frame_ms: Spread,
    pub warnings: Vec<String>,
}

impl Scanner {
    /// What the user should know about the model as it stands.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let starved = self.volume.starved_frames();
        let full = format!(
            "the volume is full at {} blocks, so new surface in {starved} frames was left out. Use a larger \
             --voxel, or raise volume.device_budget_mb",
            self.volume.blocks()
        );
        Vec::from_iter((starved > 0).then_some(full))
    }

    /// Writes all four files into `folder`, each atomically.
    pub(crate) fn write_results(&self, folder: &Path, run: Run) -> Result<Report> {
        let started = std::time::Instant::now();
        files::prepare_folder(folder)?;
        write_trajectory(&folder.join("trajectory.txt"), self.trajectory())?;
        let write = |name: &str, surface: crate::Surface| -> Result<_> {
            surface.write_ply(folder.join(name))?;
            Ok((surface.points.len(), surface.triangles.len()))
        };
        let (_, triangles) = write("mesh.ply", self.mesh()?)?;
        let (points, _) = write("cloud.ply", self.cloud()?)?;

        let (frames, tracked) = (self.stopwatch.frames_ms.len(), self.trajectory().len());
        let mut warnings = self.warnings();
        if triangles == 0 {
            warnings.push(
                "the model is empty. If the source has depth, check --depth-scale and the range in [sensor]"
                    .into(),
            );
        } else if tracked < frames {
            warnings.push(format!("{} of {frames} frames could not be tracked", frames - tracked));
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
            relocalised: self.track.as_ref().map_or(0, |track| track.recoveries),
            loops: 0,
            blocks: self.volume.blocks(),
            paged_out: 0,
            triangles,
            points,
            interrupted: run.interrupted,
            wall_s: (run.elapsed + started.elapsed()).as_millis() as f64 / 1e3,
            frame_ms: Spread::of(&self.stopwatch.frames_ms),
            warnings,
        };
        files::write_atomically(&folder.join("report.json"), |out| {
            serde_json::to_writer_pretty(&mut *out, &report)?;
            writeln!(out)
        })?;
        Ok(report)
    }
}

//! The schedule of an alignment, and the sums of `kernels/align.cl`.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};

use super::pyramid::{DeviceLevel, Level, Pyramids};
use crate::Result;
use crate::config::Settings;
use crate::geometry::{ColourCamera, Pose};
use crate::gpu::{Buffer, DevicePose, Gpu, Kernel, Program, device_struct};

/// Every team sums all teams' partial sums, so more would cost more than they gain.
const MAX_GROUPS: usize = 256;
/// Gauss-Newton steps on the finest level, the next, and each coarser one.
const STEPS: [usize; 3] = [3, 4, 6];
/// The turn between the starts of the search. One start converges from about half of this.
const SEARCH_TURN_DEGREES: f32 = 7.0;
/// Added to the diagonal, as a share of its sum. It keeps a step finite where the view leaves motion open.
const DAMPING: f32 = 1e-4;
const SEARCH_DAMPING: f32 = 1e-3;
/// A level's remaining steps are skipped after one that moves the image by less than this.
const SETTLED_PIXELS: f32 = 0.02;
/// Depth errors are shared by many neighbouring pixels, so a sum over pixels overstates what shape knows.
const COLOUR_WEIGHT: f32 = 20.0;
/// A colour camera that was estimated from the images is only right to a pixel or two.
const ESTIMATED_COLOUR_WEIGHT: f32 = 2.0;

/// What one pass over a level adds up.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Sums {
    /// The upper triangle of J^T W J by rows; translation first, then rotation.
    pub matrix: [f32; 21],
    /// J^T W r.
    pub gradient: [f32; 6],
    /// The total weight of the point-to-plane residuals.
    pub shape_weight: f32,
    /// Moments of the model's and the frame's intensity.
    pub light: [f32; 6],
    /// Pixels of the frame that have depth.
    pub live: f32,
    /// Model points that land on such a pixel.
    pub overlap: f32,
    /// Those of them that lie on the frame's surface, within the noise.
    pub inliers: f32,
    /// Over the inliers: squared residuals, points, and squared distances from the camera.
    pub squares: f32,
    pub centre: [f32; 3],
    pub spread: f32,
    /// A soft count of the points that agree in both shape and intensity.
    pub score: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Estimate {
    live_from_model: DevicePose,
    light: [f32; 3],
    level_first: i32,
    settled: i32,
    sums: Sums,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Step {
    reach_m: f32,
    colour_weight: f32,
    damping: f32,
    settled_m: f32,
}
device_struct!(Step, "Step");

pub fn defines() -> Vec<(&'static str, String)> {
    let words = [
        ("SUMS", size_of::<Sums>()),
        ("SUM_MATRIX", offset_of!(Sums, matrix)),
        ("SUM_GRADIENT", offset_of!(Sums, gradient)),
        ("SUM_SHAPE_WEIGHT", offset_of!(Sums, shape_weight)),
        ("SUM_LIGHT", offset_of!(Sums, light)),
        ("SUM_LIVE", offset_of!(Sums, live)),
        ("SUM_OVERLAP", offset_of!(Sums, overlap)),
        ("SUM_INLIERS", offset_of!(Sums, inliers)),
        ("SUM_SQUARES", offset_of!(Sums, squares)),
        ("SUM_CENTRE", offset_of!(Sums, centre)),
        ("SUM_SPREAD", offset_of!(Sums, spread)),
        ("SUM_SCORE", offset_of!(Sums, score)),
    ];
    let mut defines: Vec<_> = words.iter().map(|(name, bytes)| (*name, (bytes / 4).to_string())).collect();
    defines.push(("MAX_GROUPS", MAX_GROUPS.to_string()));
    defines
}

/// Where an alignment starts from.
#[derive(Clone, Copy, PartialEq)]
pub enum Starts {
    /// The prediction alone.
    Given,
    /// Also from the model's own pose, and turns about that.
    Many,
}

pub struct Solution {
    pub live_from_model: Pose,
    /// The last sums on the finest level.
    pub fine: Sums,
    /// The search's last sums, on the coarsest level, where noise adds least to the matrix.
    pub coarse: Sums,
}

/// One launch of `refine`.
#[derive(Clone, Copy)]
struct Pass {
    level: DeviceLevel,
    step: Step,
    teams: usize,
}

pub struct Aligner {
    search_pass: Pass,
    passes: Vec<Pass>,
    turns: Buffer<[f32; 4]>,
    candidates: Buffer<Estimate>,
    history: Buffer<Estimate>,
    host_history: Vec<Estimate>,
    partials: Buffer<Sums>,
    search: Kernel,
    refine: Kernel,
}

impl Aligner {
    pub fn new(
        gpu: &Gpu,
        program: &Program,
        pyramids: &Pyramids,
        colour: Option<&ColourCamera>,
        settings: &Settings,
    ) -> Result<Self> {
        let usual_weight = colour
            .map_or(0.0, |camera| if camera.estimated { ESTIMATED_COLOUR_WEIGHT } else { COLOUR_WEIGHT });
        let colour_weight = usual_weight * settings.tracking.photometric_weight;
        let pass = |level: &Level| {
            // A pixel's width at one metre sets what a level can resolve.
            let pixel_m = 1.0 / level.camera.fx as f32;
            let step = Step {
                reach_m: pixel_m,
                colour_weight,
                damping: DAMPING,
                settled_m: SETTLED_PIXELS * pixel_m,
            };
            let batches = level.camera.pixels().div_ceil(gpu.shape.work_group_size * gpu.shape.lanes);
            Pass { level: level.into(), step, teams: batches.min(gpu.shape.work_groups).min(MAX_GROUPS) }
        };
        let turns = search_turns();
        let levels = &pyramids.levels;
        let mut search_pass = Pass { teams: turns.len(), ..pass(&levels[levels.len() - 1]) };
        search_pass.step.damping = SEARCH_DAMPING;
        let mut passes = Vec::new();
        for (index, level) in levels.iter().enumerate().take((levels.len() - 1).max(1)).rev() {
            passes.extend(std::iter::repeat_n(pass(level), STEPS[index.min(2)]));
        }
        // A level with no pixels: this launch only takes the last step.
        passes.push(Pass { level: DeviceLevel::zeroed(), step: Step::zeroed(), teams: 1 });
        Ok(Self {
            search_pass,
            turns: Buffer::from_slice(gpu, &turns)?,
            candidates: Buffer::zeroed(gpu, turns.len())?,
            history: Buffer::zeroed(gpu, passes.len())?,
            host_history: vec![Estimate::zeroed(); passes.len()],
            partials: Buffer::zeroed(gpu, 2 * MAX_GROUPS)?,
            passes,
            search: program.kernel("search")?,
            refine: program.kernel("refine")?,
        })
    }

    /// `None` if the frame and the model do not overlap.
    pub fn solve(
        &mut self,
        pyramids: &Pyramids,
        predicted: &Pose,
        starts: Starts,
    ) -> Result<Option<Solution>> {
        let Pyramids { maps, live, sensor, .. } = pyramids;
        let teams = if starts == Starts::Given { 1 } else { self.search_pass.teams };
        let (plane, mut before) = (&(live.len() as i32), &Pass { teams, ..self.search_pass });
        self.search.run_groups(
            before.teams,
            &[
                maps,
                plane,
                live,
                &before.level,
                sensor,
                &before.step,
                &DevicePose::from(predicted),
                &self.turns,
                &self.candidates,
            ],
        )?;
        for (index, pass) in (0..).zip(&self.passes) {
            self.launch(pyramids, index, before, pass)?;
            before = pass;
        }
        self.history.read_into(&mut self.host_history)?;

        let last_on = |first: i32| {
            let measured =
                |estimate: &&Estimate| estimate.level_first == first && estimate.sums.inliers > 0.0;
            self.host_history.iter().rfind(measured).map(|estimate| estimate.sums)
        };
        let solution = || {
            let live_from_model = self.host_history.last()?.live_from_model.to_pose()?;
            Some(Solution { live_from_model, fine: last_on(0)?, coarse: last_on(-1)? })
        };
        Ok(solution())
    }

    fn launch(&self, pyramids: &Pyramids, index: i32, before: &Pass, pass: &Pass) -> Result<()> {
        let Pyramids { maps, live, sensor, .. } = pyramids;
        let Self { candidates, history, partials, .. } = self;
        let (plane, teams_before) = (&(live.len() as i32), &(before.teams as i32));
        self.refine.run_groups(
            pass.teams,
            &[
                maps,
                plane,
                live,
                &pass.level,
                sensor,
                &before.step,
                &pass.step,
                &index,
                teams_before,
                &before.level.first,
                candidates,
                history,
                partials,
            ],
        )
    }

    /// The sums of one pass over the finest level at a given pose.
    #[cfg(test)]
    pub fn measure(&self, pyramids: &Pyramids, live_from_model: &Pose) -> Result<Sums> {
        let start = Estimate {
            live_from_model: live_from_model.into(),
            light: [1.0, 0.0, 1.0],
            ..Estimate::zeroed()
        };
        self.candidates.write(&[start])?;
        let [.., finest, last] = &self.passes[..] else { unreachable!() };
        self.launch(pyramids, 0, last, finest)?;
        self.launch(pyramids, 1, finest, last)?;
        Ok(self.history.read(2)?[1].sums)
    }
}

/// No turn for the prediction and for standing still, then a ring of pans and tilts, and two rolls.
fn search_turns() -> Vec<[f32; 4]> {
    let turn = SEARCH_TURN_DEGREES.to_radians();
    let mut turns = vec![[0.0; 4]; 2];
    let ring = (0..6).map(|i| (i as f32 * std::f32::consts::TAU / 6.0).sin_cos());
    turns.extend(ring.map(|(tilt, pan)| [turn * tilt, turn * pan, 0.0, 0.0]));
    turns.extend([[0.0, 0.0, turn, 0.0], [0.0, 0.0, -turn, 0.0]]);
    turns
}

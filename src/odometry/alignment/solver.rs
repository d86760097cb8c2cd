//! The schedule of an alignment with `kernels/align.cl`: a search from several starts on the coarsest level, and then
//! Gauss-Newton steps from coarse to fine.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::pyramid::{DeviceLevel, Level, Pyramids};
use super::sums::{self, Sums};
use crate::Result;
use crate::config::Settings;
use crate::geometry::{ColourCamera, Pose};
use crate::gpu::{Buffer, DevicePose, Gpu, Kernel, Program, WorkShape, device_struct};

/// Every work-group adds up the partial sums of all of them, so more groups would cost more than they gain.
const MAX_GROUPS: usize = 256;
/// These are the Gauss-Newton steps on the finest level, on the next, and on each coarser one.
const FINEST_STEPS: usize = 3;
const SECOND_STEPS: usize = 4;
const COARSE_STEPS: usize = 6;
/// The starts of the search are turned by this much. One start converges from about half of it.
const SEARCH_TURN_DEGREES: f32 = 7.0;
/// This share of the diagonal's sum is added to the diagonal. It keeps a step finite where the view leaves motion open.
const DAMPING: f32 = 1e-4;
const SEARCH_DAMPING: f32 = 1e-3;
/// A level's remaining steps are skipped after one that moves the image by less than this.
const SETTLED_PIXELS: f32 = 0.02;
/// Depth errors are shared by many neighbouring pixels, so a sum over pixels overstates what shape knows.
const COLOUR_WEIGHT: f32 = 20.0;
/// A colour camera that was estimated from the images is only right to a pixel or two.
const ESTIMATED_COLOUR_WEIGHT: f32 = 2.0;
/// These values of `Estimate::level_first` name the finest level and the search.
const FINEST_LEVEL: i32 = 0;
const SEARCH_LEVEL: i32 = -1;

/// The twin of `Estimate` in `kernels/align.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Estimate {
    live_from_model: DevicePose,
    gain: f32,
    offset: f32,
    colour_trust: f32,
    level_first: i32,
    settled: i32,
    sums: Sums,
}

/// The twin of `Step` in `kernels/align.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Step {
    reach_m: f32,
    colour_weight: f32,
    damping: f32,
    settled_m: f32,
}
device_struct!(Step, "Step");

/// Returns the macros that `kernels/align.cl` needs.
pub fn defines() -> Vec<(&'static str, String)> {
    let mut defines = sums::defines();
    defines.push(("MAX_GROUPS", MAX_GROUPS.to_string()));
    defines
}

/// Where an alignment starts from.
#[derive(Clone, Copy, PartialEq)]
pub enum Starts {
    /// It starts from the prediction alone.
    Given,
    /// It also starts from the model's own pose, and from turns about that.
    Many,
}

pub struct Solution {
    pub live_from_model: Pose,
    /// The last sums on the finest level.
    pub fine: Sums,
    /// The search's last sums, on the coarsest level, where noise adds least to the matrix.
    pub coarse: Sums,
}

/// One launch of `search` or of `refine`.
#[derive(Clone, Copy)]
struct Pass {
    level: DeviceLevel,
    step: Step,
    groups: usize,
}

impl Pass {
    fn over(level: &Level, shape: &WorkShape, colour_weight: f32) -> Self {
        // A pixel's width at one metre sets what a level can resolve.
        let pixel_m = 1.0 / level.camera.fx as f32;
        let step =
            Step { reach_m: pixel_m, colour_weight, damping: DAMPING, settled_m: SETTLED_PIXELS * pixel_m };
        let batches = level.camera.pixels().div_ceil(shape.work_group_size * shape.lanes);
        Self { level: level.into(), step, groups: batches.min(shape.work_groups).min(MAX_GROUPS) }
    }

    /// Returns a pass over no pixels, which only takes the step that the pass before it measured.
    fn closing() -> Self {
        Self { level: DeviceLevel::zeroed(), step: Step::zeroed(), groups: 1 }
    }
}

pub struct Solver {
    search_pass: Pass,
    refine_passes: Vec<Pass>,
    /// The turn of each start of the search, as a rotation vector.
    turns: Buffer<[f32; 4]>,
    /// Where each start of the search ended.
    candidates: Buffer<Estimate>,
    /// The estimate that each of `refine_passes` measured.
    history: Buffer<Estimate>,
    host_history: Vec<Estimate>,
    /// Each work-group's share of the sums, for the pass that runs and for the one before it.
    partials: Buffer<Sums>,
    search: Kernel,
    refine: Kernel,
}

impl Solver {
    pub fn new(
        gpu: &Gpu,
        program: &Program,
        pyramids: &Pyramids,
        colour: Option<&ColourCamera>,
        settings: &Settings,
    ) -> Result<Self> {
        let usual_weight = match colour {
            None => 0.0,
            Some(camera) if camera.estimated => ESTIMATED_COLOUR_WEIGHT,
            Some(_) => COLOUR_WEIGHT,
        };
        let colour_weight = usual_weight * settings.tracking.photometric_weight;
        let pass_over = |level: usize| Pass::over(&pyramids.levels[level], &gpu.shape, colour_weight);
        let coarsest = pyramids.levels.len() - 1;

        let turns = search_turns();
        let mut search_pass = pass_over(coarsest);
        search_pass.groups = turns.len();
        search_pass.step.damping = SEARCH_DAMPING;

        // The search has dealt with the coarsest level, so that is refined only if it is the finest too.
        let mut refine_passes = Vec::new();
        for level in (0..coarsest.max(1)).rev() {
            refine_passes.extend(std::iter::repeat_n(pass_over(level), steps_on(level)));
        }
        refine_passes.push(Pass::closing());

        Ok(Self {
            search_pass,
            turns: Buffer::from_slice(gpu, &turns)?,
            candidates: Buffer::zeroed(gpu, turns.len())?,
            history: Buffer::zeroed(gpu, refine_passes.len())?,
            host_history: vec![Estimate::zeroed(); refine_passes.len()],
            partials: Buffer::zeroed(gpu, 2 * MAX_GROUPS)?,
            refine_passes,
            search: program.kernel("search")?,
            refine: program.kernel("refine")?,
        })
    }

    /// Takes on the cameras that the levels have now.
    pub fn refocus(&mut self, pyramids: &Pyramids) {
        let Some((_closing, measuring)) = self.refine_passes.split_last_mut() else { return };
        for pass in measuring.iter_mut().chain([&mut self.search_pass]) {
            if let Some(level) = pyramids.levels.iter().find(|level| level.first as i32 == pass.level.first) {
                pass.level = level.into();
            }
        }
    }

    /// Returns `None` if the frame and the model do not overlap.
    pub fn solve(
        &mut self,
        pyramids: &Pyramids,
        predicted: &Pose,
        starts: Starts,
    ) -> Result<Option<Solution>> {
        // Each work-group of the search takes one start, and the first is the prediction.
        let search_pass = match starts {
            Starts::Given => Pass { groups: 1, ..self.search_pass },
            Starts::Many => self.search_pass,
        };
        self.launch_search(pyramids, &search_pass, predicted)?;
        let mut before = &search_pass;
        for (index, pass) in (0..).zip(&self.refine_passes) {
            self.launch_refine(pyramids, index, before, pass)?;
            before = pass;
        }
        self.history.read_into(&mut self.host_history)?;
        Ok(solution_of(&self.host_history))
    }

    fn launch_search(&self, pyramids: &Pyramids, pass: &Pass, predicted: &Pose) -> Result<()> {
        let Pyramids { maps, live, sensor, .. } = pyramids;
        let Self { turns, candidates, .. } = self;
        let plane = pyramids.plane_length() as i32;
        let predicted = DevicePose::from(predicted);
        self.search.run_groups(
            pass.groups,
            &[maps, &plane, live, &pass.level, sensor, &pass.step, &predicted, turns, candidates],
        )
    }

    fn launch_refine(&self, pyramids: &Pyramids, index: i32, before: &Pass, pass: &Pass) -> Result<()> {
        self.refine.run_groups(
            pass.groups,
            &[
                &pyramids.maps,
                &(pyramids.plane_length() as i32),
                &pyramids.live,
                &pass.level,
                &pyramids.sensor,
                &before.step,
                &pass.step,
                &index,
                &(before.groups as i32),
                &before.level.first,
                &self.candidates,
                &self.history,
                &self.partials,
            ],
        )
    }

    /// Returns the sums of one pass over the finest level at a given pose.
    #[cfg(test)]
    pub fn measure(&self, pyramids: &Pyramids, live_from_model: &Pose) -> Result<Sums> {
        let start = Estimate {
            live_from_model: live_from_model.into(),
            gain: 1.0,
            colour_trust: 1.0,
            ..Estimate::zeroed()
        };
        self.candidates.write(&[start])?;
        let [.., finest, closing] = &self.refine_passes[..] else { unreachable!() };
        self.launch_refine(pyramids, 0, closing, finest)?;
        self.launch_refine(pyramids, 1, finest, closing)?;
        Ok(self.history.read(2)?[1].sums)
    }
}

/// Returns the number of steps on a level, where 0 is the finest.
fn steps_on(level: usize) -> usize {
    match level {
        0 => FINEST_STEPS,
        1 => SECOND_STEPS,
        _ => COARSE_STEPS,
    }
}

fn solution_of(history: &[Estimate]) -> Option<Solution> {
    Some(Solution {
        live_from_model: history.last()?.live_from_model.to_pose()?,
        fine: last_sums_on(FINEST_LEVEL, history)?,
        coarse: last_sums_on(SEARCH_LEVEL, history)?,
    })
}

/// Returns the last sums on a level that found any inliers. A step that was skipped has none.
fn last_sums_on(level_first: i32, history: &[Estimate]) -> Option<Sums> {
    let last = history
        .iter()
        .rfind(|estimate| estimate.level_first == level_first && estimate.sums.inliers > 0.0)?;
    Some(last.sums)
}

/// Returns no turn for the prediction and none for standing still, then a ring of pans and tilts, and two rolls.
fn search_turns() -> Vec<[f32; 4]> {
    let turn = SEARCH_TURN_DEGREES.to_radians();
    let mut turns = vec![[0.0; 4]; 2];
    let ring = (0..6).map(|i| (i as f32 * TAU / 6.0).sin_cos());
    turns.extend(ring.map(|(tilt, pan)| [turn * tilt, turn * pan, 0.0, 0.0]));
    turns.extend([[0.0, 0.0, turn, 0.0], [0.0, 0.0, -turn, 0.0]]);
    turns
}

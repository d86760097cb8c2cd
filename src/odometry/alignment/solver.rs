//! The schedule of an alignment with `kernels/align.cl`: a search from several starts on the coarsest level, and then
//! Gauss-Newton steps from coarse to fine. The device goes on to the next level when one has settled, so the host
//! launches as many steps as the last alignment took, and more if those were too few.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::pyramid::{self, DeviceLevel, Level, MAX_LEVELS, Pyramids};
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
/// A launch that turns out to be idle costs a third of the wait for one that is missing.
const SPARE_LAUNCHES: usize = 1;
/// The starts of the search are turned by this much. One start converges from about half of it.
const SEARCH_TURN_DEGREES: f32 = 7.0;
/// This share of the diagonal's sum is added to the diagonal. It keeps a step finite where the view leaves motion open.
const DAMPING: f32 = 1e-4;
const SEARCH_DAMPING: f32 = 1e-3;
/// A level's remaining steps are skipped after one that moves the image by less than this.
const SETTLED_PIXELS: f32 = 0.02;
/// A coarser level needs to be less exact, since the next goes on from it.
const COARSE_SETTLED_PIXELS: f32 = 0.05;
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
    pass: i32,
    steps: i32,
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

/// Returns the macros that `kernels/pyramid.cl` and `kernels/align.cl` need.
pub fn defines(gpu: &Gpu) -> Vec<(&'static str, String)> {
    let mut defines = sums::defines();
    defines.push(("MAX_GROUPS", MAX_GROUPS.to_string()));
    defines.push(("MAX_LEVELS", MAX_LEVELS.to_string()));
    defines.push(("TILE_WIDTH", pyramid::tile_width(gpu).to_string()));
    defines
}

/// Where an alignment starts from.
#[derive(Clone, Copy, PartialEq)]
pub enum Starts {
    /// It starts from the prediction alone.
    Given,
    /// It also starts from the model's own pose, and from turns about that.
    Many,
    /// The prediction is where the last alignment ended, and only the mask has changed a little since. So the
    /// coarse levels are left out.
    Settled,
}

pub struct Solution {
    pub live_from_model: Pose,
    /// The last sums on the finest level.
    pub fine: Sums,
    /// The search's last sums, on the coarsest level, where noise adds least to the matrix.
    pub coarse: Sums,
}

/// The twin of `Pass` in `kernels/align.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Pass {
    level: DeviceLevel,
    step: Step,
    steps: i32,
    groups: i32,
}
device_struct!(Pass, "Pass");

impl Pass {
    fn over(level: &Level, steps: usize, shape: &WorkShape, colour_weight: f32) -> Self {
        // A pixel's width at one metre sets what a level can resolve.
        let pixel_m = 1.0 / level.camera.fx as f32;
        let settled =
            if level.first == FINEST_LEVEL as usize { SETTLED_PIXELS } else { COARSE_SETTLED_PIXELS };
        let step = Step { reach_m: pixel_m, colour_weight, damping: DAMPING, settled_m: settled * pixel_m };
        let batches = level.camera.pixels().div_ceil(shape.work_group_size * shape.lanes);
        let groups = batches.min(shape.work_groups).min(MAX_GROUPS);
        Self { level: level.into(), step, steps: steps as i32, groups: groups as i32 }
    }
}

/// The twin of `Passes` in `kernels/align.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Passes {
    of: [Pass; MAX_LEVELS],
    count: i32,
}
device_struct!(Passes, "Passes");

impl Passes {
    fn finest(&self) -> &Pass {
        &self.of[self.count as usize - 1]
    }
}

pub struct Solver {
    search_pass: Pass,
    refine_passes: Passes,
    /// The number of launches of `refine` that the last alignment needed.
    usual_launches: usize,
    /// Where the last alignment ended, but with the sums of its search.
    last_end: Option<Estimate>,
    /// The turn of each start of the search, as a rotation vector.
    turns: Buffer<[f32; 4]>,
    /// Where each start of the search ended.
    candidates: Buffer<Estimate>,
    /// The estimate that each launch of `refine` measured.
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
        let pass_over =
            |level: usize| Pass::over(&pyramids.levels[level], steps_on(level), &gpu.shape, colour_weight);
        let coarsest = pyramids.levels.len() - 1;

        let turns = search_turns();
        let mut search_pass = pass_over(coarsest);
        search_pass.step.damping = SEARCH_DAMPING;

        // The search has dealt with the coarsest level, so that is refined only if it is the finest too.
        let levels = 0..coarsest.max(1);
        let mut refine_passes = Passes { count: levels.len() as i32, ..Passes::zeroed() };
        for (pass, level) in refine_passes.of.iter_mut().zip(levels.clone().rev()) {
            *pass = pass_over(level);
        }
        // The last launch only takes the step that the one before it measured.
        let most_launches = levels.map(steps_on).sum::<usize>() + 1;

        Ok(Self {
            search_pass,
            usual_launches: most_launches,
            last_end: None,
            turns: Buffer::from_slice(gpu, &turns)?,
            candidates: Buffer::zeroed(gpu, turns.len())?,
            history: Buffer::zeroed(gpu, most_launches)?,
            host_history: vec![Estimate::zeroed(); most_launches],
            partials: Buffer::zeroed(gpu, 2 * MAX_GROUPS)?,
            refine_passes,
            search: program.kernel("search")?,
            refine: program.kernel("refine")?,
        })
    }

    /// Takes on the cameras that the levels have now.
    pub fn refocus(&mut self, pyramids: &Pyramids) {
        let Passes { of, count } = &mut self.refine_passes;
        for pass in of[..*count as usize].iter_mut().chain([&mut self.search_pass]) {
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
        if let (Starts::Settled, Some(last_end)) = (starts, self.last_end.take()) {
            let pass = self.refine_passes.count - 1;
            self.candidates.write(&[Estimate { live_from_model: predicted.into(), pass, ..last_end }])?;
            let launches = self.refine_from(pyramids, 1, FINEST_STEPS + 1)?;
            return Ok(solution_of(&self.host_history[..launches]));
        }
        // Each work-group of the search takes one start, and the first is the prediction.
        let starts = if starts == Starts::Many { self.turns.len() } else { 1 };
        self.launch_search(pyramids, starts, predicted)?;
        self.usual_launches = self.refine_from(pyramids, starts, self.usual_launches + SPARE_LAUNCHES)?;
        let history = &self.host_history[..self.usual_launches];
        self.last_end = history.last().map(|&end| Estimate { sums: history[0].sums, ..end });
        Ok(solution_of(history))
    }

    /// Takes the best of so many `starts` through the passes that it has left, which are `expected` to take so many
    /// launches. Returns how many they took, which is the length of their history.
    fn refine_from(&mut self, pyramids: &Pyramids, starts: usize, expected: usize) -> Result<usize> {
        let most = self.history.len();
        let mut launched = 0;
        for wanted in [most.min(expected), most] {
            for index in launched..wanted {
                self.launch_refine(pyramids, index, starts)?;
            }
            launched = wanted;
            let history = &mut self.host_history[..launched];
            self.history.read_into(history)?;
            if let Some(last) = history.iter().position(|estimate| estimate.pass == self.refine_passes.count)
            {
                return Ok(last + 1);
            }
        }
        Ok(0)
    }

    fn launch_search(&self, pyramids: &Pyramids, starts: usize, predicted: &Pose) -> Result<()> {
        let Pyramids { maps, live, sensor, .. } = pyramids;
        let Self { search_pass, turns, candidates, .. } = self;
        let plane = pyramids.plane_length() as i32;
        let predicted = DevicePose::from(predicted);
        self.search.run_wide_groups(
            starts,
            &[maps, &plane, live, search_pass, sensor, &predicted, turns, candidates],
        )
    }

    fn launch_refine(&self, pyramids: &Pyramids, index: usize, starts: usize) -> Result<()> {
        let Pyramids { maps, live, sensor, .. } = pyramids;
        let Self { refine_passes: passes, candidates, history, partials, .. } = self;
        let [plane, index, starts] = [pyramids.plane_length(), index, starts].map(|count| count as i32);
        self.refine.run_groups(
            passes.finest().groups as usize,
            &[maps, &plane, live, passes, sensor, &index, &starts, candidates, history, partials],
        )
    }

    /// Returns the sums of one pass over the finest level at a given pose.
    #[cfg(test)]
    pub fn measure(&self, pyramids: &Pyramids, live_from_model: &Pose) -> Result<Sums> {
        let start = Estimate {
            live_from_model: live_from_model.into(),
            gain: 1.0,
            colour_trust: 1.0,
            pass: self.refine_passes.count - 1,
            ..Estimate::zeroed()
        };
        self.candidates.write(&[start])?;
        self.launch_refine(pyramids, 0, 1)?;
        self.launch_refine(pyramids, 1, 1)?;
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

/// Returns the last sums on a level that found any inliers.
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

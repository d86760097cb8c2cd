//! The engine. [`Scanner`] owns the odometry, the model and the map, and carries values between them.
//!
//! `Scanner::scan` is the whole method for one frame. The window and the command line both drive it.

mod budget;
mod correction;
pub mod exporting;
mod finishing;
mod frames_table;
pub mod joining;
pub mod keepsake;
mod lateness;
pub mod planning;
pub mod results;
mod saving;
pub mod self_check;
#[cfg(test)]
mod tests;
pub mod timing;

use std::sync::Arc;

use nalgebra::Vector3;

use crate::config::Key;
use crate::finish::Recipe;
use crate::geometry::{Intrinsics, Mask, Pose};
use crate::gpu::{Gpu, choose_device};
use crate::map::features::Options;
use crate::map::{FeatureView, Map, Replay};
use crate::model::evidence::{Cell, Overlay};
use crate::model::volume::{LiveSurface, View};
use crate::model::{Model, Turn};
use crate::odometry::{Effort, Odometry};
use crate::store::{Store, Usage};
use crate::{Config, Frame, Grade, Result, Schedule, StampedPose, Surface};
use correction::Correction;
use lateness::Lateness;
use timing::Stopwatch;

/// Tracks frames and fuses them into a model on one OpenCL device.
///
/// If the camera is lost and carries on somewhere unseen, the scan has several fragments until they overlap.
/// The results here are those of the largest.
pub struct Scanner {
    odometry: Odometry,
    model: Model,
    map: Map,
    recipe: Recipe,
    /// The correction that a live scan is part of the way through.
    correction: Option<Correction>,
    /// How many corrections have replaced the model.
    corrections: usize,
    /// How many frames the scan has been given, those before it was saved included.
    frames: usize,
    schedule: Schedule,
    lateness: Lateness,
    config: Config,
    gpu: Gpu,
    store: Store,
    stopwatch: Stopwatch,
    /// Why some photographs could not be kept at full size.
    photographs_warning: Option<String>,
}

/// Scanning.
impl Scanner {
    /// Opens the device that `config` names, or the best one, with an empty model.
    pub fn new(config: &Config) -> Result<Self> {
        Self::on(open_device(config)?, config)
    }

    pub(crate) fn on(gpu: Gpu, config: &Config) -> Result<Self> {
        let store = Store::new(config.settings.mapping.memory_mb);
        let model = Model::new(&gpu, &config.settings, &store, None)?;
        let map = Map::new(&gpu, &config.settings, &store)?;
        Ok(Self::of_parts(gpu, config, store, model, map))
    }

    fn of_parts(gpu: Gpu, config: &Config, store: Store, model: Model, map: Map) -> Self {
        Self {
            odometry: Odometry::new(&gpu, &config.settings),
            model,
            map,
            recipe: Recipe::default(),
            correction: None,
            corrections: 0,
            frames: 0,
            schedule: Schedule::default(),
            lateness: Lateness::default(),
            config: config.clone(),
            stopwatch: Stopwatch::new(&gpu),
            gpu,
            store,
            photographs_warning: None,
        }
    }

    /// Finds the frame's pose and, if that is good, fuses it. Losing track is a [`Grade`], not an error.
    pub fn process(&mut self, frame: &Frame) -> Result<Grade> {
        let frame = &frame.confident(self.config.settings.source.min_confidence);
        self.odometry.adapt_to(frame, &mut self.model)?;
        if self.schedule == Schedule::Live {
            self.model.leave_room_for_successor();
        }
        self.lateness.begin_frame(frame.stamp_s);
        self.stopwatch.start();
        let grade = self.scan(frame);
        self.lateness.end_frame(self.stopwatch.stop());
        self.frames += 1;
        grade
    }

    fn scan(&mut self, frame: &Frame) -> Result<Grade> {
        let prior = self.odometry.prior(frame);
        let limits = self.model.limits(frame, &prior);
        let mut view = self.odometry.prepare(frame, self.frames, &prior, limits)?;
        self.stopwatch.lap("prepare")?;

        let mut placed =
            self.odometry.place(&mut view, &prior, &mut self.model, &mut self.map, self.schedule)?;
        self.stopwatch.lap("track")?;

        if placed.starts_fragment() {
            self.leave_fragment();
        }
        if placed.is_fit_to_fuse() {
            self.model.fuse(&view, &placed)?;
            self.stopwatch.lap("integrate")?;
        }
        self.map.remember(&view, &placed)?;
        if !placed.is_only_tracked
            && let Some(new_from_old) = self.correct()?
        {
            placed.world_from_camera = new_from_old * placed.world_from_camera;
        }
        self.stopwatch.lap("map")?;

        self.odometry.look_at(&mut self.model, &placed)?;
        self.model.page_ahead(&view, &placed)?;
        self.stopwatch.lap("raycast")?;

        // This is launched while the device raycasts, and goes on beside the next frame.
        if placed.is_fit_to_fuse() {
            self.gpu.flush()?;
            self.model.observe(&view, &placed)?;
            if self.stopwatch.stages().is_some() {
                self.model.finish_observing()?;
            }
            self.stopwatch.lap("evidence")?;
        }
        self.gpu.finish()?;
        Ok(placed.grade)
    }

    /// Waits for loops that are still being looked for, refines the whole scan unless `refine.enabled` is off, and
    /// fuses the model again if that has moved it.
    /// Call it before reading the results. Scanning can go on afterwards.
    pub fn finish(&mut self) -> Result<()> {
        self.advance_correction(Turn::Whole)?;
        let mut replay = None;
        if self.config.settings.refine.enabled {
            let ignores_moving = self.config.settings.ignores_moving();
            replay = self.map.take_refinement(self.model.object().as_ref(), ignores_moving)?;
        }
        if replay.is_none() {
            replay = self.map.take_last_correction(self.voxel_m())?;
        }
        if let Some(replay) = replay {
            self.rebuild(replay)?;
        }
        self.odometry.look_afresh(&mut self.model)
    }

    /// A scanner starts with [`Schedule::Repeatable`]. For frames that come from a camera, which does not wait,
    /// set [`Schedule::Live`]; [`Source::schedule`](crate::Source::schedule) says which a source needs.
    pub fn set_schedule(&mut self, schedule: Schedule) {
        self.schedule = schedule;
    }

    pub(crate) fn set_effort(&mut self, effort: Effort) {
        self.odometry.set_effort(effort);
    }

    /// Takes on those of the settings that can change during a scan.
    pub(crate) fn adjust(&mut self, config: &Config) -> Result<()> {
        let keys = Key::all();
        self.config.copy(config, keys.iter().filter(|key| key.is_live()).map(|key| key.name.as_str()))?;
        self.odometry.set_settings(&self.config.settings);
        self.model.set_settings(&self.config.settings);
        Ok(())
    }

    /// The same scanner with nothing scanned. Its kernels stay warm, which a benchmark needs.
    pub(crate) fn emptied(mut self) -> Result<Self> {
        let empty = Self::on(self.gpu, &self.config)?;
        self.odometry.resume(None, 0);
        Ok(Self { odometry: self.odometry, schedule: self.schedule, ..empty })
    }
}

/// Replacing the model when a loop has closed or two fragments have joined.
impl Scanner {
    /// Hears the map's news, and works on the correction that it calls for. If that is completed now, returns the
    /// new world from the old.
    fn correct(&mut self) -> Result<Option<Pose>> {
        self.map.listen(self.schedule, self.frames)?;
        if self.correction.is_none()
            && let Some(replay) = self.map.take_correction(self.voxel_m())
        {
            self.correction = Some(Correction::begin(replay, &mut self.model, &self.config, self.schedule)?);
        }
        self.advance_correction(match self.schedule {
            Schedule::Repeatable => Turn::Whole,
            Schedule::Live if self.lateness.is_late() => Turn::Least,
            Schedule::Live => Turn::Slice,
        })
    }

    /// A failure drops the correction, and leaves the old model and the old poses.
    fn advance_correction(&mut self, turn: Turn) -> Result<Option<Pose>> {
        let Some(mut correction) = self.correction.take() else { return Ok(None) };
        if !correction.advance(&self.map, &mut self.model, turn)? {
            self.correction = Some(correction);
            return Ok(None);
        }
        let new_from_old = correction.complete(&mut self.map, &mut self.model);
        self.odometry.shift(&new_from_old);
        self.corrections += 1;
        Ok(Some(new_from_old))
    }

    /// The model is about to be emptied, so a correction that is under way only moves the path.
    fn leave_fragment(&mut self) {
        if let Some(correction) = self.correction.take() {
            correction.move_path_only(&mut self.map);
        }
    }

    /// Makes a whole correction at once.
    fn rebuild(&mut self, replay: Replay) -> Result<()> {
        self.correction =
            Some(Correction::begin(replay, &mut self.model, &self.config, Schedule::Repeatable)?);
        self.advance_correction(Turn::Whole)?;
        Ok(())
    }

    /// Fuses the current fragment's kept frames again, with the settings as they are now.
    fn rebuild_in_place(&mut self) -> Result<()> {
        let fragment = self.map.atlas().current_fragment();
        match fragment.and_then(|fragment| self.map.replay(fragment)) {
            Some(replay) => self.rebuild(replay),
            None => Ok(()),
        }
    }

    /// Builds the model again from the kept frames, with another voxel.
    pub(crate) fn fuse_again(&mut self, voxel_m: f32) -> Result<()> {
        self.advance_correction(Turn::Whole)?;
        let before = self.config.clone();
        self.config.set([format!("volume.voxel_m={voxel_m:?}")])?;
        if let Err(error) = self.rebuild_in_place() {
            self.config = before;
            return Err(error);
        }
        self.odometry.look_afresh(&mut self.model)
    }
}

/// Reading the results.
impl Scanner {
    /// The pose of the last frame, or `None` if that was not tracked.
    ///
    /// It is in the world of the fragment that the camera is in, which is the trajectory's unless the scan has come
    /// apart. Closing a loop can move it by a step.
    pub fn pose(&self) -> Option<StampedPose> {
        self.odometry.tracked_pose()
    }

    /// The pose of every tracked frame so far. Closing a loop changes earlier ones.
    pub fn trajectory(&self) -> Vec<StampedPose> {
        self.largest_fragment().map_or(Vec::new(), |fragment| self.map.atlas().trajectory(fragment))
    }

    /// The given poses of the current fragment, carried into its world.
    pub(crate) fn given_path(&self) -> Vec<Pose> {
        self.map.given_path()
    }

    /// The model as a mesh with shared vertices.
    pub fn mesh(&mut self) -> Result<Surface> {
        self.with_model_of(self.largest_fragment(), Model::mesh)
    }

    /// The model as oriented points, about one for each voxel of surface.
    pub fn cloud(&mut self) -> Result<Surface> {
        self.with_model_of(self.largest_fragment(), Model::cloud)
    }

    fn largest_fragment(&self) -> Option<usize> {
        self.map.atlas().fragments().first().copied()
    }

    /// Gives `read` the model of a fragment, which is fused again if the camera is not in it.
    fn with_model_of<T>(
        &mut self,
        fragment: Option<usize>,
        read: impl FnOnce(&mut Model) -> Result<T>,
    ) -> Result<T> {
        if fragment != self.map.atlas().current_fragment()
            && let Some(replay) = fragment.and_then(|fragment| self.map.replay(fragment))
        {
            let mut other = Correction::begin(replay, &mut self.model, &self.config, Schedule::Repeatable)?;
            other.advance(&self.map, &mut self.model, Turn::Whole)?;
            return read(other.model());
        }
        read(&mut self.model)
    }

    /// Says how many frames were uncertain, if more than a stray few were.
    pub(crate) fn uncertainty_warning(&self) -> Option<String> {
        let uncertain = self.map.journal().uncertain();
        let tracked = self.map.atlas().path.len();
        if 100 * uncertain <= tracked {
            return None;
        }
        Some(format!(
            "{uncertain} of {tracked} tracked frames are uncertain: their view was too plain to fix the motion \
                 in every direction, so the model may be stretched or bent there. Keep corners or patterned \
                 things in view, or give poses with --poses"
        ))
    }

    /// What the user should know about the scan as it stands.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = self.model.warnings();
        warnings.extend(self.odometry.warnings());
        warnings.extend(self.map.warning());
        warnings.extend(self.store.trouble());
        warnings.extend(self.photographs_warning.clone());
        warnings
    }
}

/// What the rest of the program may look at. None of it changes the scan.
impl Scanner {
    pub(crate) fn odometry(&self) -> &Odometry {
        &self.odometry
    }

    pub(crate) fn model(&self) -> &Model {
        &self.model
    }

    #[cfg(test)]
    pub(crate) fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    pub(crate) fn map(&self) -> &Map {
        &self.map
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn voxel_m(&self) -> f32 {
        self.config.settings.volume.voxel_m
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub(crate) fn frames(&self) -> usize {
        self.frames
    }

    pub(crate) fn corrections(&self) -> usize {
        self.corrections
    }

    pub(crate) fn is_correcting(&self) -> bool {
        self.correction.is_some()
    }

    pub(crate) fn stored(&self) -> Usage {
        self.store.usage()
    }

    pub(crate) fn stopwatch(&self) -> &Stopwatch {
        &self.stopwatch
    }

    /// Starts or stops timing each stage, and forgets the stages' times so far.
    pub(crate) fn time_stages(&mut self, is_wanted: bool) {
        self.stopwatch.time_stages(is_wanted);
    }

    /// Waits until the mapping thread is idle.
    pub(crate) fn wait_for_map(&mut self) -> Result<()> {
        self.map.listen_to_the_end()
    }

    /// Frees the device's memory for another scan. This one takes it back as it needs it.
    pub(crate) fn page_out(&mut self) -> Result<()> {
        self.model.page_out()
    }

    pub(crate) fn render(&mut self, camera: &Intrinsics, pose: &Pose, overlay: Overlay) -> Result<View> {
        self.model.render(camera, pose, overlay)
    }

    /// Extracts up to `most` of the blocks that `surface` lacks or has outdated. Returns whether any are left.
    pub(crate) fn update_surface(
        &mut self,
        surface: &mut LiveSurface,
        overlay: Overlay,
        most: usize,
    ) -> Result<bool> {
        self.model.update_surface(surface, overlay, most)
    }

    /// The evidence at a point, if any ray has crossed its cell.
    pub(crate) fn cell_at(&mut self, point: Vector3<f32>) -> Result<Option<Cell>> {
        let (mut cells, _) = self.model.cells_at(std::iter::once(point))?;
        Ok(cells.pop().filter(|cell| cell.rays > 0))
    }

    /// The features of a frame that was scanned at `pose`, but for its `moving` part.
    pub(crate) fn feature_view(
        &mut self,
        frame: &Frame,
        moving: Option<Arc<Mask>>,
        pose: &Pose,
        options: &Options,
    ) -> Result<Option<FeatureView>> {
        let Some(observation) = self.odometry.observation_of(frame, moving)? else { return Ok(None) };
        Ok(Some(self.map.feature_view(&observation, pose, options)?))
    }
}

fn open_device(config: &Config) -> Result<Gpu> {
    Gpu::open(choose_device(&config.settings.device.name)?)
}

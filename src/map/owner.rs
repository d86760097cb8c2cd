//! The map as the rest of the program sees it: what to keep, and when a solution of the graph is worth a new model.

use nalgebra::{Point3, Vector3};

use super::appearance::Appearance;
use super::atlas::{Atlas, Correction, KeptFrame, Keyframe, Step, change_of_view};
use super::backend::{Backend, Wait};
use super::culling::{known_view, thin_kept};
use super::features::Options;
use super::graph::{Graph, Solved};
use super::gravity::Gravity;
use super::inspect::{FeatureView, Inspector, Outline};
use super::joining::{Joiner, PickedJoin};
use super::journal::{Journal, Leg};
use super::linking::{Arrival, Attachment};
use super::places::Places;
use super::recognise::Recogniser;
use super::refine::{Circumstances, refined};
use super::relocalise::candidates;
use super::replay::Replay;
use super::sighting::Sighter;
use super::state::{Links, MapState, SavedMap};
use crate::config::{Settings, UsePoses};
use crate::geometry::estimate::Measurement;
use crate::geometry::{ObjectBox, Pose, SensorKind};
use crate::gpu::Gpu;
use crate::odometry::{Candidates, Continuity, Observation, Placed, Reach, Recall, Search, View};
use crate::packed::Packer;
use crate::schedule::Schedule;
use crate::store::Store;
use crate::threads::locked;
use crate::{Error, Result};

/// A frame becomes a keyframe after the view has changed by this many radians.
const KEYFRAME_CHANGE: f64 = 0.2;
/// Where only some frames have colour, one without becomes a keyframe only after this much.
const COLOURLESS_KEYFRAME_CHANGE: f64 = 0.5;
/// A frame is kept after the view has changed by this many radians.
const KEPT_CHANGE: f64 = 0.03;
/// A repeatable scan takes a keyframe's outcome this many frames later, by when it is ready even on a fast GPU.
const REPLY_FRAMES: usize = 48;
/// With this much drift at a link, in voxels, the model is fused again at once.
const URGENT_DRIFT: f64 = 10.0;
/// With this much, it is fused again once the path has grown by a quarter, which keeps the total cost linear.
const NOTICEABLE_DRIFT: f64 = 3.0;
/// With this much, it is fused again at the end.
const FINAL_DRIFT: f64 = 1.5;
/// Drift is counted in voxels of at least this size, since poses are not known much better.
const MIN_DRIFT_UNIT_M: f64 = 0.01;

pub struct Map {
    state: MapState,
    backend: Backend,
    packer: Packer,
    /// For the scanner thread's own questions. The back end has another.
    recogniser: Recogniser,
    inspector: Inspector,
    sighter: Sighter,
    leg: Leg,
    /// The kind of camera that took the last frame.
    kind: SensorKind,
    /// The poses are given, and nothing may move them.
    is_fixed: bool,
    /// An object may be turned over, so gravity says nothing of it.
    is_object: bool,
    /// Frames have been kept since a refinement was last tried, or since the scan was opened.
    has_new_frames: bool,
    /// Tracking was broken, so the next frame that is fused must be a keyframe.
    is_broken: bool,
    /// The path moves with an older keyframe than the one that it was last tracked from without a break.
    has_gone_back: bool,
    /// The state's solution has not been considered for a correction yet.
    has_new_solution: bool,
    first_failure: Option<String>,
}

impl Map {
    pub fn new(gpu: &Gpu, settings: &Settings, store: &Store) -> Result<Self> {
        Self::start(gpu, settings, store, MapState::default(), Graph::default(), Places::default())
    }

    /// `damaged` words the error for a keyframe that cannot be read.
    pub fn resume(
        gpu: &Gpu,
        settings: &Settings,
        store: &Store,
        saved: SavedMap,
        damaged: impl Fn(&str) -> Error,
    ) -> Result<Self> {
        let mut places = Places::default();
        for blob in saved.appearances {
            let Some(appearance) = Appearance::from_bytes(&blob.bytes()?) else {
                return Err(damaged("a keyframe cannot be read"));
            };
            places.add(&appearance, blob);
        }
        Self::start(gpu, settings, store, saved.state, saved.graph, places)
    }

    fn start(
        gpu: &Gpu,
        settings: &Settings,
        store: &Store,
        state: MapState,
        graph: Graph,
        places: Places,
    ) -> Result<Self> {
        Ok(Self {
            has_new_solution: state.solution.is_some(),
            first_failure: None,
            state,
            backend: Backend::start(gpu, settings, store, graph, places)?,
            packer: Packer::start(store)?,
            recogniser: Recogniser::new(gpu.clone(), settings),
            inspector: Inspector::default(),
            sighter: Sighter::default(),
            leg: Leg::BROKEN,
            kind: SensorKind::default(),
            is_fixed: settings.source.use_poses == UsePoses::Fixed,
            is_object: settings.object.enabled,
            has_new_frames: false,
            is_broken: false,
            has_gone_back: false,
        })
    }

    /// Whether [`Self::saved`] would have nothing to wait for.
    pub fn is_idle(&self) -> bool {
        self.backend.has_caught_up()
    }

    /// Waits for the back end, and copies all that is needed to resume.
    pub fn saved(&mut self) -> SavedMap {
        self.backend.catch_up();
        let graph = locked(self.backend.graph()).clone();
        let mut state = self.state.clone();
        for outcome in self.backend.early_outcomes() {
            state.take_in(outcome.clone());
        }
        // A keyframe that failed half way has links that no outcome tells of.
        state.links.all = graph.links.iter().map(|edge| edge.ends).collect();
        SavedMap { state, graph, appearances: locked(self.backend.places()).stored().to_vec() }
    }

    pub fn atlas(&self) -> &Atlas {
        &self.state.atlas
    }

    /// Keeps the sharpest photographs at full size. Returns a warning if some could not be read.
    pub fn keep_photographs(&mut self, store: &Store) -> Result<Option<String>> {
        self.state.atlas.keep_photographs(store)
    }

    pub fn journal(&self) -> &Journal {
        &self.state.journal
    }

    /// The given poses of the current fragment's frames, in its world: the first lies on that frame's own pose.
    pub fn given_path(&self) -> Vec<Pose> {
        let MapState { atlas, journal, .. } = &self.state;
        let mut path = Vec::new();
        let mut world_from_given = None;
        for entry in &journal.entries {
            if let (Some(step), Some(given)) = (entry.step.map(|step| &atlas.path[step]), entry.given)
                && Some(atlas.fragment_of(step)) == atlas.current_fragment()
            {
                path.push(*world_from_given.get_or_insert_with(|| step.pose * given.inverse()) * given);
            }
        }
        path
    }

    pub fn links(&self) -> &Links {
        &self.state.links
    }

    /// Adds what was placed to the path. If the view was fused, it may be kept, and may become a keyframe.
    pub fn remember(&mut self, view: &View, placed: &Placed) -> Result<()> {
        if placed.starts_fragment() {
            self.start_fragment(view, placed.world_from_camera)?;
        } else {
            self.extend_path(placed);
        }
        self.kind = view.frame.sensor;
        self.state.journal.add(view, placed, self.state.atlas.path.len());
        if placed.is_fit_to_fuse() {
            self.sighter.offer(view, &self.state.atlas);
            if !placed.starts_fragment() {
                self.keep_if_new(view)?;
            }
        }
        Ok(())
    }

    fn start_fragment(&mut self, view: &View, pose: Pose) -> Result<()> {
        let observation = view.observation()?;
        let frame = self.packer.pack(&view.frame, view.sensor, view.later_from_now, view.moving.clone())?;
        let atlas = &mut self.state.atlas;
        atlas.kept.push(KeptFrame { step: atlas.path.len(), repeats: 1, frame });
        atlas.path.push(Step { stamp_s: view.frame.stamp_s, pose, keyframe: atlas.keyframes.len() });
        self.state.keeping.unkept = 0;
        self.add_keyframe(observation, None, view.number)
    }

    /// New steps move with the last step's keyframe or, after a break, with the keyframe nearest to them.
    fn extend_path(&mut self, placed: &Placed) {
        let atlas = &mut self.state.atlas;
        let Some(last) = atlas.path.last() else { return };
        let mut keyframe = last.keyframe;
        if placed.continuity == Continuity::Recovers {
            let fragment = atlas.fragment_of(last);
            keyframe = atlas.nearest_keyframe(fragment, &placed.world_from_camera).unwrap_or(keyframe);
            self.is_broken = true;
            self.leg = Leg::BROKEN;
        }
        self.leg.extend(placed);
        for pose in &placed.confirmed {
            atlas.path.push(Step { stamp_s: pose.stamp_s, pose: pose.world_from_camera, keyframe });
        }
    }

    /// The view is that of the path's last step.
    fn keep_if_new(&mut self, view: &View) -> Result<()> {
        let MapState { atlas, keeping, .. } = &mut self.state;
        let (Some(&step), Some(last_kept)) = (atlas.path.last(), atlas.kept.last()) else { return Ok(()) };
        let keyframe = &atlas.keyframes[step.keyframe];
        let change_since = |pose: &Pose| change_of_view(&pose.inv_mul(&step.pose), keyframe.depth_m);
        let lacks_colour = view.frame.colour.is_none() && view.frame.calibration.colour.is_some();
        let least_change = if lacks_colour { COLOURLESS_KEYFRAME_CHANGE } else { KEYFRAME_CHANGE };
        let wants_keyframe = self.is_broken || change_since(&keyframe.pose) > least_change;
        let known = if wants_keyframe { known_view(atlas, KEYFRAME_CHANGE) } else { None };
        let is_keyframe = wants_keyframe && known.is_none() && self.backend.has_room();
        let has_moved = is_keyframe || change_since(&atlas.path[last_kept.step].pose) > KEPT_CHANGE;
        if let Some(repeats) = keeping.count(has_moved) {
            let frame =
                self.packer.pack(&view.frame, view.sensor, view.later_from_now, view.moving.clone())?;
            atlas.kept.push(KeptFrame { step: atlas.path.len() - 1, repeats, frame });
            self.has_new_frames = true;
            if !is_keyframe {
                thin_kept(atlas, step.keyframe);
            }
        }
        if is_keyframe {
            return self.add_keyframe(view.observation()?, Some(step.keyframe), view.number);
        }
        if let Some(known) = known {
            self.go_back_to(known);
        }
        Ok(())
    }

    /// From its last step on, the path moves with an old `keyframe`.
    fn go_back_to(&mut self, keyframe: usize) {
        if let Some(step) = self.state.atlas.path.last_mut() {
            step.keyframe = keyframe;
        }
        self.is_broken = false;
        self.has_gone_back = true;
        self.leg = Leg::BROKEN;
    }

    /// Makes a keyframe of the last step, which is also the last kept frame and the scan's frame `number`.
    fn add_keyframe(&mut self, observation: Observation, parent: Option<usize>, number: usize) -> Result<()> {
        let Atlas { keyframes, path, kept } = &mut self.state.atlas;
        let Some(step) = path.last_mut() else { return Ok(()) };
        let own = keyframes.len();
        let attachment = match parent {
            Some(parent) => {
                let motion = keyframes[parent].pose.inv_mul(&step.pose);
                Attachment::Tracked(Box::new(Arrival {
                    parent,
                    motion,
                    slide: self.leg.slide,
                    given: self.leg.given,
                }))
            }
            None => Attachment::StartsFragment(step.pose),
        };
        // Fixed poses keep their own world, whichever way is up in it.
        let is_level = |down: Vector3<f64>| !self.is_fixed || (step.pose.rotation * down).y > 0.999;
        let is_upright = observation.frame.down.is_some_and(is_level);
        let gravity = Gravity::of(&observation.frame, own).filter(|_| !self.is_fixed && !self.is_object);
        keyframes.push(Keyframe {
            fragment: parent.map_or(own, |parent| keyframes[parent].fragment),
            pose: step.pose,
            parent,
            follows: parent.is_some() && !self.is_broken && !self.has_gone_back,
            is_upright,
            kept: kept.len() - 1,
            depth_m: observation.thumbnail.usual_depth_m(),
        });
        step.keyframe = own;
        self.is_broken = false;
        self.has_gone_back = false;
        self.leg = Leg::at_keyframe();
        self.backend.add(observation, attachment, gravity, number + REPLY_FRAMES)
    }

    /// Takes in what the back end has found by the scan's frame `number`.
    pub fn listen(&mut self, schedule: Schedule, number: usize) -> Result<()> {
        match schedule {
            Schedule::Repeatable => self.take_outcomes(Wait::ForThoseDueBy(number)),
            Schedule::Live => self.take_outcomes(Wait::ForNone),
        }
    }

    /// Waits until the back end is idle, and takes in all that it has found.
    pub fn listen_to_the_end(&mut self) -> Result<()> {
        self.take_outcomes(Wait::ForThoseDueBy(usize::MAX))
    }

    fn take_outcomes(&mut self, wait: Wait) -> Result<()> {
        while let Some(outcome) = self.backend.outcome(wait)? {
            self.has_new_solution |= outcome.solution.is_some();
            if self.first_failure.is_none() {
                self.first_failure.clone_from(&outcome.failure);
            }
            self.state.take_in(outcome);
        }
        Ok(())
    }

    /// The correction to make now, if the newest solution is worth the cost of one.
    pub fn take_correction(&mut self, voxel_m: f32) -> Option<Replay> {
        if !std::mem::take(&mut self.has_new_solution) {
            return None;
        }
        let MapState { atlas, solution, corrected_at, .. } = &self.state;
        let has_grown = 4 * atlas.path.len() >= 5 * corrected_at;
        let least = if has_grown { NOTICEABLE_DRIFT } else { URGENT_DRIFT };
        let replay = self.correction_past(least, solution.as_ref()?, voxel_m)?;
        self.state.solution = None;
        Some(replay)
    }

    /// Waits for the back end, and returns the correction that all its links call for, if that matters.
    pub fn take_last_correction(&mut self, voxel_m: f32) -> Result<Option<Replay>> {
        self.listen_to_the_end()?;
        self.state.solution = None;
        let graph = locked(self.backend.graph());
        let solution = graph.bundle_adjusted();
        let atlas = &self.state.atlas;
        // Gravity and given steps can straighten a path that has no link at all.
        let has_priors = !graph.given.is_empty() || !graph.gravity.is_empty();
        let moved_m = |own: usize| drift_m(atlas, &solution, [atlas.keyframes[own].fragment, own]);
        if has_priors
            && (0..solution.len()).any(|own| moved_m(own) > NOTICEABLE_DRIFT * drift_unit_m(voxel_m))
        {
            return Ok(Some(Replay::new(atlas.correction(&solution), atlas.path.len() - 1)));
        }
        Ok(self.correction_past(FINAL_DRIFT, &solution, voxel_m))
    }

    /// Refines the whole map, if frames were kept since that was last tried. Returns the replay of the result, if
    /// that fits the images better or masks more of what moved.
    pub fn take_refinement(
        &mut self,
        object: Option<&ObjectBox>,
        ignores_moving: bool,
    ) -> Result<Option<Replay>> {
        self.listen_to_the_end()?;
        let has_new_frames = std::mem::take(&mut self.has_new_frames);
        if !has_new_frames || self.is_fixed || self.state.atlas.keyframes.len() < 2 {
            return Ok(None);
        }
        let graph = locked(self.backend.graph()).clone();
        let mut atlas = self.state.atlas.clone();
        atlas.apply(&atlas.correction(&graph.bundle_adjusted()));
        let mut landmarks = Vec::new();
        for keyframe in 0..atlas.keyframes.len() {
            landmarks.push(locked(self.backend.places()).appearance(keyframe)?.landmarks.clone());
        }
        let circumstances = Circumstances { object, kind: self.kind, ignores_moving };
        let Some(refined) = refined(&atlas, &graph, &landmarks, &circumstances)? else { return Ok(None) };
        self.state.solution = None;
        Ok(Some(Replay::of_refined(refined)))
    }

    /// Joins the fragments that are `picked`, and all that overlap, and moves the path to suit. No model is changed.
    pub fn join_fragments(&mut self, picked: Option<&PickedJoin>) -> Result<()> {
        let mut graph = locked(self.backend.graph());
        let places = locked(self.backend.places());
        let mut joiner = Joiner { graph: &mut graph, places: &places, recogniser: &mut self.recogniser };
        let MapState { atlas, links, corrected_at, .. } = &mut self.state;
        if let Some(picked) = picked {
            joiner.join_picked(picked, &atlas.keyframes)?;
        }
        joiner.join_overlapping()?;
        atlas.apply(&atlas.correction(&graph.bundle_adjusted()));
        links.all = graph.links.iter().map(|edge| edge.ends).collect();
        *corrected_at = atlas.path.len();
        self.has_new_frames = true;
        Ok(())
    }

    /// The correction to `solution`, if the drift at any link is over `least_voxels`.
    fn correction_past(&self, least_voxels: f64, solution: &[Solved], voxel_m: f32) -> Option<Replay> {
        let MapState { atlas, links, .. } = &self.state;
        let solved = links.all.iter().filter(|ends| ends[1] < solution.len());
        let worst_m = solved.map(|&ends| drift_m(atlas, solution, ends)).fold(0.0, f64::max);
        if worst_m / drift_unit_m(voxel_m) <= least_voxels {
            return None;
        }
        Some(Replay::new(atlas.correction(solution), atlas.path.len().checked_sub(1)?))
    }

    /// A fragment's kept frames with the poses that they have now.
    pub fn replay(&self, fragment: usize) -> Option<Replay> {
        let atlas = &self.state.atlas;
        let step = atlas.path.iter().position(|step| atlas.fragment_of(step) == fragment)?;
        Some(Replay::new(Correction::default(), step))
    }

    /// Moves the path as the replay did. Returns the new world from the old at the path's end.
    pub fn apply(&mut self, replay: Replay) -> Pose {
        let MapState { atlas, corrected_at, .. } = &mut self.state;
        let last_pose = |atlas: &Atlas| atlas.path.last().map_or(Pose::identity(), |step| step.pose);
        let before = last_pose(atlas);
        match replay.refined {
            Some(refined) => {
                locked(self.backend.graph())
                    .settle_at(refined.keyframes.iter().map(|keyframe| keyframe.pose).collect());
                *atlas = refined;
            }
            None => atlas.apply(&replay.correction),
        }
        *corrected_at = atlas.path.len();
        last_pose(atlas) * before.inverse()
    }

    pub fn warning(&self) -> Option<String> {
        let cause = self.first_failure.as_ref()?;
        Some(format!(
            "not every keyframe could be compared with the others, so a loop may have been missed: {cause}"
        ))
    }

    pub fn outline(&self) -> Outline {
        Outline::new(&self.state.atlas, &self.state.links.loops)
    }

    /// Finds the features of an observation at `pose`, and those of the nearest keyframe, with the same `options`.
    pub fn feature_view(
        &mut self,
        observation: &Observation,
        pose: &Pose,
        options: &Options,
    ) -> Result<FeatureView> {
        let Self { state, backend, recogniser, inspector, .. } = self;
        inspector.feature_view(&state.atlas, backend.places(), recogniser, observation, pose, options)
    }
}

impl Recall for Map {
    fn candidates(
        &mut self,
        view: &View,
        search: Search,
        reach: &Reach,
        schedule: Schedule,
    ) -> Result<Candidates> {
        let observation = view.observation()?;
        if schedule == Schedule::Repeatable {
            self.backend.catch_up();
        }
        let appearance = self.recogniser.appearance(&observation)?;
        let places = self.backend.places();
        candidates(&self.state.atlas, places, &mut self.recogniser, &appearance, search, reach, view.number)
    }

    fn sighting(&mut self, view: &View, guess: &Pose) -> Result<Option<Measurement>> {
        self.sighter.measure(view, guess, &self.state.atlas, &mut self.recogniser)
    }
}

fn drift_unit_m(voxel_m: f32) -> f64 {
    f64::from(voxel_m).max(MIN_DRIFT_UNIT_M)
}

/// How far apart the model has put what `solution` says is the same surface, seen from the two ends of a link.
/// It is the mean over four points towards the corners of the later keyframe's view.
fn drift_m(atlas: &Atlas, solution: &[Solved], [a, b]: [usize; 2]) -> f64 {
    let first = &atlas.keyframes[a];
    let second = &atlas.keyframes[b];
    if first.fragment != second.fragment {
        return f64::INFINITY;
    }
    let fused = first.pose.inv_mul(&second.pose);
    let solved = solution[a].pose.inv_mul(&solution[b].pose);
    let corners = [[-0.4, -0.3], [0.4, -0.3], [0.4, 0.3], [-0.4, 0.3]];
    let corners = corners.map(|[x, y]| Point3::new(x, y, 1.0) * second.depth_m);
    corners.iter().map(|corner| (fused * corner - solved * corner).norm()).sum::<f64>() / 4.0
}

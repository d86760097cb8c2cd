//! Keyframes, recognising places, closing loops, and fusing again. `docs/architecture.md` has the method.
//!
//! This file is the scanner thread's side: it decides what to keep, and when a solution of the graph is worth
//! a new volume.

mod atlas;
mod closer;
mod edge;
pub mod features;
mod graph;
mod inspect;
mod kept;
mod places;
mod recognise;
mod refusion;
mod relocalise;
mod rigid;
mod saved;
mod sketch;
mod sparse;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::config::Settings;
use crate::geometry::{Frame, Pose, StampedPose};
use crate::gpu::Gpu;
use crate::odometry::Thumbnail;
use crate::store::Store;
use crate::threads::locked;
use atlas::{Atlas, Keyframe, Solution, Step};
pub use atlas::{Correction, change_of_view};
use closer::{Closer, Knowledge, Origin, Outcome};
pub use inspect::{FeatureView, Outline};
use kept::Packer;
use recognise::Recogniser;
pub use refusion::Refusion;
pub use rigid::best_motion;
pub use saved::SavedMapping;
pub use sketch::Sighting;

/// The changes of view, in radians, after which a frame becomes a keyframe, and after which one is kept.
const KEYFRAME_CHANGE: f64 = 0.2;
const KEPT_CHANGE: f64 = 0.03;
/// A still camera keeps a frame after this many, and then after twice as many each time, up to the most.
const STILL_FRAMES: [usize; 2] = [8, 256];
/// The most frames that one kept frame counts for.
const MAX_REPEATS: usize = 16;
/// A recording takes a keyframe's outcome this many frames later, by when it is ready even on a fast GPU.
const REPLY_FRAMES: usize = 24;
/// In voxels: the model is fused again at once if it is torn by this much at a link.
const URGENT_VOXELS: f64 = 10.0;
/// By this much, it is fused again once the path has grown by a quarter, which keeps the total cost linear.
const TORN_VOXELS: f64 = 3.0;
/// By this much, it is fused again at the end.
const FINAL_VOXELS: f64 = 1.5;

/// What the scanner thread knows of a scan, besides the volume.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub atlas: Atlas,
    /// Pairs of keyframes.
    pub links: Vec<[usize; 2]>,
    pub loops: Vec<[usize; 2]>,
    /// Look-alikes that the graph could not agree with.
    pub refused: usize,
    /// The graph's newest solution, if the volume was not fused with it.
    solution: Option<Solution>,
    /// The length of the path at the last correction.
    corrected_at: usize,
    /// Frames fused since the last that was kept, and kept frames since the camera last moved.
    unkept: usize,
    still: u32,
}

pub struct Mapping {
    pub record: Record,
    pub voxel_m: f64,
    closer: Closer,
    packer: Packer,
    recogniser: Recogniser,
    /// The next frame fused must be a keyframe, since tracking was broken.
    broken: bool,
    inspected: inspect::Inspected,
}

impl Mapping {
    pub fn new(gpu: &Gpu, settings: &Settings, store: &Store) -> Result<Self> {
        Self::start(gpu, settings, store, Record::default(), Knowledge::default())
    }

    pub fn resumed(
        gpu: &Gpu,
        settings: &Settings,
        store: &Store,
        saved: SavedMapping,
        places: places::Places,
    ) -> Result<Self> {
        Self::start(
            gpu,
            settings,
            store,
            saved.record,
            Knowledge { places: places.into(), graph: saved.graph.into() },
        )
    }

    fn start(
        gpu: &Gpu,
        settings: &Settings,
        store: &Store,
        record: Record,
        knowledge: Knowledge,
    ) -> Result<Self> {
        Ok(Self {
            record,
            voxel_m: f64::from(settings.volume.voxel_m),
            closer: Closer::start(gpu, settings, store, knowledge)?,
            packer: Packer::start(store)?,
            recogniser: Recogniser::new(gpu.clone(), settings),
            broken: false,
            inspected: inspect::Inspected::default(),
        })
    }

    /// The fragment that the camera was last in.
    pub fn fragment(&self) -> Option<usize> {
        self.record.atlas.path.last().map(|step| self.record.atlas.fragment_of(step))
    }

    /// Adds tracked poses to the path. After a break they hang from the nearest keyframe.
    pub fn follow(&mut self, poses: &[StampedPose], after_break: bool) {
        let (fragment, atlas) = (self.fragment(), &mut self.record.atlas);
        let nearest = fragment.zip(poses.last()).filter(|_| after_break);
        let nearest =
            nearest.and_then(|(fragment, last)| atlas.nearest_keyframe(fragment, &last.world_from_camera));
        let Some(keyframe) = nearest.or(atlas.path.last().map(|step| step.keyframe)) else { return };
        atlas.path.extend(poses.iter().map(|pose| Step {
            stamp_s: pose.stamp_s,
            pose: pose.world_from_camera,
            keyframe,
        }));
        self.broken |= after_break;
    }

    /// Starts a fragment with a frame, number `now`, that is being fused at `pose`.
    pub fn start_fragment(&mut self, sighting: Sighting, pose: Pose, now: usize) -> Result<()> {
        let atlas = &mut self.record.atlas;
        let kept = self.packer.keep(&sighting.frame, atlas.path.len(), 1, sighting.later_from_now)?;
        atlas.path.push(Step { stamp_s: sighting.frame.stamp_s, pose, keyframe: 0 });
        atlas.kept.push(kept);
        self.record.unkept = 0;
        self.add_keyframe(sighting, None, now)
    }

    /// Notes that the last pose's frame, number `now`, was fused. `thumbnail` is called for a keyframe.
    pub fn fused(
        &mut self,
        frame: &Frame,
        later_from_now: Pose,
        now: usize,
        thumbnail: impl FnOnce() -> Result<Thumbnail>,
    ) -> Result<()> {
        let Record { atlas, unkept, still, .. } = &mut self.record;
        let (Some(&step), Some(kept)) = (atlas.path.last(), atlas.kept.last()) else { return Ok(()) };
        let keyframe = &atlas.keyframes[step.keyframe];
        let change = |from: &Pose| change_of_view(&from.inv_mul(&step.pose), keyframe.depth_m);
        let is_key = (self.broken || change(&keyframe.pose) > KEYFRAME_CHANGE) && self.closer.has_room();
        let moved = is_key || change(&atlas.path[kept.step].pose) > KEPT_CHANGE;
        *unkept += 1;
        if moved || *unkept >= (STILL_FRAMES[0] << (*still).min(8)).min(STILL_FRAMES[1]) {
            *still = if moved { 0 } else { still.saturating_add(1) };
            let repeats = std::mem::take(unkept).min(MAX_REPEATS);
            atlas.kept.push(self.packer.keep(frame, atlas.path.len() - 1, repeats, later_from_now)?);
        }
        if is_key {
            let sighting = Sighting { frame: frame.clone(), later_from_now, thumbnail: thumbnail()? };
            self.add_keyframe(sighting, Some(step.keyframe), now)?;
        }
        Ok(())
    }

    /// Makes a keyframe of the last step, which is also the last kept frame.
    fn add_keyframe(&mut self, sighting: Sighting, parent: Option<usize>, now: usize) -> Result<()> {
        let Atlas { keyframes, path, kept, .. } = &mut self.record.atlas;
        let (own, Some(step)) = (keyframes.len(), path.last_mut()) else { return Ok(()) };
        let origin = parent.map_or(Origin::Start(step.pose), |parent| {
            Origin::Parent(parent, keyframes[parent].pose.inv_mul(&step.pose))
        });
        keyframes.push(Keyframe {
            fragment: parent.map_or(own, |parent| keyframes[parent].fragment),
            pose: step.pose,
            parent,
            follows: !std::mem::take(&mut self.broken) && parent.is_some(),
            is_upright: sighting.frame.down.is_some(),
            kept: kept.len() - 1,
            depth_m: sighting.thumbnail.usual_depth_m(),
        });
        step.keyframe = own;
        self.closer.add(sighting, origin, now + REPLY_FRAMES)
    }

    /// Waits until the mapping thread is idle.
    pub fn catch_up(&mut self) {
        self.closer.catch_up();
    }

    /// Takes the mapping thread's news; `now` is the frame's number, unless the source is live. Returns whether
    /// there is a new solution.
    pub fn listen(&mut self, now: Option<usize>) -> Result<bool> {
        let mut is_new = false;
        while let Some(Outcome { loops, links, refused, solution }) = self.closer.reply(now)? {
            self.record.loops.extend(loops);
            self.record.links.extend(links);
            self.record.refused += refused;
            is_new |= solution.is_some();
            self.record.solution = solution.or(self.record.solution.take());
        }
        Ok(is_new)
    }

    /// In voxels, how far apart the volume has put what the solution says is the same surface.
    fn tear(&self, solution: &Solution) -> f64 {
        let keyframes = &self.record.atlas.keyframes;
        let gap_m = |&[a, b]: &[usize; 2]| {
            let (first, second, depth_m) = (&keyframes[a], &keyframes[b], keyframes[b].depth_m);
            if first.fragment != second.fragment {
                return f64::INFINITY;
            }
            let (fused, solved) = (first.pose.inv_mul(&second.pose), solution[a].1.inv_mul(&solution[b].1));
            let corners = [[-0.4, -0.3], [0.4, -0.3], [0.4, 0.3], [-0.4, 0.3]]
                .map(|[x, y]| nalgebra::Point3::new(x, y, 1.0) * depth_m);
            corners.iter().map(|corner| (fused * corner - solved * corner).norm()).sum::<f64>() / 4.0
        };
        let solved = self.record.links.iter().filter(|ends| ends[1] < solution.len());
        solved.map(gap_m).fold(0.0, f64::max) / self.voxel_m.max(0.01)
    }

    /// The correction to make now, if one is worth its cost.
    pub fn due_correction(&mut self) -> Option<Correction> {
        let Record { atlas, solution, corrected_at, .. } = &self.record;
        let least = if 4 * atlas.path.len() >= 5 * corrected_at { TORN_VOXELS } else { URGENT_VOXELS };
        let correction = solution
            .as_ref()
            .filter(|solution| self.tear(solution) > least)
            .map(|solution| atlas.correction(solution))?;
        self.record.solution = None;
        Some(correction)
    }

    /// Waits for the mapping thread, and returns the correction that all its links call for, if that matters.
    pub fn last_correction(&mut self) -> Result<Option<Correction>> {
        self.listen(Some(usize::MAX))?;
        self.record.solution = None;
        let solution = locked(&self.closer.knowledge.graph).bundle_adjusted();
        Ok((self.tear(&solution) > FINAL_VOXELS).then(|| self.record.atlas.correction(&solution)))
    }

    /// Moves the path. Returns the new world from the old at its end.
    pub fn apply(&mut self, correction: &Correction) -> Pose {
        let Record { atlas, corrected_at, .. } = &mut self.record;
        let last = |atlas: &Atlas| atlas.path.last().map_or(Pose::identity(), |step| step.pose);
        let before = last(atlas);
        atlas.apply(correction);
        *corrected_at = atlas.path.len();
        last(atlas) * before.inverse()
    }
}

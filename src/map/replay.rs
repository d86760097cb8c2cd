//! Handing out one fragment's kept frames, under corrected poses, to be fused again.

use super::atlas::{Atlas, Correction};
use crate::packed::PosedFrame;

/// A correction that is under way. The map's own poses stay as they are until it is applied.
pub struct Replay {
    pub(super) correction: Correction,
    /// An atlas to take the place of the map's. No frame may be added while this is under way.
    pub(super) refined: Option<Atlas>,
    /// A step of the fragment. It names the fragment even if the correction joins that to another.
    step: usize,
    /// The frames that were kept before this step have been looked at.
    next_step: usize,
}

impl Replay {
    pub(super) fn new(correction: Correction, step: usize) -> Self {
        Self { correction, refined: None, step, next_step: 0 }
    }

    /// A replay of the fragment that the camera was last in.
    pub(super) fn of_refined(atlas: Atlas) -> Self {
        let step = atlas.path.len().saturating_sub(1);
        Self { refined: Some(atlas), ..Self::new(Correction::default(), step) }
    }

    /// The fragment's frames that have not been handed out yet. A live scan keeps more while it is corrected.
    pub fn take_frames(&mut self, atlas: &Atlas) -> Vec<PosedFrame> {
        let atlas = self.refined.as_ref().unwrap_or(atlas);
        let fragment = atlas.corrected_fragment(&self.correction, self.step);
        let mut frames = Vec::new();
        let first = atlas.kept.partition_point(|kept| kept.step < self.next_step);
        for kept in &atlas.kept[first..] {
            if atlas.corrected_fragment(&self.correction, kept.step) == fragment {
                frames.push(PosedFrame {
                    frame: kept.frame.clone(),
                    world_from_camera: atlas.corrected_pose(&self.correction, kept.step),
                    stamp_s: atlas.path[kept.step].stamp_s,
                    repeats: kept.repeats,
                });
            }
        }
        self.next_step = atlas.path.len();
        frames
    }
}

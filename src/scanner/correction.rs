//! A correction under way: the map's kept frames, under better poses, go into a model that will replace the old.
//!
//! A repeatable scan makes it within one frame. A live scan goes on with the old model and the old poses until the
//! new model has caught up, and then changes both at once.

use crate::geometry::Pose;
use crate::map::{Map, Replay};
use crate::model::{Model, Rebuild, Turn};
use crate::{Config, Result, Schedule};

pub struct Correction {
    replay: Replay,
    rebuild: Rebuild,
}

impl Correction {
    pub fn begin(replay: Replay, old: &mut Model, config: &Config, schedule: Schedule) -> Result<Self> {
        Ok(Self { replay, rebuild: Rebuild::begin(old, &config.settings, schedule)? })
    }

    /// Returns whether the new model has every frame that the map has kept so far.
    pub fn advance(&mut self, map: &Map, old: &mut Model, turn: Turn) -> Result<bool> {
        self.rebuild.add(self.replay.take_frames(map.atlas()));
        self.rebuild.advance(old, turn)
    }

    /// Replaces the model and moves the path. Returns the new world from the old, at the camera.
    pub fn complete(self, map: &mut Map, model: &mut Model) -> Pose {
        self.rebuild.replace(model);
        map.apply(self.replay)
    }

    pub fn move_path_only(self, map: &mut Map) {
        map.apply(self.replay);
    }

    pub fn model(&mut self) -> &mut Model {
        self.rebuild.model()
    }
}

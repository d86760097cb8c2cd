//! The types that version 2 adds. They are frozen: their names, order and meaning are the file's.
//!
//! This file imports nothing from the engine, and must not.

use serde::{Deserialize, Serialize};

/// The third record.
#[derive(Serialize, Deserialize)]
pub struct Sensors {
    /// The runs cover all the kept frames, in their order.
    pub sensors: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub kept_frames: usize,
    pub min_depth_m: f32,
    pub max_depth_m: f32,
    pub noise_m: f32,
    pub noise_growth_per_m: f32,
}

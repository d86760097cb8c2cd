//! The types of version 1. They are frozen: their names, order and meaning are the file's.
//!
//! This file imports nothing from the engine, and must not.

use serde::{Deserialize, Serialize};

/// The first record.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Each is `section.key=value`.
    pub settings: Vec<String>,
    pub frames: usize,
    pub relocalised: usize,
    /// This is null if the model was left out, to be fused again on opening.
    pub blocks: Option<usize>,
    #[serde(default)]
    pub evidence_blocks: usize,
}

/// The second record.
#[derive(Serialize, Deserialize)]
pub struct Mapping {
    pub record: Record,
    pub graph: Graph,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub atlas: Atlas,
    pub links: Vec<[usize; 2]>,
    pub loops: Vec<[usize; 2]>,
    pub refused: usize,
    /// For each of the first keyframes, its fragment and its pose there.
    pub solution: Option<Vec<(usize, Pose)>>,
    pub corrected_at: usize,
    pub unkept: usize,
    pub still: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Atlas {
    pub keyframes: Vec<Keyframe>,
    pub path: Vec<Step>,
    pub kept: Vec<KeptFrame>,
    pub object: Option<ObjectBox>,
}

#[derive(Serialize, Deserialize)]
pub struct Keyframe {
    pub fragment: usize,
    pub pose: Pose,
    pub parent: Option<usize>,
    pub follows: bool,
    pub is_upright: bool,
    pub kept: usize,
    pub depth_m: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub stamp_s: f64,
    pub pose: Pose,
    pub keyframe: usize,
}

#[derive(Serialize, Deserialize)]
pub struct KeptFrame {
    pub step: usize,
    pub repeats: usize,
    pub calibration: Calibration,
    pub later_from_now: Pose,
    pub is_float: bool,
    #[serde(default)]
    pub moving: Option<Mask>,
}

#[derive(Serialize, Deserialize)]
pub struct Mask {
    pub spacing: usize,
    pub runs: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct ObjectBox {
    pub centre: [f64; 3],
    pub size_m: [f64; 3],
}

#[derive(Serialize, Deserialize)]
pub struct Graph {
    pub poses: Vec<Pose>,
    pub fragments: Vec<usize>,
    pub tracked: Vec<Edge>,
    pub links: Vec<Edge>,
    pub unsettled: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Edge {
    pub ends: [usize; 2],
    pub first_from_second: Pose,
    pub depth_m: f64,
    /// Multiplies the edge's sigmas.
    pub doubt: f64,
    pub landmarks: Vec<[[f32; 3]; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct Pose {
    /// A unit quaternion as x, y, z, w.
    pub rotation: [f64; 4],
    pub translation: [f64; 3],
}

#[derive(Serialize, Deserialize)]
pub struct Calibration {
    pub depth: Intrinsics,
    pub depth_distortion: Distortion,
    pub depth_unit_m: f64,
    pub colour: Option<ColourCamera>,
}

#[derive(Serialize, Deserialize)]
pub struct ColourCamera {
    pub intrinsics: Intrinsics,
    pub distortion: Distortion,
    pub colour_from_depth: Pose,
    pub estimated: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Intrinsics {
    pub width: usize,
    pub height: usize,
    pub fx: f64,
    pub fy: f64,
    pub cx: f64,
    pub cy: f64,
}

#[derive(Serialize, Deserialize)]
pub enum Distortion {
    None,
    Brown([f64; 8]),
    Fisheye([f64; 4]),
}

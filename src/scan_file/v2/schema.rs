//! The types that version 2 adds. They are frozen: their names, order and meaning are the file's.
//!
//! This file imports nothing from the engine, and must not.

use serde::{Deserialize, Serialize};

use crate::scan_file::v1::{Edge, Pose};

/// The third record. A list that is absent is empty.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Additions {
    /// The runs cover all the kept frames, in their order.
    pub sensors: Vec<Run>,
    /// One for each kept frame, or none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exposures: Vec<Exposure>,
    /// Each holds for a run of kept frames: how many, and the parameters in the order of `docs/files.md`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub optics: Vec<(usize, [f64; 18])>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Frame>,
    /// For some of the graph's tracked edges, the index and the covariance.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slides: Vec<(usize, Covariance)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<(Edge, Option<Covariance>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gravity: Vec<Gravity>,
    /// Under the object: the direction up from it, and how far along that it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<([f64; 3], f64)>,
    /// The kept frames that have a full-size photograph, each as its index and that photograph's size.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub photographs: Vec<(usize, [usize; 2])>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Recipe>,
}

/// A shift and then a turn, in the frame of an edge's later keyframe.
pub type Covariance = [[f64; 6]; 6];

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub kept_frames: usize,
    pub min_depth_m: f32,
    pub max_depth_m: f32,
    pub noise_m: f32,
    pub noise_growth_per_m: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Exposure {
    pub velocity: [f64; 6],
    pub colour_after_s: f64,
    pub lag_s: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Frame {
    pub stamp_s: f64,
    pub grade: Grade,
    pub step: Option<usize>,
    pub sigma_m: f32,
    pub uncertain: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given: Option<Pose>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Good,
    Poor,
    Lost,
}

#[derive(Serialize, Deserialize)]
pub struct Gravity {
    pub keyframe: usize,
    pub down: [f64; 3],
    pub sigma: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub steps: Vec<Step>,
    /// The steps after this many have been undone.
    pub done: usize,
}

/// The edit is in the world in which `keyframe` had `pose`.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub edit: Edit,
    pub keyframe: usize,
    pub pose: Pose,
}

pub type Point = [f32; 3];
/// A point, and the unit normal.
pub type Plane = [Point; 2];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// Each is named as its flag is, and has its amount, or null for off.
    Choose(Vec<(String, Option<f64>)>),
    Fragment(usize),
    /// The fragment, and how many keyframes it had.
    DeleteFragment(usize, usize),
    Up(Plane),
    Front(Point),
    Origin(Point),
    Unplace,
    /// The world from the box, and its least and greatest corners.
    Crop(Option<(Pose, [Point; 2])>),
    Cut {
        region: Region,
        keeps: bool,
    },
    Measure {
        name: String,
        kind: String,
        points: Vec<Point>,
    },
    Rename(usize, String),
    Forget(usize),
    NameRoom(Point, String),
    MoveOnPlan([Point; 2]),
    AddWall([Point; 2]),
    AddDoor([Point; 2]),
    AddWindow([Point; 2]),
    DeleteOnPlan(Point),
    /// A point of a wall, and its length in metres.
    Tape(Point, f64),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    Lasso { view_from_world: Pose, outline: Vec<[f32; 2]> },
    Piece(Point),
    Flat(Plane),
    Below(Plane),
}

//! What the window asks of the editor, and what it is told.

use std::sync::Arc;

use nalgebra::{Isometry3, Vector3};

use crate::finish::{Choices, Edit, Kind, Spot};
use crate::progress::Progress;

/// The name of the work that shapes the model for the view. A new edit outdates it.
pub const SHAPING: &str = "Applying your changes…";

/// Places are in the scan's world, so they hold however the model is moved meanwhile.
pub enum Request {
    /// Show the finished model from now on.
    Open,
    Close,
    Apply(Edit),
    Undo,
    Redo,
    Click(Click),
    /// Make a measurement of the points so far.
    Complete(Kind),
    /// Forget the points so far.
    DropPicks,
    /// Take up the work that was cancelled.
    Update,
}

pub struct Click {
    pub tool: ClickTool,
    /// An origin and a direction.
    pub ray: [Vector3<f32>; 2],
    /// How far off the user's aim may be, in radians.
    pub tolerance: f32,
}

/// What a click on the model does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClickTool {
    Measure {
        kind: Kind,
        snaps: bool,
    },
    Piece {
        keeps: bool,
    },
    Flat {
        keeps: bool,
    },
    Table,
    Up,
    Front,
    Origin,
    /// One of the points by which two fragments are joined.
    Join,
}

/// A fragment that can be chosen.
#[derive(Clone, Copy)]
pub struct FragmentChoice {
    pub keyframe: usize,
    /// As for `--fragment`.
    pub number: usize,
    pub keyframes: usize,
    pub frames: usize,
}

#[derive(Clone, Default)]
pub struct Editing {
    pub choices: Arc<Choices>,
    pub can_undo: bool,
    pub can_redo: bool,
    /// How many requests have been handled.
    pub handled: usize,
    pub fragments: Vec<FragmentChoice>,
    /// The points of the measurement that is being taken.
    pub picks: Vec<Spot>,
    /// The points of a join so far, each with its fragment.
    pub join_points: Vec<(usize, Vector3<f32>)>,
    /// The progress of the texture, while that is being made.
    pub baking: Option<Arc<Progress>>,
    /// The view lacks the last changes, since the work on them was cancelled or failed.
    pub is_outdated: bool,
}

/// What is known of the finished model that is on screen.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Preview {
    pub placed_from_scan: Isometry3<f32>,
    pub is_upright: bool,
    pub volume_m3: Option<f64>,
}

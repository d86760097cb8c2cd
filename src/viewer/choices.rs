//! What the user can choose to have on screen.

use serde::{Deserialize, Serialize};

use crate::session::ScanState;

/// The steps of the work that follow choosing a source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Scan,
    Finish,
    Export,
}

/// A panel that the user can open and hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Pane {
    Overlays,
    Inputs,
    Surf,
    Tracking,
    Performance,
    Settings,
}

/// What the model is drawn as.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Mesh,
    Cloud,
    Raycast,
}

impl Form {
    /// The nearest form that `scan` can be drawn in. A finished model has no voxels to raycast.
    pub fn possible_for(self, scan: &ScanState) -> Self {
        if scan.is_preview() && self == Self::Raycast { Self::Mesh } else { self }
    }
}

/// Where the 3D view looks from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Viewpoint {
    #[default]
    Orbit,
    Follow,
    FirstPerson,
}

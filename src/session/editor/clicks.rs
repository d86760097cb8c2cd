//! Turning a click on the model into an edit.

use nalgebra::Vector3;

use super::request::ClickTool;
use crate::finish::{Choices, Cut, Edit, Kind, Measurement, Region, Snap, Spot, Surroundings, above_table};
use crate::geometry::Plane;

/// A click that has met the model, in the scan's world.
pub struct Hit {
    /// The place, and the normal of the triangle there.
    pub surface: Plane,
    pub surroundings: Surroundings,
    /// The way that the user was looking.
    pub direction: Vector3<f32>,
    pub voxel_m: f32,
}

pub enum Outcome {
    Edit(Edit),
    Pick(Kind, Spot),
    JoinPoint(Vector3<f32>),
    /// The click cannot be used, and this says what to do.
    Advice(&'static str),
}

pub fn outcome(tool: ClickTool, hit: &Hit) -> Outcome {
    let cut = |region, keeps| Outcome::Edit(Edit::Cut(Cut { region, keeps }));
    match (tool, hit.surroundings.plane()) {
        (ClickTool::Measure { kind, snaps: true }, _) => Outcome::Pick(kind, hit.surroundings.spot()),
        (ClickTool::Measure { kind, snaps: false }, _) => {
            Outcome::Pick(kind, Spot { at: hit.surface.at, snap: Snap::None })
        }
        (ClickTool::Piece { keeps }, _) => cut(Region::Piece(hit.surface.at), keeps),
        (ClickTool::Flat { keeps }, Some(plane)) => cut(Region::Flat(plane), keeps),
        (ClickTool::Table, Some(plane)) => cut(Region::Below(above_table(&plane, hit.voxel_m)), false),
        (ClickTool::Up, Some(plane)) => Outcome::Edit(Edit::Up(plane)),
        // What is not flat, such as a face, is taken to face the user.
        (ClickTool::Front, plane) => {
            let faces_user = |normal: &Vector3<f32>| normal.dot(&hit.direction) < -0.5;
            Outcome::Edit(Edit::Front(
                plane.map(|plane| plane.normal).filter(faces_user).unwrap_or(-hit.direction),
            ))
        }
        (ClickTool::Join, _) => Outcome::JoinPoint(hit.surface.at),
        (ClickTool::Origin, _) => Outcome::Edit(Edit::Origin(hit.surroundings.spot().at)),
        (ClickTool::Flat { .. } | ClickTool::Table | ClickTool::Up, None) => {
            Outcome::Advice("That spot is not flat. Click in the middle of a wall, a floor or a table")
        }
    }
}

/// A measurement through `picks`, under the first numbered name that is free.
pub fn measurement(kind: Kind, picks: &[Spot], choices: &Choices) -> Option<Edit> {
    let is_free = |name: &String| choices.measurements.values().all(|taken| taken.name != *name);
    let name = (1..).map(|number| format!("{} {number}", kind.name())).find(is_free)?;
    Measurement::through(name, kind, picks).map(Edit::Measure)
}

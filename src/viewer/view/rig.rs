//! The 3D view's camera. It glides towards where its viewpoint wants it.

use nalgebra::Point3;

use crate::geometry::Pose;
use crate::render::{Eye, Ground, Orbit};
use crate::session::ScanState;
use crate::viewer::choices::Viewpoint;

/// Following looks at a point this far ahead of the sensor.
const AHEAD_M: f64 = 1.2;
/// Following keeps this far from the point that it looks at.
const BEHIND_M: f64 = 2.9;
/// Following looks down more steeply than the sensor, by this many radians.
const EXTRA_PITCH: f64 = 0.2;
const MAX_PITCH: f64 = 1.5;
/// The focal length over the image's height, until a frame gives the sensor's own.
const USUAL_FOCAL_RATIO: f64 = 1.1;

/// Where the rig is after one step.
pub struct Glide {
    pub eye: Eye,
    pub has_arrived: bool,
}

#[derive(Default)]
pub struct Rig {
    pub viewpoint: Viewpoint,
    pub orbit: Orbit,
    pub ground: Ground,
    /// Until the user moves the orbit, it keeps the whole model in sight.
    pub is_steered: bool,
    eye: Option<Eye>,
}

impl Rig {
    /// Goes back to an orbit that keeps the whole model in sight.
    pub fn fit(&mut self) {
        self.viewpoint = Viewpoint::Orbit;
        self.is_steered = false;
    }

    /// The orbit that is nearest to the present view.
    pub fn as_orbit(&self) -> Orbit {
        match &self.eye {
            Some(eye) if self.viewpoint != Viewpoint::Orbit => Orbit::like(eye, &self.ground),
            _ => self.orbit,
        }
    }

    /// Returns an orbit for the user to move, which starts from wherever the view is.
    pub fn steer(&mut self) -> &mut Orbit {
        self.orbit = self.as_orbit();
        self.viewpoint = Viewpoint::Orbit;
        self.is_steered = true;
        &mut self.orbit
    }

    pub fn advance(&mut self, scan: &ScanState, elapsed_s: f64) -> Glide {
        let lag_s = match self.viewpoint {
            Viewpoint::Orbit if self.is_steered => 0.05,
            Viewpoint::FirstPerson => 0.08,
            Viewpoint::Orbit | Viewpoint::Follow => 0.3,
        };
        let goal = self.goal(scan);
        let eye = self.eye.map_or(goal, |eye| eye.towards(&goal, 1.0 - (-elapsed_s / lag_s).exp()));
        self.eye = Some(eye);
        Glide { eye, has_arrived: eye == goal }
    }

    fn goal(&self, scan: &ScanState) -> Eye {
        // A finished model may have been moved, so the sensor's pose says nothing about it.
        let pose = if scan.is_preview() { None } else { scan.world_from_camera };
        match (self.viewpoint, pose) {
            (Viewpoint::FirstPerson, Some(pose)) => sensor_eye(scan, pose),
            (Viewpoint::Follow, Some(pose)) => {
                let level = Orbit::like(&sensor_eye(scan, pose), &self.ground);
                let pitch = (level.pitch + EXTRA_PITCH).min(MAX_PITCH);
                Orbit { distance_m: BEHIND_M, pitch, ..level }.eye(&self.ground)
            }
            (Viewpoint::Orbit, _) | (_, None) => self.orbit.eye(&self.ground),
        }
    }
}

/// The view through the sensor itself.
fn sensor_eye(scan: &ScanState, world_from_camera: Pose) -> Eye {
    let lens = scan.input.as_ref().map(|frame| frame.calibration.depth);
    Eye {
        target: (world_from_camera * Point3::new(0.0, 0.0, AHEAD_M)).coords,
        distance_m: AHEAD_M,
        turn: world_from_camera.rotation,
        focal_ratio: lens.map_or(USUAL_FOCAL_RATIO, |lens| lens.fy / lens.height as f64),
    }
}

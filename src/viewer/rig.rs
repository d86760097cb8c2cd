//! The 3D view's camera. It glides towards where its mode wants it.

use nalgebra::Point3;

use crate::render::{Eye, Ground, Orbit};
use crate::session::ScanState;

/// Following looks at a point this far ahead of the sensor, from this far behind that and a little above.
const AHEAD_M: f64 = 1.2;
const BEHIND_M: f64 = 2.9;
const ABOVE: f64 = 0.2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Orbit,
    Follow,
    FirstPerson,
}

#[derive(Default)]
pub struct Rig {
    pub mode: Mode,
    pub orbit: Orbit,
    pub ground: Ground,
    /// Until the user moves the orbit, it keeps the whole model in sight.
    pub is_steered: bool,
    now: Option<Eye>,
}

impl Rig {
    pub fn as_orbit(&self) -> Orbit {
        self.now
            .filter(|_| self.mode != Mode::Orbit)
            .map_or(self.orbit, |now| Orbit::like(&now, &self.ground))
    }

    /// For the user to move, from wherever the view is.
    pub fn steer(&mut self) -> &mut Orbit {
        (self.orbit, self.mode, self.is_steered) = (self.as_orbit(), Mode::Orbit, true);
        &mut self.orbit
    }

    fn goal(&self, scan: &ScanState) -> Eye {
        let (Some(pose), Mode::Follow | Mode::FirstPerson, false) =
            (scan.world_from_camera, self.mode, scan.is_preview)
        else {
            return self.orbit.eye(&self.ground);
        };
        let lens = scan.input.as_ref().map(|frame| frame.calibration.depth);
        let focal_ratio = lens.map_or(1.1, |lens| lens.fy / lens.height as f64);
        let own = Eye {
            target: (pose * Point3::new(0.0, 0.0, AHEAD_M)).coords,
            distance_m: AHEAD_M,
            turn: pose.rotation,
            focal_ratio,
        };
        let level = Orbit::like(&own, &self.ground);
        let behind = Orbit { distance_m: BEHIND_M, pitch: (level.pitch + ABOVE).min(1.5), ..level };
        if self.mode == Mode::Follow { behind.eye(&self.ground) } else { own }
    }

    /// Moves on by `elapsed_s`. Returns where it is, and whether it has arrived.
    pub fn advance(&mut self, scan: &ScanState, elapsed_s: f64) -> (Eye, bool) {
        let lag_s = match self.mode {
            Mode::Orbit if self.is_steered => 0.05,
            Mode::FirstPerson => 0.08,
            Mode::Orbit | Mode::Follow => 0.3,
        };
        let goal = self.goal(scan);
        let now = self.now.map_or(goal, |now| now.towards(&goal, 1.0 - (-elapsed_s / lag_s).exp()));
        (*self.now.insert(now), now == goal)
    }
}

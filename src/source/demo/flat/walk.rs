//! Someone who scans a flat: along the corridor, and twice round in each room, looking down and then up.

use nalgebra::Vector4;

use super::layout::{Layout, Place};
use crate::geometry::Pose;
use crate::source::contents::NOMINAL_RATE_HZ;
use crate::source::demo::path::{hand, looking};

const WALK_M_S: f64 = 0.6;
const TURN_DEGREES_S: f64 = 45.0;
/// The pitch while walking, and on the two turns in a room.
const AHEAD: f64 = 14.0;
const DOWN: f64 = 26.0;
const UP: f64 = -12.0;
const EYE_HEIGHT_M: f64 = 1.45;
/// The camera is held this far in front of the walker.
const ARM_M: f64 = 0.2;
/// Each start and stop is eased over about twice this many frames.
const EASING_FRAMES: usize = 12;

/// For each frame: x, z, and the yaw and the pitch in degrees.
pub struct Walk(Vec<Vector4<f64>>);

impl Walk {
    pub fn through(layout: &Layout) -> Self {
        let [corridor, rooms @ ..] = &layout.chambers[..] else { return Self(vec![Vector4::zeros()]) };
        let outside = |room: usize| Place::new(layout.holes[room + 1].middle().x, corridor.middle.y);
        let inside = |room: usize| {
            outside(room) + Place::y() * (1.5 * (rooms[room].middle.y - corridor.middle.y).signum())
        };
        let mut walk = Self(vec![Vector4::new(1.6, corridor.middle.y.into(), -90.0, DOWN)]);
        walk.turn(0.0, UP);
        walk.turn(180.0, UP);

        walk.follow(&[outside(0), inside(0), rooms[0].middle]);
        walk.look_round();
        let connecting = layout.holes[0].middle();
        walk.follow(&[connecting - Place::x(), connecting + Place::x(), rooms[1].middle]);
        walk.look_round();
        walk.follow(&[inside(1), outside(1), Place::new(corridor.corners[1].x - 1.8, corridor.middle.y)]);
        walk.turn(0.0, UP);
        walk.turn(0.0, DOWN);
        for room in (2..rooms.len()).rev() {
            walk.follow(&[outside(room), inside(room), rooms[room].middle]);
            walk.look_round();
            walk.follow(&[inside(room), outside(room)]);
        }
        walk.follow(&[Place::new(1.2, corridor.middle.y)]);
        walk.eased().eased()
    }

    pub fn frames(&self) -> usize {
        self.0.len()
    }

    pub fn pose(&self, time_s: f64) -> Pose {
        let last = self.0.len() - 1;
        let frame = (time_s * NOMINAL_RATE_HZ).clamp(0.0, last as f64);
        let [x, z, yaw, pitch] =
            self.0[frame as usize].lerp(&self.0[last.min(frame as usize + 1)], frame.fract()).into();
        looking([x, EYE_HEIGHT_M, z], [yaw, pitch, 0.0]) * Pose::translation(0.0, 0.0, ARM_M) * hand(time_s)
    }

    fn now(&self) -> Vector4<f64> {
        self.0[self.0.len() - 1]
    }

    fn go(&mut self, goal: Vector4<f64>) {
        let start = self.now();
        let change = goal - start;
        let time_s = (change.xy().norm() / WALK_M_S).max(change.z.hypot(change.w) / TURN_DEGREES_S);
        let frames = (time_s * NOMINAL_RATE_HZ).ceil() as u32;
        self.0.extend((1..=frames).map(|frame| start + change * (f64::from(frame) / f64::from(frames))));
    }

    fn turn(&mut self, degrees: f64, pitch: f64) {
        let now = self.now();
        self.go(Vector4::new(now.x, now.y, now.z + degrees, pitch));
    }

    fn look_round(&mut self) {
        for (degrees, pitch) in [(20.0, DOWN), (330.0, DOWN), (40.0, UP), (330.0, UP)] {
            self.turn(degrees, pitch);
        }
    }

    fn follow(&mut self, places: &[Place]) {
        for place in places {
            let way = place.cast::<f64>() - self.now().xy();
            if way.norm() > 0.3 {
                let bearing = way.x.atan2(way.y).to_degrees();
                self.turn((bearing - self.now().z + 180.0).rem_euclid(360.0) - 180.0, AHEAD);
            }
            self.go(self.now() + Vector4::new(way.x, way.y, 0.0, 0.0));
        }
    }

    fn eased(&self) -> Self {
        let last = self.0.len() - 1;
        let mean_around = |frame: usize| {
            let near = (frame..=frame + EASING_FRAMES)
                .map(|other| self.0[other.saturating_sub(EASING_FRAMES / 2).min(last)]);
            near.sum::<Vector4<f64>>() / (EASING_FRAMES + 1) as f64
        };
        Self((0..=last).map(mean_around).collect())
    }
}

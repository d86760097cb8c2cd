//! Camera paths. Each gives world from camera at a time in seconds.

use std::f64::consts::TAU;

use nalgebra::{UnitQuaternion, Vector3};

use crate::geometry::Pose;

/// A camera at `[x, height, z]`, turned right by `yaw`, down by `pitch` and clockwise by `roll` degrees.
pub fn looking([x, height, z]: [f64; 3], [yaw, pitch, roll]: [f64; 3]) -> Pose {
    let about = |axis, degrees: f64| UnitQuaternion::from_axis_angle(&axis, degrees.to_radians());
    let rotation =
        about(Vector3::y_axis(), yaw) * about(Vector3::x_axis(), -pitch) * about(Vector3::z_axis(), roll);
    Pose::from_parts([x, -height, z].into(), rotation)
}

fn wave(time_s: f64, hertz: f64, phase: f64) -> f64 {
    (TAU * hertz * time_s + phase).sin()
}

/// The sway and tremor of a hand, which come to millimetres and tenths of a degree.
pub fn hand(time_s: f64) -> Pose {
    let tremor = |phase: f64| {
        wave(time_s, 0.7 + 0.11 * phase, phase) + 0.3 * wave(time_s, 2.3 + 0.17 * phase, 2.0 * phase)
    };
    looking(
        [1.0, 2.0, 3.0].map(|phase| 0.005 * tremor(phase)),
        [4.0, 5.0, 6.0].map(|phase| 0.4 * tremor(phase)),
    )
}

/// Sweeps the room to the right and back to the left, low and then high, in 24 s.
pub fn tour(time_s: f64) -> Pose {
    let sweep = wave(time_s, 1.0 / 16.0, 0.0);
    let position = [-0.45 * sweep, 1.4 + 0.1 * wave(time_s, 0.11, 0.0), -0.75 + 0.45 * sweep * sweep];
    let pitch = 16.0 + 15.0 * wave(time_s, 1.0 / 6.4, 0.5);
    looking(position, [82.0 * sweep, pitch, 2.0 * wave(time_s, 0.2, 0.0)]) * hand(time_s)
}

/// The tour in a hand that jerks: roll, pitch and yaw each change by up to 7 degrees a frame.
pub fn shaky(time_s: f64) -> Pose {
    // A wave of f Hz and amplitude A changes by at most 2 A sin(pi f / 30) in a frame. The tour adds up to 1.
    let jerk =
        |hertz: f64, degrees: f64| degrees / (2.0 * (TAU * hertz / 60.0).sin()) * wave(time_s, hertz, 0.0);
    let shift = [1.7, 2.1, 1.3].map(|hertz| 0.03 * wave(time_s, hertz, 0.0));
    tour(time_s) * looking(shift, [jerk(2.3, 6.0), jerk(3.1, 6.5), jerk(2.7, 7.0)])
}

/// Walks a circle of 20 m at 2 cm a frame, facing outwards.
pub fn circuit(time_s: f64) -> Pose {
    let radius_m = 20.0 / TAU;
    let angle = TAU * 0.6 * time_s / 20.0;
    let position = [radius_m * angle.sin(), 1.4, radius_m * angle.cos()];
    looking(position, [angle.to_degrees(), 18.0 + 4.0 * wave(time_s, 0.21, 0.0), 0.0]) * hand(time_s)
}

/// Turns from one corner of a room past the opposite one, in 12 s.
pub fn half_turn(time_s: f64) -> Pose {
    looking([0.0, 1.4, 0.0], [15.0 + 20.0 * time_s, 17.0, 0.0])
        * Pose::translation(0.0, 0.0, 0.5)
        * hand(time_s)
}

/// Stands still, and looks down at a turntable.
pub fn tripod(_time_s: f64) -> Pose {
    looking([0.0, 1.28, -0.65], [0.0, 23.0, 0.0])
}

/// Walks 60 m along z and back in 10,000 frames, looking from side to side.
pub fn out_and_back(time_s: f64) -> Pose {
    let from_turn_s = time_s - 5000.0 / 30.0;
    // A hyperbola gives an even pace that slows for the turn.
    let z = 30.0 - 0.3687 * (from_turn_s.hypot(4.0) - 4.0);
    let yaw = 90.0 + 90.0 * (from_turn_s / 3.0).tanh() + 40.0 * wave(time_s, 0.12, 0.0);
    looking([0.0, 1.4, z], [yaw, 22.0, 0.0]) * hand(time_s)
}

/// Stands at the back of the room, and looks slowly to either side.
pub fn glance(time_s: f64) -> Pose {
    let sweep = wave(time_s, 1.0 / 8.6, 0.0);
    looking([0.2 * sweep, 1.4, -1.3], [14.0 * sweep, 17.0 + 3.0 * wave(time_s, 0.17, 0.0), 0.0])
        * hand(time_s)
}

/// Stands still, and faces someone who sits.
pub fn eye_level(_time_s: f64) -> Pose {
    looking([0.0, 1.25, -1.0], [0.0, 6.0, 0.0])
}

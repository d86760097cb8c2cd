//! Scenes for object mode.

use super::paint::Paint::*;
use super::render::Scene;
use super::room::*;
use super::solid::Solid;

/// The turntable makes one turn in this time.
const TURN_S: f64 = 12.0;

/// A stand in a room, with nothing on it.
pub fn stand() -> Scene {
    let pieces = [
        (shell(3.2, 3.0), 0.0, [0.0, 0.0]),
        (sideboard(), 0.0, [0.0, 1.27]),
        (plant(), 0.0, [1.15, 1.1]),
        (vec![Solid::cylinder([0.0; 3], 0.12, 0.8, Plain([58, 60, 66]))], 0.0, [0.0, 0.0]),
    ];
    Scene::new(arranged(pieces), [0.3, 2.3, -0.8])
}

/// A toy robot on a turntable.
pub fn robot(time_s: f64) -> Vec<Solid> {
    let [red, cream, teal] = [[214, 84, 62], [240, 234, 214], [42, 157, 143]];
    let mut solids = vec![
        Solid::cylinder([0.0, 0.8, 0.0], 0.36, 0.04, Rug),
        Solid::block([0.0, 0.93, 0.0], [0.17, 0.15, 0.11], Mosaic(7)),
        Solid::block([0.0, 0.96, 0.075], [0.11, 0.1, 0.05], Striped(teal, cream)),
        Solid::ball([0.0, 1.07, 0.0], 0.12, Globe),
    ];
    for side in [-1.0, 1.0] {
        solids.push(Solid::cylinder([0.05 * side, 0.84, 0.0], 0.065, 0.1, Striped(red, cream)));
        solids.push(Solid::cylinder([0.11 * side, 0.95, 0.0], 0.055, 0.12, Mottled(teal, 0.5)));
        solids.push(Solid::ball([0.11 * side, 0.9, -0.01], 0.07, Plain(red)));
    }
    arranged([(solids, (360.0 * time_s / TURN_S) as f32, [0.0, 0.0])])
}

//! Scenes for object mode.

use super::paint::Paint::*;
use super::room::{plant, shell, sideboard};
use super::scene::Scene;
use super::solid::{Solid, placed};

/// The turntable makes one turn in this time.
const TURN_S: f64 = 12.0;
/// The sitter turns once round in this time.
const SITTER_TURN_S: f64 = 18.0;

/// A stand in a room, with nothing on it.
pub fn stand() -> Scene {
    let pieces = [
        placed(shell(3.2, 3.0), 0.0, [0.0, 0.0]),
        placed(sideboard(), 0.0, [0.0, 1.27]),
        placed(plant(), 0.0, [1.15, 1.1]),
        placed(vec![Solid::cylinder([0.0; 3], 0.12, 0.8, Plain([58, 60, 66]))], 0.0, [0.0, 0.0]),
    ];
    Scene::new(pieces.concat(), [0.3, 2.3, -0.8])
}

/// A toy robot on a turntable.
pub fn robot(time_s: f64) -> Vec<Solid> {
    let red = [214, 84, 62];
    let cream = [240, 234, 214];
    let teal = [42, 157, 143];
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
    placed(solids, (360.0 * time_s / TURN_S) as f32, [0.0, 0.0])
}

/// A room with a stool in it.
pub fn booth() -> Scene {
    let stool = vec![Solid::cylinder([0.0; 3], 0.34, 0.55, Plain([58, 60, 66]))];
    let pieces = [
        placed(shell(3.2, 3.0), 0.0, [0.0, 0.0]),
        placed(plant(), 0.0, [1.15, 1.1]),
        placed(stool, 0.0, [0.0, 0.0]),
    ];
    Scene::new(pieces.concat(), [0.3, 2.3, -1.2])
}

/// Someone who turns once round on the stool. The body sways by a centimetre, and the head by 3 mm more.
pub fn sitter(time_s: f64) -> Vec<Solid> {
    let skin = Mottled([222, 170, 136], 0.15);
    let hair = Mottled([92, 58, 36], 0.6);
    let shirt = Striped([42, 110, 157], [232, 226, 208]);
    let sway = |hertz: f64, metres: f32| metres * (std::f64::consts::TAU * hertz * time_s).sin() as f32;
    let mut head = vec![
        Solid::ball([0.0, 1.2, 0.0], 0.21, skin),
        Solid::ball([0.0, 1.225, 0.025], 0.215, hair),
        Solid::ball([0.0, 1.27, -0.105], 0.04, skin),
        Solid::block([0.0, 1.248, -0.085], [0.05, 0.008, 0.02], Plain([160, 70, 70])),
    ];
    let mut body = vec![
        Solid::cylinder([0.0, 1.1, 0.0], 0.1, 0.14, skin),
        Solid::block([0.0, 0.55, 0.0], [0.2, 0.6, 0.2], shirt),
        Solid::block([0.05, 0.98, -0.1], [0.08, 0.06, 0.012], Mosaic(3)),
    ];
    for side in [-1.0, 1.0] {
        head.push(Solid::ball([0.1 * side, 1.275, 0.0], 0.045, skin));
        head.push(Solid::ball([0.038 * side, 1.312, -0.087], 0.024, Plain([40, 44, 56])));
        body.push(Solid::cylinder([0.1 * side, 0.55, 0.0], 0.2, 0.59, shirt));
        body.push(Solid::ball([0.19 * side, 1.0, 0.0], 0.14, Mottled([42, 110, 157], 0.4)));
        body.push(Solid::cylinder([0.225 * side, 0.62, 0.0], 0.1, 0.45, Mottled([42, 110, 157], 0.4)));
    }
    let whole = [placed(body, 0.0, [0.0, 0.0]), placed(head, 0.0, [sway(0.43, 0.003), sway(0.31, 0.003)])];
    placed(whole.concat(), (360.0 * time_s / SITTER_TURN_S) as f32, [sway(0.3, 0.01), sway(0.23, 0.01)])
}

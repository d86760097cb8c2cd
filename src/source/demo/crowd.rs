//! What moves and changes in the crowded room.

use super::paint::Paint::*;
use super::room::arranged;
use super::solid::Solid;

pub const BOX_MOVES_S: f64 = 6.0;
pub const POSTER_CHANGES_S: f64 = 13.0;
/// `[x, z]`.
pub const BOX_PLACES: [[f32; 2]; 2] = [[-0.62, 0.88], [0.66, 0.92]];
/// On the far wall: the middle of its lower edge, and its size.
pub const POSTER: [[f32; 3]; 2] = [[-0.98, 0.98, 1.99], [0.55, 0.66, 0.02]];

/// Facing -z, with legs that swing as `stride` turns.
fn person(shirt: [u8; 3], stride: f32) -> Vec<Solid> {
    let mut solids = vec![
        Solid::cylinder([0.0, 0.85, 0.0], 0.36, 0.62, Striped(shirt, shirt.map(|level| level / 2))),
        Solid::ball([0.0, 1.48, 0.0], 0.23, Mottled([214, 160, 126], 0.2)),
    ];
    for side in [-1.0, 1.0] {
        let swing = side * stride.sin();
        solids.push(Solid::cylinder(
            [0.09 * side, 0.02, 0.14 * swing],
            0.16,
            0.85,
            Mottled([50, 62, 96], 0.4),
        ));
        solids.push(Solid::cylinder([0.21 * side, 0.82, -0.12 * swing], 0.1, 0.6, Plain(shirt)));
    }
    solids
}

/// The box and the poster.
pub fn props(time_s: f64) -> Vec<Solid> {
    let art =
        if time_s < POSTER_CHANGES_S { Mottled([236, 226, 200], 0.15) } else { Mottled([40, 60, 110], 0.5) };
    let crate_ = Solid::block([0.0, 0.02, 0.0], [0.33, 0.44, 0.33], Mosaic(9));
    vec![
        Solid::block(POSTER[0], POSTER[1], art),
        crate_.placed(20.0, BOX_PLACES[usize::from(time_s >= BOX_MOVES_S)]),
    ]
}

pub fn everyone(time_s: f64) -> Vec<Solid> {
    // The shirt, when and where along x each sets off, its lane in z, and its speed.
    let walkers = [
        ([200, 70, 60], 1.0, 0.35, -0.05, 0.7),
        ([70, 160, 90], 2.0, -2.6, -0.5, 0.9),
        ([230, 190, 70], 5.0, 2.6, -0.15, -1.1),
    ];
    let walker = |(shirt, start_s, x, z, speed): ([u8; 3], f32, f32, f32, f32)| {
        let walked_m = speed * (time_s as f32 - start_s).max(0.0);
        // Out through one wall and in through the other.
        (
            person(shirt, 5.0 * walked_m),
            -90.0 * speed.signum(),
            [(x + walked_m + 2.7).rem_euclid(5.4) - 2.7, z],
        )
    };
    [props(time_s), arranged(walkers.map(walker))].concat()
}

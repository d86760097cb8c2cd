//! What moves and changes in the crowded room.

use super::paint::Paint::*;
use super::solid::{Solid, placed};

pub const BOX_MOVES_S: f64 = 6.0;
pub const POSTER_CHANGES_S: f64 = 13.0;
/// The box stands at the first `[x, z]` until it moves, and then at the second.
pub const BOX_PLACES: [[f32; 2]; 2] = [[-0.62, 0.88], [0.66, 0.92]];
/// The poster is on the far wall. These are the middle of its lower edge, and its size.
pub const POSTER: [[f32; 3]; 2] = [[-0.98, 0.98, 1.99], [0.55, 0.66, 0.02]];

/// Someone who walks along x, out through one wall and in through the other.
struct Walker {
    shirt: [u8; 3],
    start_s: f32,
    start_x: f32,
    z: f32,
    velocity_m_s: f32,
}

const WALKERS: [Walker; 3] = [
    Walker { shirt: [200, 70, 60], start_s: 1.0, start_x: 0.35, z: -0.05, velocity_m_s: 0.7 },
    Walker { shirt: [70, 160, 90], start_s: 2.0, start_x: -2.6, z: -0.5, velocity_m_s: 0.9 },
    Walker { shirt: [230, 190, 70], start_s: 5.0, start_x: 2.6, z: -0.15, velocity_m_s: -1.1 },
];

impl Walker {
    fn at(&self, time_s: f64) -> Vec<Solid> {
        let walked_m = self.velocity_m_s * (time_s as f32 - self.start_s).max(0.0);
        let x = (self.start_x + walked_m + 2.7).rem_euclid(5.4) - 2.7;
        placed(person(self.shirt, 5.0 * walked_m), -90.0 * self.velocity_m_s.signum(), [x, self.z])
    }
}

/// A person who faces -z, with limbs that swing as the angle `stride` grows.
fn person(shirt: [u8; 3], stride: f32) -> Vec<Solid> {
    let trousers = Mottled([50, 62, 96], 0.4);
    let mut solids = vec![
        Solid::cylinder([0.0, 0.85, 0.0], 0.36, 0.62, Striped(shirt, shirt.map(|level| level / 2))),
        Solid::ball([0.0, 1.48, 0.0], 0.23, Mottled([214, 160, 126], 0.2)),
    ];
    for side in [-1.0, 1.0] {
        let swing = side * stride.sin();
        solids.push(Solid::cylinder([0.09 * side, 0.02, 0.14 * swing], 0.16, 0.85, trousers));
        solids.push(Solid::cylinder([0.21 * side, 0.82, -0.12 * swing], 0.1, 0.6, Plain(shirt)));
    }
    solids
}

/// The box and the poster.
pub fn props(time_s: f64) -> Vec<Solid> {
    let art =
        if time_s < POSTER_CHANGES_S { Mottled([236, 226, 200], 0.15) } else { Mottled([40, 60, 110], 0.5) };
    let box_place = if time_s >= BOX_MOVES_S { BOX_PLACES[1] } else { BOX_PLACES[0] };
    let [poster_base, poster_size] = POSTER;
    vec![
        Solid::block(poster_base, poster_size, art),
        Solid::block([0.0, 0.02, 0.0], [0.33, 0.44, 0.33], Mosaic(9)).placed(20.0, box_place),
    ]
}

/// The props and the people.
pub fn everyone(time_s: f64) -> Vec<Solid> {
    let mut solids = props(time_s);
    for walker in &WALKERS {
        solids.extend(walker.at(time_s));
    }
    solids
}

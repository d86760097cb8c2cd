//! A living room of 4.4 m by 4 m. Each piece is built facing -z about its own origin, and then placed.

use super::paint::Paint::{self, *};
use super::render::Scene;
use super::solid::Solid;

const OAK: Paint = Wood([176, 128, 84]);
const WALNUT: Paint = Wood([116, 78, 54]);
const METAL: Paint = Plain([58, 60, 66]);
const CREAM: [u8; 3] = [240, 234, 214];

pub fn furnished() -> Scene {
    let pieces = [
        (shell(4.4, 4.0), 0.0, [0.0, 0.0]),
        (vec![Solid::block([0.0, 0.0, 0.0], [2.0, 0.02, 1.5], Rug)], 0.0, [0.0, 0.6]),
        (seat(1.9, [52, 122, 128]), 0.0, [0.0, 1.52]),
        (picture(1.3, [1.2, 0.66], Landscape), 0.0, [0.0, 2.0]),
        (coffee_table(), 8.0, [0.0, 0.5]),
        (lamp(), 0.0, [1.35, 1.62]),
        (plant(), 0.0, [-1.55, 1.5]),
        (bookcase(), 90.0, [2.03, 0.55]),
        (seat(0.9, [222, 164, 70]), 112.0, [1.55, -0.85]),
        (picture(1.25, [0.55, 0.77], Mosaic(1)), 90.0, [2.2, -0.8]),
        (sideboard(), -90.0, [-1.97, 0.0]),
        (picture(1.3, [0.88, 0.66], Mosaic(2)), -90.0, [-2.2, 0.0]),
        (vec![Solid::cylinder([0.0; 3], 0.48, 0.36, Striped([200, 92, 70], CREAM))], 0.0, [-1.15, 0.55]),
        (vec![Solid::ball([0.0; 3], 0.3, Striped([70, 110, 170], CREAM))], 0.0, [1.05, 0.35]),
    ];
    Scene::new(arranged(pieces), [0.1, 2.3, -0.2])
}

/// Each piece turned by so many degrees and moved to `[x, z]`.
pub fn arranged(pieces: impl IntoIterator<Item = (Vec<Solid>, f32, [f32; 2])>) -> Vec<Solid> {
    let place = |(piece, degrees, at): (Vec<Solid>, f32, [f32; 2])| {
        piece.into_iter().map(move |solid| solid.placed(degrees, at))
    };
    pieces.into_iter().flat_map(place).collect()
}

/// Floor, ceiling, walls and skirting, centred on the origin.
pub fn shell(width: f32, depth: f32) -> Vec<Solid> {
    let wall = |length: f32, paint| {
        vec![
            Solid::block([0.0, 0.0, 0.05], [length + 0.2, 2.6, 0.1], paint),
            Solid::block([0.0, 0.0, 0.0], [length, 0.1, 0.04], Plain(CREAM)),
        ]
    };
    let slab =
        |height: f32, paint| vec![Solid::block([0.0, height, 0.0], [width + 0.2, 0.1, depth + 0.2], paint)];
    arranged([
        (slab(-0.1, Floorboards), 0.0, [0.0, 0.0]),
        (slab(2.6, Plain(CREAM)), 0.0, [0.0, 0.0]),
        (wall(width, Bricks), 0.0, [0.0, depth / 2.0]),
        (wall(depth, Mottled([226, 218, 200], 0.06)), 90.0, [width / 2.0, 0.0]),
        (wall(width, Mottled([226, 218, 200], 0.06)), 180.0, [0.0, -depth / 2.0]),
        (wall(depth, Mottled([150, 178, 170], 0.08)), -90.0, [-width / 2.0, 0.0]),
    ])
}

fn legs([x, z]: [f32; 2], height: f32) -> [Solid; 4] {
    [[-x, -z], [x, -z], [-x, z], [x, z]].map(|[x, z]| Solid::cylinder([x, 0.0, z], 0.06, height, WALNUT))
}

/// A sofa or, if narrow, an armchair.
pub fn seat(width: f32, rgb: [u8; 3]) -> Vec<Solid> {
    let (cloth, arm, cushions) = (Mottled(rgb, 0.14), width / 2.0 - 0.08, (width / 0.7) as usize);
    let mut solids = vec![
        Solid::block([0.0, 0.12, 0.0], [width, 0.18, 0.84], cloth),
        Solid::block([0.0, 0.3, 0.32], [width, 0.56, 0.2], cloth),
        Solid::block([-arm, 0.3, 0.0], [0.16, 0.32, 0.84], cloth),
        Solid::block([arm, 0.3, 0.0], [0.16, 0.32, 0.84], cloth),
    ];
    solids.extend(legs([arm, 0.34], 0.12));
    let each = (width - 0.32) / cushions as f32;
    for i in 0..cushions {
        let (x, side) = (each * (i as f32 + 0.5) - width / 2.0 + 0.16, i as f32 - 0.5);
        solids.push(Solid::block(
            [x, 0.3, -0.12],
            [each - 0.04, 0.14, 0.64],
            Mottled(rgb.map(|level| level + 18), 0.14),
        ));
        let pillow = if i == 0 { Mosaic(5) } else { Striped([231, 111, 81], CREAM) };
        solids.push(
            Solid::block([0.0, 0.44, 0.0], [0.38, 0.34, 0.12], pillow).placed(30.0 * side, [x * 1.3, 0.12]),
        );
    }
    solids
}

/// Hangs on a wall at z = 0.
pub fn picture(height: f32, [width, tall]: [f32; 2], paint: Paint) -> Vec<Solid> {
    vec![
        Solid::block([0.0, height - 0.04, -0.02], [width + 0.08, tall + 0.08, 0.04], METAL),
        Solid::block([0.0, height, -0.022], [width, tall, 0.04], paint),
    ]
}

pub fn coffee_table() -> Vec<Solid> {
    let mut solids = vec![
        Solid::block([0.0, 0.38, 0.0], [1.0, 0.05, 0.56], OAK),
        Solid::block([0.0, 0.43, 0.0], [0.28, 0.04, 0.2], Plain([70, 110, 170])).placed(15.0, [-0.26, 0.0]),
        Solid::block([0.0, 0.47, 0.0], [0.24, 0.03, 0.17], Mosaic(3)).placed(-10.0, [-0.26, 0.0]),
        Solid::cylinder([0.04, 0.43, -0.14], 0.09, 0.1, Plain(CREAM)),
        Solid::cylinder([0.26, 0.43, 0.05], 0.3, 0.04, Plain([38, 70, 83])),
        Solid::ball([0.21, 0.46, 0.02], 0.09, Plain([244, 150, 50])),
        Solid::ball([0.31, 0.46, 0.01], 0.09, Plain([200, 56, 50])),
        Solid::ball([0.27, 0.46, 0.11], 0.09, Plain([160, 190, 70])),
    ];
    solids.extend(legs([0.43, 0.21], 0.38));
    solids
}

pub fn lamp() -> Vec<Solid> {
    vec![
        Solid::cylinder([0.0, 0.0, 0.0], 0.32, 0.04, METAL),
        Solid::cylinder([0.0, 0.0, 0.0], 0.05, 1.35, METAL),
        Solid::cylinder([0.0, 1.32, 0.0], 0.42, 0.32, Mottled([255, 232, 176], 0.06)),
    ]
}

pub fn plant() -> Vec<Solid> {
    let mut solids = vec![
        Solid::cylinder([0.0; 3], 0.38, 0.38, Striped(CREAM, [38, 70, 83])),
        Solid::cylinder([0.0; 3], 0.06, 0.9, WALNUT),
    ];
    for i in 0..9u8 {
        let (step, leaves) = (f32::from(i), Mottled([66 + 5 * (i % 3), 126 + 9 * (i % 4), 70], 0.5));
        let tuft = Solid::ball([0.19 - 0.018 * step, 0.66 + 0.07 * step, 0.0], 0.36 - 0.01 * step, leaves);
        solids.push(tuft.placed(137.5 * step, [0.0, 0.0]));
    }
    solids
}

pub fn bookcase() -> Vec<Solid> {
    let mut solids = Vec::from([-0.6, 0.6].map(|x| Solid::block([x, 0.0, 0.0], [0.05, 1.85, 0.34], WALNUT)));
    for (shelf, (x, length)) in
        [(-0.1, 0.9), (0.22, 0.66), (-0.26, 0.6), (0.15, 0.8), (0.0, 0.0)].into_iter().enumerate()
    {
        let height = 0.08 + 0.43 * shelf as f32;
        solids.push(Solid::block([0.0, height, 0.0], [1.2, 0.05, 0.34], WALNUT));
        solids.extend(
            (length > 0.0).then(|| Solid::block([x, height + 0.05, 0.03], [length, 0.27, 0.22], Books)),
        );
    }
    solids.push(Solid::ball([0.32, 0.99, 0.0], 0.22, Plain([231, 111, 81])));
    solids.push(Solid::cylinder([-0.35, 0.56, 0.0], 0.16, 0.26, Striped([42, 157, 143], CREAM)));
    solids
}

pub fn sideboard() -> Vec<Solid> {
    let mut solids = vec![
        Solid::block([0.0, 0.18, 0.0], [1.5, 0.6, 0.42], OAK),
        Solid::cylinder([-0.42, 0.78, 0.0], 0.16, 0.06, METAL),
        Solid::ball([-0.42, 0.83, 0.0], 0.32, Globe),
        Solid::block([0.15, 0.78, 0.03], [0.36, 0.22, 0.18], Books),
        Solid::cylinder([0.55, 0.78, 0.0], 0.14, 0.36, Striped([233, 196, 106], [120, 50, 60])),
    ];
    for (x, rgb) in [(-0.48, CREAM), (0.0, [231, 111, 81]), (0.48, [38, 70, 83])] {
        solids.push(Solid::block([x, 0.22, -0.21], [0.44, 0.52, 0.03], Plain(rgb)));
        solids.push(Solid::ball([x, 0.6, -0.24], 0.05, METAL));
    }
    solids.extend(legs([0.66, 0.15], 0.18));
    solids
}

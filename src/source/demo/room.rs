//! A living room of 4.4 m by 4 m. Each piece is built facing -z about its own origin, and then placed.

use super::paint::Paint::{self, *};
use super::scene::Scene;
use super::solid::{Solid, placed};

const OAK: Paint = Wood([176, 128, 84]);
const WALNUT: Paint = Wood([116, 78, 54]);
const METAL: Paint = Plain([58, 60, 66]);
const CREAM: [u8; 3] = [240, 234, 214];

pub fn furnished() -> Scene {
    let pieces = [
        placed(shell(4.4, 4.0), 0.0, [0.0, 0.0]),
        placed(vec![Solid::block([0.0, 0.0, 0.0], [2.0, 0.02, 1.5], Rug)], 0.0, [0.0, 0.6]),
        placed(seat(1.9, [52, 122, 128]), 0.0, [0.0, 1.52]),
        placed(picture(1.3, [1.2, 0.66], Landscape), 0.0, [0.0, 2.0]),
        placed(coffee_table(), 8.0, [0.0, 0.5]),
        placed(lamp(), 0.0, [1.35, 1.62]),
        placed(plant(), 0.0, [-1.55, 1.5]),
        placed(bookcase(), 90.0, [2.03, 0.55]),
        placed(seat(0.9, [222, 164, 70]), 112.0, [1.55, -0.85]),
        placed(picture(1.25, [0.55, 0.77], Mosaic(1)), 90.0, [2.2, -0.8]),
        placed(sideboard(), -90.0, [-1.97, 0.0]),
        placed(picture(1.3, [0.88, 0.66], Mosaic(2)), -90.0, [-2.2, 0.0]),
        placed(
            vec![Solid::cylinder([0.0; 3], 0.48, 0.36, Striped([200, 92, 70], CREAM))],
            0.0,
            [-1.15, 0.55],
        ),
        placed(vec![Solid::ball([0.0; 3], 0.3, Striped([70, 110, 170], CREAM))], 0.0, [1.05, 0.35]),
    ];
    Scene::new(pieces.concat(), [0.1, 2.3, -0.2])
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
    [
        placed(slab(-0.1, Floorboards), 0.0, [0.0, 0.0]),
        placed(slab(2.6, Plain(CREAM)), 0.0, [0.0, 0.0]),
        placed(wall(width, Bricks), 0.0, [0.0, depth / 2.0]),
        placed(wall(depth, Mottled([226, 218, 200], 0.06)), 90.0, [width / 2.0, 0.0]),
        placed(wall(width, Mottled([226, 218, 200], 0.06)), 180.0, [0.0, -depth / 2.0]),
        placed(wall(depth, Mottled([150, 178, 170], 0.08)), -90.0, [-width / 2.0, 0.0]),
    ]
    .concat()
}

fn legs([x, z]: [f32; 2], height: f32) -> [Solid; 4] {
    [[-x, -z], [x, -z], [-x, z], [x, z]].map(|[x, z]| Solid::cylinder([x, 0.0, z], 0.06, height, WALNUT))
}

/// A sofa or, if narrow, an armchair.
pub fn seat(width: f32, rgb: [u8; 3]) -> Vec<Solid> {
    let cloth = Mottled(rgb, 0.14);
    let arm = width / 2.0 - 0.08;
    let mut solids = vec![
        Solid::block([0.0, 0.12, 0.0], [width, 0.18, 0.84], cloth),
        Solid::block([0.0, 0.3, 0.32], [width, 0.56, 0.2], cloth),
        Solid::block([-arm, 0.3, 0.0], [0.16, 0.32, 0.84], cloth),
        Solid::block([arm, 0.3, 0.0], [0.16, 0.32, 0.84], cloth),
    ];
    solids.extend(legs([arm, 0.34], 0.12));
    let cushions = (width / 0.7) as usize;
    let cushion_width = (width - 0.32) / cushions as f32;
    let lighter_cloth = Mottled(rgb.map(|level| level + 18), 0.14);
    for i in 0..cushions {
        let x = cushion_width * (i as f32 + 0.5) - width / 2.0 + 0.16;
        solids.push(Solid::block([x, 0.3, -0.12], [cushion_width - 0.04, 0.14, 0.64], lighter_cloth));
        let paint = if i == 0 { Mosaic(5) } else { Striped([231, 111, 81], CREAM) };
        let pillow = Solid::block([0.0, 0.44, 0.0], [0.38, 0.34, 0.12], paint);
        solids.push(pillow.placed(30.0 * (i as f32 - 0.5), [x * 1.3, 0.12]));
    }
    solids
}

/// A framed picture that hangs at `height` on a wall at z = 0.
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
        let step = f32::from(i);
        let leaves = Mottled([66 + 5 * (i % 3), 126 + 9 * (i % 4), 70], 0.5);
        let tuft = Solid::ball([0.19 - 0.018 * step, 0.66 + 0.07 * step, 0.0], 0.36 - 0.01 * step, leaves);
        solids.push(tuft.placed(137.5 * step, [0.0, 0.0]));
    }
    solids
}

/// Where some books stand along their shelf.
struct BookRow {
    middle: f32,
    length: f32,
}

pub fn bookcase() -> Vec<Solid> {
    let mut solids = Vec::from([-0.6, 0.6].map(|x| Solid::block([x, 0.0, 0.0], [0.05, 1.85, 0.34], WALNUT)));
    let rows_of_books = [
        BookRow { middle: -0.1, length: 0.9 },
        BookRow { middle: 0.22, length: 0.66 },
        BookRow { middle: -0.26, length: 0.6 },
        BookRow { middle: 0.15, length: 0.8 },
    ];
    for shelf in 0..5 {
        let height = 0.08 + 0.43 * shelf as f32;
        solids.push(Solid::block([0.0, height, 0.0], [1.2, 0.05, 0.34], WALNUT));
        if let Some(row) = rows_of_books.get(shelf) {
            solids.push(Solid::block([row.middle, height + 0.05, 0.03], [row.length, 0.27, 0.22], Books));
        }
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

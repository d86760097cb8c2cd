//! Larger rooms, for loop closure and paging.

use super::paint::Paint::*;
use super::room::{bookcase, coffee_table, lamp, picture, plant, seat, shell, sideboard};
use super::scene::Scene;
use super::solid::{Solid, placed};

const CLOTHS: [[u8; 3]; 4] = [[52, 122, 128], [222, 164, 70], [150, 70, 90], [90, 120, 190]];

/// One of many groups of furniture, no two alike, against a wall at z = 0.
fn group(number: u8) -> Vec<Solid> {
    let cloth = CLOTHS[usize::from(number % 4)];
    let vary = f32::from(number.wrapping_mul(7) % 5) / 4.0;
    let main = match number % 5 {
        0 => placed(seat(1.5 + 0.3 * vary, cloth), 0.0, [0.0, -0.46]),
        1 => placed(sideboard(), 0.0, [0.0, -0.23]),
        2 => placed(seat(0.9, cloth), 12.0 * vary, [0.0, -0.6]),
        3 => placed(bookcase(), 0.0, [0.0, -0.18]),
        _ => placed(coffee_table(), 0.0, [0.0, -0.4]),
    };
    let beside = match number % 3 {
        0 => plant(),
        1 => lamp(),
        _ => vec![Solid::block([0.0; 3], [0.33, 0.66 + 0.44 * vary, 0.33], Mosaic(40 + i32::from(number)))],
    };
    let art = picture(1.15 + 0.2 * vary, [0.55 + 0.44 * vary, 0.55], Mosaic(10 + i32::from(number)));
    // The picture hangs to one side of a bookcase, and above anything else.
    let art_x = if number % 5 == 3 { -1.15 } else { 0.4 * vary - 0.2 };
    [main, placed(beside, 30.0 * vary, [1.1, -0.35]), placed(art, 0.0, [art_x, 0.0])].concat()
}

/// A hall of 9.6 m by 9.6 m, furnished along its walls.
pub fn hall() -> Scene {
    let mut solids = shell(9.6, 9.6);
    for wall in 0..4 {
        for place in 0..3 {
            let along_wall =
                placed(group(3 * wall + place), 0.0, [2.9 * (f32::from(place) - 1.0) - 0.2, 4.8]);
            solids.extend(placed(along_wall, 90.0 * f32::from(wall), [0.0, 0.0]));
        }
    }
    Scene::new(solids, [0.0, 2.3, 0.0])
}

/// A room whose opposite corners are the same in every detail. Only what stands between them differs.
pub fn twins() -> Scene {
    let wall = |paint| vec![Solid::block([0.0, 0.0, 0.05], [5.2, 2.6, 0.1], paint)];
    let half_floor = vec![Solid::block([0.0, -0.1, 0.0], [5.2, 0.1, 2.6], Floorboards)];
    let corner = [
        placed(wall(Bricks), 0.0, [0.0, 2.5]),
        placed(wall(Mottled([226, 218, 200], 0.06)), 90.0, [2.5, 0.0]),
        placed(half_floor, 0.0, [0.0, 1.3]),
        placed(group(0), 0.0, [0.9, 2.5]),
        placed(group(1), 90.0, [2.5, 0.9]),
    ]
    .concat();
    let pieces = [
        placed(corner.clone(), 0.0, [0.0, 0.0]),
        placed(corner, 180.0, [0.0, 0.0]),
        placed(group(3), 90.0, [2.5, -1.6]),
    ];
    Scene::new(pieces.concat(), [0.0, 2.3, 0.0])
}

/// A corridor along z, 3.4 m wide and 66 m long, furnished on both sides.
pub fn corridor() -> Scene {
    let mut solids = shell(3.4, 66.0);
    for number in 0..40u8 {
        let side = if number.is_multiple_of(2) { 1.0 } else { -1.0 };
        solids.extend(placed(group(number), 90.0 * side, [1.7 * side, 1.6 * f32::from(number) - 31.0]));
    }
    Scene::new(solids, [0.0, 2.3, 0.0])
}

//! Larger rooms, for loop closure and paging.

use super::paint::Paint::*;
use super::render::Scene;
use super::room::*;
use super::solid::Solid;

const CLOTHS: [[u8; 3]; 4] = [[52, 122, 128], [222, 164, 70], [150, 70, 90], [90, 120, 190]];

/// One of many groups of furniture, no two alike, against a wall at z = 0.
fn group(number: u8) -> Vec<Solid> {
    let (cloth, vary) = (CLOTHS[usize::from(number % 4)], f32::from(number.wrapping_mul(7) % 5) / 4.0);
    let (main, from_wall) = match number % 5 {
        0 => (seat(1.5 + 0.3 * vary, cloth), 0.46),
        1 => (sideboard(), 0.23),
        2 => (seat(0.9, cloth), 0.6),
        3 => (bookcase(), 0.18),
        _ => (coffee_table(), 0.4),
    };
    let beside = match number % 3 {
        0 => plant(),
        1 => lamp(),
        _ => vec![Solid::block([0.0; 3], [0.33, 0.66 + 0.44 * vary, 0.33], Mosaic(40 + i32::from(number)))],
    };
    let art = picture(1.15 + 0.2 * vary, [0.55 + 0.44 * vary, 0.55], Mosaic(10 + i32::from(number)));
    let art_at = if number % 5 == 3 { -1.15 } else { 0.4 * vary - 0.2 };
    arranged([
        (main, 12.0 * vary * f32::from(number % 5 == 2), [0.0, -from_wall]),
        (beside, 30.0 * vary, [1.1, -0.35]),
        (art, 0.0, [art_at, 0.0]),
    ])
}

/// A hall of 9.6 m by 9.6 m, furnished along its walls.
pub fn hall() -> Scene {
    let side = |side: u8| {
        let groups =
            (0..3).map(|place| (group(3 * side + place), 0.0, [2.9 * (f32::from(place) - 1.0) - 0.2, 4.8]));
        (arranged(groups), 90.0 * f32::from(side), [0.0; 2])
    };
    Scene::new([shell(9.6, 9.6), arranged((0..4).map(side))].concat(), [0.0, 2.3, 0.0])
}

/// A room whose opposite corners are the same in every detail. Only what stands between them differs.
pub fn twins() -> Scene {
    let corner = arranged([
        (vec![Solid::block([0.0, 0.0, 0.05], [5.2, 2.6, 0.1], Bricks)], 0.0, [0.0, 2.5]),
        (
            vec![Solid::block([0.0, 0.0, 0.05], [5.2, 2.6, 0.1], Mottled([226, 218, 200], 0.06))],
            90.0,
            [2.5, 0.0],
        ),
        (vec![Solid::block([0.0, -0.1, 0.0], [5.2, 0.1, 2.6], Floorboards)], 0.0, [0.0, 1.3]),
        (group(0), 0.0, [0.9, 2.5]),
        (group(1), 90.0, [2.5, 0.9]),
    ]);
    let pieces = [(corner.clone(), 0.0, [0.0; 2]), (corner, 180.0, [0.0; 2]), (group(3), 90.0, [2.5, -1.6])];
    Scene::new(arranged(pieces), [0.0, 2.3, 0.0])
}

/// A corridor along z, 3.4 m wide and 66 m long, furnished on both sides.
pub fn corridor() -> Scene {
    let place = |number: u8| {
        let side = if number.is_multiple_of(2) { 1.0 } else { -1.0 };
        (group(number), 90.0 * side, [1.7 * side, 1.6 * f32::from(number) - 31.0])
    };
    Scene::new([shell(3.4, 66.0), arranged((0..40).map(place))].concat(), [0.0, 2.3, 0.0])
}

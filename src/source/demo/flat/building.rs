//! A flat's walls and furniture, as solids.

use fastrand::Rng;

use super::layout::{Hole, Layout, PARTITION_M, Place};
use crate::source::demo::paint::Paint::{self, *};
use crate::source::demo::room::{bookcase, lamp, picture, plant, seat, sideboard};
use crate::source::demo::scene::Scene;
use crate::source::demo::solid::{Solid, placed};

/// Each room has its own half of a partition.
const SKIN_M: f32 = PARTITION_M / 2.0;
const PLASTERS: [[u8; 3]; 4] = [[226, 218, 200], [150, 178, 170], [214, 190, 170], [176, 190, 214]];
const CLOTHS: [[u8; 3]; 4] = [[52, 122, 128], [222, 164, 70], [150, 70, 90], [90, 120, 190]];
const SKIRTING: Paint = Plain([240, 234, 214]);
/// Furniture keeps this far from corners, where it would meet the next wall's.
const CORNER_M: f32 = 0.5;

impl Layout {
    pub fn scene(&self) -> Scene {
        let mut random = Rng::with_seed(self.seed ^ 0xf1a7);
        let mut solids = Vec::new();
        for (number, chamber) in self.chambers.iter().enumerate() {
            let corners = &chamber.corners;
            let least = corners.iter().fold(corners[0], |least, at| least.inf(at));
            let most = corners.iter().fold(corners[0], |most, at| most.sup(at));
            let middle = (least + most) / 2.0;
            let size = (most - least).add_scalar(PARTITION_M);
            solids.push(Solid::block([middle.x, -0.1, middle.y], [size.x, 0.1, size.y], Floorboards));
            solids.push(Solid::block(
                [middle.x, self.height_m, middle.y],
                [size.x, 0.1, size.y],
                Mottled([240, 234, 214], 0.04),
            ));

            let plaster = Mottled(PLASTERS[random.usize(..PLASTERS.len())], 0.1);
            for (index, &from) in corners.iter().enumerate() {
                let along = corners[(index + 1) % corners.len()] - from;
                let holes = self.holes_in(from, along);
                let mut wall = self.masonry(along.norm(), &holes, plaster);
                wall.extend(furniture(along.norm(), &holes, number == 0, &mut random));
                // Furniture is built facing -z, so each wall is built from its end back to its start.
                solids.extend(placed(wall, along.y.atan2(-along.x).to_degrees(), (from + along).into()));
            }
        }
        Scene::new(solids, [self.chambers[0].middle.x, 2.3, self.chambers[0].middle.y])
    }

    /// The holes in a wall, each with its stretch as measured from the wall's end, in that order.
    fn holes_in(&self, from: Place, along: Place) -> Vec<([f32; 2], Hole)> {
        let mut holes = Vec::new();
        for &hole in &self.holes {
            let [a, b] = hole.ends.map(|end| (from + along - end).dot(&along) / along.norm());
            let is_in_line =
                hole.ends.iter().all(|end| along.perp(&(end - from)).abs() < PARTITION_M * along.norm());
            if is_in_line && a.min(b) > 0.0 && a.max(b) < along.norm() {
                holes.push(([a.min(b), a.max(b)], hole));
            }
        }
        holes.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        holes
    }

    /// A wall whose face is z = 0, from x = 0 on.
    fn masonry(&self, length_m: f32, holes: &[([f32; 2], Hole)], plaster: Paint) -> Vec<Solid> {
        let block = |[start, end]: [f32; 2], [bottom, top]: [f32; 2]| {
            Solid::block(
                [(start + end) / 2.0, bottom, SKIN_M / 2.0],
                [end - start, top - bottom, SKIN_M],
                plaster,
            )
        };
        let mut solids = Vec::new();
        for [start, end] in stretches_between(length_m, holes.iter().map(|(stretch, _)| *stretch)) {
            solids.push(block([start, end], [0.0, self.height_m]));
            solids.push(Solid::block(
                [(start + end) / 2.0, 0.0, -0.008],
                [end - start, 0.1, 0.016],
                SKIRTING,
            ));
        }
        for &(stretch, hole) in holes {
            solids.push(block(stretch, [hole.heights_m[1], self.height_m]));
            if !hole.is_door() {
                solids.push(block(stretch, [0.0, hole.heights_m[0]]));
                let width_m = stretch[1] - stretch[0];
                solids.push(Solid::block(
                    [stretch[0] + width_m / 2.0, 0.2, -0.08],
                    [0.8 * width_m, 0.55, 0.1],
                    Books,
                ));
            }
        }
        solids
    }
}

fn stretches_between(length_m: f32, holes: impl Iterator<Item = [f32; 2]>) -> Vec<[f32; 2]> {
    let ends: Vec<f32> = [0.0].into_iter().chain(holes.flatten()).chain([length_m]).collect();
    ends.as_chunks().0.to_vec()
}

/// What stands and hangs along a wall. A corridor has only pictures.
fn furniture(length_m: f32, holes: &[([f32; 2], Hole)], is_corridor: bool, random: &mut Rng) -> Vec<Solid> {
    let mut solids = Vec::new();
    for [start, end] in stretches_between(length_m, holes.iter().map(|(stretch, _)| *stretch)) {
        let count = ((end - start) / 1.5) as usize;
        for place in 0..count.max(usize::from(end - start > 0.9)) {
            let x = start + (end - start) * (place as f32 + 0.5) / count.max(1) as f32;
            let size = [0.45 + 0.25 * random.f32(), 0.45 + 0.3 * random.f32()];
            solids.extend(placed(
                picture(1.15 + 0.3 * random.f32(), size, Mosaic(random.i32(10..10_000))),
                0.0,
                [x, 0.0],
            ));
        }
        let room_m = end - start - 2.0 * CORNER_M;
        if is_corridor || room_m < 0.3 {
            continue;
        }
        let cloth = CLOTHS[random.usize(..CLOTHS.len())];
        let (piece, depth_m) = match random.u8(..4) {
            0 if room_m > 2.0 => (seat(1.8, cloth), 0.46),
            1 if room_m > 1.6 => (sideboard(), 0.23),
            2 if room_m > 1.3 => (bookcase(), 0.18),
            3 if room_m > 1.3 => (vec![Solid::block([0.0; 3], [1.2, 2.0, 0.55], Wood([176, 128, 84]))], 0.29),
            0 | 1 => (plant(), 0.4),
            _ => (lamp(), 0.3),
        };
        solids.extend(placed(piece, 0.0, [(start + end) / 2.0, -depth_m]));
    }
    solids
}

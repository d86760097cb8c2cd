//! Soft shadows and the darkness of corners, baked once into a coarse grid.

use super::solid::{Solid, Vector};

const CELL_M: f32 = 0.08;
/// How far from a surface its light is looked up, so that it does not shade itself.
const LIFT_M: f32 = 0.13;
/// Solids further away than this do not darken a point.
const REACH_M: f32 = 0.4;

/// Nor do those further away than this shadow it.
const SHADOW_M: f32 = 4.0;

/// One value for each point of a regular grid.
struct Field {
    origin: Vector,
    size: [usize; 3],
    values: Vec<f32>,
}

impl Field {
    fn point(&self, index: usize) -> Vector {
        let [width, height, _] = self.size;
        self.origin
            + Vector::from(
                [index % width, index / width % height, index / (width * height)].map(|i| i as f32),
            ) * CELL_M
    }

    #[inline]
    fn at(&self, point: &Vector) -> f32 {
        let scaled = (point - self.origin) * (1.0 / CELL_M);
        let split = |axis: usize| {
            let whole = (scaled[axis] as i32).clamp(0, self.size[axis] as i32 - 2);
            (whole as usize, scaled[axis] - whole as f32)
        };
        let ((x, s), (y, t), (z, u), [width, height, _]) = (split(0), split(1), split(2), self.size);
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let line = |at: usize| mix(self.values[at], self.values[at + 1], s);
        let sheet = |at: usize| mix(line(at), line(at + width), t);
        let first = x + width * (y + height * z);
        mix(sheet(first), sheet(first + width * height), u)
    }
}

/// A lamp at a fixed place, and light from all around. It does not depend on the viewpoint.
pub struct Light {
    lamp: Vector,
    brightness: Field,
}

impl Light {
    pub fn bake(solids: &[Solid], lamp: Vector) -> Self {
        let reach =
            |solid: &Solid| solid.world_from_own.matrix().abs() * solid.half + Vector::repeat(REACH_M);
        let origin = solids.iter().fold(lamp, |least, solid| least.inf(&(solid.centre - reach(solid))));
        let end = solids.iter().fold(lamp, |most, solid| most.sup(&(solid.centre + reach(solid))));
        let cell_of =
            |point: Vector| -> [usize; 3] { ((point - origin) / CELL_M).map(|cells| cells as usize).into() };
        let size = cell_of(end).map(|cells| cells + 2);

        let mut clearance = Field { origin, size, values: vec![REACH_M; size.iter().product()] };
        for solid in solids {
            let (from, to) = (cell_of(solid.centre - reach(solid)), cell_of(solid.centre + reach(solid)));
            for (z, y) in (from[2]..=to[2]).flat_map(|z| (from[1]..=to[1]).map(move |y| (z, y))) {
                for index in (from[0]..=to[0]).map(|x| x + size[0] * (y + size[1] * z)) {
                    clearance.values[index] =
                        clearance.values[index].min(solid.distance(&clearance.point(index)));
                }
            }
        }
        let brightness = |(index, &open_m): (usize, &f32)| {
            let lit = if open_m > 0.0 && open_m < 2.5 * LIFT_M {
                lamp_share(&clearance, clearance.point(index), lamp)
            } else {
                0.0
            };
            (0.6 + 0.4 * (open_m / LIFT_M).clamp(0.0, 1.0)) * (0.78 + 0.22 * lit)
        };
        let values = clearance.values.iter().enumerate().map(brightness).collect();
        Self { lamp, brightness: Field { values, ..clearance } }
    }

    /// What a surface's colour is multiplied by.
    #[inline]
    pub fn on(&self, point: &Vector, normal: &Vector) -> f32 {
        let to_lamp = self.lamp - point;
        self.brightness.at(&(point + normal * LIFT_M)) * (0.84 + 0.22 * normal.dot(&to_lamp) / to_lamp.norm())
    }
}

/// How much of the lamp a point sees, from how narrowly the way to it clears the solids.
fn lamp_share(clearance: &Field, point: Vector, lamp: Vector) -> f32 {
    let (direction, length) = ((lamp - point).normalize(), (lamp - point).norm());
    let (mut along, mut share) = (0.1, 1f32);
    while along < (length - 0.2).min(SHADOW_M) && share > 0.0 {
        let open_m = clearance.at(&(point + direction * along));
        share = share.min(8.0 * open_m / along);
        along += open_m.max(CELL_M);
    }
    share.max(0.0)
}

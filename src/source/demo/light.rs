//! Soft shadows and the darkness of corners, baked once into a coarse grid.

use super::solid::{Solid, Vector};

const CELL_M: f32 = 0.08;
/// A surface's light is looked up this far above it, so that it does not shade itself.
const LIFT_M: f32 = 0.13;
/// Solids further away than this do not darken a point.
const REACH_M: f32 = 0.4;
/// Solids further away than this cast no shadow on a point.
const SHADOW_M: f32 = 4.0;

/// One value for each point of a regular grid.
struct Field {
    origin: Vector,
    size: [usize; 3],
    values: Vec<f32>,
}

impl Field {
    /// The grid point whose value is at `index`.
    fn point(&self, index: usize) -> Vector {
        let [width, height, _] = self.size;
        let cell = [index % width, index / width % height, index / (width * height)];
        self.origin + Vector::from(cell.map(|along| along as f32)) * CELL_M
    }

    /// Interpolates between the eight grid points around `point`.
    #[inline]
    fn at(&self, point: &Vector) -> f32 {
        let scaled = (point - self.origin) * (1.0 / CELL_M);
        let split = |axis: usize| {
            let whole = (scaled[axis] as i32).clamp(0, self.size[axis] as i32 - 2);
            (whole as usize, scaled[axis] - whole as f32)
        };
        let (x, share_x) = split(0);
        let (y, share_y) = split(1);
        let (z, share_z) = split(2);
        let [width, height, _] = self.size;
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let line = |at: usize| mix(self.values[at], self.values[at + 1], share_x);
        let sheet = |at: usize| mix(line(at), line(at + width), share_y);
        let first = x + width * (y + height * z);
        mix(sheet(first), sheet(first + width * height), share_z)
    }
}

/// A lamp at a fixed place, and light from all around. It does not depend on the viewpoint.
pub struct Light {
    lamp: Vector,
    brightness: Field,
}

impl Light {
    pub fn bake(solids: &[Solid], lamp: Vector) -> Self {
        let clearance = clearance(solids, lamp);
        let values = (0..clearance.values.len()).map(|index| brightness(&clearance, index, lamp)).collect();
        Self { lamp, brightness: Field { values, ..clearance } }
    }

    /// What a surface's colour is multiplied by.
    #[inline]
    pub fn on(&self, point: &Vector, normal: &Vector) -> f32 {
        let to_lamp = self.lamp - point;
        self.brightness.at(&(point + normal * LIFT_M)) * (0.84 + 0.22 * normal.dot(&to_lamp) / to_lamp.norm())
    }
}

/// The distance to the nearest solid, up to `REACH_M`, on a grid that holds all the solids and the lamp.
fn clearance(solids: &[Solid], lamp: Vector) -> Field {
    let reach = |solid: &Solid| solid.world_from_own.matrix().abs() * solid.half + Vector::repeat(REACH_M);
    let origin = solids.iter().fold(lamp, |least, solid| least.inf(&(solid.centre - reach(solid))));
    let end = solids.iter().fold(lamp, |most, solid| most.sup(&(solid.centre + reach(solid))));
    let cell_of = |point: Vector| ((point - origin) / CELL_M).map(|cells| cells as usize);
    let size = cell_of(end).add_scalar(2);

    let mut field = Field { origin, size: size.into(), values: vec![REACH_M; size.product()] };
    for solid in solids {
        let from = cell_of(solid.centre - reach(solid));
        let to = cell_of(solid.centre + reach(solid));
        for z in from.z..=to.z {
            for y in from.y..=to.y {
                for x in from.x..=to.x {
                    let index = x + size.x * (y + size.y * z);
                    field.values[index] = field.values[index].min(solid.distance(&field.point(index)));
                }
            }
        }
    }
    field
}

/// The light at one grid point. Shadows are traced only near surfaces, where the light is looked up.
fn brightness(clearance: &Field, index: usize, lamp: Vector) -> f32 {
    let open_m = clearance.values[index];
    let is_near_surface = open_m > 0.0 && open_m < 2.5 * LIFT_M;
    let lit = if is_near_surface { lamp_share(clearance, clearance.point(index), lamp) } else { 0.0 };
    (0.6 + 0.4 * (open_m / LIFT_M).clamp(0.0, 1.0)) * (0.78 + 0.22 * lit)
}

/// How much of the lamp a point sees, from how narrowly the way to it clears the solids.
fn lamp_share(clearance: &Field, point: Vector, lamp: Vector) -> f32 {
    let direction = (lamp - point).normalize();
    let length = (lamp - point).norm();
    let mut along = 0.1;
    let mut share = 1f32;
    while along < (length - 0.2).min(SHADOW_M) && share > 0.0 {
        let open_m = clearance.at(&(point + direction * along));
        share = share.min(8.0 * open_m / along);
        along += open_m.max(CELL_M);
    }
    share.max(0.0)
}

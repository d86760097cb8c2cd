//! The part of a storey that rays passed over, at any height. So what is under furniture counts, if the wall above showed.

use std::f64::consts::TAU;

use nalgebra::Point3;

use super::line::{Place, bounds};
use super::storeys::Storey;
use super::sweep::Vantage;

pub const CELL_M: f64 = 0.025;
/// That is 100 m by 100 m.
const MAX_CELLS: f64 = 1.6e7;
const MARGIN_M: f64 = 1.5;
/// Each sweep marks a fan of this many rays in a full turn.
const BEARINGS: usize = 1024;
/// A ray goes as far as the third furthest of its points, so that a stray pixel carries it through no wall.
const WITNESSES: usize = 3;
/// It stops this far short of that, and two sigmas more.
const SHORT_M: f64 = 0.02;
const MIN_SWEEPS: u8 = 2;

/// Square cells over a part of the plan.
#[derive(Clone, Copy)]
pub struct Lattice {
    pub least: Place,
    pub size: [usize; 2],
}

impl Lattice {
    pub fn cells(&self) -> usize {
        self.size[0] * self.size[1]
    }

    pub fn cell_at(&self, at: &Place) -> Option<usize> {
        let x = (at.x - self.least.x) / CELL_M;
        let y = (at.y - self.least.y) / CELL_M;
        let is_inside = x >= 0.0 && y >= 0.0 && x < self.size[0] as f64 && y < self.size[1] as f64;
        if is_inside { Some(y as usize * self.size[0] + x as usize) } else { None }
    }

    pub fn middle_of(&self, cell: usize) -> Place {
        self.least
            + Place::new((cell % self.size[0]) as f64 + 0.5, (cell / self.size[0]) as f64 + 0.5) * CELL_M
    }

    /// The margin keeps all that matters off the border, so a row's end may wrap.
    pub fn neighbours(&self, cell: usize) -> impl Iterator<Item = usize> + use<> {
        let width = self.size[0];
        let cells = self.cells();
        [cell.wrapping_sub(1), cell + 1, cell.wrapping_sub(width), cell + width]
            .into_iter()
            .filter(move |&other| other < cells)
    }
}

pub struct FreeSpace {
    pub lattice: Lattice,
    /// How many sweeps passed over each cell.
    passes: Vec<u8>,
}

impl FreeSpace {
    pub fn of(storey: &Storey) -> Result<Self, &'static str> {
        let cameras = storey.vantages.iter().map(|vantage| vantage.world_from_camera.translation.vector.xz());
        let places = storey.points.iter().map(|point| point.at).chain(cameras);
        let [least, most] = bounds(places);
        let size = (most - least).add_scalar(2.0 * MARGIN_M) / CELL_M;
        if size.product().is_nan() || size.product() > MAX_CELLS {
            return Err(
                "a storey of more than 10,000 square metres is too large for one plan. Plan it in parts",
            );
        }
        let lattice =
            Lattice { least: least.add_scalar(-MARGIN_M), size: size.map(|cells| cells as usize).into() };
        let mut passes = vec![0u8; lattice.cells()];
        let mut last_sweeps = vec![u32::MAX; lattice.cells()];
        for (sweep, vantage) in (0..).zip(&storey.vantages) {
            let camera = vantage.world_from_camera.translation.vector.xz();
            for (bearing, reach_m) in reaches_m(vantage).into_iter().enumerate() {
                let (sine, cosine) = (TAU * (bearing as f64 + 0.5) / BEARINGS as f64).sin_cos();
                let step = Place::new(cosine, sine) * (0.7 * CELL_M);
                for count in 0..(reach_m / (0.7 * CELL_M)) as u32 {
                    let along = f64::from(count);
                    let Some(cell) =
                        lattice.cell_at(&Place::new(camera.x + step.x * along, camera.y + step.y * along))
                    else {
                        break;
                    };
                    if last_sweeps[cell] != sweep {
                        last_sweeps[cell] = sweep;
                        passes[cell] = passes[cell].saturating_add(1);
                    }
                }
            }
        }
        Ok(Self { lattice, passes })
    }

    pub fn is_free(&self, cell: usize) -> bool {
        self.passes[cell] >= MIN_SWEEPS
    }

    pub fn is_free_at(&self, at: &Place) -> bool {
        self.lattice.cell_at(at).is_some_and(|cell| self.is_free(cell))
    }
}

/// How far along the plan a sweep saw at each bearing.
fn reaches_m(Vantage { sweep, world_from_camera }: &Vantage) -> Vec<f64> {
    let mut furthest = vec![[0.0; WITNESSES]; BEARINGS];
    for y in (0..sweep.camera.height).step_by(2) {
        for x in 0..sweep.camera.width {
            let Some(point) = sweep.point(x, y) else { continue };
            let level = world_from_camera * Point3::from(point);
            // What seems to be under the floor is a reflection in it, or a stairwell.
            if level.y > 0.15 {
                continue;
            }
            let offset = (level.coords - world_from_camera.translation.vector).xz();
            let bearing = ((offset.y.atan2(offset.x) / TAU + 1.0) * BEARINGS as f64) as usize % BEARINGS;
            let reach_m = offset.norm() - SHORT_M - 2.0 * sweep.sigma_m(point.z);
            if reach_m > furthest[bearing][0] {
                furthest[bearing][0] = reach_m;
                furthest[bearing].sort_unstable_by(f64::total_cmp);
            }
        }
    }
    furthest.iter().map(|reaches_m| reaches_m[0]).collect()
}

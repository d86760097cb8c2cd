//! The steps from a raw surface to a finished one, in their order.

use nalgebra::{Isometry3, Vector3};

use super::clean::{self, Refit};
use super::cuts::{self, CropBox, Cut, Region};
use super::decimate::decimated;
use super::level::above_table;
use super::neighbours::Neighbours;
use super::placing::{Placing, turn_upright};
use super::solid::{self, Bounds};
use super::{holes, print};
use crate::Result;
use crate::geometry::{Extent, Plane, Surface};
use crate::gpu::Gpu;
use crate::progress::{reached, stage};

/// A solid with too many handles or shells for its count of triangles is made again, with cells this much larger.
const COARSER: f32 = 1.6;
const MAX_COARSENINGS: usize = 16;

/// Which steps to take. The default takes none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finishing {
    /// Puts the floor at y = 0, and squares the walls with the axes.
    pub level: bool,
    pub placing: Placing,
    /// The box and the cuts are in the scan's world.
    pub crop_box: Option<CropBox>,
    pub cuts: Vec<Cut>,
    /// Removes the largest level surface, and all that is under it.
    pub remove_floor: bool,
    /// Removes the points that were fused with less weight.
    pub min_weight: Option<f32>,
    /// This is in the axes of the placed model.
    pub crop: Option<Extent>,
    /// Removes the points that are this many sigmas further from their neighbours than is usual.
    pub outlier_sigmas: Option<f64>,
    /// Removes the connected pieces that have less area.
    pub min_piece_m2: Option<f32>,
    /// Moves each point onto the plane of this many neighbours, and gives it that plane's normal.
    pub smooth: Option<usize>,
    /// Gives each point the normal of the plane of this many neighbours.
    pub normals: Option<usize>,
    /// Fills the holes that are no wider than this.
    pub fill_holes_m: Option<f32>,
    /// Closes the surface into a watertight solid.
    pub solid: bool,
    /// Makes a solid of one shell, upright on a flat base.
    pub printable: bool,
    /// Decimates the mesh to at most this many triangles.
    pub triangles: Option<usize>,
}

/// What finishing needs to know of the scan.
pub struct Setting<'a> {
    pub gpu: &'a Gpu,
    pub voxel_m: f32,
    /// Roughly which way is up, or nearly exactly if it `is_gravity`.
    pub up: Vector3<f32>,
    pub is_gravity: bool,
    /// The scan is of an object in a box, so it has no floor.
    pub is_object: bool,
}

/// A surface after finishing.
pub struct Shaped {
    pub surface: Surface,
    pub placed_from_scan: Isometry3<f32>,
    /// What could not be done as asked.
    pub warnings: Vec<String>,
}

impl Shaped {
    /// The volume, if the surface is closed.
    pub fn volume_m3(&self) -> Option<f64> {
        if holes::is_closed(&self.surface) { Some(self.surface.volume_m3()) } else { None }
    }
}

impl Finishing {
    /// Whether a cloud must start as a mesh, since only a mesh has pieces.
    pub fn needs_a_mesh(&self) -> bool {
        self.min_piece_m2.is_some() || !self.cuts.is_empty()
    }

    /// Whether the finished model's y axis is known to point down.
    pub fn stands_upright(&self) -> bool {
        self.level || self.placing.up.is_some()
    }

    pub fn apply(&self, mut surface: Surface, setting: &Setting) -> Result<Shaped> {
        let mut warnings = Vec::new();
        let mut placed_from_scan = self.placement(&surface, setting, &mut warnings);
        if placed_from_scan != Isometry3::identity() {
            surface = surface.moved(&placed_from_scan);
        }
        let mut bounds = Bounds { extent: self.crop, has_base: self.printable, ..Bounds::default() };
        let up = if self.stands_upright() { -Vector3::y() } else { placed_from_scan * setting.up };
        let is_up_exact = setting.is_gravity || self.stands_upright();
        let mut table =
            self.cuts.iter().rev().find_map(Cut::support).map(|table| table.moved(&placed_from_scan));
        if table.is_none() && self.printable && !is_up_exact && !setting.is_object {
            table = surface.support(&up, is_up_exact);
        }

        // What stands on a table is a loose piece only once that has gone.
        let is_piece = |cut: &Cut| matches!(cut.region, Region::Piece(_));
        let (early_cuts, late_cuts) =
            self.cuts.split_at(self.cuts.iter().position(is_piece).unwrap_or(self.cuts.len()));
        surface = self.cropped(surface, &placed_from_scan, &mut bounds.planes);
        surface =
            stage(0.0..0.1, || cut(surface, early_cuts, setting, &placed_from_scan, &mut bounds.planes))?;
        if self.remove_floor && !self.cuts.iter().any(|cut| cut.support().is_some()) {
            if let Some(found) = surface.support(&up, is_up_exact) {
                table = Some(found);
                bounds.planes.push(above_table(&found, setting.voxel_m));
                surface = cuts::within(surface, &bounds.planes);
            } else {
                warnings.push("no table or floor was found, so none was removed".into());
            }
        }
        surface =
            stage(0.1..0.2, || cut(surface, late_cuts, setting, &placed_from_scan, &mut bounds.planes))?;
        surface = stage(0.2..0.4, || self.cleaned(surface, setting.gpu))?;
        if self.printable && !self.stands_upright() {
            let turn = turn_upright(&table.map_or(up, |table| table.normal));
            let upright_from_placed = Isometry3::from_parts(Default::default(), turn);
            surface = surface.moved(&upright_from_placed);
            bounds = bounds.moved(&upright_from_placed);
            placed_from_scan = upright_from_placed * placed_from_scan;
        }

        if self.solid || self.printable {
            surface = stage(0.4..1.0, || self.solid_of(surface, setting, &bounds, &mut warnings))?;
        } else if let Some(count) = self.triangles {
            surface = stage(0.4..1.0, || decimated(surface, count))?;
        }
        let left = surface.triangles.len();
        if self.triangles.is_some_and(|count| left > count) {
            warnings.push(format!(
                "the mesh keeps {left} triangles, since fewer would break it. Remove small pieces and fill holes first"
            ));
        }
        Ok(Shaped { surface, placed_from_scan, warnings })
    }

    /// The floor is looked for in the whole scan, so that no cut moves the model.
    fn placement(&self, scan: &Surface, setting: &Setting, warnings: &mut Vec<String>) -> Isometry3<f32> {
        let mut start = Isometry3::identity();
        if self.level {
            match scan.levelling(&setting.up, setting.is_gravity) {
                Some(levelling) => start = levelling,
                None => warnings.push("no floor was found, so the model is not levelled".into()),
            }
        }
        self.placing.motion(start)
    }

    /// Adds to `planes` those at which a solid is to be cut flat.
    fn cropped(
        &self,
        mut surface: Surface,
        placed_from_scan: &Isometry3<f32>,
        planes: &mut Vec<Plane>,
    ) -> Surface {
        if let Some(min_weight) = self.min_weight {
            surface = clean::without_weights_under(surface, min_weight);
        }
        if let Some(crop_box) = &self.crop_box {
            planes.extend(crop_box.moved(placed_from_scan).sides());
            surface = cuts::within(surface, planes);
        }
        if let Some(extent) = &self.crop {
            surface = clean::cropped(surface, extent);
        }
        surface
    }

    fn cleaned(&self, mut surface: Surface, gpu: &Gpu) -> Result<Surface> {
        reached(0, 3)?;
        if let Some(sigmas) = self.outlier_sigmas {
            surface = clean::without_outliers(surface, &mut Neighbours::new(gpu)?, sigmas)?;
        }
        if let Some(area_m2) = self.min_piece_m2 {
            surface = clean::without_pieces_under(surface, area_m2);
        }
        reached(1, 3)?;
        if let Some(count) = self.smooth {
            surface = clean::refitted(surface, &mut Neighbours::new(gpu)?, count, Refit::NormalAndPosition)?;
        }
        if let Some(count) = self.normals {
            surface = clean::refitted(surface, &mut Neighbours::new(gpu)?, count, Refit::Normal)?;
        }
        reached(2, 3)?;
        if let Some(width_m) = self.fill_holes_m {
            surface = holes::with_holes_filled(surface, width_m);
        }
        Ok(surface)
    }

    fn solid_of(
        &self,
        mut scan: Surface,
        setting: &Setting,
        bounds: &Bounds,
        warnings: &mut Vec<String>,
    ) -> Result<Surface> {
        if self.printable {
            scan = print::without_strays(scan, warnings);
        }
        let mut neighbours = Neighbours::new(setting.gpu)?;
        let mut cell_m = setting.voxel_m;
        let mut best = Surface::default();
        let earlier_warnings = warnings.len();
        for _ in 0..MAX_COARSENINGS {
            let mut solid = stage(0.0..0.5, || solid::closed(&scan, &mut neighbours, cell_m, bounds))?;
            if solid.triangles.is_empty() {
                break;
            }
            warnings.truncate(earlier_warnings);
            solid = if self.printable {
                print::largest_shell(solid, warnings)
            } else {
                clean::without_specks(solid)
            };
            let Some(count) = self.triangles else { return Ok(solid) };
            best = stage(0.5..1.0, || decimated(solid, count))?;
            if best.triangles.len() <= count {
                break;
            }
            cell_m *= COARSER;
        }
        Ok(best)
    }
}

/// Adds to `planes` the tables that are removed.
fn cut(
    mut surface: Surface,
    cuts: &[Cut],
    setting: &Setting,
    placed_from_scan: &Isometry3<f32>,
    planes: &mut Vec<Plane>,
) -> Result<Surface> {
    for (done, cut) in cuts.iter().enumerate() {
        reached(done, cuts.len())?;
        let cut = cut.moved(placed_from_scan);
        planes.extend(cut.support());
        surface = cut.apply(surface, setting.voxel_m);
    }
    Ok(surface)
}

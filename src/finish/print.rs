//! What a printer needs of a solid: one shell, at a size, on the bed.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use nalgebra::Vector3;

use super::clean::{keeping, pieces};
use crate::geometry::{Extent, Surface};

pub const HEIGHTS_MM: RangeInclusive<f32> = 5.0..=5000.0;
/// A piece of the scan with this share of the largest one's area is part of the subject. A smaller one is if it
/// reaches into the box around those, widened by `MARGIN_SHARE`, and is more than a speck.
const MAIN_SHARE: f64 = 0.4;
const MARGIN_SHARE: f32 = 0.03;
const SPECK_SHARE: f64 = 0.005;
/// The user is told if this share of the scanned surface is left out.
const NOTICED_SHARE: f64 = 0.02;

/// Far pieces would widen the solid's box, and be joined to the subject by surface that is made up.
pub fn without_strays(scan: Surface, warnings: &mut Vec<String>) -> Surface {
    let pieces = pieces(&scan);
    let largest_m2 = pieces.iter().map(|&(area_m2, _)| area_m2).fold(0.0, f64::max);
    let points = || scan.points.iter().map(|point| point.at()).zip(&pieces);
    let main = points().filter(|(_, (area_m2, _))| *area_m2 >= MAIN_SHARE * largest_m2);
    let Some(main) = Extent::of(main.map(|(at, _)| at)) else { return scan };
    let margin = Vector3::repeat(MARGIN_SHARE * main.size().max());
    let reach = Extent { least: main.least - margin, most: main.most + margin };
    let near =
        points().filter(|(at, (area_m2, _))| *area_m2 >= SPECK_SHARE * largest_m2 && reach.contains(at));
    let near: HashSet<u32> = near.map(|(_, &(_, piece))| piece).collect();
    let is_kept: Vec<bool> = pieces.iter().map(|(_, piece)| near.contains(piece)).collect();
    keeping_and_telling(scan, &is_kept, "loose pieces far from the rest", warnings)
}

fn keeping_and_telling(mesh: Surface, is_kept: &[bool], what: &str, warnings: &mut Vec<String>) -> Surface {
    let scanned = |mesh: &Surface| mesh.points.iter().filter(|point| point.weight > 0.0).count() as f64;
    let before = scanned(&mesh);
    let kept = keeping(mesh, is_kept);
    let left_out = 1.0 - scanned(&kept) / before;
    if left_out > NOTICED_SHARE {
        warnings.push(format!("{what} were left out of the print: {:.0}% of the surface", 100.0 * left_out));
    }
    kept
}

/// The shell that holds the most volume. Cavities are shells too, so they are filled.
pub fn largest_shell(solid: Surface, warnings: &mut Vec<String>) -> Surface {
    let pieces = pieces(&solid);
    let mut volumes_m3 = vec![0.0; solid.points.len()];
    for triangle in &solid.triangles {
        let (_, shell) = pieces[triangle[0] as usize];
        let offset = solid.points[triangle[0] as usize].at() - solid.points[shell as usize].at();
        volumes_m3[shell as usize] += f64::from(solid.face_vector(triangle).dot(&offset)) / 6.0;
    }
    let Some((largest, _)) = (0..).zip(&volumes_m3).max_by(|(_, a), (_, b)| a.total_cmp(b)) else {
        return solid;
    };
    let is_kept: Vec<bool> = pieces.iter().map(|&(_, shell)| shell == largest).collect();
    keeping_and_telling(solid, &is_kept, "parts that do not touch the largest one", warnings)
}

/// Scales the solid to `height_mm`, with its base at y = 0 and all of it at positive x and z.
pub fn on_the_bed(mut solid: Surface, height_mm: f32) -> Surface {
    let Some(extent) = solid.extent() else { return solid };
    let corner = Vector3::new(extent.least.x, extent.most.y, extent.least.z);
    let scale = height_mm / 1e3 / extent.size().y;
    for point in &mut solid.points {
        point.position = ((point.at() - corner) * scale).into();
    }
    solid
}

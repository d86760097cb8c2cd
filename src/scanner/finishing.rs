//! A scan's largest fragment, finished and written as one file.

use std::path::Path;

use nalgebra::{Isometry3, Vector3};

use super::Scanner;
use crate::export::Format;
use crate::finish::{Finishing, Photo};
use crate::geometry::Surface;
use crate::threads::{InOrder, spare_cores};
use crate::{Error, Result, files, outputs, progress};

/// What to write.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    pub finishing: Finishing,
    /// Write points without triangles.
    pub cloud: bool,
    pub texture: bool,
    /// Give each point its weight, observations and occupancy.
    pub attributes: bool,
}

/// A model after finishing.
pub struct Finished {
    pub surface: Surface,
    /// The finished model's world from the scan's.
    pub levelling: Isometry3<f32>,
    pub warnings: Vec<String>,
}

impl Export {
    /// The format that `path` names. It refuses one that cannot hold what is asked for.
    pub fn format(&self, path: &Path) -> Result<Format> {
        let format = Format::of(path)?;
        let Finishing { solid, triangles, fill_holes_m, .. } = self.finishing;
        let needs_triangles = self.texture || solid || triangles.is_some() || fill_holes_m.is_some();
        let problem = if self.attributes && format != Format::Ply {
            "only a .ply file can carry attributes"
        } else if self.cloud && format == Format::Stl {
            "an STL file cannot hold a cloud. Use .ply"
        } else if self.texture && matches!(format, Format::Ply | Format::Stl) {
            "only .obj and .glb files can carry a texture"
        } else if self.cloud && needs_triangles {
            "a cloud has no triangles to texture, close, fill or decimate"
        } else {
            return Ok(format);
        };
        Err(Error::Setting(problem.into()))
    }

    /// Refuses to go on if any file that would be written is an input.
    pub fn refuse_inputs(&self, path: &Path) -> Result<()> {
        if self.texture {
            for file in self.format(path)?.texture_files(path) {
                outputs::refuse_input(&file)?;
            }
        }
        outputs::refuse_input(path)
    }

    /// The model as it would be written.
    pub fn finished(&self, scanner: &mut Scanner) -> Result<Finished> {
        // Only a mesh has pieces, so a cloud that is to lose its small ones starts as a mesh.
        let starts_as_cloud = self.cloud && self.finishing.min_piece_m2.is_none();
        let mut surface = if starts_as_cloud { scanner.cloud()? } else { scanner.mesh()? };
        let mut warnings = Vec::new();
        let fragments = scanner.map().atlas().fragments().len();
        if fragments > 1 {
            warnings.push(format!(
                "the scan is in {fragments} fragments that are not joined, and this is the largest"
            ));
        }
        let mut levelling = Isometry3::identity();
        if self.finishing.level {
            match find_levelling(scanner, &surface) {
                Some(found) => levelling = found,
                None => warnings.push("no floor was found, so the model is not levelled".into()),
            }
            surface = surface.moved(&levelling);
        }
        surface = self.finishing.apply(surface, scanner.gpu(), scanner.voxel_m(), &mut warnings)?;
        if self.cloud {
            surface.triangles.clear();
        }
        if surface.points.is_empty() {
            warnings.push("the model is empty".into());
        }
        Ok(Finished { surface, levelling, warnings })
    }

    pub fn write(&self, scanner: &mut Scanner, path: &Path) -> Result<Finished> {
        let format = self.format(path)?;
        self.refuse_inputs(path)?;
        let mut finished = self.finished(scanner)?;
        if finished.surface.points.is_empty() && format.holds_a_model(path) {
            return Err(outputs::would_be_emptied(path));
        }
        let has_colour =
            scanner.map().atlas().kept.iter().any(|kept| kept.frame.calibration.colour.is_some());
        if self.attributes {
            write_with_attributes(scanner, &finished, path)?;
        } else if self.texture && has_colour {
            let (surface, texture) = finished.surface.textured(|| photos(scanner, &finished.levelling))?;
            format.write(path, &surface, Some(&texture))?;
        } else {
            if self.texture {
                finished.warnings.push("the scan has no colour, so there is no texture".into());
            }
            format.write(path, &finished.surface, None)?;
        }
        Ok(finished)
    }
}

/// Up is known if the source had gravity. Otherwise it is looked for near the mean of the camera's own up.
fn find_levelling(scanner: &Scanner, surface: &Surface) -> Option<Isometry3<f32>> {
    let keyframes = &scanner.map().atlas().keyframes;
    let is_upright = scanner.largest_fragment().is_some_and(|fragment| keyframes[fragment].is_upright);
    let mut up = -Vector3::y();
    if !is_upright {
        let sum: Vector3<f64> = scanner.trajectory().iter().map(|pose| pose.world_from_camera * up).sum();
        up = sum.try_normalize(0.0).unwrap_or(up);
    }
    surface.levelling(&up.cast(), is_upright)
}

fn write_with_attributes(scanner: &mut Scanner, finished: &Finished, path: &Path) -> Result<()> {
    let Finished { surface, levelling, .. } = finished;
    let scanned =
        surface.points.iter().map(|point| levelling.inverse_transform_point(&point.at().into()).coords);
    let (cells, indices) =
        scanner.with_model_of(scanner.largest_fragment(), |model| model.cells_at(scanned))?;
    let mut values = Vec::with_capacity(3 * surface.points.len());
    for (point, index) in surface.points.iter().zip(indices) {
        let cell = &cells[index as usize];
        values.extend([point.weight, cell.rays as f32, cell.occupancy()]);
    }
    files::write_atomically(path, |out| {
        surface.encode_ply(&["weight", "observations", "occupancy"], &values, out)
    })
}

/// The sharpest frame near each keyframe of the largest fragment, decoded a little ahead.
pub(super) fn photos(
    scanner: &Scanner,
    levelling: &Isometry3<f32>,
) -> Result<impl Iterator<Item = Result<Photo>> + use<>> {
    let atlas = scanner.map().atlas();
    let mut chosen = Vec::new();
    if let Some(fragment) = scanner.largest_fragment() {
        for kept in atlas.sharpest_frames(fragment) {
            let camera_from_world = (levelling.cast() * atlas.path[kept.step].pose).inverse();
            chosen.push((kept.frame.clone(), camera_from_world, atlas.sharpness(kept.step)));
        }
    }
    let count = chosen.len();
    let decoded = InOrder::start("decoder", count, spare_cores(), move |index| {
        let (ref packed, camera_from_world, sharpness) = chosen[index];
        Ok(Photo {
            frame: packed.unpack()?,
            camera_from_world,
            later_from_now: packed.later_from_now,
            sharpness,
        })
    })?;
    Ok(decoded.enumerate().map(move |(done, photo)| progress::reached(done, count).and(photo)))
}

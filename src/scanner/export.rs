//! A finished model in one file.

use std::path::Path;

use nalgebra::{Isometry3, Vector3};

use super::Scanner;
use crate::export::Format;
use crate::finish::{Finishing, Neighbours, Photo};
use crate::geometry::Surface;
use crate::map::change_of_view;
use crate::threads::{InOrder, spare_cores};
use crate::{Error, Result, SurfacePoint, files, progress};

/// In radians a second: a view that changed this fast counts half for a texture.
const BLURRING_RATE: f64 = 0.5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    pub finishing: Finishing,
    /// Points without triangles.
    pub cloud: bool,
    pub texture: bool,
    /// Weight, observations and occupancy for each point.
    pub attributes: bool,
}

/// A model after finishing.
pub struct Finished {
    pub surface: Surface,
    /// Its world from the scan's.
    pub levelling: Isometry3<f32>,
    pub warnings: Vec<String>,
}

impl Export {
    /// Refuses what the format cannot hold.
    pub fn format(&self, path: &Path) -> Result<Format> {
        let (format, Finishing { solid, triangles, fill_holes_m, .. }) = (Format::of(path)?, &self.finishing);
        let problem = match format {
            Format::Obj | Format::Stl | Format::Glb if self.attributes => {
                "only a .ply file can carry attributes"
            }
            Format::Stl if self.cloud => "an STL file cannot hold a cloud. Use .ply",
            Format::Ply | Format::Stl if self.texture => "only .obj and .glb files can carry a texture",
            _ if self.cloud && (self.texture || *solid || triangles.is_some() || fill_holes_m.is_some()) => {
                "a cloud has no triangles to texture, close, fill or decimate"
            }
            _ => return Ok(format),
        };
        Err(Error::Setting(problem.into()))
    }
}

impl Scanner {
    /// The largest fragment, finished.
    pub(crate) fn finished(&mut self, finishing: &Finishing, as_cloud: bool) -> Result<Finished> {
        // Only a mesh has pieces.
        let surface = if as_cloud && finishing.min_piece_m2.is_none() { self.cloud()? } else { self.mesh()? };
        let (mut warnings, mut levelling) = (Vec::new(), Isometry3::identity());
        let fragments = self.mapping.record.atlas.fragments().len();
        warnings.extend((fragments > 1).then(|| {
            format!("the scan is in {fragments} fragments that are not joined, and this is the largest")
        }));
        if finishing.level {
            let is_upright = self
                .largest_fragment()
                .is_some_and(|fragment| self.mapping.record.atlas.keyframes[fragment].is_upright);
            let camera_up: Vector3<f64> =
                self.trajectory().iter().map(|pose| pose.world_from_camera * -Vector3::y()).sum();
            let hint = camera_up.try_normalize(0.0).filter(|_| !is_upright).unwrap_or(-Vector3::y());
            match surface.levelling(&hint.cast(), is_upright) {
                Some(found) => levelling = found,
                None => warnings.push("no floor was found, so the model is not levelled".into()),
            }
        }
        let surface = if finishing.level { surface.moved(&levelling) } else { surface };
        let mut surface =
            finishing.apply(surface, &self.gpu, self.config.settings.volume.voxel_m, &mut warnings)?;
        if as_cloud {
            surface.triangles.clear();
        }
        warnings.extend(surface.points.is_empty().then(|| "the model is empty".into()));
        Ok(Finished { surface, levelling, warnings })
    }

    pub(crate) fn export(&mut self, path: &Path, export: &Export) -> Result<Finished> {
        let (format, mut finished) = (export.format(path)?, self.finished(&export.finishing, export.cloud)?);
        let has_colour = self.mapping.record.atlas.kept.iter().any(|kept| kept.calibration.colour.is_some());
        if export.attributes {
            let scanned = finished
                .surface
                .points
                .iter()
                .map(|point| finished.levelling.inverse_transform_point(&point.at().into()).coords);
            let (cells, indices) =
                self.with_volume(self.largest_fragment(), |volume| volume.cells_at(scanned))?;
            let own = |(point, index): (&SurfacePoint, u32)| {
                [point.weight, cells[index as usize].rays as f32, cells[index as usize].occupancy()]
            };
            let values: Vec<f32> = finished.surface.points.iter().zip(indices).flat_map(own).collect();
            files::write_atomically(path, |out| {
                finished.surface.encode_ply(&["weight", "observations", "occupancy"], &values, out)
            })?;
        } else if export.texture && has_colour {
            let (surface, texture) = finished.surface.textured(|| self.photos(&finished.levelling))?;
            format.write(path, &surface, Some(&texture))?;
        } else {
            finished
                .warnings
                .extend(export.texture.then(|| "the scan has no colour, so there is no texture".into()));
            format.write(path, &finished.surface, None)?;
        }
        Ok(finished)
    }

    /// For each keyframe of the largest fragment, the steadiest frame kept from it to the next.
    pub(super) fn photos(
        &self,
        levelling: &Isometry3<f32>,
    ) -> Result<impl Iterator<Item = Result<Photo>> + use<>> {
        let (atlas, fragment) = (&self.mapping.record.atlas, self.largest_fragment());
        let sharpness = |step: usize| {
            let [before, after] =
                [step.saturating_sub(1), (step + 1).min(atlas.path.len() - 1)].map(|step| &atlas.path[step]);
            let change =
                change_of_view(&before.pose.inv_mul(&after.pose), atlas.keyframes[after.keyframe].depth_m);
            1.0 / (1.0 + change / (after.stamp_s - before.stamp_s).abs().max(1e-3) / BLURRING_RATE) as f32
        };
        let groups = atlas.kept.chunk_by(|a, b| atlas.path[a.step].keyframe == atlas.path[b.step].keyframe);
        let steadiest = groups
            .filter_map(|group| group.iter().max_by(|a, b| sharpness(a.step).total_cmp(&sharpness(b.step))));
        let own = steadiest.filter(|kept| Some(atlas.fragment_of(&atlas.path[kept.step])) == fragment);
        let own: Vec<_> = own
            .map(|kept| {
                (
                    kept.clone(),
                    (levelling.cast() * atlas.path[kept.step].pose).inverse(),
                    sharpness(kept.step),
                )
            })
            .collect();
        let count = own.len();
        let photos = InOrder::start("decoder", count, spare_cores(), move |index| {
            let (kept, camera_from_world, sharpness) = own[index].clone();
            Ok(Photo {
                frame: kept.unpack()?,
                camera_from_world,
                later_from_now: kept.later_from_now,
                sharpness,
            })
        })?;
        Ok(photos.enumerate().map(move |(done, photo)| progress::reached(done, count).and(photo)))
    }

    /// Where a ray first meets any of `surfaces` from the front, snapped to the plane of the points there.
    pub(crate) fn pick<'a>(
        &self,
        surfaces: impl Iterator<Item = &'a Surface> + Clone,
        ray: [Vector3<f32>; 2],
    ) -> Result<Option<Vector3<f32>>> {
        crate::finish::pick(
            surfaces,
            ray,
            self.config.settings.volume.voxel_m,
            &mut Neighbours::new(&self.gpu)?,
        )
    }
}

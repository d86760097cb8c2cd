//! Writing a finished fragment as one file.

use std::path::Path;
use std::sync::Arc;

use super::Scanner;
use super::budget::Job;
use crate::export::{Format, Handout, PAGE_ATLAS_SIDE, PAGE_TRIANGLES};
use crate::finish::{
    Choice, Choices, Finishing, Kind, MAX_ATLAS_SIDE, Measurement, Shaped, Textured, on_the_bed,
};
use crate::geometry::{StampedPose, Surface, moved_point};
use crate::progress::stage;
use crate::{Error, Result, files, outputs};

pub const NO_COLOUR: &str = "the scan has no colour, so there is no texture";

/// What to write.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    pub choices: Choices,
    /// Write points without triangles.
    pub cloud: bool,
    /// Give each point its weight, observations and occupancy.
    pub attributes: bool,
    /// Make it ready for a printer, at this height.
    pub print_height_mm: Option<f32>,
    /// With none, it is the file's name.
    pub title: Option<String>,
}

/// A texture, and the mesh that it was baked for.
pub struct Baked {
    pub plain: Surface,
    pub textured: Textured,
}

/// A model after finishing.
pub struct Finished {
    pub shaped: Shaped,
    pub baked: Option<Arc<Baked>>,
}

/// What the user is told of an export.
pub struct Written {
    pub summary: String,
    pub warnings: Vec<String>,
    /// The texture, if it was made for the model as the recipe has it.
    pub baked: Option<Arc<Baked>>,
}

impl Export {
    /// The format that `path` names. It refuses one that cannot hold what is asked for.
    pub fn format(&self, path: &Path) -> Result<Format> {
        let format = Format::of(path)?;
        let Finishing { solid, triangles, fill_holes_m, .. } = self.choices.finishing;
        let needs_triangles = self.choices.texture || solid || triangles.is_some() || fill_holes_m.is_some();
        let problem = if self.attributes && format != Format::Ply {
            "only a .ply file can carry attributes".into()
        } else if self.cloud && !format.holds_a_cloud() {
            format!("a .{} file cannot hold a cloud. Use .ply", format.extension())
        } else if self.choices.texture && !format.holds_a_texture() {
            "only .obj, .glb, .3mf and .html files can carry a texture".into()
        } else if (self.cloud || format.is_only_a_cloud()) && needs_triangles {
            "a cloud has no triangles to texture, close, fill or decimate".into()
        } else if self.print_height_mm.is_some() && !format.is_for_printing() {
            "--print writes a file for a slicer. End its name in .stl, or in .3mf to keep the colours".into()
        } else {
            return Ok(format);
        };
        Err(Error::Setting(problem))
    }

    /// Leaves out the steps that `format` has no use for, since one recipe serves every format.
    pub fn suit_to(&mut self, format: Format) {
        self.cloud |= format.is_only_a_cloud();
        if self.cloud || !format.holds_a_texture() {
            self.choices.choose(Choice::Texture, None);
        }
        if self.cloud {
            for choice in [Choice::Solid, Choice::FillHoles, Choice::Triangles] {
                self.choices.choose(choice, None);
            }
        }
    }

    /// Refuses to go on if any file that would be written is an input.
    pub fn refuse_inputs(&self, path: &Path) -> Result<()> {
        if self.choices.texture {
            for file in self.format(path)?.texture_files(path) {
                outputs::refuse_input(&file)?;
            }
        }
        outputs::refuse_input(path)
    }

    /// The model at its true size. A texture that was baked `before` is used if it is for the same mesh.
    pub fn finished(
        &self,
        scanner: &mut Scanner,
        max_atlas_side: usize,
        before: Option<Arc<Baked>>,
    ) -> Result<Finished> {
        let Choices { fragment, ref finishing, texture, .. } = self.choices;
        let shaping_share = if texture { 0.2 } else { 1.0 };
        let mut shaped = stage(0.0..shaping_share, || {
            let job = Job { is_textured: texture, triangles: finishing.triangles };
            let is_cloud = self.cloud && !finishing.needs_a_mesh();
            let raw = stage(0.0..0.3, || scanner.raw_surface_for(job, fragment, is_cloud))?;
            stage(0.3..1.0, || scanner.shape(raw, fragment, finishing))
        })?;
        shaped.warnings.splice(0..0, scanner.fragments_warning(&self.choices));
        if self.cloud {
            shaped.surface.triangles.clear();
        }
        if shaped.surface.points.is_empty() {
            shaped.warnings.push("the model is empty".into());
        }
        if !texture {
            return Ok(Finished { shaped, baked: None });
        }

        let fits =
            |baked: &Baked| baked.textured.texture.atlas.size.iter().all(|&side| side <= max_atlas_side);
        if let Some(baked) = before.filter(|baked| baked.plain == shaped.surface && fits(baked)) {
            return Ok(Finished { shaped, baked: Some(baked) });
        }
        let photos = stage(0.2..0.25, || scanner.photos(fragment, &shaped.placed_from_scan))?;
        if photos.is_empty() {
            shaped.warnings.push(NO_COLOUR.into());
            return Ok(Finished { shaped, baked: None });
        }
        let textured = stage(0.25..1.0, || shaped.surface.textured(&photos, max_atlas_side))?;
        Ok(Finished { baked: Some(Arc::new(Baked { plain: shaped.surface.clone(), textured })), shaped })
    }

    /// A page is always textured, and light enough for a phone.
    fn completed(&self, format: Format) -> Self {
        let mut export = self.clone();
        let choices = &mut export.choices;
        choices.finishing.printable = self.print_height_mm.is_some();
        if format == Format::Page {
            choices.texture = true;
            choices.finishing.triangles.get_or_insert(PAGE_TRIANGLES);
        }
        export
    }

    pub fn write(&self, scanner: &mut Scanner, path: &Path, before: Option<Arc<Baked>>) -> Result<Written> {
        let format = self.format(path)?;
        self.refuse_inputs(path)?;
        let max_atlas_side = if format == Format::Page { PAGE_ATLAS_SIDE } else { MAX_ATLAS_SIDE };
        let Finished { shaped, baked } = self.completed(format).finished(scanner, max_atlas_side, before)?;
        if format.holds_a_surface() && shaped.surface.points.is_empty() && format.holds_a_model(path) {
            return Err(outputs::would_be_emptied(path));
        }

        let placed_from_scan = shaped.placed_from_scan;
        let measurements: Vec<Measurement> = self
            .choices
            .measurements
            .values()
            .map(|measurement| measurement.moved(&placed_from_scan))
            .collect();
        let has_volume = measurements.iter().any(|measurement| measurement.kind == Kind::Volume);
        let trajectory = self.trajectory(scanner, &shaped);
        let surface = baked.as_ref().map_or(&shaped.surface, |baked| &baked.textured.surface);
        let scaled = self.print_height_mm.map(|height_mm| on_the_bed(surface.clone(), height_mm));
        let file_title = path.file_stem().unwrap_or_default().to_string_lossy();
        let handout = Handout {
            texture: baked.as_ref().map(|baked| &baked.textured.texture),
            title: self.title.as_deref().unwrap_or(&file_title),
            measurements: &measurements,
            volume_m3: if has_volume { shaped.volume_m3() } else { None },
            units: scanner.config().settings.measure.units,
            trajectory: &trajectory,
            ..Handout::of(scaled.as_ref().unwrap_or(surface))
        };
        if self.attributes {
            self.write_with_attributes(scanner, &shaped, path)?;
        } else {
            format.write(path, &handout)?;
        }
        let summary = match format {
            Format::Measurements => format!("{} measurements", measurements.len()),
            Format::Trajectory => format!("{} poses", trajectory.len()),
            _ if scaled.is_some() => handout.surface.summary_with(|side_m| format!("{:.1} mm", 1e3 * side_m)),
            _ => handout.surface.summary(handout.units),
        };
        let is_recipes_own = format != Format::Page && scaled.is_none();
        Ok(Written { summary, warnings: shaped.warnings, baked: baked.filter(|_| is_recipes_own) })
    }

    fn trajectory(&self, scanner: &Scanner, shaped: &Shaped) -> Vec<StampedPose> {
        let Some(fragment) = scanner.or_largest(self.choices.fragment) else { return Vec::new() };
        let mut poses = scanner.map().atlas().trajectory(fragment);
        for pose in &mut poses {
            pose.world_from_camera = shaped.placed_from_scan.cast() * pose.world_from_camera;
        }
        poses
    }

    fn write_with_attributes(&self, scanner: &mut Scanner, shaped: &Shaped, path: &Path) -> Result<()> {
        let surface = &shaped.surface;
        let scan_from_placed = shaped.placed_from_scan.inverse();
        let scanned = surface.points.iter().map(|point| moved_point(&scan_from_placed, &point.at()));
        let fragment = scanner.or_largest(self.choices.fragment);
        let (cells, indices) = scanner.with_model_of(fragment, |model| model.cells_at(scanned))?;
        let mut values = Vec::with_capacity(3 * surface.points.len());
        for (point, index) in surface.points.iter().zip(indices) {
            let cell = &cells[index as usize];
            values.extend([point.weight, cell.rays as f32, cell.occupancy()]);
        }
        files::write_atomically(path, |out| {
            surface.encode_ply(&["weight", "observations", "occupancy"], &values, out)
        })
    }
}

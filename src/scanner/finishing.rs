//! One fragment of a scan, finished by its recipe.

use nalgebra::{Isometry3, Vector3};

use super::Scanner;
use super::budget::Job;
use crate::finish::{Choices, Edit, Finishing, Photo, Recipe, Setting, Shaped};
use crate::geometry::Surface;
use crate::model::Layer;
use crate::{Error, Result};

/// The voxels of a model with this many blocks, which are 400 MB, make way for its finishing.
const LARGE_BLOCKS: usize = 100_000;

impl Scanner {
    pub(crate) fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub(crate) fn edit(&mut self, edit: Edit) {
        self.recipe.add(edit, self.map.atlas());
    }

    pub(crate) fn undo_edit(&mut self) {
        self.recipe.undo();
    }

    pub(crate) fn redo_edit(&mut self) {
        self.recipe.redo();
    }

    /// What the recipe comes to, for the fragment that it has chosen.
    pub(crate) fn choices(&self) -> Choices {
        self.recipe.choices(self.map.atlas(), None)
    }

    /// The same for the fragment `number`, counted from 1 for the largest. With `is_raw`, the recipe counts as empty.
    pub(crate) fn choices_for(&self, number: Option<usize>, is_raw: bool) -> Result<Choices> {
        let atlas = self.map.atlas();
        let recipe = if is_raw { &Recipe::default() } else { &self.recipe };
        let Some(number) = number else { return Ok(recipe.choices(atlas, None)) };
        let fragments = atlas.fragments();
        match number.checked_sub(1).and_then(|index| fragments.get(index)) {
            Some(fragment) if recipe.fragments(atlas).contains(fragment) => {
                Ok(recipe.choices(atlas, Some(*fragment)))
            }
            Some(_) => Err(Error::Setting(format!(
                "fragment {number} was deleted in the window. Add --raw to have it all the same"
            ))),
            None => Err(Error::Setting(format!(
                "there is no fragment {number}: the scan has {}",
                fragments.len()
            ))),
        }
    }

    /// Says that there is more to the scan than the fragment of `choices`, unless the user has deleted the rest.
    pub(super) fn fragments_warning(&self, choices: &Choices) -> Option<String> {
        if choices.other_fragments == 0 {
            return None;
        }
        let fragments = self.map.atlas().fragments();
        let number = fragments.iter().position(|&other| Some(other) == choices.fragment).unwrap_or(0) + 1;
        let which = if number == 1 { "the largest".into() } else { format!("number {number}") };
        Some(format!("the scan is in {} fragments that are not joined, and this is {which}", fragments.len()))
    }

    /// A fragment as it was scanned. With `None`, it is the largest.
    pub(crate) fn raw_surface(&mut self, fragment: Option<usize>, is_cloud: bool) -> Result<Surface> {
        self.raw_surface_for(Job::default(), fragment, is_cloud)
    }

    /// The same, unless `job` would take more memory than finishing may.
    pub(super) fn raw_surface_for(
        &mut self,
        job: Job,
        fragment: Option<usize>,
        is_cloud: bool,
    ) -> Result<Surface> {
        let voxel_m = self.voxel_m();
        let budget_mb = self.config.settings.finish.memory_mb;
        let shares_memory = !self.gpu.device.is_discrete;
        self.with_model_of(self.or_largest(fragment), |model| {
            let blocks = model.block_count(Layer::Voxels);
            job.refuse_past(budget_mb, blocks, voxel_m)?;
            let surface = if is_cloud { model.cloud() } else { model.mesh() }?;
            if shares_memory && blocks > LARGE_BLOCKS {
                model.page_out()?;
            }
            Ok(surface)
        })
    }

    /// Refuses a texture for so many `triangles` of the current model, if it would take more memory than finishing may.
    pub(crate) fn refuse_large_texture(&self, triangles: usize) -> Result<()> {
        let job = Job { is_textured: true, triangles: Some(triangles) };
        job.refuse_past(
            self.config.settings.finish.memory_mb,
            self.model.block_count(Layer::Voxels),
            self.voxel_m(),
        )
    }

    pub(super) fn or_largest(&self, fragment: Option<usize>) -> Option<usize> {
        fragment.or_else(|| self.largest_fragment())
    }

    /// Whether y is known to point down in the finished model.
    pub(crate) fn stands_upright(&self, choices: &Choices) -> bool {
        let has_gravity = |fragment: usize| self.map.atlas().keyframes[fragment].is_upright;
        choices.finishing.stands_upright() || self.or_largest(choices.fragment).is_some_and(has_gravity)
    }

    /// Finishes `raw`, which is the surface of `fragment`.
    pub(crate) fn shape(
        &self,
        raw: Surface,
        fragment: Option<usize>,
        finishing: &Finishing,
    ) -> Result<Shaped> {
        let atlas = self.map.atlas();
        let fragment = self.or_largest(fragment);
        let is_gravity = fragment.is_some_and(|fragment| atlas.keyframes[fragment].is_upright);
        let object = self.model.object();
        let mut up = -Vector3::y();
        if !is_gravity {
            // Up is near the mean of the camera's own up.
            let path = fragment.map_or(Vec::new(), |fragment| atlas.trajectory(fragment));
            let sum: Vector3<f64> = path.iter().map(|pose| pose.world_from_camera * up).sum();
            up = object
                .and_then(|object| object.table)
                .map(|table| table.up)
                .or(sum.try_normalize(0.0))
                .unwrap_or(up);
        }
        let setting = Setting {
            gpu: &self.gpu,
            voxel_m: self.voxel_m(),
            up: up.cast(),
            is_gravity,
            is_object: object.is_some(),
        };
        finishing.apply(raw, &setting)
    }

    /// The photographs of a fragment, with their poses in the world of the finished model.
    pub(crate) fn photos(
        &mut self,
        fragment: Option<usize>,
        placed_from_scan: &Isometry3<f32>,
    ) -> Result<Vec<Photo>> {
        self.keep_photographs()?;
        let Some(fragment) = self.or_largest(fragment) else { return Ok(Vec::new()) };
        let indices = self.map.atlas().photographs(fragment)?;
        Ok(indices.into_iter().map(|index| self.photo(index, placed_from_scan)).collect())
    }

    /// The kept frame `index` as a photograph.
    pub(super) fn photo(&self, index: usize, placed_from_scan: &Isometry3<f32>) -> Photo {
        let atlas = self.map.atlas();
        let kept = &atlas.kept[index];
        let camera_from_world = (placed_from_scan.cast() * atlas.path[kept.step].pose).inverse();
        Photo {
            frame: kept.frame.clone(),
            camera_from_world,
            sharpness: atlas.sharpness(kept.step),
            leads: false,
        }
    }
}

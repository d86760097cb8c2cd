//! The recipe: every edit that the user has made to a scan's result, in order. The scan beneath never changes.
//!
//! Undo and redo only move a mark in the list, so they have no limit, and are saved with it. Each edit is tied to a
//! keyframe, so it follows its fragment when that is joined to another.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use nalgebra::{Isometry3, Vector3};

use super::cuts::{CropBox, Cut};
use super::finishing::Finishing;
use super::measure::Measurement;
use super::options::Choice;
use super::placing::Placing;
use super::plan::PlanEdit;
use crate::geometry::{Plane, Pose, moved_point};
use crate::map::Atlas;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Gives choices their amounts, or turns them off. They hold for every fragment.
    Choose(Vec<(Choice, Option<f64>)>),
    /// Finish the fragment that has this keyframe.
    Fragment(usize),
    /// It holds while the fragment has just so many keyframes, and so not once that has grown or been joined.
    DeleteFragment {
        fragment: usize,
        keyframes: usize,
    },
    Up(Plane),
    Front(Vector3<f32>),
    Origin(Vector3<f32>),
    /// Forgets up, the front and the origin.
    Unplace,
    Crop(Option<CropBox>),
    Cut(Cut),
    Measure(Measurement),
    /// A measurement is known by the index of the step that made it.
    Rename(usize, String),
    Forget(usize),
    Plan(PlanEdit),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub edit: Edit,
    /// The first keyframe of the fragment that was edited, and its pose at the time.
    pub keyframe: usize,
    pub world_from_keyframe: Pose,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    pub steps: Vec<Step>,
    /// The steps after this many have been undone.
    pub done: usize,
}

/// What a recipe comes to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    /// With none, it is the largest.
    pub fragment: Option<usize>,
    pub finishing: Finishing,
    pub texture: bool,
    /// The amounts that `finishing` and `texture` have from [`Edit::Choose`].
    pub amounts: BTreeMap<Choice, f64>,
    pub measurements: BTreeMap<usize, Measurement>,
    pub plan: Vec<PlanEdit>,
    /// How many fragments there are beside this one, not counting those that were deleted.
    pub other_fragments: usize,
}

impl Recipe {
    /// Adds an edit of the fragment that is being finished, in place of any that were undone.
    pub fn add(&mut self, edit: Edit, atlas: &Atlas) {
        let Some(keyframe) = self.fragment(atlas) else { return };
        self.push(edit, keyframe, atlas.keyframes[keyframe].pose);
    }

    pub fn push(&mut self, edit: Edit, keyframe: usize, world_from_keyframe: Pose) {
        self.steps.truncate(self.done);
        self.steps.push(Step { edit, keyframe, world_from_keyframe });
        self.done += 1;
    }

    pub fn can_undo(&self) -> bool {
        self.done > 0
    }

    pub fn can_redo(&self) -> bool {
        self.done < self.steps.len()
    }

    pub fn undo(&mut self) {
        self.done = self.done.saturating_sub(1);
    }

    pub fn redo(&mut self) {
        self.done = self.steps.len().min(self.done + 1);
    }

    /// The fragments that are not deleted, the largest first. The last one cannot be deleted.
    pub fn fragments(&self, atlas: &Atlas) -> Vec<usize> {
        let mut fragments = atlas.fragments();
        for step in &self.steps[..self.done] {
            if let Edit::DeleteFragment { fragment: deleted, keyframes } = step.edit
                && atlas.keyframes_in(deleted) == keyframes
                && fragments.len() > 1
            {
                fragments.retain(|&fragment| fragment != deleted);
            }
        }
        fragments
    }

    /// The fragment that is being finished.
    pub fn fragment(&self, atlas: &Atlas) -> Option<usize> {
        let fragments = self.fragments(atlas);
        let chosen = self.steps[..self.done].iter().rev().find_map(|step| match step.edit {
            Edit::Fragment(keyframe) => Some(atlas.keyframes.get(keyframe)?.fragment),
            _ => None,
        });
        chosen.filter(|chosen| fragments.contains(chosen)).or(fragments.first().copied())
    }

    /// What the steps that are done come to for `fragment`, or for the one that the recipe has chosen.
    pub fn choices(&self, atlas: &Atlas, fragment: Option<usize>) -> Choices {
        let mut choices = Choices {
            fragment: fragment.or_else(|| self.fragment(atlas)),
            other_fragments: self.fragments(atlas).len().saturating_sub(1),
            ..Choices::default()
        };
        for (index, step) in self.steps[..self.done].iter().enumerate() {
            let keyframe = &atlas.keyframes[step.keyframe];
            if Some(keyframe.fragment) == choices.fragment || matches!(step.edit, Edit::Choose(_)) {
                let has_moved = keyframe.pose != step.world_from_keyframe;
                let now_from_then = if has_moved {
                    keyframe.pose * step.world_from_keyframe.inverse()
                } else {
                    Pose::identity()
                };
                choices.take_in(index, &step.edit, &now_from_then.cast());
            }
        }
        choices
    }
}

impl Choices {
    fn take_in(&mut self, index: usize, edit: &Edit, motion: &Isometry3<f32>) {
        let finishing = &mut self.finishing;
        match edit {
            Edit::Choose(amounts) => {
                for &(choice, amount) in amounts {
                    self.choose(choice, amount);
                }
            }
            Edit::Fragment(_) | Edit::DeleteFragment { .. } => {}
            Edit::Plan(edit) => self.plan.push(edit.moved(motion)),
            Edit::Up(plane) => finishing.placing.up = Some(plane.moved(motion)),
            Edit::Front(direction) => finishing.placing.front = Some(motion * direction),
            Edit::Origin(at) => finishing.placing.origin = Some(moved_point(motion, at)),
            Edit::Unplace => finishing.placing = Placing::default(),
            Edit::Crop(crop) => finishing.crop_box = crop.map(|crop| crop.moved(motion)),
            Edit::Cut(cut) => finishing.cuts.push(cut.moved(motion)),
            Edit::Measure(measurement) => {
                self.measurements.insert(index, measurement.moved(motion));
            }
            Edit::Rename(made_at, name) => {
                if let Some(measurement) = self.measurements.get_mut(made_at) {
                    measurement.name.clone_from(name);
                }
            }
            Edit::Forget(made_at) => {
                self.measurements.remove(made_at);
            }
        }
    }

    pub fn choose(&mut self, choice: Choice, amount: Option<f64>) {
        match amount {
            Some(amount) => self.amounts.insert(choice, amount),
            None => self.amounts.remove(&choice),
        };
        let finishing = &mut self.finishing;
        match choice {
            Choice::Level => finishing.level = amount.is_some(),
            Choice::RemoveFloor => finishing.remove_floor = amount.is_some(),
            Choice::MinWeight => finishing.min_weight = amount.map(|weight| weight as f32),
            Choice::RemoveOutliers => finishing.outlier_sigmas = amount,
            Choice::RemovePieces => finishing.min_piece_m2 = amount.map(|area_m2| area_m2 as f32),
            Choice::Smooth => finishing.smooth = amount.map(|count| count as usize),
            Choice::FillHoles => finishing.fill_holes_m = amount.map(|width_m| width_m as f32),
            Choice::Solid => finishing.solid = amount.is_some(),
            Choice::Triangles => finishing.triangles = amount.map(|count| count as usize),
            Choice::Texture => self.texture = amount.is_some(),
        }
    }
}

//! The floor plan of a scan.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::Scanner;
use super::exporting::Written;
use crate::export::drawing::{Drawing, PlanFormat, Underlay};
use crate::finish::Choices;
use crate::finish::plan::{Evidence, Plan, Sweep, Vantage};
use crate::geometry::Pose;
use crate::packed::PackedFrame;
use crate::progress::{on_all_cores_watched, stage};
use crate::{Error, Result, outputs};

/// Kept frames are close together, so a scan that has this many for each is planned from every second or third.
const FRAMES_A_STRIDE: usize = 400;
const MAX_STRIDE: usize = 3;
const MAX_SWEEPS: usize = 6000;

/// What a plan is made from. It shares its bulk with the scanner, so it can be taken to another thread.
pub struct Survey {
    /// Each with its index in the path.
    frames: Vec<(usize, PackedFrame, Pose)>,
    is_upright: bool,
}

/// The sweeps of an earlier survey, by their steps.
#[derive(Default)]
pub struct Sweeps(HashMap<usize, Arc<Sweep>>);

impl Survey {
    /// The inner error says why there is no plan.
    pub fn plan(&self, known: &mut Sweeps) -> Result<Result<Plan, &'static str>> {
        let vantage = |index: usize| {
            let (step, frame, world_from_camera) = &self.frames[index];
            let sweep = match known.0.get(step) {
                Some(sweep) => sweep.clone(),
                None => Arc::new(Sweep::of_kept(frame)?),
            };
            Ok(Vantage { sweep, world_from_camera: *world_from_camera })
        };
        let vantages = stage(0.0..0.4, || on_all_cores_watched(self.frames.len(), vantage))?;
        known.0 = self
            .frames
            .iter()
            .zip(&vantages)
            .map(|((step, ..), vantage)| (*step, vantage.sweep.clone()))
            .collect();
        stage(0.4..1.0, || Plan::of(&vantages, self.is_upright))
    }
}

/// How to write a plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanExport {
    pub title: Option<String>,
    pub scale: Option<u32>,
    /// Put the model from above beneath it.
    pub underlay: bool,
}

impl PlanExport {
    pub fn format(&self, path: &Path) -> Result<PlanFormat> {
        let format = PlanFormat::of(path)?;
        if self.underlay && !format.holds_a_picture() {
            return Err(Error::Setting("only a .pdf or .svg plan can have the model beneath it".into()));
        }
        outputs::refuse_input(path)?;
        Ok(format)
    }

    pub fn write(&self, scanner: &mut Scanner, choices: &Choices, path: &Path) -> Result<Written> {
        let format = self.format(path)?;
        let found = stage(0.0..0.8, || scanner.survey(choices.fragment).plan(&mut Sweeps::default()))?;
        let plan = found
            .map_err(|reason| Error::input(path, format!("not written: {reason}")))?
            .edited(&choices.plan);
        let mut underlays = Vec::new();
        if self.underlay {
            let model = stage(0.8..1.0, || scanner.raw_surface(choices.fragment, true))?;
            underlays.extend(
                (0..plan.floors_m.len()).map(|storey| Underlay::of(&plan, storey, &model, scanner.voxel_m())),
            );
        }
        let units = scanner.config().settings.measure.units;
        let file_title = path.file_stem().unwrap_or_default().to_string_lossy();
        let title = self.title.as_deref().unwrap_or(&file_title);
        let mut warnings = Vec::from_iter(scanner.fragments_warning(choices));
        warnings.extend(
            format.write(
                path,
                &Drawing { plan: &plan, title, units, scale: self.scale, underlays: &underlays },
            )?,
        );

        let walls = || plan.rooms.iter().flat_map(|room| &room.walls);
        let inferred = walls().filter(|wall| wall.evidence == Evidence::Inferred).count();
        if inferred > 0 {
            warnings.push(format!(
                "{inferred} of the {} walls were not seen, and are inferred from where the scan ends. Scan them, or correct \
                 them in the window",
                walls().count()
            ));
        }
        warnings.extend(scanner.uncertainty_warning());
        let area = units.area(plan.rooms.iter().map(|room| room.area_m2()).sum());
        let rooms =
            if plan.rooms.len() == 1 { "1 room".into() } else { format!("{} rooms", plan.rooms.len()) };
        Ok(Written { summary: format!("a plan of {rooms}, {area}"), warnings, baked: None })
    }
}

impl Scanner {
    /// With `None`, it is of the largest fragment.
    pub(crate) fn survey(&self, fragment: Option<usize>) -> Survey {
        let atlas = self.map.atlas();
        let fragment = self.or_largest(fragment);
        let own =
            || atlas.kept.iter().filter(|kept| Some(atlas.fragment_of(&atlas.path[kept.step])) == fragment);
        let count = own().count();
        let stride = (count / FRAMES_A_STRIDE).clamp(1, MAX_STRIDE).max(count.div_ceil(MAX_SWEEPS));
        Survey {
            frames: own()
                .step_by(stride)
                .map(|kept| (kept.step, kept.frame.clone(), atlas.path[kept.step].pose))
                .collect(),
            is_upright: fragment.is_some_and(|fragment| atlas.keyframes[fragment].is_upright),
        }
    }
}

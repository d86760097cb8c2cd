//! A recipe to and from the file's types. What comes from a file is checked here.

use nalgebra::{Isometry3, Vector2, Vector3};

use super::schema as file;
use crate::finish::plan::{OpeningKind, PlanEdit};
use crate::finish::{Choice, CropBox, Cut, Edit, Kind, Measurement, Recipe, Region, Step};
use crate::geometry::{Extent, Plane, Pose};
use crate::scan_file::check::{MAX_DISTANCE_M, is_rigid};
use crate::scan_file::v1::{self, pose_from_file, pose_to_file};

const CHOICES: [(Choice, &str); 10] = [
    (Choice::Level, "level"),
    (Choice::RemoveFloor, "remove-floor"),
    (Choice::MinWeight, "min-weight"),
    (Choice::RemoveOutliers, "remove-outliers"),
    (Choice::RemovePieces, "remove-pieces"),
    (Choice::Smooth, "smooth"),
    (Choice::FillHoles, "fill-holes"),
    (Choice::Solid, "solid"),
    (Choice::Triangles, "triangles"),
    (Choice::Texture, "texture"),
];
const KINDS: [(Kind, &str); 5] = [
    (Kind::Distance, "distance"),
    (Kind::Path, "path"),
    (Kind::Angle, "angle"),
    (Kind::Area, "area"),
    (Kind::Volume, "volume"),
];

fn name_in<T: PartialEq>(table: &[(T, &str)], value: &T) -> String {
    table.iter().find(|(known, _)| known == value).map_or("", |(_, name)| name).to_owned()
}

fn named<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|(_, known)| *known == name).map(|&(value, _)| value)
}

/// An empty recipe is not written.
pub fn to_file(recipe: &Recipe) -> Option<file::Recipe> {
    if recipe.steps.is_empty() {
        return None;
    }
    let step = |step: &Step| file::Step {
        edit: edit_to_file(&step.edit),
        keyframe: step.keyframe,
        pose: pose_to_file(&step.world_from_keyframe),
    };
    Some(file::Recipe { steps: recipe.steps.iter().map(step).collect(), done: recipe.done })
}

/// Returns `None` if the recipe cannot be that of a scan with so many `keyframes`.
pub fn from_file(recipe: file::Recipe, keyframes: usize) -> Option<Recipe> {
    let step = |step: file::Step| {
        let world_from_keyframe = rigid(&step.pose).filter(|_| step.keyframe < keyframes)?;
        Some(Step { edit: edit_from_file(step.edit)?, keyframe: step.keyframe, world_from_keyframe })
    };
    let steps: Vec<Step> = recipe.steps.into_iter().map(step).collect::<Option<_>>()?;
    (recipe.done <= steps.len()).then_some(Recipe { steps, done: recipe.done })
}

fn edit_to_file(edit: &Edit) -> file::Edit {
    match edit {
        Edit::Choose(amounts) => file::Edit::Choose(
            amounts.iter().map(|(choice, amount)| (name_in(&CHOICES, choice), *amount)).collect(),
        ),
        Edit::Fragment(keyframe) => file::Edit::Fragment(*keyframe),
        Edit::DeleteFragment { fragment, keyframes } => file::Edit::DeleteFragment(*fragment, *keyframes),
        Edit::Plan(edit) => plan_edit_to_file(edit),
        Edit::Up(plane) => file::Edit::Up(plane_to_file(plane)),
        Edit::Front(direction) => file::Edit::Front((*direction).into()),
        Edit::Origin(at) => file::Edit::Origin((*at).into()),
        Edit::Unplace => file::Edit::Unplace,
        Edit::Crop(crop) => file::Edit::Crop(crop.map(|CropBox { world_from_box, extent }| {
            (motion_to_file(&world_from_box), [extent.least.into(), extent.most.into()])
        })),
        Edit::Cut(Cut { region, keeps }) => file::Edit::Cut { region: region_to_file(region), keeps: *keeps },
        Edit::Measure(Measurement { name, kind, points }) => file::Edit::Measure {
            name: name.clone(),
            kind: name_in(&KINDS, kind),
            points: points.iter().map(|&at| at.into()).collect(),
        },
        Edit::Rename(step, name) => file::Edit::Rename(*step, name.clone()),
        Edit::Forget(step) => file::Edit::Forget(*step),
    }
}

fn edit_from_file(edit: file::Edit) -> Option<Edit> {
    Some(match edit {
        file::Edit::Choose(amounts) => {
            let checked = |(name, amount): (String, Option<f64>)| {
                let choice = named(&CHOICES, &name)?;
                amount.is_none_or(|amount| choice.range().contains(&amount)).then_some((choice, amount))
            };
            Edit::Choose(amounts.into_iter().map(checked).collect::<Option<_>>()?)
        }
        file::Edit::Fragment(keyframe) => Edit::Fragment(keyframe),
        file::Edit::DeleteFragment(fragment, keyframes) => Edit::DeleteFragment { fragment, keyframes },
        file::Edit::NameRoom(at, name) => Edit::Plan(PlanEdit::Name { at: point(at)?, name }),
        file::Edit::MoveOnPlan([from, to]) => {
            Edit::Plan(PlanEdit::Move { from: point(from)?, to: point(to)? })
        }
        file::Edit::AddWall([from, to]) => {
            Edit::Plan(PlanEdit::AddWall { from: point(from)?, to: point(to)? })
        }
        file::Edit::AddDoor(ends) => opening(OpeningKind::Door, ends)?,
        file::Edit::AddWindow(ends) => opening(OpeningKind::Window, ends)?,
        file::Edit::DeleteOnPlan(at) => Edit::Plan(PlanEdit::Delete { at: point(at)? }),
        file::Edit::Tape(at, length_m) => Edit::Plan(PlanEdit::Tape { at: point(at)?, length_m }),
        file::Edit::Up(up) => Edit::Up(plane(up)?),
        file::Edit::Front(direction) => Edit::Front(point(direction)?),
        file::Edit::Origin(at) => Edit::Origin(point(at)?),
        file::Edit::Unplace => Edit::Unplace,
        file::Edit::Crop(None) => Edit::Crop(None),
        file::Edit::Crop(Some((pose, [least, most]))) => {
            let extent = Extent::of([point(least)?, point(most)?])?;
            Edit::Crop(Some(CropBox { world_from_box: motion(&pose)?, extent }))
        }
        file::Edit::Cut { region, keeps } => Edit::Cut(Cut { region: region_from_file(region)?, keeps }),
        file::Edit::Measure { name, kind, points } => {
            let kind = named(&KINDS, &kind).filter(|kind| kind.points().contains(&points.len()))?;
            Edit::Measure(Measurement {
                name,
                kind,
                points: points.into_iter().map(point).collect::<Option<_>>()?,
            })
        }
        file::Edit::Rename(step, name) => Edit::Rename(step, name),
        file::Edit::Forget(step) => Edit::Forget(step),
    })
}

fn plan_edit_to_file(edit: &PlanEdit) -> file::Edit {
    match *edit {
        PlanEdit::Name { at, ref name } => file::Edit::NameRoom(at.into(), name.clone()),
        PlanEdit::Move { from, to } => file::Edit::MoveOnPlan([from.into(), to.into()]),
        PlanEdit::AddWall { from, to } => file::Edit::AddWall([from.into(), to.into()]),
        PlanEdit::AddOpening { kind: OpeningKind::Door, from, to } => {
            file::Edit::AddDoor([from.into(), to.into()])
        }
        PlanEdit::AddOpening { kind: OpeningKind::Window, from, to } => {
            file::Edit::AddWindow([from.into(), to.into()])
        }
        PlanEdit::Delete { at } => file::Edit::DeleteOnPlan(at.into()),
        PlanEdit::Tape { at, length_m } => file::Edit::Tape(at.into(), length_m),
    }
}

fn opening(kind: OpeningKind, [from, to]: [file::Point; 2]) -> Option<Edit> {
    Some(Edit::Plan(PlanEdit::AddOpening { kind, from: point(from)?, to: point(to)? }))
}

fn region_to_file(region: &Region) -> file::Region {
    match region {
        Region::Lasso { view_from_world, outline } => file::Region::Lasso {
            view_from_world: motion_to_file(view_from_world),
            outline: outline.iter().map(|&corner| corner.into()).collect(),
        },
        Region::Piece(at) => file::Region::Piece((*at).into()),
        Region::Flat(plane) => file::Region::Flat(plane_to_file(plane)),
        Region::Below(plane) => file::Region::Below(plane_to_file(plane)),
    }
}

fn region_from_file(region: file::Region) -> Option<Region> {
    Some(match region {
        file::Region::Lasso { view_from_world, outline } => Region::Lasso {
            view_from_world: motion(&view_from_world)?,
            outline: outline.into_iter().map(Vector2::from).collect(),
        },
        file::Region::Piece(at) => Region::Piece(point(at)?),
        file::Region::Flat(flat) => Region::Flat(plane(flat)?),
        file::Region::Below(below) => Region::Below(plane(below)?),
    })
}

fn plane_to_file(plane: &Plane) -> file::Plane {
    [plane.at.into(), plane.normal.into()]
}

fn point(at: file::Point) -> Option<Vector3<f32>> {
    Some(Vector3::from(at)).filter(|at| f64::from(at.norm()) < MAX_DISTANCE_M)
}

fn plane([at, normal]: file::Plane) -> Option<Plane> {
    Some(Plane { at: point(at)?, normal: point(normal).filter(|normal| (normal.norm() - 1.0).abs() < 1e-3)? })
}

fn rigid(pose: &v1::Pose) -> Option<Pose> {
    Some(pose_from_file(pose)).filter(is_rigid)
}

/// The numbers are only widened and narrowed again, so they come back bit for bit.
fn motion_to_file(motion: &Isometry3<f32>) -> v1::Pose {
    pose_to_file(&motion.cast())
}

fn motion(pose: &v1::Pose) -> Option<Isometry3<f32>> {
    Some(rigid(pose)?.cast())
}

//! Version 2 is version 1 with a third JSON record: the sensor's settings for each run of kept frames, what became
//! of each frame, the graph's priors, full-size photographs, and the recipe.

mod recipe;
mod schema;

use super::saved::SavedScan;
use super::v1::{edge_from_file, edge_to_file, pose_from_file, pose_to_file};
use crate::config::{SensorSettings, is_possible_sensor};
use crate::geometry::optics::Exposure;
use crate::geometry::{Table, check_image_size};
use crate::map::{Edge, Entry, Gravity, KeptFrame};
use crate::odometry::Grade;
use crate::packed::FullSize;
use crate::store::Blob;
pub use schema::Additions;
use schema::{self as file, Run};

/// Returns `None` if version 1 can hold the scan.
pub fn to_file(scan: &SavedScan) -> Option<Additions> {
    let graph = &scan.map.graph;
    let kept = &scan.map.state.atlas.kept;
    let covariance = |edge: &Edge| edge.covariance.as_deref().map(|&matrix| matrix.into());
    let gravity_to_file =
        |&Gravity { keyframe, down, sigma }: &Gravity| file::Gravity { keyframe, down: down.into(), sigma };
    let is_exposed = kept.iter().any(|kept| kept.frame.exposure != Exposure::default());
    let exposed = if is_exposed { &kept[..] } else { &[] };
    let additions = Additions {
        sensors: kept.chunk_by(|a, b| a.frame.sensor == b.frame.sensor).map(run_to_file).collect(),
        exposures: exposed.iter().map(exposure_to_file).collect(),
        optics: exposed
            .chunk_by(|a, b| a.frame.exposure.optics == b.frame.exposure.optics)
            .map(|run| (run.len(), run[0].frame.exposure.optics))
            .collect(),
        frames: scan.map.state.journal.entries.iter().map(entry_to_file).collect(),
        slides: graph
            .tracked
            .iter()
            .enumerate()
            .filter_map(|(index, edge)| Some((index, covariance(edge)?)))
            .collect(),
        given: graph.given.iter().map(|edge| (edge_to_file(edge), covariance(edge))).collect(),
        gravity: graph.gravity.iter().map(gravity_to_file).collect(),
        table: scan.object.and_then(|object| object.table).map(|table| (table.up.into(), table.level_m)),
        photographs: kept.iter().enumerate().filter_map(photograph_to_file).collect(),
        recipe: recipe::to_file(&scan.recipe),
    };
    // The graph gains priors only through frames, and each of those has an entry.
    let has_one_sensor = kept.iter().all(|kept| kept.frame.sensor == scan.sensor);
    (!has_one_sensor || !additions.frames.is_empty() || additions.recipe.is_some()).then_some(additions)
}

/// Adds the record to what version 1 holds of the scan. The error says what is wrong with it.
pub fn from_file(record: Additions, scan: &mut SavedScan) -> Result<(), &'static str> {
    sensors_from_file(&record.sensors, &mut scan.map.state.atlas.kept)?;
    exposures_from_file(&record, &mut scan.map.state.atlas.kept)?;
    for &(index, size) in &record.photographs {
        let is_possible = check_image_size(size[0], size[1]).is_ok();
        let kept = scan.map.state.atlas.kept.get_mut(index).filter(|_| is_possible);
        kept.ok_or("a photograph is impossible")?.frame.full_size = FullSize::Kept(size, Blob::default());
    }
    scan.map.state.journal.entries = record.frames.iter().map(entry_from_file).collect();
    if let Some(object) = &mut scan.object {
        object.table = record.table.map(|(up, level_m)| Table { up: up.into(), level_m });
    }
    if let Some(recipe) = record.recipe {
        scan.recipe = recipe::from_file(recipe, scan.map.state.atlas.keyframes.len())
            .ok_or("its recipe is impossible")?;
    }
    let graph = &mut scan.map.graph;
    for (index, covariance) in record.slides {
        let edge = graph.tracked.get_mut(index).ok_or("it has a covariance for no edge")?;
        edge.covariance = Some(Box::new(covariance.into()));
    }
    for (edge, covariance) in record.given {
        let covariance = covariance.map(|covariance| Box::new(covariance.into()));
        graph.given.push(Edge { covariance, ..edge_from_file(edge) });
    }
    for file::Gravity { keyframe, down, sigma } in record.gravity {
        graph.gravity.push(Gravity { keyframe, down: down.into(), sigma });
    }
    Ok(())
}

fn photograph_to_file((index, kept): (usize, &KeptFrame)) -> Option<(usize, [usize; 2])> {
    match kept.frame.full_size {
        FullSize::Kept(size, _) => Some((index, size)),
        _ => None,
    }
}

fn run_to_file(run: &[KeptFrame]) -> Run {
    let SensorSettings { min_depth_m, max_depth_m, noise_m, noise_growth_per_m } = run[0].frame.sensor;
    Run { kept_frames: run.len(), min_depth_m, max_depth_m, noise_m, noise_growth_per_m }
}

fn sensors_from_file(runs: &[Run], kept: &mut [KeptFrame]) -> Result<(), &'static str> {
    const WRONG_COUNT: &str = "its sensor settings are not for its kept frames";
    let mut kept = kept.iter_mut();
    for &Run { kept_frames, min_depth_m, max_depth_m, noise_m, noise_growth_per_m } in runs {
        let sensor = SensorSettings { min_depth_m, max_depth_m, noise_m, noise_growth_per_m };
        if !is_possible_sensor(&sensor) {
            return Err("a kept frame's sensor settings are impossible");
        }
        for _ in 0..kept_frames {
            kept.next().ok_or(WRONG_COUNT)?.frame.sensor = sensor;
        }
    }
    if kept.next().is_some() {
        return Err(WRONG_COUNT);
    }
    Ok(())
}

fn exposure_to_file(kept: &KeptFrame) -> file::Exposure {
    let Exposure { velocity, colour_after_s, lag_s, .. } = kept.frame.exposure;
    file::Exposure { velocity: velocity.into(), colour_after_s, lag_s }
}

fn exposures_from_file(record: &Additions, kept: &mut [KeptFrame]) -> Result<(), &'static str> {
    const WRONG_COUNT: &str = "its exposures are not for its kept frames";
    if !record.exposures.is_empty() && record.exposures.len() != kept.len() {
        return Err(WRONG_COUNT);
    }
    let mut all_optics = record.optics.iter().flat_map(|&(count, optics)| std::iter::repeat_n(optics, count));
    for (kept, &file::Exposure { velocity, colour_after_s, lag_s }) in kept.iter_mut().zip(&record.exposures)
    {
        let optics = all_optics.next().ok_or(WRONG_COUNT)?;
        kept.frame.exposure = Exposure { optics, velocity: velocity.into(), colour_after_s, lag_s };
    }
    if all_optics.next().is_some() {
        return Err(WRONG_COUNT);
    }
    Ok(())
}

fn entry_to_file(entry: &Entry) -> file::Frame {
    let grade = match entry.grade {
        Grade::Good => file::Grade::Good,
        Grade::Poor => file::Grade::Poor,
        Grade::Lost => file::Grade::Lost,
    };
    file::Frame {
        stamp_s: entry.stamp_s,
        grade,
        step: entry.step,
        sigma_m: entry.sigma_m,
        uncertain: entry.is_uncertain,
        given: entry.given.as_ref().map(pose_to_file),
    }
}

fn entry_from_file(frame: &file::Frame) -> Entry {
    let grade = match frame.grade {
        file::Grade::Good => Grade::Good,
        file::Grade::Poor => Grade::Poor,
        file::Grade::Lost => Grade::Lost,
    };
    Entry {
        stamp_s: frame.stamp_s,
        grade,
        step: frame.step,
        sigma_m: frame.sigma_m,
        is_uncertain: frame.uncertain,
        given: frame.given.as_ref().map(pose_from_file),
    }
}

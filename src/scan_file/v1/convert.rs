//! Between the engine's types and those of version 1. Each pair of functions is named for the thing and the way.

use std::sync::Arc;

use nalgebra::{Quaternion, UnitQuaternion};

use super::schema as file;
use crate::config::SensorSettings;
use crate::geometry::optics::Exposure;
use crate::geometry::{Calibration, ColourCamera, Distortion, Intrinsics, Mask, ObjectBox, Pose};
use crate::map::{
    Atlas, Edge, Graph, Journal, Keeping, KeptFrame, Keyframe, Links, MapState, SavedMap, Solved, Step,
};
use crate::packed::PackedFrame;
use crate::scan_file::saved::SavedScan;
use crate::store::Blob;

/// The manifest says that no blocks follow, until the caller says otherwise.
pub fn to_file(scan: &SavedScan) -> (file::Manifest, file::Mapping) {
    let manifest = file::Manifest {
        settings: scan.settings.clone(),
        frames: scan.frames,
        relocalised: scan.recoveries,
        blocks: None,
        evidence_blocks: 0,
    };
    let MapState { atlas, links, keeping, solution, corrected_at, journal: _ } = &scan.map.state;
    let solved_to_file = |solved: &Solved| (solved.fragment, pose_to_file(&solved.pose));
    let record = file::Record {
        atlas: file::Atlas {
            keyframes: atlas.keyframes.iter().map(keyframe_to_file).collect(),
            path: atlas.path.iter().map(step_to_file).collect(),
            kept: atlas.kept.iter().map(kept_to_file).collect(),
            object: scan
                .object
                .map(|object| file::ObjectBox { centre: object.centre.into(), size_m: object.size_m.into() }),
        },
        links: links.all.clone(),
        loops: links.loops.clone(),
        refused: links.rejected,
        solution: solution.as_ref().map(|solution| solution.iter().map(solved_to_file).collect()),
        corrected_at: *corrected_at,
        unkept: keeping.unkept,
        still: keeping.still,
    };
    (manifest, file::Mapping { record, graph: graph_to_file(&scan.map.graph) })
}

/// Nothing is checked yet, and the scan's blobs are empty, to be filled from the records that follow.
/// `sensor` is what the manifest's settings say of it.
pub fn from_file(manifest: &file::Manifest, mapping: file::Mapping, sensor: SensorSettings) -> SavedScan {
    let file::Record { atlas, links, loops, refused, solution, corrected_at, unkept, still } = mapping.record;
    let solved_from_file =
        |(fragment, pose): &(usize, file::Pose)| Solved { fragment: *fragment, pose: pose_from_file(pose) };
    let state = MapState {
        atlas: Atlas {
            keyframes: atlas.keyframes.iter().map(keyframe_from_file).collect(),
            path: atlas.path.iter().map(step_from_file).collect(),
            kept: atlas.kept.into_iter().map(|kept| kept_from_file(kept, sensor)).collect(),
        },
        journal: Journal::default(),
        links: Links { all: links, loops, rejected: refused },
        keeping: Keeping { unkept, still },
        solution: solution.map(|solution| solution.iter().map(solved_from_file).collect()),
        corrected_at,
    };
    let appearances = atlas.keyframes.iter().map(|_| Blob::default()).collect();
    SavedScan {
        recipe: Default::default(),
        settings: manifest.settings.clone(),
        sensor,
        frames: manifest.frames,
        recoveries: manifest.relocalised,
        object: atlas.object.map(|object| ObjectBox {
            centre: object.centre.into(),
            size_m: object.size_m.into(),
            table: None,
        }),
        map: SavedMap { state, graph: graph_from_file(mapping.graph), appearances },
    }
}

pub fn pose_to_file(pose: &Pose) -> file::Pose {
    file::Pose { rotation: pose.rotation.coords.into(), translation: pose.translation.vector.into() }
}

/// The rotation is taken bit for bit. Normalising it would change a resumed scan, and would hide damage.
pub fn pose_from_file(pose: &file::Pose) -> Pose {
    Pose::from_parts(pose.translation.into(), UnitQuaternion::new_unchecked(Quaternion::from(pose.rotation)))
}

fn keyframe_to_file(keyframe: &Keyframe) -> file::Keyframe {
    let Keyframe { fragment, ref pose, parent, follows, is_upright, kept, depth_m } = *keyframe;
    file::Keyframe { fragment, pose: pose_to_file(pose), parent, follows, is_upright, kept, depth_m }
}

fn keyframe_from_file(keyframe: &file::Keyframe) -> Keyframe {
    let file::Keyframe { fragment, ref pose, parent, follows, is_upright, kept, depth_m } = *keyframe;
    Keyframe { fragment, pose: pose_from_file(pose), parent, follows, is_upright, kept, depth_m }
}

fn step_to_file(step: &Step) -> file::Step {
    file::Step { stamp_s: step.stamp_s, pose: pose_to_file(&step.pose), keyframe: step.keyframe }
}

fn step_from_file(step: &file::Step) -> Step {
    Step { stamp_s: step.stamp_s, pose: pose_from_file(&step.pose), keyframe: step.keyframe }
}

fn kept_to_file(kept: &KeptFrame) -> file::KeptFrame {
    let mask_to_file = |mask: &Mask| file::Mask { spacing: mask.spacing(), runs: mask.runs().to_vec() };
    file::KeptFrame {
        step: kept.step,
        repeats: kept.repeats,
        calibration: calibration_to_file(&kept.frame.calibration),
        later_from_now: pose_to_file(&kept.frame.later_from_now),
        is_float: kept.frame.is_float,
        moving: kept.frame.moving.as_deref().map(mask_to_file),
    }
}

fn kept_from_file(kept: file::KeptFrame, sensor: SensorSettings) -> KeptFrame {
    let frame = PackedFrame {
        full_size: Default::default(),
        calibration: Arc::new(calibration_from_file(&kept.calibration)),
        later_from_now: pose_from_file(&kept.later_from_now),
        moving: kept.moving.map(|mask| Arc::new(Mask::of_runs(mask.runs, mask.spacing))),
        exposure: Exposure::default(),
        sensor,
        is_float: kept.is_float,
        depth: Blob::default(),
        colour: Blob::default(),
    };
    KeptFrame { step: kept.step, repeats: kept.repeats, frame }
}

fn graph_to_file(graph: &Graph) -> file::Graph {
    file::Graph {
        poses: graph.poses.iter().map(pose_to_file).collect(),
        fragments: graph.fragments.clone(),
        tracked: graph.tracked.iter().map(edge_to_file).collect(),
        links: graph.links.iter().map(edge_to_file).collect(),
        unsettled: graph.is_unsettled,
    }
}

fn graph_from_file(graph: file::Graph) -> Graph {
    Graph {
        poses: graph.poses.iter().map(pose_from_file).collect(),
        fragments: graph.fragments,
        tracked: graph.tracked.into_iter().map(edge_from_file).collect(),
        links: graph.links.into_iter().map(edge_from_file).collect(),
        is_unsettled: graph.unsettled,
        ..Graph::default()
    }
}

pub fn edge_to_file(edge: &Edge) -> file::Edge {
    file::Edge {
        ends: edge.ends,
        first_from_second: pose_to_file(&edge.first_from_second),
        depth_m: edge.depth_m,
        doubt: edge.sigma_scale,
        landmarks: edge.landmarks.clone(),
    }
}

pub fn edge_from_file(edge: file::Edge) -> Edge {
    Edge {
        ends: edge.ends,
        first_from_second: pose_from_file(&edge.first_from_second),
        depth_m: edge.depth_m,
        sigma_scale: edge.doubt,
        covariance: None,
        landmarks: edge.landmarks,
    }
}

fn calibration_to_file(calibration: &Calibration) -> file::Calibration {
    let colour = calibration.colour.map(|colour| file::ColourCamera {
        intrinsics: intrinsics_to_file(&colour.intrinsics),
        distortion: distortion_to_file(&colour.distortion),
        colour_from_depth: pose_to_file(&colour.colour_from_depth),
        estimated: colour.estimated,
    });
    file::Calibration {
        depth: intrinsics_to_file(&calibration.depth),
        depth_distortion: distortion_to_file(&calibration.depth_distortion),
        depth_unit_m: calibration.depth_unit_m,
        colour,
    }
}

fn calibration_from_file(calibration: &file::Calibration) -> Calibration {
    let colour = calibration.colour.as_ref().map(|colour| ColourCamera {
        intrinsics: intrinsics_from_file(&colour.intrinsics),
        distortion: distortion_from_file(&colour.distortion),
        colour_from_depth: pose_from_file(&colour.colour_from_depth),
        estimated: colour.estimated,
    });
    Calibration {
        depth: intrinsics_from_file(&calibration.depth),
        depth_distortion: distortion_from_file(&calibration.depth_distortion),
        depth_unit_m: calibration.depth_unit_m,
        colour,
    }
}

fn intrinsics_to_file(&Intrinsics { width, height, fx, fy, cx, cy }: &Intrinsics) -> file::Intrinsics {
    file::Intrinsics { width, height, fx, fy, cx, cy }
}

fn intrinsics_from_file(
    &file::Intrinsics { width, height, fx, fy, cx, cy }: &file::Intrinsics,
) -> Intrinsics {
    Intrinsics { width, height, fx, fy, cx, cy }
}

fn distortion_to_file(distortion: &Distortion) -> file::Distortion {
    match *distortion {
        Distortion::None => file::Distortion::None,
        Distortion::Brown(terms) => file::Distortion::Brown(terms),
        Distortion::Fisheye(terms) => file::Distortion::Fisheye(terms),
    }
}

fn distortion_from_file(distortion: &file::Distortion) -> Distortion {
    match *distortion {
        file::Distortion::None => Distortion::None,
        file::Distortion::Brown(terms) => Distortion::Brown(terms),
        file::Distortion::Fisheye(terms) => Distortion::Fisheye(terms),
    }
}

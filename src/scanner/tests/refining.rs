//! The refinement that ends a scan.

use super::*;
use crate::geometry::optics::{COLOUR_DELAY, DEPTH_READOUT};
use crate::geometry::{Depth, Image};
use crate::progress::Progress;

const BANDS: usize = 8;

/// The room's own path, with a hand's sway on top.
fn swaying(time_s: f64) -> Pose {
    static ROOM: std::sync::LazyLock<Demo> = std::sync::LazyLock::new(|| room([160, 120], 1));
    let sway = Vector3::new(0.12 * (7.0 * time_s).sin(), 0.25 * (5.0 * time_s).sin(), 0.0);
    (ROOM.path)(2.0 * time_s) * Pose::rotation(sway)
}

/// Frames whose depth is read out from top to bottom over `readout_s`, and whose colour comes `delay_s` late.
fn with_shutter(demo: &Demo, readout_s: f64, delay_s: f64) -> Vec<Frame> {
    let size = demo.calibration.depth.size();
    let band_length = size[0] * size[1] / BANDS;
    let frame_at = |stamp_s: f64| {
        let mut pixels = Vec::new();
        for band in 0..BANDS {
            let time_s = stamp_s + readout_s * ((band as f64 + 0.5) / BANDS as f64 - 0.5);
            let depth = demo.scene.depth(&demo.calibration, &swaying(time_s), 0.0, 0.0, 0);
            pixels.extend(&depth.units()[band * band_length..][..band_length]);
        }
        let mut frame = demo.frame_from(&swaying(stamp_s + delay_s));
        Arc::make_mut(frame.colour.as_mut().unwrap()).stamp_s = stamp_s;
        Frame { stamp_s, depth: Depth::Units(Image { size, pixels }).into(), ..frame }
    };
    (0..demo.frames).map(|index| frame_at(index as f64 / 30.0)).collect()
}

#[test]
fn a_rolling_shutter_and_early_colour_are_found_and_survive_saving() {
    let demo = Demo { path: std::sync::Arc::new(swaying), ..room([160, 120], 60) };
    let mut scanner = scanned(&with_shutter(&demo, 0.03, -0.01), &config(&QUICK));
    let before_m = demo.aligned_error_m(&scanner);
    scanner.finish().unwrap();
    let after_m = demo.aligned_error_m(&scanner);
    assert!(after_m < 0.7 * before_m, "the error went from {before_m} to {after_m} m");
    let exposure = scanner.map.atlas().kept[5].frame.exposure;
    assert!((exposure.optics[DEPTH_READOUT] - 0.03).abs() < 0.01, "{exposure:?}");
    assert!((exposure.optics[COLOUR_DELAY] + 0.01).abs() < 0.003, "{exposure:?}");
    let mesh = true_mesh(&demo, &mut scanner);
    let mesh_m = median(mesh.points.iter().map(|point| demo.scene.distance(&point.at()).abs()));
    assert!(mesh_m < 0.007, "the mesh is {mesh_m} m out");

    let folder = tempfile::tempdir().unwrap();
    scanner.save_without_model(&folder.path().join("room.dlscan")).unwrap();
    let mut opened = Scanner::open(folder.path().join("room.dlscan"), &config(&QUICK)).unwrap();
    opened.finish().unwrap();
    assert_eq!(opened.map.atlas().kept[5].frame.exposure, exposure);
    assert_eq!(opened.mesh().unwrap().triangles.len(), scanner.mesh().unwrap().triangles.len());
}

#[test]
fn a_refinement_repeats_exactly_and_one_that_is_cancelled_or_off_changes_nothing() {
    let demo = Demo { path: std::sync::Arc::new(swaying), ..room([160, 120], 25) };
    let frames = with_shutter(&demo, 0.03, 0.0);
    let [mut first, mut second, mut cancelled] = [(); 3].map(|()| scanned(&frames, &config(&QUICK)));
    let tracked = first.trajectory();
    first.finish().unwrap();
    second.finish().unwrap();
    assert_ne!(first.trajectory(), tracked);
    assert_same_scan(&mut first, &mut second);

    let progress = Progress::new("refining");
    progress.cancel();
    assert!(matches!(progress.watch(|| cancelled.finish()), Err(crate::Error::Cancelled)));
    assert_eq!(cancelled.trajectory(), tracked);

    let mut off = scanned(&frames, &config(&[QUICK[0], QUICK[1], "refine.enabled=false"]));
    off.finish().unwrap();
    assert!(off.map.atlas().kept.iter().all(|kept| kept.frame.exposure.optics[DEPTH_READOUT] == 0.0));
}

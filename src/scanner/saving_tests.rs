//! Saving, resuming and exporting whole scans.

use std::path::Path;

use nalgebra::Point3;

use super::tests::scan_all;
use super::*;
use crate::finish::Finishing;
use crate::source::demo::{Demo, Paint, Solid, looking};
use crate::testing::*;

fn refusal(path: &Path) -> String {
    Scanner::open(path, &Config::default()).err().unwrap().to_string()
}

#[test]
fn a_saved_scan_opens_the_same_and_goes_on_from_anywhere_in_it() {
    let (demo, folder) = (room([320, 240], 60), tempfile::tempdir().unwrap());
    let (frames, path) = (demo.all_frames(), folder.path().join("é a.dlscan"));
    let mut first = scanned(&frames[..40], &config(&["volume.voxel_m=0.02", "volume.device_budget_mb=12"]));
    first.save(&path).unwrap();
    let mut config = Config::default();
    config.adopt_scan(&path).unwrap();
    assert_eq!((config.settings.volume.voxel_m, config.settings.volume.device_budget_mb), (0.02, 0));
    let mut second = Scanner::open(&path, &config).unwrap();
    assert!(second.trajectory() == first.trajectory() && second.mesh().unwrap() == first.mesh().unwrap());
    frames[10..].iter().for_each(|frame| _ = second.process(frame).unwrap());
    let worst_m = demo.worst_error_m(&second);
    assert_eq!((second.trajectory().len(), second.recoveries, worst_m < 0.01), (90, 1, true), "{worst_m}");

    let triangles = |scanner: &mut Scanner| scanner.mesh().unwrap().triangles.len() as f32;
    let finer = triangles(&mut Scanner::open(&path, &Config::default()).unwrap()) / triangles(&mut first);
    first.backup().write(&path).unwrap();
    let recovered = triangles(&mut Scanner::open(&path, &config).unwrap()) / triangles(&mut first);
    assert!((3.0..5.5).contains(&finer) && (0.9..1.1).contains(&recovered), "{finer} {recovered}");
}

/// Three frames of the demo at 128x96, with 6 cm voxels. It must open in every release.
#[test]
fn version_1_opens_whole_and_resumes() {
    let (path, mut config) = (fixture("version1.dlscan"), Config::default());
    config.adopt_scan(&path).unwrap();
    let (mut scanner, demo) = (Scanner::open(&path, &config).unwrap(), Demo::named("room").unwrap());
    let (mesh, truth_from_scan) = (scanner.mesh().unwrap(), demo.truth_from_scan(&scanner).cast::<f32>());
    let distance = |point: &crate::SurfacePoint| {
        demo.scene.distance(&(truth_from_scan * Point3::from(point.position)).coords).abs()
    };
    assert!(mesh.triangles.len() > 2000 && median(mesh.points.iter().map(distance)) < 0.01);
    let before = scanner.trajectory().len();
    room([320, 240], 6).all_frames().iter().for_each(|frame| _ = scanner.process(frame).unwrap());
    assert_eq!((before, scanner.trajectory().len()), (3, 9));
    scanner.fuse_again(0.03).unwrap();
    assert!(scanner.mesh().unwrap().triangles.len() > 3 * mesh.triangles.len());
}

#[test]
fn damaged_newer_and_other_files_are_refused_by_name_and_never_overwritten() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(17));
    let (path, whole) =
        (folder.path().join("mine.dlscan"), std::fs::read(fixture("version1.dlscan")).unwrap());
    for round in 0..24 {
        let (mut bytes, at) =
            (whole.clone(), random.usize(12..if round % 3 == 0 { 3000 } else { whole.len() }));
        if round % 2 == 0 {
            bytes[at] ^= random.u8(1..)
        } else {
            bytes.truncate(at)
        }
        std::fs::write(&path, bytes).unwrap();
        assert!(refusal(&path).contains("mine.dlscan: this scan is damaged"), "{}", refusal(&path));
    }
    std::fs::write(&path, [&whole[..8], &[2, 0, 0, 0], &whole[12..]].concat()).unwrap();
    assert!(refusal(&path).contains("mine.dlscan: this scan has the newer format version 2"));
    std::fs::write(&path, "a thesis").unwrap();
    assert!(
        refusal(&path).contains("not a saved scan") && scanned([], &Config::default()).save(&path).is_err()
    );
    assert_eq!(std::fs::read(&path).unwrap(), b"a thesis");
}

#[test]
fn wrong_numbers_under_a_right_checksum_are_refused_or_harmless() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(18));
    let (path, whole) = (folder.path().join("a.dlscan"), std::fs::read(fixture("version1.dlscan")).unwrap());
    let length = |at: usize| u32::from_le_bytes(whole[at..at + 4].try_into().unwrap()) as usize;
    let (start, mut refused) = (12 + 8 + length(12), 0);
    let text = &whole[start + 4..][..length(start)];
    let numbers: Vec<usize> = (2..text.len() - 1)
        .filter(|&at| b":[,".contains(&text[at - 1]) && text[at].is_ascii_digit() && text[at + 1] != b'.')
        .collect();
    for _ in 0..30 {
        let (mut changed, mut bytes) = (text.to_vec(), whole[..start].to_vec());
        changed[*random.choice(&numbers).unwrap()] = random.u8(b'1'..=b'9');
        container::write_record(&mut bytes, &changed).unwrap();
        std::fs::write(&path, [&bytes, &whole[start + 8 + text.len()..]].concat()).unwrap();
        let used = Scanner::open(&path, &config(&["volume.voxel_m=0.1"]))
            .and_then(|mut scanner| scanner.finish().map(|()| scanner.trajectory()));
        refused += usize::from(used.is_err());
    }
    assert!(refused > 5);
}

#[test]
fn five_millimetre_stripes_are_legible_in_a_texture_of_one_centimetre_voxels() {
    let path = |time_s: f64| looking([0.2 * time_s, 0.0, 0.4], [10.0 * time_s, 0.0, 0.0]);
    let mut demo = wall(Paint::Bricks, path).sized([640, 480], 24);
    demo.actors = |_| vec![Solid::block([0.0, -0.15, 1.2], [0.4, 0.3, 0.03], Paint::Bars(0.005))];
    let mut scanner = scan_all(&demo, &Config::default());
    let finished = scanner.finished(&Finishing::default(), false).unwrap();
    let (mesh, texture) = finished.surface.textured(|| scanner.photos(&finished.levelling)).unwrap();
    let (mut right, mut all, [width, height]) = (0, 0, texture.atlas.size);
    let on_panel = |corner: u32| mesh.points[corner as usize].at().xy().abs() < [0.19, 0.14].into();
    for triangle in mesh.triangles.iter().filter(|triangle| on_panel(triangle[0])) {
        let mean = |value: &dyn Fn(usize) -> f32| {
            triangle.iter().map(|&corner| value(corner as usize)).sum::<f32>() / 3.0
        };
        let (x, [u, v]) = (
            mean(&|at| mesh.points[at].position[0]),
            [0, 1].map(|axis| mean(&|at| texture.coordinates[at][axis])),
        );
        let level =
            texture.atlas.pixels[(v * height as f32) as usize * width + (u * width as f32) as usize][0];
        (right, all) = (right + usize::from((level > 128) == ((x / 0.01).rem_euclid(1.0) < 0.5)), all + 1);
    }
    println!("{right} of {all} samples are in the right stripe");
    // Each sample is a pixel from a stripe's edge, and chance gets half of them right.
    assert!(all > 1000 && right * 10 > all * 8);
}

#[test]
fn a_known_length_in_the_demo_measures_true() {
    let demo = room([640, 480], 20);
    let mut scanner = scan_all(&demo, &Config::default());
    let (mesh, scan_from_truth) =
        (scanner.mesh().unwrap(), demo.truth_from_scan(&scanner).inverse().cast::<f32>());
    let pick = |end: [f32; 3], from: [f32; 3]| {
        let ray = [
            (scan_from_truth * (Point3::from(end) + Vector3::from(from))).coords,
            scan_from_truth * -Vector3::from(from).normalize(),
        ];
        scanner.pick([&mesh].into_iter(), ray).unwrap()
    };
    // From the front of the sofa's back to the top of the coffee table, each along a ray of its own.
    let (sofa, table) = ([0.0, -0.52, 1.74], [0.0, -0.43, 1.74 - (1.0f32 - 0.09 * 0.09).sqrt()]);
    let true_m = (Vector3::from(sofa) - Vector3::from(table)).norm();
    let measured_m =
        (pick(sofa, [0.1, -0.3, -1.0]).unwrap() - pick(table, [-0.2, -1.0, -0.4]).unwrap()).norm();
    println!("{true_m} m measures {measured_m} m");
    assert!((measured_m - true_m).abs() < 0.003 && pick([0.0, -9.0, 0.0], [0.0, 1.0, 0.0]).is_none());
}

#[test]
fn a_turntable_before_a_fixed_camera_gives_the_object_alone() {
    let demo = Demo::named("turntable").unwrap();
    let mut scanner =
        scan_all(&demo, &config(&[&crate::config::OBJECT_SETTINGS[..], &["source.stride=3"]].concat()));
    let (mesh, truth_from_scan, truth) =
        (scanner.mesh().unwrap(), demo.truth_from_scan(&scanner).cast::<f32>(), demo.scene_at(0));
    let points: Vec<_> =
        mesh.points.iter().map(|point| (truth_from_scan * Point3::from(point.position)).coords).collect();
    let mut gaps: Vec<f32> = points.iter().map(|point| truth.distance(point).abs()).collect();
    gaps.sort_by(f32::total_cmp);
    let behind = mesh.points.iter().filter(|point| point.normal()[2] > 0.5).count();
    println!(
        "turntable: median {} m, 90% within {} m, {behind} of {} points face away",
        gaps[gaps.len() / 2],
        gaps[gaps.len() * 9 / 10],
        gaps.len()
    );
    assert!(
        gaps[gaps.len() * 9 / 10] < 0.003
            && behind * 8 > gaps.len()
            && points.iter().all(|point| point.xz().norm() < 0.2)
    );
}

#[test]
#[ignore = "takes minutes on a CPU; it gives the figures in docs/performance.md"]
fn the_corridor_keeps_to_its_budgets() {
    let (demo, config) = (Demo::named("corridor").unwrap(), config(&["volume.device_budget_mb=128"]));
    let (mut scanner, mut most) = (Scanner::new(&config).unwrap(), [0; 2]);
    for frame in demo.source(&config).frames().unwrap() {
        scanner.process(&frame.unwrap()).unwrap();
        most = [
            most[0].max(scanner.volume.device_bytes()[1]),
            most[1].max(scanner.store.usage().memory_bytes as u64),
        ];
    }
    let times = &scanner.stopwatch.frames_ms;
    println!(
        "first {:?}, last {:?}, all {:?}",
        Spread::of(&times[..1000]),
        Spread::of(&times[9000..]),
        Spread::of(times)
    );
    println!(
        "{most:?} bytes; {:?}; {} blocks, {} paged out",
        scanner.store.usage(),
        scanner.volume.blocks.count(),
        scanner.volume.blocks.paged_out()
    );
    println!(
        "{} tracked, error {} m, {} corrections",
        scanner.trajectory().len(),
        demo.aligned_error_m(&scanner),
        scanner.corrections
    );
    assert!(
        most[0] <= 128 << 20
            && most[1] <= 256 << 20
            && scanner.trajectory().len() == demo.frames
            && scanner.warnings().is_empty()
    );
}

//! Saving, opening and resuming. `tests/fixtures/README.md` describes the files of each version.

use std::io::Read;
use std::path::PathBuf;

use super::*;
use crate::Error;
use crate::model::Layer;
use crate::scan_file::{self, ScanFile};

fn open_with_its_settings(path: &Path) -> Scanner {
    let mut config = Config::default();
    config.adopt_scan(path).unwrap();
    Scanner::open(path, &config).unwrap()
}

#[track_caller]
fn assert_refused(path: &Path, cause: &str) {
    let message = Scanner::open(path, &Config::default()).err().unwrap().to_string();
    assert!(message.contains(cause), "{message}");
}

fn triangles(scanner: &mut Scanner) -> usize {
    scanner.mesh().unwrap().triangles.len()
}

/// The contents of a file's records.
pub fn records(file: &[u8]) -> Vec<&[u8]> {
    let mut records = Vec::new();
    let mut rest = &file[12..];
    while let Some((length, after)) = rest.split_first_chunk() {
        let (record, after) = after.split_at(u32::from_le_bytes(*length) as usize);
        records.push(record);
        rest = &after[4..];
    }
    records
}

fn unpacked_fixture(name: &str, folder: &Path) -> PathBuf {
    let packed = std::fs::File::open(fixture(&format!("scans/{name}.dlscan.gz"))).unwrap();
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).unwrap();
    let path = folder.join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

/// All the images, appearances and blocks of a scan, in the forms that version 1 has, and in no order.
fn bulk(scanner: &mut Scanner) -> Vec<Vec<u8>> {
    let map = scanner.saved().map;
    let mut bulk: Vec<Vec<u8>> = map.appearances.iter().map(|blob| blob.bytes().unwrap().to_vec()).collect();
    for kept in &map.state.atlas.kept {
        bulk.push(kept.frame.unpack_depth().unwrap().depth.bytes().to_vec());
        bulk.push(kept.frame.colour.bytes().unwrap().to_vec());
    }
    for layer in [Layer::Voxels, Layer::Evidence] {
        let take = |place: &[i32; 4], words: &crate::model::blocks::packing::Words| {
            bulk.push([bytemuck::cast_slice(place), bytemuck::cast_slice(words)].concat());
            Ok(())
        };
        scanner.model.each_block(layer, take).unwrap();
    }
    bulk.sort_unstable();
    bulk
}

/// Opens a file, and checks that saving it again loses and changes nothing.
fn open_whole(name: &str) -> Scanner {
    let folder = tempfile::tempdir().unwrap();
    let path = unpacked_fixture(name, folder.path());
    let original = std::fs::read(&path).unwrap();
    let mut scanner = open_with_its_settings(&path);
    scanner.save(&path).unwrap();
    let again = std::fs::read(&path).unwrap();
    let mut before = records(&original);
    let mut after = records(&again);
    assert_eq!(str::from_utf8(after[1]), str::from_utf8(before[1]), "{name}");

    // Later releases have more settings.
    let [mut old, mut new] =
        [before[0], after[0]].map(|text| serde_json::from_slice::<serde_json::Value>(text).unwrap());
    let settings = new["settings"].take();
    for setting in old["settings"].take().as_array().unwrap() {
        assert!(settings.as_array().unwrap().contains(setting), "{name} has lost {setting}");
    }
    assert_eq!(new, old, "{name}");

    if again[8] == original[8] {
        // Blocks may come in any order.
        before[2..].sort_unstable();
        after[2..].sort_unstable();
        assert!(after[2..] == before[2..], "the images or the blocks of {name} have changed");
    } else {
        assert_eq!(str::from_utf8(after[2]), str::from_utf8(before[2]), "{name}");
        assert!(
            bulk(&mut open_with_its_settings(&path)) == bulk(&mut scanner),
            "the bulk of {name} has changed"
        );
    }
    scanner
}

/// Checks that the kept frames give about the model that was saved.
#[track_caller]
fn assert_fuses_again(scanner: &mut Scanner) {
    let before = triangles(scanner);
    assert!(before > 200, "the model has {before} triangles");
    scanner.fuse_again(scanner.voxel_m()).unwrap();
    let ratio = triangles(scanner) as f32 / before as f32;
    assert!((0.85..1.15).contains(&ratio), "fusing again gives {ratio} times the triangles");
}

#[test]
fn version_1_with_a_closed_loop_opens_whole() {
    let mut scanner = open_whole("loop");
    assert!(!scanner.map.links().loops.is_empty(), "it has no loop");
    let path = scanner.trajectory();
    assert_eq!(path.len(), 68);
    let (metres, degrees) = pose_error(&path[60].world_from_camera, &path[0].world_from_camera);
    assert!(metres < 0.05, "a full turn ends {metres} m away");
    assert!(degrees < 2.0, "a full turn ends {degrees} degrees away");
    assert_fuses_again(&mut scanner);
}

#[test]
fn version_1_with_two_fragments_opens_whole() {
    let mut scanner = open_whole("fragments");
    let folder = tempfile::tempdir().unwrap();
    let report = write_results(&mut scanner, folder.path(), Run::default()).unwrap();
    assert_eq!(report.fragments, 2);
    assert_eq!(report.frames, 25);
    for mesh in ["mesh.ply", "mesh_2.ply"] {
        let bytes = folder.path().join(mesh).metadata().unwrap().len();
        assert!(bytes > 10_000, "{mesh} has {bytes} bytes");
    }
}

#[test]
fn version_1_with_evidence_and_a_passer_by_opens_whole() {
    let mut scanner = open_whole("evidence");
    assert!(scanner.model.block_count(Layer::Evidence) > 0, "it has no evidence");
    let on_surface = scanner.cloud().unwrap().points[100].at();
    assert!(scanner.cell_at(on_surface).unwrap().is_some(), "no ray has crossed {on_surface}");
    let masked = scanner.map.atlas().kept.iter().filter(|kept| kept.frame.moving.is_some()).count();
    assert!(masked > 0, "no kept frame has a mask");

    // The passer-by stood half a metre away, and nothing else is so near.
    assert_fuses_again(&mut scanner);
    let nearest_m = scanner.cloud().unwrap().points.iter().map(|point| point.at().norm()).fold(9.0, f32::min);
    assert!(nearest_m > 0.65, "there is surface at {nearest_m} m");
}

#[test]
fn version_1_of_an_object_opens_whole() {
    let mut scanner = open_whole("object");
    let object = scanner.model.object().unwrap();
    assert_fuses_again(&mut scanner);
    for point in scanner.cloud().unwrap().points {
        let outside_m = ((point.at().cast() - object.centre).abs() - object.size_m / 2.0).max();
        assert!(outside_m < 0.1, "a point is {outside_m} m outside the box");
    }
}

#[test]
fn version_1_with_float_depth_opens_whole() {
    let mut scanner = open_whole("float");
    let frame = scanner.map.atlas().kept[0].frame.unpack().unwrap();
    assert!(matches!(*frame.depth, crate::geometry::Depth::Floats(_)), "the depth is not in floats");
    assert_eq!(frame.depth_m(20), Some(1.02));
    assert_fuses_again(&mut scanner);
}

#[test]
fn an_autosave_of_version_1_is_fused_again_on_opening() {
    let folder = tempfile::tempdir().unwrap();
    let path = unpacked_fixture("autosave", folder.path());
    assert!(!ScanFile::open(&path).unwrap().has_model(), "it is no autosave");
    let mut scanner = open_with_its_settings(&path);
    let path = scanner.trajectory();
    assert_eq!(path.len(), 8);
    let degrees = pose_error(&path[7].world_from_camera, &path[0].world_from_camera).1;
    assert!((degrees - 21.0).abs() < 1.0, "it turns by {degrees} degrees");
    assert_fuses_again(&mut scanner);
}

#[test]
fn version_1_from_before_there_was_evidence_opens_whole_and_resumes() {
    let mut scanner = open_with_its_settings(&fixture("version1.dlscan"));
    let demo = Demo::named("room").unwrap();
    let mesh = true_mesh(&demo, &mut scanner);
    let gap_m = median(mesh.points.iter().map(|point| demo.scene.distance(&point.at()).abs()));
    assert!(mesh.triangles.len() > 2000, "it has {} triangles", mesh.triangles.len());
    assert!(gap_m < 0.01, "the mesh is {gap_m} m out");
    assert_eq!(scanner.trajectory().len(), 3);
    for frame in room([320, 240], 6).all_frames() {
        scanner.process(&frame).unwrap();
    }
    assert_eq!(scanner.trajectory().len(), 9);
    scanner.fuse_again(0.03).unwrap();
    let finer = triangles(&mut scanner);
    assert!(finer > 3 * mesh.triangles.len(), "half the voxel gives {finer} triangles");
}

#[test]
fn a_saved_scan_opens_the_same_and_goes_on_from_anywhere_in_it() {
    let demo = room([320, 240], 60);
    let frames = demo.all_frames();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("é a.dlscan");
    let mut first = scanned(&frames[..40], &config(&["volume.voxel_m=0.02", "volume.device_budget_mb=12"]));
    first.save(&path).unwrap();
    let mut second = open_with_its_settings(&path);
    assert_eq!(second.voxel_m(), 0.02);
    assert_eq!(second.config.settings.volume.device_budget_mb, 0);
    assert_same_scan(&mut first, &mut second);
    assert!(bulk(&mut first) == bulk(&mut second), "the images or the blocks have changed");
    for frame in &frames[10..] {
        second.process(frame).unwrap();
    }
    assert_eq!(second.trajectory().len(), 90);
    assert_eq!(second.odometry.recoveries(), 1);
    assert_path_within(&demo, &second, 0.01);

    let saved = triangles(&mut first) as f32;
    let finer = triangles(&mut Scanner::open(&path, &Config::default()).unwrap()) as f32 / saved;
    assert!((3.0..5.5).contains(&finer), "half the voxel gives {finer} times the triangles");
    scan_file::write(&path, &first.saved(), None).unwrap();
    let recovered = triangles(&mut open_with_its_settings(&path)) as f32 / saved;
    assert!((0.9..1.1).contains(&recovered), "an autosave gives {recovered} times the triangles");
}

#[test]
fn damaged_newer_and_other_files_are_refused_by_name_and_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.dlscan");
    let whole = std::fs::read(fixture("version1.dlscan")).unwrap();
    let mut random = fastrand::Rng::with_seed(17);
    for round in 0..24 {
        let mut bytes = whole.clone();
        // A third of the damage goes into the JSON at the start.
        let at = random.usize(12..if round % 3 == 0 { 3000 } else { whole.len() });
        if round % 2 == 0 {
            bytes[at] ^= random.u8(1..);
        } else {
            bytes.truncate(at);
        }
        std::fs::write(&path, bytes).unwrap();
        assert_refused(&path, "mine.dlscan: this scan is damaged");
    }
    std::fs::write(&path, [&whole[..8], &[99, 0, 0, 0], &whole[12..]].concat()).unwrap();
    assert_refused(&path, "mine.dlscan: this scan has the newer format version 99");
    std::fs::write(&path, "a thesis").unwrap();
    assert_refused(&path, "not a saved scan");
    assert!(scanned([], &Config::default()).save(&path).is_err(), "another file was saved over");
    assert_eq!(std::fs::read(&path).unwrap(), b"a thesis");
}

#[test]
fn wrong_numbers_under_a_right_checksum_are_refused_or_harmless() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dlscan");
    let whole = std::fs::read(fixture("version1.dlscan")).unwrap();
    let records = records(&whole);
    let text = records[1];
    let starts_integer =
        |&at: &usize| b":[,".contains(&text[at - 1]) && text[at].is_ascii_digit() && text[at + 1] != b'.';
    let integers: Vec<usize> = (2..text.len() - 1).filter(starts_integer).collect();
    let mut random = fastrand::Rng::with_seed(18);
    let mut refused = 0;
    for _ in 0..30 {
        let mut changed = text.to_vec();
        changed[*random.choice(&integers).unwrap()] = random.u8(b'1'..=b'9');
        let mut bytes = whole[..12].to_vec();
        for (index, record) in records.iter().enumerate() {
            scan_file::write_record(&mut bytes, if index == 1 { &changed } else { record }).unwrap();
        }
        std::fs::write(&path, bytes).unwrap();
        match Scanner::open(&path, &config(&["volume.voxel_m=0.1"])) {
            Ok(mut scanner) => {
                scanner.finish().unwrap();
                assert!(!scanner.trajectory().is_empty(), "the path is gone");
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 5, "only {refused} were refused");
}

#[test]
fn cancelled_work_leaves_the_scan_and_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dlscan");
    let mut scanner = scanned(&room([160, 120], 5).all_frames(), &Config::default());
    scanner.save(&path).unwrap();
    let bytes = std::fs::read(&path).unwrap();
    let mesh = scanner.mesh().unwrap();
    let progress = crate::progress::Progress::new("");
    progress.cancel();
    assert!(matches!(progress.watch(|| scanner.fuse_again(0.005)), Err(Error::Cancelled)));
    assert!(matches!(progress.watch(|| scanner.save(&path)), Err(Error::Cancelled)));
    assert_eq!(scanner.voxel_m(), 0.01);
    assert!(std::fs::read(&path).unwrap() == bytes, "the file has changed");
    assert!(scanner.mesh().unwrap() == mesh, "the model has changed");
}

#[test]
fn a_scan_goes_on_and_saves_whole_although_its_mapping_thread_fails() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dlscan");
    // No device has room for so many layers of SURF, which only the mapping thread runs while tracking is good.
    let mut broken = config(&QUICK);
    broken.settings.features.layers = 1 << 28;
    let frames = mapping::facing(&room([160, 120], 1), (0..40).step_by(4), 0);
    let mut scanner = scanned(&frames, &broken);
    scanner.save(&path).unwrap();
    let warnings = scanner.warnings();
    assert!(warnings[0].contains("a loop may have been missed"), "{warnings:?}");
    assert!(scanner.map.atlas().keyframes.len() > 2, "too few keyframes to show anything");
    assert_eq!(scanner.trajectory().len(), 10);
    assert_same_scan(&mut scanner, &mut open_with_its_settings(&path));
}

#[test]
fn neither_saving_nor_an_autosave_makes_a_scan_miss_a_correction() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dlscan");
    let demo = room([320, 240], 1);
    let mut scanner = mapping::two_fragments(&demo, &config(&QUICK));
    let way_back = mapping::facing(&demo, (-10..=75).rev().step_by(5), 43);
    for frame in &way_back {
        scanner.process(frame).unwrap();
        let saved = scanner.saved();
        if saved.map.graph.fragments.iter().all(|&fragment| fragment == 0) {
            // The mapping thread has joined them, and the scanner has not heard yet.
            assert_eq!(scanner.map.atlas().fragments().len(), 2);
            scan_file::write(&path, &saved, None).unwrap();
            assert_eq!(open_with_its_settings(&path).map.atlas().fragments().len(), 1);

            scanner.save(&path).unwrap();
            scanner.process(frame).unwrap();
            assert_eq!(scanner.map.atlas().fragments().len(), 1);
            return;
        }
    }
    panic!("the fragments never overlapped");
}

#[test]
fn version_2_keeps_each_frames_range_and_a_wrong_record_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = unpacked_fixture("two_ranges", folder.path());
    let whole = std::fs::read(&path).unwrap();
    assert_eq!(whole[8], 2);
    let mut scanner = open_whole("two_ranges");
    let mut ranges_m: Vec<f32> =
        scanner.map.atlas().kept.iter().map(|kept| kept.frame.sensor.max_depth_m).collect();
    ranges_m.dedup();
    assert_eq!(ranges_m, [4.0, 1.2]);
    assert_fuses_again(&mut scanner);

    let records = records(&whole);
    let sensors = str::from_utf8(records[2]).unwrap();
    let wrong = [
        sensors.replace("1.2", "-1.0"),
        sensors.replace("frames\":", "frames\":9"),
        "{\"sensors\":[]}".into(),
    ];
    for text in wrong {
        let mut bytes = whole[..12].to_vec();
        for (index, record) in records.iter().enumerate() {
            scan_file::write_record(&mut bytes, if index == 2 { text.as_bytes() } else { record }).unwrap();
        }
        std::fs::write(&path, bytes).unwrap();
        assert_refused(&path, "sensor settings");
    }
}

#[test]
fn version_3_holds_what_version_2_did_in_fewer_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["two_ranges", "two_ranges_dense"].map(|name| unpacked_fixture(name, folder.path()));
    let [old_bytes, new_bytes] = [&old, &new].map(|path| std::fs::read(path).unwrap());
    assert_eq!(new_bytes[8], 3);
    assert!(new_bytes.len() < old_bytes.len());
    let mut scanner = open_with_its_settings(&new);
    assert!(bulk(&mut scanner) == bulk(&mut open_with_its_settings(&old)), "the images or the blocks differ");
    assert_fuses_again(&mut scanner);
}

use std::path::PathBuf;

use tempfile::TempDir;

use super::{Member, Place, Unpacked, check_growth};
use crate::source::tests::{assert_contains, frames, open, refusal};
use crate::testing::put;
use crate::testing::recording_files::{self, FRAMES, Files, zipped};

fn saved(name: &str, bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), name, bytes);
    let path = folder.path().join(name);
    (folder, path)
}

#[test]
fn an_archive_gives_the_frames_of_its_folder() {
    let samples = [
        recording_files::scanner_app(),
        recording_files::stray(),
        recording_files::r3d(),
        recording_files::polycam(),
        recording_files::infinitam(),
        recording_files::sens(),
    ];
    for files in samples {
        let plain = tempfile::tempdir().unwrap();
        recording_files::write(plain.path(), &files);
        let mut from_a_mac = Files::new();
        for (name, bytes) in &files {
            from_a_mac.push((format!("My scan/{name}"), bytes.clone()));
            from_a_mac.push((format!("__MACOSX/My scan/{name}"), b"\0\x05\x16\x07".into()));
        }
        let from_windows =
            files.iter().map(|(name, bytes)| (name.replace('/', "\\"), bytes.clone())).collect();
        for variant in [&files, &from_a_mac, &from_windows] {
            let (_folder, path) = saved("scan.r3d", &zipped(variant));
            assert_eq!(frames(&path, &[]), frames(plain.path(), &[]), "{}", variant[0].0);
        }
    }
}

#[test]
fn messages_name_files_by_their_places_in_the_archive() {
    let mut files = recording_files::r3d();
    for (name, _) in &mut files {
        name.insert_str(0, "inner/");
    }
    let (_folder, path) = saved("scan.zip", &zipped(&files));
    assert_contains(&open(&path, &[]).notes()[0], &path.join("inner").display().to_string());
    files.iter_mut().find(|(name, _)| name.ends_with("2.depth")).unwrap().1.clear();
    let (_folder, path) = saved("scan.zip", &zipped(&files));
    let error = open(&path, &[]).frames().unwrap().find_map(Result::err).unwrap();
    assert_contains(&error.to_string(), &path.join("inner/rgbd/2.depth").display().to_string());
    files[0].1 = b"{".into();
    let (_folder, path) = saved("scan.zip", &zipped(&files));
    assert_contains(&refusal(&path, &[]), &path.join("inner/metadata").display().to_string());
}

#[test]
fn the_files_last_as_long_as_they_are_read_and_no_longer() {
    let (_folder, path) = saved("scan.zip", &zipped(&recording_files::stray()));
    let playing = open(&path, &[]).frames().unwrap();
    assert_eq!(playing.filter(Result::is_ok).count(), FRAMES);
    let unpacked = Unpacked::new(&path).unwrap();
    let root = unpacked.recording().to_owned();
    assert!(root.join("imu.csv").is_file());
    drop(unpacked);
    assert!(!root.exists());
}

#[test]
fn only_abandoned_folders_are_swept_away() {
    let parent = tempfile::tempdir().unwrap();
    put(parent.path(), "depthloom-unpacked-old/.lock", "");
    put(parent.path(), "other/.lock", "");
    let in_use = Place::within(parent.path()).unwrap();
    let _another = Place::within(parent.path()).unwrap();
    assert!(!parent.path().join("depthloom-unpacked-old").exists());
    assert!(parent.path().join("other").exists());
    assert!(in_use.path().exists());
}

#[test]
fn paths_outside_the_archive_are_refused() {
    let target = tempfile::tempdir().unwrap();
    let absolute = target.path().join("out.txt").display().to_string();
    for name in ["../out.txt", "depth/../../out.txt", "..\\out.txt", "C:\\out.txt", &absolute] {
        let (_folder, path) = saved("scan.zip", &zipped(&vec![(name.into(), b"text".into())]));
        assert_contains(&refusal(&path, &[]), "outside the archive");
    }
    assert!(!target.path().join("out.txt").exists());
}

/// Changes the unpacked length that an archive's index states for its first file.
fn with_stated_length(mut archive: Vec<u8>, length: u32) -> Vec<u8> {
    let index = archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    archive[index + 24..][..4].copy_from_slice(&length.to_le_bytes());
    archive
}

#[test]
fn an_archive_cannot_expand_past_the_limits_or_its_own_word() {
    let archive = zipped(&vec![("zeros".into(), vec![0; 100_000])]);
    let (_folder, path) = saved("a.zip", &with_stated_length(archive.clone(), 1 << 30));
    assert_contains(&refusal(&path, &[]), "1024 MiB, past the limit of 100 times its own size");
    let (_folder, path) = saved("a.zip", &with_stated_length(archive, 10));
    assert_contains(&refusal(&path, &[]), "the zip archive is damaged");
    let huge = Member { index: 0, path: "a".into(), length: 65 << 30 };
    assert_contains(&check_growth(&[huge], 60 << 30).unwrap_err(), "past the limit of 64 GiB");
}

#[test]
fn an_archive_that_is_cut_off_says_so() {
    let archive = zipped(&recording_files::stray());
    let (_folder, path) = saved("scan.zip", &archive[..archive.len() / 2]);
    assert_contains(&refusal(&path, &[]), "scan.zip: the zip archive is damaged or cut off");
}

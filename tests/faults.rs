//! Kills, full disks, vanishing files and other instances: each has its message, and what was saved stays whole.
#![cfg(test)]
#![cfg(unix)]

#[expect(dead_code, reason = "each test file uses its own part")]
mod common;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use common::*;

const SAVE: &str = "scan demo --frames 2 --voxel 0.04 --save a.dlscan";

fn names(folder: &Path) -> Vec<String> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_kill_or_a_full_disk_during_a_save_leaves_the_earlier_scan() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(&mut depthloom_in(folder, SAVE));
    let before = std::fs::read(folder.join("a.dlscan")).unwrap();
    // Past this limit on a file's size the system kills the process, or with that ignored, refuses the write.
    for (setup, expected) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        let line = format!("{setup}; ulimit -f {}; exec \"$0\" {SAVE}", before.len() / 1100);
        let binary = env!("CARGO_BIN_EXE_depthloom");
        let said = run_to(expected, Command::new("sh").current_dir(folder).args(["-c", &line, binary]));
        if expected.is_some() {
            assert_has(&said.stderr, "cannot write a.dlscan");
        }
        assert!(std::fs::read(folder.join("a.dlscan")).unwrap() == before, "the earlier scan has changed");
    }
    assert_eq!(names(folder).len(), 2, "the kill left a draft");
    for name in names(folder) {
        std::fs::File::open(folder.join(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    succeed(&mut depthloom_in(folder, SAVE));
    assert_eq!(names(folder), ["a.dlscan"]);
}

#[test]
fn instances_that_write_the_same_files_leave_them_whole_and_a_damaged_cache_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let shared = dirs::cache_dir().unwrap().join("pocl/kcache");
    let cached = |line: &str| {
        let mut command = depthloom_in(folder, line);
        command.env("XDG_CACHE_HOME", folder).env("POCL_CACHE_DIR", &shared);
        command
    };
    std::thread::scope(|scope| {
        scope.spawn(|| succeed(&mut cached(SAVE)));
        succeed(&mut cached(SAVE));
    });
    succeed(&mut cached("export a.dlscan first.ply"));
    for program in folder.join("depthloom/programs").read_dir().unwrap() {
        let file = std::fs::File::options().write(true).open(program.unwrap().path()).unwrap();
        file.set_len(file.metadata().unwrap().len() - 100).unwrap();
    }
    succeed(&mut cached("export a.dlscan second.ply"));
    assert_same_bytes(&folder.join("first.ply"), &folder.join("second.ply"));
}

#[test]
fn no_command_overwrites_its_input_and_a_recording_that_is_cut_in_playback_gives_what_was_scanned() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(&mut depthloom_in(folder, "record demo a.mcap --frames 40 --depth-only"));
    succeed(&mut depthloom_in(folder, SAVE));
    succeed(&mut depthloom_in(folder, "render a.dlscan a.png --size 64x48"));
    for (from, to) in [("a.dlscan", "scan.ply"), ("a.dlscan", "scan.png"), ("a.mcap", "mesh.ply")] {
        std::fs::copy(folder.join(from), folder.join(to)).unwrap();
    }
    let lines = [
        "record a.mcap a.mcap",
        "scan a.mcap --save ./a.mcap",
        "export scan.ply scan.ply",
        "render scan.png scan.png",
        "features a.png --draw a.png",
        "scan mesh.ply --out .",
    ];
    for line in lines {
        let input = folder.join(line.split(' ').nth(1).unwrap());
        let before = std::fs::read(&input).unwrap();
        run_to(Some(1), &mut depthloom_in(folder, line));
        assert!(std::fs::read(&input).unwrap() == before, "`{line}` has changed its input");
    }

    let mut child = depthloom_in(folder, "scan a.mcap --out out --voxel 0.04")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    said.find(|line| line.starts_with("scanning on")).unwrap();
    let file = std::fs::File::options().write(true).open(folder.join("a.mcap")).unwrap();
    file.set_len(file.metadata().unwrap().len() / 2).unwrap();
    std::fs::remove_file(folder.join("a.mcap")).unwrap();
    let said: Vec<String> = said.collect();
    assert!(said.iter().any(|line| line.contains("skipped a frame") && line.contains("a.mcap")), "{said:?}");
    assert!(child.wait().unwrap().success(), "{said:?}");
    let report = report(&folder.join("out"));
    assert!(report["tracked"].as_u64() >= Some(15), "{report}");
    assert!(report["skipped"].as_u64() >= Some(5), "{report}");
}

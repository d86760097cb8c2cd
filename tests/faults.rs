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

fn command(folder: &Path, line: &str) -> Command {
    let mut command = depthloom();
    command.current_dir(folder).args(line.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn succeed(command: &mut Command) {
    let (status, _, stderr) = outcome(command);
    assert_eq!(status, Some(0), "{stderr}");
}

fn names(folder: &Path) -> Vec<String> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_kill_or_a_full_disk_during_a_save_leaves_the_earlier_scan() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(&mut command(folder, SAVE));
    let before = std::fs::read(folder.join("a.dlscan")).unwrap();
    // Past this limit on a file's size the system kills the process, or with that ignored, refuses the write.
    for (setup, expected) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        let line = format!("{setup}; ulimit -f {}; exec \"$0\" {SAVE}", before.len() / 1100);
        let (status, _, stderr) = outcome(Command::new("sh").current_dir(folder).args([
            "-c",
            &line,
            env!("CARGO_BIN_EXE_depthloom"),
        ]));
        assert!(
            status == expected && (status.is_none() || stderr.contains("cannot write a.dlscan")),
            "{status:?} {stderr}"
        );
        assert!(std::fs::read(folder.join("a.dlscan")).unwrap() == before);
    }
    assert_eq!(names(folder).len(), 2, "the kill left a draft");
    for name in names(folder) {
        std::fs::File::open(folder.join(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    succeed(&mut command(folder, SAVE));
    assert_eq!(names(folder), ["a.dlscan"]);
}

#[test]
fn instances_that_write_the_same_files_leave_them_whole_and_a_damaged_cache_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, shared) = (folder.path(), dirs::cache_dir().unwrap().join("pocl/kcache"));
    let cached = |line: &str| {
        let mut command = command(folder, line);
        command.env("XDG_CACHE_HOME", folder).env("POCL_CACHE_DIR", &shared);
        command
    };
    let both = [(); 2].map(|()| cached(SAVE).spawn().unwrap());
    assert!(both.map(|child| child.wait_with_output().unwrap()).iter().all(|output| output.status.success()));
    succeed(&mut cached("export a.dlscan first.ply"));
    for program in folder.join("depthloom/programs").read_dir().into_iter().flatten() {
        let file = std::fs::File::options().write(true).open(program.unwrap().path()).unwrap();
        file.set_len(file.metadata().unwrap().len() - 100).unwrap();
    }
    succeed(&mut cached("export a.dlscan second.ply"));
    assert!(
        std::fs::read(folder.join("first.ply")).unwrap() == std::fs::read(folder.join("second.ply")).unwrap()
    );
}

#[test]
fn no_command_overwrites_its_input_and_a_recording_that_is_cut_in_playback_gives_what_was_scanned() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(&mut command(folder, "record demo a.mcap --frames 40 --depth-only"));
    succeed(&mut command(folder, SAVE));
    succeed(&mut command(folder, "render a.dlscan a.png --size 64x48"));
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
        assert!(
            outcome(&mut command(folder, line)).0 == Some(1) && std::fs::read(&input).unwrap() == before,
            "{line}"
        );
    }

    let mut child = command(folder, "scan a.mcap --out out --voxel 0.04").spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    said.find(|line| line.starts_with("scanning on")).unwrap();
    let file = std::fs::File::options().write(true).open(folder.join("a.mcap")).unwrap();
    file.set_len(file.metadata().unwrap().len() / 2).unwrap();
    std::fs::remove_file(folder.join("a.mcap")).unwrap();
    assert!(said.filter(|line| line.contains("skipped a frame") && line.contains("a.mcap")).count() > 0);
    assert!(child.wait().unwrap().success());
    let report = report(&folder.join("out"));
    assert!(report["tracked"].as_u64() >= Some(15) && report["skipped"].as_u64() >= Some(5), "{report}");
}

//! Running the real binary, apart from the user's own settings.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

pub fn depthloom() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_depthloom"));
    command.env("XDG_CONFIG_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-config"));
    command.env("XDG_DATA_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-data"));
    command
}

/// The words of `line` as its arguments, in `folder`.
pub fn depthloom_in(folder: &Path, line: &str) -> Command {
    let mut command = depthloom();
    command.current_dir(folder).args(line.split(' '));
    command
}

pub struct Said {
    pub stdout: String,
    pub stderr: String,
}

/// Runs the command, and checks its exit status. That is `None` for a process that was killed.
#[track_caller]
pub fn run_to(status: Option<i32>, command: &mut Command) -> Said {
    let output = command.output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), status, "{command:?}: {stdout}{stderr}");
    Said { stdout, stderr }
}

#[track_caller]
pub fn succeed(command: &mut Command) -> Said {
    run_to(Some(0), command)
}

/// Checks that the command exits with `status`, and that its message has `cause`.
#[track_caller]
pub fn fail(status: i32, cause: &str, command: &mut Command) -> Said {
    let said = run_to(Some(status), command);
    assert_has(&said.stderr, cause);
    said
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[track_caller]
pub fn assert_same_bytes(first: &Path, second: &Path) {
    let is_same = std::fs::read(first).unwrap() == std::fs::read(second).unwrap();
    assert!(is_same, "{} and {} differ", first.display(), second.display());
}

pub fn report(folder: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(folder.join("report.json")).unwrap()).unwrap()
}

/// The rows of a file in the TUM trajectory format.
pub fn rows(path: &Path) -> Vec<Vec<f64>> {
    let text = std::fs::read_to_string(path).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split_whitespace().map(|word| word.parse().unwrap()).collect()).collect()
}

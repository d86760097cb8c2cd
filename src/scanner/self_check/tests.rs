use super::*;
use crate::testing::{gpu, gpus};

fn failures(gpu: &Gpu) -> Vec<String> {
    let mut failures = Vec::new();
    let has_passed = check(gpu, |verdict| {
        if !verdict.has_passed {
            failures.push(verdict.to_string());
        }
    });
    assert_eq!(has_passed, failures.is_empty());
    failures
}

#[test]
fn a_sound_device_passes_in_every_shape() {
    for gpu in gpus() {
        assert_eq!(failures(&gpu), [""; 0], "{:?}", gpu.shape);
    }
}

const BROKEN_KERNEL: &str = "DEPTHLOOM_TEST_BROKEN_KERNEL";

/// What follows a broken kernel may crash on its garbage, so each is tried in a process of its own.
#[test]
fn breaking_any_kernel_fails_the_check() {
    if let Ok(name) = std::env::var(BROKEN_KERNEL) {
        let mut gpu = gpu();
        gpu.broken_kernel = Some(name);
        println!("checking");
        if failures(&gpu).is_empty() {
            println!("unnoticed");
        }
        return;
    }
    let mut names = Vec::new();
    for file in std::fs::read_dir("kernels").unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let declared = text.lines().filter_map(|line| line.strip_prefix("kernel void ")?.split_once('('));
        names.extend(declared.map(|(name, _)| name.to_owned()));
    }
    assert!(names.len() > 30, "{names:?}");
    let own_name = std::thread::current().name().unwrap().to_owned();
    names.retain(|name| {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output =
            command.args(["--exact", &own_name, "--nocapture"]).env(BROKEN_KERNEL, name).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("checking"), "{printed}");
        printed.contains("unnoticed")
    });
    assert_eq!(names, [""; 0]);
}

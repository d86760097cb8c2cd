//! `depthloom devices --check`, through the real binary.
#![cfg(test)]
#![cfg(target_os = "linux")]

#[expect(dead_code, reason = "each test file uses its own part")]
mod common;

use std::path::Path;
use std::process::Command;

use common::{assert_has, depthloom, fail, succeed};

/// The verdicts are kept in `home`, and so are the programs that are built.
fn devices(home: &Path) -> Command {
    let mut command = depthloom();
    command.env("XDG_DATA_HOME", home).env("XDG_CACHE_HOME", home).arg("devices");
    command
}

#[test]
fn a_device_whose_kernels_are_wrong_is_not_chosen_until_it_passes_again() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    let check = || {
        let mut command = devices(home);
        command.arg("--check");
        command
    };
    let is_pocl = |line: &&str| line.contains("Portable Computing Language");
    let listed = || {
        succeed(devices(home).args(["--device", "Portable"])).stdout.lines().find(is_pocl).unwrap().to_owned()
    };

    // PoCL gives this to its compiler, so that the kernel which clears buffers writes to the wrong places.
    let broken =
        fail(1, "failed the check", check().env("POCL_EXTRA_BUILD_FLAGS", "-Dget_global_id=get_group_id"));
    assert_has(&broken.stdout, "FAILED");
    assert_has(&listed(), "failed --check");
    let by_default = devices(home).output().unwrap();
    let by_default = String::from_utf8(by_default.stdout).unwrap();
    assert!(!by_default.lines().find(is_pocl).unwrap().contains("<- used"), "{by_default}");

    // The usual cache has no broken program, and may have the sound ones.
    // A fault in settings that are not used is none of the device's.
    std::fs::create_dir_all(home.join("depthloom")).unwrap();
    std::fs::write(home.join("depthloom/config.toml"), "nonsense = 1").unwrap();
    let sound = succeed(
        check().args(["--config", "/dev/null"]).env("XDG_CONFIG_HOME", home).env_remove("XDG_CACHE_HOME"),
    );
    for name in ["tracking", "mesh", "features", "neighbours", "Scans use"] {
        assert_has(&sound.stdout, name);
    }
    assert!(!listed().contains("failed --check"), "{}", listed());
}

#[test]
fn only_a_live_source_can_be_checked() {
    let home = tempfile::tempdir().unwrap();
    fail(2, "--check takes", devices(home.path()).args(["--check", "demo"]));
}

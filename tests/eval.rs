//! `depthloom eval`, on files as a user has them.
#![cfg(test)]

#[expect(dead_code, reason = "each test file uses its own part")]
mod common;

use common::*;
use serde_json::Value;

/// A square of 2 m, and the same with its corners 3 cm above and below in turn, which no alignment lessens.
fn folder_with_squares() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut trajectory = String::new();
    let mut truth = String::from("\u{feff}Timestamp;X;Y;Z;QX;QY;QZ;QW\r\n");
    for (index, [x, z]) in [[0, 0], [2, 0], [2, 2], [0, 2]].into_iter().enumerate() {
        let y = if index % 2 == 0 { 0.03 } else { -0.03 };
        trajectory += &format!("{index}.5 {} {y} {z} 0 0 0 1\n", x + 7);
        truth += &format!("{index}.51;{x};0;{z};0;0;0;1\r\n");
    }
    std::fs::write(folder.path().join("a.txt"), trajectory).unwrap();
    std::fs::write(folder.path().join("true.csv"), truth).unwrap();
    folder
}

#[test]
fn eval_prints_its_figures_and_plots_them() {
    let folder = folder_with_squares();
    let run = |line: &str| succeed(&mut depthloom_in(folder.path(), line));
    let said = run("eval a.txt true.csv --json --plot new/a.svg");
    assert_eq!(said.stderr, "");
    let figures: Value = serde_json::from_str(&said.stdout).unwrap();
    for (key, expected) in
        [("poses", 4.0), ("length_m", 6.0), ("ate_rmse_m", 0.03), ("rpe_m", 0.06), ("rpe_deg", 0.0)]
    {
        assert!((figures[key].as_f64().unwrap() - expected).abs() < 1e-9, "{key} in {figures}");
    }
    assert_has(
        &std::fs::read_to_string(folder.path().join("new/a.svg")).unwrap(),
        "3.00 cm RMSE over 4 poses",
    );
    assert_has(&run("eval a.txt true.csv").stdout, "3.00 cm RMSE");
}

#[test]
fn eval_names_what_is_wrong_and_spares_its_inputs() {
    let folder = folder_with_squares();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("late.txt", "9.5 0 0 0 0 0 0 1\n9.6 1 0 0 0 0 0 1\n9.7 0 1 0 0 0 0 1\n");
    write("empty.txt", "");
    write("poses.svg", "");
    for (line, status, cause) in [
        (
            "eval a.txt late.txt --plot a.svg",
            1,
            "a.txt: it cannot be compared with late.txt: they do not overlap",
        ),
        ("eval empty.txt true.csv", 1, "empty.txt: it holds no poses"),
        ("eval a.txt absent.txt", 1, "cannot read absent.txt"),
        ("eval a.txt true.csv --plot a.png", 2, "must end in .svg"),
        ("eval a.txt poses.svg --plot poses.svg", 1, "also the input"),
    ] {
        fail(status, cause, &mut depthloom_in(folder.path(), line));
    }
    assert!(!folder.path().join("a.svg").exists());
}

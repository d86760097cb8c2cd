//! What is handed on, in the programs that will open it: a page in Chromium, and a print in PrusaSlicer.
#![cfg(test)]

#[expect(dead_code, reason = "other tests use the rest")]
mod common;
#[path = "common/readers.rs"]
mod readers;

use std::path::Path;
use std::process::Command;

use common::*;
use readers::{has, pixels};
use serde_json::{Value, json};

/// Adds a recipe with one measurement to a saved scan, by the format that `docs/files.md` gives.
fn add_measurement(scan: &Path, name: &str) {
    let bytes = std::fs::read(scan).unwrap();
    let length_at = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    let second = 12 + length_at(12) + 8;
    let third = second + length_at(second) + 8;
    let mapping: Value = serde_json::from_slice(&bytes[second + 4..third - 4]).unwrap();
    let mut additions: Value = serde_json::from_slice(&bytes[third + 4..][..length_at(third)]).unwrap();
    let edit = json!({"measure": {"name": name, "kind": "distance", "points": [[0, 0, 1], [0.254, 0, 1]]}});
    let pose = &mapping["record"]["atlas"]["keyframes"][0]["pose"];
    additions["recipe"] = json!({"done": 1, "steps": [{"edit": edit, "keyframe": 0, "pose": pose}]});
    let record = additions.to_string().into_bytes();
    let [length, checksum] = [record.len() as u32, crc32fast::hash(&record)].map(u32::to_le_bytes);
    std::fs::write(
        scan,
        [&bytes[..third], &length, &record, &checksum, &bytes[third + length_at(third) + 8..]].concat(),
    )
    .unwrap();
}

#[test]
fn a_portraits_page_shows_turns_and_measures_offline_on_a_desktop_and_a_phone() {
    if !has("node", "--version") || !has("chromium", "--version") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let text = "</script><img src=x onerror=alert(1)> Zoë & \"Co\"";
    succeed(&mut depthloom_in(folder, "scan demo:portrait --stride 4 --frames 20 --save a.dlscan"));
    add_measurement(&folder.join("a.dlscan"), text);
    succeed(depthloom_in(folder, "export a.dlscan a.html --title").arg(text));
    let said = succeed(Command::new("node").arg("web/try-page.js").arg(folder.join("a.html")).arg(folder));
    let outcomes: Value = serde_json::from_str(&said.stdout).unwrap();

    for screen in ["desktop", "phone"] {
        let outcome = &outcomes[screen];
        assert_eq!(outcome["errors"], json!([]), "{screen}");
        assert_eq!(
            outcome["requests"].as_array().unwrap().len(),
            1,
            "only the page itself is asked for: {outcome}"
        );
        assert_eq!(outcome["titles"], json!([text, text]));
        assert_eq!(outcome["saved"], json!([text, "0.254 m"]));
        assert_eq!(outcome["inOtherUnits"][1], "10 in");
        let measured_m: f64 =
            outcome["measured"][1].as_str().unwrap().trim_end_matches(" m").parse().unwrap();
        assert!((0.03..0.2).contains(&measured_m), "{screen}: {measured_m} m");

        let [before, after] =
            ["", "-turned"].map(|suffix| pixels(&folder.join(format!("{screen}{suffix}.png"))));
        let shirt = before.iter().filter(|[red, _, blue]| *blue > 110 && *red < 70).count();
        assert!(shirt * 100 > before.len(), "{screen}: only {shirt} pixels have the shirt's blue");
        let changed = before.iter().zip(&after).filter(|(old, new)| old[2].abs_diff(new[2]) > 30).count();
        assert!(changed * 50 > before.len(), "{screen}: a drag changed only {changed} pixels");
    }
}

#[test]
fn a_print_is_one_closed_shell_of_its_height_that_slices_with_no_repair() {
    if !has("prusa-slicer", "--help") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let slicer =
        |line: String| succeed(Command::new("prusa-slicer").current_dir(folder).args(line.split(' '))).stdout;
    succeed(&mut depthloom_in(folder, "scan demo:turntable --stride 4 --no-refine --save a.dlscan"));
    for (name, flags) in [
        ("a.stl", "--triangles 5000"),
        ("a.3mf", "--triangles 200000"),
        ("b.3mf", "--triangles 500 --texture"),
    ] {
        let said = succeed(&mut depthloom_in(folder, &format!("export a.dlscan {name} --print 25 {flags}")));
        assert_has(&said.stdout, "25.0 mm high");
        let facts = slicer(format!("--info {name}"));
        let fact = |key: &str| {
            facts.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_start_matches([' ', '='])))
        };
        assert_eq!(fact("manifold"), Some("yes"), "{facts}");
        assert_eq!(fact("number_of_parts"), Some("1"), "{facts}");
        assert!((fact("size_z").unwrap().parse::<f64>().unwrap() - 25.0).abs() < 1e-3, "{facts}");
        for repair in
            ["degenerate_facets", "edges_fixed", "facets_removed", "facets_reversed", "backwards_edges"]
        {
            assert_eq!(fact(repair), None, "{facts}");
        }
        slicer(format!("--export-gcode --output {name}.gcode {name}"));
        assert_has(&std::fs::read_to_string(folder.join(format!("{name}.gcode"))).unwrap(), ";LAYER_CHANGE");
    }
    fail(2, ".3mf", &mut depthloom_in(folder, "export a.dlscan a.glb --print 50"));
    fail(2, "from 5 to 5000", &mut depthloom_in(folder, "export a.dlscan a.stl --print 0.1"));
}

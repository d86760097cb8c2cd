//! The order, times and pairing that lists give.

use super::*;

const COUNT: usize = 24;
/// The lists are of 10 frames a second, so that their own times can be told from made-up ones.
const STEP_MS: f64 = 100.0;

fn images() -> tempfile::TempDir {
    let numbers: Vec<usize> = (0..COUNT).collect();
    let folder = numbered(&numbers, |n| format!("depth/{n}.png"), |n| format!("rgb/{n}.png"));
    put(folder.path(), "calibration.txt", MATRIX);
    folder
}

/// Writes both lists. `line` is given a frame's number and its image's name.
fn put_lists(folder: &Path, header: &str, line: impl Fn(usize, &str) -> String) {
    for stream in ["depth", "rgb"] {
        let lines: Vec<String> = (0..COUNT).map(|n| line(n, &format!("{stream}/{n}.png"))).collect();
        put(folder, &format!("{stream}.txt"), format!("{header}{}\n", lines.join("\n")));
    }
}

#[test]
fn a_list_is_read_however_its_columns_are_written() {
    let lines: [fn(usize, &str) -> String; 12] = [
        |n, name| format!("1 700 000 00{},{}00;{name}", n / 10, n % 10),
        |n, name| format!("{},{} {name}", n / 10, n % 10),
        |n, name| format!("{},{};{name};;", n / 10, n % 10),
        |n, name| format!("\"{},{}\",\"{name}\"", n / 10, n % 10),
        |n, name| format!("\"1,700,000,00{}.{}\",{name}", n / 10, n % 10),
        |n, name| format!("{n},{}.{},{name},ok", n / 10, n % 10),
        |n, name| format!("{name}\t{}.{}", n / 10, n % 10),
        |n, name| format!("{}.{} | C:\\Users\\me\\scan\\{} # fine", n / 10, n % 10, name.replace('/', "\\")),
        |n, name| format!("{}.{} {}", n / 10, n % 10, name.split_once('/').unwrap().1),
        |n, name| format!("170000000{} {} {name}", n / 10, n % 10 * 100_000_000),
        |n, name| format!("2024-01-05T12:30:0{}.{}00Z,{name}", n / 10, n % 10),
        |n, name| {
            format!(
                "2024-01-05 12:30:0{}{} {name}",
                n / 10,
                format!(".{}00000", n % 10).replace(".000000", "")
            )
        },
    ];
    let folder = images();
    for line in lines {
        put_lists(folder.path(), "2024 kitchen scan\n\ntime,file\n", line);
        assert_plays(folder.path(), &steady(COUNT, STEP_MS), &line(11, "a/b.png"));
        assert_eq!(contents(folder.path()).warnings, [""; 0], "{}", line(11, "a/b.png"));
    }
}

#[test]
fn odd_times_are_played_in_the_lists_order_with_a_note() {
    let case = |stamp: fn(usize) -> String, step_ms: f64, note: &str| {
        let folder = images();
        put_lists(folder.path(), "", |n, name| format!("{} {name}", stamp(n)));
        assert_plays(folder.path(), &steady(COUNT, step_ms), note);
        let contents = contents(folder.path());
        assert_contains(&contents.notes.concat(), note);
        assert_eq!(contents.warnings, [""; 0], "{note}");
    };
    case(|_| "1.70000E+09".into(), 100.0 / 3.0, "too coarse");
    case(|n| format!("{}", 1_700_000_000 + (n + 4) / 10), STEP_MS, "10 a second");
    case(|n| format!("{}", (n - usize::from(n % 5 == 2)) as f64 / 10.0), STEP_MS, "repeat");
    case(|n| format!("{}", 100.0 + (n % 12) as f64 / 10.0 + (n / 12) as f64 * 0.01), STEP_MS, "go back");
    case(|n| format!("{}", if n < 9 { 1.7e9 } else { 0.0 } + n as f64 / 10.0), STEP_MS, "go back");
    case(|n| format!("{}", if n == 9 { 0.0 } else { 1.7e9 + n as f64 / 10.0 }), STEP_MS, "go back");
    case(|n| format!("{}", 100 * n), STEP_MS, "milliseconds");
    case(|n| format!("{}", 1_200_000_000 + 100_000 * n), STEP_MS, "microseconds");
    case(|n| format!("{}", 1_700_000_000_000_000_000 + 100_000_000 * n), STEP_MS, "nanoseconds");
}

#[test]
fn lines_in_the_order_of_the_alphabet_are_sorted_by_time() {
    let folder = images();
    put_lists(folder.path(), "", |n, name| format!("{} {name}", n as f64 / 10.0));
    let mut lines: Vec<String> = (0..COUNT).map(|n| format!("depth/{n}.png {}", n as f64 / 10.0)).collect();
    lines.sort();
    put(folder.path(), "depth.txt", lines.join("\n"));
    assert_plays(folder.path(), &steady(COUNT, STEP_MS), "sorted by name");
}

#[test]
fn rounded_lists_of_different_lengths_are_paired_by_name() {
    let folder = images();
    put_lists(folder.path(), "", |n, name| {
        if n == 3 && name.starts_with("rgb") { String::new() } else { format!("1.7E+09 {name}") }
    });
    let mut expected = steady(COUNT, 100.0 / 3.0);
    expected[3].colour = None;
    assert_plays(folder.path(), &expected, "one colour image fewer");
}

#[test]
fn times_that_a_list_has_lost_come_from_the_names() {
    let name = |stream: &str, n: usize| format!("{stream}/170000000{}.{}00000.png", n / 10, n % 10);
    let folder = numbered(&Vec::from_iter(0..COUNT), |n| name("depth", n), |n| name("rgb", n));
    put(folder.path(), "calibration.txt", MATRIX);
    let lines: Vec<String> =
        (0..COUNT).map(|n| format!("1.7E+09,{},1.7E+09,{}", name("rgb", n), name("depth", n))).collect();
    put(folder.path(), "associations.csv", lines.join("\n"));
    assert_plays(folder.path(), &steady(COUNT, STEP_MS), "times in names");
}

#[test]
fn euroc_keeps_a_list_and_a_camera_in_each_streams_folder() {
    let folder = numbered(&[0, 1], |n| format!("depth0/data/{n}.png"), |n| format!("cam0/data/{n}.png"));
    for stream in ["depth0", "cam0"] {
        let list = "#timestamp [ns],filename\r\n1403636579700000000,0.png\r\n1403636579800000000,1.png\r\n";
        put(folder.path(), &format!("{stream}/data.csv"), list);
    }
    put(
        folder.path(),
        "cam0/sensor.yaml",
        "resolution: [64, 48]\nintrinsics: [50, 51, 31.5, 23.25] #fu, fv, cu, cv\n",
    );
    assert_eq!(played(folder.path(), &[]), [at(1403636579700, 0, Some(0)), at(1403636579800, 1, Some(1))]);
    assert_eq!(intrinsics(folder.path(), &[]), CAMERA);
    assert_eq!(units_per_metre(folder.path(), &[]), 1000.0);
}

#[test]
fn a_list_that_is_cut_off_gives_its_whole_lines_and_a_warning() {
    let folder = images();
    put(folder.path(), "depth.txt", "0.0 depth/0.png\n0.1 depth/1.png\n0.2 dep");
    assert_eq!(played(folder.path(), &[]), [at(0, 0, None), at(100, 1, None)]);
    assert_contains(&contents(folder.path()).warnings[0], "cut off in line 3");
}

#[test]
fn a_line_that_has_lost_its_time_is_named() {
    let folder = images();
    for stamp in ["", "NaN", "#VALUE!"] {
        put(folder.path(), "depth.txt", format!("{stamp},depth/0.png\n0.1,depth/1.png\n0.2,depth/2.png"));
        assert_contains(&refusal(folder.path(), &[]), "line 1 is");
    }
}

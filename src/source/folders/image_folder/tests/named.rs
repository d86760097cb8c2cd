//! The order, times and pairing that names give.

use super::*;

const COUNT: usize = 36;
const STEP_MS: f64 = 100.0 / 3.0;

/// Frame `n` is taken this many nanoseconds after some whole second, so that the series passes two more.
fn nanoseconds(n: usize) -> usize {
    900_000_000 + n * 100_000_000 / 3
}

type Spelling = fn(usize, usize) -> String;

/// Each spells a time from its whole seconds and its nanoseconds.
pub const TIME_SPELLINGS: [Spelling; 16] = [
    |s, ns| format!("{}_{ns:09}", 1_700_000_000 + s),
    |s, ns| format!("{}_{ns}", 1_700_000_000 + s),
    |s, ns| format!("{}.{ns}", 1_700_000_000 + s),
    |s, ns| format!("cam0_{}-{:06}_v2", 1_700_000_000 + s, ns / 1000),
    |s, ns| format!("{}", 1e-6 * ((9 + s) * 1_000_000 + ns / 1000) as f64).chars().take(9).collect(),
    |s, ns| format!("{}_{ns:09}", 9 + s),
    |s, ns| format!("{}{:03}", 1_700_000_000 + s, ns / 1_000_000),
    |s, ns| format!("{}{:03}.{:03}", 1_700_000_000 + s, ns / 1_000_000, ns / 1000 % 1000),
    |s, ns| format!("{}{:06}", 1_700_000_000 + s, ns / 1000),
    |s, ns| format!("{}{ns:09}", 1_700_000_000 + s),
    |s, ns| format!("{}", (1_200 + s) * 1_000_000 + ns / 1000),
    |s, ns| format!("{}", s * 1000 + ns / 1_000_000),
    |s, ns| format!("t{}ms", s * 1000 + ns / 1_000_000),
    |s, ns| format!("2024-01-05_12-{}-{:02}.{:03}", [30, 31, 31][s], (59 + s) % 60, ns / 1_000_000),
    |s, ns| format!("{}{:06}", ["20240229235959", "20240301000000", "20240301000001"][s], ns / 1000),
    |s, ns| {
        format!(
            "{}_{:03}",
            ["31-12-2023 23.59.59", "01-01-2024 00.00.00", "01-01-2024 00.00.01"][s],
            ns / 1_000_000
        )
    },
];

fn spell(spelling: Spelling, nanoseconds: usize) -> String {
    spelling(nanoseconds / 1_000_000_000, nanoseconds % 1_000_000_000)
}

fn named(
    depth_name: impl Fn(usize) -> String,
    colour_name: impl Fn(usize) -> Option<String>,
) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "K.txt", MATRIX);
    for n in 0..COUNT {
        put(folder.path(), &depth_name(n), depth(n));
        if let Some(name) = colour_name(n) {
            put(folder.path(), &name, colour(n));
        }
    }
    folder
}

#[track_caller]
fn assert_no_warning(folder: &Path, case: &str) {
    assert_eq!(contents(folder).warnings, [""; 0], "{case}");
}

#[test]
fn counters_are_found_among_constant_digits() {
    let patterns = [
        ("#_depth_16UC1.png", "#_rgb_8UC3.png"),
        ("depth/#_cam0.png", "rgb/#_cam1.png"),
        ("depth/cam0.#.png", "rgb/cam0.#.png"),
        ("depth/20240105_123045_#.png", "color/20240105_123046_#.png"),
        ("depth_raw/1700000000_#_640x480.png", "rgb_png/1700000000_#_1280x720.png"),
        ("d435_depth#.png", "d435_color#.png"),
        ("#_depth.png", "#.png"),
        ("Frames/#.pgm", "Frames/#.ppm"),
    ];
    for (depth, colour) in patterns {
        for width in [1, 6] {
            let name = |pattern: &str, n: usize| pattern.replace('#', &format!("{n:0width$}"));
            let folder = named(|n| name(depth, n), |n| (n != 4).then(|| name(colour, n)));
            let mut expected = steady(COUNT, STEP_MS);
            expected[4].colour = None;
            assert_plays(folder.path(), &expected, depth);
            assert_no_warning(folder.path(), depth);
        }
    }
}

#[test]
fn times_in_any_spelling_give_the_order_and_the_pairs() {
    for spelling in TIME_SPELLINGS {
        for has_counter in [false, true] {
            let name = |counter: usize, nanoseconds: usize| {
                let prefix = if has_counter { format!("{counter:04}_") } else { String::new() };
                format!("{prefix}{}.png", spell(spelling, nanoseconds))
            };
            // Colour starts later, is taken 3 ms after depth, and has a counter of its own.
            let folder = named(
                |n| format!("depth/{}", name(n, nanoseconds(n))),
                |n| Some(format!("rgb/{}", name(n.checked_sub(2)?, nanoseconds(n) + 3_000_000))),
            );
            let mut expected = steady(COUNT, STEP_MS);
            expected[0].colour = None;
            expected[1].colour = None;
            let case = name(5, nanoseconds(5));
            assert_plays(folder.path(), &expected, &case);
            assert_no_warning(folder.path(), &case);
        }
    }
}

#[test]
fn decimals_without_their_last_zeros_keep_their_order() {
    let name = |stream: &str, n: usize| format!("{stream}/{}.png", n as f64 / 20.0);
    let folder = named(|n| name("depth", n), |n| Some(name("rgb", n)));
    assert_plays(folder.path(), &steady(COUNT, 50.0), "0, 0.05, 0.1");
}

#[test]
fn names_that_are_not_times_still_give_the_order() {
    let names: [fn(usize) -> String; 5] = [
        |n| format!("{}_{}", 1_700_000_000 + n / 30, n % 30),
        |n| format!("take{}_{}", n / 20, n % 20),
        |n| format!("{:06}", 100 * n),
        |n| format!("{n}_{:x}", (n + 1) * 0x9e37_79b9),
        |n| format!("{}_{n}", if n % 10 == 5 { "key" } else { "frame" }),
    ];
    for name in names {
        let folder = named(|n| format!("depth/{}.png", name(n)), |n| Some(format!("rgb/{}.png", name(n))));
        assert_plays(folder.path(), &steady(COUNT, STEP_MS), &name(5));
        assert_no_warning(folder.path(), &name(5));
    }
}

#[test]
fn pairs_that_are_a_guess_bring_a_warning_whose_remedy_works() {
    let own_counters = named(|n| format!("depth/{}.png", n + 7), |n| Some(format!("rgb/{}.png", n + 1)));
    assert_plays(own_counters.path(), &steady(COUNT, STEP_MS), "own counters");
    let numbered_on =
        named(|n| format!("depth/{n}.png"), |n| (n % 2 == 0).then(|| format!("rgb/{}.png", n / 2)));
    let ms = |n: usize| 1_700_000_000_000 + n * 100 / 3;
    let two_clocks = named(|n| format!("depth/{}.png", ms(n)), |n| Some(format!("rgb/{}.png", ms(n) + 700)));
    for folder in [&own_counters, &numbered_on, &two_clocks] {
        assert_contains(&contents(folder.path()).warnings.concat(), "associations.txt");
    }

    let lines: Vec<String> =
        (0..COUNT).map(|n| format!("depth/{}.png rgb/{}.png", ms(n), ms(n) + 700)).collect();
    put(two_clocks.path(), "associations.txt", lines.join("\n"));
    assert_plays(two_clocks.path(), &steady(COUNT, STEP_MS), "listed pairs");
    assert_no_warning(two_clocks.path(), "listed pairs");
    assert_eq!(units_per_metre(two_clocks.path(), &[]), 1000.0);
}

#[test]
fn previews_copies_and_other_cameras_are_left_out() {
    let folder = named(|n| format!("depth/{n}_cam0.npy"), |n| Some(format!("rgb/{n}_cam0.png")));
    for n in 0..COUNT {
        put(folder.path(), &format!("depth/{n}_cam0.png"), colour(99));
        put(folder.path(), &format!("rgb/{n}_cam1.png"), colour(99));
    }
    put(folder.path(), "rgb/copy of 3_cam0.png", colour(99));
    assert_plays(folder.path(), &steady(COUNT, STEP_MS), "strays");
    assert_contains(&contents(folder.path()).notes.concat(), "0_cam1.png and so on are not");
}

#[test]
fn a_few_loose_images_do_not_hide_the_recording_beside_them() {
    let numbers: Vec<usize> = (0..6).collect();
    let folder = numbered(&numbers, |n| format!("depth_png/{n}.png"), |n| format!("rgb_png/{n}.png"));
    put(folder.path(), "K.txt", MATRIX);
    for name in ["depth.png", "depth1.png", "depth2.png"] {
        put(folder.path(), name, depth(9));
    }
    assert_plays(folder.path(), &steady(6, STEP_MS), "loose images");
}

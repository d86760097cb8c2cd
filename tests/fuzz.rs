//! Seeded mutations of valid files, through the public API. Any outcome will do but a panic or a crash.
//!
//! Each test makes a few hundred inputs. `DEPTHLOOM_FUZZ_S` makes it go on for that many seconds, and
//! `DEPTHLOOM_FUZZ_FROM` sets its first seed. The input that was last tried is in `target/tmp/fuzz`.
#![cfg(test)]

#[path = "common/data.rs"]
mod data;

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};

use depthloom::{Config, Scanner, Source};
use fastrand::Rng;

const WORDS: [&str; 20] = [
    "0",
    "-1",
    "1",
    "7",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "65536",
    "4294967296",
    "18446744073709551615",
    "null",
    "true",
    "[]",
    "\"",
    "\u{feff}",
    "é",
    "\r",
    "../",
    "",
];

fn mutate_bytes(bytes: &mut Vec<u8>, random: &mut Rng) {
    // Headers and indexes are at the ends, and lengths stand beside names.
    let end = bytes.len();
    let anywhere = random.usize(..end);
    let name = || {
        bytes[anywhere..]
            .windows(6)
            .position(|own| own.iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'_'))
    };
    let at = match random.u8(..6) {
        0 => random.usize(..end.min(5000)),
        1 => end - 1 - random.usize(..end.min(5000)),
        2 => anywhere,
        _ => (anywhere + name().unwrap_or(0) + random.usize(..160)).saturating_sub(32).min(end - 1),
    };
    let edge = *random
        .choice(&[0, 1, 0x7f, 0xff, 0xffff, 0x7fff_ffff, 0xffff_ffff, 0x7fc0_0000, 0x7ff8 << 48, u64::MAX])
        .unwrap();
    match random.u8(..10) {
        0 => bytes.truncate(at + 1),
        1 => _ = bytes.splice(at..at, bytes[anywhere..end.min(anywhere + 40)].to_vec()),
        2..5 => bytes[at] ^= 1 << random.u8(..8),
        5 => bytes[at] = random.u8(..),
        _ => bytes[at..]
            .iter_mut()
            .zip(edge.to_le_bytes())
            .take(1 << random.u8(..4))
            .for_each(|(byte, new)| *byte = new),
    }
}

/// Mostly, replaces a number.
fn mutate_text(bytes: &mut Vec<u8>, random: &mut Rng) {
    let (is_numeric, from) = (|byte: &u8| b"0123456789.-".contains(byte), random.usize(..bytes.len()));
    let Some(start) =
        bytes[from..].iter().position(is_numeric).filter(|_| random.u8(..5) > 0).map(|offset| from + offset)
    else {
        return mutate_bytes(bytes, random);
    };
    let end = start + bytes[start..].iter().take_while(|byte| is_numeric(byte)).count();
    bytes.splice(start..end, random.choice(WORDS).unwrap().bytes());
    bytes.push(b'\n');
}

fn read_source(path: &Path) {
    let mut config = Config::default();
    config.set(["source.frames=3", "source.find_colour_camera=false"]).unwrap();
    if let Ok(source) = Source::open(path, &config) {
        source.frames().into_iter().flatten().for_each(drop);
    }
}

/// `attempt` is given a folder of its own.
fn fuzz(name: &str, count: u64, attempt: impl Fn(&Path, &mut Rng)) {
    // The product turns a panic into an error, which would hide it here.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            usual(panic);
            std::io::Write::write_all(&mut std::io::stderr(), format!("{panic}\n").as_bytes()).unwrap();
            std::process::exit(101);
        }));
    });
    let setting = |name| std::env::var(name).map_or(0, |text: String| text.parse().unwrap());
    let (first, end) =
        (setting("DEPTHLOOM_FUZZ_FROM"), Instant::now() + Duration::from_secs(setting("DEPTHLOOM_FUZZ_S")));
    let folder = Path::new("target/tmp/fuzz").join(name);
    std::fs::create_dir_all(&folder).unwrap();
    let seeds = (first..).take_while(|seed| seed - first < count || Instant::now() < end);
    let tried = seeds.inspect(|seed| std::fs::write(folder.join("seed"), seed.to_string()).unwrap());
    println!("{name}: {} inputs", tried.map(|seed| attempt(&folder, &mut Rng::with_seed(seed))).count());
}

fn mutated(whole: &[u8], random: &mut Rng, mutate: fn(&mut Vec<u8>, &mut Rng)) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    (0..1 << random.u8(..3)).for_each(|_| mutate(&mut bytes, random));
    bytes
}

fn fuzz_recording(path: &Path, count: u64) {
    assert!(Source::open(path, &Config::default()).is_ok());
    let whole = std::fs::read(path).unwrap();
    fuzz(path.file_name().unwrap().to_str().unwrap(), count, |folder, random| {
        std::fs::write(folder.join("input"), mutated(&whole, random, mutate_bytes)).unwrap();
        read_source(&folder.join("input"));
    });
}

fn fixture(name: &str) -> PathBuf {
    Path::new("tests/fixtures").join(name)
}

macro_rules! recordings {
    ($($test:ident: $name:literal,)*) => {
        $(#[test]
        fn $test() {
            fuzz_recording(&fixture($name), 40);
        })*
    };
}

recordings! {
    realsense_bag: "realsense.bag",
    realsense_db3: "realsense.db3",
    ros1_lz4: "ros1_lz4.bag",
    ros1_bz2: "ros1_bz2.bag",
    ros2_mcap: "ros2.mcap",
    ros2_sqlite: "ros2_sqlite/ros2_sqlite.db3",
}

#[test]
fn kinect() {
    data::data("formats/azure_kinect.mkv").iter().for_each(|path| fuzz_recording(path, 10));
}

#[test]
fn lists_and_calibrations() {
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 16, 12);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.write_header().unwrap().write_image_data(&[9; 2 * 16 * 12]).unwrap();
    let lists = [
        ("depth.txt", "# depth\n1.0 depth/1.png\n1.03 depth/2.png\n"),
        ("associations.txt", "1.0 rgb/1.png 1.0 depth/1.png\n1.1 rgb/2.png 1.1 depth/2.png\n"),
    ];
    let cameras = [
        ("calibration.txt", "14.0 14.0 7.5 5.5\n"),
        ("K.txt", "14 0 7.5 0\n0 14 5.5 0\n0 0 1 0\n0 0 0 1\n"),
        (
            "camera_intrinsic.json",
            r#"{"width": 16, "height": 12, "intrinsic_matrix": [14, 0, 0, 0, 14, 0, 7.5, 5.5, 1]}"#,
        ),
        (
            "cam_params.json",
            r#"{"camera": {"w": 16, "h": 12, "fx": 14, "fy": 14, "cx": 7.5, "cy": 5.5, "scale": 6553.5}}"#,
        ),
    ];
    fuzz("folder", 300, |folder, random| {
        let (folder, target) = (folder.join("input"), random.usize(..4));
        let _ = std::fs::remove_dir_all(&folder);
        for name in ["depth/1.png", "depth/2.png", "rgb/1.png", "rgb/2.png"] {
            std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            std::fs::write(
                folder.join(name),
                if target == 3 { mutated(&image, random, mutate_bytes) } else { image.clone() },
            )
            .unwrap();
        }
        let texts = [
            random.choice(lists).unwrap(),
            random.choice(cameras).unwrap(),
            ("rgb.txt", "1.0 rgb/1.png\n1.04 rgb/2.png\n"),
        ];
        for (index, (name, text)) in texts.into_iter().enumerate() {
            std::fs::write(
                folder.join(name),
                if index == target { mutated(text.as_bytes(), random, mutate_text) } else { text.into() },
            )
            .unwrap();
        }
        read_source(&folder);
    });
}

#[test]
fn settings() {
    fuzz("settings", 300, |folder, random| {
        let text = mutated(include_bytes!("../config.toml"), random, mutate_text);
        std::fs::write(folder.join("input"), &text).unwrap();
        let _ = Config::load(folder.join("input"))
            .unwrap_or_default()
            .set([format!("sensor.noise_m={}", random.choice(WORDS).unwrap())]);
    });
}

/// One record is changed and given its right checksum, so that what is behind the checksums is reached.
#[test]
fn saved_scan() {
    let whole = std::fs::read(fixture("version1.dlscan")).unwrap();
    let (mut records, mut rest) = (Vec::new(), &whole[12..]);
    while let Some((length, after)) = rest.split_first_chunk() {
        let (record, after) = after.split_at(u32::from_le_bytes(*length) as usize);
        records.extend([record]);
        rest = &after[4..];
    }
    fuzz("scan", 10, |folder, random| {
        let (target, mut bytes) = (
            *[0, 1, 1, 1, random.usize(..12), random.usize(..records.len())].get(random.usize(..6)).unwrap(),
            whole[..12].to_vec(),
        );
        for (index, &record) in records.iter().enumerate() {
            let own = if index == target && !record.is_empty() {
                mutated(record, random, if index < 2 { mutate_text } else { mutate_bytes })
            } else {
                record.into()
            };
            bytes.extend(
                [&(own.len() as u32).to_le_bytes(), &own[..], &crc32fast::hash(&own).to_le_bytes()].concat(),
            );
        }
        let (path, mut config) = (folder.join("input"), Config::default());
        std::fs::write(&path, bytes).unwrap();
        let voxel = random.bool().then_some("volume.voxel_m=0.08");
        let opened = config
            .adopt_scan(&path)
            .and_then(|()| config.set(voxel))
            .and_then(|()| Scanner::open(&path, &config));
        let _ = opened.and_then(|mut scanner| scanner.finish().and_then(|()| scanner.mesh()));
    });
}

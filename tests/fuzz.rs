//! Seeded mutations of valid files, through the public API. Any outcome will do but a panic or a crash.
//!
//! Each test makes a few hundred inputs. `DEPTHLOOM_FUZZ_S` makes it go on for that many seconds, and
//! `DEPTHLOOM_FUZZ_FROM` sets its first seed. The input that was last tried is in `target/tmp/fuzz`.
#![cfg(test)]

#[path = "common/data.rs"]
mod data;
#[allow(dead_code, reason = "the library's own tests use the rest")]
#[path = "common/image_files.rs"]
mod image_files;
#[allow(dead_code, reason = "the library's own tests use the rest")]
#[path = "common/recording_files.rs"]
mod recording_files;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};

use depthloom::{Config, Result, Scanner, Source};
use fastrand::Rng;
use image_files::{COLOUR_FORMATS, DEPTH_FORMATS};

/// A number in a text is replaced by one of these.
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

/// A binary field is overwritten with one of these: the limits of integers, and NaN in 32 and 64 bits.
const EDGE_VALUES: [u64; 10] =
    [0, 1, 0x7f, 0xff, 0xffff, 0x7fff_ffff, 0xffff_ffff, 0x7fc0_0000, 0x7ff8 << 48, u64::MAX];

type Mutation = fn(&mut Vec<u8>, &mut Rng);

/// Finds the first run of six bytes that could be part of a field's or a topic's name.
fn first_name(bytes: &[u8]) -> Option<usize> {
    bytes.windows(6).position(|run| run.iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'_'))
}

fn mutate_bytes(bytes: &mut Vec<u8>, random: &mut Rng) {
    let end = bytes.len();
    let anywhere = random.usize(..end);
    // Headers and indexes are at the ends, and lengths stand beside names.
    let at = match random.u8(..6) {
        0 => random.usize(..end.min(5000)),
        1 => end - 1 - random.usize(..end.min(5000)),
        2 => anywhere,
        _ => {
            let name = anywhere + first_name(&bytes[anywhere..]).unwrap_or(0);
            (name + random.usize(..160)).saturating_sub(32).min(end - 1)
        }
    };
    let edge_value = *random.choice(&EDGE_VALUES).unwrap();
    match random.u8(..10) {
        0 => bytes.truncate(at + 1),
        1 => {
            let copied = bytes[anywhere..end.min(anywhere + 40)].to_vec();
            bytes.splice(at..at, copied);
        }
        2..5 => bytes[at] ^= 1 << random.u8(..8),
        5 => bytes[at] = random.u8(..),
        _ => {
            let length = (end - at).min(1 << random.u8(..4));
            bytes[at..at + length].copy_from_slice(&edge_value.to_le_bytes()[..length]);
        }
    }
}

/// Four times in five this replaces a number, and otherwise it treats the text as bytes.
fn mutate_text(bytes: &mut Vec<u8>, random: &mut Rng) {
    let is_numeric = |byte: &u8| b"0123456789.-".contains(byte);
    let from = random.usize(..bytes.len());
    if let Some(offset) = bytes[from..].iter().position(is_numeric)
        && random.u8(..5) > 0
    {
        let start = from + offset;
        let end = start + bytes[start..].iter().take_while(|byte| is_numeric(byte)).count();
        bytes.splice(start..end, random.choice(WORDS).unwrap().bytes());
        bytes.push(b'\n');
    } else {
        mutate_bytes(bytes, random);
    }
}

/// Returns a copy with one, two or four mutations.
fn mutated(whole: &[u8], random: &mut Rng, mutate: Mutation) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    for _ in 0..1 << random.u8(..3) {
        mutate(&mut bytes, random);
    }
    bytes
}

fn read_source(path: &Path) {
    read_with_poses(path, "");
}

fn read_with_poses(path: &Path, poses: &str) {
    let mut config = Config::default();
    config.set([format!("source.poses={poses}")]).unwrap();
    config.set(["source.frames=3", "source.find_colour_camera=false"]).unwrap();
    if let Ok(source) = Source::open(path, &config)
        && let Ok(frames) = source.frames()
    {
        for _frame_or_error in frames {}
    }
}

/// The product turns a panic into an error, which would hide it here. So a panic ends the whole process.
fn exit_on_any_panic() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            usual(panic);
            writeln!(std::io::stderr(), "{panic}").unwrap();
            std::process::exit(101);
        }));
    });
}

/// Reads a number from the environment, where one that is not set counts as 0.
fn environment_number(name: &str) -> u64 {
    std::env::var(name).map_or(0, |text| text.parse().unwrap())
}

/// Calls `attempt` with at least `count` seeds, and a folder of its own.
fn fuzz(name: &str, count: u64, attempt: impl Fn(&Path, &mut Rng)) {
    exit_on_any_panic();
    let first_seed = environment_number("DEPTHLOOM_FUZZ_FROM");
    let deadline = Instant::now() + Duration::from_secs(environment_number("DEPTHLOOM_FUZZ_S"));
    let folder = Path::new("target/tmp/fuzz").join(name);
    std::fs::create_dir_all(&folder).unwrap();
    let mut tried = 0;
    while tried < count || Instant::now() < deadline {
        let seed = first_seed + tried;
        std::fs::write(folder.join("seed"), seed.to_string()).unwrap();
        attempt(&folder, &mut Rng::with_seed(seed));
        tried += 1;
    }
    println!("{name}: {tried} inputs");
}

fn fuzz_recording(path: &Path, count: u64) {
    Source::open(path, &Config::default()).unwrap();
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
    realsense_gyro: "realsense_l515.bag",
    realsense_db3: "realsense.db3",
    ros1_lz4: "ros1_lz4.bag",
    ros1_bz2: "ros1_bz2.bag",
    ros2_mcap: "ros2.mcap",
    ros2_sqlite: "ros2_sqlite/ros2_sqlite.db3",
}

#[test]
fn topics_of_poses_and_imus() {
    let bags = ["robot.bag", "robot.db3"].map(|name| std::fs::read(fixture(name)).unwrap());
    fuzz("robot", 200, |folder, random| {
        let whole = random.choice(&bags).unwrap();
        std::fs::write(folder.join("input"), mutated(whole, random, mutate_bytes)).unwrap();
        read_with_poses(&folder.join("input"), random.choice(["/odom", "/pose", "/tf", "/tf:odom"]).unwrap());
    });
}

#[test]
fn files_of_poses() {
    const MATRIX: &str = "1 0 0 0.5\n0 0 -1 0.25\n0 1 0 2\n0 0 0 1\n";
    let texts = [
        "100.0 0 0 0 0 0 0 1\n100.05 0.01 0 0 0 0.6 0 0.8\n100.1 0.02 0 0 0 0 0 1\n".to_owned(),
        "#t [ns];x [mm];y;z;qw;qx;qy;qz\n100000000000;0;0;0;1;0;0;0\n100100000000;1,5;0;0;1;0;0;0\n"
            .to_owned(),
        "0 0 0 0 0 0 0 1\n1 0 0 1 0 0 0 1\n2 0 0 2 0 0 0 1\n3 0 0 3 0 0 0 1\n".to_owned(),
        "1 0 0 0.5 0 1 0 0 0 0 1 0\n".repeat(4),
        format!("0 0 1\n{MATRIX}").repeat(4),
    ];
    fuzz("poses", 300, |folder, random| {
        let file = folder.join("input");
        let matrices = folder.join("matrices");
        std::fs::write(&file, mutated(random.choice(&texts).unwrap().as_bytes(), random, mutate_text))
            .unwrap();
        std::fs::create_dir_all(&matrices).unwrap();
        for index in 0..4 {
            let text =
                if index == 1 { mutated(MATRIX.as_bytes(), random, mutate_text) } else { MATRIX.into() };
            std::fs::write(matrices.join(format!("{index}.txt")), text).unwrap();
        }
        let poses = if random.u8(..5) == 0 { matrices } else { file };
        read_with_poses(&fixture("robot.bag"), poses.to_str().unwrap());
    });
}

#[test]
fn kinect() {
    if let Some(path) = data::data("formats/azure_kinect.mkv") {
        fuzz_recording(&path, 10);
    }
}

#[derive(Clone, Copy)]
struct TextFile {
    name: &'static str,
    text: &'static str,
}

const DEPTH_LISTS: [TextFile; 6] = [
    TextFile {
        name: "depth.csv",
        text: "time;file\n\"1,0\";depth\\1.png\n1,03;\"C:\\scan\\depth\\2.png\"\n",
    },
    TextFile {
        name: "depth.txt",
        text: "5 depth/1.png\n5 depth/2.png\n6 depth/1.png\n2 depth/2.png\n3 depth/2.png\n",
    },
    TextFile {
        name: "depth.txt",
        text: "2024-02-29 23:59:59.9 depth/1.png\n2024-03-01 00:00:00 depth/2.png\n",
    },
    TextFile {
        name: "depth/data.csv",
        text: "#t [ns],name\n1700000000000000000,1.png\n1700000000033333333,2.png\n",
    },
    TextFile { name: "depth.txt", text: "# depth\n1.0 depth/1.png\n1.03 depth/2.png\n" },
    TextFile {
        name: "associations.txt",
        text: "1.0 rgb/1.png 1.0 depth/1.png\n1.1 rgb/2.png 1.1 depth/2.png\n",
    },
];
const COLOUR_LIST: TextFile = TextFile { name: "rgb.txt", text: "1.0 rgb/1.png\n1.04 rgb/2.png\n" };
const CAMERAS: [TextFile; 8] = [
    TextFile {
        name: "camera.yaml",
        text: "%YAML:1.0\nimage_width: 16\nimage_height: 12\ncamera_matrix: !!opencv-matrix\n  rows: 3\n  \
               data: [14., 0, 7.5, 0, 14, 5.5,\n    0, 0, 1]\nD: &d\n- 0.1\n- 0.01\nd: *d\nDepthMapFactor: 5000\n",
    },
    TextFile {
        name: "scene_camera.json",
        text: r#"{"0": {"cam_K": [[14, 0, 7.5], [0, 14, 5.5], [0, 0, 1]], "depth_scale": 0.1},
                  "color": {"resolution": [16, 12], "intrinsics": [14, 14, 7.5, 5.5], "k1": 0.1}}"#,
    },
    TextFile {
        name: "my camera.txt",
        text: "Camera 2\nfx = 14,0\nfy: 14 cx: 7.5 cy: 5.5\nwidth 16 height 12\n",
    },
    TextFile { name: "intrinsics.csv", text: "fx,fy,cx,cy,depth_scale\n14,14,7.5,5.5,1000\n" },
    TextFile { name: "calibration.txt", text: "14.0 14.0 7.5 5.5\n" },
    TextFile { name: "K.txt", text: "14 0 7.5 0\n0 14 5.5 0\n0 0 1 0\n0 0 0 1\n" },
    TextFile {
        name: "camera_intrinsic.json",
        text: r#"{"width": 16, "height": 12, "intrinsic_matrix": [14, 0, 0, 0, 14, 0, 7.5, 5.5, 1]}"#,
    },
    TextFile {
        name: "cam_params.json",
        text: r#"{"camera": {"w": 16, "h": 12, "fx": 14, "fy": 14, "cx": 7.5, "cy": 5.5, "scale": 6553.5}}"#,
    },
];

/// Writes a folder of two frames, with damage in one of its three text files or in its images.
fn write_damaged_folder(folder: &Path, image: &[u8], random: &mut Rng) {
    const THE_IMAGES: usize = 3;
    let damaged = random.usize(..4);
    for name in ["depth/1.png", "depth/2.png", "rgb/1.png", "rgb/2.png"] {
        let path = folder.join(name);
        let bytes = if damaged == THE_IMAGES { mutated(image, random, mutate_bytes) } else { image.to_vec() };
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let texts = [random.choice(DEPTH_LISTS).unwrap(), random.choice(CAMERAS).unwrap(), COLOUR_LIST];
    for (index, TextFile { name, text }) in texts.into_iter().enumerate() {
        let bytes =
            if index == damaged { mutated(text.as_bytes(), random, mutate_text) } else { text.into() };
        std::fs::write(folder.join(name), bytes).unwrap();
    }
}

#[test]
fn lists_and_calibrations() {
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 16, 12);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.write_header().unwrap().write_image_data(&[9; 2 * 16 * 12]).unwrap();
    fuzz("folder", 300, |folder, random| {
        let folder = folder.join("input");
        let _ = std::fs::remove_dir_all(&folder);
        write_damaged_folder(&folder, &image, random);
        read_source(&folder);
    });
}

#[test]
fn image_formats() {
    let units: Vec<u16> = (1000..1000 + 16 * 12).collect();
    let levels: Vec<u8> = (0..3 * 16 * 12).map(|at| at as u8).collect();
    fuzz("images", 600, |folder, random| {
        let depth = random.choice(&DEPTH_FORMATS).unwrap();
        let colour = random.choice(&COLOUR_FORMATS).unwrap();
        let mut files = [(depth.encode)([16, 12], &units), (colour.encode)([16, 12], &levels)];
        let damaged = &mut files[usize::from(random.u8(..5) == 0)];
        *damaged = mutated(damaged, random, mutate_bytes);
        let folder = folder.join("input");
        let _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join(format!("0.depth.{}", depth.extension)), &files[0]).unwrap();
        std::fs::write(folder.join(format!("0.color.{}", colour.extension)), &files[1]).unwrap();
        std::fs::write(folder.join("K.txt"), "14 14 7.5 5.5").unwrap();
        read_source(&folder);
    });
}

/// Damages one of a recording's files, which is a list or a calibration at least half of the time.
fn fuzz_files(name: &str, whole: &recording_files::Files) {
    let is_text = |at: &usize| str::from_utf8(&whole[*at].1).is_ok();
    let texts: Vec<usize> = (0..whole.len()).filter(is_text).collect();
    fuzz(name, 80, |folder, random| {
        let any = random.usize(..whole.len());
        let damaged = random.choice(&texts).copied().filter(|_| random.bool()).unwrap_or(any);
        let mut files = whole.clone();
        let mutate = if is_text(&damaged) { mutate_text } else { mutate_bytes };
        files[damaged].1 = mutated(&whole[damaged].1, random, mutate);
        let folder = folder.join("input");
        let _ = std::fs::remove_dir_all(&folder);
        recording_files::write(&folder, &files);
        read_source(&folder);
    });
}

macro_rules! made_recordings {
    ($($format:ident)*) => {
        $(#[test]
        fn $format() {
            fuzz_files(stringify!($format), &recording_files::$format());
        })*
    };
}

made_recordings! { scanner_app stray record3d r3d polycam rtabmap nerfstudio infinitam sens klg }

#[test]
fn zip_archive() {
    let whole = recording_files::zipped(&recording_files::stray());
    fuzz("zip", 150, |folder, random| {
        std::fs::write(folder.join("input"), mutated(&whole, random, mutate_bytes)).unwrap();
        read_source(&folder.join("input"));
    });
}

#[test]
fn colour_video() {
    let Some(whole) = recording_files::video(recording_files::FRAMES) else { return };
    fuzz("video", 5, |folder, random| {
        recording_files::write(folder, &recording_files::stray());
        std::fs::write(folder.join("rgb.mp4"), mutated(&whole, random, mutate_bytes)).unwrap();
        read_source(folder);
    });
}

#[test]
fn names_of_images() {
    const PATTERNS: [&str; 5] =
        ["#", "1700000000.#", "20240229_2359#_033", "000000#-00000003333#", "#_cam#_12_#ms"];
    let image = (DEPTH_FORMATS[0].encode)([16, 12], &[1000; 16 * 12]);
    fuzz("names", 300, |folder, random| {
        let folder = folder.join("input");
        let _ = std::fs::remove_dir_all(&folder);
        let pattern = random.choice(PATTERNS).unwrap();
        for stream in ["depth", "rgb"] {
            std::fs::create_dir_all(folder.join(stream)).unwrap();
            for number in 0..random.usize(..6) {
                let mut name = pattern.replace('#', &number.to_string()).into_bytes();
                if random.bool() {
                    mutate_text(&mut name, random);
                }
                let name = String::from_utf8_lossy(&name).replace(['/', '\0', '\n'], "");
                std::fs::write(folder.join(stream).join(format!("{name}.png")), &image).unwrap();
            }
        }
        std::fs::write(folder.join("K.txt"), "14 14 7.5 5.5").unwrap();
        read_source(&folder);
    });
}

#[test]
fn settings() {
    fuzz("settings", 300, |folder, random| {
        let path = folder.join("input");
        std::fs::write(&path, mutated(include_bytes!("../config.toml"), random, mutate_text)).unwrap();
        let mut config = Config::load(path).unwrap_or_default();
        let _ = config.set([format!("sensor.noise_m={}", random.choice(WORDS).unwrap())]);
    });
}

/// A saved scan starts with a signature and a version, which take this many bytes.
const SCAN_HEADER_BYTES: usize = 12;
/// This many records at the start of a saved scan are text.
const SCAN_TEXT_RECORDS: usize = 2;

/// Splits a saved scan into its records. Each lies between its 32-bit length and its 32-bit checksum.
fn scan_records(file: &[u8]) -> Vec<&[u8]> {
    let mut records = Vec::new();
    let mut rest = &file[SCAN_HEADER_BYTES..];
    while let Some((length, after_length)) = rest.split_first_chunk() {
        let (record, after_record) = after_length.split_at(u32::from_le_bytes(*length) as usize);
        records.push(record);
        rest = &after_record[4..];
    }
    records
}

fn open_and_mesh(path: &Path, assignment: Option<&str>) -> Result<()> {
    let mut config = Config::default();
    config.adopt_scan(path)?;
    config.set(assignment)?;
    let mut scanner = Scanner::open(path, &config)?;
    scanner.finish()?;
    scanner.mesh()?;
    Ok(())
}

/// One record is changed and given its right checksum, so that what is behind the checksums is reached.
#[test]
fn saved_scan() {
    let whole = std::fs::read(fixture("version1.dlscan")).unwrap();
    let records = scan_records(&whole);
    fuzz("scan", 10, |folder, random| {
        // The first records describe all the others, so they are the likeliest to be chosen.
        let choices = [0, 1, 1, 1, random.usize(..12), random.usize(..records.len())];
        let damaged = choices[random.usize(..choices.len())];
        let mut file = whole[..SCAN_HEADER_BYTES].to_vec();
        for (index, &record) in records.iter().enumerate() {
            let mut record = record.to_vec();
            if index == damaged && !record.is_empty() {
                let mutate = if index < SCAN_TEXT_RECORDS { mutate_text } else { mutate_bytes };
                record = mutated(&record, random, mutate);
            }
            file.extend((record.len() as u32).to_le_bytes());
            file.extend(&record);
            file.extend(crc32fast::hash(&record).to_le_bytes());
        }
        let path = folder.join("input");
        std::fs::write(&path, file).unwrap();
        let other_voxel = random.bool().then_some("volume.voxel_m=0.08");
        let _ = open_and_mesh(&path, other_voxel);
    });
}

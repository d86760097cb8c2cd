//! One small scene, saved under random names, times, units, image types and calibration files.

use fastrand::Rng;

use super::named::TIME_SPELLINGS;
use super::*;
use crate::images::tests::image_files::{COLOUR_FORMATS, DEPTH_FORMATS};
use crate::testing::{config, pose_error, room, scanned};

const FRAMES: usize = 8;

/// Each gives the text of a depth image's path and of a colour image's, around the `#` that varies.
const PLACES: [[&str; 2]; 5] = [
    ["depth/#", "color/#"],
    ["Depth/#_cam0", "RGB/#_cam0"],
    ["#_depth_16UC1", "#_rgb_8UC3"],
    ["scan 2/depth_raw/d435_#", "scan 2/images/d435_#"],
    ["frame-#.depth", "frame-#.color"],
];

/// Each spells frame `n`'s time in a list.
const LISTED_TIMES: [fn(usize) -> String; 6] = [
    |n| format!("{:.6} ", 1.7e9 + n as f64 / 30.0),
    |n| format!("{:.6};", n as f64 / 30.0).replace('.', ","),
    |n| format!("{},", 1_700_000_000_000_000_000 + n * 33_333_333),
    |n| format!("{:.3}\t", 5e3 + n as f64 / 0.03),
    |n| format!("{:.6} ", 100.0 + (n % 5) as f64 / 30.0),
    |_| "1.70000E+09,".into(),
];

/// Returns a calibration file's name and text. It is `None` if that kind of file cannot state the unit.
fn calibration(kind: usize, scene: &Frame, units_per_metre: Option<f64>) -> Option<(&'static str, String)> {
    let [fx, fy, cx, cy] = numbers(&scene.calibration.depth);
    let [width, height] = scene.depth.size();
    let rows = format!("[{fx}, 0, {cx}, 0, {fy}, {cy}, 0, 0, 1]");
    Some(match (kind, units_per_metre) {
        (0, None) => ("intrinsics.txt", format!("{fx} 0 {cx}\r\n0 {fy} {cy}\r\n0 0 1")),
        (1, None) => (
            "ost.yaml",
            format!(
                "%YAML:1.0\nimage_width: {width}\nimage_height: {height}\ncamera_matrix: !!opencv-matrix\n  data: {rows}"
            ),
        ),
        (2, None) => ("calib.json", format!(r#"{{"K": [[{fx}, 0, {cx}], [0, {fy}, {cy}], [0, 0, 1]]}}"#)),
        (3, Some(units)) => (
            "camera_intrinsic.json",
            format!(
                r#"{{"intrinsic_matrix": [{fx}, 0, 0, 0, {fy}, 0, {cx}, {cy}, 1], "depth_scale": {units}}}"#
            ),
        ),
        (4, Some(units)) => {
            ("scene_camera.json", format!(r#"{{"0": {{"cam_K": {rows}, "depth_scale": {}}}}}"#, 1e3 / units))
        }
        (5, Some(units)) => (
            "settings.yaml",
            format!(
                "Camera.fx: {fx}\nCamera.fy: {fy}\nCamera.cx: {cx}\nCamera.cy: {cy}\nDepthMapFactor: {units}"
            ),
        ),
        _ => return None,
    })
}

/// Saves the scene. Returns a description of the choices, and the cause of a refusal if one is due.
fn save(folder: &Path, scene: &[Frame], random: &mut Rng) -> (String, Option<&'static str>) {
    let depth_format = random.choice(&DEPTH_FORMATS).unwrap();
    let colour_format = random.choice(&COLOUR_FORMATS).unwrap();
    let [depth_place, colour_place] = random.choice(PLACES).unwrap();
    let spelling = random.choice(TIME_SPELLINGS).filter(|_| random.bool());
    let listed_time = random.choice(LISTED_TIMES).filter(|_| random.u8(..3) == 0);
    let first = random.usize(..100);
    let width = random.usize(..7);
    let usual_factor = if listed_time.is_some() && !depth_format.is_float { 5 } else { 1 };
    let stated_factor = random.choice([1, 4, 5]).filter(|_| random.bool() && !depth_format.is_float);

    let mut lists = [String::new(), String::new()];
    for (n, frame) in scene.iter().enumerate() {
        let nanoseconds = 900_000_000 + n * 100_000_000 / 3;
        let varying = match spelling {
            Some(spell) => spell(nanoseconds / 1_000_000_000, nanoseconds % 1_000_000_000),
            None => format!("{:0width$}", first + n),
        };
        let depth_name = format!("{}.{}", depth_place.replace('#', &varying), depth_format.extension);
        let colour_name = format!("{}.{}", colour_place.replace('#', &varying), colour_format.extension);
        let factor = stated_factor.unwrap_or(usual_factor);
        let units: Vec<u16> = frame.depth.units().iter().map(|millimetres| millimetres * factor).collect();
        let image = &frame.colour.as_ref().unwrap().image;
        put(folder, &depth_name, (depth_format.encode)(frame.depth.size(), &units));
        put(folder, &colour_name, (colour_format.encode)(image.size, image.pixels.as_flattened()));
        if let Some(time) = listed_time {
            lists[0] += &format!("{}{depth_name}\n", time(n));
            lists[1] += &format!("{}{colour_name}\n", time(n));
        }
    }
    if listed_time.is_some() {
        put(folder, "depth.txt", &lists[0]);
        put(folder, "rgb.txt", &lists[1]);
    }

    let units_per_metre = stated_factor.map(|factor| 1e3 * f64::from(factor));
    let mut kinds = std::iter::repeat_with(|| random.usize(..6));
    let (name, text) = kinds.find_map(|kind| calibration(kind, &scene[0], units_per_metre)).unwrap();
    let choices = format!(
        "{}, {depth_place}, {:?}, {:?}, {name}",
        depth_format.name,
        spelling.map(|spell| spell(0, 5)),
        lists[0]
    );
    if random.u8(..12) == 0 {
        return (choices, Some("intrinsics are missing"));
    }
    put(folder, name, text);
    (choices, None)
}

/// Returns the frames that a seed's folder gives, unless it is rightly refused.
fn saved_and_read(scene: &[Frame], seed: u64) -> Option<(Vec<Frame>, String)> {
    let folder = tempfile::tempdir().unwrap();
    // The search for a calibration goes two levels up, and must not reach other programs' files.
    let path = folder.path().join("a/b");
    let (choices, cause) = save(&path, scene, &mut Rng::with_seed(seed));
    let case = format!("seed {seed}: {choices}");
    if let Some(cause) = cause {
        assert_contains(&refusal(&path, &[]), cause);
        return None;
    }
    assert_eq!(contents(&path).warnings, [""; 0], "{case}");
    let frames = frames(&path, &["source.find_colour_camera=false"]);
    Some((frames.into_iter().map(Result::unwrap).collect(), case))
}

#[test]
fn however_a_scene_is_saved_it_gives_the_same_frames() {
    let scene = room([24, 18], FRAMES).all_frames();
    let millimetres = |frame: &Frame| -> Vec<Option<i32>> {
        (0..24 * 18).map(|index| Some((frame.depth_m(index)? * 1e3).round() as i32)).collect()
    };
    let picture = |frame: &Frame| frame.colour.as_ref().map(|colour| colour.image.clone());
    for (frames, case) in (0..100).filter_map(|seed| saved_and_read(&scene, seed)) {
        assert_eq!(frames.len(), FRAMES, "{case}");
        for (n, (read, saved)) in frames.iter().zip(&scene).enumerate() {
            let late_s = read.stamp_s - frames[0].stamp_s - n as f64 / 30.0;
            assert!(late_s.abs() < 0.0015, "frame {n} is {late_s} s late with {case}");
            assert!(millimetres(read) == millimetres(saved), "the depth of frame {n} differs with {case}");
            assert!(picture(read) == picture(saved), "the colour of frame {n} differs with {case}");
            let pairs = numbers(&read.calibration.depth).into_iter().zip(numbers(&saved.calibration.depth));
            let error = pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(error < 1e-9, "the intrinsics are {error} off with {case}");
        }
    }
}

#[test]
fn however_a_scene_is_saved_it_gives_the_same_trajectory() {
    let mut scene = room([160, 120], FRAMES).all_frames();
    // A folder does not hold the direction of gravity, by which a scan would level its first pose.
    for frame in &mut scene {
        frame.down = None;
    }
    let config = config(&["volume.voxel_m=0.03"]);
    let expected = scanned(&scene, &config).trajectory();
    for (frames, case) in (0..3).filter_map(|seed| saved_and_read(&scene, seed)) {
        let trajectory = scanned(&frames, &config).trajectory();
        assert_eq!(trajectory.len(), FRAMES, "{case}");
        for (pose, expected) in trajectory.iter().zip(&expected) {
            let (metres, degrees) = pose_error(&pose.world_from_camera, &expected.world_from_camera);
            assert!(metres < 0.002, "{metres} m off with {case}");
            assert!(degrees < 0.1, "{degrees} degrees off with {case}");
        }
    }
}

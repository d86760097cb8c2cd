mod contradictions;

use std::path::Path;

use fastrand::Rng;

use super::*;
use crate::geometry::Pose;
use crate::source::folders::lines::tests::{noise, separator};
use crate::source::tests::{assert_contains, frames, open, refusal};
use crate::testing::{depth_png, fixture, pose_error, put, random_pose};

fn tum(pose: &Pose) -> Vec<f64> {
    pose.translation.vector.iter().chain(&pose.rotation.coords).copied().collect()
}

fn by_rows(pose: &Pose) -> Vec<f64> {
    pose.to_homogeneous().transpose().as_slice().to_vec()
}

fn joined(numbers: &[f64], separator: &str) -> String {
    numbers.iter().map(|number| format!("{number:.9}")).collect::<Vec<_>>().join(separator)
}

fn matrix_lines(pose: &Pose, separator: &str) -> String {
    by_rows(pose).chunks(4).map(|row| joined(row, separator) + "\n").collect()
}

fn read_text(text: &str) -> Result<PoseList, String> {
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "poses.txt", text);
    read(&folder.path().join("poses.txt")).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_same(read: &Pose, written: &Pose, case: &str) {
    let (metres, degrees) = pose_error(read, written);
    assert!(metres < 1e-5, "{metres} m off: {case}");
    assert!(degrees < 1e-3, "{degrees} degrees off: {case}");
}

/// Writes the pose with an index, with a separator between its numbers.
type WriteRow = fn(usize, &Pose, &str) -> String;

fn stamp_s(index: usize) -> f64 {
    1_700_000_000.25 + index as f64 / 8.0
}

#[test]
fn every_layout_gives_the_same_poses_however_it_is_saved() {
    let layouts: [(Key, WriteRow); 9] = [
        (Key::Time, |index, pose, gap| joined(&[vec![stamp_s(index)], tum(pose)].concat(), gap)),
        (Key::Time, |index, pose, gap| joined(&[vec![1e9 * stamp_s(index)], tum(pose)].concat(), gap)),
        (Key::Time, |index, pose, gap| joined(&[vec![stamp_s(index)], by_rows(pose)].concat(), gap)),
        (Key::Number, |index, pose, gap| format!("{index}{gap}{}", joined(&tum(pose), gap))),
        (Key::Order, |_, pose, gap| joined(&by_rows(pose)[..12], gap)),
        (Key::Order, |_, pose, gap| joined(&by_rows(pose), gap)),
        (Key::Order, |_, pose, gap| joined(pose.to_homogeneous().as_slice(), gap)),
        (Key::Order, |_, pose, gap| matrix_lines(pose, gap)),
        (Key::Order, |index, pose, gap| {
            format!("{index} {index} {}\n{}", index + 1, matrix_lines(pose, gap))
        }),
    ];
    let mut random = Rng::with_seed(1);
    for (key, write) in layouts.into_iter().cycle().take(180) {
        let poses: Vec<Pose> = (0..random.usize(2..7)).map(|_| random_pose(&mut random, 5.0, 3.1)).collect();
        let gap = separator(&mut random);
        let mut text = String::from(random.choice(["", "\u{feff}", "# a comment\n", "My scan\n\n"]).unwrap());
        for (index, pose) in poses.iter().enumerate() {
            text += &write(index, pose, gap);
            text += random.choice(["\n", "\r\n", " \n\n"]).unwrap();
        }
        if gap == ";" && random.bool() {
            text = text.replace('.', ",");
        }
        let list = read_text(&text).unwrap();
        assert_eq!(list.key, key, "{text}");
        assert_eq!(list.poses.len(), poses.len(), "{text}");
        for (index, (read, written)) in list.poses.iter().zip(&poses).enumerate() {
            assert_same(&read.world_from_camera, written, &text);
            let expected = if key == Key::Time { stamp_s(index) } else { index as f64 };
            assert!((read.stamp_s - expected).abs() < 1e-6, "{} is not {expected}: {text}", read.stamp_s);
        }
    }
}

#[test]
fn a_header_says_which_columns_are_the_pose() {
    let tables = [
        "# timestamp tx ty tz qx qy qz qw\n1.5 1 2 3 0 0.6 0 0.8",
        "Time;X;Y;Z;QW;QX;QY;QZ\n1,5;1;2;3;0,8;0;0,6;0",
        "timestamp, frame, x, y, z, qx, qy, qz, qw\n1.5, 000007, 1, 2, 3, 0, 0.6, 0, 0.8",
        "Take 2\n,t,x [mm],y [mm],z [mm],qx,qy,qz,qw\n0,1.5,1000,2000,3000,0,0.6,0,0.8",
        "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z [],\
         v_RS_R_x [m s^-1]\n1500000000,1,2,3,0.8,0,0.6,0,9",
        "#sec,nsec,x,y,z,qx,qy,qz,qw\n1,500000000,1,2,3,0,0.6,0,0.8",
        "stamp,frame_id,pose.position.x,pose.position.y,pose.position.z,pose.orientation.x,pose.orientation.y,\
         pose.orientation.z,pose.orientation.w\n1.5,odom,1,2,3,0,0.6,0,0.8",
    ];
    let expected = Pose::new([1.0, 2.0, 3.0].into(), [0.0, 2.0 * 0.6f64.asin(), 0.0].into());
    for table in tables {
        let list = read_text(table).unwrap();
        assert_eq!(list.poses[0].stamp_s, 1.5, "{table}");
        assert_same(&list.poses[0].world_from_camera, &expected, table);
    }
}

#[test]
fn a_bad_row_is_refused_with_its_line_and_cause() {
    let good = "1.0 0 0 0 0 0 0 1\n";
    let cases = [
        (format!("{good}1.1 0 NaN 0 0 0 0 1"), "line 2: the pose is NaN"),
        (format!("{}\n{good}", "-nan(ind) ".repeat(8)), "line 1: the pose is NaN"),
        (format!("{good}1.1 0 inf 0 0 0 0 1"), "line 2: \"inf\" is not a finite number"),
        (format!("{good}\n1.1 0 0 0"), "line 3: it has 4 numbers, not 8"),
        (format!("{good}1.1 0 0 0 0 0 0 0"), "the quaternion has a length of 0.00"),
        (format!("{good}1.1 1e300 0 0 0 0 0 1"), "far too large"),
        ("1 2 3 4 5 6 7 8 9 10".into(), "no header says which are the pose"),
        ("2 0 0 0 0 2 0 0 0 0 2 0".into(), "not a rotation"),
        ("1 0 0 0 0 -1 0 0 0 0 1 0".into(), "mirrors"),
        ("0 0 1\n1 0 0 0\n0 1 0 0".into(), "ends in the middle of a matrix"),
        (good.repeat(9), "only 1 different times"),
        ("# nothing\n".into(), "it holds no poses"),
        ("\n".repeat(5_000_001), "more lines than the limit"),
    ];
    for (text, cause) in cases {
        let message = read_text(&text).unwrap_err();
        assert_contains(&message, cause);
        assert_contains(&message, "poses.txt");
    }
}

#[test]
fn noise_in_a_file_gives_finite_poses_or_an_error() {
    let mut random = Rng::with_seed(2);
    let whole = "t,x,y,z,qx,qy,qz,qw\n1.0,0,0,0,0,0,0,1\n1.1,1,0,0,0,1,0,0\n1.2,2,0,0,0,0,0,1\n";
    let mut read = 0;
    for _ in 0..500 {
        let mut text = whole.to_owned();
        text.insert_str(random.usize(..whole.len()), &noise(&mut random));
        let Ok(list) = read_text(&text) else { continue };
        read += 1;
        assert!(list.poses.is_sorted_by(|a, b| a.stamp_s < b.stamp_s), "{text}");
        assert!(
            list.poses.iter().flat_map(|pose| tum(&pose.world_from_camera)).all(f64::is_finite),
            "{text}"
        );
    }
    assert!(read > 10, "only {read} were read");
}

#[test]
fn poses_are_interpolated_the_short_way_but_not_across_a_gap_or_past_the_ends() {
    let mut random = Rng::with_seed(3);
    for _ in 0..100 {
        let start = random_pose(&mut random, 3.0, 3.1);
        let step = random_pose(&mut random, 0.1, 1.0);
        let at = |steps: f64| {
            let position = start.translation.vector + step.translation.vector * steps;
            Pose::from_parts(position.into(), start.rotation * step.rotation.powf(steps))
        };
        let mut rows = [0.0, 1.0, 2.0, 3.0, 9.0].map(|steps| (steps / 10.0, Some(at(steps))));
        // A quaternion and its negative are the same turn.
        if let Some(pose) = &mut rows[1].1 {
            pose.rotation = nalgebra::UnitQuaternion::new_unchecked(-*pose.rotation);
        }
        let list = PoseList::new(rows.to_vec(), Key::Time).unwrap();
        let steps = 3.0 * random.f64();
        assert_same(&list.at(steps / 10.0).unwrap(), &at(steps), "between poses");
        assert_same(&list.at(0.901).unwrap(), &at(9.0), "at a rounded time");
        assert_eq!([-0.05, 0.6, 0.95].map(|stamp_s| list.at(stamp_s)), [None; 3]);
    }
}

/// Slides along a wall, which every frame of `write_wall` agrees with.
fn sliding(steps: f64) -> Pose {
    Pose::translation(0.01 * steps, 0.0, 0.0)
}

/// Writes a recording of a wall, with no times, and a frame for each of `numbers`.
fn write_wall(folder: &Path, numbers: impl IntoIterator<Item = usize>) {
    let depth = depth_png(&crate::geometry::Image { size: [32, 24], pixels: vec![1500; 32 * 24] });
    for number in numbers {
        put(folder, &format!("frame-{number:06}.depth.png"), &depth);
    }
    put(folder, "K.txt", "28 28 15.5 11.5");
}

fn poses_setting(path: &Path) -> String {
    format!("source.poses={}", path.display())
}

/// Lists how many steps each frame's pose has slid.
fn slid(source: &Path, settings: &[&str]) -> Vec<Option<f64>> {
    let steps = |pose: Pose| (1e4 * pose.translation.x).round() / 100.0;
    frames(source, settings).iter().map(|frame| frame.given_pose.map(steps)).collect()
}

#[test]
fn a_folders_matrices_go_to_the_frames_of_their_numbers_and_only_if_it_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    write_wall(root, [0, 2, 4, 10]);
    for number in 0..12 {
        put(root, &format!("frame-{number:06}.pose.txt"), matrix_lines(&sliding(number.into()), "\t"));
    }
    put(root, "frame-000004.pose.txt", "-inf -inf -inf -inf\n".repeat(4));
    put(root, "groundtruth.txt", "0 0 0 0 0 0 0 1\n0.1 0 0 0 0 0 0 1\n");
    assert_eq!(slid(root, &[]), [None; 4]);
    assert_contains(&refusal(root, &["source.use_poses=fixed"]), "Give --poses");

    let named = poses_setting(root);
    assert_eq!(slid(root, &[&named]), [Some(0.0), Some(2.0), None, Some(10.0)]);
    assert_contains(&open(root, &[&named]).warnings()[0], "1 of the 4 frames have no given pose");
    assert_eq!(slid(root, &[&named, "source.use_poses=none"]), [None; 4]);

    put(root, "frame-000002.pose.txt", "nan 0 0 0\n".repeat(4));
    assert_contains(&refusal(root, &[&named]), "frame-000002.pose.txt: the pose is NaN");
}

#[test]
fn rows_without_times_belong_to_the_whole_source_and_must_be_enough() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    write_wall(root, 0..6);
    let rows = |count: u8| -> String {
        (0..count).map(|index| joined(&by_rows(&sliding(index.into()))[..12], " ") + "\n").collect()
    };
    let named = poses_setting(&root.join("path.kitti"));
    put(root, "path.kitti", rows(6));
    assert_eq!(slid(root, &[&named, "source.start=1", "source.stride=2"]), [1.0, 3.0, 5.0].map(Some));
    put(root, "path.kitti", rows(5));
    assert_contains(&refusal(root, &[&named]), "it has 5 poses, fewer than the 6 frames");
    assert_eq!(slid(root, &[&named, "source.frames=2"]), [0.0, 1.0].map(Some));
    put(root, "path.kitti", rows(9));
    assert_contains(&open(root, &[&named]).warnings()[0], "9 poses without times for 6 frames");
}

#[test]
fn timed_poses_are_interpolated_and_must_cover_the_frames() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("poses.txt");
    let named = poses_setting(&path);
    let bag = fixture("ros2.mcap");
    // The bag has 12 frames at 30 Hz from 100 s.
    let write = |first_s: f64, count: u8| {
        let row = |index: u8| {
            let stamp_s = first_s + f64::from(index) / 10.0;
            joined(&[vec![stamp_s], tum(&sliding(3.0 * (stamp_s - 100.0)))].concat(), " ") + "\n"
        };
        std::fs::write(&path, (0..count).map(row).collect::<String>()).unwrap();
    };
    write(99.95, 6);
    assert_eq!(slid(&bag, &[&named, "source.stride=4"]), [0.0, 0.4, 0.8].map(Some));
    write(99.95, 4);
    assert_contains(&open(&bag, &[&named]).warnings()[0], "4 of the 12 frames have no given pose");
    assert_contains(&refusal(&bag, &[&named, "source.use_poses=fixed"]), "8 frames, fewer than the 12");
    write(99.95, 2);
    assert_contains(&refusal(&bag, &[&named]), "2 frames, fewer than the 12");
    write(500.05, 6);
    assert_contains(&refusal(&bag, &[&named]), "different clocks");
}

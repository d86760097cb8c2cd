//! Poses and IMU readings in bags: of a robot that carries its camera through the demo's room, and of other writers.

use std::sync::LazyLock;

use fastrand::Rng;
use nalgebra::Vector3;

use super::{RECORDED_S, TestBag, info};
use crate::Frame;
use crate::geometry::{Pose, SensorKind, body_from_optical};
use crate::source::demo::Demo;
use crate::source::ros::messages::{
    CameraInfo, Header, Image, Imu, TfMessage, Time, Transform, TransformStamped,
};
use crate::source::tests::{assert_contains, assert_near, frames, open, refusal};
use crate::testing::{fixture, pose_error, random_pose, room};

/// The camera's stamps start here, and its images are recorded `DELAY_S` later.
const START_S: f64 = 100.0;
const DELAY_S: f64 = 0.08;
const FRAMES: u8 = 12;
const FRAME_STEP_S: f64 = 0.3;

/// Building the scene takes longer than all else in these tests.
static ROOM: LazyLock<Demo> = LazyLock::new(|| room([32, 24], 1));

fn nanoseconds(time_s: f64) -> u64 {
    (time_s * 1e9).round() as u64
}

fn header(stamp_s: f64, frame: &str) -> Header {
    Header { stamp: Time::from_nanoseconds(nanoseconds(stamp_s)), frame_id: frame.into() }
}

fn numbers(pose: &Pose) -> Transform {
    Transform { translation: pose.translation.vector.into(), rotation: pose.rotation.coords.into() }
}

fn link(stamp_s: f64, parent: &str, child: &str, pose: &Pose) -> TransformStamped {
    TransformStamped {
        header: header(stamp_s, parent),
        child_frame_id: child.into(),
        transform: numbers(pose),
    }
}

/// Lists the times of a topic at 50 Hz, from before the first frame to after the last.
fn times_s() -> impl Iterator<Item = f64> {
    (0..185).map(|index| START_S - 0.207 + f64::from(index) / 50.0)
}

/// Returns the true pose of the camera at each time.
fn true_path() -> impl Fn(f64) -> Pose {
    |stamp_s| (ROOM.path)(stamp_s - START_S + 1.0)
}

impl TestBag {
    /// Makes a bag of depth images along the true path, in the frame `optical`.
    fn of_room() -> Self {
        let mut bag = Self::new();
        let mut demo = ROOM.clone();
        demo.calibration.colour = None;
        let camera = demo.calibration.depth;
        let k = [camera.fx, 0.0, camera.cx, 0.0, camera.fy, camera.cy, 0.0, 0.0, 1.0];
        let info = CameraInfo { width: 32, height: 24, k, d: Vec::new(), ..info() };
        bag.publish("/depth/camera_info", "sensor_msgs/msg/CameraInfo", 0, &info);
        let path = true_path();
        for stamp_s in (0..FRAMES).map(|index| START_S + f64::from(index) * FRAME_STEP_S) {
            let frame = demo.frame_from(&path(stamp_s));
            let image = Image {
                header: header(stamp_s, "optical"),
                height: 24,
                width: 32,
                encoding: "16UC1".into(),
                is_bigendian: cfg!(target_endian = "big").into(),
                step: 0,
                data: frame.depth.bytes(),
            };
            bag.publish_at("/depth/image", "sensor_msgs/msg/Image", nanoseconds(stamp_s + DELAY_S), &image);
        }
        bag
    }

    fn transforms(&mut self, topic: &str, recorded_s: f64, transforms: Vec<TransformStamped>) {
        self.publish_at(topic, "tf2_msgs/msg/TFMessage", nanoseconds(recorded_s), &TfMessage { transforms });
    }

    fn fix(&mut self, parent: &str, child: &str, pose: &Pose) {
        self.transforms("/tf_static", 0.0, vec![link(0.0, parent, child, pose)]);
    }

    /// Adds a topic with a message for each time, which is recorded `DELAY_S` later.
    fn series<T: serde::Serialize>(&mut self, topic: &str, full_type: &str, message: impl Fn(f64) -> T) {
        for stamp_s in times_s() {
            self.publish_at(topic, full_type, nanoseconds(stamp_s + DELAY_S), &message(stamp_s));
        }
    }
}

/// Plays `bag` with `--poses wanted`, which must give `world_from_truth` times the true path. Returns the notes.
#[track_caller]
fn assert_follows(bag: &std::path::Path, wanted: &str, world_from_truth: &Pose) -> String {
    let source = open(bag, &[&format!("source.poses={wanted}")]);
    assert_eq!(source.warnings(), [""; 0], "{wanted}");
    let path = true_path();
    for frame in source.frames().unwrap().map(Result::unwrap) {
        let (metres, degrees) =
            pose_error(&frame.given_pose.unwrap(), &(world_from_truth * path(frame.stamp_s)));
        assert!(metres < 1e-3, "{wanted}: {metres} m off at {} s", frame.stamp_s);
        assert!(degrees < 0.05, "{wanted}: {degrees} degrees off at {} s", frame.stamp_s);
    }
    source.notes().join("\n")
}

#[test]
fn every_kind_of_topic_is_carried_to_the_optical_frame_wherever_the_camera_is_mounted() {
    let mut random = Rng::with_seed(1);
    let path = true_path();
    for _ in 0..2 {
        let [map_from_odom, base_from_camera, base_from_tracker] =
            [(); 3].map(|_| random_pose(&mut random, 0.5, 3.0));
        let base = |stamp_s| path(stamp_s) * (base_from_camera * body_from_optical()).inverse();
        let stamped = |stamp_s| (header(stamp_s, "odom"), numbers(&base(stamp_s)));
        let mut bag = TestBag::of_room();
        bag.fix("base_link", "camera_link", &base_from_camera);
        bag.fix("camera_link", "optical", &body_from_optical());
        bag.fix("base_link", "tracker", &base_from_tracker);
        bag.series("/tf", "tf2_msgs/msg/TFMessage", |stamp_s| TfMessage {
            transforms: vec![
                link(stamp_s, "/odom", "/base_link", &base(stamp_s)),
                link(stamp_s + 0.5, "map", "odom", &map_from_odom),
            ],
        });
        bag.series("/odom", "nav_msgs/msg/Odometry", |stamp_s| {
            link(stamp_s, "odom", "tracker", &(base(stamp_s) * base_from_tracker))
        });
        bag.series("/pose", "geometry_msgs/msg/PoseWithCovarianceStamped", stamped);
        bag.series("/slam", "geometry_msgs/msg/PoseStamped", |stamp_s| {
            (header(stamp_s, "odom"), numbers(&path(stamp_s)))
        });
        bag.publish(
            "/path",
            "nav_msgs/msg/Path",
            200,
            &(header(200.0, "odom"), times_s().map(stamped).collect::<Vec<_>>()),
        );
        let file = bag.file();
        for wanted in ["/odom", "odom", "/tf:odom", "/pose:base_link", "/path"] {
            assert_follows(file.path(), wanted, &Pose::identity());
        }
        assert_contains(&assert_follows(file.path(), "/tf", &map_from_odom), "in the frame map");
        assert_contains(&assert_follows(file.path(), "/pose", &Pose::identity()), "those of base_link");
        assert_contains(&assert_follows(file.path(), "/slam", &Pose::identity()), "those of optical");
        assert_eq!(frames(file.path(), &[])[0].given_pose, None, "a topic is used only if it is named");
    }
}

#[test]
fn a_joint_between_the_base_and_the_camera_is_followed() {
    let path = true_path();
    let pan = |stamp_s: f64| Pose::new([0.1, 0.0, 0.3].into(), [0.0, 0.0, 0.4 * (stamp_s - START_S)].into());
    let mut bag = TestBag::of_room();
    bag.series("/tf", "tf2_msgs/msg/TFMessage", |stamp_s| TfMessage {
        transforms: vec![link(stamp_s, "base_link", "optical", &pan(stamp_s))],
    });
    bag.series("/odom", "nav_msgs/msg/Odometry", |stamp_s| {
        link(stamp_s, "odom", "base_link", &(path(stamp_s) * pan(stamp_s).inverse()))
    });
    bag.series("/imu", "sensor_msgs/msg/Imu", |stamp_s| {
        imu(stamp_s, "base_link", Vector3::x(), 9.8 * Vector3::z())
    });
    let file = bag.file();
    assert_contains(&assert_follows(file.path(), "/odom", &Pose::identity()), "/imu is not used");
    assert_eq!(frames(file.path(), &[])[0].imu, None);
}

#[test]
fn odometry_with_no_transforms_on_another_clock_is_still_placed() {
    let path = true_path();
    for (camera_from_child, axes) in
        [(body_from_optical().inverse(), "x forward"), (Pose::identity(), "z forward")]
    {
        let mut bag = TestBag::of_room();
        bag.series("/odom", "nav_msgs/msg/Odometry", |stamp_s| {
            link(stamp_s + 5000.0, "odom", "body", &(path(stamp_s) * camera_from_child))
        });
        let notes = assert_follows(bag.file().path(), "/odom", &Pose::identity());
        assert_contains(&notes, axes);
        assert_contains(&notes, "the times of recording are used");
    }
}

#[test]
fn a_topic_that_gives_no_poses_is_refused_with_what_would() {
    let mut bag = TestBag::of_room();
    bag.fix("base_link", "optical", &Pose::identity());
    bag.fix("optical", "base_link", &Pose::identity());
    bag.series("/lost", "nav_msgs/msg/Odometry", |stamp_s| {
        link(stamp_s, "odom", "base_link", &Pose::translation(f64::NAN, 0.0, 0.0))
    });
    let file = bag.file();
    let cases = [
        ("/nope", "neither a file nor one of its topics of poses. Those are: /lost, /tf_static"),
        ("/lost", "every pose in /lost is damaged, NaN"),
        ("/tf_static", "nothing moves"),
        ("/tf_static:moon", "no transform joins moon to the depth camera. Name one of: optical, base_link"),
    ];
    for (wanted, cause) in cases {
        assert_contains(&refusal(file.path(), &[&format!("source.poses={wanted}")]), cause);
    }
}

fn imu(stamp_s: f64, frame: &str, rate: Vector3<f64>, acceleration: Vector3<f64>) -> Imu {
    Imu {
        header: header(stamp_s, frame),
        orientation: [0.0; 4],
        orientation_covariance: [0.0; 9],
        angular_velocity: rate.into(),
        angular_velocity_covariance: [0.0; 9],
        linear_acceleration: acceleration.into(),
        linear_acceleration_covariance: [0.0; 9],
    }
}

#[test]
fn readings_come_in_the_cameras_axes_and_on_its_clock_with_none_left_out() {
    let mut random = Rng::with_seed(2);
    let rate = |stamp_s: f64| Vector3::new(0.1, stamp_s - START_S, -0.3);
    let upwards = Vector3::new(0.0, -9.8, 0.2);
    for other_clock_s in [0.0, 0.0, 7000.0] {
        let imu_from_optical = random_pose(&mut random, 0.2, 3.0);
        let mut bag = TestBag::of_room();
        bag.fix("imu", "optical", &imu_from_optical);
        bag.series("/accel/sample", "sensor_msgs/msg/Imu", |stamp_s| {
            imu(stamp_s + other_clock_s, "imu", Vector3::zeros(), imu_from_optical * upwards)
        });
        bag.series("/gyro/sample", "sensor_msgs/msg/Imu", |stamp_s| {
            imu(stamp_s + other_clock_s, "imu", imu_from_optical * rate(stamp_s), Vector3::zeros())
        });
        let played = frames(bag.file().path(), &[&format!("source.stride={}", random.usize(1..5))]);
        for [before, frame] in played.array_windows() {
            let since = frame.imu.as_ref().unwrap().between(before.stamp_s, frame.stamp_s);
            let expected =
                times_s().filter(|stamp_s| (before.stamp_s..frame.stamp_s).contains(stamp_s)).count();
            assert_eq!([since.rates.len(), since.accelerations.len()], [expected; 2]);
            for (turning, accelerating) in since.rates.iter().zip(&since.accelerations) {
                assert_near((turning.value - rate(turning.stamp_s)).norm(), 0.0, 1e-6);
                assert_near((accelerating.value - upwards).norm(), 0.0, 1e-6);
            }
        }
    }
}

#[test]
fn the_kind_of_sensor_follows_the_names_of_the_cameras_topics_or_the_setting() {
    let cases = [
        ("/camera/depth/image_raw", "auto", SensorKind::StructuredLight),
        ("/camera/aligned_depth_to_color/image_raw", "auto", SensorKind::Stereo),
        ("/l515/aligned_depth_to_color/image_raw", "auto", SensorKind::TimeOfFlight),
        ("/depth_to_rgb/image_raw", "auto", SensorKind::TimeOfFlight),
        ("/depth_to_rgb/image_raw", "phone_lidar", SensorKind::PhoneLidar),
    ];
    for (topic, setting, kind) in cases {
        let file = TestBag::new()
            .camera(topic, "16UC1", RECORDED_S)
            .camera("/zed/left/image", "rgb8", RECORDED_S)
            .file();
        assert_eq!(frames(file.path(), &[&format!("source.sensor={setting}")])[0].sensor, kind, "{topic}");
    }
}

#[track_caller]
fn assert_reads(frame: &Frame, rate: [f64; 3]) {
    let imu = frame.imu.as_ref().unwrap().between(frame.stamp_s - 0.05, frame.stamp_s + 1e-6);
    assert_near((imu.rates.last().unwrap().value - Vector3::from(rate)).norm(), 0.0, 1e-6);
    assert_near((imu.accelerations.last().unwrap().value - Vector3::new(0.0, -9.81, 0.0)).norm(), 0.0, 1e-6);
}

#[test]
fn another_writers_robot_is_the_same_in_ros_1_and_2() {
    for name in ["robot.bag", "robot.db3"] {
        for wanted in ["/odom", "/tf", "/pose:base_link"] {
            for frame in frames(&fixture(name), &[&format!("source.poses={wanted}")]) {
                let time_s = frame.stamp_s - 100.0;
                let base = Pose::new([0.3 * time_s, 0.0, 0.0].into(), [0.0, 0.0, 0.2 * time_s].into());
                let camera = base * Pose::translation(0.1, 0.0, 0.5) * body_from_optical();
                let (metres, degrees) = pose_error(&frame.given_pose.unwrap(), &camera);
                assert!(metres < 1e-4, "{name} {wanted}: {metres} m off");
                assert!(degrees < 1e-3, "{name} {wanted}: {degrees} degrees off");
                assert_reads(&frame, [0.0, -0.2, 0.0]);
            }
        }
    }
}

#[test]
fn a_realsense_recording_gives_its_model_and_its_imu_on_the_images_clock() {
    for (index, frame) in frames(&fixture("realsense_l515.bag"), &[]).iter().enumerate() {
        assert_eq!(frame.sensor, SensorKind::TimeOfFlight);
        assert_reads(frame, [0.5, 0.25, index as f64]);
    }
    for name in ["realsense.bag", "realsense.db3"] {
        let frame = frames(&fixture(name), &[]).remove(5);
        assert_eq!(frame.sensor, SensorKind::Stereo, "{name}");
        let imu = frame.imu.unwrap();
        assert_eq!(imu.rates, [], "{name}");
        assert_eq!(imu.between(frame.stamp_s - 1e-5, frame.stamp_s + 1e-5).accelerations.len(), 1, "{name}");
    }
}

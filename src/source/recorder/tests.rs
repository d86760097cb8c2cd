use std::io::{self, SeekFrom};

use super::*;
use crate::geometry::{Calibration, Depth, Distortion, Image, Imu, Pose, Reading, SensorKind};
use crate::source::tests::{assert_contains, assert_near, frames as replay, open};
use crate::testing::{fixture, pose_error, random_pose, room, with_depth};

/// Makes ten frames with an offset, distorted colour camera, and both kinds of missing depth.
fn frames(unit_m: f64) -> Vec<Frame> {
    let mut demo = room([65, 49], 10);
    demo.calibration.depth_unit_m = unit_m;
    let colour = demo.calibration.colour.as_mut().unwrap();
    colour.colour_from_depth = Pose::new([0.05, 0.01, 0.0].into(), [0.01, 0.02, 0.03].into());
    colour.estimated = true;
    colour.intrinsics = colour.intrinsics.resized([130, 98]);
    colour.distortion = Distortion::Brown([0.1, 0.0, 0.0, 0.01, 0.0, 0.2, 0.0, 0.0]);
    let first_columns = [0, u16::MAX, 65534, 1];
    let with_holes =
        |frame: &Frame| with_depth(frame, |x, _, units| first_columns.get(x).copied().unwrap_or(units));
    demo.all_frames().iter().map(with_holes).collect()
}

fn record(path: &Path, frames: &[Frame]) -> Tally {
    let recorder = Recorder::create(path).unwrap();
    for frame in frames {
        assert!(recorder.feeder.push(frame));
    }
    recorder.finish().unwrap()
}

/// The colour camera's pose goes through two transforms, so it alone may differ, by rounding.
fn assert_same_calibration(mut read: Calibration, written: Calibration) {
    let read_pose = &mut read.colour.as_mut().unwrap().colour_from_depth;
    let written_pose = written.colour.unwrap().colour_from_depth;
    let (metres, _) = pose_error(read_pose, &written_pose);
    assert!(metres < 1e-12, "the colour camera is {metres} m off");
    *read_pose = written_pose;
    assert_eq!(read, written);
}

/// Reads the first depth image through the `mcap` crate's own reader, and its last pixel as a ROS node would.
fn last_pixel_in_ros_m(path: &Path, encoding: &str) -> f32 {
    let bytes = std::fs::read(path).unwrap();
    let mut messages = mcap::MessageStream::new(&bytes).unwrap().map(Result::unwrap);
    let image = messages.find(|message| message.channel.topic == "/camera/depth/image_raw").unwrap().data;
    assert!(image.windows(5).any(|word| word == encoding.as_bytes()), "the encoding is not {encoding}");
    if encoding == "16UC1" {
        f32::from(u16::from_ne_bytes(*image.last_chunk().unwrap())) / 1e3
    } else {
        f32::from_ne_bytes(*image.last_chunk().unwrap())
    }
}

#[test]
fn any_unit_comes_back_exactly_and_is_true_to_scale_in_ros() {
    let folder = tempfile::tempdir().unwrap();
    for (unit_m, encoding) in [(0.001, "16UC1"), (0.00025, "32FC1"), (1.0 / 6553.5, "32FC1")] {
        let path = folder.path().join(format!("new/{unit_m}.mcap"));
        let written = frames(unit_m);
        assert_eq!(record(&path, &written), Tally { written: 10, dropped: 0 });
        assert_eq!(open(&path, &[]).notes(), [""; 0]);
        let read = replay(&path, &[]);
        assert_eq!(read.len(), 10);
        for (read, written) in read.iter().zip(&written) {
            assert!(read.depth == written.depth, "the depth differs in units of {unit_m} m");
            let read_colour = &read.colour.as_ref().unwrap().image;
            assert!(*read_colour == written.colour.as_ref().unwrap().image, "the colour differs");
            assert_near(read.stamp_s, written.stamp_s, 1e-9);
            assert_near((read.down.unwrap() - written.down.unwrap()).norm(), 0.0, 1e-12);
        }
        assert_same_calibration(*read[0].calibration, *written[0].calibration);
        let last_pixel_m = written[0].depth_m(65 * 49 - 1).unwrap();
        assert_near(last_pixel_in_ros_m(&path, encoding).into(), last_pixel_m.into(), 1e-6);
    }
}

/// Makes frames as a phone gives them. The third has no pose and no confidence.
fn phone_frames(imu: &Imu, random: &mut fastrand::Rng) -> Vec<Frame> {
    let mut frames = room([16, 12], 6).all_frames();
    for (index, frame) in frames.iter_mut().enumerate() {
        let mut camera = frame.calibration.depth;
        camera.fx += 0.01 * (index % 4) as f64;
        frame.calibration = Calibration::registered(camera, 0.001, Some([16, 12])).into();
        frame.sensor = SensorKind::PhoneLidar;
        frame.imu = Some(imu.between(frame.stamp_s - 0.1, frame.stamp_s + 0.06).into());
        if index != 2 {
            frame.given_pose = Some(random_pose(random, 5.0, 3.0));
            let pixels = (0..16 * 12).map(|_| random.u8(..3)).collect();
            frame.confidence = Some(Image { size: [16, 12], pixels }.into());
        }
    }
    frames
}

#[test]
fn poses_readings_confidence_focus_and_the_kind_of_sensor_come_back() {
    let mut random = fastrand::Rng::with_seed(17);
    // These times are whole nanoseconds, and start before the first frame's zero.
    let readings = |value: [f64; 3]| {
        let reading = |index: i32| Reading {
            stamp_s: f64::from(2 * index + 1) / 256.0,
            value: nalgebra::Vector3::from(value).add_scalar(f64::from(index) / 64.0),
        };
        (-5..40).map(reading).collect()
    };
    let imu = Imu { rates: readings([0.1, 0.2, 0.3]), accelerations: readings([0.0, -9.8, 0.0]) };
    let written = phone_frames(&imu, &mut random);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    record(&path, &written);
    let read = replay(&path, &[]);
    assert_eq!(read.len(), written.len());
    for (read, written) in read.iter().zip(&written) {
        assert_eq!(read.sensor, SensorKind::PhoneLidar);
        assert_eq!(read.confidence, written.confidence);
        assert_near(read.calibration.depth.fx, written.calibration.depth.fx, 1e-9);
        assert_near((read.down.unwrap() - written.down.unwrap()).norm(), 0.0, 1e-12);
        assert_eq!(read.given_pose.is_some(), written.given_pose.is_some());
        if let (Some(read), Some(written)) = (read.given_pose, written.given_pose) {
            assert_near((read.to_homogeneous() - written.to_homogeneous()).norm(), 0.0, 1e-12);
        }
        let [from_s, to_s] = [(written.stamp_s - 0.05).max(0.0), written.stamp_s + 0.05];
        assert_eq!(read.imu.as_ref().unwrap().between(from_s, to_s), imu.between(from_s, to_s));
    }
    let plain = replay(&path, &["source.use_poses=none", "source.intrinsics=13,13,7.5,5.5"]).remove(1);
    assert_eq!(plain.given_pose, None);
    assert_eq!(plain.calibration.depth.fx, 13.0);
}

#[test]
fn a_recording_of_the_first_release_opens_whole() {
    let path = fixture("release1.mcap");
    assert_eq!(open(&path, &[]).notes(), [""; 0]);
    let read = replay(&path, &[]);
    let original = replay(&fixture("realsense.bag"), &["source.frames=3"]);
    assert_eq!(read.len(), 3);
    for (read, original) in read.iter().zip(&original) {
        assert!(read.depth == original.depth, "the depth differs at {} s", read.stamp_s);
        assert!(read.colour.as_ref().unwrap().image == original.colour.as_ref().unwrap().image);
        assert_eq!(read.down, original.down);
        assert_eq!(read.imu, None);
    }
}

#[test]
fn float_depth_is_kept_bit_for_bit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    let original = replay(&fixture("ros1_bz2.bag"), &[]);
    record(&path, &original);
    let copy = replay(&path, &[]);
    assert!(matches!(*copy[0].depth, Depth::Floats(_)));
    assert_eq!(copy.len(), original.len());
    for (index, (copy, original)) in copy.iter().zip(&original).enumerate() {
        // The first pixel is a NaN, whose bits may change.
        assert!(copy.depth.bytes()[4..] == original.depth.bytes()[4..], "frame {index}");
    }
}

/// A disk that takes `room` bytes, and is then full.
struct SmallDisk {
    file: File,
    room: usize,
}

impl Write for SmallDisk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.room == 0 {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let taken = self.file.write(&bytes[..bytes.len().min(self.room)])?;
        self.room -= taken;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for SmallDisk {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

#[test]
fn a_full_disk_at_any_point_says_so_and_keeps_every_frame_before_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    let written = frames(0.001);
    record(&path, &written);
    let size = path.metadata().unwrap().len() as usize;
    let mut random = fastrand::Rng::with_seed(15);
    for room in (0..40).map(|_| random.usize(size / 5..size)).chain([size - 1]) {
        let disk = SmallDisk { file: File::create(&path).unwrap(), room };
        let recorder = Recorder::start(&path, disk, || Ok(())).unwrap();
        for frame in &written {
            recorder.feeder.offer(frame);
        }
        let progress = recorder.feeder.progress.clone();
        let message = recorder.finish().unwrap_err().to_string();
        assert_contains(&message, "a.mcap");
        assert_contains(&message, "Free some space");

        let read = replay(&path, &[]);
        let count = read.len();
        let reported = progress.tally().written;
        assert!(count >= reported, "{room} of {size} bytes: {count} frames, but {reported} were reported");
        assert!(count >= 10 * room / size - 1, "{room} of {size} bytes: only {count} frames");
        for (index, (read, written)) in read.iter().zip(&written).enumerate() {
            assert!(read.depth == written.depth, "{room} of {size} bytes: frame {index}");
        }
        if count != 10 {
            assert_contains(&open(&path, &[]).notes()[0], "cut off");
        }
    }
}

#[test]
fn nothing_is_overwritten_and_no_frames_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    assert_eq!(record(&path, &[]).written, 0);
    assert!(!path.exists());
    let refusal = |path: &Path| Recorder::create(path).err().unwrap().to_string();
    std::fs::write(&path, "mine").unwrap();
    assert_contains(&refusal(&path), "nothing was overwritten");
    assert_eq!(std::fs::read(&path).unwrap(), b"mine");
    assert_contains(&refusal(&folder.path().join("a.bag")), ".mcap");
}

#[test]
fn a_colour_image_that_serves_two_frames_is_written_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    let mut written = frames(0.001);
    written[1].colour = written[0].colour.clone();
    record(&path, &written);
    assert_eq!(open(&path, &[]).describe().unwrap().colour.unwrap().frames, Some(9));
}

#[test]
fn a_schema_defines_every_type_that_it_uses_once() {
    let definition = schemas::definition("sensor_msgs/Imu");
    let defined: Vec<&str> = definition.lines().filter_map(|line| line.strip_prefix("MSG: ")).collect();
    assert_eq!(
        defined,
        ["std_msgs/Header", "geometry_msgs/Quaternion", "geometry_msgs/Vector3", "builtin_interfaces/Time"]
    );
}

use std::io::{self, SeekFrom};

use super::*;
use crate::Source;
use crate::geometry::{Depth, Distortion, Pose};
use crate::testing::{config, fixture, pose_error, room, with_depth};

/// With an offset, distorted colour camera, and both kinds of missing depth.
fn frames(unit_m: f64) -> Vec<Frame> {
    let mut demo = room([65, 49], 10);
    demo.calibration.depth_unit_m = unit_m;
    let colour = demo.calibration.colour.as_mut().unwrap();
    (colour.colour_from_depth, colour.estimated) =
        (Pose::new([0.05, 0.01, 0.0].into(), [0.01, 0.02, 0.03].into()), true);
    (colour.intrinsics, colour.distortion) =
        (colour.intrinsics.resized([130, 98]), Distortion::Brown([0.1, 0.0, 0.0, 0.01, 0.0, 0.2, 0.0, 0.0]));
    let holes = |frame: &Frame| {
        with_depth(frame, |x, _, units| [0, u16::MAX, 65534, 1].get(x).copied().unwrap_or(units))
    };
    demo.all_frames().iter().map(holes).collect()
}

fn record(path: &Path, frames: &[Frame]) -> Tally {
    let recorder = Recorder::create(path).unwrap();
    assert!(frames.iter().all(|frame| recorder.feeder.push(frame)));
    recorder.finish().unwrap()
}

fn replay(path: &Path) -> (Vec<Frame>, Vec<String>) {
    let source = Source::open(path, &config(&[])).unwrap();
    (source.frames().unwrap().map(Result::unwrap).collect(), source.notes())
}

#[test]
fn any_unit_comes_back_exactly_and_is_true_to_scale_in_ros() {
    let folder = tempfile::tempdir().unwrap();
    for (unit_m, encoding) in [(0.001, "16UC1"), (0.00025, "32FC1"), (1.0 / 6553.5, "32FC1")] {
        let (path, written) = (folder.path().join(format!("new/{unit_m}.mcap")), frames(unit_m));
        assert_eq!(record(&path, &written), Tally { written: 10, dropped: 0 });
        let (read, notes) = replay(&path);
        assert_eq!((read.len(), notes), (10, vec![]));
        for (read, written) in read.iter().zip(&written) {
            assert!(
                read.depth == written.depth
                    && read.colour.as_ref().unwrap().image == written.colour.as_ref().unwrap().image
            );
            assert!(
                (read.stamp_s - written.stamp_s).abs() < 1e-9
                    && (read.down.unwrap() - written.down.unwrap()).norm() < 1e-12
            );
        }
        let (mut calibration, truth) = (*read[0].calibration, *written[0].calibration);
        let mounting = std::mem::replace(
            &mut calibration.colour.as_mut().unwrap().colour_from_depth,
            truth.colour.unwrap().colour_from_depth,
        );
        assert!(
            calibration == truth && pose_error(&mounting, &truth.colour.unwrap().colour_from_depth).0 < 1e-12
        );

        // Through the `mcap` crate's own reader, and as a ROS node would take the last pixel.
        let bytes = std::fs::read(&path).unwrap();
        let mut messages = mcap::MessageStream::new(&bytes).unwrap().map(Result::unwrap);
        let image = messages.find(|message| message.channel.topic == "/camera/depth/image_raw").unwrap().data;
        assert!(image.windows(5).any(|word| word == encoding.as_bytes()));
        let metres = if encoding == "16UC1" {
            f32::from(u16::from_ne_bytes(*image.last_chunk().unwrap())) / 1e3
        } else {
            f32::from_ne_bytes(*image.last_chunk().unwrap())
        };
        assert!((metres - written[0].depth_m(65 * 49 - 1).unwrap()).abs() < 1e-6);
    }
}

#[test]
fn float_depth_is_kept_bit_for_bit() {
    let (folder, original) = (tempfile::tempdir().unwrap(), replay(&fixture("ros1_bz2.bag")).0);
    record(&folder.path().join("a.mcap"), &original);
    let copy = replay(&folder.path().join("a.mcap")).0;
    assert!(matches!(*copy[0].depth, Depth::Floats(_)) && copy.len() == original.len());
    assert!(
        copy.iter()
            .zip(&original)
            .all(|(copy, original)| copy.depth.bytes()[4..] == original.depth.bytes()[4..])
    );
}

/// Takes `room` bytes, and is then full.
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
    let (folder, written) = (tempfile::tempdir().unwrap(), frames(0.001));
    let path = folder.path().join("a.mcap");
    record(&path, &written);
    let (size, mut random) = (path.metadata().unwrap().len() as usize, fastrand::Rng::with_seed(15));
    for room in (0..40).map(|_| random.usize(size / 5..size)).chain([size - 1]) {
        let recorder =
            Recorder::start(&path, SmallDisk { file: File::create(&path).unwrap(), room }, || Ok(()))
                .unwrap();
        written.iter().for_each(|frame| recorder.feeder.offer(frame));
        let progress = recorder.feeder.progress.clone();
        let message = recorder.finish().unwrap_err().to_string();
        assert!(message.contains("a.mcap") && message.contains("Free some space"), "{message}");
        let (read, notes) = replay(&path);
        assert!(
            read.len() >= progress.tally().written && read.len() >= 10 * room / size - 1,
            "{room} of {size}: {}",
            read.len()
        );
        assert!(read.iter().zip(&written).all(|(read, written)| read.depth == written.depth));
        assert!(read.len() == 10 || notes[0].contains("cut off"));
    }
}

#[test]
fn nothing_is_overwritten_and_no_frames_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    assert_eq!((record(&path, &[]).written, path.exists()), (0, false));
    std::fs::write(&path, "mine").unwrap();
    assert!(Recorder::create(&path).err().unwrap().to_string().contains("nothing was overwritten"));
    assert_eq!(std::fs::read(&path).unwrap(), b"mine");
    assert!(Recorder::create(&folder.path().join("a.bag")).err().unwrap().to_string().contains(".mcap"));
}

use super::Video;
use super::index::cannot_start;
use crate::source::tests::assert_contains;
use crate::testing::put;
use crate::testing::recording_files::{video, video_level};

#[test]
fn frames_are_the_right_ones_in_order_and_after_jumps() {
    let Some(bytes) = video(130) else { return };
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "-a: b.mp4", bytes);
    let video = Video::open(&folder.path().join("-a: b.mp4"), 1).unwrap();
    assert_eq!(video.len(), 130);
    assert_eq!(video.size(), [64, 48]);
    for number in [0, 2, 1, 3, 15, 129, 58, 59, 60, 70, 0] {
        let image = video.frame(number, [32, 24]).unwrap();
        assert_eq!(image.size, [32, 24]);
        let level = image.pixels[100][1];
        assert!(level.abs_diff(video_level(number)) < 6, "frame {number} has the level {level}");
    }
    for number in [3, 4, 70, 2] {
        let still = video.still(number).unwrap();
        assert_eq!(still.size, [64, 48]);
        let level = still.pixels[100][1];
        assert!(level.abs_diff(video_level(number)) < 6, "the still {number} has the level {level}");
    }
}

#[test]
fn damage_costs_frames_but_never_shifts_the_later_ones() {
    let Some(mut bytes) = video(50) else { return };
    // Each picture starts with this code, and they are stored nearly in order.
    let starts: Vec<usize> =
        (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"\0\0\x01\xb6")).collect();
    bytes[starts[18]..starts[19]].fill(0xff);
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "rgb.mp4", bytes);
    let video = Video::open(&folder.path().join("rgb.mp4"), 1).unwrap();
    let mut decoded = Vec::new();
    for number in 0..50 {
        if let Ok(image) = video.frame(number, [32, 24]) {
            let level = image.pixels[100][1];
            assert!(level.abs_diff(video_level(number)) < 6, "frame {number} has the level {level}");
            decoded.push(number);
        }
    }
    assert!((30..50).contains(&decoded.len()), "{decoded:?}");
    assert_eq!(decoded.last(), Some(&49));
}

#[test]
fn a_file_that_is_no_video_is_named() {
    let Some(bytes) = video(3) else { return };
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "rgb.mp4", &bytes[..60]);
    let message = Video::open(&folder.path().join("rgb.mp4"), 1).err().unwrap().to_string();
    assert_contains(&message, "rgb.mp4: the video is damaged or cut off");
}

#[test]
fn a_missing_ffmpeg_is_explained() {
    assert_contains(&cannot_start("ffprobe", &std::io::ErrorKind::NotFound.into()), "Install ffmpeg");
}

use crate::geometry::Image;
use crate::source::recorder::Recorder;
use crate::source::tests::{assert_contains, frames, open, refusal};
use crate::testing::{depth_png, fixture, put};

#[test]
fn the_parts_of_a_split_bag_play_as_one_and_a_packed_part_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let whole = frames(&fixture("realsense.bag"), &[]);
    for (number, part) in whole.chunks(5).enumerate() {
        let recorder = Recorder::create(&folder.path().join(format!("walk_{number}.mcap"))).unwrap();
        for frame in part {
            assert!(recorder.feeder.push(frame));
        }
        recorder.finish().unwrap();
    }
    let joined = frames(folder.path(), &[]);
    assert_eq!(joined.len(), whole.len());
    for (index, (joined, whole)) in joined.iter().zip(&whole).enumerate() {
        assert!(joined.depth == whole.depth, "frame {index}");
    }
    put(folder.path(), "walk_3.mcap.zstd", "packed");
    assert_contains(&refusal(folder.path(), &[]), "walk_3.mcap.zstd: this is a compressed file");
}

#[test]
fn images_beside_a_bag_are_what_the_folder_stands_for() {
    let folder = tempfile::tempdir().unwrap();
    let format = || open(folder.path(), &[]).describe().unwrap().format;
    put(folder.path(), "a.mcap", std::fs::read(fixture("ros2.mcap")).unwrap());
    assert_eq!(format(), "MCAP");
    put(folder.path(), "depth/0.png", depth_png(&Image { size: [16, 12], pixels: vec![1000; 16 * 12] }));
    put(folder.path(), "intrinsics.txt", "14 14 7.5 5.5");
    assert_eq!(format(), "folder of images");
}

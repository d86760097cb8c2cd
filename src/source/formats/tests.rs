use crate::source::recordings::mcap;
use crate::source::tests::{assert_contains, refusal};
use crate::testing::put;

#[test]
fn absurd_sizes_and_other_formats_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let huge_chunk =
        [mcap::MAGIC, &[6], &40u64.to_le_bytes(), &[0; 16], &(1u64 << 50).to_le_bytes(), &[0; 16]].concat();
    let cases: [(&str, &[u8], &str); 11] = [
        ("a.mcap", &huge_chunk, "claims 1125899906842624 bytes, past the limit of 512 MiB"),
        ("a.bag", b"#ROSBAG V2.0\n\xff\xff\xff\xff", "past the limit"),
        ("b.bag", b"#ROSBAG V1.2\n", "older than format 2.0"),
        ("c.bag", b"", "empty"),
        ("a.db3", b"SQLite format 3\0 and nothing more", "not a ROS 2 bag"),
        ("a.db3.zstd", b"\x28\xb5\x2f\xfd...", "Unpack it"),
        ("a.oni", b"NI10....", "it has no depth frames. It is damaged or cut off"),
        ("a.sens", b"\x04\0\0\0", "does not start as a .sens file does"),
        ("a.MKV", b"junk", "does not start as a .mkv file does"),
        ("a.mp4", b"\0\0\0\x20ftypisom", "an MP4 video"),
        ("rgb.txt", b"1.0 a.png", "Give the folder that holds it"),
    ];
    for (name, bytes, text) in cases {
        put(folder.path(), name, bytes);
        let message = refusal(&folder.path().join(name), &[]);
        assert_contains(&message, name);
        assert_contains(&message, text);
    }
    assert_contains(&refusal(folder.path(), &[]), "several recordings");
}

#[test]
fn each_format_is_named_once_in_the_list_of_what_opens() {
    assert_eq!(
        super::supported(),
        "Depthloom opens RealSense .bag and .db3, ROS 1 and ROS 2 bags, Azure Kinect .mkv, OpenNI .oni, .klg, \
         ScanNet .sens, phones' exports as folders, .zip or .r3d, and folders of images"
    );
}

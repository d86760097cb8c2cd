//! One tiny recording, in the formats of phones' apps and research tools. The library's own tests use this file too.
//!
//! Frame `i` has the depth `1000 + i + x` millimetres, and the confidence `x mod 3`.

use std::io::{Cursor, Write};
use std::path::Path;
use std::process::Command;

use nalgebra::{Isometry3, Matrix3, Matrix4, Rotation3, UnitQuaternion, Vector3};
use serde_json::{Value, json};

/// Each file has its path and its bytes.
pub type Files = Vec<(String, Vec<u8>)>;

pub const FRAMES: usize = 3;
pub const SIZE: [usize; 2] = [16, 12];
pub const COLOUR: [u8; 3] = [200, 100, 40];

pub fn stamp_s(frame: usize) -> f64 {
    100.0 + frame as f64 / 16.0
}

/// This is for an image of 1920x1440, whose middle is the principal point.
pub fn focal_length(frame: usize) -> f64 {
    1440.0 + 12.0 * frame as f64
}

/// The pose as ARKit gives it: the camera has y up and z backward, and the world has y up.
pub fn arkit_pose(frame: usize) -> Isometry3<f64> {
    let step = frame as f64 / 100.0;
    Isometry3::new(Vector3::new(step, 1.5, -0.25), Vector3::new(-0.3, 0.5 + step, 0.1))
}

/// The same pose in a world with z up.
fn z_up_pose(frame: usize) -> Isometry3<f64> {
    turn([0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]) * arkit_pose(frame)
}

fn turn(rows: [f64; 9]) -> UnitQuaternion<f64> {
    Rotation3::from_matrix_unchecked(Matrix3::from_row_slice(&rows)).into()
}

fn with_y_down(pose: Isometry3<f64>) -> Isometry3<f64> {
    pose * turn([1.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, -1.0])
}

fn by_rows(pose: Isometry3<f64>) -> Vec<f64> {
    pose.to_homogeneous().transpose().as_slice().to_vec()
}

/// The order is x, y, z, qx, qy, qz, qw.
fn seven_numbers(pose: Isometry3<f64>, separator: &str) -> String {
    let numbers = pose.translation.vector.iter().chain(&pose.rotation.coords);
    numbers.map(f64::to_string).collect::<Vec<_>>().join(separator)
}

pub fn millimetres(frame: usize) -> Vec<u16> {
    (0..SIZE[0] * SIZE[1]).map(|at| (1000 + frame + at % SIZE[0]) as u16).collect()
}

fn depth_bytes(frame: usize, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    millimetres(frame).into_iter().flat_map(order).collect()
}

fn confidence(levels: [u8; 3]) -> Vec<u8> {
    (0..SIZE[0] * SIZE[1]).map(|at| levels[at % SIZE[0] % 3]).collect()
}

fn grey_png(depth: png::BitDepth, data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, SIZE[0] as u32, SIZE[1] as u32);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    bytes
}

fn depth_png(frame: usize) -> Vec<u8> {
    grey_png(png::BitDepth::Sixteen, &depth_bytes(frame, u16::to_be_bytes))
}

fn confidence_png(levels: [u8; 3]) -> Vec<u8> {
    grey_png(png::BitDepth::Eight, &confidence(levels))
}

pub fn jpeg([width, height]: [usize; 2], colour: [u8; 3]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let levels = colour.repeat(width * height);
    let encoder = jpeg_encoder::Encoder::new(&mut bytes, 95);
    encoder.encode(&levels, width as u16, height as u16, jpeg_encoder::ColorType::Rgb).unwrap();
    bytes
}

fn picture() -> Vec<u8> {
    jpeg([32, 24], COLOUR)
}

fn text(content: impl ToString) -> Vec<u8> {
    content.to_string().into_bytes()
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn lzfse(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    lzfse_rust::encode_bytes(bytes, &mut packed).unwrap();
    packed
}

pub fn write(root: &Path, files: &Files) {
    for (name, bytes) in files {
        let path = root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
}

pub fn zipped(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name.as_str(), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The second frame has no colour.
pub fn scanner_app() -> Files {
    let mut files = vec![("thumb_00000.jpg".into(), jpeg([8, 6], [0; 3]))];
    for frame in 0..FRAMES {
        let focal = focal_length(frame);
        let description = json!({
            "time": stamp_s(frame),
            "intrinsics": [focal, 0, 959.5, 0, focal, 719.5, 0, 0, 1],
            "cameraPoseARFrame": by_rows(arkit_pose(frame)),
        });
        files.push((format!("frame_{frame:05}.json"), text(description)));
        files.push((format!("depth_{frame:05}.png"), depth_png(frame)));
        files.push((format!("conf_{frame:05}.png"), confidence_png([0, 1, 2])));
        if frame != 1 {
            files.push((format!("frame_{frame:05}.jpg"), picture()));
        }
    }
    files
}

/// It has no video. The phone turns at (0.1, 0.2, 0.3) about its own axes, and gravity is along its -x.
pub fn stray() -> Files {
    let mut odometry = "timestamp, frame, x, y, z, qx, qy, qz, qw\n".to_owned();
    let mut imu = "timestamp, a_x, a_y, a_z, alpha_x, alpha_y, alpha_z\n".to_owned();
    let mut files =
        vec![("camera_matrix.csv".into(), text("1440.0, 0.0, 959.5\n0.0, 1440.0, 719.5\n0.0, 0.0, 1.0"))];
    for frame in 0..FRAMES {
        let pose = seven_numbers(with_y_down(arkit_pose(frame)), ", ");
        odometry += &format!("{:.4}, {frame:06}, {pose}\n", stamp_s(frame));
        imu += &format!("{:.4}, -9.81, 0.0, 0.0, 0.1, 0.2, 0.3\n", stamp_s(frame));
        files.push((format!("depth/{frame:06}.png"), depth_png(frame)));
        files.push((format!("confidence/{frame:06}.png"), confidence_png([0, 1, 2])));
    }
    files.extend([("odometry.csv".into(), text(odometry)), ("imu.csv".into(), text(imu))]);
    files
}

pub fn record3d_metadata() -> Value {
    let pose = |frame| {
        let Isometry3 { rotation, translation } = arkit_pose(frame);
        [rotation.i, rotation.j, rotation.k, rotation.w, translation.x, translation.y, translation.z]
    };
    let camera = |frame| [focal_length(frame), focal_length(frame), 959.5, 719.5];
    json!({
        "w": 1920, "h": 1440, "dw": SIZE[0], "dh": SIZE[1], "fps": 16, "cameraType": 1,
        "K": [1440, 0, 0, 0, 1440, 0, 959.5, 719.5, 1],
        "perFrameIntrinsicCoeffs": Vec::from_iter((0..FRAMES).map(camera)),
        "frameTimestamps": Vec::from_iter((0..FRAMES).map(stamp_s)),
        "poses": Vec::from_iter((0..FRAMES).map(pose)),
    })
}

fn metres(frame: usize) -> Vec<f32> {
    millimetres(frame).into_iter().map(|depth| f32::from(depth) / 1000.0).collect()
}

pub fn record3d() -> Files {
    use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage};
    let mut files = vec![("metadata.json".into(), text(record3d_metadata()))];
    for frame in 0..FRAMES {
        let channels = AnyChannels::sort(vec![AnyChannel::new("R", FlatSamples::F32(metres(frame)))].into());
        let mut depth = Cursor::new(Vec::new());
        Image::from_channels((SIZE[0], SIZE[1]), channels).write().to_buffered(&mut depth).unwrap();
        files.push((format!("depth/{frame}.exr"), depth.into_inner()));
        files.push((format!("rgb/{frame}.jpg"), picture()));
    }
    files
}

pub fn r3d() -> Files {
    let mut files = vec![("metadata".into(), text(record3d_metadata())), ("icon".into(), picture())];
    for frame in 0..FRAMES {
        let depth: Vec<u8> = metres(frame).into_iter().flat_map(f32::to_le_bytes).collect();
        files.push((format!("rgbd/{frame}.depth"), lzfse(&depth)));
        files.push((format!("rgbd/{frame}.conf"), lzfse(&confidence([0, 1, 2]))));
        files.push((format!("rgbd/{frame}.jpg"), picture()));
    }
    files
}

/// Only the corrected poses are right.
pub fn polycam() -> Files {
    let mut files = Vec::new();
    for frame in 0..FRAMES {
        let name = stamp_s(frame) * 1e6;
        for (folder, pose) in [("cameras", Isometry3::identity()), ("corrected_cameras", arkit_pose(frame))] {
            let focal = focal_length(frame);
            let mut camera =
                json!({"fx": focal, "fy": focal, "cx": 959.5, "cy": 719.5, "width": 1920, "height": 1440});
            for (at, &value) in by_rows(pose)[..12].iter().enumerate() {
                camera[format!("t_{}{}", at / 4, at % 4)] = value.into();
            }
            files.push((format!("keyframes/{folder}/{name}.json"), text(camera)));
        }
        files.push((format!("keyframes/depth/{name}.png"), depth_png(frame)));
        files.push((format!("keyframes/confidence/{name}.png"), confidence_png([0, 127, 255])));
        files.push((format!("keyframes/images/{name}.jpg"), picture()));
    }
    files
}

/// The images are named by time, and the poses are the robot's, whose x is forward and whose z is up.
pub fn rtabmap() -> Files {
    let robot_from_camera = turn([0.0, 0.0, 1.0, -1.0, 0.0, 0.0, 0.0, -1.0, 0.0]);
    let mut poses = "#timestamp x y z qx qy qz qw id\n".to_owned();
    let mut files = Vec::new();
    for frame in 0..FRAMES {
        let name = format!("{:.6}", stamp_s(frame));
        let focal = focal_length(frame);
        let calibration = format!(
            "%YAML:1.0\n---\nimage_width: 1920\nimage_height: 1440\ncamera_matrix:\n   rows: 3\n   cols: 3\n   \
             data: [ {focal}, 0., 959.5, 0., {focal}, 719.5, 0., 0., 1. ]\nlocal_transform:\n   rows: 3\n   \
             cols: 4\n   data: [ 0., 0., 1., 0., -1., 0., 0., 0., 0., -1., 0., 0. ]\n"
        );
        let pose = with_y_down(z_up_pose(frame)) * robot_from_camera.inverse();
        poses += &format!("{name} {} {}\n", seven_numbers(pose, " "), frame + 1);
        files.push((format!("map_calib/{name}.yaml"), text(calibration)));
        files.push((format!("map_depth/{name}.png"), depth_png(frame)));
        files.push((format!("map_confidence/{name}.png"), confidence_png([0, 50, 100])));
        files.push((format!("map_rgb/{name}.jpg"), picture()));
    }
    files.push(("map_poses.txt".into(), text(poses)));
    files
}

/// The frames are listed backwards.
pub fn nerfstudio() -> Files {
    let mut files = Vec::new();
    let mut frames = Vec::new();
    for frame in (0..FRAMES).rev() {
        let number = 9 + frame;
        frames.push(json!({
            "file_path": format!("./images/{number}.jpg"),
            "depth_file_path": format!("./depth/{number}.png"),
            "fl_x": focal_length(frame), "fl_y": focal_length(frame),
            "transform_matrix": Vec::from_iter(by_rows(z_up_pose(frame)).chunks(4)),
        }));
        files.push((format!("depth/{number}.png"), depth_png(frame)));
        files.push((format!("images/{number}.jpg"), picture()));
    }
    let list = json!({
        "camera_model": "OPENCV", "orientation_override": "none", "cx": 959.5, "cy": 719.5, "w": 1920, "h": 1440,
        "frames": frames,
    });
    files.push(("transforms.json".into(), text(list)));
    files
}

/// The colour camera is 25 mm to the right. The calibration's last line is to be added.
pub const INFINITAM_CAMERAS: &str =
    "16 12\n13 13\n7.5 5.5\n\n16 12\n12 12\n7.5 5.5\n\n1 0 0 0.025\n0 1 0 0\n0 0 1 0\n\n";

/// The images' values are disparities here.
pub fn infinitam() -> Files {
    let mut files = vec![("calib.txt".into(), text(format!("{INFINITAM_CAMERAS}1010 0.1\n")))];
    for frame in 0..FRAMES {
        let depth = [text("P5\n16 12\n65535\n"), depth_bytes(frame, u16::to_be_bytes)];
        let colour = [text("P6\n16 12\n255\n"), COLOUR.repeat(16 * 12)];
        files.push((format!("Frames/{frame:04}.pgm"), depth.concat()));
        files.push((format!("Frames/{frame:04}.ppm"), colour.concat()));
    }
    files
}

/// The depth camera is 25 mm to the right of the colour camera.
pub fn sens() -> Files {
    let floats = |matrix: Matrix4<f64>| -> Vec<u8> {
        matrix.transpose().iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()
    };
    let camera = |focal, cx, cy| {
        floats(Matrix4::from_row_slice(&[
            focal, 0.0, cx, 0.0, 0.0, focal, cy, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0,
        ]))
    };
    let mut file = [&4u32.to_le_bytes()[..], &4u64.to_le_bytes(), b"Test"].concat();
    file.extend(camera(24.0, 15.5, 11.5));
    file.extend(floats(Matrix4::identity()));
    file.extend(camera(12.0, 7.5, 5.5));
    file.extend(floats(Isometry3::translation(0.025, 0.0, 0.0).to_homogeneous()));
    // Colour is JPEG and depth is zlib. Their sizes follow.
    file.extend([2, 1, 32, 24, 16, 12].map(u32::to_le_bytes).concat());
    file.extend(1000f32.to_le_bytes());
    file.extend((FRAMES as u64).to_le_bytes());
    for frame in 0..FRAMES {
        let images = [picture(), zlib(&depth_bytes(frame, u16::to_le_bytes))];
        let stamp = (stamp_s(frame) * 1e6) as u64;
        file.extend(floats(arkit_pose(frame).to_homogeneous()));
        file.extend(
            [stamp, stamp, images[0].len() as u64, images[1].len() as u64].map(u64::to_le_bytes).concat(),
        );
        file.extend(images.concat());
    }
    file.extend(0u64.to_le_bytes());
    vec![("scene.sens".into(), file)]
}

/// The second frame is not compressed.
pub fn klg() -> Files {
    let [red, green, blue] = COLOUR;
    let mut file = (FRAMES as u32).to_le_bytes().to_vec();
    for frame in 0..FRAMES {
        let depth = depth_bytes(frame, u16::to_le_bytes);
        let images = match frame {
            1 => [depth, COLOUR.repeat(16 * 12)],
            _ => [zlib(&depth), jpeg(SIZE, [blue, green, red])],
        };
        file.extend(((stamp_s(frame) * 1e6) as i64).to_le_bytes());
        file.extend(images.iter().flat_map(|image| (image.len() as u32).to_le_bytes()));
        file.extend(images.concat());
    }
    vec![("log.klg".into(), file)]
}

/// The grey level of a frame of [`video`].
pub fn video_level(frame: usize) -> u8 {
    (20 + frame * 16 % 208) as u8
}

/// Encodes a video of 64x48, with frames that are stored out of order and a keyframe every ten. As in Stray
/// Scanner's, the first is stamped before the start. If ffmpeg is not there, this says that the test is skipped.
pub fn video(frames: usize) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let levels: Vec<u8> = (0..frames).flat_map(|frame| [video_level(frame); 3 * 64 * 48]).collect();
    std::fs::write(folder.path().join("frames"), levels).unwrap();
    let arguments = "-v error -nostdin -f rawvideo -pix_fmt rgb24 -s 64x48 -r 60 -i frames -c:v mpeg4 -q:v 2 -g 10 \
                     -bf 2 -sc_threshold 1000000000 -output_ts_offset -0.016667 out.mp4";
    let Ok(status) = Command::new("ffmpeg").args(arguments.split_whitespace()).current_dir(&folder).status()
    else {
        writeln!(std::io::stderr(), "SKIPPED: ffmpeg is not installed").unwrap();
        return None;
    };
    assert!(status.success());
    Some(std::fs::read(folder.path().join("out.mp4")).unwrap())
}

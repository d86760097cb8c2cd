use super::*;
use crate::Config;
use crate::testing::{room, scanned};

const CAMERA: Pinhole = Pinhole { width: 4, height: 2, fx: 3.0, fy: 3.0, cx: 1.5, cy: 0.5 };

fn supplied(frame: &Frame) -> Frame {
    let Intrinsics { width, height, fx, fy, cx, cy } = frame.calibration.depth;
    let camera = Pinhole { width, height, fx, fy, cx, cy };
    let rgb = frame.colour.as_ref().unwrap().image.pixels.as_flattened();
    let depth = Frame::from_units(frame.stamp_s, camera, frame.depth.units().to_vec(), 0.001).unwrap();
    depth.with_colour(width, height, rgb).unwrap()
}

#[test]
fn supplied_images_scan_as_a_source_of_them_does_and_the_pose_follows() {
    let frames: Vec<Frame> =
        room([160, 120], 6).all_frames().into_iter().map(|frame| Frame { down: None, ..frame }).collect();
    let mut from_source = scanned(&frames, &Config::default());
    let mut scanner = scanned([], &Config::default());
    assert_eq!(scanner.pose(), None);
    for frame in &frames {
        scanner.process(&supplied(frame)).unwrap();
        assert_eq!(scanner.pose(), scanner.trajectory().last().copied());
    }
    assert_eq!(scanner.trajectory(), from_source.trajectory());
    assert!(scanner.mesh().unwrap() == from_source.mesh().unwrap(), "the meshes differ");

    scanner.process(&Frame::from_metres(1.0, CAMERA, vec![f32::NAN; 8]).unwrap()).unwrap();
    assert_eq!(scanner.pose(), None);
}

#[test]
fn a_colour_camera_of_its_own_is_where_it_was_said_to_be() {
    let quarter_turn_about_z = [0.0, 0.0, 0.5f64.sqrt(), 0.5f64.sqrt()];
    let frame = Frame::from_metres(0.0, CAMERA, vec![1.5; 8]).unwrap();
    let frame = frame.with_colour_from(CAMERA, quarter_turn_about_z, [0.05, 0.0, 0.0], &[0; 24]).unwrap();
    let moved = frame.calibration.colour.unwrap().colour_from_depth * nalgebra::Point3::new(1.0, 0.0, 0.0);
    assert!((moved - nalgebra::Point3::new(0.05, 1.0, 0.0)).norm() < 1e-12, "{moved}");
    assert_eq!(frame.depth_m(7), Some(1.5));
}

#[test]
fn what_cannot_be_a_frame_is_refused_by_its_cause() {
    let depth = || Frame::from_units(0.0, CAMERA, vec![1; 8], 0.001).unwrap();
    let cases = [
        (Frame::from_units(0.0, CAMERA, vec![1; 9], 0.001), "9 values, but an image of 4x2 needs 8"),
        (Frame::from_units(0.0, CAMERA, vec![1; 8], 1000.0), "For millimetres, give 0.001"),
        (Frame::from_metres(f64::NAN, CAMERA, vec![1.0; 8]), "number of seconds"),
        (
            Frame::from_metres(0.0, Pinhole { cx: 320.0, ..CAMERA }, vec![1.0; 8]),
            "do not fit an image of 4x2",
        ),
        (Frame::from_metres(0.0, Pinhole { width: usize::MAX, ..CAMERA }, Vec::new()), "outside the limits"),
        (depth().with_colour(4, 2, &[0; 32]), "32 values, but an image of 4x2 needs 24"),
        (depth().with_colour(0, 2, &[]), "outside the limits"),
        (depth().with_colour_from(CAMERA, [0.0; 4], [0.0; 3], &[0; 24]), "unit quaternion"),
        (depth().with_colour_from(CAMERA, [0.0, 0.0, 0.0, 1.0], [15.0, 0.0, 0.0], &[0; 24]), "in metres"),
    ];
    for (frame, cause) in cases {
        let message = frame.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

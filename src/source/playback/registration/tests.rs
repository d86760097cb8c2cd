use super::*;
use crate::source::demo::Demo;
use crate::testing::room;

fn frames(demo: &Demo) -> Vec<Frame> {
    (0..12).map(|index| demo.frame_from(&demo.true_pose(37 * index))).collect()
}

fn project(camera: &ColourCamera, point: &Point3<f64>) -> [f64; 2] {
    camera.intrinsics.project(&camera.colour_from_depth.transform_point(point).coords)
}

#[test]
fn an_offset_colour_camera_is_found_and_a_registered_one_is_left_alone() {
    let mut demo = room([320, 240], 1);
    let assumed = demo.calibration.colour.unwrap();
    assert_eq!(estimate(&frames(&demo), &assumed), None);

    let old = assumed.intrinsics;
    let intrinsics =
        Intrinsics { fx: old.fx * 0.88, fy: old.fy * 0.88, cx: old.cx + 6.0, cy: old.cy - 4.0, ..old };
    let truth =
        ColourCamera { intrinsics, colour_from_depth: Translation3::new(0.025, 0.0, 0.0).into(), ..assumed };
    demo.calibration.colour = Some(truth);
    let found = estimate(&frames(&demo), &assumed).unwrap();
    for (x, y, depth_m) in [(20.0, 20.0, 2.0), (160.0, 120.0, 1.5), (300.0, 220.0, 2.5)] {
        let point = (old.ray(x, y) * depth_m).into();
        let [found_u, found_v] = project(&found, &point);
        let [true_u, true_v] = project(&truth, &point);
        let error_px = (found_u - true_u).hypot(found_v - true_v);
        assert!(error_px < 1.0, "{error_px} pixels off at {x},{y} with {found:?}");
    }
}

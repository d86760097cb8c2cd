use super::*;
use crate::testing::room;

#[test]
fn an_offset_colour_camera_is_found_and_a_registered_one_is_left_alone() {
    let mut demo = room([320, 240], 1);
    let assumed = demo.calibration.colour.unwrap();
    let frames = |demo: &crate::source::demo::Demo| {
        (0..12).map(|i| demo.frame_from(&demo.true_pose(37 * i))).collect::<Vec<_>>()
    };
    assert_eq!(estimate(&frames(&demo), &assumed), None);

    let old = assumed.intrinsics;
    let intrinsics =
        Intrinsics { fx: old.fx * 0.88, fy: old.fy * 0.88, cx: old.cx + 6.0, cy: old.cy - 4.0, ..old };
    let truth =
        ColourCamera { intrinsics, colour_from_depth: Translation3::new(0.025, 0.0, 0.0).into(), ..assumed };
    demo.calibration.colour = Some(truth);
    let found = estimate(&frames(&demo), &assumed).unwrap();
    for (x, y, z) in [(20.0, 20.0, 2.0), (160.0, 120.0, 1.5), (300.0, 220.0, 2.5)] {
        let point = (old.ray(x, y) * z).into();
        let [a, b] = [found, truth].map(|camera| {
            camera.intrinsics.project(&camera.colour_from_depth.transform_point(&point).coords)
        });
        assert!((a[0] - b[0]).hypot(a[1] - b[1]) < 1.0, "{found:?}");
    }
}

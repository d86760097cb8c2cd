use super::*;
use crate::geometry::{Calibration, Depth, Image, Intrinsics};
use crate::source::tests::{assert_contains, assert_near};

const SIZE: [usize; 2] = [160, 120];

fn kinect(depth_m: f64) -> f64 {
    let measured_m = 1.0 / ((1.0 / depth_m / KINECT_STEP_PER_M).round() * KINECT_STEP_PER_M);
    (measured_m * 1e3).round() / 1e3
}

fn exact(depth_m: f64) -> f64 {
    depth_m
}

/// Makes a slope from `near_m` to `far_m` as `sensor` measures it, in `true_scale` units a metre.
fn slope([near_m, far_m]: [f64; 2], sensor: fn(f64) -> f64, true_scale: f64) -> Image<f32> {
    let count = SIZE[0] * SIZE[1];
    let at = |index: usize| sensor(near_m + (far_m - near_m) * index as f64 / count as f64);
    Image { size: SIZE, pixels: (0..count).map(|index| (at(index) * true_scale) as f32).collect() }
}

fn weighed(images: &[Image<f32>], assumed_scale: f64) -> Weighed {
    let camera = Intrinsics::new(SIZE, [130.0, 130.0, 79.5, 59.5]);
    let calibration = Calibration::registered(camera, 1.0 / assumed_scale, None);
    let frame = |image: &Image<f32>| Frame::of_depth(0.0, calibration.into(), Depth::Floats(image.clone()));
    let sample: Vec<Frame> = images.iter().map(frame).collect();
    weigh(Known::assumed(1.0 / assumed_scale, "a habit"), &sample, true)
}

#[test]
fn a_kinects_steps_tell_its_unit_whatever_was_assumed() {
    for true_scale in [1000.0, 4000.0, 5000.0, 10_000.0] {
        for assumed_scale in [1.0, 1000.0, 5000.0] {
            for range_m in [[0.5, 1.4], [1.5, 5.5]] {
                let found = weighed(&[slope(range_m, kinect, true_scale)], assumed_scale);
                let case = format!("{true_scale} taken for {assumed_scale} at {range_m:?} m");
                assert_eq!((1.0 / found.unit_m.value).round(), true_scale, "{case}");
                assert_eq!(found.warning, None, "{case}");
            }
        }
    }
}

#[test]
fn a_fine_stereo_camera_in_millimetres_is_not_taken_for_a_kinect_in_a_finer_unit() {
    let stereo = |depth_m: f64| 5.0 / ((5.0 / depth_m / KINECT_STEP_PER_M).round() * KINECT_STEP_PER_M);
    let found = weighed(&[slope([1.0, 5.0], stereo, 1000.0)], 1000.0);
    assert_eq!(found.unit_m.value, 0.001);
}

#[test]
fn a_doubtful_size_names_the_likely_scale() {
    let cases = [
        ([0.35, 0.9], 4000.0, 1000.0),
        ([0.6, 1.2], 5000.0, 1000.0),
        ([0.4, 1.6], 10_000.0, 1000.0),
        ([0.6, 1.6], 1000.0, 5000.0),
        ([1.0, 4.0], 1000.0, 5000.0),
        ([0.6, 1.6], 100.0, 1000.0),
    ];
    for (range_m, true_scale, assumed_scale) in cases {
        let warning = weighed(&[slope(range_m, exact, true_scale)], assumed_scale).warning;
        assert_contains(&warning.unwrap_or_default(), &format!("try --depth-scale {true_scale},"));
    }
}

#[test]
fn floats_that_cannot_be_metres_are_scanned_at_the_likely_scale() {
    let found = weighed(&[slope([0.6, 1.6], exact, 1000.0)], 1.0);
    assert_near(found.unit_m.value, 0.001, 1e-12);
    assert_contains(&found.warning.unwrap(), "--depth-scale 1000");
}

#[test]
fn ordinary_scenes_are_not_questioned() {
    let whole_millimetres = |depth_m: f64| (depth_m * 1e3).round() / 1e3;
    let cases = [
        (vec![slope([0.6, 3.0], exact, 1000.0)], 1000.0),
        (vec![slope([1.4, 5.9], exact, 1000.0)], 1000.0),
        (vec![slope([2.0, 14.0], exact, 1.0)], 1.0),
        (vec![slope([0.1, 0.3], exact, 1.0)], 1.0),
        (vec![slope([4.0, 7.0], exact, 5000.0)], 5000.0),
        (vec![slope([0.4, 0.7], whole_millimetres, 5000.0)], 5000.0),
        // Something is before the lens for most of the time.
        (
            [[0.2, 0.25], [0.2, 0.25], [1.0, 2.0]].map(|range_m| slope(range_m, exact, 5000.0)).to_vec(),
            5000.0,
        ),
    ];
    for (number, (images, scale)) in cases.into_iter().enumerate() {
        assert_eq!(weighed(&images, scale).warning, None, "case {number}");
    }
}

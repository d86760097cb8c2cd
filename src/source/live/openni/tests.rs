use nalgebra::Vector3;

use super::*;
use crate::testing::{config, fixture};
use crate::{Frame, Source};

fn driver() -> Option<OpenNi> {
    match OpenNi::new(None) {
        Ok(driver) => Some(driver),
        Err(problem) => {
            assert!(std::env::var_os("CI").is_none(), "{problem}");
            eprintln!("SKIPPED: {problem}");
            None
        }
    }
}

#[test]
fn threads_that_come_and_go_can_list_the_cameras() {
    let Some(driver) = driver() else { return };
    let count = driver.attached().len();
    for megabytes in 48..56 {
        let driver = driver.clone();
        // A stack this large goes back to the system with its thread, so a probe of that thread would crash.
        let thread =
            std::thread::Builder::new().stack_size(megabytes << 20).spawn(move || driver.attached().len());
        assert_eq!(thread.unwrap().join().unwrap(), count);
    }
}

/// OpenNI plays a recording as if it were a camera, and must agree with our own reader of the same file.
#[test]
fn opennis_playback_gives_the_frames_that_the_reader_does() {
    if driver().is_none() {
        return;
    }
    let path = fixture("openni.oni");
    let frames_of =
        |source: &Source| source.frames().unwrap().map(Result::unwrap).take(13).collect::<Vec<Frame>>();
    let expected = frames_of(&Source::open(&path, &config(&[])).unwrap());
    let played = frames_of(&Source::open(format!("camera:{}", path.display()), &config(&[])).unwrap());
    assert!((1..=12).contains(&played.len()), "{} frames", played.len());
    for frame in &played {
        let same = expected.iter().find(|other| other.stamp_s == frame.stamp_s).unwrap();
        assert_eq!(frame.depth, same.depth);
        assert_eq!(frame.calibration.depth_unit_m, 1e-3);
        assert!((frame.calibration.depth.fx - 60.0).abs() < 1e-3, "{:?}", frame.calibration);
        assert!(
            (frame.calibration.colour.unwrap().intrinsics.fx - 70.0).abs() < 1e-3,
            "{:?}",
            frame.calibration
        );
    }
    let colour = played.iter().find_map(|frame| frame.colour.as_ref()).expect("no frame has colour");
    let [red, ..] = colour.image.pixels[20 * 80 + 60];
    assert!(red.abs_diff(60) <= 4, "red is {red}");
}

#[test]
fn the_colour_camera_is_found_from_whole_pixels_of_its_mapping() {
    let depth = Intrinsics::new([640, 480], [570.0, 570.0, 319.5, 239.5]);
    for seed in 0..50 {
        let mut random = fastrand::Rng::with_seed(seed);
        let numbers = [525.0, 525.0, 320.0, 240.0].map(|usual| usual + 30.0 * (random.f64() - 0.5));
        let colour = Intrinsics::new([640, 480], numbers);
        let shift = Vector3::new(0.1 * (random.f64() - 0.5), 0.004 * random.f64(), 0.0);
        let seen_at = |[x, y]: [usize; 2], distance_m: f64| {
            let pixel = colour.project(&(depth.ray(x as f64, y as f64) * distance_m + shift)).map(f64::round);
            Some(pixel).filter(|[x, _]| (0.0..640.0).contains(x))
        };
        let found = colour_camera::fit(&depth, [640, 480], seen_at).unwrap();
        let Intrinsics { fx, fy, cx, cy, .. } = found.intrinsics;
        for (found, expected) in [fx, fy, cx, cy].into_iter().zip(numbers) {
            assert!((found - expected).abs() < 1.0, "seed {seed}: {found} for {expected}");
        }
        let error_m = (found.colour_from_depth.translation.vector - shift).norm();
        assert!(error_m < 1e-3, "seed {seed}: {error_m} m");
    }
    assert_eq!(colour_camera::fit(&depth, [640, 480], |_, _| None), None);
}

use super::{Buffer, Uploader};
use crate::finish::Finishing;
use crate::geometry::{Image, Mask, Pose};
use crate::map::features::{Matcher, Options, Surf};
use crate::model::evidence::Overlay;
use crate::testing::*;
use crate::{Grade, Scanner};

/// The scan is small enough for `oclgrind --data-races`, which also needs all launches to come from one thread.
#[test]
fn a_tiny_scan_runs_every_kernel_in_every_shape() {
    let config = config(&[
        "volume.voxel_m=0.1",
        "sensor.max_depth_m=3",
        "volume.device_budget_mb=2",
        "features.enabled=false",
    ]);
    let frames = room([67, 49], 2).all_frames();
    let frame = &frames[1];
    for gpu in gpus().into_iter().skip(1) {
        let mut scanner = Scanner::on(gpu.clone(), &config).unwrap();
        for frame in &frames {
            assert_eq!(scanner.process(frame).unwrap(), Grade::Good);
        }

        let image = &frame.colour.as_ref().unwrap().image;
        let options = Options::from(&config.settings.features);
        let features = Surf::new(&gpu).unwrap().find(image, Some(&image.map(|_| true)), &options).unwrap();
        let matches = Matcher::new(&gpu).unwrap().matches(&features, &features).unwrap();
        assert!(matches.len() > 1, "{matches:?}");

        let pool = &mut scanner.model_mut().voxel_blocks().pool;
        pool.remove(vec![0, pool.used as i32 / 2]).unwrap();
        scanner.page_out().unwrap();
        let aside = scanner.trajectory()[1].world_from_camera * Pose::translation(0.1, 0.0, 0.0);
        let view = scanner.render(&frame.calibration.depth, &aside, Overlay::Occupancy).unwrap();
        let hits = view.pixels.iter().filter(|pixel| pixel.depth_m > 0.0).count();
        assert!(hits > 1000, "{hits} pixels");

        let finishing = Finishing { outlier_sigmas: Some(3.0), smooth: Some(8), ..Finishing::default() };
        let raw = scanner.mesh().unwrap();
        let triangles = scanner.shape(raw, None, &finishing).unwrap().surface.triangles.len();
        assert!(triangles > 500, "{triangles} triangles");

        let everything = Mask::new(&Image { size: [17, 13], pixels: vec![true; 17 * 13] }, 4);
        prepared(&gpu, frame).hide(&everything).unwrap();
        gpu.finish().unwrap();
    }
}

#[test]
fn an_upload_gives_the_frames_own_bytes_whatever_has_been_pinned() {
    let mut gpu = gpu();
    gpu.device.is_discrete = true;
    let blank = room([40, 30], 1).all_frames().remove(0);
    let target = Buffer::<u8>::zeroed(&gpu, blank.depth.bytes().len()).unwrap();
    let mut uploader = Uploader::default();
    let mut random = fastrand::Rng::with_seed(5);
    let mut frames = Vec::new();
    for level in 1..200 {
        // A frame that is dropped leaves its address to the next.
        frames.retain(|_| random.u8(..12) > 0);
        frames.push(with_depth(&blank, |_, _, _| level));
        if random.bool() {
            gpu.pin(&frames[frames.len() - 1]).unwrap();
        }
        for frame in &frames {
            uploader.write(&target, frame.depth.bytes()).unwrap();
            assert!(target.read(target.len()).unwrap() == frame.depth.bytes(), "round {level}");
        }
    }
}

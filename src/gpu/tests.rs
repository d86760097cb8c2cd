use crate::finish::Finishing;
use crate::geometry::{Image, Mask, Pose};
use crate::map::features::{Matcher, Options, Surf};
use crate::model::evidence::Overlay;
use crate::testing::*;
use crate::{Grade, Scanner};

/// It is small enough for `oclgrind --data-races`, which also needs all launches to come from one thread.
#[test]
fn a_tiny_scan_runs_every_kernel_in_every_shape() {
    let config = config(&[
        "volume.voxel_m=0.1",
        "sensor.max_depth_m=3",
        "volume.device_budget_mb=2",
        "features.enabled=false",
    ]);
    let (frames, mut counts) = (room([67, 49], 2).all_frames(), Vec::new());
    for gpu in gpus().into_iter().skip(1) {
        let mut scanner = Scanner::on(gpu.clone(), &config).unwrap();
        assert!(frames.iter().all(|frame| scanner.process(frame).unwrap() == Grade::Good));
        let (frame, pose) = (&frames[1], scanner.trajectory()[1].world_from_camera);
        let (image, options) =
            (&frame.colour.as_ref().unwrap().image, Options::from(&config.settings.features));
        let features = Surf::new(&gpu).unwrap().find(image, Some(&image.map(|_| true)), &options).unwrap();
        assert!(Matcher::new(&gpu).unwrap().matches(&features, &features).unwrap().len() > 1);
        let used = scanner.volume.blocks.pool.used as i32;
        scanner.volume.blocks.pool.remove(vec![0, used / 2]).unwrap();
        scanner.volume.blocks.page_out_all().unwrap();
        let view = scanner
            .view(&frame.calibration.depth, &(pose * Pose::translation(0.1, 0.0, 0.0)), Overlay::Occupancy)
            .unwrap();
        assert!(view.pixels.iter().filter(|pixel| pixel.depth_m > 0.0).count() > 1000);
        let finishing = Finishing { outlier_sigmas: Some(3.0), smooth: Some(8), ..Finishing::default() };
        counts.push(scanner.finished(&finishing, false).unwrap().surface.triangles.len());
        prepared(&gpu, frame)
            .hide(&Mask::new(&Image { size: [17, 13], pixels: vec![true; 17 * 13] }, 4))
            .unwrap();
        gpu.finish().unwrap();
    }
    assert!(counts.iter().all(|&count| count > 500), "{counts:?}");
}

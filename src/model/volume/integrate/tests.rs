use super::super::Volume;
use super::*;
use crate::model::blocks::packing::Words;
use crate::source::demo::looking;
use crate::store::Store;
use crate::testing::{gpus, prepared, room, settings};

/// Fuses a frame, and returns how many of the blocks in view were left out.
fn fuse(volume: &mut Volume, frame: &Prepared, pose: &Pose, leaves_out_hidden: bool) -> usize {
    let Volume { integrator, blocks, sensor, .. } = volume;
    let pool = &mut blocks.pool;
    let measurement =
        Measurement { frame, world_from_camera: pose, sensor: *sensor, number: 0, is_repetitive: false };
    while let Allocation::NeedsRoom(_) = integrator.allocate(pool, &measurement).unwrap() {
        assert!(pool.grow().unwrap());
    }
    if !leaves_out_hidden {
        integrator.farthest.fill(f32::MAX.to_bits()).unwrap();
    }
    integrator.integrate(pool, &measurement, 1, 8.0).unwrap();
    let listed = pool.list.read(pool.read_visible_count().unwrap()).unwrap();
    listed.iter().filter(|&&entry| entry % 4 == 0).count()
}

#[test]
fn leaving_out_hidden_blocks_changes_no_voxel() {
    let demo = room([157, 115], 1);
    for (seed, gpu) in (0..).zip(gpus()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut volumes = [(); 2].map(|()| Volume::new(&gpu, &settings(), &Store::new(1)).unwrap());
        let mut left_out = 0;
        for _ in 0..6 {
            let mut within = |reach: f64| reach * (2.0 * random.f64() - 1.0);
            let pose = looking(
                [within(1.0), 1.0 + within(0.6), within(0.5) - 0.5],
                [within(40.0), 20.0, within(30.0)],
            );
            let frame = prepared(&gpu, &demo.frame_from(&pose)).prepared;
            left_out += fuse(&mut volumes[0], &frame, &pose, true);
            assert_eq!(fuse(&mut volumes[1], &frame, &pose, false), 0);
        }
        assert!(left_out > 100, "seed {seed}: {left_out} blocks");
        let [first, second] = volumes.map(|mut volume| {
            let mut blocks = Vec::new();
            let keep = |place: &Place, words: &Words| {
                blocks.push((*place, *words));
                Ok(())
            };
            volume.blocks.each(keep).unwrap();
            blocks
        });
        assert!(first == second, "seed {seed}");
    }
}

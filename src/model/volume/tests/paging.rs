//! Volumes that outgrow their pool or their budget.

use super::*;

#[test]
fn there_are_no_bounds_and_the_pool_grows_without_losing_anything() {
    let shifts_m = [-300.0, -40.0, 0.0, 81.92, 163.84, 500.0];
    let shots = shifts_m.map(|shift| flat(3500, RED, Pose::translation(shift, -shift, 0.0)));
    let mut volume = fused(&gpu(), &[], &shots);
    assert!(volume.blocks.count() > 1 << 14, "{} blocks", volume.blocks.count());
    assert_eq!(volume.shortest_range_m, None);
    let cloud = volume.cloud().unwrap();
    for point in positions(&cloud) {
        assert!((point.z - 3.5).abs() < 0.002, "{point}");
    }
    let in_view_m2 = 3.5 * 3.5 * 0.75 / (0.82 * 0.83);
    for shift in shifts_m {
        let points = positions(&cloud).filter(|point| (f64::from(point.x) - shift).abs() < 3.0).count();
        let area_m2 = points as f64 * 1e-4;
        assert!((area_m2 / in_view_m2 - 1.0).abs() < 0.03, "{shift}: {area_m2}");
    }
}

/// Shows overlapping stretches of a wall, there and back.
fn wall_shots() -> Vec<Shot> {
    let mut shots = Vec::new();
    for (index, step) in (0..).zip((0..8u8).chain((0..7).rev())) {
        shots.push(flat(700 + index, [20 * step; 3], Pose::translation(0.5 * f64::from(step), 0.0, 0.0)));
    }
    shots
}

fn allocated_bytes(volume: &Volume) -> u64 {
    let [_, allocated, _] = volume.device_bytes();
    allocated
}

fn assert_same_model(limited: &mut Volume, whole: &mut Volume) {
    assert_eq!(limited.shortest_range_m, None);
    assert_eq!(limited.blocks.count(), whole.blocks.count());
    assert!(limited.mesh().unwrap() == whole.mesh().unwrap(), "the meshes differ");
}

fn assert_same_view(limited: &mut Volume, whole: &mut Volume, shot: &Shot) {
    let bytes = |volume: &mut Volume| -> Vec<u8> {
        bytemuck::cast_slice(&volume.view(&shot.frame.calibration.depth, &shot.pose).unwrap().pixels).to_vec()
    };
    assert!(bytes(limited) == bytes(whole), "the views differ");
}

#[test]
fn paging_changes_nothing_and_keeps_to_the_budget() {
    let shots = wall_shots();
    for mut gpu in gpus() {
        let mut whole = fused(&gpu, &[], &shots);
        gpu.device.max_allocation_bytes = 128 << 20;
        let mut paged = fused(&gpu, &["volume.device_budget_mb=2"], &shots);
        assert!(paged.blocks.paged_out() > 0);
        assert!(allocated_bytes(&paged) <= 2 << 20, "{:?}", paged.device_bytes());
        assert_same_model(&mut paged, &mut whole);
        paged.blocks.page_out_all().unwrap();
        assert_eq!(allocated_bytes(&paged), 0);
        assert_same_view(&mut paged, &mut whole, &shots[4]);
    }
}

#[test]
fn paging_ahead_changes_nothing_and_leaves_a_slow_camera_nothing_to_wait_for() {
    let gpu = gpu();
    let steps = (0..150).chain((0..150).rev());
    let shots: Vec<Shot> =
        steps.map(|step| flat(700, RED, Pose::translation(0.04 * f64::from(step), 0.0, 0.0))).collect();
    let near = ["sensor.max_depth_m=1", "evidence.enabled=false"];
    let mut whole = fused(&gpu, &near, &shots);
    let mut paged = fused(&gpu, &[near[0], near[1], "volume.device_budget_mb=4"], &[]);
    let preparer = prepared(&gpu, &shots[0].frame);
    for (number, Shot { frame, pose }) in shots.iter().enumerate() {
        let before = paged.blocks.paged_out();
        paged.integrate(&preparer.prepared, pose).unwrap();
        assert_eq!(paged.blocks.paged_out(), before, "frame {number} had to page");
        paged.page_ahead(&frame.calibration.depth, pose).unwrap();
    }
    assert!(paged.blocks.paged_out() > 200, "{} blocks", paged.blocks.paged_out());
    assert_same_model(&mut paged, &mut whole);
}

#[test]
fn the_pool_keeps_to_the_largest_allocation() {
    let shots = wall_shots();
    let [_, mut gpu, _] = gpus();
    let mut whole = fused(&gpu, &[], &shots);
    gpu.device.max_allocation_bytes = 3 << 20;
    let mut limited = fused(&gpu, &["volume.device_budget_mb=0"], &shots);
    assert!(allocated_bytes(&limited) <= 6 << 20, "{:?}", limited.device_bytes());
    assert_same_model(&mut limited, &mut whole);
    limited.blocks.page_out_all().unwrap();
    assert_same_view(&mut limited, &mut whole, &shots[4]);
}

#[test]
fn a_view_too_large_for_the_budget_shortens_the_range_which_then_recovers() {
    let near = flat(400, RED, still(0.0));
    let far = flat(3500, RED, Pose::translation(9.0, 0.0, 0.0));
    let mut volume = fused(&gpu(), &["volume.device_budget_mb=1"], &[near.clone(), far]);
    let shortest_m = volume.shortest_range_m.unwrap();
    assert!((2.8..3.5).contains(&shortest_m), "{shortest_m} m");
    fuse(&mut volume, &vec![near; 8]);
    assert_eq!(volume.range_m(), 4.0);
    for point in positions(&volume.cloud().unwrap()) {
        assert!(point.z < 0.5, "{point}");
    }
}

/// Lists the bits of the corners of each triangle, which do not depend on how the points are numbered.
fn triangle_bits(surface: &Surface) -> impl Iterator<Item = [[u32; 3]; 3]> {
    let bits = |at: u32| surface.points[at as usize].position.map(f32::to_bits);
    surface.triangles.iter().map(move |triangle| triangle.map(bits))
}

/// Brings the live surface up to date, checks it against the mesh, and returns the number of its triangles.
fn update_and_compare(live: &mut LiveSurface, volume: &mut Volume) -> usize {
    let mut is_behind = true;
    while is_behind {
        is_behind = live.update(volume, Overlay::Weight, 300).unwrap();
    }
    let shown: HashSet<_> = live.parts.values().flat_map(|part| triangle_bits(&part.surface)).collect();
    let meshed: HashSet<_> = triangle_bits(&volume.mesh().unwrap()).collect();
    assert!(shown == meshed, "{} triangles are shown, for {} in the mesh", shown.len(), meshed.len());
    shown.len()
}

#[test]
fn the_live_surface_equals_the_mesh_and_renews_only_what_changed() {
    let shots = wall_shots();
    let mut live = LiveSurface::default();
    let mut volume = fused(&gpu(), &["volume.device_budget_mb=2"], &shots[..8]);
    assert_ne!(update_and_compare(&mut live, &mut volume), 0);

    let before = live.parts.clone();
    fuse(&mut volume, &shots[14..]);
    assert_ne!(update_and_compare(&mut live, &mut volume), 0);
    let is_kept = |region, part| before.get(region).is_some_and(|old| Arc::ptr_eq(old, part));
    let kept = live.parts.iter().filter(|&(region, part)| is_kept(region, part)).count();
    let parts = live.parts.len();
    assert!((parts / 2..parts).contains(&kept), "{kept} of {parts} parts were kept");

    volume.clear().unwrap();
    assert_eq!(update_and_compare(&mut live, &mut volume), 0);
}

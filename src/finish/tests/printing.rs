//! Decimating closed meshes, and solids for a printer.

use std::collections::{HashMap, HashSet};

use super::*;

/// Checks what a slicer does: by position, every edge has two triangles, and every point one fan of them.
#[track_caller]
fn assert_manifold(mesh: &Surface) {
    assert!(is_closed(mesh), "it is open");
    let places: HashSet<[u32; 3]> =
        mesh.points.iter().map(|point| point.position.map(f32::to_bits)).collect();
    assert_eq!(places.len(), mesh.points.len(), "two points are in one place");
    let mut fans = vec![HashMap::new(); mesh.points.len()];
    for triangle @ &[a, b, c] in &mesh.triangles {
        assert!(mesh.face_vector(triangle).norm() > 0.0, "{triangle:?} has no area");
        for [hub, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
            fans[hub as usize].insert(from, to);
        }
    }
    for fan in fans {
        let start = *fan.keys().next().unwrap();
        let steps = std::iter::successors(Some(fan[&start]), |at| Some(fan[at])).position(|at| at == start);
        assert_eq!(steps, Some(fan.len() - 1), "two fans meet at a point");
    }
}

fn euler_number(mesh: &Surface) -> i64 {
    mesh.points.len() as i64 - mesh.triangles.len() as i64 / 2
}

fn shells(mesh: &Surface) -> usize {
    clean::pieces(mesh).iter().map(|&(_, shell)| shell).collect::<HashSet<_>>().len()
}

/// A sponge of waves, with handles, thin walls and loose shells.
fn sponge(seed: u64) -> Surface {
    let mut random = fastrand::Rng::with_seed(seed);
    let waves: Vec<Vector3<f32>> =
        (0..6).map(|_| Vector3::from_fn(|_, _| 200.0 * (random.f32() - 0.5))).collect();
    contoured(16, |at| 0.004 * waves.iter().map(|wave| (wave.dot(&at) + wave.x).sin()).sum::<f32>())
}

#[test]
fn a_closed_mesh_stays_closed_and_manifold_at_any_count() {
    for seed in 0..8 {
        let mesh = sponge(seed);
        assert_manifold(&mesh);
        for count in [4, 100, 1001, 3000] {
            let few = decimated(mesh.clone(), count).unwrap();
            assert_manifold(&few);
            assert_eq!(euler_number(&few), euler_number(&mesh), "seed {seed} at {count}");
            assert!(
                few.triangles.len() <= count.max(700),
                "seed {seed} keeps {} of {count}",
                few.triangles.len()
            );
        }
    }
}

#[test]
fn decimating_keeps_a_balls_shape_and_ends_at_a_tetrahedron() {
    let ball = contoured(24, |at| at.add_scalar(-0.12).norm() - 0.1);
    for point in &decimated(ball.clone(), 500).unwrap().points {
        let radius_m = point.at().add_scalar(-0.12).norm();
        assert!((radius_m - 0.1).abs() < 0.002, "a point is at {radius_m} m");
    }
    assert_eq!(decimated(ball, 4).unwrap().triangles.len(), 4);
}

#[test]
fn a_print_is_one_shell_of_its_height_on_a_flat_base_at_any_count() {
    for (seed, count) in [(0, 4), (1, 40), (2, 400), (3, 100_000)] {
        let finishing = Finishing { printable: true, triangles: Some(count), ..Default::default() };
        let print = on_the_bed(finished(&sponge(seed), finishing), 80.0);
        assert_manifold(&print);
        assert_eq!(shells(&print), 1);
        assert!(print.triangles.len() <= count, "{} of {count} triangles", print.triangles.len());
        assert!(print.volume_m3() > 0.0, "it is inside out at {count}");
        let extent = print.extent().unwrap();
        assert!((extent.least.y + 0.08).abs() < 1e-6, "{extent:?}");
        assert_eq!([extent.least.x, extent.most.y, extent.least.z], [0.0; 3]);
    }
}

#[test]
fn a_ball_on_a_sloping_table_is_printed_upright_with_a_base_to_stand_on() {
    let scene = contoured(40, |at| ((at - Vector3::new(0.2, 0.22, 0.2)).norm() - 0.085).min(0.3 - at.y));
    let is_seen: Vec<bool> =
        scene.points.iter().map(|point| block(point.at(), [0.02; 3], [0.38; 3]) < 0.0).collect();
    let scene = keeping(scene, &is_seen);
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3 {
        let tilt: Isometry3<f32> = random_pose(&mut random, 1.0, 0.5).cast();
        let finishing =
            Finishing { remove_floor: true, printable: true, triangles: Some(600), ..Default::default() };
        let Shaped { surface, placed_from_scan, .. } = shaped(&scene.clone().moved(&tilt), &finishing, 0.01);
        let up = placed_from_scan * tilt * -Vector3::y();
        assert!(up.y < -0.9999, "up is {up}");
        let extent = surface.extent().unwrap();
        assert!((extent.size().x - 0.17).abs() < 0.006, "the table is still there: {extent:?}");
        let is_on_bed = |triangle: &&[u32; 3]| {
            triangle.iter().all(|&at| extent.most.y - surface.points[at as usize].at().y < 1e-6)
        };
        let base_m2: f32 = surface
            .triangles
            .iter()
            .filter(is_on_bed)
            .map(|triangle| surface.face_vector(triangle).y / 2.0)
            .sum();
        assert!(base_m2 > 0.003, "the base has {base_m2} m2");
    }
}

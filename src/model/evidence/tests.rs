mod twin;

use std::f64::consts::{PI, TAU};

use super::parameters::{POSE_SIGMA_M, STRAY_SHARE, UNIFORM_WEIGHT};
use super::*;
use crate::gpu::Buffer;
use crate::model::volume::Volume;
use crate::source::demo::{Demo, Paint, Scene, Solid, looking};
use crate::testing::*;

fn volume(gpu: &Gpu) -> Volume {
    Volume::new(gpu, &settings(), &Store::new(1)).unwrap()
}

fn evidence(gpu: &Gpu) -> Evidence {
    volume(gpu).evidence.unwrap()
}

fn cell_at(evidence: &mut Evidence, point: Vector3<f64>) -> Cell {
    let (cells, _) = evidence.cells_at(std::iter::once(point.cast())).unwrap();
    cells[0]
}

/// A measured range along a ray.
#[derive(Clone, Copy)]
struct Reading {
    range_m: f64,
    sigma_m: f64,
}

impl Reading {
    /// The default sensor measures `depth_m` along a ray that is `ray_length` long at a depth of 1.
    fn new(depth_m: f64, ray_length: f64) -> Self {
        let noise_m = 0.001 + 0.0015 * depth_m * depth_m;
        Self { range_m: depth_m * ray_length, sigma_m: noise_m * ray_length + f64::from(POSE_SIGMA_M) }
    }

    /// Returns the likelihood of the reading if the surface is between two ranges, over the background's.
    fn likelihood(&self, from_m: f64, to_m: f64) -> f64 {
        let below = |at: f64| 1.0 / (1.0 + (-PI / 3f64.sqrt() * (at - self.range_m) / self.sigma_m).exp());
        let stray = f64::from(STRAY_SHARE);
        stray + (1.0 - stray) * 4.0 * (below(to_m) - below(from_m)) / (to_m - from_m)
    }
}

/// Returns the density of a cell's mixture at an intensity.
fn appearance(cell: &Cell, intensity: f64) -> f64 {
    let mut density = f64::from(UNIFORM_WEIGHT);
    let mut total_weight = f64::from(UNIFORM_WEIGHT);
    for gaussian in cell.mixture.iter().filter(|gaussian| gaussian.weight > 0.0) {
        let sigma = f64::from(gaussian.sigma);
        let sigmas = (intensity - f64::from(gaussian.mean)) / sigma;
        density += f64::from(gaussian.weight) * (-0.5 * sigmas.powi(2)).exp() / sigma / TAU.sqrt();
        total_weight += f64::from(gaussian.weight);
    }
    density / total_weight
}

/// Returns a frame whose every pixel has this depth and intensity, made without smoothing.
fn uniform(gpu: &Gpu, camera: Intrinsics, depth_m: f32, intensity: f32) -> Prepared {
    let shades = Buffer::from_slice(gpu, &vec![[depth_m, intensity]; camera.pixels()]).unwrap();
    Prepared { camera, stride: camera.width, samples: Buffer::undefined(gpu, 0).unwrap(), shades }
}

/// A camera here looks along the middle of a row of fine cells.
fn along_a_row() -> Pose {
    Pose::translation(0.025, 0.025, 0.0)
}

fn first_five_cells(evidence: &mut Evidence) -> [Cell; 5] {
    std::array::from_fn(|step| cell_at(evidence, Vector3::new(0.025, 0.025, 0.025 + 0.05 * step as f64)))
}

/// Returns the joint probability of what a ray measured and of the cells being `occupied`, which has a bit for each.
fn joint_probability(cells: &[Cell; 5], occupied: u32, reading: Reading, intensity: f64) -> f64 {
    let mut prior = 1.0;
    for (at, cell) in cells.iter().enumerate() {
        prior *= f64::from(if occupied >> at & 1 == 1 { cell.occupancy() } else { 1.0 - cell.occupancy() });
    }
    let first = occupied.trailing_zeros();
    let Some(hit) = cells.get(first as usize) else { return prior };
    let from_m = 0.05 * f64::from(first);
    prior * appearance(hit, intensity) * reading.likelihood(from_m, from_m + 0.05)
}

#[test]
fn one_ray_through_five_cells_agrees_with_bayes_over_all_32_occupancies() {
    let gpu = gpu();
    let camera = Intrinsics::new([1, 1], [1.0, 1.0, 0.0, 0.0]);
    let mut evidence = evidence(&gpu);
    for (range_m, intensity) in [(0.203, 0.3), (0.196, 0.35), (0.21, 0.8), (0.19, 0.3)] {
        let before = first_five_cells(&mut evidence);
        let joint = |occupied| joint_probability(&before, occupied, Reading::new(range_m, 1.0), intensity);
        let total: f64 = (0..32).map(joint).sum();
        evidence.take(&uniform(&gpu, camera, range_m as f32, intensity as f32), &along_a_row(), 0.1).unwrap();
        for (at, cell) in first_five_cells(&mut evidence).iter().enumerate() {
            let with_this_cell: f64 = (0..32).filter(|occupied| occupied >> at & 1 == 1).map(joint).sum();
            let exact = (with_this_cell / total).clamp(0.0001, 0.995);
            assert!(
                (f64::from(cell.occupancy()) / exact - 1.0).abs() < 2e-3,
                "{range_m} {at}: {cell:?} {exact}"
            );
        }
    }
}

#[test]
fn every_ray_of_1280x720_through_one_cell_overflows_nothing_and_untouched_cells_are_finite() {
    let gpu = gpu();
    let camera = Intrinsics::new([1280, 720], [1e5, 1e5, 640.0, 360.0]);
    let mut evidence = Evidence { rays: camera.pixels(), ..evidence(&gpu) };
    evidence.take(&uniform(&gpu, camera, 0.125, 1.0), &along_a_row(), 0.1).unwrap();
    let cell = cell_at(&mut evidence, Vector3::new(0.025, 0.025, 0.125));
    assert_eq!(cell.rays, 921_600);
    assert!((cell.length_m / 46_080.0 - 1.0).abs() < 1e-3, "{cell:?}");
    assert_eq!(cell.intensity, 1.0);
    assert!(cell.occupancy() > 0.3, "{}", cell.occupancy());
    assert!(cell.theta() < 0.1, "{}", cell.theta());
    assert!(cell.spread() < 0.5, "{}", cell.spread());
    for point in [Vector3::repeat(0.125), Vector3::repeat(-9.0)] {
        let cell = cell_at(&mut evidence, point);
        assert_eq!(cell.rays, 0, "{point}");
        let derived = [cell.occupancy(), cell.spread(), cell.theta(), cell.phi()];
        assert!(derived.iter().all(|value| value.is_finite()), "{point}: {derived:?}");
    }
}

/// Fuses a scene from `pose`, and returns the share of the points near the z axis that are then marked as one-sided.
fn one_sided_share_after(volume: &mut Volume, demo: &Demo, pose: &Pose) -> f32 {
    let frame = prepared(&volume.gpu, &demo.frame_from(pose)).prepared;
    for second in 0..9 {
        volume.fuse(&frame, pose, f64::from(second), 1).unwrap();
    }
    let mut points = volume.cloud().unwrap().points;
    points.retain(|point| point.at().xy().abs().max() < 0.15);
    assert!(points.len() > 500, "{} points", points.len());
    volume.paint(&mut points, Overlay::Need).unwrap();
    let marked = points.iter().filter(|point| point.weight == f32::from(Need::OneSided as u8)).count();
    marked as f32 / points.len() as f32
}

#[test]
fn a_wall_seen_at_a_grazing_angle_is_marked_until_it_is_seen_from_the_front() {
    let solids = vec![Solid::block([0.0, -2.5, 1.27], [9.0, 5.0, 0.1], Paint::Bricks)];
    let demo = Demo::new(Scene::new(solids, [0.0, 0.0, -6.0]), still, 1).sized([320, 240], 1);
    let mut volume = volume(&gpu());
    let after_grazing =
        one_sided_share_after(&mut volume, &demo, &looking([-1.0, 0.0, 0.95], [70.0, 0.0, 0.0]));
    assert!(after_grazing > 0.75, "{after_grazing}");
    let after_frontal = one_sided_share_after(&mut volume, &demo, &looking([0.0, 0.0, 0.3], [0.0; 3]));
    assert_eq!(after_frontal, 0.0);
}

#[test]
fn cells_are_the_same_after_leaving_the_device() {
    let gpu = gpu();
    let demo = room([160, 120], 1);
    let mut whole = evidence(&gpu);
    let mut paged = evidence(&gpu);
    for yaw in [0.0, 90.0, 20.0] {
        let pose = looking([0.0, 1.4, 0.0], [yaw, 20.0, 0.0]);
        let frame = prepared(&gpu, &demo.frame_from(&pose)).prepared;
        whole.take(&frame, &pose, 0.1).unwrap();
        paged.take(&frame, &pose, 0.1).unwrap();
        paged.blocks().unwrap().page_out_all().unwrap();
        assert!(paged.blocks.paged_out() > 100, "{} blocks", paged.blocks.paged_out());
    }
    let steps_m = Vector3::new(0.07, -0.1, 0.07);
    let lattice =
        (0..9000u16).map(|at| Vector3::new(at % 30, at / 30 % 10, at / 300).cast().component_mul(&steps_m));
    let (whole_cells, whole_indices) = whole.cells_at(lattice.clone()).unwrap();
    let (paged_cells, paged_indices) = paged.cells_at(lattice).unwrap();
    assert!(whole_cells == paged_cells, "the cells differ");
    assert!(whole_indices == paged_indices, "the indices differ");
    let seen = whole_cells.iter().filter(|cell| cell.rays > 0).count();
    assert!(seen > 2000, "{seen} cells were seen");
}

//! The update of the cells in double precision, in the terms of `docs/evidence.md`.

use std::collections::{HashMap, HashSet};

use super::*;
use crate::model::blocks::Place;
use crate::model::evidence::parameters::{MAX_ODDS, MIN_NEW_SHARE, MIN_ODDS, PRIOR_ODDS};

/// The middle of a cell, in units of 1/40 m.
type CellKey = [i64; 3];

/// A ray's way through one cell.
struct Crossing {
    cell: CellKey,
    edge_m: f64,
    from_m: f64,
    to_m: f64,
}

impl Crossing {
    fn length_m(&self) -> f64 {
        self.to_m - self.from_m
    }
}

struct Ray {
    direction: Vector3<f64>,
    reading: Reading,
    intensity: f64,
    crossings: Vec<Crossing>,
}

/// One frame's sums for a cell. The terms of all but `rays` are weighted by the ray's length within the cell.
#[derive(Default)]
struct Sums {
    rays: f64,
    length_m: f64,
    intensity: f64,
    direction: Vector3<f64>,
    pre: f64,
    vis: f64,
    vis_q: f64,
    post: f64,
}

/// What the backward pass needs of the forward pass through one cell.
struct Passage {
    cell: CellKey,
    weighted_vis: f64,
    transmittance: f64,
    q: f64,
}

/// Follows a ray up to `end_m`, through fine cells where `blocks` has them and through coarse ones elsewhere.
fn walk(blocks: &HashSet<Place>, origin: Vector3<f64>, direction: Vector3<f64>, end_m: f64) -> Vec<Crossing> {
    let mut crossings = Vec::new();
    let mut from_m = 0.0;
    while from_m < end_m {
        let point = origin + direction * (from_m + 1e-4);
        let block = point.map(|at| (at / 0.2).floor() as i32);
        let edge_m = if blocks.contains(&[2 * block.x, block.y, block.z, 0]) { 0.05 } else { 0.2 };
        let middle = point.map(|at| ((at / edge_m).floor() + 0.5) * edge_m);
        let walls = middle + 0.5 * edge_m * direction.map(f64::signum);
        let to_m = (walls - origin).component_div(&direction).min();
        crossings.push(Crossing {
            cell: middle.map(|at| (at * 40.0).round() as i64).into(),
            edge_m,
            from_m,
            to_m,
        });
        from_m = to_m;
    }
    crossings
}

/// Returns a ray for each pixel that has depth.
fn rays_of(evidence: &Evidence, frame: &Prepared, pose: &Pose) -> Vec<Ray> {
    let blocks = evidence.blocks.existing().unwrap();
    let shades = frame.shades.read(frame.shades.len()).unwrap();
    let mut rays = Vec::new();
    for y in 0..frame.camera.height {
        for x in 0..frame.camera.width {
            let [depth_m, intensity] = shades[y * frame.stride + x].map(f64::from);
            if depth_m > 0.0 {
                let ray = pose * frame.camera.ray(x as f64, y as f64);
                let direction = ray.normalize();
                let reading = Reading::new(depth_m, ray.norm());
                let end_m = reading.range_m + 3.0 * reading.sigma_m;
                let crossings = walk(&blocks, pose.translation.vector, direction, end_m);
                rays.push(Ray { direction, reading, intensity, crossings });
            }
        }
    }
    rays
}

/// Adds up what depends on the rays alone.
fn cross_cells(rays: &[Ray]) -> HashMap<CellKey, Sums> {
    let mut all_sums = HashMap::<CellKey, Sums>::new();
    for ray in rays {
        for crossing in &ray.crossings {
            let sums = all_sums.entry(crossing.cell).or_default();
            sums.rays += 1.0;
            sums.length_m += crossing.length_m();
            sums.intensity += crossing.length_m() * ray.intensity;
            sums.direction += crossing.length_m() * ray.direction;
        }
    }
    all_sums
}

/// Adds what depends on the `cells` too, going forwards along the ray and then backwards.
fn weigh_ray(ray: &Ray, cells: &HashMap<CellKey, Cell>, all_sums: &mut HashMap<CellKey, Sums>) {
    let mut pre = 0.0;
    let mut vis = 1.0;
    let mut passages = Vec::new();
    for crossing in &ray.crossings {
        let cell = &cells[&crossing.cell];
        let sums = all_sums.get_mut(&crossing.cell).unwrap();
        let length_m = crossing.length_m();
        let transmittance = (1.0 - f64::from(cell.occupancy())).powf(length_m / crossing.edge_m);
        let q = appearance(cell, sums.intensity / sums.length_m)
            * ray.reading.likelihood(crossing.from_m, crossing.to_m);
        sums.pre += length_m * pre;
        sums.vis += length_m * vis;
        sums.vis_q += length_m * vis * q;
        passages.push(Passage { cell: crossing.cell, weighted_vis: length_m * vis, transmittance, q });
        pre += vis * (1.0 - transmittance) * q;
        vis *= transmittance;
    }
    let mut rest = 1.0;
    for Passage { cell, weighted_vis, transmittance, q } in passages.into_iter().rev() {
        all_sums.get_mut(&cell).unwrap().post += weighted_vis * rest;
        rest = (1.0 - transmittance) * q + transmittance * rest;
    }
}

fn read_cells(evidence: &mut Evidence, keys: &[CellKey]) -> HashMap<CellKey, Cell> {
    let middles = keys.iter().map(|&key| Vector3::from(key).map(|at| at as f32 / 40.0 + 1e-3));
    let (cells, indices) = evidence.cells_at(middles).unwrap();
    keys.iter().zip(indices).map(|(&key, index)| (key, cells[index as usize])).collect()
}

/// Tells whether `new` is what `old` becomes with these sums.
fn agrees(old: &Cell, new: &Cell, sums: &Sums) -> bool {
    let share = (sums.length_m / (sums.length_m + f64::from(old.length_m))).max(MIN_NEW_SHARE.into());
    let mean = |old: f32, sum: f64| f64::from(old) + (sum / sums.length_m - f64::from(old)) * share;
    let is_close = |found: f32, exact: f64| (f64::from(found) - exact).abs() < 2e-3 + 5e-3 * exact.abs();

    let prior_odds = f64::from(PRIOR_ODDS);
    let odds = f64::from(old.log_odds).exp() * prior_odds * (sums.pre + sums.vis_q) / (sums.pre + sums.post);
    let log_odds = (odds.clamp(MIN_ODDS.into(), MAX_ODDS.into()) / prior_odds).ln();

    let intensity = (sums.intensity / sums.length_m) as f32;
    let is_hidden = sums.vis / sums.length_m < 0.02;
    let has_learnt =
        new.mixture.iter().any(|gaussian| (gaussian.mean - intensity).abs() <= 2.5 * gaussian.sigma);

    (is_hidden || has_learnt)
        && is_close(new.length_m - old.length_m, sums.length_m)
        && is_close((new.rays - old.rays) as f32, sums.rays)
        && (0..3).all(|axis| is_close(new.direction[axis] - old.direction[axis], sums.direction[axis]))
        && is_close(new.intensity, mean(old.intensity, sums.intensity))
        && is_close(new.visibility, mean(old.visibility, sums.vis))
        && is_close(new.pre, mean(old.pre, sums.pre))
        && is_close(new.post, mean(old.post, sums.post))
        && is_close(new.log_odds, log_odds)
}

#[test]
fn every_statistic_matches_a_double_precision_twin() {
    let demo = room([33, 25], 1);
    for gpu in gpus() {
        let mut evidence = evidence(&gpu);
        for step in [0.0, 1.0, 2.0] {
            let pose = looking([0.013 + 0.1 * step, 1.41, -0.52], [7.0 - 3.0 * step, 21.0, 2.0]);
            let frame = prepared(&gpu, &demo.frame_from(&pose)).prepared;
            evidence.allocate(&frame, &pose).unwrap();
            let rays = rays_of(&evidence, &frame, &pose);
            let mut sums = cross_cells(&rays);
            let keys: Vec<CellKey> = sums.keys().copied().collect();
            let before = read_cells(&mut evidence, &keys);
            for ray in &rays {
                weigh_ray(ray, &before, &mut sums);
            }

            evidence.take(&frame, &pose, 0.1).unwrap();
            let after = read_cells(&mut evidence, &keys);
            let right = keys.iter().filter(|&key| agrees(&before[key], &after[key], &sums[key])).count();
            assert!(keys.len() > 3000, "step {step}: {} cells", keys.len());
            // A ray that grazes a corner is in another cell in single precision.
            assert!(right * 1000 >= keys.len() * 995, "step {step}: {right} of {}", keys.len());
        }
    }
}

use super::*;
use crate::model::volume::Volume;
use crate::source::demo::{Demo, Paint, Scene, Solid, looking};
use crate::testing::*;

fn volume(gpu: &Gpu) -> Volume {
    Volume::new(gpu, &settings(), &Store::new(1)).unwrap()
}

fn number(name: &str) -> f64 {
    MODEL.iter().find(|entry| entry.0 == name).unwrap().1.into()
}

fn cell_at(evidence: &mut Evidence, point: Vector3<f64>) -> Cell {
    evidence.cells_at([point.cast()].into_iter()).unwrap().0[0]
}

/// The likelihood of a measured range if the surface is between `from` and `to`, over the background's.
fn range_likelihood([from, to]: [f64; 2], range_m: f64, sigma_m: f64) -> f64 {
    let below =
        |at: f64| 1.0 / (1.0 + (-std::f64::consts::PI / 3f64.sqrt() * (at - range_m) / sigma_m).exp());
    number("STRAY_SHARE") + (1.0 - number("STRAY_SHARE")) * 4.0 * (below(to) - below(from)) / (to - from)
}

fn appearance(cell: &Cell, intensity: f64) -> f64 {
    let parts = cell.mixture.map(|part| part.map(f64::from)).into_iter().filter(|part| part[2] > 0.0);
    let density = |[mean, sigma, weight]: [f64; 3]| {
        weight * (-0.5 * ((intensity - mean) / sigma).powi(2)).exp() / sigma / std::f64::consts::TAU.sqrt()
    };
    (number("UNIFORM_WEIGHT") + parts.clone().map(density).sum::<f64>())
        / (number("UNIFORM_WEIGHT") + parts.map(|part| part[2]).sum::<f64>())
}

/// A frame whose every pixel has this depth and intensity, made without smoothing.
fn uniform(gpu: &Gpu, camera: Intrinsics, shade: [f32; 2]) -> Prepared {
    let shades = Buffer::from_slice(gpu, &vec![shade; camera.pixels()]).unwrap();
    Prepared { camera, stride: camera.width, samples: Buffer::undefined(gpu, 0).unwrap(), shades }
}

#[test]
fn one_ray_through_five_cells_agrees_with_bayes_over_all_32_occupancies() {
    let (gpu, camera) = (gpu(), Intrinsics::new([1, 1], [1.0, 1.0, 0.0, 0.0]));
    let (mut evidence, pose) = (volume(&gpu).evidence.unwrap(), Pose::translation(0.025, 0.025, 0.0));
    for (range_m, intensity) in [(0.203, 0.3), (0.196, 0.35), (0.21, 0.8), (0.19, 0.3)] {
        let five = |evidence: &mut Evidence| {
            [0, 1, 2, 3, 4]
                .map(|step| cell_at(evidence, Vector3::new(0.025, 0.025, 0.025 + 0.05 * f64::from(step))))
        };
        let (before, sigma_m) =
            (five(&mut evidence), 0.001 + 0.0015 * range_m * range_m + number("POSE_SIGMA_M"));
        let joint = |occupied: u32| {
            let prior = (0..5).map(|at| {
                if occupied >> at & 1 == 1 { before[at].occupancy() } else { 1.0 - before[at].occupancy() }
            });
            let first = f64::from(occupied.trailing_zeros());
            let seen = |cell| {
                appearance(cell, intensity)
                    * range_likelihood([0.05 * first, 0.05 * (first + 1.0)], range_m, sigma_m)
            };
            prior.map(f64::from).product::<f64>() * before.get(first as usize).map_or(1.0, seen)
        };
        evidence.take(&uniform(&gpu, camera, [range_m as f32, intensity as f32]), &pose, 0.1).unwrap();
        for (at, cell) in five(&mut evidence).iter().enumerate() {
            let exact = (0..32).filter(|occupied| occupied >> at & 1 == 1).map(joint).sum::<f64>()
                / (0..32).map(joint).sum::<f64>();
            assert!(
                (f64::from(cell.occupancy()) / exact.clamp(0.0001, 0.995) - 1.0).abs() < 2e-3,
                "{range_m} {at}: {cell:?} {exact}"
            );
        }
    }
}

/// For each cell, by its middle in 1/40 m: d, d I, rays, d u, d pre, d vis, d vis q and d post.
type Twin = HashMap<[i64; 3], [f64; 10]>;

fn twin(evidence: &mut Evidence, frame: &Prepared, pose: &Pose) -> (Twin, HashMap<[i64; 3], Cell>) {
    let (blocks, shades) =
        (evidence.blocks.existing().unwrap(), frame.shades.read(frame.shades.len()).unwrap());
    let mut rays = Vec::new();
    for (x, y) in (0..frame.camera.pixels()).map(|at| (at % frame.camera.width, at / frame.camera.width)) {
        let ([z, intensity], ray) =
            (shades[y * frame.stride + x].map(f64::from), pose * frame.camera.ray(x as f64, y as f64));
        let (u, range_m, sigma_m) =
            (ray.normalize(), z * ray.norm(), (0.001 + 0.0015 * z * z) * ray.norm() + number("POSE_SIGMA_M"));
        let (origin, mut crossings, mut from) = (pose.translation.vector, Vec::new(), 0.0);
        while z > 0.0 && from < range_m + 3.0 * sigma_m {
            let at = origin + u * (from + 1e-4);
            let block = at.map(|at| (at / 0.2).floor() as i32);
            let side = if blocks.contains(&[2 * block.x, block.y, block.z, 0]) { 0.05 } else { 0.2 };
            let middle = at.map(|at| ((at / side).floor() + 0.5) * side);
            let to = (0..3)
                .map(|axis| (middle[axis] + 0.5 * side * u[axis].signum() - origin[axis]) / u[axis])
                .fold(f64::MAX, f64::min);
            crossings.push((<[i64; 3]>::from(middle.map(|at| (at * 40.0).round() as i64)), side, [from, to]));
            from = to;
        }
        rays.push((u, range_m, sigma_m, intensity, crossings));
    }
    let mut sums = Twin::new();
    for (u, _, _, intensity, crossings) in &rays {
        for (key, _, [from, to]) in crossings {
            let terms = [1.0, *intensity, 1.0 / (to - from), u.x, u.y, u.z];
            sums.entry(*key)
                .or_default()
                .iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum += term * (to - from));
        }
    }
    let before = cells_of(evidence, &sums);
    for (_, range_m, sigma_m, _, crossings) in &rays {
        let (mut pre, mut vis, mut passed) = (0.0, 1.0, Vec::new());
        for (key, side, span) in crossings {
            let (d, sum) = (span[1] - span[0], sums.get_mut(key).unwrap());
            let through = (1.0 - f64::from(before[key].occupancy())).powf(d / side);
            let q = appearance(&before[key], sum[1] / sum[0]) * range_likelihood(*span, *range_m, *sigma_m);
            sum[6..9].iter_mut().zip([pre, vis, vis * q]).for_each(|(sum, term)| *sum += d * term);
            passed.push((key, d * vis, through, q));
            (pre, vis) = (pre + vis * (1.0 - through) * q, vis * through);
        }
        passed.iter().rfold(1.0, |rest, &(key, seen, through, q)| {
            sums.get_mut(key).unwrap()[9] += seen * rest;
            (1.0 - through) * q + through * rest
        });
    }
    (sums, before)
}

fn cells_of(evidence: &mut Evidence, twin: &Twin) -> HashMap<[i64; 3], Cell> {
    let (cells, indices) = evidence
        .cells_at(twin.keys().map(|key| Vector3::from(*key).map(|at| at as f32 / 40.0 + 1e-3)))
        .unwrap();
    twin.keys().zip(indices).map(|(key, index)| (*key, cells[index as usize])).collect()
}

#[test]
fn every_statistic_matches_a_double_precision_twin() {
    let demo = room([33, 25], 1);
    for gpu in gpus() {
        let mut evidence = volume(&gpu).evidence.unwrap();
        for step in 0..3 {
            let pose = looking(
                [0.013 + 0.1 * f64::from(step), 1.41, -0.52],
                [7.0 - 3.0 * f64::from(step), 21.0, 2.0],
            );
            let frame = prepared(&gpu, &demo.frame_from(&pose)).prepared;
            evidence.allocate(&frame, &pose).unwrap();
            let (sums, before) = twin(&mut evidence, &frame, &pose);
            evidence.take(&frame, &pose, 0.1).unwrap();
            let after = cells_of(&mut evidence, &sums);
            let agrees =
                |(key, [length, lit, rays, x, y, z, pre, vis, vis_q, post]): &(&[i64; 3], &[f64; 10])| {
                    let (old, new) = (before[*key], after[*key]);
                    let share = (length / (length + f64::from(old.length_m))).max(number("MIN_NEW_SHARE"));
                    let mean = |old: f32, sum: f64| f64::from(old) + (sum / length - f64::from(old)) * share;
                    let odds = (f64::from(old.log_odds).exp() * number("PRIOR_ODDS") * (pre + vis_q)
                        / (pre + post))
                        .clamp(number("MIN_ODDS"), number("MAX_ODDS"));
                    let learnt = vis / length < 0.02
                        || new.mixture.iter().any(|part| {
                            (f64::from(part[0]) - lit / length).abs() <= 2.5 * f64::from(part[1])
                        });
                    let pairs = [
                        (new.length_m - old.length_m, *length),
                        ((new.rays - old.rays) as f32, *rays),
                        (new.direction[0] - old.direction[0], *x),
                        (new.direction[1] - old.direction[1], *y),
                        (new.direction[2] - old.direction[2], *z),
                        (new.intensity, mean(old.intensity, *lit)),
                        (new.visibility, mean(old.visibility, *vis)),
                        (new.pre, mean(old.pre, *pre)),
                        (new.post, mean(old.post, *post)),
                        (new.log_odds, (odds / number("PRIOR_ODDS")).ln()),
                    ];
                    learnt
                        && pairs.iter().all(|&(found, exact)| {
                            (f64::from(found) - exact).abs() < 2e-3 + 5e-3 * exact.abs()
                        })
                };
            // A ray that grazes a corner is in another cell in single precision.
            let right = sums.iter().filter(agrees).count();
            assert!(
                sums.len() > 3000 && right * 1000 >= sums.len() * 995,
                "step {step}: {right} of {}",
                sums.len()
            );
        }
    }
}

#[test]
fn every_ray_of_1280x720_through_one_cell_overflows_nothing_and_untouched_cells_are_finite() {
    let (gpu, camera) = (gpu(), Intrinsics::new([1280, 720], [1e5, 1e5, 640.0, 360.0]));
    let mut evidence = Evidence { rays: camera.pixels(), ..volume(&gpu).evidence.unwrap() };
    evidence.take(&uniform(&gpu, camera, [0.125, 1.0]), &Pose::translation(0.025, 0.025, 0.0), 0.1).unwrap();
    let cell = cell_at(&mut evidence, Vector3::new(0.025, 0.025, 0.125));
    assert!(
        cell.rays == 921_600 && (cell.length_m / 46_080.0 - 1.0).abs() < 1e-3 && cell.intensity == 1.0,
        "{cell:?}"
    );
    assert!(cell.occupancy() > 0.3 && cell.view_direction()[0] < 0.1 && cell.spread() < 0.5);
    for point in [Vector3::repeat(0.125), Vector3::repeat(-9.0)] {
        let cell = cell_at(&mut evidence, point);
        assert!(
            cell.rays == 0
                && (cell.occupancy() + cell.spread() + cell.view_direction().iter().sum::<f32>()).is_finite()
        );
    }
}

#[test]
fn a_wall_seen_at_a_grazing_angle_is_marked_until_it_is_seen_from_the_front() {
    let solids = vec![Solid::block([0.0, -2.5, 1.27], [9.0, 5.0, 0.1], Paint::Bricks)];
    let (gpu, demo) = (gpu(), Demo::new(Scene::new(solids, [0.0, 0.0, -6.0]), still, 1).sized([320, 240], 1));
    let mut volume = volume(&gpu);
    let marked =
        [looking([-1.0, 0.0, 0.95], [70.0, 0.0, 0.0]), looking([0.0, 0.0, 0.3], [0.0; 3])].map(|pose| {
            let frame = prepared(&gpu, &demo.frame_from(&pose)).prepared;
            (0..9).for_each(|step| volume.fuse(&frame, &pose, f64::from(step), 1).unwrap());
            let mut points = volume.cloud().unwrap().points;
            points.retain(|point| point.at().xy().abs().max() < 0.15);
            volume.paint(&mut points, Overlay::Need).unwrap();
            assert!(points.len() > 500);
            points.iter().filter(|point| point.weight == f32::from(Need::OneSided as u8)).count() as f32
                / points.len() as f32
        });
    assert!(marked[0] > 0.75 && marked[1] == 0.0, "{marked:?}");
}

#[test]
fn cells_are_the_same_after_leaving_the_device() {
    let (gpu, demo) = (gpu(), room([160, 120], 1));
    let [whole, paged] = [false, true].map(|leaves| {
        let mut evidence = volume(&gpu).evidence.unwrap();
        for pose in [0.0, 90.0, 20.0].map(|yaw| looking([0.0, 1.4, 0.0], [yaw, 20.0, 0.0])) {
            evidence.take(&prepared(&gpu, &demo.frame_from(&pose)).prepared, &pose, 0.1).unwrap();
            if leaves {
                evidence.blocks.page_out_all().unwrap();
                assert!(evidence.blocks.paged_out() > 100);
            }
        }
        evidence
            .cells_at((0..9000u16).map(|at| {
                Vector3::new(at % 30, at / 30 % 10, at / 300)
                    .cast()
                    .component_mul(&Vector3::new(0.07, -0.1, 0.07))
            }))
            .unwrap()
    });
    assert!(whole == paged && whole.0.iter().filter(|cell| cell.rays > 0).count() > 2000);
}

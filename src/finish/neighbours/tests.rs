use super::*;
use crate::testing::{gpu, gpus};

type Point = [f32; 3];

/// `shape` makes a point from its index and a random point in the unit cube. The points are put on a grid of 1/1024,
/// so that near distances are exact in any arithmetic and ties are common.
fn cloud(random: &mut fastrand::Rng, count: usize, shape: fn(usize, Point) -> Point) -> Vec<Point> {
    let mut points = Vec::new();
    for index in 0..count {
        let in_cube = std::array::from_fn(|_| random.f32() - 0.5);
        points.push(shape(index, in_cube).map(|at| (at * 1024.0).round() / 1024.0));
    }
    points
}

fn awkward_clouds() -> [Vec<Point>; 7] {
    let random = &mut fastrand::Rng::with_seed(14);
    let slanted_plane = cloud(random, 1500, |_, [x, y, _]| [x, y, 0.3 * x + 7.0]);
    let three_densities =
        cloud(random, 1200, |index, at| at.map(|at| at * [0.01, 0.1, 1.0][index % 3] - (index % 3) as f32));
    let duplicates = cloud(random, 600, |index, _| [(index % 5) as f32, 0.0, 0.0]);
    let far_outliers = cloud(random, 900, |index, [x, y, z]| {
        if index.is_multiple_of(150) { [x, y, z].map(|at| at * 1e4) } else { [x, 0.0, y] }
    });
    let few = cloud(random, 9, |_, at| at);
    let single = cloud(random, 1, |_, at| at);
    [slanted_plane, three_densities, duplicates, far_outliers, few, single, Vec::new()]
}

fn assert_nearest(points: &[Point], query: &Point, found: &[u32]) {
    let squared = |index: u32| -> f64 {
        points[index as usize].iter().zip(query).map(|(own, other)| f64::from(own - other).powi(2)).sum()
    };
    let mut ranked: Vec<_> = (0..points.len() as u32).map(|index| (squared(index), index)).collect();
    ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
    for (&found, &(least, expected)) in found.iter().zip(&ranked) {
        // Single precision cannot tell apart two far points at nearly the same distance.
        let is_rounding_tie = least > 8.0 && (squared(found) / least - 1.0).abs() < 3e-7;
        if !is_rounding_tie {
            assert_eq!(found, expected, "{query:?}");
        }
    }
}

#[test]
fn neighbours_equal_brute_force() {
    let clouds = awkward_clouds();
    for (gpu, wanted) in gpus().into_iter().zip([16, 64, 1]) {
        let mut neighbours = Neighbours::new(&gpu).unwrap();
        for points in &clouds {
            let k = neighbours.index(points, wanted).unwrap();
            assert_eq!(k, wanted.min(points.len()));
            let queries = [points, &[[3.0, -2.0, 0.5]][..]].concat();
            let found = neighbours.nearest(&queries).unwrap();
            assert_eq!(found.len(), k * queries.len());
            for (query, found) in queries.iter().zip(found.chunks(k.max(1))) {
                assert_nearest(points, query, found);
            }

            // The results of the queries above are wiped, or they would pass for those of the points themselves.
            neighbours.results.fill(u32::MAX).unwrap();
            neighbours.search_for(None, Answer::Indices).unwrap();
            assert_eq!(neighbours.results.read(k * points.len()).unwrap(), found[..k * points.len()]);
        }
    }
}

#[test]
fn a_neighbourhood_gives_its_plane_and_bad_points_an_error() {
    let on_slope =
        |i: u16| [f32::from(i % 20), f32::from(i / 20), 0.75 * f32::from(i % 20)].map(|at| at * 0.01);
    let points: Vec<Point> = (0..400).map(on_slope).collect();
    let mut neighbours = Neighbours::new(&gpu()).unwrap();
    neighbours.index(&points, 5).unwrap();
    let found = neighbours.neighbourhoods(&points).unwrap();
    for neighbourhood in &found {
        let [x, _, z] = neighbourhood.normal;
        assert!((0.8 * z - 0.6 * x).abs() > 0.9999, "{neighbourhood:?}");
    }
    let middle = found[210];
    assert!((middle.mean_distance_m - 0.009).abs() < 1e-6, "{middle:?}");
    assert!((middle.centre[0] - 0.1).abs() < 1e-6, "{middle:?}");
    assert!(neighbours.nearest(&[[f32::NAN; 3]]).is_err());
}

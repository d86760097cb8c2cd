use super::*;
use crate::testing::{gpu, gpus};

#[test]
fn neighbours_equal_brute_force() {
    let mut random = fastrand::Rng::with_seed(14);
    // On a grid of 1/1024, so that near distances are exact in any arithmetic and ties are common.
    let mut cloud = |count: usize, shape: fn(usize, [f32; 3]) -> [f32; 3]| -> Vec<[f32; 3]> {
        (0..count)
            .map(|index| {
                shape(index, [(); 3].map(|()| random.f32() - 0.5)).map(|at| (at * 1024.0).round() / 1024.0)
            })
            .collect()
    };
    let clouds = [
        cloud(1500, |_, [x, y, _]| [x, y, 0.3 * x + 7.0]),
        cloud(1200, |index, at| at.map(|at| at * [0.01, 0.1, 1.0][index % 3] - (index % 3) as f32)),
        cloud(600, |index, _| [(index % 5) as f32, 0.0, 0.0]),
        cloud(
            900,
            |index, [x, y, z]| if index % 150 == 0 { [x, y, z].map(|at| at * 1e4) } else { [x, 0.0, y] },
        ),
        cloud(9, |_, at| at),
        cloud(1, |_, at| at),
        Vec::new(),
    ];
    for (gpu, k) in gpus().into_iter().zip([16, 64, 1]) {
        let mut neighbours = Neighbours::new(&gpu).unwrap();
        for points in &clouds {
            let k = neighbours.index(points, k).unwrap();
            let queries = [points, &[[3.0, -2.0, 0.5]][..]].concat();
            let found = neighbours.nearest(&queries).unwrap();
            assert_eq!(found.len(), k * queries.len());
            for (query, found) in queries.iter().zip(found.chunks(k.max(1))) {
                let squared = |index: u32| {
                    (0..3)
                        .map(|axis| f64::from(points[index as usize][axis] - query[axis]).powi(2))
                        .sum::<f64>()
                };
                let mut all: Vec<_> = (0..points.len() as u32).map(|index| (squared(index), index)).collect();
                all.sort_by(|a, b| a.partial_cmp(b).unwrap());
                for (&found, &(distance, index)) in found.iter().zip(&all) {
                    assert!(
                        found == index || (distance > 8.0 && (squared(found) / distance - 1.0).abs() < 3e-7),
                        "{query:?}"
                    );
                }
            }
            neighbours.search(None, false).unwrap();
            assert_eq!(neighbours.results.read(k * points.len()).unwrap(), found[..k * points.len()]);
        }
    }
}

#[test]
fn a_neighbourhood_gives_its_plane_and_bad_points_an_error() {
    let points: Vec<_> = (0..400u16)
        .map(|i| [f32::from(i % 20), f32::from(i / 20), 0.75 * f32::from(i % 20)].map(|at| at * 0.01))
        .collect();
    let mut neighbours = Neighbours::new(&gpu()).unwrap();
    neighbours.index(&points, 5).unwrap();
    let found = neighbours.neighbourhoods(&points).unwrap();
    assert!(found.iter().all(|one| (0.8 * one.normal[2] - 0.6 * one.normal[0]).abs() > 0.9999));
    assert!((found[210].mean_distance_m - 0.009).abs() < 1e-6 && (found[210].centre[0] - 0.1).abs() < 1e-6);
    assert!(neighbours.nearest(&[[f32::NAN; 3]]).is_err());
}

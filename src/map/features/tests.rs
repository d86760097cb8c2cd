use nalgebra::{Matrix3, Vector3};

use super::*;
use crate::geometry::Image;
use crate::images;
use crate::testing::*;

fn options(threshold: f32) -> Options {
    Options { threshold, ..(&settings().features).into() }
}

fn image(size: [usize; 2], grey: impl Fn(f32, f32) -> f32) -> Image<[u8; 3]> {
    let pixel = |at: usize| [grey((at % size[0]) as f32, (at / size[0]) as f32).round() as u8; 3];
    Image { size, pixels: (0..size[0] * size[1]).map(pixel).collect() }
}

fn photo() -> Image<[u8; 3]> {
    room([321, 243], 1).all_frames()[0].colour.as_ref().unwrap().image.clone()
}

#[test]
fn blobs_give_their_place_scale_sign_and_the_slope_under_them() {
    let blobs = [(60.3, 70.6, 3.5, 80.0), (170.8, 90.2, 7.0, -80.0)];
    let picture = image([253, 171], |x, y| {
        let bump = |(cx, cy, sigma, height): (f32, f32, f32, f32)| {
            height * (-0.5 * ((x - cx).hypot(y - cy) / sigma).powi(2)).exp()
        };
        90.0 + 0.4 * y + blobs.map(bump).iter().sum::<f32>()
    });
    for gpu in gpus() {
        let found = Surf::new(&gpu).unwrap().find(&picture, None, &options(500.0)).unwrap();
        for (x, y, sigma, height) in blobs {
            let near = found.keypoints.iter().find(|k| (k.x - x).hypot(k.y - y) < 0.3);
            let keypoint = near.unwrap_or_else(|| panic!("{:?}", found.keypoints));
            assert!((4.5..6.5).contains(&(keypoint.size / sigma)), "{keypoint:?}");
            assert!(
                keypoint.laplacian as f32 * height < 0.0 && (keypoint.angle - 90.0).abs() < 35.0,
                "{keypoint:?}"
            );
        }
    }
}

#[test]
fn a_quarter_turn_keeps_descriptors_and_adds_to_angles() {
    let (picture, [width, height]) = (photo(), [321, 243]);
    let pixels =
        (0..width * height).map(|at| picture.pixels[(height - 1 - at % height) * width + at / height]);
    let turned = Image { size: [height, width], pixels: pixels.collect() };
    for (gpu, extended) in gpus().into_iter().zip([false, true, false]) {
        let (mut surf, options) = (Surf::new(&gpu).unwrap(), Options { extended, ..options(200.0) });
        let [a, b] = [&picture, &turned].map(|image| surf.find(image, None, &options).unwrap());
        assert_eq!(a.length(), if extended { 128 } else { 64 });
        assert!(a.iter().all(|(_, values)| (values.iter().map(|v| v * v).sum::<f32>() - 1.0).abs() < 1e-4));
        assert!(a.keypoints.is_sorted_by(|a, b| a.response >= b.response));
        assert_eq!(a, surf.find(&picture, None, &options).unwrap());
        let right = |[i, j]: &&[usize; 2]| {
            let (from, to) = (a.keypoints[*i], b.keypoints[*j]);
            (242.0 - from.y - to.x).hypot(from.x - to.y) < 1.5
                && ((to.angle - from.angle + 360.0) % 360.0 - 90.0).abs() < 10.0
        };
        let count = Matcher::new(&gpu).unwrap().matches(&a, &b).unwrap().iter().filter(right).count();
        assert!(count > 100 && count * 10 > a.keypoints.len() * 7, "{count} of {}", a.keypoints.len());
    }
}

#[test]
fn masks_limits_shrinking_and_upright_do_what_they_say() {
    let (picture, mut surf) = (photo(), Surf::new(&gpu()).unwrap());
    let all = surf.find(&picture, None, &options(200.0)).unwrap();
    let mask = image(picture.size, |x, _| f32::from(x < 150.0)).map(|grey| grey[0] > 0);
    let left = surf.find(&picture, Some(&mask), &options(200.0)).unwrap().keypoints;
    assert!(
        left.iter().all(|k| k.x < 158.0) && all.keypoints.iter().all(|k| k.x > 142.0 || left.contains(k))
    );
    let few = surf.find(&picture, None, &Options { most: 9, upright: true, ..options(200.0) }).unwrap();
    assert!(
        few.keypoints.iter().copied().eq(all.keypoints[..9].iter().map(|k| Keypoint { angle: 270.0, ..*k }))
    );
    let doubled = (0..642 * 486).map(|at| picture.pixels[at / 642 / 2 * 321 + at % 642 / 2]).collect();
    let halved = Options { shrink: 2, ..options(200.0) };
    let same = surf.find(&Image { size: [642, 486], pixels: doubled }, None, &halved).unwrap();
    assert!(same.descriptors == all.descriptors && same.keypoints[0].x == 2.0 * all.keypoints[0].x + 0.5);
}

#[test]
fn blank_and_tiny_images_give_nothing_and_noise_overflows_nothing() {
    let (mut surf, mut random) = (Surf::new(&gpu()).unwrap(), fastrand::Rng::with_seed(1));
    for size in [[1, 1], [300, 5], [22, 22], [200, 100]] {
        assert_eq!(surf.find(&image(size, |_, _| 77.0), None, &options(0.0)).unwrap(), Features::default());
    }
    let noise = image([900, 700], |_, _| 0.0).pixels.iter().map(|_| [random.u8(..); 3]).collect();
    let widest = Options { octaves: 8, layers: 8, ..options(0.0) };
    let found = surf.find(&Image { size: [900, 700], pixels: noise }, None, &widest).unwrap();
    assert!(found.keypoints.len() > 4096 && found.descriptors.iter().all(|value| value.is_finite()));
}

#[test]
fn matches_equal_brute_force() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut features = |count: usize| Features {
        keypoints: (0..count)
            .map(|_| Keypoint { laplacian: 2 * random.i32(0..2) - 1, ..Keypoint::zeroed() })
            .collect(),
        descriptors: (0..64 * count)
            .map(|at| if at % 23 == 0 { f32::from(random.u8(..64)) } else { 0.0 })
            .collect(),
    };
    for gpu in gpus() {
        for [queries, candidates] in [[0, 5], [5, 0], [3, 1], [211, 307]] {
            let (a, b) = (features(queries), features(candidates));
            let nearest = |(query, (own, values)): (usize, (&Keypoint, &[f32]))| {
                let same_sign =
                    b.iter().enumerate().filter(|(_, (other, _))| other.laplacian == own.laplacian);
                let squared =
                    |other: &[f32]| values.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
                let mut all: Vec<_> = same_sign.map(|(index, (_, other))| (squared(other), index)).collect();
                all.sort_by(|a, b| a.partial_cmp(b).unwrap());
                (all.len() > 1 && all[0].0 < 0.8 * 0.8 * all[1].0).then(|| [query, all[0].1])
            };
            let expected: Vec<_> = a.iter().enumerate().filter_map(nearest).collect();
            assert_eq!(Matcher::new(&gpu).unwrap().matches(&a, &b).unwrap(), expected);
            assert!(queries < 100 || expected.len() > 30);
        }
    }
}

fn numbers(path: &std::path::Path) -> Vec<f32> {
    let text = std::fs::read_to_string(path).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).map(|word| word.parse().unwrap()).collect()
}

#[test]
fn opencvs_keypoints_and_matches_are_reproduced() {
    let Some(folder) = data("surf") else { return };
    let (mut surf, mut matcher) = (Surf::new(&gpu()).unwrap(), Matcher::new(&gpu()).unwrap());
    let mut find = |name: &str, threshold| {
        let picture = images::read(&folder.join(format!("{name}.png")), images::decode_colour).unwrap();
        surf.find(&picture, None, &options(threshold)).unwrap()
    };
    let (ours, stored) = (find("tsukuba", 100.0).keypoints, numbers(&folder.join("tsukuba_keypoints.txt")));
    let twin = |row: &[f32]| {
        ours.iter()
            .find(|k| (k.x - row[0]).hypot(k.y - row[1]) <= 1.0 && (k.size / row[2] - 1.0).abs() <= 0.1)
    };
    let turns: Vec<f32> =
        stored.chunks(7).filter_map(|row| Some((twin(row)?.angle - row[3]).abs())).collect();
    let (found, count) = (turns.len(), stored.len() / 7);
    println!(
        "tsukuba: {found} of {count} found, among {}; angles differ by {}",
        ours.len(),
        median(turns.clone())
    );
    assert!(found * 10 >= count * 9 && ours.len() * 100 <= count * 115 && median(turns) < 3.0);

    // OpenCV's own right matches and precision, by the same test.
    for (name, other, right_count, precision) in
        [("graf", 2, 654, 0.74), ("graf", 3, 199, 0.49), ("boat", 2, 1126, 0.83), ("boat", 3, 690, 0.75)]
    {
        let (a, b) = (find(&format!("{name}1"), 400.0), find(&format!("{name}{other}"), 400.0));
        let homography = Matrix3::from_row_slice(&numbers(&folder.join(format!("{name}_H1to{other}.txt"))));
        let is_right = |[i, j]: &&[usize; 2]| {
            let moved = homography * Vector3::new(a.keypoints[*i].x, a.keypoints[*i].y, 1.0);
            (moved.x / moved.z - b.keypoints[*j].x).hypot(moved.y / moved.z - b.keypoints[*j].y) <= 3.0
        };
        let matches = matcher.matches(&a, &b).unwrap();
        let right = matches.iter().filter(is_right).count();
        println!("{name} 1-{other}: {right} right of {}", matches.len());
        assert!(right * 100 >= right_count * 85 && right as f64 / matches.len() as f64 >= precision - 0.05);
    }
}

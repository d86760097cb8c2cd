use std::path::Path;

use nalgebra::{Matrix3, Vector3};

use super::*;
use crate::geometry::Image;
use crate::images;
use crate::testing::*;

fn options(threshold: f32) -> Options {
    Options { threshold, ..(&settings().features).into() }
}

fn image<T>([width, height]: [usize; 2], mut pixel: impl FnMut(usize, usize) -> T) -> Image<T> {
    Image {
        size: [width, height],
        pixels: (0..width * height).map(|at| pixel(at % width, at / width)).collect(),
    }
}

const PHOTO_WIDTH: usize = 321;
const PHOTO_HEIGHT: usize = 243;

fn photo() -> Image<[u8; 3]> {
    room([PHOTO_WIDTH, PHOTO_HEIGHT], 1).all_frames()[0].colour.as_ref().unwrap().image.clone()
}

fn distance(keypoint: &Keypoint, x: f32, y: f32) -> f32 {
    (keypoint.x - x).hypot(keypoint.y - y)
}

/// A Gaussian bump in the grey level.
struct Blob {
    x: f32,
    y: f32,
    sigma: f32,
    height: f32,
}

impl Blob {
    fn at(&self, x: f32, y: f32) -> f32 {
        self.height * (-0.5 * ((x - self.x).hypot(y - self.y) / self.sigma).powi(2)).exp()
    }
}

#[test]
fn blobs_give_their_place_scale_sign_and_the_slope_under_them() {
    let blobs = [
        Blob { x: 60.3, y: 70.6, sigma: 3.5, height: 80.0 },
        Blob { x: 170.8, y: 90.2, sigma: 7.0, height: -80.0 },
    ];
    let picture = image([253, 171], |x, y| {
        let bumps: f32 = blobs.iter().map(|blob| blob.at(x as f32, y as f32)).sum();
        [(90.0 + 0.4 * y as f32 + bumps).round() as u8; 3]
    });
    for gpu in gpus() {
        let found = Surf::new(&gpu).unwrap().find(&picture, None, &options(500.0)).unwrap().keypoints;
        for blob in &blobs {
            let near = found.iter().find(|keypoint| distance(keypoint, blob.x, blob.y) < 0.3);
            let keypoint = near.unwrap_or_else(|| panic!("{found:?}"));
            assert!((4.5..6.5).contains(&(keypoint.size / blob.sigma)), "{keypoint:?}");
            assert!(keypoint.laplacian as f32 * blob.height < 0.0, "{keypoint:?}");
            assert!((keypoint.angle - 90.0).abs() < 35.0, "{keypoint:?}");
        }
    }
}

/// Tells whether `to` is what `from` becomes when the photo is turned a quarter clockwise.
fn is_turned_a_quarter(from: &Keypoint, to: &Keypoint) -> bool {
    let turn = (to.angle - from.angle + 360.0) % 360.0;
    distance(to, (PHOTO_HEIGHT - 1) as f32 - from.y, from.x) < 1.5 && (turn - 90.0).abs() < 10.0
}

#[test]
fn a_quarter_turn_keeps_descriptors_and_adds_to_angles() {
    let picture = photo();
    let turned =
        image([PHOTO_HEIGHT, PHOTO_WIDTH], |x, y| picture.pixels[(PHOTO_HEIGHT - 1 - x) * PHOTO_WIDTH + y]);
    for (gpu, extended) in gpus().into_iter().zip([false, true, false]) {
        let mut surf = Surf::new(&gpu).unwrap();
        let options = Options { extended, ..options(200.0) };
        let before = surf.find(&picture, None, &options).unwrap();
        let after = surf.find(&turned, None, &options).unwrap();
        assert_eq!(before.length(), if extended { 128 } else { 64 });
        for (keypoint, values) in before.iter() {
            let squared_length: f32 = values.iter().map(|value| value * value).sum();
            assert!((squared_length - 1.0).abs() < 1e-4, "{squared_length} for {keypoint:?}");
        }
        assert!(before.keypoints.is_sorted_by(|a, b| a.response >= b.response));
        assert_eq!(before, surf.find(&picture, None, &options).unwrap());

        let mut matches = Matcher::new(&gpu).unwrap().matches(&before, &after).unwrap();
        matches.retain(|&[from, to]| is_turned_a_quarter(&before.keypoints[from], &after.keypoints[to]));
        let right = matches.len();
        assert!(right > 100, "{right} right matches");
        assert!(right * 10 > before.keypoints.len() * 7, "{right} of {}", before.keypoints.len());
    }
}

#[test]
fn masks_limits_shrinking_and_upright_do_what_they_say() {
    let picture = photo();
    let mut surf = Surf::new(&gpu()).unwrap();
    let all = surf.find(&picture, None, &options(200.0)).unwrap();

    let mask = image(picture.size, |x, _| x < 150);
    let left = surf.find(&picture, Some(&mask), &options(200.0)).unwrap().keypoints;
    for keypoint in &left {
        assert!(keypoint.x < 158.0, "{keypoint:?} is outside the mask");
    }
    for keypoint in all.keypoints.iter().filter(|keypoint| keypoint.x <= 142.0) {
        assert!(left.contains(keypoint), "{keypoint:?} is missing");
    }

    let few = surf.find(&picture, None, &Options { most: 9, upright: true, ..options(200.0) }).unwrap();
    let strongest: Vec<_> =
        all.keypoints[..9].iter().map(|keypoint| Keypoint { angle: 270.0, ..*keypoint }).collect();
    assert_eq!(few.keypoints, strongest);

    let doubled =
        image([2 * PHOTO_WIDTH, 2 * PHOTO_HEIGHT], |x, y| picture.pixels[y / 2 * PHOTO_WIDTH + x / 2]);
    let shrunk = surf.find(&doubled, None, &Options { shrink: 2, ..options(200.0) }).unwrap();
    assert!(shrunk.descriptors == all.descriptors, "shrinking changed the descriptors");
    let first = all.keypoints[0];
    let enlarged =
        Keypoint { x: 2.0 * first.x + 0.5, y: 2.0 * first.y + 0.5, size: 2.0 * first.size, ..first };
    assert_eq!(shrunk.keypoints[0], enlarged);
}

#[test]
fn blank_and_tiny_images_give_nothing_and_noise_overflows_nothing() {
    let mut surf = Surf::new(&gpu()).unwrap();
    for size in [[1, 1], [300, 5], [22, 22], [200, 100]] {
        let found = surf.find(&image(size, |_, _| [77; 3]), None, &options(0.0)).unwrap();
        assert_eq!(found, Features::default(), "{size:?}");
    }
    let mut random = fastrand::Rng::with_seed(1);
    let noise = image([900, 700], |_, _| [random.u8(..); 3]);
    let found = surf.find(&noise, None, &Options { octaves: 8, layers: 8, ..options(0.0) }).unwrap();
    assert!(found.keypoints.len() > 4096, "{} keypoints", found.keypoints.len());
    assert!(found.descriptors.iter().all(|value| value.is_finite()));
}

/// The descriptors are sparse whole numbers, so that their distances are exact in any arithmetic.
fn random_features(random: &mut fastrand::Rng, count: usize) -> Features {
    let keypoint = |_| Keypoint { laplacian: 2 * random.i32(0..2) - 1, ..Keypoint::zeroed() };
    let keypoints = (0..count).map(keypoint).collect();
    let value = |at: usize| if at.is_multiple_of(23) { f32::from(random.u8(..64)) } else { 0.0 };
    Features { keypoints, descriptors: (0..64 * count).map(value).collect() }
}

fn brute_force_matches(queries: &Features, candidates: &Features) -> Vec<[usize; 2]> {
    let mut matches = Vec::new();
    for (query, (keypoint, values)) in queries.iter().enumerate() {
        let mut ranked = Vec::new();
        for (index, (other, other_values)) in candidates.iter().enumerate() {
            if other.laplacian == keypoint.laplacian {
                let squared: f32 = values.iter().zip(other_values).map(|(a, b)| (a - b).powi(2)).sum();
                ranked.push((squared, index));
            }
        }
        ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
        if let [(nearest, index), (second, _), ..] = ranked[..]
            && nearest < 0.8 * 0.8 * second
        {
            matches.push([query, index]);
        }
    }
    matches
}

#[test]
fn matches_equal_brute_force() {
    let mut random = fastrand::Rng::with_seed(4);
    for gpu in gpus() {
        for (query_count, candidate_count) in [(0, 5), (5, 0), (3, 1), (211, 307)] {
            let queries = random_features(&mut random, query_count);
            let candidates = random_features(&mut random, candidate_count);
            let expected = brute_force_matches(&queries, &candidates);
            assert_eq!(Matcher::new(&gpu).unwrap().matches(&queries, &candidates).unwrap(), expected);
            if query_count >= 100 {
                assert!(expected.len() > 30, "only {} matches were compared", expected.len());
            }
        }
    }
}

fn numbers(path: &Path) -> Vec<f32> {
    let text = std::fs::read_to_string(path).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).map(|word| word.parse().unwrap()).collect()
}

fn features_of(surf: &mut Surf, folder: &Path, name: &str, threshold: f32) -> Features {
    let picture = images::read(&folder.join(format!("{name}.png")), images::decode_colour).unwrap();
    surf.find(&picture, None, &options(threshold)).unwrap()
}

#[test]
fn opencvs_keypoints_are_reproduced() {
    let Some(folder) = data("surf") else { return };
    let ours = features_of(&mut Surf::new(&gpu()).unwrap(), &folder, "tsukuba", 100.0).keypoints;
    let stored = numbers(&folder.join("tsukuba_keypoints.txt"));
    let (theirs, _) = stored.as_chunks::<7>();
    let mut turns = Vec::new();
    for &[x, y, size, angle, ..] in theirs {
        let is_twin = |own: &&Keypoint| distance(own, x, y) <= 1.0 && (own.size / size - 1.0).abs() <= 0.1;
        if let Some(twin) = ours.iter().find(is_twin) {
            turns.push((twin.angle - angle).abs());
        }
    }
    let found = turns.len();
    let count = theirs.len();
    let turn = median(turns);
    println!("tsukuba: {found} of {count} found, among {}; angles differ by {turn}", ours.len());
    assert!(found * 10 >= count * 9, "{found} of {count} found");
    assert!(ours.len() * 100 <= count * 115, "{} keypoints for {count}", ours.len());
    assert!(turn < 3.0, "angles differ by {turn} degrees");
}

/// How OpenCV does, by the same test, between the first image of a scene and another.
struct Reference {
    scene: &'static str,
    other: usize,
    right: usize,
    precision: f64,
}

#[test]
fn opencvs_matches_are_reproduced() {
    let Some(folder) = data("surf") else { return };
    let gpu = gpu();
    let mut surf = Surf::new(&gpu).unwrap();
    let mut matcher = Matcher::new(&gpu).unwrap();
    let references = [
        Reference { scene: "graf", other: 2, right: 654, precision: 0.74 },
        Reference { scene: "graf", other: 3, right: 199, precision: 0.49 },
        Reference { scene: "boat", other: 2, right: 1126, precision: 0.83 },
        Reference { scene: "boat", other: 3, right: 690, precision: 0.75 },
    ];
    for reference in references {
        let Reference { scene, other, .. } = reference;
        let first = features_of(&mut surf, &folder, &format!("{scene}1"), 400.0);
        let second = features_of(&mut surf, &folder, &format!("{scene}{other}"), 400.0);
        let homography = Matrix3::from_row_slice(&numbers(&folder.join(format!("{scene}_H1to{other}.txt"))));
        let matches = matcher.matches(&first, &second).unwrap();
        let mut right = 0;
        for &[from, to] in &matches {
            let moved = homography * Vector3::new(first.keypoints[from].x, first.keypoints[from].y, 1.0);
            if distance(&second.keypoints[to], moved.x / moved.z, moved.y / moved.z) <= 3.0 {
                right += 1;
            }
        }
        let summary = format!("{scene} 1-{other}: {right} right of {}", matches.len());
        println!("{summary}");
        assert!(right * 100 >= reference.right * 85, "{summary}");
        assert!(right as f64 / matches.len() as f64 >= reference.precision - 0.05, "{summary}");
    }
}

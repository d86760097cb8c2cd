//! Checking SURF and its matching, on blobs at known places.

use super::verdict::{Verdict, percent_wrong};
use crate::geometry::Image;
use crate::gpu::Gpu;
use crate::map::features::{Features, Matcher, Options, Surf};
use crate::{Config, Result};

const SIZE: [usize; 2] = [256, 192];
/// The second image is the first, moved by this much.
const SHIFT: [f32; 2] = [8.0, -4.0];
const BLOB_SIGMA: f32 = 4.0;
const TOLERANCE_PIXELS: f32 = 1.5;

/// The blobs lie on a jittered grid, so that each has surroundings of its own. The third number is a blob's contrast.
fn blobs() -> Vec<[f32; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let blob = |index: usize| {
        let [x, y] = [index % 6, index / 6].map(|place| 44.0 + 30.0 * place as f32 + 10.0 * random.f32());
        [x, y, (70.0 + 40.0 * random.f32()) * if random.bool() { 1.0 } else { -1.0 }]
    };
    (0..24).map(blob).collect()
}

fn picture(blobs: &[[f32; 3]], shift: [f32; 2]) -> Image<[u8; 3]> {
    let pixel = |index: usize| {
        let x = (index % SIZE[0]) as f32 - shift[0];
        let y = (index / SIZE[0]) as f32 - shift[1];
        let level = |&[blob_x, blob_y, contrast]: &[f32; 3]| {
            contrast
                * (-((x - blob_x).powi(2) + (y - blob_y).powi(2)) / (2.0 * BLOB_SIGMA * BLOB_SIGMA)).exp()
        };
        [(128.0 + blobs.iter().map(level).sum::<f32>()) as u8; 3]
    };
    Image { size: SIZE, pixels: (0..SIZE[0] * SIZE[1]).map(pixel).collect() }
}

/// The index of the strongest keypoint on a blob, if that has the blob's sign.
fn keypoint_on(features: &Features, [x, y, contrast]: [f32; 3], shift: [f32; 2]) -> Option<usize> {
    features.keypoints.iter().position(|keypoint| {
        (keypoint.x - x - shift[0]).hypot(keypoint.y - y - shift[1]) < TOLERANCE_PIXELS
            && (keypoint.laplacian < 0) == (contrast > 0.0)
    })
}

pub fn features(gpu: &Gpu) -> Result<Vec<Verdict>> {
    let blobs = blobs();
    // A round blob has no orientation.
    let options = Options { upright: true, ..Options::from(&Config::default().settings.features) };
    let mut surf = Surf::new(gpu)?;
    let first = surf.find(&picture(&blobs, [0.0; 2]), None, &options)?;
    let second = surf.find(&picture(&blobs, SHIFT), None, &options)?;
    let matches = Matcher::new(gpu)?.matches(&first, &second)?;
    let pairs: Vec<Option<[usize; 2]>> = blobs
        .iter()
        .map(|&blob| Some([keypoint_on(&first, blob, [0.0; 2])?, keypoint_on(&second, blob, SHIFT)?]))
        .collect();
    let are_matched = pairs.iter().map(|pair| pair.is_some_and(|pair| matches.contains(&pair)));
    Ok(vec![
        Verdict::within(
            "features",
            percent_wrong(pairs.iter().map(Option::is_some)),
            0.0,
            "% of blobs not found",
        ),
        Verdict::within("matching", percent_wrong(are_matched), 10.0, "% of blobs not matched"),
    ])
}

//! Small copies of frames, in host memory.

use nalgebra::Vector3;

use super::pyramid::Pyramids;
use super::raycast::Raycast;
use crate::Result;
use crate::geometry::Intrinsics;
use crate::gpu::Buffer;

/// A thumbnail is about 160x120.
pub const MAX_THUMBNAIL_PIXELS: usize = 28_000;
/// Neighbouring pixels are on one surface if their depths differ by less than this many times their width.
const MAX_STEP_PIXELS: f32 = 6.0;

/// A frame at a small size.
#[derive(Clone, Debug, PartialEq)]
pub struct Thumbnail {
    pub camera: Intrinsics,
    /// Each pixel's depth in metres (0 for none) and intensity (negative for none).
    pub pixels: Vec<[f32; 2]>,
    pub colour_is_estimated: bool,
}

impl Thumbnail {
    pub fn has_colour(&self) -> bool {
        self.pixels.iter().any(|[_, intensity]| *intensity >= 0.0)
    }

    /// Returns the median depth of a sample of the pixels, or 1 m if they have none.
    pub fn usual_depth_m(&self) -> f64 {
        let sample = self.pixels.iter().step_by(7);
        let mut depths: Vec<f32> =
            sample.map(|&[depth_m, _]| depth_m).filter(|&depth_m| depth_m > 0.0).collect();
        depths.sort_unstable_by(f32::total_cmp);
        depths.get(depths.len() / 2).map_or(1.0, |&depth_m| f64::from(depth_m))
    }

    /// Returns the planes that a raycast of this width and height would give, each `plane_length` values long.
    pub(super) fn to_maps(&self, [width, height]: [usize; 2], plane_length: usize) -> Vec<f32> {
        let points = Points::of(self);
        let own_columns: Vec<usize> = (0..width).map(|column| column * self.camera.width / width).collect();
        let mut maps = vec![0.0; Raycast::PLANES * plane_length];
        for row in 0..height {
            let y = row * self.camera.height / height;
            for (column, &x) in own_columns.iter().enumerate() {
                let Some(normal) = points.normal_at(x, y) else { continue };
                let point = points.at(x, y);
                let [_, intensity] = self.pixels[y * self.camera.width + x];
                let values = [point.x, point.y, point.z, normal.x, normal.y, normal.z, intensity];
                for (plane, value) in values.into_iter().enumerate() {
                    maps[plane * plane_length + row * width + column] = value;
                }
            }
        }
        maps
    }
}

/// A thumbnail's pixels as points in its camera's frame.
struct Points<'a> {
    thumbnail: &'a Thumbnail,
    /// The x of the ray through each column, and the y of the ray through each row, where z is 1.
    ray_x: Vec<f32>,
    ray_y: Vec<f32>,
    /// A neighbour on the same surface differs by less than this share of the depth.
    max_step: f32,
}

impl<'a> Points<'a> {
    fn of(thumbnail: &'a Thumbnail) -> Self {
        let camera = &thumbnail.camera;
        Self {
            thumbnail,
            ray_x: (0..camera.width).map(|x| camera.ray(x as f64, 0.0).x as f32).collect(),
            ray_y: (0..camera.height).map(|y| camera.ray(0.0, y as f64).y as f32).collect(),
            max_step: MAX_STEP_PIXELS / camera.fx as f32,
        }
    }

    fn at(&self, x: usize, y: usize) -> Vector3<f32> {
        let [depth_m, _] = self.thumbnail.pixels[y * self.thumbnail.camera.width + x];
        Vector3::new(self.ray_x[x], self.ray_y[y], 1.0) * depth_m
    }

    /// Returns the normal that comes from those of a pixel's neighbours that are on its own surface, if they give one.
    fn normal_at(&self, x: usize, y: usize) -> Option<Vector3<f32>> {
        let camera = &self.thumbnail.camera;
        let centre = self.at(x, y);
        let on_surface = |x: usize, y: usize| {
            let other = self.at(x, y);
            if (other.z - centre.z).abs() < self.max_step * centre.z { other } else { centre }
        };
        let right = on_surface((x + 1).min(camera.width - 1), y) - on_surface(x.saturating_sub(1), y);
        let down = on_surface(x, (y + 1).min(camera.height - 1)) - on_surface(x, y.saturating_sub(1));
        down.cross(&right).try_normalize(0.0)
    }
}

/// Reads back a small copy of the frame that a tracker last took.
#[derive(Clone)]
pub struct ThumbnailReader {
    live: Buffer<[f32; 2]>,
    /// The index in `live` of the first pixel of the level that is read.
    first: usize,
    camera: Intrinsics,
    colour_is_estimated: bool,
}

impl ThumbnailReader {
    /// Makes a reader of the finest level that is small enough.
    pub(super) fn new(pyramids: &Pyramids, colour_is_estimated: bool) -> Self {
        let levels = &pyramids.levels;
        let level = levels[levels.partition_point(|level| level.camera.pixels() > MAX_THUMBNAIL_PIXELS)];
        Self { live: pyramids.live.clone(), first: level.first, camera: level.camera, colour_is_estimated }
    }

    pub fn read(&self) -> Result<Thumbnail> {
        let mut pixels = vec![[0.0; 2]; self.camera.pixels()];
        self.live.read_at(self.first, &mut pixels)?;
        Ok(Thumbnail { camera: self.camera, pixels, colour_is_estimated: self.colour_is_estimated })
    }
}

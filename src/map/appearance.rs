//! All that is needed to recognise a view and to place it: a thumbnail, and SURF features with their depth.

#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use nalgebra::{Point3, Vector2, Vector3};

use super::features::{Features, Keypoint};
use super::two_views::Ray;
use crate::geometry::{Frame, Intrinsics};
use crate::odometry::{MAX_THUMBNAIL_PIXELS, Observation, Thumbnail};

pub const DESCRIPTOR_VALUES: usize = 64;
/// No value of a unit descriptor is often above 0.63, so this scale fills a byte.
const DESCRIPTOR_SCALE: f32 = 200.0;
const MAX_LANDMARKS: usize = 700;

/// A saved scan holds these bytes as they lie in memory, so the order and the types of the fields are fixed.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Landmark {
    /// Where it is in the colour image.
    pub pixel: [f32; 2],
    /// Where it is in the depth camera's frame.
    pub point: [f32; 3],
    pub laplacian: i32,
    pub descriptor: [i8; DESCRIPTOR_VALUES],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Appearance {
    pub thumbnail: Thumbnail,
    /// The strongest comes first.
    pub landmarks: Vec<Landmark>,
}

/// The frame's depth along the ray through `point`, if the 5x5 pixels around that are on one surface.
fn depth_towards(frame: &Frame, point: &Point3<f64>) -> Option<f64> {
    let camera = &frame.calibration.depth;
    let [x, y] = frame.calibration.depth_distortion.apply([point.x / point.z, point.y / point.z]);
    let [u, v] = camera.project(&[x, y, 1.0].into());
    let is_inside = |at: f64, side: usize| (2.0..side as f64 - 3.0).contains(&at);
    if !(point.z > 0.0 && is_inside(u, camera.width) && is_inside(v, camera.height)) {
        return None;
    }
    let corner = ((v + 0.5) as usize - 2) * camera.width + (u + 0.5) as usize - 2;
    let mut sum = 0.0;
    let mut least = f32::MAX;
    let mut most = 0f32;
    for row in [0, 2, 4] {
        for column in [0, 2, 4] {
            let z = frame.depth_m(corner + row * camera.width + column)?;
            sum += z;
            least = least.min(z);
            most = most.max(z);
        }
    }
    let is_smooth = f64::from((most - least) / least) < 0.02 + 16.0 / camera.fx;
    is_smooth.then_some(f64::from(sum) / 9.0)
}

/// The line of points that a colour pixel may show, in the depth camera's frame: its origin and its direction.
fn line_through(observation: &Observation, keypoint: &Keypoint) -> Option<(Point3<f64>, Vector3<f64>)> {
    let camera = observation.frame.calibration.colour?;
    let distorted = camera.intrinsics.ray(f64::from(keypoint.x), f64::from(keypoint.y)).xy();
    let mut ray = distorted;
    for _ in 0..8 {
        ray = ray + distorted - Vector2::from(camera.distortion.apply(ray.into()));
    }
    let depth_from_colour = (camera.colour_from_depth * observation.later_from_now).inverse();
    Some((depth_from_colour * Point3::origin(), depth_from_colour * ray.push(1.0)))
}

/// A feature as the depth camera would have seen it. Without a depth, it is taken to be far away.
pub fn ray_of(observation: &Observation, keypoint: &Keypoint, usual_depth_m: f64) -> Option<Ray> {
    if let Some(point) = point_at(observation, keypoint, usual_depth_m) {
        return Some(Ray { direction: point.coords / point.z, depth_m: Some(point.z) });
    }
    let (_, direction) = line_through(observation, keypoint)?;
    Some(Ray { direction: direction / direction.z, depth_m: None })
}

/// The point that a colour pixel shows. Each guess at its depth, from `first_guess_m` on, says where in the depth
/// image to read a better one.
fn point_at(observation: &Observation, keypoint: &Keypoint, first_guess_m: f64) -> Option<Point3<f64>> {
    let (origin, direction) = line_through(observation, keypoint)?;
    let at_depth = |z: f64| origin + direction * ((z - origin.z) / direction.z);
    let mut guess_m = first_guess_m;
    for _ in 0..4 {
        let read_m = depth_towards(&observation.frame, &at_depth(guess_m))?;
        if (read_m / guess_m - 1.0).abs() < 0.01 {
            return Some(at_depth(read_m));
        }
        guess_m = read_m;
    }
    None
}

/// The thumbnail has no depth for what is moving, out of range or outside the object's box.
fn shows(thumbnail: &Thumbnail, point: &Point3<f64>) -> bool {
    let camera = &thumbnail.camera;
    let [x, y] = camera.project(&point.coords).map(|at| (at + 0.5) as usize);
    let pixel = thumbnail.pixels.get(y * camera.width + x.min(camera.width - 1));
    pixel.is_some_and(|&[depth_m, _]| depth_m > 0.0)
}

fn to_byte(value: f32) -> i8 {
    (value * DESCRIPTOR_SCALE + 0.5f32.copysign(value)) as i8
}

/// Depth in millimetres, and intensity from 1 to 65535. In both, 0 is for none.
fn pack_pixel(&[depth_m, intensity]: &[f32; 2]) -> [u16; 2] {
    let millimetres = if depth_m < 65.0 { (depth_m * 1e3 + 0.5) as u16 } else { 0 };
    // Bits past the first ten are noise, which does not compress.
    [millimetres, ((intensity * 1024.0).round() * 64.0 + 1.0) as u16]
}

fn unpack_pixel(bytes: &[u8]) -> [f32; 2] {
    let [millimetres, level] = bytemuck::pod_read_unaligned::<[u16; 2]>(bytes).map(f32::from);
    [millimetres * 1e-3, if level > 0.0 { (level - 1.0) / 65534.0 } else { -1.0 }]
}

impl Appearance {
    /// Keeps the strongest of the observation's `features` that have a depth, and that its thumbnail shows too.
    pub fn new(observation: &Observation, features: &Features) -> Self {
        let usual_depth_m = observation.thumbnail.usual_depth_m();
        let mut landmarks = Vec::new();
        for (keypoint, values) in features.iter() {
            if landmarks.len() == MAX_LANDMARKS {
                break;
            }
            if let Some(point) = point_at(observation, keypoint, usual_depth_m)
                && shows(&observation.thumbnail, &point)
            {
                landmarks.push(Landmark {
                    pixel: [keypoint.x, keypoint.y],
                    point: point.cast().into(),
                    laplacian: keypoint.laplacian,
                    descriptor: std::array::from_fn(|at| to_byte(values[at])),
                });
            }
        }
        Self { thumbnail: observation.thumbnail.clone(), landmarks }
    }

    /// The landmarks as the matcher takes them.
    pub fn features(&self) -> Features {
        let keypoint = |landmark: &Landmark| Keypoint { laplacian: landmark.laplacian, ..Keypoint::zeroed() };
        let values = self.landmarks.iter().flat_map(|landmark| landmark.descriptor);
        Features {
            keypoints: self.landmarks.iter().map(keypoint).collect(),
            descriptors: values.map(f32::from).collect(),
        }
    }

    /// Seven doubles (the thumbnail's camera, and 1 if its colour camera was estimated), the thumbnail's pixels, and
    /// the landmarks. A saved scan holds these bytes as they are (`docs/files.md`).
    pub fn to_bytes(&self) -> Vec<u8> {
        let Intrinsics { width, height, fx, fy, cx, cy } = self.thumbnail.camera;
        let header =
            [width as f64, height as f64, fx, fy, cx, cy, f64::from(self.thumbnail.colour_is_estimated)];
        let pixels: Vec<[u16; 2]> = self.thumbnail.pixels.iter().map(pack_pixel).collect();
        [bytemuck::bytes_of(&header), bytemuck::cast_slice(&pixels), bytemuck::cast_slice(&self.landmarks)]
            .concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (header, rest) = bytes.split_at_checked(size_of::<[f64; 7]>())?;
        let [width, height, lens @ .., estimated]: [f64; 7] = bytemuck::pod_read_unaligned(header);
        let camera = Intrinsics::new([width as usize, height as usize], lens);
        let count = camera.width.checked_mul(camera.height)?;
        if !(1..=MAX_THUMBNAIL_PIXELS).contains(&count) {
            return None;
        }
        let (pixels, landmarks) = rest.split_at_checked(4 * count)?;
        let pixels = pixels.chunks_exact(4).map(unpack_pixel).collect();
        let landmarks = landmarks.chunks_exact(size_of::<Landmark>()).take(MAX_LANDMARKS);
        Some(Self {
            thumbnail: Thumbnail { camera, pixels, colour_is_estimated: estimated != 0.0 },
            landmarks: landmarks.map(bytemuck::pod_read_unaligned).collect(),
        })
    }
}

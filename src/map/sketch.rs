//! All that is needed to recognise a view and to place it: a thumbnail, and SURF features with their depth.

use bytemuck::{Pod, Zeroable};
use nalgebra::{Point3, Vector2};

use crate::geometry::{Frame, Intrinsics, Pose};
use crate::map::features::{Features, Keypoint};
use crate::odometry::{MAX_THUMBNAIL_PIXELS, Thumbnail};

pub const DESCRIPTOR_VALUES: usize = 64;
/// No value of a unit descriptor is often above 0.63, so this fills a byte.
const DESCRIPTOR_SCALE: f32 = 200.0;
const MAX_LANDMARKS: usize = 700;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Landmark {
    /// In the colour image.
    pub pixel: [f32; 2],
    /// In the depth camera's frame.
    pub point: [f32; 3],
    pub laplacian: i32,
    pub descriptor: [i8; DESCRIPTOR_VALUES],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sketch {
    pub thumbnail: Thumbnail,
    /// Strongest first.
    pub landmarks: Vec<Landmark>,
}

/// A frame with what the scanner has already worked out about it.
#[derive(Clone)]
pub struct Sighting {
    pub frame: Frame,
    pub later_from_now: Pose,
    pub thumbnail: Thumbnail,
}

impl Sighting {
    /// The depth along a ray of the depth camera, if the pixels around it are on one surface.
    fn depth_towards(&self, point: &Point3<f64>) -> Option<f64> {
        let calibration = &self.frame.calibration;
        let [x, y] = calibration.depth_distortion.apply([point.x / point.z, point.y / point.z]);
        let ([u, v], [width, height]) =
            (calibration.depth.project(&[x, y, 1.0].into()), calibration.depth.size());
        if !(point.z > 0.0
            && (2.0..width as f64 - 3.0).contains(&u)
            && (2.0..height as f64 - 3.0).contains(&v))
        {
            return None;
        }
        let corner = ((v + 0.5) as usize - 2) * width + (u + 0.5) as usize - 2;
        let (mut sum, mut least, mut most) = (0.0, f32::MAX, 0f32);
        for tap in 0..9 {
            let z = self.frame.depth_m(corner + tap / 3 * 2 * width + tap % 3 * 2)?;
            (sum, least, most) = (sum + z, least.min(z), most.max(z));
        }
        (f64::from((most - least) / least) < 0.02 + 16.0 / calibration.depth.fx)
            .then_some(f64::from(sum) / 9.0)
    }

    /// The point that a colour pixel shows. Each guess at its depth says where to read a better one.
    fn point_at(&self, keypoint: &Keypoint, usual_m: f64) -> Option<Point3<f64>> {
        let camera = self.frame.calibration.colour?;
        let seen = camera.intrinsics.ray(f64::from(keypoint.x), f64::from(keypoint.y)).xy();
        let ray = (0..8).fold(seen, |ray, _| ray + seen - Vector2::from(camera.distortion.apply(ray.into())));
        let depth_from_colour = (camera.colour_from_depth * self.later_from_now).inverse();
        let (origin, direction) = (depth_from_colour * Point3::origin(), depth_from_colour * ray.push(1.0));
        let at = |z: f64| origin + direction * ((z - origin.z) / direction.z);
        let mut z = usual_m;
        for _ in 0..4 {
            let before = z;
            z = self.depth_towards(&at(z))?;
            if (z / before - 1.0).abs() < 0.01 {
                return Some(at(z));
            }
        }
        None
    }

    /// Keeps the strongest of `features` that have a depth, and that the thumbnail has too: it lacks what is out of
    /// range or outside the object's box.
    pub fn sketch(&self, features: &Features) -> Sketch {
        let usual_m = self.thumbnail.usual_depth_m();
        let landmark = |(keypoint, values): (&Keypoint, &[f32])| {
            let (point, Thumbnail { camera, pixels, .. }) =
                (self.point_at(keypoint, usual_m)?, &self.thumbnail);
            let [x, y] = camera.project(&point.coords).map(|at| (at + 0.5) as usize);
            (pixels.get(y * camera.width + x.min(camera.width - 1))?[0] > 0.0).then(|| Landmark {
                pixel: [keypoint.x, keypoint.y],
                point: point.cast().into(),
                laplacian: keypoint.laplacian,
                descriptor: std::array::from_fn(|at| {
                    (values[at] * DESCRIPTOR_SCALE + 0.5f32.copysign(values[at])) as i8
                }),
            })
        };
        let landmarks = features.iter().filter_map(landmark).take(MAX_LANDMARKS).collect();
        Sketch { thumbnail: self.thumbnail.clone(), landmarks }
    }
}

impl Sketch {
    /// The landmarks as the matcher takes them.
    pub fn features(&self) -> Features {
        let keypoint = |landmark: &Landmark| Keypoint { laplacian: landmark.laplacian, ..Keypoint::zeroed() };
        let values = self.landmarks.iter().flat_map(|landmark| landmark.descriptor);
        Features {
            keypoints: self.landmarks.iter().map(keypoint).collect(),
            descriptors: values.map(f32::from).collect(),
        }
    }

    /// The thumbnail's camera as six doubles, and a seventh that is 1 if its colour camera was estimated; for each pixel, depth in millimetres and intensity from 1 to 65535;
    /// then the landmarks.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Intrinsics { width, height, fx, fy, cx, cy } = self.thumbnail.camera;
        let word = |&[z, lit]: &[f32; 2]| {
            [if z < 65.0 { (z * 1e3 + 0.5) as u16 } else { 0 }, (lit * 65534.0 + 1.5) as u16]
        };
        let words: Vec<[u16; 2]> = self.thumbnail.pixels.iter().map(word).collect();
        let camera =
            [width as f64, height as f64, fx, fy, cx, cy, f64::from(self.thumbnail.colour_is_estimated)];
        [bytemuck::bytes_of(&camera), bytemuck::cast_slice(&words), bytemuck::cast_slice(&self.landmarks)]
            .concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (header, rest) = bytes.split_at_checked(size_of::<[f64; 7]>())?;
        let [width, height, lens @ .., estimated]: [f64; 7] = bytemuck::pod_read_unaligned(header);
        let camera = Intrinsics::new([width as usize, height as usize], lens);
        let pixels = camera
            .width
            .checked_mul(camera.height)
            .filter(|count| (1..=MAX_THUMBNAIL_PIXELS).contains(count))?;
        let (words, landmarks) = rest.split_at_checked(4 * pixels)?;
        let pixel = |word: &[u8]| {
            let [z, lit] = bytemuck::pod_read_unaligned::<[u16; 2]>(word).map(f32::from);
            [z * 1e-3, if lit > 0.0 { (lit - 1.0) / 65534.0 } else { -1.0 }]
        };
        let landmarks = landmarks.chunks_exact(size_of::<Landmark>()).take(MAX_LANDMARKS);
        Some(Self {
            thumbnail: Thumbnail {
                camera,
                pixels: words.chunks_exact(4).map(pixel).collect(),
                colour_is_estimated: estimated != 0.0,
            },
            landmarks: landmarks.map(bytemuck::pod_read_unaligned).collect(),
        })
    }
}

//! What one photograph shows of the mesh, and how its pixels are to be moved and corrected.
//!
//! A view is a small ideal pinhole camera where the colour camera was. Its warp leads from a pixel of that to the place
//! in the photograph, and so holds the lens, the rolling shutter and every error of the pose and the mesh.

use nalgebra::{Point3, Vector2, Vector3};

use super::grid::Grid;
use super::outline::{Ball, Outline, RUN};
use super::photo::Photo;
use super::trust;
use crate::Result;
use crate::geometry::{Image, Intrinsics, Pose, Surface};

/// A view has about this many pixels.
const VIEW_PIXELS: f64 = 320.0 * 240.0;
/// The nodes of the fields are this many of a view's pixels apart.
const WARP_SPACING: usize = 12;
const TINT_SPACING: usize = 20;
const DISAGREEMENT_SPACING: usize = 8;
const NEAR_M: f32 = 0.05;
/// The mesh is drawn this much further than the sensor's range, since poses have changed since it was fused.
const RANGE_MARGIN: f32 = 1.1;
/// A surface is not shown if the cosine between its normal and the way to the camera is less than this.
const MIN_FACING: f32 = 0.08;
/// Trust in a surface is whole from this cosine on.
const FULL_FACING: f32 = 0.3;
/// A point is hidden if it is this share of its depth behind the mesh, beside what its slope explains.
const HIDDEN_SHARE: f32 = 0.01;

pub struct View {
    pub photo: Photo,
    pub size: [usize; 2],
    camera: Camera,
    /// The mesh's depth, in steps that divide the camera's range by `u16::MAX`.
    depth: Vec<u16>,
    /// How surely each pixel shows the mesh and nothing else, out of 255.
    trust: Vec<u8>,
    /// The largest photograph has this many pixels along one of the view's.
    detail: f32,
    /// The offsets that the calibration gives, and those that were learnt on top of them.
    lens_warp: Grid<2>,
    pub warp: Grid<2>,
    /// A colour is multiplied by the gain, and the tint is added.
    pub gain: Vector3<f32>,
    pub tint: Grid<3>,
    /// By how many levels the photograph differs from the others there.
    pub disagreement: Grid<1>,
    pub sharpness: f32,
}

/// How a view shows one point.
pub struct Sight {
    pub pixel: Vector2<f32>,
    /// This runs from 0 to 1.
    pub trust: f32,
    /// The photograph has this many pixels along a metre of the surface.
    pub pixels_per_m: f32,
}

struct Camera {
    /// The directions of its x, y and z in the world.
    axes: [Vector3<f32>; 3],
    position: Vector3<f32>,
    focal: Vector2<f32>,
    centre: Vector2<f32>,
    size: Vector2<f32>,
    range_m: f32,
}

impl Camera {
    fn new(lens: &Intrinsics, view_from_world: &Pose, range_m: f32) -> Self {
        Self {
            axes: [0, 1, 2].map(|axis| (view_from_world.inverse() * Vector3::ith(axis, 1.0)).cast()),
            position: view_from_world.inverse().translation.vector.cast(),
            focal: Vector2::new(lens.fx, lens.fy).cast(),
            centre: Vector2::new(lens.cx, lens.cy).cast(),
            size: Vector2::from(lens.size()).cast(),
            range_m,
        }
    }

    #[inline]
    fn turned(&self, offset: &Vector3<f32>) -> Vector3<f32> {
        let [right, down, forward] = &self.axes;
        Vector3::new(right.dot(offset), down.dot(offset), forward.dot(offset))
    }

    /// The pixel and the depth of a point that is `offset` from the camera.
    #[inline]
    fn project(&self, offset: &Vector3<f32>) -> (Vector2<f32>, f32) {
        let seen = self.turned(offset);
        let ray = Vector2::new(seen.x, seen.y) / seen.z;
        (Vector2::new(ray.x * self.focal.x, ray.y * self.focal.y) + self.centre, seen.z)
    }

    fn may_see(&self, ball: &Ball) -> bool {
        let seen = self.turned(&(ball.middle - self.position));
        let is_within_sides = |axis: usize| {
            let slope = self.centre[axis].max(self.size[axis] - self.centre[axis]) / self.focal[axis].abs();
            seen[axis].abs() - slope * seen.z < ball.radius_m * slope.hypot(1.0)
        };
        seen.z - ball.radius_m < self.range_m && is_within_sides(0) && is_within_sides(1)
    }

    /// The depth of the mesh at each pixel, which is infinite where there is none.
    fn draw(&self, mesh: &Surface, outline: &Outline, size: [usize; 2]) -> Image<f32> {
        let mut nearness = Image { size, pixels: vec![0.0; size[0] * size[1]] };
        for (run, _) in mesh.triangles.chunks(RUN).zip(&outline.0).filter(|(_, ball)| self.may_see(ball)) {
            for triangle in run {
                let corners =
                    triangle.map(|at| self.project(&(mesh.points[at as usize].at() - self.position)));
                if corners.iter().all(|&(_, depth_m)| depth_m > NEAR_M) {
                    draw_triangle(&mut nearness, corners);
                }
            }
        }
        nearness.map(f32::recip)
    }
}

/// Raises each pixel under a triangle to the inverse of its depth, which is linear across the image.
fn draw_triangle(nearness: &mut Image<f32>, corners: [(Vector2<f32>, f32); 3]) {
    let [a, b, c] = corners.map(|(pixel, _)| pixel);
    let span = |axis: usize| {
        let least = a[axis].min(b[axis]).min(c[axis]);
        let most = a[axis].max(b[axis]).max(c[axis]);
        (least + 0.9999) as usize..((most + 1.0) as usize).min(nearness.size[axis])
    };
    let columns = span(0);
    let area = (b - a).perp(&(c - a));
    for row in span(1) {
        for column in columns.clone() {
            let at = Vector2::new(column as f32, row as f32);
            let of_a = (b - at).perp(&(c - at)) / area;
            let of_b = (c - at).perp(&(a - at)) / area;
            let of_c = 1.0 - of_a - of_b;
            if of_a >= -1e-4 && of_b >= -1e-4 && of_c >= -1e-4 {
                let pixel = &mut nearness.pixels[row * nearness.size[0] + column];
                *pixel = pixel.max(of_a / corners[0].1 + of_b / corners[1].1 + of_c / corners[2].1);
            }
        }
    }
}

impl View {
    /// Returns `None` if the photo has no colour, or shows none of the mesh.
    pub fn new(photo: &Photo, mesh: &Surface, outline: &Outline) -> Result<Option<Self>> {
        let frame = &photo.frame;
        let Some(colour) = frame.calibration.colour else { return Ok(None) };
        let shrink = (colour.intrinsics.pixels() as f64 / VIEW_PIXELS).sqrt().max(1.0);
        let size = colour.intrinsics.size().map(|side| ((side as f64 / shrink).round() as usize).max(2));
        let lens = colour.intrinsics.resized(size);
        let view_from_depth = colour.colour_from_depth * frame.later_from_now;
        let range_m = RANGE_MARGIN * frame.sensor.max_depth_m;
        let camera = Camera::new(&lens, &(view_from_depth * photo.camera_from_world), range_m);
        let depth_m = camera.draw(mesh, outline, size);
        let Some(usual_depth_m) = median_depth_m(&depth_m, range_m) else { return Ok(None) };
        if frame.colour.bytes()?.is_empty() {
            return Ok(None);
        }

        let depth_from_view = view_from_depth.inverse();
        let mut lens_warp = Grid::zero(size, WARP_SPACING);
        let scale =
            Vector2::from(size).cast::<f64>().component_div(&Vector2::from(colour.intrinsics.size()).cast());
        for node in 0..lens_warp.nodes.len() {
            let ideal = lens_warp.pixel_of(node).cast::<f64>();
            let point = depth_from_view * Point3::from(lens.ray(ideal.x, ideal.y) * f64::from(usual_depth_m));
            if let Some(real) = frame.colour_pixel(&point.coords) {
                lens_warp.nodes[node] =
                    (real.add_scalar(0.5).component_mul(&scale).add_scalar(-0.5) - ideal).cast();
            }
        }
        Ok(Some(Self {
            trust: trust::of_view(frame, &lens, &depth_from_view, &depth_m, &lens_warp)?,
            depth: depth_m
                .pixels
                .iter()
                .map(|depth_m| (depth_m / range_m * f32::from(u16::MAX)) as u16)
                .collect(),
            detail: frame.largest_size()[0] as f32 / size[0] as f32,
            warp: Grid::zero(size, WARP_SPACING),
            gain: Vector3::repeat(1.0),
            tint: Grid::zero(size, TINT_SPACING),
            disagreement: Grid::zero(size, DISAGREEMENT_SPACING),
            sharpness: photo.sharpness,
            photo: photo.clone(),
            lens_warp,
            camera,
            size,
        }))
    }

    pub fn may_see(&self, ball: &Ball) -> bool {
        self.camera.may_see(ball)
    }

    /// The width of one of the view's pixels on the mesh, at its usual depth.
    pub fn usual_pixel_m(&self) -> f32 {
        let depths = self.depth.iter().filter(|&&steps| steps < u16::MAX);
        let (sum, count) =
            depths.fold((0u64, 0u64), |(sum, count), &steps| (sum + u64::from(steps), count + 1));
        sum as f32 / count.max(1) as f32 / f32::from(u16::MAX) * self.camera.range_m / self.camera.focal.x
    }

    /// The width of one pixel of the largest photograph, likewise.
    pub fn usual_photo_pixel_m(&self) -> f32 {
        self.usual_pixel_m() / self.detail
    }

    /// How the view shows the point `at`, whose normal is of unit length.
    #[inline]
    pub fn sight(&self, at: &Vector3<f32>, normal: &Vector3<f32>) -> Option<Sight> {
        let offset = at - self.camera.position;
        let (pixel, depth_m) = self.camera.project(&offset);
        let last = self.camera.size.add_scalar(-1.0);
        if !(depth_m > NEAR_M && pixel.x >= 0.0 && pixel.y >= 0.0 && pixel.x < last.x && pixel.y < last.y) {
            return None;
        }
        let facing = -normal.dot(&offset) / offset.norm();
        if facing <= MIN_FACING {
            return None;
        }
        let width = self.size[0];
        let nearest = (pixel.y + 0.5) as usize * width + (pixel.x + 0.5) as usize;
        let drawn_m = f32::from(self.depth[nearest]) * (self.camera.range_m / f32::from(u16::MAX));
        if depth_m - drawn_m > depth_m * (HIDDEN_SHARE + 1.0 / (self.camera.focal.x * facing)) {
            return None;
        }
        let column = pixel.x as usize;
        let row = pixel.y as usize;
        let across = pixel.x - column as f32;
        let down = pixel.y - row as f32;
        let along = |first: usize| {
            f32::from(self.trust[first]) * (1.0 - across) + f32::from(self.trust[first + 1]) * across
        };
        let first = row * width + column;
        let trust = (along(first) * (1.0 - down) + along(first + width) * down) / 255.0;
        if trust == 0.0 {
            return None;
        }
        let fade = ((facing - MIN_FACING) / (FULL_FACING - MIN_FACING)).min(1.0);
        let pixels_per_m = self.detail * self.camera.focal.x * facing.sqrt() / depth_m;
        Some(Sight { pixel, trust: trust * fade, pixels_per_m })
    }

    /// Where the photograph has what an ideal camera would have at `pixel`.
    #[inline]
    pub fn warped(&self, pixel: Vector2<f32>) -> Vector2<f32> {
        pixel + self.lens_warp.at(pixel) + self.warp.at(pixel)
    }

    #[inline]
    pub fn corrected(&self, pixel: Vector2<f32>, colour: &Vector3<f32>) -> Vector3<f32> {
        colour.component_mul(&self.gain) + self.tint.at(pixel)
    }
}

fn median_depth_m(depth_m: &Image<f32>, range_m: f32) -> Option<f32> {
    let mut drawn: Vec<f32> = depth_m.pixels.iter().copied().filter(|&depth_m| depth_m < range_m).collect();
    if drawn.is_empty() {
        return None;
    }
    let middle = drawn.len() / 2;
    Some(*drawn.select_nth_unstable_by(middle, f32::total_cmp).1)
}

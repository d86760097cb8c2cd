//! Pinhole cameras.

use nalgebra::Vector3;

/// No image may have a longer side than this.
const MAX_SIDE: usize = 16384;
/// No image may have more pixels than this, which is above the 4096x3072 of the largest RGB-D colour cameras.
const MAX_PIXELS: usize = 1 << 24;

/// Refuses an empty or absurd size before anything is allocated for it.
pub fn check_image_size(width: usize, height: usize) -> Result<(), String> {
    let side = 1..=MAX_SIDE;
    if side.contains(&width) && side.contains(&height) && width * height <= MAX_PIXELS {
        return Ok(());
    }
    Err(format!(
        "an image of {width}x{height} is outside the limits of 1 to {MAX_SIDE} pixels a side and \
         {MAX_PIXELS} in all"
    ))
}

/// A pinhole camera and its image size, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intrinsics {
    pub width: usize,
    pub height: usize,
    pub fx: f64,
    pub fy: f64,
    pub cx: f64,
    pub cy: f64,
}

impl Intrinsics {
    pub fn new([width, height]: [usize; 2], [fx, fy, cx, cy]: [f64; 4]) -> Self {
        Self { width, height, fx, fy, cx, cy }
    }

    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// Refuses numbers that no camera has, which would otherwise give a silently wrong model.
    pub fn check(&self) -> Result<(), String> {
        check_image_size(self.width, self.height)?;
        let Self { width, height, fx, fy, cx, cy } = *self;
        let side = width.max(height) as f64;
        let focal = side / 20.0..=side.max(640.0) * 100.0;
        let inside = |centre: f64, extent: usize| (0.0..=extent as f64).contains(&centre);
        if focal.contains(&fx) && focal.contains(&fy) && inside(cx, width) && inside(cy, height) {
            return Ok(());
        }
        Err(format!("the intrinsics fx={fx} fy={fy} cx={cx} cy={cy} do not fit an image of {width}x{height}"))
    }

    /// The direction through a pixel, with z = 1.
    pub fn ray(&self, x: f64, y: f64) -> Vector3<f64> {
        Vector3::new((x - self.cx) / self.fx, (y - self.cy) / self.fy, 1.0)
    }

    pub fn project(&self, point: &Vector3<f64>) -> [f64; 2] {
        [self.fx * point.x / point.z + self.cx, self.fy * point.y / point.z + self.cy]
    }

    /// The camera whose pixels are `factor` x `factor` squares of this one's. A remainder is cut off.
    pub fn shrunk(&self, factor: usize) -> Self {
        let size = self.size().map(|side| (side / factor).max(1));
        self.scaled(size, [1.0 / factor as f64; 2])
    }

    /// The same view at another image size.
    pub fn resized(&self, size: [usize; 2]) -> Self {
        self.scaled(size, [size[0] as f64 / self.width as f64, size[1] as f64 / self.height as f64])
    }

    /// The cameras of the images after a quarter turn clockwise, and after one anticlockwise.
    pub(crate) fn turned(&self) -> [Self; 2] {
        let Self { width, height, fx, fy, cx, cy } = *self;
        [[fy, fx, height as f64 - 1.0 - cy, cx], [fy, fx, cy, width as f64 - 1.0 - cx]]
            .map(|numbers| Self::new([height, width], numbers))
    }

    fn scaled(&self, size: [usize; 2], [sx, sy]: [f64; 2]) -> Self {
        Self::new(size, [self.fx * sx, self.fy * sy, (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5])
    }
}

#[cfg(test)]
mod tests;

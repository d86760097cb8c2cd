//! Procedural textures. Colours are sRGB from 0 to 255, and patterns are sized in metres.

use nalgebra::Vector3;

pub type Rgb = [u8; 3];
/// A colour that can be scaled and blended, with the same range as `Rgb`.
type Tint = Vector3<f32>;

#[derive(Clone, Copy)]
pub enum Paint {
    Plain(Rgb),
    /// Soft blotches, as of plaster or cloth. The number is their contrast.
    Mottled(Rgb, f32),
    Wood(Rgb),
    Floorboards,
    Bricks,
    Rug,
    /// Spines of random colour and width.
    Books,
    /// A mosaic of triangles. The number is its seed.
    Mosaic(i32),
    /// Hills under a sunset.
    Landscape,
    /// Level bands of two colours.
    Striped(Rgb, Rgb),
    Globe,
    /// Upright black and white bars of this width.
    #[cfg(test)]
    Bars(f32),
}

const PALETTE: [Rgb; 8] = [
    [38, 70, 83],
    [42, 157, 143],
    [233, 196, 106],
    [244, 162, 97],
    [231, 111, 81],
    [240, 234, 214],
    [120, 50, 60],
    [70, 110, 170],
];

fn tint(rgb: Rgb) -> Tint {
    Tint::from(rgb.map(f32::from))
}

/// Rounds down a value that is above -4096. Without SSE4, `f32::floor` would be a library call.
fn cell(value: f32) -> i32 {
    (value + 4096.0) as i32 - 4096
}

fn fraction(value: f32) -> f32 {
    value - cell(value) as f32
}

/// A random number from 0 to 1 that depends only on `x` and `y`.
fn hash(x: i32, y: i32) -> f32 {
    let mixed = (x.wrapping_mul(0x27d4_eb2d) ^ y.wrapping_mul(0x1656_67b1)) as u32;
    ((mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) >> 8) as f32 / (1 << 24) as f32
}

fn random_tint(x: i32, y: i32) -> Tint {
    tint(PALETTE[(hash(x, y) * 8.0) as usize % 8])
}

/// Smooth noise from -0.5 to 0.5, with features of size 1.
fn noise(u: f32, v: f32) -> f32 {
    let smoothstep = |share: f32| share * share * (3.0 - 2.0 * share);
    let x = cell(u);
    let y = cell(v);
    let s = smoothstep(u - x as f32);
    let t = smoothstep(v - y as f32);
    let row = |y: i32| hash(x, y) + (hash(x + 1, y) - hash(x, y)) * s;
    row(y) + (row(y + 1) - row(y)) * t - 0.5
}

impl Paint {
    /// The colour at a point of a solid, in the solid's own frame.
    pub fn at(self, own: &Vector3<f32>, normal: &Vector3<f32>) -> Tint {
        let [u, v] = on_face(own, normal);
        match self {
            Self::Plain(rgb) => tint(rgb),
            Self::Mottled(rgb, contrast) => tint(rgb) * (1.0 + contrast * noise(u * 17.0, v * 17.0)),
            Self::Wood(rgb) => tint(rgb) * (1.0 + 0.25 * noise(u * 4.0, v * 40.0)),
            Self::Floorboards => floorboards(u, v),
            Self::Bricks => bricks(u, v),
            Self::Rug => rug(u, v),
            Self::Books => books(u, v),
            Self::Mosaic(seed) => mosaic(u, v, seed),
            Self::Landscape => landscape(u, v),
            Self::Striped(a, b) => tint(if fraction(own.y / 0.09) < 0.5 { a } else { b }),
            Self::Globe => globe(own),
            #[cfg(test)]
            Self::Bars(width) => tint(if fraction(u / (2.0 * width)) < 0.5 { [240; 3] } else { [20; 3] }),
        }
    }
}

/// A point's two coordinates along the face that it is on.
fn on_face(own: &Vector3<f32>, normal: &Vector3<f32>) -> [f32; 2] {
    if normal.y.abs() > 0.8 {
        [own.x, own.z]
    } else if normal.x.abs() > normal.z.abs() {
        [own.z, own.y]
    } else {
        [own.x, own.y]
    }
}

fn floorboards(u: f32, v: f32) -> Tint {
    let row = cell(u / 0.16);
    let along = v / 1.1 + hash(row, 7);
    let seam = if fraction(u / 0.16) < 0.05 || fraction(along) < 0.008 { 0.72 } else { 1.0 };
    tint([196, 150, 104]) * seam * (0.82 + 0.26 * hash(row, cell(along)) + 0.14 * noise(u * 45.0, v * 3.0))
}

fn bricks(u: f32, v: f32) -> Tint {
    let row = cell(v / 0.1);
    let along = u / 0.26 + 0.5 * row as f32;
    let is_mortar = fraction(v / 0.1) < 0.14 || fraction(along) < 0.055;
    if is_mortar {
        tint([214, 204, 190])
    } else {
        tint([182, 98, 72]) * (0.72 + 0.45 * hash(cell(along), row))
    }
}

fn rug(u: f32, v: f32) -> Tint {
    let diamond = (fraction(u / 0.5) - 0.5).abs() + (fraction(v / 0.5) - 0.5).abs();
    let ring = [5, 4, 5, 0, 0, 2, 5, 1][(diamond * 7.9) as usize % 8];
    tint(PALETTE[ring]) * (0.92 + 0.2 * noise(u * 30.0, v * 30.0))
}

fn books(u: f32, v: f32) -> Tint {
    let book = cell(u * 24.0 + 1.5 * noise(u * 9.0, 0.0));
    let is_label = (v - 0.15 * (hash(book, 1) - 0.5)).abs() < 0.015;
    if is_label { tint(PALETTE[5]) } else { random_tint(book, 3) * (0.75 + 0.3 * hash(book, 2)) }
}

/// Each square is cut into two triangles, along one diagonal or the other.
fn mosaic(u: f32, v: f32, seed: i32) -> Tint {
    let x = cell(u / 0.11);
    let y = cell(v / 0.11);
    let s = fraction(u / 0.11);
    let t = fraction(v / 0.11);
    let is_second = if hash(x + seed, y) < 0.5 { s > t } else { s + t > 1.0 };
    let triangle = if is_second { 2 * x + 1 } else { 2 * x };
    random_tint(triangle, y + 31 * seed)
}

fn landscape(u: f32, v: f32) -> Tint {
    const HILLS: [Rgb; 3] = [[120, 110, 150], [42, 130, 130], [30, 62, 76]];
    let ridge = |layer: usize| 0.09 * layer as f32 - 0.03 + 0.17 * noise(u * 4.0, 9.0 * layer as f32);
    if let Some(layer) = (0..HILLS.len()).rfind(|&layer| v > ridge(layer)) {
        return tint(HILLS[layer]);
    }
    let is_sun = (u - 0.22).hypot(v + 0.13) < 0.085;
    if is_sun {
        tint([255, 244, 200])
    } else {
        tint([236, 120, 84]).lerp(&tint([250, 210, 120]), (v + 0.3) * 2.5)
    }
}

fn globe(own: &Vector3<f32>) -> Tint {
    let is_land = noise(own.x * 11.0 + own.z * 5.0, own.y * 12.0 + own.z * 7.0) > 0.05;
    tint(if is_land { [206, 190, 120] } else { [52, 112, 168] })
}

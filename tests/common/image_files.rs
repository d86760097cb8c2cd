//! Writing images in the formats that a folder may hold. The library's own tests use this file too.

use std::io::{Cursor, Write};

use tiff::encoder::{TiffEncoder, colortype};

/// One way to save depth.
pub struct DepthFormat {
    pub name: &'static str,
    pub extension: &'static str,
    /// A format for floats saves a thousandth of each value.
    pub is_float: bool,
    pub encode: fn([usize; 2], &[u16]) -> Vec<u8>,
}

const fn format(
    name: &'static str,
    extension: &'static str,
    is_float: bool,
    encode: fn([usize; 2], &[u16]) -> Vec<u8>,
) -> DepthFormat {
    DepthFormat { name, extension, is_float, encode }
}

pub const DEPTH_FORMATS: [DepthFormat; 13] = [
    format("PNG", "png", false, png),
    format("binary PGM", "pgm", false, |[width, height], units| {
        let header = format!("P5\n# depth\n{width} {height}\n65535\n").into_bytes();
        [header, bytes(units, u16::to_be_bytes)].concat()
    }),
    format("PGM as text, up to its largest value", "pgm", false, |[width, height], units| {
        let words: Vec<String> = units.iter().map(u16::to_string).collect();
        format!("P2 {width} {height} {}\n{}\n", units.iter().max().unwrap(), words.join(" ")).into_bytes()
    }),
    format("TIFF of u16", "tif", false, tiff::<colortype::Gray16>),
    format("TIFF of f32", "tiff", true, |size, units| tiff::<colortype::Gray32Float>(size, &metres(units))),
    format("EXR", "exr", true, exr),
    format("array of u16", "npy", false, |[width, height], units| {
        npy("<u2", false, &[height, width], &bytes(units, u16::to_le_bytes))
    }),
    format("big-endian array with a channel", "npy", false, |[width, height], units| {
        npy(">u2", false, &[height, width, 1], &bytes(units, u16::to_be_bytes))
    }),
    format("array of i32 by columns", "npy", false, |[width, height], units| {
        let columns: Vec<u16> =
            (0..width).flat_map(|x| (0..height).map(move |y| units[y * width + x])).collect();
        npy("<i4", true, &[height, width], &bytes(&columns, |units| i32::from(units).to_le_bytes()))
    }),
    format("array of f32", "npy", true, |[width, height], units| {
        npy("<f4", false, &[height, width], &bytes(&metres(units), f32::to_le_bytes))
    }),
    format("big-endian array of f64", "npy", true, |[width, height], units| {
        npy(">f8", false, &[1, height, width], &bytes(units, |units| (f64::from(units) / 1e3).to_be_bytes()))
    }),
    format("stored archive", "npz", false, |size, units| npz(size, units, zip::CompressionMethod::Stored)),
    format("deflated archive", "npz", false, |size, units| {
        npz(size, units, zip::CompressionMethod::Deflated)
    }),
];

pub struct ColourFormat {
    pub extension: &'static str,
    pub encode: fn([usize; 2], &[u8]) -> Vec<u8>,
}

/// These lose nothing.
pub const COLOUR_FORMATS: [ColourFormat; 3] = [
    ColourFormat {
        extension: "png",
        encode: |size, levels| png_of(size, png::ColorType::Rgb, png::BitDepth::Eight, levels),
    },
    ColourFormat {
        extension: "ppm",
        encode: |[width, height], levels| [format!("P6 {width} {height} 255\n").as_bytes(), levels].concat(),
    },
    ColourFormat { extension: "tiff", encode: tiff::<colortype::RGB8> },
];

fn metres(units: &[u16]) -> Vec<f32> {
    units.iter().map(|&units| f32::from(units) / 1e3).collect()
}

fn bytes<T: Copy, const COUNT: usize>(values: &[T], of_one: fn(T) -> [u8; COUNT]) -> Vec<u8> {
    values.iter().flat_map(|&value| of_one(value)).collect()
}

fn png(size: [usize; 2], units: &[u16]) -> Vec<u8> {
    png_of(size, png::ColorType::Grayscale, png::BitDepth::Sixteen, &bytes(units, u16::to_be_bytes))
}

fn png_of([width, height]: [usize; 2], colour: png::ColorType, depth: png::BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

fn tiff<Kind: colortype::ColorType>([width, height]: [usize; 2], samples: &[Kind::Inner]) -> Vec<u8>
where
    [Kind::Inner]: tiff::encoder::TiffValue,
{
    let mut file = Cursor::new(Vec::new());
    TiffEncoder::new(&mut file).unwrap().write_image::<Kind>(width as u32, height as u32, samples).unwrap();
    file.into_inner()
}

fn exr([width, height]: [usize; 2], units: &[u16]) -> Vec<u8> {
    use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage};
    let alpha = AnyChannel::new("A", FlatSamples::F32(vec![1.0; units.len()]));
    let depth = AnyChannel::new("Z", FlatSamples::F32(metres(units)));
    let image = Image::from_channels((width, height), AnyChannels::sort(vec![alpha, depth].into()));
    let mut file = Cursor::new(Vec::new());
    image.write().to_buffered(&mut file).unwrap();
    file.into_inner()
}

pub fn npy(kind: &str, is_by_columns: bool, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let order = if is_by_columns { "True" } else { "False" };
    let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn npz([width, height]: [usize; 2], units: &[u16], method: zip::CompressionMethod) -> Vec<u8> {
    let arrays = [
        ("confidence.npy", npy("<f4", false, &[height, width], &vec![0; 4 * units.len()])),
        ("depth.npy", npy("<u2", false, &[height, width], &bytes(units, u16::to_le_bytes))),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in arrays {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default().compression_method(method))
            .unwrap();
        archive.write_all(&array).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

use ::png::{BitDepth, ColorType};

use super::{decode_colour, decode_depth, decode_rgba, encode_jpeg};
use crate::geometry::Image;
use crate::testing::png;

#[test]
fn every_kind_of_png_gives_its_colour_and_transparency() {
    let cases: [(ColorType, &[u8], [u8; 4]); 4] = [
        (ColorType::Grayscale, &[7], [7, 7, 7, 255]),
        (ColorType::GrayscaleAlpha, &[7, 9], [7, 7, 7, 9]),
        (ColorType::Rgb, &[1, 2, 3], [1, 2, 3, 255]),
        (ColorType::Rgba, &[1, 2, 3, 9], [1, 2, 3, 9]),
    ];
    for (kind, samples, [red, green, blue, alpha]) in cases {
        let file = png([1, 1], kind, BitDepth::Eight, samples);
        assert_eq!(decode_colour(&file).unwrap().pixels, [[red, green, blue]], "{kind:?}");
        assert_eq!(decode_rgba(&file).unwrap().pixels, [[red, green, blue, alpha]], "{kind:?}");
    }
}

#[test]
fn a_jpeg_gives_colour_and_is_refused_as_depth() {
    let colour = [200, 100, 50];
    let file = encode_jpeg(&Image { size: [16, 8], pixels: vec![colour; 16 * 8] }, 95).unwrap();
    let image = decode_colour(&file).unwrap();
    assert_eq!(image.size, [16, 8]);
    for (read, written) in image.pixels[0].into_iter().zip(colour) {
        assert!(read.abs_diff(written) <= 2, "{read} for {written}");
    }
    let message = decode_depth(&file).unwrap_err();
    assert!(message.starts_with("this is an 8-bit JPEG image. Depth must be"), "{message}");
}

#[test]
fn another_format_is_refused_with_the_names_of_those_that_are_read() {
    let message = decode_colour(b"GIF89a").unwrap_err();
    assert!(message.starts_with("this is not a PNG or JPEG image"), "{message}");
}

#[path = "../../tests/common/image_files.rs"]
pub mod image_files;

use ::png::{BitDepth, ColorType};

use self::image_files::{COLOUR_FORMATS, DEPTH_FORMATS, npy};
use super::{decode_any_depth, decode_colour, decode_depth, decode_rgba, encode_jpeg};
use crate::geometry::{Depth, Image};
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
    assert!(
        message.starts_with("this is not a PNG, JPEG, PGM, PPM, TIFF, EXR, .npy or .npz image"),
        "{message}"
    );
}

/// The first value's high byte is a line feed, which a PGM's header must not swallow.
const UNITS: [u16; 6] = [0x0a20, 0, 1000, 1001, 4095, 300];

#[test]
fn every_format_gives_the_depth_and_the_colour_that_were_saved() {
    let units = Image { size: [3, 2], pixels: UNITS.to_vec() };
    for format in DEPTH_FORMATS {
        let expected = if format.is_float {
            Depth::Floats(units.map(|units| f32::from(units) / 1e3))
        } else {
            Depth::Units(units.clone())
        };
        assert_eq!(decode_any_depth(&(format.encode)([3, 2], &UNITS)), Ok(expected), "{}", format.name);
    }
    for format in COLOUR_FORMATS {
        let image = decode_colour(&(format.encode)([2, 1], &[32, 2, 3, 4, 5, 6])).unwrap();
        assert_eq!(image.pixels, [[32, 2, 3], [4, 5, 6]], "{}", format.extension);
    }
}

#[test]
fn arrays_of_half_floats_and_signed_integers_keep_their_values_and_holes() {
    let halves = npy("<f2", false, &[1, 2], &[0x00, 0x3e, 0x00, 0x40]);
    assert_eq!(decode_any_depth(&halves), Ok(Depth::Floats(Image { size: [2, 1], pixels: vec![1.5, 2.0] })));
    let integers = |values: [i32; 3]| npy("<i4", false, &[1, 3], values.map(i32::to_le_bytes).as_flattened());
    assert_eq!(decode_depth(&integers([-1, 700, i32::MAX])).unwrap().pixels, [0, 700, 0]);
    let message = decode_depth(&integers([0, 700_000, 800_000])).unwrap_err();
    assert!(message.contains("its unit is too fine"), "{message}");
}

#[test]
fn what_cannot_be_depth_is_refused_by_its_cause() {
    let cases = [
        (npy("|u1", false, &[1, 1], &[7]), "8-bit"),
        (npy("<u2", false, &[30, 2, 2], &[0; 240]), "a file of its own"),
        (npy("<u2", false, &[20_000, 2], &[]), "outside the limits"),
        (npy("<u2", false, &[1 << 40, 1 << 40], &[]), "absurd"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "past the limit"),
        (b"P5 1 1 255 a".to_vec(), "8-bit"),
        (b"P5 20000 20000 65535 ".to_vec(), "outside the limits"),
        ((COLOUR_FORMATS[0].encode)([1, 1], &[1, 2, 3]), "colour map"),
        ((COLOUR_FORMATS[2].encode)([1, 1], &[1, 2, 3]), "colour map"),
    ];
    for (file, cause) in cases {
        let message = decode_any_depth(&file).unwrap_err();
        assert!(message.contains(cause), "{cause:?} is not in {message:?}");
    }
}

#[test]
fn depth_that_is_cut_off_is_refused_or_whole() {
    for format in DEPTH_FORMATS.iter().filter(|format| !format.name.contains("text")) {
        let file = (format.encode)([3, 2], &UNITS);
        let whole = decode_any_depth(&file).unwrap();
        for length in 0..file.len() {
            if let Ok(depth) = decode_any_depth(&file[..length]) {
                assert_eq!(depth, whole, "{} cut to {length} bytes", format.name);
            }
        }
    }
}

#[test]
fn a_flipped_bit_never_changes_the_depth_in_a_format_with_checksums() {
    for format in DEPTH_FORMATS.iter().filter(|format| format.extension == "png") {
        let file = (format.encode)([3, 2], &UNITS);
        for at in 0..file.len() {
            let mut damaged = file.clone();
            damaged[at] ^= 4;
            if let Ok(depth) = decode_depth(&damaged) {
                assert_eq!(depth.pixels, UNITS, "byte {at}");
            }
        }
    }
    let stored = DEPTH_FORMATS.iter().find(|format| format.name == "stored archive").unwrap();
    let mut archive = (stored.encode)([3, 2], &UNITS);
    let at = archive.windows(2).position(|pair| pair == 1001u16.to_le_bytes()).unwrap();
    archive[at] ^= 4;
    let message = decode_depth(&archive).unwrap_err();
    assert!(message.contains("checksum"), "{message}");
}

#[test]
fn a_wrong_adler_sum_is_found_under_a_right_crc() {
    let mut file = (DEPTH_FORMATS[0].encode)([3, 2], &UNITS);
    let start = file.windows(4).position(|name| name == b"IDAT").unwrap();
    let end = file.windows(4).position(|name| name == b"IEND").unwrap() - 8;
    file[end - 1] ^= 1;
    let crc = crc32fast::hash(&file[start..end]);
    file[end..end + 4].copy_from_slice(&crc.to_be_bytes());
    let message = decode_depth(&file).unwrap_err();
    assert!(message.contains("damaged"), "{message}");
}

fn noisy_jpeg(is_progressive: bool, restart_interval: u16) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let levels: Vec<u8> = (0..3 * 48 * 32).map(|_| random.u8(..)).collect();
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 60);
    encoder.set_progressive(is_progressive);
    encoder.set_restart_interval(restart_interval);
    encoder.encode(&levels, 48, 32, jpeg_encoder::ColorType::Rgb).unwrap();
    file
}

#[test]
fn a_jpeg_that_is_cut_off_is_refused_even_if_its_end_was_filled_in() {
    let endings: [&[u8]; 3] = [&[], &[0; 3000], b"\xff\xd9"];
    for (kind, file) in [noisy_jpeg(false, 0), noisy_jpeg(false, 2), noisy_jpeg(true, 0)].iter().enumerate() {
        for (filling, ending) in endings.iter().enumerate() {
            // A progressive image that is closed after one of its passes is a whole, coarser one.
            if kind == 2 && filling == 2 {
                continue;
            }
            for length in (0..file.len() - 8).step_by(53) {
                let is_read = decode_colour(&[&file[..length], ending].concat()).is_ok();
                assert!(
                    !is_read,
                    "kind {kind} with filling {filling}, cut to {length} of {} bytes",
                    file.len()
                );
            }
        }
    }
}

#[test]
fn a_whole_jpeg_may_be_padded_as_cameras_pad_it() {
    for file in [noisy_jpeg(false, 0), noisy_jpeg(false, 2)] {
        let whole = decode_colour(&file);
        let (body, end) = file.split_at(file.len() - 2);
        let tables = file.windows(2).position(|marker| marker == b"\xff\xdb").unwrap();
        let padded = [
            [&file[..], &[0; 100]].concat(),
            [&file[..], b"trailer\xff\xd8\xff\xe1"].concat(),
            [body, &[0; 40], end].concat(),
            [body, &[0xff; 40], end].concat(),
            [&file[..tables], &[0; 16], &file[tables..]].concat(),
        ];
        for (index, bytes) in padded.iter().enumerate() {
            let decoded = decode_colour(bytes);
            assert!(decoded == whole, "padding {index}: {:?}", decoded.err());
        }
    }
}

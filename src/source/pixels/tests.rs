use super::*;
use crate::source::tests::assert_contains;

fn raw<'a>(encoding: &'a str, step: usize, data: &'a [u8]) -> Raw<'a> {
    Raw { encoding, size: [2, 2], step, big_endian: false, data }
}

#[test]
fn every_colour_encoding_gives_the_same_red() {
    let cases: [(&str, Vec<u8>); 7] = [
        ("rgb8", [255, 0, 0].repeat(4)),
        ("bgr8", [0, 0, 255].repeat(4)),
        ("rgba8", [255, 0, 0, 9].repeat(4)),
        ("BGRA", [0, 0, 255, 9].repeat(4)),
        ("YUYV", [82, 90, 82, 240].repeat(2)),
        ("yuv422", [90, 82, 240, 82].repeat(2)),
        ("NV12", vec![82, 82, 82, 82, 90, 240]),
    ];
    for (encoding, data) in cases {
        let image = raw(encoding, 0, &data).colour().unwrap();
        assert_eq!(image.pixels.len(), 4, "{encoding}");
        for [red, green, blue] in image.pixels {
            assert!(red > 253, "{encoding}: red is {red}");
            assert!(green < 2, "{encoding}: green is {green}");
            assert!(blue < 2, "{encoding}: blue is {blue}");
        }
        assert_contains(&raw(encoding, 0, &data[1..]).colour().unwrap_err(), "has only");
    }
    assert_contains(
        &raw("bayer_grbg8", 0, &[0; 4]).colour().unwrap_err(),
        "\"bayer_grbg8\" is not supported",
    );
}

#[test]
fn depth_honours_padding_and_byte_order_and_refuses_absurd_sizes() {
    let data = [1, 0, 2, 0, 9, 9, 3, 0, 4, 0];
    assert_eq!(raw("16UC1", 6, &data).depth().unwrap().units(), [1, 2, 3, 4]);
    let big_endian = Raw { big_endian: true, ..raw("mono16", 6, &data) };
    assert_eq!(big_endian.depth().unwrap().units(), [256, 512, 768, 1024]);
    let huge = Raw { size: [1 << 30; 2], ..raw("16UC1", 0, &data) };
    assert_contains(&huge.depth().unwrap_err(), "16384 pixels a side");
    assert!(raw("16UC1", usize::MAX, &data).depth().is_err());
}

use super::*;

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
        assert!(
            image.pixels.len() == 4 && image.pixels.iter().all(|&[r, g, b]| r > 253 && g < 2 && b < 2),
            "{encoding}: {image:?}"
        );
        assert!(raw(encoding, 0, &data[1..]).colour().unwrap_err().contains("has only"));
    }
    assert!(
        raw("bayer_grbg8", 0, &[0; 4]).colour().unwrap_err().contains("\"bayer_grbg8\" is not supported")
    );
}

#[test]
fn depth_honours_padding_and_byte_order_and_refuses_absurd_sizes() {
    let data = [1, 0, 2, 0, 9, 9, 3, 0, 4, 0];
    assert_eq!(raw("16UC1", 6, &data).depth().unwrap().units(), [1, 2, 3, 4]);
    assert_eq!(
        Raw { big_endian: true, ..raw("mono16", 6, &data) }.depth().unwrap().units(),
        [256, 512, 768, 1024]
    );
    assert!(
        Raw { size: [1 << 30; 2], ..raw("16UC1", 0, &data) }
            .depth()
            .unwrap_err()
            .contains("16384 pixels a side")
    );
    assert!(raw("16UC1", usize::MAX, &data).depth().is_err());
}

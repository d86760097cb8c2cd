use super::*;
use crate::testing::{median, room, settings, with_depth};

#[test]
fn depth_comes_back_exactly_and_colour_nearly() {
    let frame = room([131, 77], 1).all_frames().remove(0);
    let packer = Packer::start(&Store::new(0)).unwrap();
    let wild = with_depth(&frame, |x, y, _| fastrand::Rng::with_seed((x * 999 + y) as u64).u16(..));
    let pixels = wild.depth.units().iter().map(|&units| f32::from_bits(u32::from(units) * 65537)).collect();
    let depth = Depth::Floats(Image { size: [131, 77], pixels }).into();
    let floats = Frame { depth, colour: None, ..frame.clone() };
    for frame in [frame, wild, floats] {
        let back = packer.pack(&frame, settings().sensor, Pose::identity(), None).unwrap().unpack().unwrap();
        assert!(back.depth.bytes() == frame.depth.bytes(), "the depth has changed");
        assert_eq!(back.colour.is_some(), frame.colour.is_some());
        if let Some((back, original)) = back.colour.zip(frame.colour) {
            let pairs = back.image.pixels.iter().zip(&original.image.pixels);
            let gap = median(pairs.map(|(a, b)| f32::from(a[1].abs_diff(b[1]))));
            assert!(gap < 5.0, "green is {gap} levels out");
        }
    }
}

#[test]
fn dense_depth_comes_back_exactly_and_damaged_bytes_are_no_panic() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = [random.usize(1..40), random.usize(1..30)];
        let [hole_share, jump_share] = [random.f32(), random.f32().powi(3)];
        let mut level = random.u16(..);
        let pixel = |_| {
            level = if random.f32() < jump_share {
                random.u16(..)
            } else {
                level.wrapping_add_signed(random.i16(-3..4))
            };
            if random.f32() < hole_share { 0 } else { level }
        };
        let pixels: Vec<u16> = (0..size[0] * size[1]).map(pixel).collect();
        let mut packed = dense::pack(&pixels, size[0]);
        assert_eq!(dense::unpack(&packed, size).as_ref(), Some(&pixels), "seed {seed}");
        assert_eq!(dense::unpack(&[&packed[..], &[0]].concat(), size), None, "seed {seed}");
        let at = random.usize(4..packed.len());
        packed[at] ^= random.u8(1..);
        assert!(dense::unpack(&packed, size).is_none_or(|other| other.len() == pixels.len()), "seed {seed}");
    }
}

#[test]
fn dense_depth_holds_every_value_and_the_longest_jump() {
    let pixels: Vec<u16> = (0..=u16::MAX).chain([1, u16::MAX, 0, 1].repeat(128)).collect();
    assert!(dense::unpack(&dense::pack(&pixels, 256), [256, 258]) == Some(pixels));
}

#[test]
fn only_an_image_with_much_contrast_gets_the_coarser_code() {
    let mut random = fastrand::Rng::with_seed(3);
    for (size, levels, expected) in
        [([160, 120], 20, PLAIN_QUALITY), ([160, 120], 60, BUSY_QUALITY), ([1, 120], 255, PLAIN_QUALITY)]
    {
        let pixels = (0..size[0] * size[1]).map(|_| [random.u8(..levels); 3]).collect();
        assert_eq!(quality_for(&Image { size, pixels }), expected, "{size:?} with {levels} levels");
    }
}

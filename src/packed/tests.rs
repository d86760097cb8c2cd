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

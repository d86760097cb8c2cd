use super::*;
use crate::testing::{room, with_depth};

#[test]
fn depth_comes_back_exactly_and_colour_nearly() {
    let (frame, packer) = (room([131, 77], 1).all_frames().remove(0), Packer::start(&Store::new(0)).unwrap());
    let wild = with_depth(&frame, |x, y, _| fastrand::Rng::with_seed((x * 999 + y) as u64).u16(..));
    let pixels = wild.depth.units().iter().map(|&units| f32::from_bits(u32::from(units) * 65537)).collect();
    let floats = Frame {
        depth: Depth::Floats(Image { size: [131, 77], pixels }).into(),
        colour: None,
        ..frame.clone()
    };
    for frame in [frame, wild, floats] {
        let back = packer.keep(&frame, 0, 1, Pose::identity()).unwrap().unpack().unwrap();
        assert!(back.depth.bytes() == frame.depth.bytes() && back.colour.is_some() == frame.colour.is_some());
        if let Some((a, b)) = back.colour.zip(frame.colour) {
            let gaps =
                a.image.pixels.iter().zip(&b.image.pixels).map(|(a, b)| f32::from(a[1].abs_diff(b[1])));
            assert!(crate::testing::median(gaps) < 5.0);
        }
    }
}

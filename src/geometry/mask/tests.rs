use super::*;

#[test]
fn any_squares_come_back() {
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..200 {
        let (size, spacing) = ([random.usize(1..30), random.usize(1..30)], random.usize(1..5));
        let squares = Image { size, pixels: (0..size[0] * size[1]).map(|_| random.u8(..4) == 0).collect() };
        assert_eq!(
            Mask::new(&squares, spacing).squares(size.map(|side| side * spacing - random.usize(..spacing))),
            squares
        );
    }
}

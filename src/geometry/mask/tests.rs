use super::*;

#[test]
fn any_squares_come_back() {
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..200 {
        let size = [random.usize(1..30), random.usize(1..30)];
        let spacing = random.usize(1..5);
        let squares = Image { size, pixels: (0..size[0] * size[1]).map(|_| random.u8(..4) == 0).collect() };
        let mask = Mask::new(&squares, spacing);
        assert_eq!(mask.squares(size.map(|side| side * spacing - random.usize(..spacing))), squares);
        let inside = squares.pixels.iter().filter(|&&is_inside| is_inside).count();
        assert_eq!(mask.share(), inside as f32 / squares.pixels.len() as f32);
        let outside = mask.inverted().squares(size.map(|side| side * spacing));
        assert_eq!(outside, squares.map(|is_inside| !is_inside));
    }
}

use super::*;
use crate::source::folders::lines::is_separator;
use crate::source::folders::lines::tests::{noise, separator};
use crate::source::tests::numbers;

#[test]
fn plain_numbers_come_back_as_written_and_any_text_is_survived() {
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..3000 {
        let gap = separator(&mut random);
        let [fx, fy, cx, cy] = std::array::from_fn(|_| 1.0 + random.f64() * 900.0);
        let camera = plain::parse(&format!("{fx:e}{gap}0{gap}{cx}\n0 {fy} {cy}\n\n0 0 1")).unwrap();
        assert_eq!(numbers(&camera.intrinsics), [fx, fy, cx, cy]);

        let noise = noise(&mut random);
        if plain::parse(&noise).is_ok() {
            let words = noise.split(is_separator).count() + noise.matches(['"', '[']).count();
            assert!(words >= 4, "{noise:?} was taken for a camera");
        }
    }
}

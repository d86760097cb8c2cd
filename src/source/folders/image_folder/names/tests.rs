use super::*;
use crate::source::folders::lines::tests::noise;

#[test]
fn names_give_numbers_or_times() {
    let cases = [
        ("frame-000012.depth.png", Key::Number(12)),
        ("cam2_depth_7.png", Key::Number(7)),
        ("1305031102.160407.png", Key::Seconds(1305031102.160407)),
        ("0000002-000000033516.png", Key::Seconds(0.033516)),
        ("_depth_1600000000250.5.png", Key::Seconds(1600000000.2505)),
    ];
    for (name, key) in cases {
        assert_eq!(key_of(name), Some(key), "{name}");
    }
}

#[test]
fn any_name_is_survived_and_only_digits_make_a_key() {
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..3000 {
        let name = noise(&mut random);
        if let Some(key) = key_of(&name) {
            assert!(name.contains(|character: char| character.is_ascii_digit()), "{key:?} from {name:?}");
        }
    }
}

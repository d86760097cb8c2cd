use super::*;
use crate::source::folders::lines::tests::{noise, separator};

#[test]
fn a_line_comes_back_as_written_and_any_text_is_survived() {
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..3000 {
        let stamp_s = random.f64() * 2e9;
        let gap = separator(&mut random);
        assert_eq!(
            parse_line(&format!("{stamp_s}{gap}a b/é.png")),
            Some(Listed { stamp_s, name: "a b/é.png" })
        );

        let noise = noise(&mut random);
        if let Some(listed) = parse_line(&noise) {
            assert!(listed.stamp_s.is_finite(), "{listed:?} from {noise:?}");
            assert!(noise.contains(listed.name), "{listed:?} from {noise:?}");
        }
    }
}

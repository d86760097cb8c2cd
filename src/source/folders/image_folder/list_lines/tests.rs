use super::*;
use crate::source::folders::lines::tests::{noise, separator};

#[test]
fn a_line_comes_back_as_written_and_any_text_is_survived() {
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..3000 {
        let stamp = (random.f64() * 2e9).to_string();
        let line = format!("{stamp}{}a b/é.png", separator(&mut random));
        assert_eq!(images_on(&line), [Listed { stamp: vec![&stamp], name: "a b/é.png" }]);

        let noise = format!("{}.png{}", noise(&mut random), noise(&mut random));
        for listed in images_on(&noise) {
            assert!(noise.contains(listed.name), "{listed:?} from {noise:?}");
            let stamps = stamps(&[&listed]).unwrap_or_default();
            assert!(stamps.iter().all(|stamp| stamp.is_finite()), "{stamps:?} from {noise:?}");
        }
    }
}

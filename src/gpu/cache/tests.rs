use super::*;

#[test]
fn only_a_whole_binary_under_its_own_key_comes_back() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let entry = Entry::new(folder.path(), "key".into());
    entry.store(b"binary");
    assert_eq!(entry.load().unwrap(), b"binary");
    assert_eq!(Entry { key: "ke\0".into(), path: entry.path.clone() }.load(), None);
    let whole = std::fs::read(&entry.path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= random.u8(1..);
        for damaged in [&flipped[..], &whole[..at]] {
            std::fs::write(&entry.path, damaged).unwrap();
            assert_eq!(entry.load(), None);
        }
    }
}

use super::*;

#[test]
fn only_a_whole_binary_under_its_own_key_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let entry = Entry::new(folder.path(), "key".into());
    entry.store(b"binary");
    assert_eq!(entry.load().unwrap(), b"binary");
    let colliding = Entry { path: entry.path.clone(), ..Entry::new(folder.path(), "ke".into()) };
    assert_eq!(colliding.load(), None);

    let mut random = fastrand::Rng::with_seed(1);
    let whole = std::fs::read(&entry.path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= random.u8(1..);
        for damaged in [&flipped[..], &whole[..at]] {
            std::fs::write(&entry.path, damaged).unwrap();
            assert_eq!(entry.load(), None, "damaged at byte {at}");
        }
    }
}

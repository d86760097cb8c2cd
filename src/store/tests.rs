use super::*;

#[test]
fn blobs_come_back_whole_while_memory_and_disk_stay_bounded() {
    let store = Store::in_folder(20_000, std::env::temp_dir());
    let mut random = fastrand::Rng::with_seed(9);
    let mut held: Vec<(Blob, Vec<u8>)> = Vec::new();
    for _ in 0..5000 {
        let bytes: Vec<u8> = (0..random.usize(..3000)).map(|_| random.u8(..)).collect();
        held.push((store.put(bytes.clone()), bytes));
        if held.len() > 100 {
            let (blob, bytes) = held.swap_remove(random.usize(..held.len()));
            assert_eq!(*blob.bytes().unwrap(), bytes);
        }
        assert!(store.usage().memory_bytes <= 20_000, "{:?}", store.usage());
    }
    assert!((100_000..600_000).contains(&store.usage().disk_bytes), "{:?}", store.usage());
    drop(held);
    assert_eq!(store.usage().memory_bytes, 0);
}

#[test]
fn a_disk_that_fails_loses_nothing_and_says_so() {
    let store = Store::in_folder(1, "no such folder".into());
    assert_eq!(*store.put(vec![1, 2, 3]).bytes().unwrap(), [1, 2, 3]);
    let trouble = store.trouble().unwrap();
    assert!(trouble.contains("no such folder"), "{trouble}");
}

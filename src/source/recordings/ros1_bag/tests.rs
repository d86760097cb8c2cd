use super::*;
use crate::source::tests::{self, assert_contains, frames};
use crate::testing::{fixture, put};

#[test]
fn a_bag_with_no_index_at_all_gives_every_frame() {
    let bytes = std::fs::read(fixture("ros1_lz4.bag")).unwrap();
    let mut only_chunks = MAGIC.to_vec();
    let mut at = MAGIC.len() as u64;
    while let Ok((record, next)) = record(&bytes, at) {
        if matches!(record, Record::Chunk(_)) {
            only_chunks.extend(&bytes[at as usize..next as usize]);
        }
        at = next;
    }
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "a.bag.active", only_chunks);
    let path = folder.path().join("a.bag.active");
    assert!(frames(&path, &[]) == frames(&fixture("ros1_lz4.bag"), &[]), "the frames differ");
    assert_contains(&tests::open(&path, &[]).notes()[0], "never closed");
}

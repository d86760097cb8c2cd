use super::*;

fn random_blocks(random: &mut fastrand::Rng) -> Vec<Block> {
    let block = |_| {
        let zero_share = random.f32();
        let most = u32::MAX >> random.u32(..32);
        let words = std::array::from_fn(|_| if random.f32() < zero_share { 0 } else { random.u32(..=most) });
        ([(); 3].map(|()| random.i32(..)), words)
    };
    (0..5).map(block).collect()
}

#[test]
fn any_blocks_come_back_exactly_and_only_at_their_count() {
    for seed in 0..20 {
        let blocks = random_blocks(&mut fastrand::Rng::with_seed(seed));
        for layer in [Layer::Voxels, Layer::Evidence] {
            let packed = pack_blocks(&blocks, layer).unwrap();
            assert!(unpack_blocks(&packed, 5, layer).unwrap() == blocks, "seed {seed}");
            for count in [4, 6] {
                assert!(unpack_blocks(&packed, count, layer).is_none(), "seed {seed}");
            }
            assert!(unpack_blocks(&packed[..packed.len() - 1], 5, layer).is_none(), "seed {seed}");
        }
    }
}

#[test]
fn an_appearance_of_any_length_comes_back_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in 0..40 {
        let bytes: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
        assert_eq!(unpack_appearance(&pack_appearance(&bytes).unwrap()), Some(bytes));
    }
}

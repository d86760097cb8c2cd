//! The size of a block, and how blocks are addressed. `kernels/blocks.cl` describes what they hold.

/// The number of voxels along a block's edge.
pub const BLOCK_SIDE: usize = 8;
pub const BLOCK_VOXELS: usize = BLOCK_SIDE.pow(3);
/// A voxel takes a word for its distance and weight, and a word for its colour.
pub const BLOCK_BYTES: usize = 8 * BLOCK_VOXELS;
/// A block on its way to or from the host is its extent, then its voxels, then its colours.
pub const BLOCK_WORDS: usize = 1 + 2 * BLOCK_VOXELS;
/// This bit of a block's extent says that its surface has changed.
pub const CHANGED: u32 = 1 << 24;
/// This bit says that the last frame that was fused into the block changed it little.
pub const CONVERGED: u32 = 1 << 25;
/// This bit says that the block left out the last frame that had it in view.
pub const SKIPPED: u32 = 1 << 26;
/// A region has two to this power blocks along its edge.
const REGION_BITS: i32 = 3;

/// A block's coordinates, padded to the device's `int4`.
pub type Place = [i32; 4];

/// The coordinates of a cube of 8x8x8 blocks.
pub type Region = [i32; 3];

pub fn region_of(place: &Place) -> Region {
    [0, 1, 2].map(|axis| place[axis] >> REGION_BITS)
}

/// Returns the block in the middle of a region.
pub fn middle_of(&[x, y, z]: &Region) -> Place {
    let middle = |region: i32| (2 * region + 1) << (REGION_BITS - 1);
    [middle(x), middle(y), middle(z), 0]
}

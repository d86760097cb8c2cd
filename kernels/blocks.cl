// The volume's storage: a dense pool of blocks of 8x8x8 voxels, and a hash table from a block's coordinates
// to its place in the pool. Voxel (i, j, k) sits at (i, j, k) * voxel_m in the world.
//
// A voxel is a word in each of two arrays:
//   voxels   signed distance in the high half, in steps of 1 / DISTANCE_STEPS voxel; weight in the low half.
//            Weight 0 means never seen.
//   colours  red, green, blue and the colour's own weight, from the low byte up.

#define DISTANCE_STEPS 2048.0f
#define MAX_DISTANCE_VOXELS 15.9f
#define DISTANCE_OF(voxel) (((voxel) >> 16) * (1.0f / DISTANCE_STEPS))
#define WEIGHT_OF(voxel) ((voxel) & 0xffff)

// A slot of the table is a block's coordinates and, in w, its index in the pool. Collisions go to the next slot.
#define NO_BLOCK (-1)

typedef struct {
    float voxel_m, truncation_voxels, max_weight;
    int table_mask;
} Grid;

typedef struct {
    int wanted;   // This counts the blocks that the frame needs and the table lacks.
    int visible;  // This counts the blocks in view.
} Counters;

// This is half the thickness of the band around a surface measured at range z, which must hold the noise.
#define TRUNCATION_VOXELS(grid, sensor, z) \
    CLAMP(NOISE_M(sensor, z) * (4.0f / (grid).voxel_m), (grid).truncation_voxels, MAX_DISTANCE_VOXELS)

INLINE uint scramble(uint word) {
    word *= 0x9e3779b1u;
    return word ^ word >> 15;
}

INLINE int first_slot(int3 block, int mask) {
    return scramble((uint)block.x + (uint)block.y * 0x00a3d70bu + (uint)block.z * 0x3c6ef35fu) & mask;
}

INLINE int find_block(global const int4 *table, int mask, int3 block) {
    for (int at = first_slot(block, mask);; at = (at + 1) & mask) {
        int4 slot = table[at];
        if (slot.w == NO_BLOCK || ((slot.x ^ block.x) | (slot.y ^ block.y) | (slot.z ^ block.z)) == 0) return slot.w;
    }
}

// Enters a block that is not yet in the table. Nothing may look blocks up during the same launch.
INLINE void insert_block(global int *table, int mask, int3 block, int index) {
    int at = first_slot(block, mask);
    while (atomic_cmpxchg(table + 4 * at + 3, NO_BLOCK, index) != NO_BLOCK) at = (at + 1) & mask;
    table[4 * at] = block.x, table[4 * at + 1] = block.y, table[4 * at + 2] = block.z;
}

INLINE int3 floor_of(float3 p) {
    int3 whole = convert_int3(p);
    return whole + (p < convert_float3(whole));
}

// Reads voxels by their coordinates, remembering the last block looked up.
typedef struct {
    global const int4 *table;
    global const int *voxels;
    int mask;
    int3 block;
    int index;
} Reader;

INLINE Reader reader_of(global const int4 *table, global const int *voxels, Grid grid) {
    Reader reader = {table, voxels, grid.table_mask, (int3)(INT_MAX), NO_BLOCK};
    return reader;
}

// Returns a voxel's index in the pool, which is negative if it has no block.
INLINE int locate(Reader *reader, int3 voxel) {
    int3 block = voxel >> 3, other = block ^ reader->block, within = voxel & 7;
    if ((other.x | other.y | other.z) != 0) {
        reader->block = block;
        reader->index = find_block(reader->table, reader->mask, block);
    }
    return reader->index * BLOCK_VOXELS + within.x + 8 * within.y + 64 * within.z;
}

INLINE int read_voxel(Reader *reader, int3 voxel) {
    int at = locate(reader, voxel);
    return at < 0 ? 0 : reader->voxels[at];
}

// Corner c of a cell is at (c & 1, c >> 1 & 1, c >> 2) from its first voxel.
#define CORNER(c) ((int3)((c) & 1, (c) >> 1 & 1, (c) >> 2))
#define LERP(a, b, t) ((a) + ((b) - (a)) * (t))

// Packs a direction as a unit vector in three signed bytes. No direction gives zero.
INLINE int pack_normal(float3 direction) {
    float3 scaled = direction * (127.0f * rsqrt(dot(direction, direction) + 1e-20f));
    int3 bytes = floor_of(scaled + 0.5f) & 255;
    return bytes.x | bytes.y << 8 | bytes.z << 16;
}

// Returns the flag that a packed normal has where the surface, two voxels on in some direction, has not been seen.
INLINE int unseen_flag(Reader *reader, float3 point, float3 gradient) {
    float3 across = cross(gradient, fabs(gradient.x) < fabs(gradient.y) ? (float3)(1.0f, 0.0f, 0.0f) : (float3)(0.0f, 1.0f, 0.0f));
    for (int turns = 0; turns < 4; turns++, across = cross(gradient, across)) {
        across *= 2.0f * rsqrt(dot(across, across) + 1e-20f);
        if (WEIGHT_OF(read_voxel(reader, floor_of(point + across + 0.5f))) == 0) return 1 << 24;
    }
    return 0;
}

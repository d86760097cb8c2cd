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
#define GATHER8(base, i) \
    ((int8)(base[i.s0], base[i.s1], base[i.s2], base[i.s3], base[i.s4], base[i.s5], base[i.s6], base[i.s7]))

// The eight voxels around a point.
typedef struct {
    int8 at, voxels;
    float3 fraction;
} Cell;

// Reads the eight voxels around a point. Returns false unless all of them have been seen.
INLINE bool read_cell(Reader *reader, float3 point, Cell *cell) {
    int3 first = floor_of(point), within = first & 7;
    cell->fraction = point - convert_float3(first);
    int at = locate(reader, first);
    if (at < 0) return false;
    // Bit a is set where the cell reaches into the next block along axis a.
    int crossing = (within.x == 7) | (within.y == 7) << 1 | (within.z == 7) << 2;
    int3 next = ((within + 1 & 7) - within) * (int3)(1, 8, 64);
    int2 pair = (int2)(at, at + next.x);
    int4 face = (int4)(pair, pair + next.y);
    cell->at = (int8)(face, face + next.z);
    // Visits each non-empty subset of those axes: the other blocks that hold corners.
    for (int axes = crossing; axes != 0; axes = (axes - 1) & crossing) {
        int index = find_block(reader->table, reader->mask, reader->block + CORNER(axes));
        if (index < 0) return false;
        cell->at += (((int8)(0, 1, 2, 3, 4, 5, 6, 7) & crossing) == axes) & (index - reader->index) * BLOCK_VOXELS;
    }
    cell->voxels = GATHER8(reader->voxels, cell->at);
    int8 unseen = WEIGHT_OF(cell->voxels) == 0;
    int4 halves = unseen.lo | unseen.hi;
    return (halves.x | halves.y | halves.z | halves.w) == 0;
}

#define LERP(a, b, t) ((a) + ((b) - (a)) * (t))

// Returns the gradient of the interpolated distance, and in w the distance, in voxels.
INLINE float4 cell_field(const Cell *cell) {
    float3 at = cell->fraction;
    float8 corners = convert_float8(cell->voxels >> 16) * (1.0f / DISTANCE_STEPS);
    float4 along_z = corners.hi - corners.lo, face = corners.lo + along_z * at.z;
    float2 along_y = face.hi - face.lo, edge = face.lo + along_y * at.y;
    along_z.lo = LERP(along_z.lo, along_z.hi, at.y);
    return (float4)(edge.y - edge.x, LERP(along_y.x, along_y.y, at.x), LERP(along_z.x, along_z.y, at.x),
                    LERP(edge.x, edge.y, at.x));
}

// Returns the gradient by central differences over a voxel, which unlike a cell's own is continuous. It is zero
// where too little has been seen.
static float3 smooth_gradient(Reader *reader, float3 point) {
    Cell cell;
    float4 own = read_cell(reader, point, &cell) ? cell_field(&cell) : (float4)(0.0f);
    float gradient[3] = {own.x, own.y, own.z};
    for (int axis = 0; axis < 3; axis++) {
        float3 step = 0.5f * convert_float3(CORNER(1 << axis));
        float change = 0.0f;
        int found = 0;
        for (int side = -1; side <= 1; side += 2) {
            if (!read_cell(reader, point + (float)side * step, &cell)) break;
            change += side * cell_field(&cell).w;
            found++;
        }
        if (found == 2) gradient[axis] = change;
    }
    return (float3)(gradient[0], gradient[1], gradient[2]);
}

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

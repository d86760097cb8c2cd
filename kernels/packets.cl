// Reading the volume for LANES rays at once. Neighbouring rays are mostly in one block, which is looked up once.

// Whole coordinates in each lane.
typedef struct {
    vint x, y, z;
} Whole;

INLINE vint floor_each(vfloat value) {
    vint whole = TO_INT(value);
    return value < TO_FLOAT(whole) ? whole - 1 : whole;
}

INLINE Whole whole_below(Vec point) {
    Whole whole = {floor_each(point.x), floor_each(point.y), floor_each(point.z)};
    return whole;
}

// Returns the coordinates in one of the `wanted` lanes, of which there must be some.
INLINE int3 one_of(Whole whole, vint wanted) {
    int lane = 31 - clz(LANE_BITS(wanted));
    return (int3)(lane_of(whole.x, lane), lane_of(whole.y, lane), lane_of(whole.z, lane));
}

INLINE vint equals(Whole whole, int3 one) { return whole.x == one.x && whole.y == one.y && whole.z == one.z; }

// Reads voxels, remembering each lane's last block.
typedef struct {
    global const int4 *table;
    global const int *voxels;
    int mask;
    Whole block;
    vint index;
} Packet;

INLINE Packet packet_of(global const int4 *table, global const int *voxels, Grid grid) {
    vint nowhere = INT_MAX;
    Packet packet = {table, voxels, grid.table_mask, {nowhere, nowhere, nowhere}, (vint)(NO_BLOCK)};
    return packet;
}

// Returns the index of the block at `offset` from the last one in the `wanted` lanes, and `index` in the others.
INLINE vint find_blocks(const Packet *packet, int3 offset, vint wanted, vint index) {
    while (LANE_BITS(wanted) != 0) {
        int3 one = one_of(packet->block, wanted);
        vint same = wanted && equals(packet->block, one);
        index = same ? (vint)(find_block(packet->table, packet->mask, one + offset)) : index;
        wanted = wanted && !same;
    }
    return index;
}

// Moves the `wanted` lanes to the blocks of their voxels. Returns those of them that have one.
INLINE vint move_to(Packet *packet, Whole voxel, vint wanted) {
    Whole last = packet->block, block = {voxel.x >> 3, voxel.y >> 3, voxel.z >> 3};
    vint moves = wanted && (block.x != last.x || block.y != last.y || block.z != last.z);
    packet->block.x = moves ? block.x : last.x;
    packet->block.y = moves ? block.y : last.y;
    packet->block.z = moves ? block.z : last.z;
    packet->index = find_blocks(packet, (int3)(0), moves, packet->index);
    return wanted && packet->index >= 0;
}

INLINE vint within_block(Whole voxel) { return (voxel.x & 7) + 8 * (voxel.y & 7) + 64 * (voxel.z & 7); }

// The eight voxels around a point in each lane, by their indices in the pool.
typedef struct {
    vint at[8];
    Vec fraction;
} Cells;

// Finds the cells around the `wanted` points. Returns the lanes in which all of the blocks exist. In the others, the
// indices are 0.
INLINE vint find_cells(Packet *packet, Vec point, vint wanted, Cells *cells) {
    Whole first = whole_below(point);
    cells->fraction = vec(point.x - TO_FLOAT(first.x), point.y - TO_FLOAT(first.y), point.z - TO_FLOAT(first.z));
    wanted = move_to(packet, first, wanted);
    vint past_x = (first.x & 7) == 7, past_y = (first.y & 7) == 7, past_z = (first.z & 7) == 7;
    vint blocks[8];
    blocks[0] = packet->index;
#pragma unroll
    for (int c = 1; c < 8; c++) {
        // A corner is in the block of a corner before it, unless the cell reaches past the block along each of its axes.
        vint index = 0, is_own = wanted;
        if (c & 1) index = past_x ? index : blocks[c & 6], is_own = is_own && past_x;
        if (c & 2) index = past_y ? index : blocks[c & 5], is_own = is_own && past_y;
        if (c & 4) index = past_z ? index : blocks[c & 3], is_own = is_own && past_z;
        blocks[c] = find_blocks(packet, CORNER(c), is_own, index);
        wanted = wanted && blocks[c] >= 0;
    }
#pragma unroll
    for (int c = 0; c < 8; c++) {
        Whole corner = {first.x + (c & 1), first.y + (c >> 1 & 1), first.z + (c >> 2)};
        cells->at[c] = wanted ? blocks[c] * BLOCK_VOXELS + within_block(corner) : 0;
    }
    return wanted;
}

INLINE vfloat blend_corners(const vfloat *corners, Vec at) {
    vfloat face[4];
#pragma unroll
    for (int c = 0; c < 4; c++) face[c] = LERP(corners[c], corners[c + 4], at.z);
    vfloat left = LERP(face[0], face[2], at.y), right = LERP(face[1], face[3], at.y);
    return LERP(left, right, at.x);
}

// Interpolates the distance, in voxels, and its gradient. Returns the lanes in which all of the corners have been seen.
INLINE vint read_field(global const int *voxels, const Cells *cells, vfloat *distance, Vec *gradient) {
    Vec at = cells->fraction;
    vint least_weight = 1;
    vfloat face[4], along_z[4];
#pragma unroll
    for (int c = 0; c < 4; c++) {
        vint low = gather_int(voxels, cells->at[c]), high = gather_int(voxels, cells->at[c + 4]);
        least_weight = min(least_weight, min(WEIGHT_OF(low), WEIGHT_OF(high)));
        vfloat near = TO_FLOAT(low >> 16) * (1.0f / DISTANCE_STEPS);
        along_z[c] = TO_FLOAT(high >> 16) * (1.0f / DISTANCE_STEPS) - near;
        face[c] = near + along_z[c] * at.z;
    }
    vfloat left_y = face[2] - face[0], right_y = face[3] - face[1];
    vfloat left = face[0] + left_y * at.y, right = face[1] + right_y * at.y;
    vfloat left_z = LERP(along_z[0], along_z[2], at.y), right_z = LERP(along_z[1], along_z[3], at.y);
    *gradient = vec(right - left, LERP(left_y, right_y, at.x), LERP(left_z, right_z, at.x));
    *distance = LERP(left, right, at.x);
    return least_weight > 0;
}

// Reads the field at the `wanted` points, and returns those at which it has been seen.
INLINE vint field_at(Packet *packet, Vec point, vint wanted, vfloat *distance, Vec *gradient) {
    Cells cells;
    wanted = find_cells(packet, point, wanted, &cells);
    return read_field(packet->voxels, &cells, distance, gradient) && wanted;
}

// Returns the gradient by central differences over a voxel, which unlike a cell's own is continuous. It is zero
// where too little has been seen.
INLINE Vec smooth_gradient(Packet *packet, Vec point, vint wanted) {
    // The samples are half a voxel to each side along each axis, and last at the point. One call reads all, so that
    // the code stays small.
    vfloat distances[7];
    vint is_seen[7];
    Vec own;
    for (int i = 0; i < 7; i++) {
        float3 step = convert_float3(CORNER(1 << i / 2 & 7)) * (i % 2 - 0.5f);
        is_seen[i] = field_at(packet, vec(point.x + step.x, point.y + step.y, point.z + step.z), wanted, distances + i, &own);
    }
    own = vec_select(is_seen[6], own, vec(0.0f, 0.0f, 0.0f));
    return vec(is_seen[0] && is_seen[1] ? distances[1] - distances[0] : own.x,
               is_seen[2] && is_seen[3] ? distances[3] - distances[2] : own.y,
               is_seen[4] && is_seen[5] ? distances[5] - distances[4] : own.z);
}

// Returns the mean red, green and blue over the corners that have a colour, and the share that those make up.
INLINE Vec read_colour(global const int *colours, const Cells *cells, vfloat *share) {
    vfloat coloured[8], red[8], green[8], blue[8];
#pragma unroll
    for (int c = 0; c < 8; c++) {
        vint word = gather_int(colours, cells->at[c]);
        coloured[c] = word != 0 ? (vfloat)(1.0f) : 0.0f;
        red[c] = TO_FLOAT(word & 255), green[c] = TO_FLOAT(word >> 8 & 255), blue[c] = TO_FLOAT(word >> 16 & 255);
    }
    Vec at = cells->fraction;
    *share = blend_corners(coloured, at);
    return vec_scale(vec(blend_corners(red, at), blend_corners(green, at), blend_corners(blue, at)), 1.0f / MAX(*share, 1e-3f));
}

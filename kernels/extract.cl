// Oriented points and marching cubes. A work-item takes one slice (64 voxels of equal z) of a listed block.
// It runs twice, first to count and then to fill from the offsets that the host adds up, so the order is fixed.
//
// A point lies on the edge from a voxel to the next along an axis, and belongs to that voxel's block. Its name
// there is (voxel * 3 + axis). Triangles refer to points by name, which is how they share them across blocks.

typedef struct {
    float x, y, z;
    int normal, colour;
    float weight;
} SurfacePoint;

// A steeper change of sign is where free space meets the back of the band, at a silhouette: not a surface.
INLINE bool is_crossing(int a, int b, Grid grid) {
    return WEIGHT_OF(a) > 0 && WEIGHT_OF(b) > 0 && (a ^ b) < 0 &&
           fabs(DISTANCE_OF(a) - DISTANCE_OF(b)) < MAX_CROSSING_BANDS * grid.truncation_voxels;
}

INLINE int blend_colours(int a, int b, float share) {
    if (a == 0 || b == 0) return (a | b) == 0 ? 0 : a | b | 255 << 24;
    int3 shifts = (int3)(0, 8, 16);
    float3 from = convert_float3((int3)(a) >> shifts & 255), to = convert_float3((int3)(b) >> shifts & 255);
    int3 rgb = convert_int3(LERP(from, to, share) + 0.5f) << shifts;
    return rgb.x | rgb.y | rgb.z | 255 << 24;
}

// A slice reads a slab of 9x9x2 voxels: its own and those one step further along each axis. This indexes the slab.
#define SLAB(x, y, z) ((x) + 9 * (y) + 81 * (z))

// `cases` has 16 bytes for each pattern of negative corners: the triangle count, then three edges a triangle,
// each (corner * 3 + axis). `totals` is written when counting; when filling it holds the offsets.
// A triangle's corner is the name of a point, plus (the corner of 2x2x2 blocks that owns it) << NAME_BITS.
kernel void extract(global const int4 *table, global const int *voxels, global const int *colours, Grid grid,
                    global const int4 *blocks, int count, constant uchar *cases, int with_triangles, int fill,
                    global int2 *totals, global SurfacePoint *points, global ushort *names, global ushort *corners) {
    int item = get_global_id(0), z = item & 7;
    if (item >= count * 8) return;
    int3 first = blocks[item >> 3].xyz * 8 + (int3)(0, 0, z);
    Reader reader = reader_of(table, voxels, grid);
    // The slab reaches into the blocks after its own, which are looked up once.
    int indices[8];
    for (int c = 0; c < 8; c++) indices[c] = c < 4 || z == 7 ? find_block(table, grid.table_mask, (first >> 3) + CORNER(c)) : NO_BLOCK;
    int slab[2 * 81], negatives = 0, positives = 0;
    for (int row = 0; row < 2 * 9; row++) {
        int y = row % 9, layer = z + row / 9, corner = (y >> 3) * 2 + (layer >> 3) * 4, within = 8 * (y & 7) + 64 * (layer & 7);
        int own = indices[corner], next = indices[corner + 1];
        for (int x = 0; x < 8; x++) slab[9 * row + x] = own < 0 ? 0 : voxels[own * BLOCK_VOXELS + within + x];
        slab[9 * row + 8] = next < 0 ? 0 : voxels[next * BLOCK_VOXELS + within];
    }
    for (int i = 0; i < 2 * 81; i++) negatives += slab[i] < 0, positives += slab[i] > 0;
    int2 next = fill ? totals[item] : (int2)(0);
    for (int i = 0; i < 64 && negatives > 0 && positives > 0; i++) {
        int x = i & 7, y = i >> 3, own = slab[SLAB(x, y, 0)];
        if (WEIGHT_OF(own) == 0) continue;
        for (int axis = 0; axis < 3; axis++) {
            int3 along = CORNER(1 << axis), voxel = first + (int3)(x, y, 0);
            int other = slab[SLAB(x + along.x, y + along.y, along.z)];
            if (!is_crossing(own, other, grid)) continue;
            if (fill) {
                // The point is kept off the voxels themselves, where several points would coincide.
                float share = DISTANCE_OF(own) / (DISTANCE_OF(own) - DISTANCE_OF(other));
                share = CLAMP(share, 0.002f, 0.998f);
                float3 at = (convert_float3(voxel) + convert_float3(along) * share) * grid.voxel_m;
                int colour = colours[locate(&reader, voxel)];
                colour = blend_colours(colour, colours[locate(&reader, voxel + along)], share);
                // The edge gives a first normal, which stays only where the gradient cannot be measured.
                SurfacePoint point = {at.x, at.y, at.z, pack_normal(convert_float3(own < 0 ? along : -along)), colour,
                                      LERP(WEIGHT_OF(own), WEIGHT_OF(other), share) / FULL_WEIGHT};
                points[next.x] = point;
                names[next.x] = (i + 64 * z) * 3 + axis;
            }
            next.x++;
        }
        if (!with_triangles) continue;

        int cell[8], pattern = 0;
        bool whole = true;
        for (int c = 0; c < 8; c++) {
            cell[c] = slab[SLAB(x + (c & 1), y + (c >> 1 & 1), c >> 2)];
            whole = whole && WEIGHT_OF(cell[c]) > 0;
            pattern |= (cell[c] < 0) << c;
        }
        constant uchar *edges = cases + 16 * pattern + 1;
        int edge_count = 3 * cases[16 * pattern];
        for (int e = 0; e < edge_count && whole; e++)
            whole = is_crossing(cell[edges[e] / 3], cell[edges[e] / 3 + (1 << edges[e] % 3)], grid);
        if (!whole) continue;
        for (int e = 0; e < edge_count && fill; e++) {
            int3 voxel = (int3)(x, y, z) + CORNER(edges[e] / 3), owner = voxel >> 3, within = voxel & 7;
            corners[3 * next.y + e] = ((within.x + 8 * within.y + 64 * within.z) * 3 + edges[e] % 3) |
                                      (owner.x | owner.y << 1 | owner.z << 2) << NAME_BITS;
        }
        next.y += edge_count / 3;
    }
    if (!fill) totals[item] = next;
}

// Sets the normal of each point from the volume's gradient there. A point in unseen space keeps its own.
kernel void normals_at(global const int4 *table, global const int *voxels, Grid grid, int count,
                       global SurfacePoint *points) {
    int first = get_global_id(0) * LANES;
    if (first >= count) return;
    global const int *words = (global const int *)(points + first);
    vint index = MIN(IOTA, count - first - 1) * (int)(sizeof(SurfacePoint) / 4);
    Vec at = vec(AS_FLOAT(gather_int(words, index)) / grid.voxel_m, AS_FLOAT(gather_int(words + 1, index)) / grid.voxel_m,
                 AS_FLOAT(gather_int(words + 2, index)) / grid.voxel_m);
    Packet packet = packet_of(table, voxels, grid);
    Vec gradients = smooth_gradient(&packet, at, EVERY_LANE);
    Reader reader = reader_of(table, voxels, grid);
    for (int lane = 0; lane < min(LANES, count - first); lane++) {
        float3 gradient = lane_of_vec(gradients, lane);
        if (dot(gradient, gradient) > 1e-8f)
            points[first + lane].normal = pack_normal(gradient) | unseen_flag(&reader, lane_of_vec(at, lane), gradient);
    }
}

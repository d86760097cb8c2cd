// Exact nearest neighbours: a counting sort into a hashed grid, then a sorted list for each query.
//
// A query looks at the 27 cells around it. If its farthest neighbour may lie beyond them, it is left for a grid
// of larger cells. Ties go to the lower index, so results do not depend on the order within a cell.

typedef struct {
    float per_metre;
    int mask;  // This is one less than the number of buckets.
} Cells;

// A group of 4x4x4 cells has 64 buckets in a row. So no two of the 27 share one, and neighbours lie close.
INLINE int bucket_of(int3 cell, Cells cells) {
    uint3 group = as_uint3(cell >> 2);
    uint mixed = (group.x + group.y * 0x00a3d70bu + group.z * 0x3c6ef35fu) * 0x9e3779b1u;
    return ((mixed ^ mixed >> 15) << 6 | (cell.x & 3) | (cell.y & 3) << 2 | (cell.z & 3) << 4) & cells.mask;
}

INLINE float3 in_cells(float3 point, Cells cells) { return clamp(point * cells.per_metre, -1e9f, 1e9f); }

#define CELL_OF(at) convert_int3_rtn(at)

typedef struct {
    int occupied, sorted, left;
} Tally;

// `ranges` holds for each bucket its start and its count, and must be clear.
kernel void count_points(global const float *points, int count, Cells cells, global int *ranges, global int *ranks) {
    int i = get_global_id(0);
    if (i < count) ranks[i] = atomic_inc(ranges + 2 * bucket_of(CELL_OF(in_cells(vload3(i, points), cells)), cells) + 1);
}

// A work-item claims room for one group of cells, so no prefix sum is needed.
kernel void place_buckets(Cells cells, global int2 *ranges, global Tally *tally) {
    if (get_global_id(0) > cells.mask >> 6) return;
    global int2 *group = ranges + 64 * get_global_id(0);
    int total = 0, occupied = 0;
    for (int i = 0; i < 64; i++) total += group[i].y, occupied += group[i].y > 0;
    if (total == 0) return;
    atomic_add(&tally->occupied, occupied);
    for (int i = 0, start = atomic_add(&tally->sorted, total); i < 64; start += group[i++].y) group[i].x = start;
}

// A sorted point has its index in w.
kernel void sort_points(global const float *points, int count, Cells cells, global const int2 *ranges,
                        global const int *ranks, global float4 *sorted) {
    int i = get_global_id(0);
    if (i >= count) return;
    float3 point = vload3(i, points);
    vstore4((int4)(as_int3(point), i), ranges[bucket_of(CELL_OF(in_cells(point, cells)), cells)].x + ranks[i], (global int *)sorted);
}

// Enters `key` in a rising list, from which the last drops out. A key is a squared distance's bits above an index.
// This has no branch to mispredict, and so is quicker than a heap.
INLINE void enter(long *list, long key) {
#pragma unroll
    for (int i = SLOTS - 1; i > 0; i--) {
        long own = MIN(list[i], key);
        list[i] = MAX(list[i - 1], own);
    }
    list[0] = MIN(list[0], key);
}

#define SQUARED_OF(key) as_float((uint)((key) >> 32))
#define NO_NEIGHBOUR ((long)0x7f800000 << 32 | 0xffffffff)

// Returns the unit eigenvector of the least eigenvalue of a covariance, by squaring its adjugate until one direction
// is left.
INLINE float3 thinnest_direction(float3 x, float3 y, float3 z) {
    float scale = 1.0f / (x.x + y.y + z.z + 1e-30f);
    x *= scale, y *= scale, z *= scale;
    float3 a = cross(y, z), b = cross(z, x), c = cross(x, y);
    for (int i = 0; i < 6; i++) {
        scale = 1.0f / MAX(fabs(a.x) + fabs(b.y) + fabs(c.z), 1e-12f);
        x = a * scale, y = b * scale, z = c * scale;
        a = x * x.x + y * x.y + z * x.z, b = x * y.x + y * y.y + z * y.z, c = x * z.x + y * z.y + z * z.z;
    }
    float3 longest = a.x >= b.y && a.x >= c.z ? a : b.y >= c.z ? b : c;
    return dot(longest, longest) > 1e-20f ? normalize(longest) : (float3)(0.0f);
}

// Returns the neighbours' centre, the normal of their plane (zero if they have none), and their mean distance.
INLINE float8 summary_of(const long *nearest, int k, global const float *points, float3 query) {
    float3 sum = 0.0f, x = 0.0f, y = 0.0f, z = 0.0f;
    float distances = 0.0f;
    for (int i = 0; i < k; i++) {
        float3 offset = vload3((int)nearest[i], points) - query;
        sum += offset, x += offset * offset.x, y += offset * offset.y, z += offset * offset.z;
        distances += sqrt(SQUARED_OF(nearest[i]));
    }
    float3 mean = sum / (float)k;
    return (float8)(query + mean, thinnest_direction(x - sum * mean.x, y - sum * mean.y, z - sum * mean.z), distances / k, 0.0f);
}

// A query has in w where its result goes: `k` indices, nearest first, or with `summarise` their summary.
kernel void search(global const float4 *queries, int count, global const float *points, global const float4 *sorted,
                   global const int2 *ranges, Cells cells, int k, int summarise, global int *results,
                   global int4 *left, global Tally *tally) {
    if (get_global_id(0) >= count) return;
    int4 words = ((global const int4 *)queries)[get_global_id(0)];
    float3 query = as_float3(words.xyz), at = in_cells(query, cells);
    int3 home = CELL_OF(at);
    // `below` and `above` are the metres to the walls of the query's cell, less what rounding can have moved
    // a point by.
    float3 within = at - convert_float3(home), slack = 3e-7f * (fabs(at) + 4.0f);
    float3 below = (within - slack) / cells.per_metre, above = (1.0f - within - slack) / cells.per_metre;
    float3 near = fmax(fmin(below, above), 0.0f), far = fmax(fmax(below, above), 0.0f);
    int3 side = within < 0.5f ? (int3)(-1) : (int3)(1);

    // The slots that are not needed come first, and hold less than any key.
    long list[SLOTS];
#pragma unroll
    for (int i = 0; i < SLOTS; i++) list[i] = i < SLOTS - k ? -1 : NO_NEIGHBOUR;
    // The eight cells around the nearest corner come first. A step of 1 is to the near side, 2 to the far.
    for (int visit = 0; visit < 8 + 27; visit++) {
        int n = visit - 8;
        int3 step = n < 0 ? (int3)(visit & 1, visit >> 1 & 1, visit >> 2) : (int3)(n % 3, n / 3 % 3, n / 9);
        if (n >= 0 && (step.x | step.y | step.z) < 2) continue;
        float3 gap = step == 0 ? (float3)(0.0f) : step == 1 ? near : far;
        if (gap.x * gap.x + gap.y * gap.y + gap.z * gap.z > SQUARED_OF(list[SLOTS - 1])) continue;
        int2 range = ranges[bucket_of(home + (step == 2 ? -side : step * side), cells)];
        for (int i = range.x; i < range.x + range.y; i++) {
            int4 other = ((global const int4 *)sorted)[i];
            float3 offset = as_float3(other.xyz) - query;
            long key = (long)as_uint(offset.x * offset.x + offset.y * offset.y + offset.z * offset.z) << 32 | (uint)other.w;
            if (key < list[SLOTS - 1]) enter(list, key);
        }
    }
    float3 reach = fmin(below, above) + 1.0f / cells.per_metre;
    float sure = MAX(MIN(MIN(reach.x, reach.y), reach.z), 0.0f);
    if (!(SQUARED_OF(list[SLOTS - 1]) < sure * sure)) {
        left[atomic_inc(&tally->left)] = words;
        return;
    }
    // The list stays in registers only while all of its indices are constants, so a copy is read.
    long copy[SLOTS], *nearest = copy + SLOTS - k;
#pragma unroll
    for (int i = 0; i < SLOTS; i++) copy[i] = list[i];
    if (summarise) vstore8(as_int8(summary_of(nearest, k, points, query)), words.w, results);
    for (int i = 0; i < k && !summarise; i++) results[words.w * k + i] = (int)nearest[i];
}

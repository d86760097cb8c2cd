// Image pyramids for tracking. All levels of a pyramid lie one after another in a buffer.
//
// A coarse pixel is the mean of the fine pixels in its square that lie on the nearest surface there, so that it
// never hangs between two surfaces. It is empty if those are under a quarter of the square.

typedef struct {
    Camera camera;
    int first;  // This is the index of the level's first pixel.
} Level;

typedef struct {
    Level of[MAX_LEVELS];  // The finest comes first.
    int count;
} Levels;

// Returns how far behind the nearest pixel of a square, whose side covers `angle` radians, the same surface can be.
INLINE vfloat same_surface_m(vfloat z, float angle, Sensor sensor) { return 4.0f * (z * angle + NOISE_M(sensor, z)); }

// Shrinks a row of squares of (depth, intensity) pairs, of which `count` are left.
INLINE void shrink_shades(global const float2 *squares, int stride, int side, int count, float angle, Sensor sensor,
                          global float2 *to) {
    vint index = side * MIN(IOTA, count - 1);
    vfloat z, intensity, nearest = 1e6f;
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            gather_pair(squares + y * stride + x, index, &z, &intensity);
            nearest = z > 0.0f && z < nearest ? z : nearest;
        }
    }
    vfloat limit = nearest + same_surface_m(nearest, angle, sensor);
    vfloat depths = 0.0f, intensities = 0.0f, same = 0.0f, lit = 0.0f;
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            gather_pair(squares + y * stride + x, index, &z, &intensity);
            vint is_same = z > 0.0f && z <= limit, is_lit = is_same && intensity >= 0.0f;
            depths += is_same ? z : 0.0f, same += is_same ? (vfloat)(1.0f) : 0.0f;
            intensities += is_lit ? intensity : 0.0f, lit += is_lit ? (vfloat)(1.0f) : 0.0f;
        }
    }
    vint is_filled = 4.0f * same >= (float)(side * side);
    z = is_filled ? depths / MAX(same, 1.0f) : 0.0f;
    store_pairs_up_to(count, z, is_filled && lit > 0.0f ? intensities / MAX(lit, 1.0f) : NO_INTENSITY, to);
}

// Reads the four pixels of each of a row of squares.
INLINE void load_squares(int count, global const float *from, int stride, vfloat *four) {
    load_alternate(count, from, four, four + 1);
    load_alternate(count, from + stride, four + 2, four + 3);
}

INLINE vfloat weighted_sum(const vfloat *four, const vfloat *weights) {
    return four[0] * weights[0] + four[1] * weights[1] + four[2] * weights[2] + four[3] * weights[3];
}

// Halves a row of squares of the model's seven planes (raycast.cl), of which `count` are left.
INLINE void halve_maps(global const float *from, int plane, int stride, int count, float angle, Sensor sensor,
                       global float *to) {
    vfloat z[4], intensity[4], same[4], lit[4], nearest = 1e6f;
    load_squares(count, from + 2 * plane, stride, z);
    load_squares(count, from + 6 * plane, stride, intensity);
#pragma unroll
    for (int c = 0; c < 4; c++) nearest = z[c] > 0.0f && z[c] < nearest ? z[c] : nearest;
    vfloat limit = nearest + same_surface_m(nearest, angle, sensor);
#pragma unroll
    for (int c = 0; c < 4; c++) {
        same[c] = z[c] > 0.0f && z[c] <= limit ? (vfloat)(1.0f) : 0.0f;
        lit[c] = intensity[c] >= 0.0f ? same[c] : 0.0f;
    }
    vfloat mean[6], four[4], same_count = weighted_sum(same, same), lit_count = weighted_sum(lit, lit);
    vfloat share = 1.0f / MAX(same_count, 1.0f);
#pragma unroll
    for (int k = 0; k < 6; k++) {
        load_squares(count, from + k * plane, stride, four);
        mean[k] = weighted_sum(four, same) * share;
    }
    vfloat per_length = native_rsqrt(mean[3] * mean[3] + mean[4] * mean[4] + mean[5] * mean[5] + 1e-12f);
#pragma unroll
    for (int k = 0; k < 6; k++) store_up_to(count, k < 3 ? mean[k] : mean[k] * per_length, to + k * plane);
    store_up_to(count, lit_count > 0.0f ? weighted_sum(intensity, lit) / MAX(lit_count, 1.0f) : NO_INTENSITY, to + 6 * plane);
}

// Makes the live pyramid from the full-size (depth, intensity) pairs, which are `side` times as large as its finest
// level, and the model's pyramid from its own finest level. A work-group takes a tile through all the levels. It is
// TILE_WIDTH pixels of one row on the coarsest.
kernel void build_pyramids(global const float2 *shades, int stride, int side, Levels levels, Sensor sensor,
                           global float2 *live, int plane, global float *maps) {
    int last = levels.count - 1, columns = (levels.of[0].camera.width - 1) / (TILE_WIDTH << last) + 1;
    int2 tile = (int2)(get_group_id(0) % columns, get_group_id(0) / columns);
    Level fine = levels.of[0];
    for (int index = 0; index <= last; index++) {
        Level level = levels.of[index];
        int2 size = (int2)(TILE_WIDTH, 1) << (last - index), end = (int2)(level.camera.width, level.camera.height);
        // A level is a pixel wide even where the one before it has no whole square.
        if (index > 0) end = min(end, (int2)(fine.camera.width, fine.camera.height) / 2);
        float angle = 1.0f / level.camera.fx;
        for (int i = get_local_id(0) * LANES; i < size.x * size.y; i += get_local_size(0) * LANES) {
            int x = tile.x * size.x + i % size.x, y = tile.y * size.y + i / size.x, left = end.x - x;
            int from = fine.first + 2 * (y * fine.camera.width + x), to = level.first + y * level.camera.width + x;
            global const float2 *squares = shades + (y * stride + x) * side;
            if (left <= 0 || y >= end.y) continue;
            if (index > 0) {
                shrink_shades(live + from, fine.camera.width, 2, left, angle, sensor, live + to);
                halve_maps(maps + from, plane, fine.camera.width, left, angle, sensor, maps + to);
            } else if (side == 2) {
                // The usual case is spelt out so that the compiler unrolls it.
                shrink_shades(squares, stride, 2, left, angle, sensor, live + to);
            } else {
                shrink_shades(squares, stride, side, left, angle, sensor, live + to);
            }
        }
        fine = level;
        if (MAX_GROUP_SIZE > 1) barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

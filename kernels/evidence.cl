// What rays say of each cell of space. docs/evidence.md has the model.
//
// Cells live in a pool of blocks (blocks.cl), 4x4x4 to a block, on two levels. A coarse cell is as large as a fine
// block, which takes its place wherever there is one. A block's key is its corner in fine blocks, with x doubled
// and the level added. A cell is a Totals in the pool's first array and HALVES halves in its second, and one that
// is all zeros has seen nothing.

typedef struct {
    float length_m, direction[3];  // These sum each ray's length d in the cell, and d times its direction.
    float log_odds;                // These are the log odds of a surface, less the prior's.
    uint rays;
    uint seen_from[2];             // There is a bit for each of 64 directions of the rays that ended in the cell.
} Totals;

// These index a cell's halves. EMPTY_S is how long it has been seen empty, and HELD_S how long it has since held
// something. The mixture is three times a mean, a sigma and a weight.
enum { INTENSITY_MEAN, VIS, PRE, POST, SURPRISE, EMPTY_S, HELD_S, MIXTURE, HALVES = MIXTURE + 9 };

#define CELLS 64
#define WITHIN(cell) (((cell).x & 3) + 4 * ((cell).y & 3) + 16 * ((cell).z & 3))
#define HALF(at, which) vload_half((at) * HALVES + (which), halves)
#define SET_HALF(at, which, value) vstore_half(value, (at) * HALVES + (which), halves)

// Which pixels of a frame are looked at: every `spacing`-th, from `x` and `y`.
typedef struct {
    Camera camera;
    Sensor sensor;
    Pose world_from_camera;
    int stride, spacing, x, y;
} Sampling;

// Finds a work-item's pixel. Returns false past the last sample.
INLINE bool pixel_of(const Sampling *frame, int2 *pixel) {
    int columns = (frame->camera.width + frame->spacing - 1) / frame->spacing, item = get_global_id(0);
    int2 corner = (int2)(item % columns, item / columns) * frame->spacing;
    *pixel = min(corner + (int2)(frame->x, frame->y), (int2)(frame->camera.width - 1, frame->camera.height - 1));
    return corner.y < frame->camera.height;
}

// Reads a work-item's ray, its depth, even where that is marked as moving, and its intensity. Returns false past the
// last sample.
INLINE bool sample_of(const Sampling *frame, global const float2 *shades, float3 *ray, float2 *shade) {
    int2 pixel;
    if (!pixel_of(frame, &pixel)) return false;
    *ray = turn(frame->world_from_camera, ray_through(frame->camera, pixel.x, pixel.y));
    *shade = shades[pixel.y * frame->stride + pixel.x];
    *shade = (float2)(fabs(shade->x) <= frame->sensor.max_m ? fabs(shade->x) : 0.0f, shade->y < 0.0f ? 0.5f : shade->y);
    return true;
}

INLINE int3 key_of(int3 fine_cell, int level) {
    int3 corner = level ? fine_cell >> 4 << 2 : fine_cell >> 2;
    return (int3)(2 * corner.x + level, corner.yz);
}

// Finds cells, remembering the last fine block looked for.
typedef struct {
    global const int4 *table;
    int mask;
    int3 block;
    int index, level;
} Finder;

// Returns the index of the cell that holds a fine cell's space, or a negative number. Its level is left in the finder.
INLINE int find_cell(Finder *finder, int3 fine_cell) {
    int3 block = fine_cell >> 2, other = block ^ finder->block;
    if ((other.x | other.y | other.z) != 0) {
        finder->block = block, finder->index = find_block(finder->table, finder->mask, key_of(fine_cell, 0));
        finder->level = finder->index < 0;
        if (finder->level) finder->index = find_block(finder->table, finder->mask, key_of(fine_cell, 1));
    }
    return finder->index * CELLS + (finder->level ? WITHIN(block) : WITHIN(fine_cell));
}

#define FINDER(table, grid) {table, (grid).table_mask, (int3)(INT_MAX), NO_BLOCK, 0}
#define FINE_CELL(point) floor_of((point) * (1.0f / CELL_M))

// Requests coarse blocks along each ray, and fine ones at its end and close to the camera, where a coarse cell is
// seldom all in view.
kernel void request_cells(global const float2 *shades, Sampling frame, Grid grid, global const int4 *table, int4 home,
                          int room, global int *requests, global int *wanted, global Counters *counters) {
    float3 ray, origin = origin_of(frame.world_from_camera);
    float2 shade;
    if (!sample_of(&frame, shades, &ray, &shade) || shade.x == 0.0f) return;
#define REQUEST(z, level) \
    request_block(key_of(FINE_CELL(origin + ray * (z)), level), &last, grid, table, home, room, requests, wanted, counters)
    int last = NO_REQUEST;
    float past = 3.0f * NOISE_M(frame.sensor, shade.x) + 0.5f * CELL_M;
    for (int side = -1; side <= 1; side++) REQUEST(shade.x + side * past, 0);
    if (get_global_id(0) % 7 != 0) return;
    for (float z = 0.0f; z < MIN(shade.x, NEAR_M); z += 2.0f * CELL_M) REQUEST(z, 0);
    for (float z = 0.0f; z < shade.x; z += 4.0f * CELL_M) REQUEST(z, 1);
}

// The cells of new fine blocks start from what their coarse cell knew of being empty.
kernel void inherit(global const int4 *places, int first, int end, Grid grid, global const int4 *table, global half *halves,
                    global Counters *counters) {
    int at = first * CELLS + get_global_id(0);
    if (get_global_id(0) == 0) counters->wanted = 0;
    if (at >= end * CELLS || places[at / CELLS].x & 1) return;
    int3 block = places[at / CELLS].xyz >> (int3)(1, 0, 0);
    int parent = find_block(table, grid.table_mask, key_of(block * 4, 1));
    if (parent >= 0) SET_HALF(at, EMPTY_S, HALF(parent * CELLS + WITHIN(block), EMPTY_S));
}

// One frame's sums for a cell. Each is a 64-bit fixed-point number in two words, so that order does not matter.
enum { ADD_LENGTH, ADD_INTENSITY, ADD_RAYS, ADD_X, ADD_Y, ADD_Z, ADD_PRE, ADD_VIS, ADD_VIS_Q, ADD_POST, ADD_ENDS, ADD_SURPRISE, ADDED };
#define FIXED_ONE 16777216.0f

// A graphics card does not wait for an addition whose result is not read.
#if defined(cl_khr_int64_base_atomics) && defined(__ENDIAN_LITTLE__) && (LANES == 1)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE void add_wide(global uint *sums, int first, const float *terms, int count) {
    for (int i = 0; i < count; i++) atom_add((global long *)sums + first + i, (long)(terms[i] * FIXED_ONE + 0.5f));
}
#else
// The low words go first, all together, so that a GPU waits for their carries only once.
INLINE void add_wide(global uint *sums, int first, const float *terms, int count) {
    uint before[6];
    for (int i = 0; i < count; i++) before[i] = atomic_add(sums + 2 * (first + i), (uint)(long)(terms[i] * FIXED_ONE + 0.5f));
    for (int i = 0; i < count; i++) {
        long term = (long)(terms[i] * FIXED_ONE + 0.5f);
        uint high = (uint)(term >> 32) + (before[i] + (uint)term < before[i]);
        if (high != 0) atomic_add(sums + 2 * (first + i) + 1, high);
    }
}
#endif

INLINE float wide_sum(global const uint *sums, int at, int which) {
    return sums[2 * (at * ADDED + which)] * (1.0f / FIXED_ONE) + sums[2 * (at * ADDED + which) + 1] * (4294967296.0f / FIXED_ONE);
}

// A ray on its way through the cells, up to a little past what it measured.
typedef struct {
    Finder finder;
    float3 origin, direction;
    float range_m, sigma_m, intensity, from, to;
    int at, steps;
} Walk;

INLINE bool start_walk(Walk *walk, const Sampling *frame, global const float2 *shades) {
    float2 shade;
    if (!sample_of(frame, shades, &walk->direction, &shade) || shade.x == 0.0f) return false;
    float per_z = length(walk->direction);
    walk->origin = origin_of(frame->world_from_camera), walk->direction /= per_z;
    walk->range_m = shade.x * per_z, walk->sigma_m = NOISE_M(frame->sensor, shade.x) * per_z + POSE_SIGMA_M;
    walk->intensity = shade.y, walk->to = 0.0f, walk->steps = 0;
    return true;
}

// Moves to the next cell that exists. Returns false at the end.
INLINE bool walk_on(Walk *walk) {
    while (walk->to < walk->range_m + 3.0f * walk->sigma_m && walk->steps++ < MAX_CROSSINGS) {
        int3 cell = FINE_CELL(walk->origin + walk->direction * (walk->to + SLIVER_M));
        walk->at = find_cell(&walk->finder, cell);
        int side = walk->finder.level ? 4 : 1;
        float3 wall = convert_float3((cell & -side) + (walk->direction > 0.0f ? (int3)(side) : (int3)(0))) * CELL_M;
        float3 exits = fabs(walk->direction) > 1e-6f ? (wall - walk->origin) / walk->direction : (float3)(MAXFLOAT);
        walk->from = walk->to, walk->to = MAX(MIN(MIN(exits.x, exits.y), exits.z), walk->from + SLIVER_M);
        if (walk->at >= 0) return true;
    }
    return false;
}

kernel void cross_cells(global const float2 *shades, Sampling frame, Grid grid, global const int4 *table, global uint *sums) {
    Walk walk = {FINDER(table, grid)};
    if (!start_walk(&walk, &frame, shades)) return;
    while (walk_on(&walk)) {
        // A direction is shifted to be positive.
        float d = walk.to - walk.from;
        float3 along = d * (walk.direction + 1.0f);
        float terms[6] = {d, d * walk.intensity, 1.0f, along.x, along.y, along.z};
        add_wide(sums + 2 * ADDED * walk.at, ADD_LENGTH, terms, 6);
    }
}

// Returns the mixture's density, with a little of a uniform one, which is all that an untouched cell has.
INLINE float appearance(global const half *halves, int at, float intensity) {
    float sum = UNIFORM_WEIGHT, total = UNIFORM_WEIGHT;
    for (int k = MIXTURE; k < HALVES; k += 3) {
        float weight = HALF(at, k + 2);
        if (weight == 0.0f) continue;
        float sigma = HALF(at, k + 1), gap = (intensity - HALF(at, k)) / sigma;
        sum += weight * 0.39894228f / sigma * exp(-0.5f * gap * gap), total += weight;
    }
    return sum / total;
}

// Returns the share of a logistic distribution of `sigma` that lies below `gap`.
INLINE float share_below(float gap, float sigma) {
    return fabs(gap) > 8.0f * sigma ? gap > 0.0f : 1.0f / (1.0f + exp(-1.8137994f * gap / sigma));
}

// Returns the chance that a ray ends within `share` of a cell that has these odds of a surface. Most cells are nearly
// empty, and the series for them are both quicker and more exact.
INLINE float chance_to_end(float odds, float share) {
    float depth = share * (odds < 0.02f ? odds * (1.0f - odds * (0.5f - odds * (1.0f / 3.0f))) : log(1.0f + odds));
    return depth < 0.02f ? depth * (1.0f - depth * (0.5f - depth * (1.0f / 6.0f))) : 1.0f - exp(-depth);
}

// Likelihoods are relative to the background's, which is uniform over intensity and over the sensor's range.
kernel void weigh_rays(global const float2 *shades, Sampling frame, Grid grid, global const int4 *table,
                       global const Totals *totals, global const half *halves, global uint *sums) {
    Walk walk = {FINDER(table, grid)};
    if (!start_walk(&walk, &frame, shades)) return;
    int cells[MAX_CROSSINGS], count = 0, end = -1;
    float4 crossings[MAX_CROSSINGS];  // Each holds d vis, the transmittance T, and p q.
    float vis = 1.0f, pre = 0.0f;
    while (walk_on(&walk)) {
        float d = walk.to - walk.from, odds = PRIOR_ODDS * exp(totals[walk.at].log_odds);
        float p = chance_to_end(odds, d / (walk.finder.level ? 4.0f * CELL_M : CELL_M));
        float within = share_below(walk.to - walk.range_m, walk.sigma_m) - share_below(walk.from - walk.range_m, walk.sigma_m);
        float seen = wide_sum(sums, walk.at, ADD_INTENSITY) / MAX(wide_sum(sums, walk.at, ADD_LENGTH), 1e-9f);
        float q = appearance(halves, walk.at, seen) * (STRAY_SHARE + (1.0f - STRAY_SHARE) * frame.sensor.max_m * within / d);
        float terms[3] = {d * pre, d * vis, d * vis * q};
        add_wide(sums + 2 * ADDED * walk.at, ADD_PRE, terms, 3);
        if (walk.from <= walk.range_m && walk.range_m < walk.to) end = walk.at;
        cells[count] = walk.at, crossings[count++] = (float4)(d * vis, 1.0f - p, p * q, 0.0f);
        pre += vis * p * q, vis *= 1.0f - p;
    }
    float rest = 1.0f;
    while (count-- > 0) {
        float post = crossings[count].x * rest;
        add_wide(sums + 2 * ADDED * cells[count], ADD_POST, &post, 1);
        rest = crossings[count].z + crossings[count].y * rest;
    }
    float terms[2] = {1.0f, CLAMP(log2(WELL_EXPLAINED / (pre + vis + 1e-6f)), 0.0f, 20.0f)};
    if (end >= 0) add_wide(sums + 2 * ADDED * end, ADD_ENDS, terms, 2);
}

// The nearest component takes the sample if it is within 2.5 sigmas. Otherwise the weakest makes way for it.
INLINE void learn(global half *halves, int at, float sample, float weight) {
    int nearest = -1, weakest = MIXTURE;
    float least = 2.5f, total = weight;
    for (int k = MIXTURE; k < HALVES; k += 3) {
        float own = HALF(at, k + 2), sigmas = own > 0.0f ? fabs(sample - HALF(at, k)) / HALF(at, k + 1) : MAXFLOAT;
        if (sigmas < least) least = sigmas, nearest = k;
        if (own < HALF(at, weakest + 2)) weakest = k;
        total += own;
    }
    float mean = sample, sigma = 2.0f * MIN_SIGMA, own = weight;
    if (nearest >= 0) {
        own += HALF(at, nearest + 2), mean = HALF(at, nearest), sigma = HALF(at, nearest + 1);
        float share = weight / own, gap = sample - mean;
        mean += share * gap, sigma = sqrt((1.0f - share) * (sigma * sigma + share * gap * gap));
    }
    int k = nearest >= 0 ? nearest : weakest;
    SET_HALF(at, k, mean), SET_HALF(at, k + 1, MAX(sigma, MIN_SIGMA)), SET_HALF(at, k + 2, own);
    for (k = MIXTURE + 2; k < HALVES && total > MAX_MIXTURE_WEIGHT; k += 3) SET_HALF(at, k, HALF(at, k) * (MAX_MIXTURE_WEIGHT / total));
}

INLINE void take_sums(global uint *sums, int at, global Totals *cell, global half *halves) {
    float added[ADDED];
    for (int i = 0; i < ADDED; i++) added[i] = wide_sum(sums, at, i), vstore2((uint2)(0), at * ADDED + i, sums);
    float length_m = added[ADD_LENGTH], per_m = 1.0f / MAX(length_m, 1e-9f);
    float means[4] = {added[ADD_INTENSITY] * per_m, added[ADD_VIS] * per_m, added[ADD_PRE] * per_m, added[ADD_POST] * per_m};
    cell->length_m += length_m, cell->rays = add_sat(cell->rays, (uint)(added[ADD_RAYS] + 0.5f));
    for (int axis = 0; axis < 3; axis++) cell->direction[axis] += added[ADD_X + axis] - length_m;
    float share = MAX(length_m / cell->length_m, MIN_NEW_SHARE);
    for (int i = INTENSITY_MEAN; i <= POST; i++) SET_HALF(at, i, MIN(LERP(HALF(at, i), means[i], share), 6e4f));
    if (added[ADD_ENDS] > 0.0f) SET_HALF(at, SURPRISE, MAX(added[ADD_SURPRISE] / added[ADD_ENDS], SURPRISE_FADING * HALF(at, SURPRISE)));

    // A cell that no ray could see has sums of nothing, and stays as it was.
    float ratio = (added[ADD_PRE] + added[ADD_VIS_Q] + 1e-7f) / (added[ADD_PRE] + added[ADD_POST] + 1e-7f);
    cell->log_odds = clamp(cell->log_odds + log(ratio), log(MIN_ODDS / PRIOR_ODDS), log(MAX_ODDS / PRIOR_ODDS));
    if (means[VIS] > 0.01f) learn(halves, at, means[INTENSITY_MEAN], means[VIS]);
}

// Returns the nearest of 8x8 directions on an octahedron.
INLINE int direction_bit(float3 u) {
    float2 flat = u.xy / (fabs(u.x) + fabs(u.y) + fabs(u.z));
    if (u.z < 0.0f) flat = (1.0f - fabs(flat.yx)) * (flat < 0.0f ? (float2)(-1.0f) : (float2)(1.0f));
    int2 square = min(convert_int2(flat * 4.0f + 4.0f), 7);
    return square.x + 8 * square.y;
}

// Rays are too sparse to show that a whole cell is empty, so that is judged in the image: at its middle and corners.
INLINE void time_cell(const Sampling *frame, global const float2 *shades, float3 centre, float side_m, float elapsed_s,
                      int at, global Totals *cell, global half *halves) {
    Camera camera = frame->camera;
    float3 offset = centre - origin_of(frame->world_from_camera), p = turn_back(frame->world_from_camera, offset);
    if (p.z < frame->sensor.min_m || p.z > frame->sensor.max_m) return;
    float2 scale = (float2)(camera.fx, camera.fy) / p.z, middle = p.xy * scale + (float2)(camera.cx + 0.5f, camera.cy + 0.5f);
    if (middle.x < 0.0f || middle.y < 0.0f || middle.x >= camera.width || middle.y >= camera.height) return;
    float reach_m = 0.7f * side_m + 3.0f * NOISE_M(frame->sensor, p.z);
    int beyond = 0, inside = 0;
    for (int tap = 0; tap < 5; tap++) {
        float2 pixel = middle + (tap == 4 ? (float2)(0.0f) : (float2)((tap & 1) - 0.5f, (tap >> 1) - 0.5f) * side_m * scale);
        float z = fabs(shades[clamp((int)pixel.y, 0, camera.height - 1) * frame->stride + clamp((int)pixel.x, 0, camera.width - 1)].x);
        beyond += z > p.z + reach_m, inside += z > 0.0f && fabs(z - p.z) <= reach_m;
    }
    if (beyond == 5) {
        SET_HALF(at, EMPTY_S, MIN(HALF(at, EMPTY_S) + elapsed_s, 2.0f * TRUSTED_S)), SET_HALF(at, HELD_S, 0.0f);
    } else if (inside > 0) {
        float held_s = MIN(HALF(at, HELD_S) + elapsed_s, SETTLED_S);
        SET_HALF(at, HELD_S, held_s);
        if (held_s >= SETTLED_S || HALF(at, EMPTY_S) < TRUSTED_S) SET_HALF(at, EMPTY_S, 0.0f);
        int bit = direction_bit(offset);
        cell->seen_from[bit >> 5] |= 1u << (bit & 31);
    }
}

// A work-item of the next two kernels takes a row of four cells. This finds its block, and returns false if that is
// out of view.
INLINE bool block_of_row(const Sampling *frame, global const int4 *places, int count, float3 *corner, float *side_m) {
    int index = get_global_id(0) >> 4;
    if (index >= count) return false;
    *side_m = places[index].x & 1 ? 4.0f * CELL_M : CELL_M;
    *corner = convert_float3(places[index].xyz >> (int3)(1, 0, 0)) * (4.0f * CELL_M);
    float3 seen = turn_back(frame->world_from_camera, *corner + 2.0f * *side_m - origin_of(frame->world_from_camera));
    return ball_in_view(seen, 3.6f * *side_m, frame->camera, 2.0f * frame->sensor.max_m);
}

kernel void time_cells(global const float2 *shades, Sampling frame, float elapsed_s, global const int4 *places, int count,
                       global Totals *totals, global half *halves) {
    float3 corner;
    float side_m;
    if (!block_of_row(&frame, places, count, &corner, &side_m)) return;
    for (int x = 0, at = 4 * get_global_id(0), row = get_global_id(0) & 15; x < 4; x++, at++)
        time_cell(&frame, shades, corner + ((float3)(x, row & 3, row >> 2) + 0.5f) * side_m, side_m, elapsed_s, at, totals + at, halves);
}

// Takes the sums into the cells, and leaves them clear.
kernel void update_cells(Sampling frame, global const int4 *places, int count, global Totals *totals, global half *halves,
                         global uint *sums) {
    float3 corner;
    float side_m;
    if (!block_of_row(&frame, places, count, &corner, &side_m)) return;
    for (int x = 0, at = 4 * get_global_id(0); x < 4; x++, at++)
        if (wide_sum(sums, at, ADD_RAYS) > 0.0f) take_sums(sums, at, totals + at, halves);
}

// Writes, for each of `cells`, its Totals and then its halves as floats, or zeros where it does not exist.
kernel void read_cells(global const int4 *cells, int count, Grid grid, global const int4 *table, global const int *totals,
                       global const half *halves, global int *readings) {
    if (get_global_id(0) >= count) return;
    Finder finder = FINDER(table, grid);
    int at = find_cell(&finder, cells[get_global_id(0)].xyz);
    global int *reading = readings + get_global_id(0) * (8 + HALVES);
    for (int i = 0; i < 8 + HALVES; i++) reading[i] = at < 0 ? 0 : i < 8 ? totals[8 * at + i] : as_int(HALF(at, i - 8));
}

// Writes each sample's depth from index `first` on, also where it is moving or beyond the range.
kernel void remember_depth(global const float2 *shades, global const float2 *samples, Sampling frame, int first,
                           global float *depths_m) {
    int2 pixel;
    if (!pixel_of(&frame, &pixel)) return;
    int at = pixel.y * frame.stride + pixel.x;
    depths_m[first + get_global_id(0)] = MAX(fabs(shades[at].x), -samples[at].x);
}

// An earlier depth image, which starts at index `first`.
typedef struct {
    Camera camera;
    Pose camera_from_world;
    int first;
    float angle;  // A point is placed in it only to within this many radians.
} Past;

typedef struct {
    Past each[PASTS];
} Pasts;

INLINE bool saw_through(Past past, global const float *depths_m, Sensor sensor, float3 point) {
    Camera camera = past.camera;
    float3 p = move(past.camera_from_world, point);
    float2 focal = (float2)(camera.fx, camera.fy);
    float2 middle = p.xy * focal / MAX(p.z, 1e-3f) + (float2)(camera.cx + 0.5f, camera.cy + 0.5f);
    if (p.z < sensor.min_m || middle.x < 0.0f || middle.y < 0.0f || middle.x >= camera.width || middle.y >= camera.height)
        return false;
    float beyond_m = p.z * (1.0f + PASSED_SHARE) + PASSED_M + 3.0f * NOISE_M(sensor, p.z);
    int holes = 0;
    for (int tap = 4; tap >= 0; tap--) {
        float2 pixel = middle + (tap == 4 ? (float2)(0.0f) : (float2)(2 * (tap & 1) - 1, (tap & 2) - 1) * past.angle * focal);
        int at = clamp((int)pixel.y, 0, camera.height - 1) * camera.width + clamp((int)pixel.x, 0, camera.width - 1);
        float depth_m = depths_m[past.first + at];
        holes += depth_m == 0.0f;
        if (depth_m == 0.0f ? tap == 4 || holes > PASSED_HOLES : depth_m <= beyond_m) return false;
    }
    return true;
}

// Writes each sample's depth, with its label in the lowest two bits.
//
// A point has arrived if an earlier image saw through it. Otherwise, one that the model has no surface at is in free
// space if its cell and those around it are trusted to be empty. So is one that has only just come between the camera
// and a surface of the last raycast: that line of sight was empty too, and it reaches the image's edge, where no
// cell is trusted.
kernel void label_pixels(global const float2 *shades, Sampling frame, Grid grid, global const int4 *table,
                         global const half *halves, Grid model_grid, global const int4 *model_table,
                         global const int *voxels, global const float *raycast_m, int first, Camera raycast,
                         Pose raycast_from_world, global const float *past_depths_m, Pasts pasts, global int *labels,
                         global uint *free_count) {
    float3 ray;
    float2 shade;
    if (!sample_of(&frame, shades, &ray, &shade)) return;
    float3 point = origin_of(frame.world_from_camera) + ray * shade.x;
    float noise_m = 3.0f * NOISE_M(frame.sensor, shade.x);
    Reader reader = reader_of(model_table, voxels, model_grid);
    int voxel = shade.x > 0.0f ? read_voxel(&reader, floor_of(point / model_grid.voxel_m + 0.5f)) : 0, label = LABEL_KNOWN;
    float near = MIN(1.5f + noise_m / model_grid.voxel_m, 0.75f * TRUNCATION_VOXELS(model_grid, frame.sensor, shade.x));
    // Carving leaves a distance of just over one voxel, which is no surface where the space is trusted.
    bool is_off = WEIGHT_OF(voxel) == 0 || DISTANCE_OF(voxel) > near;
    if (shade.x > 0.0f && (is_off || DISTANCE_OF(voxel) >= 1.0f)) {
        Finder finder = FINDER(table, grid);
        label = LABEL_FREE;
        for (int c = 8; c >= 0 && label == LABEL_FREE; c--) {
            float3 aside = c == 8 ? (float3)(0.0f) : convert_float3(CORNER(c) * 2 - 1) * (0.5f * CELL_M + noise_m);
            int at = find_cell(&finder, FINE_CELL(point + aside));
            if (at < 0 || HALF(at, EMPTY_S) < TRUSTED_S) label = is_off ? LABEL_NEW : LABEL_KNOWN;
        }
        float3 p = move(raycast_from_world, point);
        float2 pixel = p.xy * (float2)(raycast.fx, raycast.fy) / MAX(p.z, 1e-3f) + (float2)(raycast.cx + 0.5f, raycast.cy + 0.5f);
        if (is_off && pixel.x >= 0.0f && pixel.y >= 0.0f && pixel.x < raycast.width && pixel.y < raycast.height &&
            raycast_m[first + (int)pixel.y * raycast.width + (int)pixel.x] > p.z + INTRUSION_M + 2.0f * noise_m) {
            int at = find_cell(&finder, FINE_CELL(point));
            if (at < 0 || HALF(at, HELD_S) < JUST_COME_S) label = LABEL_FREE;
        }
    }
#pragma unroll
    for (int k = 0; k < PASTS; k++)
        if (shade.x > 0.0f && saw_through(pasts.each[k], past_depths_m, frame.sensor, point)) label = LABEL_ARRIVED;
    if (label == LABEL_FREE || label == LABEL_ARRIVED) atomic_inc(free_count);
    labels[get_global_id(0)] = (as_int(shade.x) & ~3) | label;
}

// Aligning the live frame to the raycast model by Gauss-Newton, on shape and intensity together.
//
// Each model point is moved into the live camera and compared with the live images where it lands. So the model
// is read in order, and the frame needs no normals. The unknown is a small motion (v, w) applied to the points
// in the live camera's frame: p' = p + v + w x p.
//
// The solver stays on the device. A launch first finishes the step before it, every work-group doing the same
// sum and solve, and then adds up its share of the next step. Sums run in a fixed order, so results repeat exactly.

// The host defines the indices into a step's sums (src/odometry/alignment/sums.rs). SUM_LIGHT has the moments
// 1, a, b, aa, bb and ab of model (a) and live (b) intensity.

// Points further apart in depth than this, beyond the level's reach, are on different surfaces.
#define MAX_GAP_M 0.05f
// The two normals must agree this well. The test is loose, because a normal from four live pixels is noisy.
#define MIN_NORMAL_COSINE 0.6f
// This share of a level's reach counts as noise: a coarse pixel is less sure of where its surface is.
#define SHAPE_FLOOR 0.3f
// For grading, a point is on the surface within this much beyond the noise. It allows for lens and sensor bias.
#define INLIER_M 0.01f
// Intensities run from 0 to 1, and gradients are for each pixel of the level.
#define INTENSITY_NOISE 0.03f
#define MISREGISTRATION_PX 0.5f
// A weaker gradient is ignored on a level of COARSE_PIXELS. Finer levels allow as much less as their pixels are smaller,
// or on a wall of faint texture they would have nothing to hold what the coarsest level found.
#define MIN_GRADIENT 0.01f
#define COARSE_PIXELS 1200.0f
// At this difference of intensity, a point counts for a quarter in a start's score.
#define SIMILARITY_SCALE 0.3f
// Between these correlations of the two intensities, trust in colour rises from its least to full.
#define TRUST_FROM 0.7f
#define TRUST_TO 0.95f
#define MIN_TRUST 0.05f
// No step is solved from fewer pixels, or is longer than this in metres and radians.
#define MIN_PIXELS 30.0f
#define MAX_STEP 0.15f
// The search takes SEARCH_STEPS steps, of which the first few only turn. Its reach tightens from SEARCH_REACH_M.
#define SEARCH_STEPS 10
#define TURN_ONLY_STEPS 2
#define SEARCH_REACH_M 0.15f
// The score of the start at the prediction is multiplied by this.
#define PREDICTION_BONUS 1.03f
// Another start must also fit this much better where it overlaps, unless it overlaps this much more.
#define BETTER_FIT 1.005f
#define MORE_OVERLAP 1.25f

typedef struct {
    Pose live_from_model;
    float gain, offset;   // The live intensity is gain * model intensity + offset.
    float colour_trust;   // This says, from 0 to 1, how well the two intensities agreed.
    int level_first;      // This names the level that `sums` were measured on, and is -1 for the search.
    int pass, steps;      // The next step is one of this pass, which has taken so many.
    float sums[SUMS];     // The last step was solved from these.
} Estimate;

typedef struct {
    float reach_m;        // Residuals this far beyond the noise lose most of their weight.
    float colour_weight;
    float damping;
    float settled_m;      // A level has settled after a step shorter than this.
} Step;

// The steps on one level. There are up to `steps` of them, each measured by `groups` work-groups.
typedef struct {
    Level level;
    Step step;
    int steps, groups;
} Pass;

typedef struct {
    Pass of[MAX_LEVELS];  // The coarsest comes first.
    int count;
} Passes;

INLINE void add_residual(vfloat *sums, Vec linear, Vec angular, vfloat residual, vfloat weight) {
    vfloat row[6] = {linear.x, linear.y, linear.z, angular.x, angular.y, angular.z};
#pragma unroll
    for (int i = 0; i < 6; i++) {
        vfloat weighted = row[i] * weight;
#pragma unroll
        for (int j = i; j < 6; j++) sums[SUM_MATRIX + i * (11 - i) / 2 + j] += weighted * row[j];
        sums[SUM_GRADIENT + i] += weighted * residual;
    }
}

// The Geman-McClure weight is 1 at 0, is a quarter at 1, and falls with the fourth power.
INLINE vfloat robust(vfloat squared) {
    vfloat near = 1.0f / (1.0f + squared);
    return near * near;
}

// Four neighbouring pixels of one channel, and their bilinear interpolation with its slopes.
typedef struct {
    vfloat least, most, value, along_x, along_y;
} Patch;

INLINE Patch patch_of(vfloat a, vfloat b, vfloat c, vfloat d, vfloat x, vfloat y) {
    vfloat top = a + (b - a) * x, bottom = c + (d - c) * x;
    vfloat low_top = MIN(a, b), low_bottom = MIN(c, d), high_top = MAX(a, b), high_bottom = MAX(c, d);
    Patch patch = {MIN(low_top, low_bottom), MAX(high_top, high_bottom), top + (bottom - top) * y,
                   (b - a) + (d - c - b + a) * y, bottom - top};
    return patch;
}

// Adds LANES model pixels, from index `at`, to the sums.
INLINE void add_pixels(vfloat *sums, int at, global const float *maps, int plane, global const float2 *live,
                       Level level, Sensor sensor, Step step, Pose live_from_model, float3 light) {
    Camera camera = level.camera;
    Vec p = vec(LOAD(maps + at), LOAD(maps + plane + at), LOAD(maps + 2 * plane + at));
    Vec n = vec(LOAD(maps + 3 * plane + at), LOAD(maps + 4 * plane + at), LOAD(maps + 5 * plane + at));
    vint valid = p.z > 0.0f;
    vfloat a = LOAD(maps + 6 * plane + at), own_depth, own_intensity;
    load_alternate(LANES, (global const float *)(live + at), &own_depth, &own_intensity);
    sums[SUM_LIVE] += own_depth > 0.0f ? (vfloat)(1.0f) : 0.0f;
    if (!ANY(valid)) return;
    p = vec_move(live_from_model, p);
    vfloat per_z = 1.0f / MAX(p.z, 1e-3f), right = p.x * per_z, down = p.y * per_z;
    vfloat u = right * camera.fx + camera.cx, v = down * camera.fy + camera.cy;
    valid = valid && p.z > 1e-3f && u >= 0.0f && v >= 0.0f && u < camera.width - 1.0f && v < camera.height - 1.0f;
    if (!ANY(valid)) return;
    u = valid ? u : 0.0f, v = valid ? v : 0.0f;

    vint column = TO_INT(u), row = TO_INT(v), index = level.first + row * camera.width + column;
    vfloat z[4], lit[4];
#pragma unroll
    for (int c = 0; c < 4; c++) gather_pair(live + (c & 1) + (c >> 1) * camera.width, index, z + c, lit + c);
    u -= TO_FLOAT(column), v -= TO_FLOAT(row);
    Patch depth = patch_of(z[0], z[1], z[2], z[3], u, v), shade = patch_of(lit[0], lit[1], lit[2], lit[3], u, v);

    vfloat noise = NOISE_M(sensor, p.z), pixel_m = p.z * (1.0f / camera.fx);
    valid = valid && depth.least > 0.0f && depth.most - depth.least < 6.0f * (pixel_m + noise);
    n = vec_turn(live_from_model, n);
    // The live point q is on the ray through p.
    Vec ray = vec(right, down, 1.0f), q = vec_scale(ray, depth.value);
    vfloat facing = vec_dot(n, ray), gap = p.z - depth.value, residual = facing * gap;
    valid = valid && facing < -0.1f;
    sums[SUM_OVERLAP] += valid ? (vfloat)(1.0f) : 0.0f;

    // The slopes of the live depth give its normal, to be compared with the model's.
    vfloat along_x = depth.along_x * camera.fx, along_y = depth.along_y * camera.fy;
    Vec m = vec(along_x, along_y, -depth.value - right * along_x - down * along_y);
    vfloat agreement = vec_dot(m, n);
    vfloat reach = step.reach_m + 2.0f * noise;
    valid = valid && fabs(gap) < MAX_GAP_M + 3.0f * reach;
    vint matched = valid && agreement > 0.0f && agreement * agreement > MIN_NORMAL_COSINE * MIN_NORMAL_COSINE * vec_dot(m, m);

    vfloat ratio = residual / reach, closeness = valid ? robust(ratio * ratio) : 0.0f;
    vfloat sigma = noise + SHAPE_FLOOR * step.reach_m;
    vfloat shape_weight = matched ? closeness / (sigma * sigma) : 0.0f;
    add_residual(sums, n, vec_cross(q, n), valid ? residual : 0.0f, shape_weight);
    sums[SUM_SHAPE_WEIGHT] += shape_weight;

    vint inlier = valid && fabs(residual) < INLIER_M + 3.0f * noise;
    vfloat one = inlier ? (vfloat)(1.0f) : 0.0f;
    sums[SUM_INLIERS] += one;
    sums[SUM_SQUARES] += inlier ? residual * residual : 0.0f;
    sums[SUM_CENTRE] += one * q.x, sums[SUM_CENTRE + 1] += one * q.y, sums[SUM_CENTRE + 2] += one * q.z;
    sums[SUM_SPREAD] += one * vec_dot(q, q);

    vfloat b = shade.value, similarity = 1.0f;
    vint coloured = valid && a >= 0.0f && shade.least >= 0.0f;
    if (step.colour_weight > 0.0f && ANY(coloured)) {
        vfloat difference = b - (light.x * a + light.y), steepness = shade.along_x * shade.along_x + shade.along_y * shade.along_y;
        // Colour is never registered exactly, so a steep gradient brings its own noise.
        vfloat per_variance = 1.0f / (INTENSITY_NOISE * INTENSITY_NOISE + MISREGISTRATION_PX * MISREGISTRATION_PX * steepness);
        vfloat share = coloured ? closeness : 0.0f;
        vfloat weight = share * robust(difference * difference * per_variance * (1.0f / 9.0f)) * per_variance;
        vfloat to_x = shade.along_x * camera.fx * per_z, to_y = shade.along_y * camera.fy * per_z;
        Vec pull = vec(to_x, to_y, -to_x * right - to_y * down);
        // Colour is placed by depth, and fades with range as depth does: the balance is the same near and far.
        vfloat range = NOISE_M(sensor, 1.0f) / noise;
        float min_steepness = MIN_GRADIENT * MIN_GRADIENT * MIN(COARSE_PIXELS / (camera.width * camera.height), 1.0f);
        weight = steepness > min_steepness ? weight * range * range * (step.colour_weight * light.z) : 0.0f;
        add_residual(sums, pull, vec_cross(p, pull), difference, weight);

        sums[SUM_LIGHT] += share, sums[SUM_LIGHT + 1] += share * a, sums[SUM_LIGHT + 2] += share * b;
        sums[SUM_LIGHT + 3] += share * a * a, sums[SUM_LIGHT + 4] += share * b * b, sums[SUM_LIGHT + 5] += share * a * b;
        similarity = coloured ? robust(difference * difference * (1.0f / (SIMILARITY_SCALE * SIMILARITY_SCALE))) : 1.0f;
    }
    sums[SUM_SCORE] += closeness * similarity;
}

// A work-group's working memory.
typedef struct {
    float parts[SUMS][MAX_GROUP_SIZE + 1];  // The odd length spreads a column over the memory banks.
    Estimate estimate;
} Shared;

// Adds up the work-group's columns of `parts` into the estimate's sums. All of its work-items must call it.
INLINE void add_parts(local Shared *shared, int columns) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = get_local_id(0); k < SUMS; k += get_local_size(0)) {
        float sum = 0.0f;
#pragma unroll 16
        for (int i = 0; i < columns; i++) sum += shared->parts[k][i];
        shared->estimate.sums[k] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Measures the estimate on share number `group` of the `groups` shares of a level. The whole work-group must call it.
INLINE void measure(local Shared *shared, bool skip, int group, int groups, global const float *maps, int plane,
                    global const float2 *live, Level level, Sensor sensor, Step step) {
    vfloat sums[SUMS];
    float own[SUMS];
#pragma unroll
    for (int k = 0; k < SUMS; k++) sums[k] = 0.0f;
    Pose live_from_model = shared->estimate.live_from_model;
    float3 light = (float3)(shared->estimate.gain, shared->estimate.offset, shared->estimate.colour_trust);
    int batch = get_local_size(0) * LANES, pixels = skip ? 0 : level.camera.width * level.camera.height;
    int share = (pixels + groups * batch - 1) / (groups * batch) * batch, end = min(pixels, (group + 1) * share);
    for (int i = group * share + get_local_id(0) * LANES; i < end; i += batch)
        add_pixels(sums, level.first + i, maps, plane, live, level, sensor, step, live_from_model, light);
#pragma unroll
    for (int k = 0; k < SUMS; k++) own[k] = FOLD(sums[k], +);
    // A wide work-group has two work-items for each column of `parts`.
    int item = get_local_id(0);
    if (item < MAX_GROUP_SIZE) {
#pragma unroll
        for (int k = 0; k < SUMS; k++) shared->parts[k][item] = own[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item >= MAX_GROUP_SIZE) {
#pragma unroll
        for (int k = 0; k < SUMS; k++) shared->parts[k][item - MAX_GROUP_SIZE] += own[k];
    }
    add_parts(shared, min((int)get_local_size(0), MAX_GROUP_SIZE));
}

// Solves the damped normal equations by LDL^T. Unknowns below `first` stay at zero.
INLINE void solve(local const float *sums, float damping, int first, float *x) {
    float a[6][6], traces[2] = {0.0f, 0.0f};
#pragma unroll
    for (int i = 0; i < 6; i++) {
#pragma unroll
        for (int j = i; j < 6; j++) a[i][j] = i < first && j != i ? 0.0f : sums[SUM_MATRIX + i * (11 - i) / 2 + j];
        x[i] = i < first ? 0.0f : -sums[SUM_GRADIENT + i];
        traces[i / 3] += a[i][i];
    }
#pragma unroll
    for (int i = 0; i < 6; i++) a[i][i] += damping * traces[i / 3] + 1.0f;
#pragma unroll
    for (int i = 0; i < 6; i++) {
        a[i][i] = 1.0f / MAX(a[i][i], 1.0f);
#pragma unroll
        for (int j = i + 1; j < 6; j++) {
            float factor = a[i][j] * a[i][i];
#pragma unroll
            for (int k = j; k < 6; k++) a[j][k] -= factor * a[i][k];
            x[j] -= factor * x[i];
        }
    }
#pragma unroll
    for (int i = 5; i >= 0; i--) {
#pragma unroll
        for (int j = i + 1; j < 6; j++) x[i] -= a[i][j] * x[j];
        x[i] *= a[i][i];
    }
}

// Turns by about `w`, as the unit quaternion along (1, w / 2) does, and then shifts by `v`.
INLINE Pose nudged(Pose pose, float3 v, float3 w) {
    float scale = rsqrt(1.0f + 0.25f * dot(w, w));
    float3 axis = 0.5f * scale * w;
#pragma unroll
    for (int c = 0; c < 4; c++) {
        float3 column = (float3)(pose.m[0][c], pose.m[1][c], pose.m[2][c]), twice = 2.0f * cross(axis, column);
        column += scale * twice + cross(axis, twice) + (c == 3 ? v : (float3)(0.0f));
        pose.m[0][c] = column.x, pose.m[1][c] = column.y, pose.m[2][c] = column.z;
    }
    return pose;
}

// Matches the mean and contrast of the two intensities, and trusts colour as far as they correlate.
INLINE void update_light(local Estimate *estimate) {
    local const float *moments = estimate->sums + SUM_LIGHT;
    if (moments[0] < MIN_PIXELS) return;
    float a = moments[1] / moments[0], b = moments[2] / moments[0];
    // The floor keeps a blank surface from setting the gain by its noise.
    float floor = 1e-4f;
    float aa = MAX(moments[3] / moments[0] - a * a, 0.0f) + floor, bb = MAX(moments[4] / moments[0] - b * b, 0.0f) + floor;
    float correlation = (moments[5] / moments[0] - a * b) * rsqrt(aa * bb);
    estimate->gain = clamp(sqrt(bb / aa), 0.5f, 2.0f);
    estimate->offset = b - estimate->gain * a;
    estimate->colour_trust = clamp((correlation - TRUST_FROM) / (TRUST_TO - TRUST_FROM), MIN_TRUST, 1.0f);
}

// Takes the step that the estimate's sums ask for, and tells whether it was too small to matter. Only one work-item
// may call it.
INLINE bool advance(local Estimate *estimate, Step step, bool turn_only) {
    float x[6];
    solve(estimate->sums, step.damping, turn_only ? 3 : 0, x);
    float3 v = (float3)(x[0], x[1], x[2]), w = (float3)(x[3], x[4], x[5]);
    // Radians count as metres: the scene is about a metre away.
    float size = sqrt(dot(v, v) + dot(w, w));
    bool usable = estimate->sums[SUM_OVERLAP] >= MIN_PIXELS && size < 10.0f;
    float scale = MAX_STEP / MAX(size, MAX_STEP);
    if (usable) estimate->live_from_model = nudged(estimate->live_from_model, v * scale, w * scale);
    update_light(estimate);
    return !usable || size < step.settled_m;
}

// Each work-group runs a whole alignment on the coarsest level from a start of its own: the prediction (group 0), no
// motion (group 1), or no motion but for a turn about one or two axes. The last sums hold each one's score.
kernel void search(global const float *maps, int plane, global const float2 *live, Pass pass, Sensor sensor,
                   Pose predicted, global const float4 *turns, global Estimate *candidates) {
    local Shared shared;
    int group = get_group_id(0);
    Step step = pass.step;
    if (get_local_id(0) == 0) {
        Pose still = {{{1.0f, 0.0f, 0.0f, 0.0f}, {0.0f, 1.0f, 0.0f, 0.0f}, {0.0f, 0.0f, 1.0f, 0.0f}}};
        if (group == 0) still = predicted;
        shared.estimate.live_from_model = nudged(still, (float3)(0.0f), turns[group].xyz);
        shared.estimate.gain = 1.0f, shared.estimate.offset = 0.0f, shared.estimate.colour_trust = 1.0f;
        shared.estimate.level_first = -1, shared.estimate.pass = 0, shared.estimate.steps = 0;
    }
    for (int i = 0; i <= SEARCH_STEPS; i++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        Step now = step;
        now.reach_m = step.reach_m + (SEARCH_REACH_M - step.reach_m) * MAX(1.0f - i / (SEARCH_STEPS - 2.0f), 0.0f);
        measure(&shared, false, 0, 1, maps, plane, live, pass.level, sensor, now);
        if (get_local_id(0) == 0 && i < SEARCH_STEPS) advance(&shared.estimate, now, i < TURN_ONLY_STEPS);
    }
    if (get_local_id(0) == 0) candidates[group] = shared.estimate;
}

// The prediction wins unless another start did clearly better. Along a plain wall, a start that lags behind the camera
// fits as well and keeps more of the model in view, so that alone must not count.
INLINE int best_candidate(global const Estimate *candidates, int count) {
    int best = 0;
    float own_score = candidates[0].sums[SUM_SCORE], own_overlap = MAX(candidates[0].sums[SUM_OVERLAP], 1.0f);
    float best_score = own_score * PREDICTION_BONUS;
    for (int i = 1; i < count; i++) {
        float score = candidates[i].sums[SUM_SCORE], overlap = candidates[i].sums[SUM_OVERLAP] / own_overlap;
        if (score > best_score && score > own_score * MIN(BETTER_FIT * overlap, MORE_OVERLAP)) best = i, best_score = score;
    }
    return best;
}

// This is launch `index` of an alignment from `starts` candidates. It takes the step that the launch before measured,
// and leaves the estimate, with the sums of that step, in history[index]. Then it measures the next step, on the next
// pass if this one has ended. Partial sums alternate between the two halves of `partials`.
kernel void refine(global const float *maps, int plane, global const float2 *live, Passes passes, Sensor sensor, int index,
                   int starts, global const Estimate *candidates, global Estimate *history, global float *partials) {
    local Shared shared;
    int item = get_local_id(0), group = get_group_id(0);
    global const Estimate *last = index == 0 ? candidates + best_candidate(candidates, starts) : history + index - 1;
    bool was_idle = index == 0 || last->pass == passes.count;
    Pass before = passes.of[min(last->pass, passes.count - 1)];

    global const float *earlier = partials + (index + 1) % 2 * MAX_GROUPS * SUMS;
    int groups_before = before.groups, columns = was_idle ? 0 : min((int)get_local_size(0), groups_before);
    if (item < columns) {
        // This is unrolled, so that a GPU waits for all of the reads at once.
        float sums[SUMS] = {0.0f};
        for (int t = item; t < groups_before; t += columns) {
#pragma unroll
            for (int k = 0; k < SUMS; k++) sums[k] += earlier[k * MAX_GROUPS + t];
        }
#pragma unroll
        for (int k = 0; k < SUMS; k++) shared.parts[k][item] = sums[k];
    }
    add_parts(&shared, columns);
    if (item == 0) {
        local Estimate *estimate = &shared.estimate;
        estimate->live_from_model = last->live_from_model;
        estimate->gain = last->gain, estimate->offset = last->offset, estimate->colour_trust = last->colour_trust;
        estimate->level_first = index == 0 ? -1 : before.level.first;
        estimate->pass = last->pass, estimate->steps = last->steps;
        if (!was_idle) {
            bool has_ended = advance(estimate, before.step, false) || last->steps + 1 == before.steps;
            estimate->pass += has_ended, estimate->steps = has_ended ? 0 : last->steps + 1;
        }
        for (int k = 0; k < SUMS && index == 0; k++) estimate->sums[k] = last->sums[k];
        if (group == 0) history[index] = *estimate;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Pass pass = passes.of[min(shared.estimate.pass, passes.count - 1)];
    bool is_idle = shared.estimate.pass == passes.count || group >= pass.groups;
    measure(&shared, is_idle, group, pass.groups, maps, plane, live, pass.level, sensor, pass.step);
    for (int k = item; k < SUMS && !is_idle; k += get_local_size(0))
        partials[(index % 2 * SUMS + k) * MAX_GROUPS + group] = shared.estimate.sums[k];
}

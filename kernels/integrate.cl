// Fusing a frame into the blocks in view.

// A pixel is clear of silhouettes within this angle. It is a centimetre at a metre, more than a pose is wrong by.
#define CLEAR_ANGLE 0.012f
// A surface has gone if the depth is this far behind it. Less can be drift, which must not erase the model.
#define GONE_BANDS 5.0f
// A block has converged while each voxel this near to its surface outweighs a frame this many times.
#define CONVERGING_VOXELS 2.0f
#define CONVERGED_FRAMES 8
// A block that covers more squares of the image is too near to be worth testing for being hidden.
#define MAX_BEHIND_SQUARES 256

// Tells whether a ball, in the camera's frame, may reach into the view.
INLINE bool ball_in_view(float3 centre, float radius, Camera camera, float far_m) {
    float3 first = ray_through(camera, -0.5f, -0.5f);
    float3 last = ray_through(camera, camera.width - 0.5f, camera.height - 0.5f);
    float4 slope = (float4)(first.xy, last.xy);
    float4 inside = (centre.xyxy - slope * centre.z) * (float4)(1.0f, 1.0f, -1.0f, -1.0f) +
                    radius * native_sqrt(1.0f + slope * slope);
    return centre.z > -radius && centre.z < far_m + radius && inside.x > 0.0f && inside.y > 0.0f &&
           inside.z > 0.0f && inside.w > 0.0f;
}

// Tells whether a box, in the camera's frame, is behind the band of every pixel that shows it. In a room, most are.
INLINE bool is_behind(float3 centre, float3 reach, global const float *farthest, Camera camera, Sensor sensor, Grid grid) {
    float near_m = centre.z - reach.z;
    if (near_m < 1e-3f) return false;
    float4 sides = (float4)(centre.xy - reach.xy, centre.xy + reach.xy) * (float4)(camera.fx, camera.fy, camera.fx, camera.fy);
    float4 front = sides / near_m, back = sides / (centre.z + reach.z);
    float2 middle = (float2)(camera.cx + 0.5f, camera.cy + 0.5f), last = (float2)(camera.width - 1, camera.height - 1);
    // A pixel more on each side allows for rounding.
    int2 from = convert_int2(CLAMP(MIN(front.lo, back.lo) + middle - 1.0f, (float2)(0.0f), last)) >> 3;
    int2 to = convert_int2(CLAMP(MAX(front.hi, back.hi) + middle + 1.0f, (float2)(0.0f), last)) >> 3;
    if ((to.x - from.x + 1) * (to.y - from.y + 1) > MAX_BEHIND_SQUARES) return false;
    float limit_m = near_m - (TRUNCATION_VOXELS(grid, sensor, near_m) + 0.01f) * grid.voxel_m;
    for (int row = from.y, columns = (camera.width + 7) / 8; row <= to.y; row++) {
        float most_m = 0.0f;
        for (int column = from.x; column <= to.x; column++) most_m = MAX(farthest[row * columns + column], most_m);
        if (most_m > limit_m) return false;
    }
    return true;
}

// Lists the blocks in view, each as four times its index and how many times the frame counts there. If `parity` is 0 or
// 1, the blocks that have converged skip every second frame, and count the next twice.
kernel void list_visible(global const int4 *places, int count, Pose camera_from_world, Camera camera, Sensor sensor,
                         Grid grid, int parity, global const float *farthest, global int *extents, global int *visible,
                         global Counters *counters) {
    if (get_global_id(0) == 0) counters->wanted = 0;
    float far_m = sensor.max_m + TRUNCATION_VOXELS(grid, sensor, sensor.max_m) * grid.voxel_m;
    float3 reach = 0.0f;
    for (int axis = 0; axis < 3; axis++) reach += fabs(turn(camera_from_world, convert_float3(CORNER(1 << axis)))) * (3.5f * grid.voxel_m);
    for (int index = get_global_id(0); index < count; index += get_global_size(0)) {
        float3 centre = move(camera_from_world, (convert_float3(places[index].xyz * 8) + 3.5f) * grid.voxel_m);
        // 6.1 is half the diagonal between a block's outermost voxels.
        if (!ball_in_view(centre, 6.1f * grid.voxel_m, camera, far_m)) continue;
        int4 place = places[index];
        int extent = extents[index], times = 1;
        if (parity >= 0 && (extent & CONVERGED) && ((place.x + place.y + place.z + parity) & 1)) times = 0;
        if (parity >= 0 && (extent & SKIPPED)) times = 2;
        extents[index] = (extent & ~SKIPPED) | CONVERGED | (times == 0 ? SKIPPED : 0);
        if (times > 0 && is_behind(centre, reach, farthest, camera, sensor, grid)) times = 0;
        visible[atomic_inc(&counters->visible)] = 4 * index + times;
    }
}

// Eight bits would stop a running mean from moving. `dither`, which differs from frame to frame, makes
// the rounding unbiased.
INLINE vint mix_channel(vint old, vint seen, int shift, vfloat share, float dither) {
    vfloat before = TO_FLOAT(old >> shift & 255);
    return TO_INT(before + (TO_FLOAT(seen >> shift & 255) - before) * share + dither) << shift;
}

INLINE vint mix_colour(vint old, vint seen, vint weight, float dither) {
    vint added = (weight >> 5) + 1, total = (old >> 24 & 255) + added;
    vfloat share = TO_FLOAT(added) / TO_FLOAT(total);
    return mix_channel(old, seen, 0, share, dither) | mix_channel(old, seen, 8, share, dither) |
           mix_channel(old, seen, 16, share, dither) | MIN(total, 255) << 24;
}

// Tells whether the depth all round a pixel is beyond `z`, so that it is not just beside a silhouette.
INLINE vint is_clear_around(global const float2 *samples, int stride, Camera camera, vfloat column, vfloat row, vfloat z) {
    vfloat least = MAXFLOAT, depth, colour;
    for (int tap = 0; tap < 4; tap++) {
        vfloat x = column + camera.fx * ((tap & 1) ? CLEAR_ANGLE : -CLEAR_ANGLE), y = row + camera.fy * ((tap & 2) ? CLEAR_ANGLE : -CLEAR_ANGLE);
        gather_pair(samples, TO_INT(CLAMP(y, 0.0f, camera.height - 1.0f)) * stride + TO_INT(CLAMP(x, 0.0f, camera.width - 1.0f)), &depth, &colour);
        least = MIN(fabs(depth), least);
    }
    return least > z;
}

// A work-item looks up this many rows of voxels before it updates any, so that it waits for their samples together.
#define SIGHTS (LANES == 1 ? 4 : BLOCK_VOXELS / LANES)

// Where LANES voxels are in the camera's view, and the samples there. Outside the image, those have no depth.
typedef struct {
    vfloat column, row, z, ray_length, depth_word, colour_word;  // The ray's length is for one metre of depth.
} Sight;

// Looks up the voxels from index `first` on, of the block whose first voxel is at `corner` in the camera's frame.
INLINE Sight sight_of(int first, float3 corner, global const float2 *samples, int stride, Camera camera,
                      Pose camera_from_world, Grid grid) {
    vint v = first + IOTA;
    Vec p = vec_turn(camera_from_world, vec_scale(vec(TO_FLOAT(v & 7), TO_FLOAT(v >> 3 & 7), TO_FLOAT(v >> 6)), grid.voxel_m));
    p = vec(p.x + corner.x, p.y + corner.y, p.z + corner.z);
    vfloat per_z = 1.0f / MAX(p.z, 1e-3f), right = p.x * per_z, down = p.y * per_z;
    vfloat column = right * camera.fx + (camera.cx + 0.5f), row = down * camera.fy + (camera.cy + 0.5f);
    Sight sight = {column, row, p.z, native_sqrt(1.0f + right * right + down * down)};
    vint is_in_view = v < BLOCK_VOXELS && p.z > 1e-3f && column >= 0.0f && row >= 0.0f && column < (float)camera.width &&
                      row < (float)camera.height;
    gather_pair(samples, is_in_view ? TO_INT(row) * stride + TO_INT(column) : 0, &sight.depth_word, &sight.colour_word);
    sight.depth_word = is_in_view ? sight.depth_word : 0.0f;
    return sight;
}

// Updates each voxel's weighted mean of the distance to the surface's tangent plane.
//
// A block's extent has a bit for each x (bits 0 to 7), y (8 to 15) and z (16 to 23) at which it has held a
// negative distance. It bounds where in the block a surface can be. CHANGED is set whenever that may have moved.
// CONVERGED is cleared unless the frame changed little.
kernel void integrate(global const float2 *samples, int stride, Camera camera, Sensor sensor, Pose camera_from_world,
                      Grid grid, float dither, int frame_repeats, float carving, global const int *visible,
                      global const Counters *counters,
                      global const int4 *places, global int *extents, global int *voxels, global int *colours) {
    int step = get_local_size(0) * LANES;
    for (int i = get_group_id(0); i < counters->visible; i += get_num_groups(0)) {
        int index = visible[i] >> 2, times = visible[i] & 3, repeats = frame_repeats * times;
        if (repeats == 0) continue;
        float3 corner = move(camera_from_world, convert_float3(places[index].xyz * 8) * grid.voxel_m);
        vint extent = 0;
        for (int start = get_local_id(0) * LANES; start < BLOCK_VOXELS; start += SIGHTS * step) {
            Sight sights[SIGHTS];
            for (int s = 0; s < SIGHTS; s++)
                sights[s] = sight_of(start + s * step, corner, samples, stride, camera, camera_from_world, grid);
            for (int s = 0; s < SIGHTS; s++) {
                Sight sight = sights[s];
                vfloat depth = AS_FLOAT(AS_INT(sight.depth_word) & SAMPLE_DEPTH_BITS);
                vint is_far = depth < 0.0f;
                depth = fabs(depth);
                vfloat along_ray = (depth - sight.z) * sight.ray_length * (1.0f / grid.voxel_m);
                vfloat band = TRUNCATION_VOXELS(grid, sensor, is_far ? (vfloat)(sensor.max_m) : depth);
                vint seen = depth > 0.0f && along_ray > -band;
                if (!ANY(seen)) continue;

                int first = start + s * step, at = index * BLOCK_VOXELS + first;
                vfloat distance = along_ray * TO_FLOAT(AS_INT(sight.depth_word) & 255) * (1.0f / 255.0f);
                distance = MIN(distance, band);
                vint colour_word = AS_INT(sight.colour_word);
                vint old = LOAD(voxels + at), weight = (colour_word >> 24 & 255) * repeats;
                vint gone = seen && along_ray > GONE_BANDS * band && old < (int)DISTANCE_STEPS << 16 && WEIGHT_OF(old) > 0;
                if (carving > 0.0f && ANY(gone)) {
                    // Carving goes by what a view of the voxel itself would weigh, so far views spare what near ones found.
                    vfloat trust = NOISE_M(sensor, FULL_WEIGHT_RANGE_M) / NOISE_M(sensor, sight.z);
                    gone = gone && is_clear_around(samples, stride, camera, sight.column, sight.row, sight.z + band * grid.voxel_m);
                    weight = gone ? TO_INT(carving * repeats * FULL_WEIGHT * MIN(trust * trust, 1.0f)) + 1 : weight;
                    distance = gone ? band : distance;
                }
                seen = seen && (!is_far || (carving > 0.0f ? gone : (vint)(0)));
                vint total = WEIGHT_OF(old) + weight;
                vfloat before = TO_FLOAT(old >> 16);
                vfloat mean = before + (distance * DISTANCE_STEPS - before) * TO_FLOAT(weight) / TO_FLOAT(MAX(total, 1));
                // Adding 32768 first makes the conversion, which truncates, round to nearest.
                vint steps = TO_INT(mean + 32768.5f) - 32768, v = first + IOTA;
                int most = (int)(grid.max_weight * FULL_WEIGHT);
                STORE(seen ? steps << 16 | MIN(total, most) : old, voxels + at);
                extent |= seen && steps < 0 ? (vint)(1) << (v & 7) | (vint)(256) << (v >> 3 & 7) | (vint)(65536) << (v >> 6) : 0;
                extent |= seen && (steps | old) < 0 ? (vint)(CHANGED) : 0;
                vint is_near = fabs(distance) < CONVERGING_VOXELS || gone;
                extent |= seen && is_near && WEIGHT_OF(old) * times < CONVERGED_FRAMES * weight ? (vint)(CONVERGED) : 0;

                vint tinted = seen && along_ray < band && (colour_word & RGB_BITS) != 0;
                if (!ANY(tinted)) continue;
                vint colour = LOAD(colours + at);
                STORE(tinted ? mix_colour(colour, colour_word, weight, dither) : colour, colours + at);
            }
        }
        int bits = FOLD(extent, |);
        if (bits & ~CONVERGED) atomic_or(extents + index, bits & ~CONVERGED);
        if (bits & CONVERGED) atomic_and(extents + index, ~CONVERGED);
    }
}

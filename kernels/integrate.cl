// Fusing a frame into the blocks in view.

// A pixel is clear of silhouettes within this angle. It is a centimetre at a metre, more than a pose is wrong by.
#define CLEAR_ANGLE 0.012f
// A surface has gone if the depth is this far behind it. Less can be drift, which must not erase the model.
#define GONE_BANDS 5.0f
// A block has converged while each voxel this near to its surface outweighs a frame this many times.
#define CONVERGING_VOXELS 2.0f
#define CONVERGED_FRAMES 8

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

// Lists the blocks in view, each as four times its index and how many times the frame counts there. If `turn` is 0 or
// 1, the blocks that have converged skip every second frame, and count the next twice.
kernel void list_visible(global const int4 *places, int count, Pose camera_from_world, Camera camera, Sensor sensor,
                         Grid grid, int turn, global int *extents, global int *visible, global Counters *counters) {
    if (get_global_id(0) == 0) counters->wanted = 0;
    float far_m = sensor.max_m + TRUNCATION_VOXELS(grid, sensor, sensor.max_m) * grid.voxel_m;
    for (int index = get_global_id(0); index < count; index += get_global_size(0)) {
        float3 centre = (convert_float3(places[index].xyz * 8) + 3.5f) * grid.voxel_m;
        // 6.1 is half the diagonal between a block's outermost voxels.
        if (!ball_in_view(move(camera_from_world, centre), 6.1f * grid.voxel_m, camera, far_m)) continue;
        int4 place = places[index];
        int extent = extents[index], times = 1;
        if (turn >= 0 && (extent & CONVERGED) && ((place.x + place.y + place.z + turn) & 1)) times = 0;
        if (turn >= 0 && (extent & SKIPPED)) times = 2;
        extents[index] = (extent & ~SKIPPED) | CONVERGED | (times == 0 ? SKIPPED : 0);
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

// Updates each voxel's weighted mean of the distance to the surface's tangent plane.
//
// A block's extent has a bit for each x (bits 0 to 7), y (8 to 15) and z (16 to 23) at which it has held a
// negative distance. It bounds where in the block a surface can be. CHANGED is set whenever that may have moved.
// CONVERGED is cleared unless the frame changed little.
kernel void integrate(global const float2 *samples, int stride, Camera camera, Sensor sensor, Pose camera_from_world,
                      Grid grid, float dither, int frame_repeats, float carving, global const int *visible,
                      global const Counters *counters,
                      global const int4 *places, global int *extents, global int *voxels, global int *colours) {
    for (int i = get_group_id(0); i < counters->visible; i += get_num_groups(0)) {
        int index = visible[i] >> 2, times = visible[i] & 3, repeats = frame_repeats * times;
        if (repeats == 0) continue;
        float3 corner = move(camera_from_world, convert_float3(places[index].xyz * 8) * grid.voxel_m);
        vint extent = 0;
        for (int first = get_local_id(0) * LANES; first < BLOCK_VOXELS; first += get_local_size(0) * LANES) {
            vint v = first + IOTA, x = v & 7, y = v >> 3 & 7, z = v >> 6;
            Vec p = vec_turn(camera_from_world, vec_scale(vec(TO_FLOAT(x), TO_FLOAT(y), TO_FLOAT(z)), grid.voxel_m));
            p = vec(p.x + corner.x, p.y + corner.y, p.z + corner.z);
            vfloat per_z = 1.0f / MAX(p.z, 1e-3f), right = p.x * per_z, down = p.y * per_z;
            vfloat column = right * camera.fx + (camera.cx + 0.5f), row = down * camera.fy + (camera.cy + 0.5f);
            vint seen = p.z > 1e-3f && column >= 0.0f && row >= 0.0f && column < (float)camera.width &&
                        row < (float)camera.height;
            if (!ANY(seen)) continue;

            vfloat depth_word, colour_word;
            gather_pair(samples, seen ? TO_INT(row) * stride + TO_INT(column) : 0, &depth_word, &colour_word);
            vfloat depth = AS_FLOAT(AS_INT(depth_word) & SAMPLE_DEPTH_BITS);
            vint is_far = depth < 0.0f;
            depth = fabs(depth);
            vfloat along_ray = (depth - p.z) * native_sqrt(1.0f + right * right + down * down) * (1.0f / grid.voxel_m);
            vfloat band = TRUNCATION_VOXELS(grid, sensor, is_far ? (vfloat)(sensor.max_m) : depth);
            seen = seen && depth > 0.0f && along_ray > -band;
            if (!ANY(seen)) continue;

            int at = index * BLOCK_VOXELS + first;
            vfloat distance = along_ray * TO_FLOAT(AS_INT(depth_word) & 255) * (1.0f / 255.0f);
            distance = MIN(distance, band);
            vint old = LOAD(voxels + at), weight = (AS_INT(colour_word) >> 24 & 255) * repeats;
            vint gone = seen && along_ray > GONE_BANDS * band && old < (int)DISTANCE_STEPS << 16 && WEIGHT_OF(old) > 0;
            if (carving > 0.0f && ANY(gone)) {
                // Carving goes by what a view of the voxel itself would weigh, so far views spare what near ones found.
                vfloat trust = NOISE_M(sensor, FULL_WEIGHT_RANGE_M) / NOISE_M(sensor, p.z);
                gone = gone && is_clear_around(samples, stride, camera, column, row, p.z + band * grid.voxel_m);
                weight = gone ? TO_INT(carving * repeats * FULL_WEIGHT * MIN(trust * trust, 1.0f)) + 1 : weight;
                distance = gone ? band : distance;
            }
            seen = seen && (!is_far || (carving > 0.0f ? gone : (vint)(0)));
            vint total = WEIGHT_OF(old) + weight;
            vfloat before = TO_FLOAT(old >> 16);
            vfloat mean = before + (distance * DISTANCE_STEPS - before) * TO_FLOAT(weight) / TO_FLOAT(MAX(total, 1));
            // Adding 32768 first makes the conversion, which truncates, round to nearest.
            vint steps = TO_INT(mean + 32768.5f) - 32768;
            int most = (int)(grid.max_weight * FULL_WEIGHT);
            STORE(seen ? steps << 16 | MIN(total, most) : old, voxels + at);
            extent |= seen && steps < 0 ? (vint)(1) << x | (vint)(256) << y | (vint)(65536) << z : 0;
            extent |= seen && (steps | old) < 0 ? (vint)(CHANGED) : 0;
            vint is_near = fabs(distance) < CONVERGING_VOXELS || gone;
            extent |= seen && is_near && WEIGHT_OF(old) * times < CONVERGED_FRAMES * weight ? (vint)(CONVERGED) : 0;

            vint tinted = seen && along_ray < band && (AS_INT(colour_word) & RGB_BITS) != 0;
            if (!ANY(tinted)) continue;
            vint colour = LOAD(colours + at);
            STORE(tinted ? mix_colour(colour, AS_INT(colour_word), weight, dither) : colour, colours + at);
        }
        int bits = FOLD(extent, |);
        if (bits & ~CONVERGED) atomic_or(extents + index, bits & ~CONVERGED);
        if (bits & CONVERGED) atomic_and(extents + index, ~CONVERGED);
    }
}

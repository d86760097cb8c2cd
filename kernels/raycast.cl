// Seeing the volume from a camera.
//
// The image is cut into TILES_X by TILES_Y tiles, and its depth into SLICES slices, of which the last has no end.

#define TILES (TILES_X * TILES_Y)
#define SLICES 32

// Where each tile can have a surface.
typedef struct {
    int2 depths[TILES];  // These are the least and the greatest, as the bits of positive floats, which order as integers do.
    int slices[TILES];   // The highest bit is the nearest slice's.
} Bounds;

// Returns the first and the last set bit of a byte.
INLINE float2 span_of(int byte) { return (float2)(31 - clz(byte & -byte), 31 - clz(byte)); }

// Fills `bounds`, which must be clear, and clears `next_bounds` for the next call.
kernel void bound_rays(global const int4 *places, global const int *extents, int count, Pose camera_from_world,
                       Camera camera, Sensor range, Grid grid, global Bounds *bounds, global Bounds *next_bounds) {
    for (int tile = get_global_id(0); tile < TILES; tile += get_global_size(0))
        next_bounds->depths[tile] = (int2)(as_int(MAXFLOAT), 0), next_bounds->slices[tile] = 0;
    float2 to_tile = (float2)((float)TILES_X / camera.width, (float)TILES_Y / camera.height);
    for (int index = get_global_id(0); index < count; index += get_global_size(0)) {
        int extent = extents[index] & (CHANGED - 1);
        if (extent == 0) continue;
        float2 x = span_of(extent & 255), y = span_of(extent >> 8 & 255), z = span_of(extent >> 16 & 255);
        // A surface is within a voxel of a negative distance.
        float3 middle = 0.5f * (float3)(x.x + x.y, y.x + y.y, z.x + z.y);
        float3 reach = ((float3)(x.y, y.y, z.y) - middle + 1.0f) * grid.voxel_m;
        float3 centre = move(camera_from_world, (convert_float3(places[index].xyz * 8) + middle) * grid.voxel_m);
        if (!ball_in_view(centre, native_sqrt(dot(reach, reach)), camera, range.max_m)) continue;

        float3 least = MAXFLOAT, most = -MAXFLOAT;
        for (int c = 0; c < 8; c++) {
            float3 p = centre + turn(camera_from_world, reach * convert_float3(CORNER(c) * 2 - 1));
            p.xy = (p.xy * (float2)(camera.fx, camera.fy) / MAX(p.z, 1e-3f) + (float2)(camera.cx, camera.cy)) * to_tile;
            least = MIN(p, least), most = MAX(p, most);
        }
        if (most.z < range.min_m) continue;
        float2 last_tile = (float2)(TILES_X - 1, TILES_Y - 1);
        // A box that reaches behind the camera can cover any part of the image.
        if (least.z < 1e-3f) least.xy = 0.0f, most.xy = last_tile;
        int2 from = convert_int2(CLAMP(least.xy, (float2)(0.0f), last_tile));
        int2 to = convert_int2(CLAMP(most.xy, (float2)(0.0f), last_tile));
        int near = as_int(MAX(least.z, range.min_m)), far = as_int(most.z);
        int2 ends = convert_int2(MIN((float2)(as_float(near), most.z) * (SLICES / range.max_m), (float2)(SLICES - 1)));
        int slices = (~0u >> ends.x) & (~0u << (SLICES - 1 - ends.y));
        for (int row = from.y; row <= to.y; row++) {
            for (int tile = row * TILES_X + from.x; tile <= row * TILES_X + to.x; tile++) {
                atomic_min((global int *)(bounds->depths + tile), near);
                atomic_max((global int *)(bounds->depths + tile) + 1, far);
                atomic_or(bounds->slices + tile, slices);
            }
        }
    }
}

// A ray is looked for only this many truncation bands either side of where its surface is expected.
#define EXPECTED_BANDS 1.5f
// Beside a frame's depth, a ray is given up after this many steps, and a crossing that is no surface counts as several.
// The few that take more graze edges, and a graphics card would wait for them ten times as long as for the rest.
#define MAX_HASTY_STEPS 40
#define CROSSING_STEPS 16
// A work-item with lanes casts all the rows of its patch, one after another.
#define ITEM_ROWS (LANES == 1 ? 1 : PATCH_HEIGHT)

// Work-items cover the image in patches of PATCH_WIDTH by PATCH_HEIGHT, so that neighbours read the same blocks.
// Returns the first pixel of the first lane.
INLINE int2 pixel_of_item(Camera camera) {
    int first = get_global_id(0) * LANES * ITEM_ROWS, row = first / PATCH_WIDTH, patch = row / PATCH_HEIGHT;
    int columns = (camera.width + PATCH_WIDTH - 1) / PATCH_WIDTH;
    return (int2)(patch % columns * PATCH_WIDTH + first % PATCH_WIDTH, patch / columns * PATCH_HEIGHT + row % PATCH_HEIGHT);
}

// Lengths are in voxels.
typedef struct {
    Vec origin, direction;
    vfloat per_metre, per_slice;  // A ray goes this far for each metre of depth, and for each slice.
} Rays;

typedef struct {
    vint is_hit;
    vfloat along;  // This is how far along its ray the surface is.
    Vec gradient;
    Cells cells;
} Hits;

// Settles the `wanted` rays on the zero crossing near `along`, by Newton's method on the interpolated distance.
INLINE void settle(Packet *packet, const Rays *rays, vint wanted, vfloat along, Hits *hits) {
    for (int attempt = 0; attempt < 3 && ANY(wanted); attempt++) {
        Cells cells;
        vfloat distance;
        Vec gradient;
        wanted = find_cells(packet, vec_along(rays->origin, rays->direction, along), wanted, &cells);
        if (!ANY(wanted)) return;
        vint is_seen = read_field(packet->voxels, &cells, &distance, &gradient);
        vfloat approach = vec_dot(gradient, rays->direction);
        wanted = wanted && is_seen && approach <= -0.02f;
        vfloat step = wanted ? distance / -MIN(approach, -0.02f) : 0.0f;
        along += CLAMP(step, -1.5f, 1.5f);

        vint has_settled = wanted && fabs(step) < 0.4f;
        // The cell follows the step, so that colour is read where the ray ends.
        Vec moved = vec_along(cells.fraction, rays->direction, step);
        moved = vec(CLAMP(moved.x, 0.0f, 1.0f), CLAMP(moved.y, 0.0f, 1.0f), CLAMP(moved.z, 0.0f, 1.0f));
        hits->cells.fraction = vec_select(has_settled, moved, hits->cells.fraction);
#pragma unroll
        for (int c = 0; c < 8; c++) hits->cells.at[c] = has_settled ? cells.at[c] : hits->cells.at[c];
        hits->gradient = vec_select(has_settled, gradient, hits->gradient);
        hits->along = has_settled ? along : hits->along;
        hits->is_hit = hits->is_hit || has_settled;
        wanted = wanted && !has_settled;
    }
}

// Rays on their way. `outside` is the distance that each read before its last `step`, if that was positive.
typedef struct {
    vfloat along, end, step, outside;
    vint slices;
    int steps_left;
} March;

// Moves the `wanted` rays past the slices that have no surface in their tile. Returns those that have not ended. A ray
// that has just been before a surface reads on, since its last step may have crossed that.
INLINE vint skip_slices(const Rays *rays, vint wanted, March *march) {
    vint slice = TO_INT(CLAMP(march->along / rays->per_slice, 0.0f, SLICES - 1.0f)), ahead = march->slices << slice;
    vint skips = wanted && ahead > 0 && march->outside == 0.0f;
    if (ANY(skips)) march->along = skips ? TO_FLOAT(slice + clz(ahead)) * rays->per_slice : march->along;
    if (march->steps_left-- <= 0) return 0;
    return wanted && march->along < march->end && (ahead != 0 || march->outside > 0.0f);
}

// Returns how far a ray goes along one axis until it leaves the block of `voxel`.
INLINE vfloat way_out(vint voxel, vfloat from, vfloat direction) {
    vfloat wall = TO_FLOAT(voxel & ~7) + (direction > 0.0f ? (vfloat)(7.5f) : -0.5f);
    return fabs(wall - from) / MAX(fabs(direction), 1e-6f);
}

// Takes the `wanted` rays on to where they next cross a surface. Returns those that do, and about where.
INLINE vint march_on(Packet *packet, const Rays *rays, Grid grid, vint wanted, March *march, vfloat *crossing) {
    vint has_crossed = 0;
    Vec direction = rays->direction;
    for (wanted = skip_slices(rays, wanted, march); ANY(wanted); wanted = skip_slices(rays, wanted, march)) {
        Vec point = vec_along(rays->origin, direction, march->along);
        Whole nearest = whole_below(vec(point.x + 0.5f, point.y + 0.5f, point.z + 0.5f));
        vint has_block = move_to(packet, nearest, wanted), crosses = 0;
        vfloat step = way_out(nearest.x, point.x, direction.x), outside = 0.0f;
        vfloat out_y = way_out(nearest.y, point.y, direction.y), out_z = way_out(nearest.z, point.z, direction.z);
        step = MIN(MIN(step, out_y), out_z) + 0.05f;
        if (ANY(has_block)) {
            vint voxel = gather_int(packet->voxels, has_block ? packet->index * BLOCK_VOXELS + within_block(nearest) : 0);
            vfloat distance = TO_FLOAT(voxel >> 16) * (1.0f / DISTANCE_STEPS);
            // A shallow negative with nothing before it is a surface at the edge of what has been seen.
            crosses = has_block && distance < 0.0f && (march->outside > 0.0f || distance > -1.0f);
            vfloat back = march->outside > 0.0f ? march->step * distance / MAX(march->outside - distance, 1e-6f) : distance;
            *crossing = crosses ? march->along + back : *crossing;
            // Aiming a voxel past the surface ends most rays at the next step, and stays inside the band.
            step = has_block ? (distance > 0.0f ? MIN(distance + 1.0f, grid.truncation_voxels) : 1.5f) : step;
            outside = has_block && WEIGHT_OF(voxel) > 0 && distance >= 0.0f ? distance + 1e-4f : 0.0f;
        }
        march->step = wanted ? step : march->step;
        march->outside = wanted ? outside : march->outside;
        march->along += wanted ? step : 0.0f;
        has_crossed = has_crossed || crosses;
        wanted = wanted && !crosses;
    }
    return has_crossed;
}

INLINE Rays rays_from(int2 pixel, Pose world_from_camera, Camera camera, Grid grid, float range_m) {
    Vec ray = vec_turn(world_from_camera, vec_ray_through(camera, TO_FLOAT(pixel.x + IOTA), (float)pixel.y));
    vfloat length = native_sqrt(vec_dot(ray, ray)), per_metre = length * (1.0f / grid.voxel_m);
    float3 origin = origin_of(world_from_camera) / grid.voxel_m;
    Rays rays = {vec(origin.x, origin.y, origin.z), vec_scale(ray, 1.0f / length), per_metre, per_metre * (range_m / SLICES)};
    return rays;
}

// Finds the first surface that faces the camera along each `wanted` ray from `pixel` on. A surface at `expected_m`, if
// that is positive, saves the march. If that depth `is_measured`, the surface can be nowhere else.
INLINE Hits cast(Packet *packet, const Rays *rays, global const Bounds *bounds, Camera camera, Grid grid, int2 pixel,
                 vint wanted, vfloat expected_m, vint is_measured, int max_steps) {
    vint column = TO_INT((TO_FLOAT((pixel.x + IOTA) * TILES_X) + 0.5f) * (1.0f / camera.width));
    vfloat near_m, far_m, crossing = expected_m * rays->per_metre;
    vint tile = pixel.y * TILES_Y / camera.height * TILES_X + MIN(column, TILES_X - 1);
    gather_pair((global const float2 *)bounds->depths, tile, &near_m, &far_m);
    wanted = wanted && far_m > 0.0f && pixel.x + IOTA < camera.width;
    vint has_crossed = wanted && expected_m > 0.0f;
    vfloat from = (wanted ? near_m : 0.0f) * rays->per_metre, to = far_m * rays->per_metre + 1.0f;
    // Far depth is noisier, by about a fiftieth of itself at most.
    vfloat reach = EXPECTED_BANDS * grid.truncation_voxels + 0.02f * crossing;
    from = is_measured ? MAX(from, crossing - reach) : from;
    to = is_measured ? MIN(to, crossing + reach) : to;
    March march = {from, to, (vfloat)(0.0f), (vfloat)(0.0f), gather_int(bounds->slices, tile), max_steps};
    Hits hits = {(vint)(0)};
    do {
        settle(packet, rays, has_crossed, crossing, &hits);
        wanted = wanted && !hits.is_hit;
        if (ANY(wanted)) wanted = has_crossed = march_on(packet, rays, grid, wanted, &march, &crossing);
        march.steps_left -= CROSSING_STEPS;
    } while (ANY(wanted));
    hits.is_hit = hits.is_hit && hits.along > 0.0f;
    return hits;
}

// Writes the `hits` from `pixel` on to the seven planes of `maps`, and returns their depth.
INLINE vfloat write_maps(const Hits *hits, const Rays *rays, global const int *colours, Pose world_from_camera, Camera camera,
                         int2 pixel, int plane, global float *maps) {
    Vec point = vec(0.0f, 0.0f, 0.0f), normal = point;
    vfloat intensity = NO_INTENSITY;
    if (ANY(hits->is_hit)) {
        Vec ray = vec_ray_through(camera, TO_FLOAT(pixel.x + IOTA), (float)pixel.y);
        point = vec_scale(ray, hits->is_hit ? hits->along / rays->per_metre : 0.0f);
        normal = vec_turn_back(world_from_camera, hits->gradient);
        normal = vec_scale(normal, hits->is_hit ? native_rsqrt(vec_dot(normal, normal)) : 0.0f);
        vfloat share;
        Vec colour = read_colour(colours, &hits->cells, &share);
        intensity = hits->is_hit && share > 0.9f ? INTENSITY(colour.x, colour.y, colour.z) : NO_INTENSITY;
    }
    vfloat values[7] = {point.x, point.y, point.z, normal.x, normal.y, normal.z, intensity};
#pragma unroll
    for (int k = 0; k < 7; k++)
        store_up_to(camera.width - pixel.x, values[k], maps + k * plane + pixel.y * camera.width + pixel.x);
    return point.z;
}

// Writes, for tracking, seven planes of `plane` floats in the camera's frame. They are the point (z = 0 where the
// ray met nothing), the unit normal and the intensity. `seen` has the depth of a frame at this pose, if `is_seen`.
//
// Where that frame has a hole, the next will hardly have depth either. So there a ray goes by the one above it, if its
// work-item has cast that: it expects the same depth, or is not cast if a whole march has found nothing.
kernel void raycast_maps(global const int4 *table, global const int *voxels, global const int *colours, Grid grid,
                         global const Bounds *bounds, float range_m, Pose world_from_camera, Camera camera, int plane,
                         global const float2 *seen, int is_seen, global float *maps) {
    int2 pixel = pixel_of_item(camera);
    if (pixel.x >= camera.width) return;
    Packet packet = packet_of(table, voxels, grid);
    vfloat above_m = 0.0f;
    vint is_void = 0;
    for (int end = min(pixel.y + ITEM_ROWS, camera.height); pixel.y < end; pixel.y++) {
        vfloat seen_m = 0.0f, intensity;
        vint lanes = MIN(IOTA, camera.width - pixel.x - 1);
        if (is_seen) gather_pair(seen + pixel.y * camera.width + pixel.x, lanes, &seen_m, &intensity);
        vint is_measured = seen_m > 0.0f;
        Rays rays = rays_from(pixel, world_from_camera, camera, grid, range_m);
        Hits hits = cast(&packet, &rays, bounds, camera, grid, pixel, is_measured || !is_void, is_measured ? seen_m : above_m,
                         is_measured, is_seen ? MAX_HASTY_STEPS : INT_MAX);
        vfloat depth_m = write_maps(&hits, &rays, colours, world_from_camera, camera, pixel, plane, maps);
        if (is_seen) above_m = depth_m, is_void = !is_measured && !hits.is_hit;
    }
}

// Writes the `hits` from `pixel` on to `view`.
INLINE void write_view(const Hits *hits, const Rays *rays, Packet *packet, Reader *reader, global const int *colours,
                       Camera camera, int2 pixel, global int4 *view) {
    vint rgba = 0;
    vfloat weight = 0.0f;
    Vec points = vec_along(rays->origin, rays->direction, hits->along), gradients = hits->gradient;
    if (ANY(hits->is_hit)) {
        gradients = smooth_gradient(packet, points, hits->is_hit);
        vfloat share, weights[8];
        Vec colour = read_colour(colours, &hits->cells, &share);
        rgba = TO_INT(colour.x + 0.5f) | TO_INT(colour.y + 0.5f) << 8 | TO_INT(colour.z + 0.5f) << 16 | ~RGB_BITS;
        rgba = share > 0.05f ? rgba : 0;
#pragma unroll
        for (int c = 0; c < 8; c++) weights[c] = TO_FLOAT(WEIGHT_OF(gather_int(reader->voxels, hits->cells.at[c])));
        weight = blend_corners(weights, hits->cells.fraction) / FULL_WEIGHT;
    }
    vfloat depth_m = hits->along / rays->per_metre;
    for (int lane = 0; lane < min(LANES, camera.width - pixel.x); lane++) {
        int4 out = 0;
        if (lane_of(hits->is_hit, lane)) {
            float3 point = lane_of_vec(points, lane), own = lane_of_vec(hits->gradient, lane);
            float3 smooth = lane_of_vec(gradients, lane);
            int normal = pack_normal(dot(smooth, smooth) > 0.0f ? smooth : own) | unseen_flag(reader, point, own);
            out = (int4)(lane_of(AS_INT(depth_m), lane), normal, lane_of(rgba, lane), lane_of(AS_INT(weight), lane));
        }
        view[pixel.y * camera.width + pixel.x + lane] = out;
    }
}

// Writes, for display, the depth (0 where the ray met nothing), the normal in the world, the colour and the weight.
kernel void raycast_view(global const int4 *table, global const int *voxels, global const int *colours, Grid grid,
                         global const Bounds *bounds, float range_m, Pose world_from_camera, Camera camera, global int4 *view) {
    int2 pixel = pixel_of_item(camera);
    if (pixel.x >= camera.width) return;
    Packet packet = packet_of(table, voxels, grid);
    Reader reader = reader_of(table, voxels, grid);
    for (int end = min(pixel.y + ITEM_ROWS, camera.height); pixel.y < end; pixel.y++) {
        Rays rays = rays_from(pixel, world_from_camera, camera, grid, range_m);
        Hits hits = cast(&packet, &rays, bounds, camera, grid, pixel, EVERY_LANE, 0.0f, 0, INT_MAX);
        write_view(&hits, &rays, &packet, &reader, colours, camera, pixel, view);
    }
}

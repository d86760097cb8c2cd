// Seeing the volume from a camera.
//
// The image is cut into TILES_X by TILES_Y tiles. `bounds` holds, for each, the least and greatest depth at
// which there can be a surface, as the bits of positive floats, which order as integers do.

#define TILES (TILES_X * TILES_Y)

// Returns the first and the last set bit of a byte.
INLINE float2 span_of(int byte) { return (float2)(31 - clz(byte & -byte), 31 - clz(byte)); }

// Fills `bounds`, which must be clear, and clears `next_bounds` for the next call.
kernel void bound_rays(global const int4 *places, global const int *extents, int count, Pose camera_from_world,
                       Camera camera, Sensor range, Grid grid, global int *bounds, global int2 *next_bounds) {
    for (int tile = get_global_id(0); tile < TILES; tile += get_global_size(0))
        next_bounds[tile] = (int2)(as_int(MAXFLOAT), 0);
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
        for (int row = from.y; row <= to.y; row++) {
            for (int column = from.x; column <= to.x; column++) {
                atomic_min(bounds + 2 * (row * TILES_X + column), near);
                atomic_max(bounds + 2 * (row * TILES_X + column) + 1, far);
            }
        }
    }
}

// Work-items cover the image in patches of 8x4, so that neighbours read the same blocks.
INLINE int2 pixel_of_item(Camera camera) {
    int item = get_global_id(0), patch = item >> 5, columns = (camera.width + 7) >> 3;
    return (int2)(patch % columns * 8 + (item & 7), patch / columns * 4 + (item >> 3 & 3));
}

typedef struct {
    float depth_m;
    float3 point;  // This is in voxels.
    float3 gradient;
    Cell cell;
} Hit;

// Settles on the zero crossing near `t` by Newton's method on the interpolated distance.
INLINE bool settle(Reader *reader, float3 origin, float3 direction, float *t, Hit *hit) {
    for (int attempt = 0; attempt < 3; attempt++) {
        if (!read_cell(reader, origin + direction * *t, &hit->cell)) return false;
        float4 field = cell_field(&hit->cell);
        float approach = field.x * direction.x + field.y * direction.y + field.z * direction.z;
        if (approach > -0.02f) return false;
        float step = field.w / -approach;
        *t += CLAMP(step, -1.5f, 1.5f);
        hit->gradient = field.xyz;
        // The cell follows the step, so that colour is read where the ray ends.
        hit->cell.fraction = CLAMP(hit->cell.fraction + direction * step, (float3)(0.0f), (float3)(1.0f));
        if (fabs(step) < 0.4f) return true;
    }
    return false;
}

// Finds the first surface that faces the camera along a pixel's ray. A surface at `expected_m`, if that is
// positive, saves the march.
INLINE bool cast(Reader *reader, global const float2 *bounds, Pose world_from_camera, Camera camera, Grid grid,
                 int2 pixel, float expected_m, Hit *hit) {
    float2 span = bounds[pixel.y * TILES_Y / camera.height * TILES_X + pixel.x * TILES_X / camera.width];
    if (span.y == 0.0f) return false;
    float3 ray = turn(world_from_camera, ray_through(camera, pixel.x, pixel.y));
    float length = native_sqrt(ray.x * ray.x + ray.y * ray.y + ray.z * ray.z), per_metre = length / grid.voxel_m;
    float3 origin = origin_of(world_from_camera) / grid.voxel_m, direction = ray / length;
    // `t` and `found` are in voxels along the ray. `outside` is the distance read at the step before, if it was positive.
    float t = span.x * per_metre, end = span.y * per_metre + 1.0f, outside = 0.0f, step = 0.0f, found = expected_m * per_metre;
    bool is_hit = expected_m > 0.0f && settle(reader, origin, direction, &found, hit);
    for (; t < end && !is_hit; t += step) {
        float3 point = origin + direction * t;
        int3 nearest = floor_of(point + 0.5f);
        int at = locate(reader, nearest);
        if (at < 0) {
            float3 wall = convert_float3(nearest & ~7) + (direction > 0.0f ? (float3)(7.5f) : (float3)(-0.5f));
            float3 exits = fabs(wall - point) / MAX(fabs(direction), (float3)(1e-6f));
            step = MIN(MIN(exits.x, exits.y), exits.z) + 0.05f, outside = 0.0f;
            continue;
        }
        int voxel = reader->voxels[at];
        float distance = DISTANCE_OF(voxel);
        // A shallow negative with nothing before it is a surface at the edge of what has been seen.
        if (distance < 0.0f && (outside > 0.0f || distance > -1.0f)) {
            found = outside > 0.0f ? t + step * distance / (outside - distance) : t + distance;
            is_hit = settle(reader, origin, direction, &found, hit);
        }
        // Aiming a voxel past the surface ends most rays at the next step, and stays inside the band.
        step = distance > 0.0f ? MIN(distance + 1.0f, grid.truncation_voxels) : 1.5f;
        outside = WEIGHT_OF(voxel) > 0 && distance >= 0.0f ? distance + 1e-4f : 0.0f;
    }
    hit->depth_m = found / per_metre, hit->point = origin + direction * found;
    return is_hit && found > 0.0f;
}

// Returns the mean red, green and blue over the corners that have a colour, and in w the share that those make up.
INLINE float4 cell_colour(const Cell *cell, global const int *colours) {
    int8 words = GATHER8(colours, cell->at);
    float share = blend(words != 0 ? (float8)(1.0f) : (float8)(0.0f), cell->fraction);
    float3 sum = (float3)(blend(convert_float8(words & 255), cell->fraction),
                          blend(convert_float8(words >> 8 & 255), cell->fraction),
                          blend(convert_float8(words >> 16 & 255), cell->fraction));
    return (float4)(sum / MAX(share, 1e-3f), share);
}

// Writes, for tracking, seven planes of `plane` floats in the camera's frame. They are the point (z = 0 where the
// ray met nothing), the unit normal and the intensity. `seen` has the depth of a frame at this pose, if `is_seen`.
kernel void raycast_maps(global const int4 *table, global const int *voxels, global const int *colours, Grid grid,
                         global const float2 *bounds, Pose world_from_camera, Camera camera, int plane,
                         global const float2 *seen, int is_seen, global float *maps) {
    int2 pixel = pixel_of_item(camera);
    if (pixel.x >= camera.width || pixel.y >= camera.height) return;
    Reader reader = reader_of(table, voxels, grid);
    Hit hit;
    float3 point = 0.0f, normal = 0.0f;
    float intensity = NO_INTENSITY;
    float expected_m = is_seen ? seen[pixel.y * camera.width + pixel.x].x : 0.0f;
    if (cast(&reader, bounds, world_from_camera, camera, grid, pixel, expected_m, &hit)) {
        point = ray_through(camera, pixel.x, pixel.y) * hit.depth_m;
        normal = turn_back(world_from_camera, hit.gradient);
        normal *= native_rsqrt(normal.x * normal.x + normal.y * normal.y + normal.z * normal.z);
        float4 colour = cell_colour(&hit.cell, colours);
        if (colour.w > 0.9f) intensity = INTENSITY(colour.x, colour.y, colour.z);
    }
    global float *out = maps + pixel.y * camera.width + pixel.x;
    out[0] = point.x, out[plane] = point.y, out[2 * plane] = point.z;
    out[3 * plane] = normal.x, out[4 * plane] = normal.y, out[5 * plane] = normal.z, out[6 * plane] = intensity;
}

// Writes, for display, the depth (0 where the ray met nothing), the normal in the world, the colour and the weight.
kernel void raycast_view(global const int4 *table, global const int *voxels, global const int *colours, Grid grid,
                         global const float2 *bounds, Pose world_from_camera, Camera camera, global int4 *view) {
    int2 pixel = pixel_of_item(camera);
    if (pixel.x >= camera.width || pixel.y >= camera.height) return;
    Reader reader = reader_of(table, voxels, grid);
    Hit hit;
    int4 out = 0;
    if (cast(&reader, bounds, world_from_camera, camera, grid, pixel, 0.0f, &hit)) {
        float3 gradient = smooth_gradient(&reader, hit.point);
        float4 colour = cell_colour(&hit.cell, colours);
        int3 rgb = convert_int3(colour.xyz + 0.5f);
        out.x = as_int(hit.depth_m);
        out.y = pack_normal(dot(gradient, gradient) > 0.0f ? gradient : hit.gradient) | unseen_flag(&reader, hit.point, hit.gradient);
        out.z = colour.w > 0.05f ? rgb.x | rgb.y << 8 | rgb.z << 16 | 255 << 24 : 0;
        out.w = as_int(blend(convert_float8(WEIGHT_OF(hit.cell.voxels)), hit.cell.fraction) / FULL_WEIGHT);
    }
    view[pixel.y * camera.width + pixel.x] = out;
}

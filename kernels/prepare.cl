// From a frame's raw images to what tracking and fusion read.
//
// A plane holds one word a pixel in rows of `stride`, with BORDER zeros all round, so that a filter needs
// no test at the image's edge.

typedef struct {
    int x, y;  // of the first lane
    int at;    // its index in a plane
    vint inside;
} Place;

// Work-items cover the rows of the image, each rounded up to whole lanes.
INLINE Place place(Camera camera, int stride) {
    int row_items = (camera.width + LANES - 1) / LANES, item = get_global_id(0);
    Place here;
    here.y = item / row_items;
    here.x = item % row_items * LANES;
    here.at = (here.y + BORDER) * stride + here.x + BORDER;
    here.inside = here.x + IOTA < camera.width;
    return here;
}

kernel void to_metres(global const ushort *raw, float unit_m, Camera camera, Sensor sensor, int stride,
                      global float *metres) {
    Place here = place(camera, stride);
    if (here.y >= camera.height) return;
    vint units = TO_INT(LOAD(raw + here.y * camera.width + here.x));
    vfloat z = TO_FLOAT(units) * unit_m;
    vint valid = here.inside && units != 0xffff && z >= sensor.min_m && z <= sensor.max_m;
    STORE(valid ? z : 0.0f, metres + here.at);
}

// Edge-preserving smoothing over 5x5 pixels. The range kernel is a biweight, which needs no exponential
// and gives the far side of a depth edge no weight at all.
INLINE vfloat bilateral(global const float *centre, int stride, vfloat z, Camera camera, Sensor sensor) {
    // Wide enough for the noise, and for two pixels of a surface at 70 degrees.
    vfloat per_reach = 1.0f / (5.0f * NOISE_M(sensor, z) + z * (6.0f / camera.fx));
    vfloat sum = 0.0f, total = 0.0f;
#pragma unroll
    for (int dy = -2; dy <= 2; dy++) {
#pragma unroll
        for (int dx = -2; dx <= 2; dx++) {
            vfloat other = LOAD(centre + dy * stride + dx), gap = (other - z) * per_reach;
            vfloat near = 1.0f - gap * gap;
            vfloat weight = near > 0.0f && other > 0.0f ? near * near * (1.0f / (3.0f + dx * dx + dy * dy)) : 0.0f;
            sum += weight * (other - z);
            total += weight;
        }
    }
    return z > 0.0f ? z + sum / MAX(total, 1e-6f) : 0.0f;
}

#define RGB_AT(base, i) as_int(vload4(0, (base) + 3 * (i)))

// The colour that the colour camera saw at each point; 0 where it saw none.
INLINE vint colour_of(Vec point, global const uchar *rgb, Camera camera, Pose colour_from_depth) {
    Vec seen = vec_move(colour_from_depth, point);
    vfloat per_z = 1.0f / MAX(seen.z, 1e-3f);
    vfloat u = seen.x * per_z * camera.fx + (camera.cx + 0.5f), v = seen.y * per_z * camera.fy + (camera.cy + 0.5f);
    vint valid = point.z > 0.0f && seen.z > 1e-3f && u >= 0.0f && v >= 0.0f && u < (float)camera.width &&
                 v < (float)camera.height;
    vint index = valid ? TO_INT(v) * camera.width + TO_INT(u) : 0;
    vint colour = (vint)(EACH_LANE(RGB_AT, rgb, index)) & RGB_BITS;
    return valid ? MAX(colour, 1) : 0;
}

// A colour camera with no pixels means a frame without colour.
kernel void smooth_and_colour(global const float *metres, Camera camera, Sensor sensor, int stride,
                              global const uchar *rgb, Camera colour_camera, Pose colour_from_depth,
                              global float *smooth, global int *colours) {
    Place here = place(camera, stride);
    if (here.y >= camera.height) return;
    vfloat z = bilateral(metres + here.at, stride, LOAD(metres + here.at), camera, sensor);
    STORE(z, smooth + here.at);
    Vec point = vec_scale(vec_ray_through(camera, TO_FLOAT(here.x + IOTA), (float)here.y), z);
    vint colour = 0;
    if (colour_camera.width > 0) colour = colour_of(point, rgb, colour_camera, colour_from_depth);
    STORE(colour, colours + here.at);
}

// Change of depth for each pixel, from the values BORDER pixels to either side that lie on the same surface.
INLINE vfloat slope(vfloat before, vfloat z, vfloat after, vfloat jump) {
    vint use_before = before > 0.0f && fabs(before - z) < jump, use_after = after > 0.0f && fabs(after - z) < jump;
    vfloat change = (use_after ? after : z) - (use_before ? before : z);
    return change * (use_before && use_after ? (vfloat)(0.5f / BORDER) : (vfloat)(1.0f / BORDER));
}

// A pixel far from both of its neighbours along a line hangs between two surfaces.
INLINE vint flies(vfloat before, vfloat z, vfloat after, vfloat jump) {
    return fabs(before - z) > jump && fabs(after - z) > jump;
}

// Writes the samples for fusion (common.cl), and (depth, intensity) pairs for tracking, both in rows of `stride`.
kernel void weigh(global const float *metres, global const float *smooth, global const int *colours, Camera camera,
                  Sensor sensor, int stride, global float2 *samples, global float2 *shades) {
    Place here = place(camera, stride);
    if (here.y >= camera.height) return;
    global const float *raw = metres + here.at, *soft = smooth + here.at;
    vfloat measured = LOAD(raw), z = LOAD(soft), noise = NOISE_M(sensor, z);

    // The step to the next pixel of a surface at 83 degrees to the ray, the steepest that sensors return.
    vfloat steepest = z * (8.0f / camera.fx), jump = steepest + 4.0f * noise;
    vint valid = z > 0.0f && !flies(LOAD(raw - 1), measured, LOAD(raw + 1), jump) &&
                 !flies(LOAD(raw - stride), measured, LOAD(raw + stride), jump);

    jump = BORDER * steepest + 4.0f * noise;
    vfloat along_x = slope(LOAD(soft - BORDER), z, LOAD(soft + BORDER), jump) * camera.fx;
    vfloat along_y = slope(LOAD(soft - BORDER * stride), z, LOAD(soft + BORDER * stride), jump) * camera.fy;
    Vec ray = vec_ray_through(camera, TO_FLOAT(here.x + IOTA), (float)here.y);
    Vec normal = vec(along_x, along_y, -z - ray.x * along_x - ray.y * along_y);
    vfloat cosine = z * native_rsqrt(vec_dot(normal, normal) * vec_dot(ray, ray) + 1e-12f);
    cosine = CLAMP(cosine, MIN_COSINE, 1.0f);

    vfloat trust = NOISE_M(sensor, FULL_WEIGHT_RANGE_M) / noise;
    vfloat weight = FULL_WEIGHT * MIN(trust * trust, 1.0f) * cosine;
    vint colour = LOAD(colours + here.at);
    vint depth_word = (AS_INT(measured) & SAMPLE_DEPTH_BITS) | TO_INT(cosine * 255.0f + 0.5f);
    vint colour_word = colour | TO_INT(MAX(weight + 0.5f, 1.0f)) << 24;
    int at = here.y * stride + here.x;
    store_pairs(AS_FLOAT(valid ? depth_word : 0), AS_FLOAT(colour_word), samples + at);

    vfloat intensity = INTENSITY(TO_FLOAT(colour & 255), TO_FLOAT(colour >> 8 & 255), TO_FLOAT(colour >> 16));
    store_pairs(valid ? z : 0.0f, colour != 0 ? intensity : NO_INTENSITY, shades + at);
}

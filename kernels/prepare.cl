// From a frame's raw images to what tracking and fusion read.
//
// A plane holds one word a pixel in rows of `stride`, with BORDER zeros all round, so that a filter needs
// no test at the image's edge.

typedef struct {
    int x, y;  // This is the pixel of the first lane.
    int at;    // This is that pixel's index in a plane.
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

// A colour camera's lens and place. `model` and `k` are those of src/geometry/distortion.rs.
typedef struct {
    Camera camera;  // It has no pixels for a frame without colour.
    Pose from_depth;
    int model;
    float k[8], valid_radius;
    int occludes;   // This is set if it is far enough from the depth camera for one thing to hide another.
} ColourCamera;

// Occlusion is judged in a view from the colour camera's place with the depth camera's lens and direction, in
// cells of 2x2 pixels so that it has no gaps. Returns the cell `aside` pixels from a point, or -1, and its depth.
INLINE vint cell_from_colour_camera(Vec point, float2 aside, Camera camera, ColourCamera colour, vfloat *z) {
    float3 shift = turn_back(colour.from_depth, origin_of(colour.from_depth));
    *z = point.z + shift.z;
    vfloat per_z = 1.0f / MAX(*z, 1e-3f);
    vfloat u = (point.x + shift.x) * per_z * camera.fx + (camera.cx + 0.5f + aside.x);
    vfloat v = (point.y + shift.y) * per_z * camera.fy + (camera.cy + 0.5f + aside.y);
    vint inside = point.z > 0.0f && *z > 1e-3f && u >= 0.0f && v >= 0.0f && u < (float)camera.width && v < (float)camera.height;
    return inside ? (TO_INT(v) >> 1) * ((camera.width + 1) >> 1) + (TO_INT(u) >> 1) : -1;
}

#define UNITS_AT(base, i) (int)(base)[i]

// `raw` holds floats or 16-bit units. If the lens distorts, `sources` has each pixel's place in it, or -1.
// Depth is kept only where `box_from_camera` puts it within -1 and 1 on every axis.
// Depth beyond the range is negated: it is no surface, but shows that the space before it is empty.
// `nearest` gets the least depth in each cell of the colour camera's view, as the bits of a float.
kernel void to_metres(global const ushort *raw, int is_float, global const int *sources, int is_distorted, float unit_m,
                      Camera camera, Sensor sensor, int stride, ColourCamera colour, Pose box_from_camera,
                      global float *metres, global int *nearest) {
    Place here = place(camera, stride);
    if (here.y >= camera.height) return;
    int first = here.y * camera.width + here.x;
    vint valid = here.inside, words;
    if (is_distorted) {
        vint source = LOAD(sources + first), index = MAX(source, 0);
        valid = valid && source >= 0;
        words = is_float ? gather_int((global const int *)raw, index) : (vint)(EACH_LANE(UNITS_AT, raw, index));
    } else {
        words = is_float ? LOAD((global const int *)raw + first) : TO_INT(LOAD(raw + first));
    }
    // Infinity and NaN are told by their bits.
    valid = valid && (is_float ? words < 0x7f800000 && words > 0 : words != 0xffff);
    vfloat z = (is_float ? AS_FLOAT(words) : TO_FLOAT(words)) * unit_m;
    vfloat far = valid && z > sensor.max_m ? -MIN(z, 1e6f) : 0.0f;
    z = valid && z >= sensor.min_m && z <= sensor.max_m ? z : 0.0f;
    Vec point = vec_scale(vec_ray_through(camera, TO_FLOAT(here.x + IOTA), (float)here.y), z), boxed = vec_move(box_from_camera, point);
    // What is outside the box still hides things from the colour camera.
    STORE(fabs(boxed.x) <= 1.0f && fabs(boxed.y) <= 1.0f && fabs(boxed.z) <= 1.0f ? z + far : far, metres + here.at);
    if (!colour.occludes) return;

    int cells[LANES], depths[LANES];
    STORE(cell_from_colour_camera(point, 0.0f, camera, colour, &z), cells);
    STORE(AS_INT(z), depths);
    for (int lane = 0; lane < LANES; lane++)
        if (cells[lane] >= 0) atomic_min(nearest + cells[lane], depths[lane]);
}

// Smooths over 5x5 pixels, keeping edges. The range kernel is a biweight, which needs no exponential
// and gives the far side of a depth edge no weight at all.
INLINE vfloat bilateral(global const float *centre, int stride, vfloat z, Camera camera, Sensor sensor) {
    // The range kernel is wide enough for the noise, and for two pixels of a surface at 70 degrees.
    // It is never so wide that it reaches a pixel with no depth.
    vfloat reach = 5.0f * NOISE_M(sensor, z) + z * (6.0f / camera.fx);
    vfloat per_reach = 1.0f / MAX(MIN(reach, z), 1e-6f), offset = -z * per_reach, sum = 0.0f, total = 0.0f;
#pragma unroll
    for (int dy = -2; dy <= 2; dy++) {
#pragma unroll
        for (int dx = -2; dx <= 2; dx++) {
            vfloat gap = LOAD(centre + dy * stride + dx) * per_reach + offset;
            vfloat near = MAX(1.0f - gap * gap, 0.0f), weight = near * near * (1.0f / (3.0f + dx * dx + dy * dy));
            sum += weight * gap;
            total += weight;
        }
    }
    return z > 0.0f ? z + sum / (MAX(total, 1e-6f) * per_reach) : 0.0f;
}

// The bytes are put together by value, since what as_int makes of a uchar4 is left to each driver.
#define RGB_AT(base, i) ((base)[3 * (i)] | (base)[3 * (i) + 1] << 8 | (base)[3 * (i) + 2] << 16)

INLINE void distort(ColourCamera lens, vfloat *x, vfloat *y) {
    vfloat squared = *x * *x + *y * *y, twice_xy = 2.0f * *x * *y;
    if (lens.model == LENS_BROWN) {
        vfloat radial = (1.0f + squared * (lens.k[0] + squared * (lens.k[1] + squared * lens.k[4]))) /
                        (1.0f + squared * (lens.k[5] + squared * (lens.k[6] + squared * lens.k[7])));
        *x = *x * radial + lens.k[2] * twice_xy + lens.k[3] * (squared + 2.0f * *x * *x);
        *y = *y * radial + lens.k[3] * twice_xy + lens.k[2] * (squared + 2.0f * *y * *y);
    } else if (lens.model == LENS_FISHEYE) {
        vfloat radius = native_sqrt(squared + 1e-12f), angle = atan(radius), a2 = angle * angle;
        vfloat scale = angle * (1.0f + a2 * (lens.k[0] + a2 * (lens.k[1] + a2 * (lens.k[2] + a2 * lens.k[3])))) / radius;
        *x *= scale, *y *= scale;
    }
}

// Returns the colour that the colour camera saw at each point, or 0 where it saw none.
INLINE vint colour_of(Vec point, global const uchar *rgb, ColourCamera lens) {
    Camera camera = lens.camera;
    Vec seen = vec_move(lens.from_depth, point);
    vfloat per_z = 1.0f / MAX(seen.z, 1e-3f), x = seen.x * per_z, y = seen.y * per_z;
    vint valid = point.z > 0.0f && seen.z > 1e-3f && x * x + y * y < lens.valid_radius * lens.valid_radius;
    distort(lens, &x, &y);
    vfloat u = x * camera.fx + (camera.cx + 0.5f), v = y * camera.fy + (camera.cy + 0.5f);
    valid = valid && u >= 0.0f && v >= 0.0f && u < (float)camera.width && v < (float)camera.height;
    vint index = valid ? TO_INT(v) * camera.width + TO_INT(u) : 0;
    vint colour = (vint)(EACH_LANE(RGB_AT, rgb, index));
    return valid ? MAX(colour, 1) : 0;
}

// Tells whether something nearer stands between a point and the colour camera, or within a pixel of that line:
// a silhouette is known no better, and colour from across it is worse than none.
INLINE vint is_hidden(Vec point, global const int *nearest, Camera camera, Sensor sensor, ColourCamera colour) {
    vfloat z, least = MAXFLOAT;
#pragma unroll
    for (int c = 0; c < 4; c++) {
        vint cell = cell_from_colour_camera(point, (float2)((c & 1) * 2 - 1, (c & 2) - 1), camera, colour, &z);
        vfloat other = AS_FLOAT(gather_int(nearest, MAX(cell, 0)));
        least = cell >= 0 && other < least ? other : least;
    }
    // The point's own surface, if it is steep, comes this much nearer within those cells.
    return least < z - z * (18.0f / camera.fx) - 6.0f * NOISE_M(sensor, z);
}

kernel void smooth_and_colour(global const float *metres, Camera camera, Sensor sensor, int stride,
                              global const uchar *rgb, ColourCamera colour_camera, global const int *nearest,
                              global float *smooth, global int *colours) {
    Place here = place(camera, stride);
    if (here.y >= camera.height) return;
    vfloat z = bilateral(metres + here.at, stride, LOAD(metres + here.at), camera, sensor);
    STORE(z, smooth + here.at);
    Vec point = vec_scale(vec_ray_through(camera, TO_FLOAT(here.x + IOTA), (float)here.y), z);
    vint colour = 0;
    if (colour_camera.camera.width > 0) colour = colour_of(point, rgb, colour_camera);
    if (colour_camera.occludes) colour = is_hidden(point, nearest, camera, sensor, colour_camera) ? 0 : colour;
    STORE(colour, colours + here.at);
}

// Returns the change of depth per pixel, from the values BORDER pixels to either side that lie on the same surface.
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

    // This is the step to the next pixel of a surface at 83 degrees to the ray, the steepest that sensors return.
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
    store_pairs(AS_FLOAT(valid || measured < 0.0f ? depth_word : 0), AS_FLOAT(colour_word), samples + at);

    vfloat intensity = INTENSITY(TO_FLOAT(colour & 255), TO_FLOAT(colour >> 8 & 255), TO_FLOAT(colour >> 16));
    store_pairs(valid ? z : 0.0f, colour != 0 ? intensity : NO_INTENSITY, shades + at);
}

// Moves the depth under a mask from the samples to `hidden`, and negates it in the shades, or undoes that. A work-item
// takes one square.
kernel void hide(global const uchar *mask, int side, int is_undone, Camera camera, int stride, global int2 *samples,
                 global float2 *shades, global int *hidden) {
    int columns = (camera.width + side - 1) / side, left = get_global_id(0) % columns * side, top = get_global_id(0) / columns * side;
    if (top >= camera.height || !mask[get_global_id(0)]) return;
    for (int y = top; y < min(top + side, camera.height); y++) {
        for (int at = y * stride + left; at < y * stride + min(left + side, camera.width); at++) {
            if (is_undone) samples[at].x = hidden[at];
            else hidden[at] = samples[at].x, samples[at].x = 0;
            shades[at].x = -shades[at].x;
        }
    }
}
